"""Parts of work on Ray Data. Each part writes its own file, which is what makes a run resumable."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray
import ray.data

from datagen.errors import UserError, is_out_of_memory
from workflows.runtime.executor import SAVE_MEMORY
from workflows.runtime.placement import Placement
from workflows.runtime.ray import internals
from workflows.terminal import Progress, Say

_ATTEMPTS, _PARTS_A_BLOCK = 3, 16
_DONE = b"done"


def run_parts(
    label: str,
    work: Callable[[Any], None],
    parts: Sequence[Any],
    say: Say,
    workers: Placement | int | None,
    most_cpus: int,
) -> None:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    items = [{"part": pickle.dumps(part), "key": uuid.uuid4().hex} for part in parts]
    if isinstance(workers, Placement):
        blocks = [[item] for item in items]
    else:
        blocks = list(_bundles(items, workers or most_cpus or 1))
    # No read task, which workers that hold every CPU would starve.
    dataset = ray.data.from_blocks(list(map(pa.Table.from_pylist, blocks)))
    call = _Call(work)
    if isinstance(workers, Placement):
        size = min(workers.workers, len(parts))
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=size, initial_size=size)
        resources = {"num_cpus": workers.cpus, "num_gpus": workers.gpus}
        dataset = dataset.map(_Call, fn_constructor_args=[work], compute=pool, **resources)
    else:
        dataset = dataset.map(lambda row: call(row), compute=ray.data.TaskPoolStrategy(size=workers))

    warnings.filterwarnings("ignore", "The maximum number of concurrent tasks")  # fewer workers were asked for
    progress = Progress.of_parts(label, parts, say)
    for row in dataset.iter_rows():
        internals.forget(row["key"])
        if row["mistake"]:
            raise UserError(row["mistake"])
        progress.advance()


def _bundles(items: list[Any], workers: int) -> Iterator[list[Any]]:
    """Ray Data idles a worker for a tenth of a second between blocks. They shrink, so that all end together."""
    first = 0
    while left := len(items) - first:
        size = min(max(left // (2 * workers), 1), _PARTS_A_BLOCK)
        yield items[first : first + size]
        first += size


class _Call:
    def __init__(self, work: Callable[[Any], None]) -> None:
        self._work = work

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        outcome = {"key": row["key"], "mistake": ""}  # as data, since Ray would wrap an exception in pages of traceback
        try:
            state = internals.noted(row["key"])
            if state != _DONE:  # a lost worker's whole block comes again
                _count_attempt(row["key"], int(state or 0))
                self._work(pickle.loads(row["part"]))  # pickled above; never a user's file
                internals.note(row["key"], _DONE)
        except (UserError, OSError) as error:
            outcome["mistake"] = str(error)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            outcome["mistake"] = f"out of memory; {SAVE_MEMORY}"
        return outcome


def _count_attempt(key: str, attempts: int) -> None:
    """Ray Data replaces a dead worker without end, also when it is the part that kills each one."""
    if attempts >= _ATTEMPTS:
        raise UserError(f"{attempts} workers died on one part, most often for lack of memory; {SAVE_MEMORY}")
    internals.note(key, str(attempts + 1).encode())
