"""The rivals of the blank task. Each makes its rows from what is stored, so any dataset serves every method."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from datagen import keyed
from datagen.tasks.kinds.base import MARKER
from datagen.tasks.names import BLANK, QUESTION, RECOVER, TEXT

Method = Literal["blanks", "text", "no-hints", "recover"]
Row = Mapping[str, Any]

_NO_HINTS = "__を埋め、空欄1=語|空欄2=語の形で答えよ。\n本文: "
_RECOVER = "__を補って全文を書け。\n本文: "
_WORD = re.compile(r"[一-鿿々]+|[ァ-ヺー]+|[ぁ-ゖ]+|[^\W一-鿿々ァ-ヺーぁ-ゖ]+")  # a run of one script
_MASKED_SHARES = 0.5, 0.75


def as_stored(passages: Sequence[Row], tasks: Sequence[Row]) -> Iterator[Row]:
    return iter(tasks)


def texts(passages: Sequence[Row], tasks: Sequence[Row]) -> Iterator[Row]:
    """A row for each passage, with no prompt."""
    return (_derived(each, TEXT, 0, "") for each in passages)


def without_hints(passages: Sequence[Row], tasks: Sequence[Row]) -> Iterator[Row]:
    for row in tasks:
        if row["task"] != BLANK:
            yield row
            continue
        spans = [(blank["start"], blank["end"]) for blank in row["blanks"]]
        yield {**row, "prompt": _NO_HINTS + _masked(row["text"], spans)}


def recoveries(passages: Sequence[Row], tasks: Sequence[Row]) -> Iterator[Row]:
    """A passage with most words masked, to be written out whole. Each of its stored draws gives a masking."""
    drawn = (*passages, *(row for row in tasks if row["task"] != QUESTION))  # whose draws count facts
    for (key, draw), row in {(row["passage_id"], row.get("draw", 0)): row for row in drawn}.items():
        spans, draws = [word.span() for word in _WORD.finditer(row["text"])], keyed.generator(key, RECOVER, draw)
        hidden = draws.sample(spans, round(len(spans) * draws.uniform(*_MASKED_SHARES)))
        yield _derived(row, RECOVER, draw, _RECOVER + _masked(row["text"], sorted(hidden)))


class MethodSpec(NamedTuple):
    rows: Callable[[Sequence[Row], Sequence[Row]], Iterator[Row]]  # from passages and their tasks; ids need no text
    only_task: str | None = None  # where it does not mix the tasks by m

    @property
    def has_prompts(self) -> bool:
        return self.only_task != TEXT


METHODS: dict[str, MethodSpec] = {
    "blanks": MethodSpec(as_stored),
    "text": MethodSpec(texts, TEXT),
    "no-hints": MethodSpec(without_hints),
    "recover": MethodSpec(recoveries, RECOVER),
}


def _masked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    first, *between = (text[start:end] for start, end in zip(starts, ends, strict=True))
    # Neighbours become one gap, which is shorter.
    return MARKER.join([first, *filter(None, between[:-1]), *between[-1:]])


def _derived(row: Row, task: str, draw: int, prompt: str) -> Row:
    own = {"id": f"{row['passage_id']}-{task}-{draw}", "task": task, "draw": draw, "blanks": []}
    return {**row, **own, "prompt": prompt, "completion": row["text"]}
