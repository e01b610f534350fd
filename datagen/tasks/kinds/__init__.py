"""The table of task kinds. A kind's options, its share of training, its loss and its place in reports follow from it.

These modules import nothing heavy, since the options are made from them.
"""

import importlib

from datagen.tasks.kinds.base import TaskKind

_MODULES = (
    "blank",
    "continuation",
    "fim",
    "question",
)
KINDS: dict[str, TaskKind] = {name: importlib.import_module(f"{__name__}.{name}").KIND for name in _MODULES}


def switch_of(task: str) -> str:
    """The option that makes an optional kind: its count if it has one, and else its own name."""
    count = KINDS[task].count
    return count.option if count else task
