"""The rows that a model can take. Every other is counted by reason."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from datagen.errors import UserError
from datagen.tasks.names import BLANK
from mdlm.backbones.text import Unencodable
from mdlm.diffusion.canvas import Framer, Row
from mdlm.diffusion.config import PaceConfig
from workflows.data.dataset import Dataset
from workflows.terminal import listed

RowT = TypeVar("RowT", bound=Row)
_MENDS = {
    "too_many_tokens": "lower --length, raise --max-tokens, or make shorter passages with --max-chars",
    "hint_too_long": "pass --no-hints, or make tasks with a lower --max-blank-chars",
}


def usable(
    rows: Iterable[RowT], tokens: Callable[[RowT], int], most_tokens: int | None, drops: Counter[str]
) -> Iterator[RowT]:
    for row in rows:
        try:
            size = tokens(row)
        except Unencodable as error:
            drops[error.reason] += 1
            continue
        if most_tokens is not None and size > most_tokens:
            drops["too_many_tokens"] += 1
        else:
            yield row


def unmaskable(
    rows: Iterable[RowT], framer: Framer, paces: Sequence[PaceConfig], most_tokens: int, drops: Counter[str]
) -> Iterator[RowT]:
    """Those that fit at every pace, so that all settings meet the same rows."""
    shapes = list(dict.fromkeys((pace.length, pace.hints) for pace in paces))
    blanks = (row for row in rows if row.get("task", BLANK) == BLANK)
    return usable(blanks, lambda row: max(len(framer.canvas(row, *shape)) for shape in shapes), most_tokens, drops)


def check_paces(dataset: Dataset, split: str, paces: Iterable[PaceConfig]) -> None:
    dataset.parts(split)
    for pace in paces:
        if pace.length and dataset.fills_in_place:
            raise UserError(f"--length is for responses, and the rows of {dataset.folder} are filled in place")


def nothing_unmaskable(split: str, most_tokens: int, drops: Counter[str]) -> UserError:
    if not drops:
        return UserError(f"the {split} split has no blank tasks; make it from more text")
    mend = _MENDS.get(drops.most_common(1)[0][0], "use a model whose tokenizer can spell this text")
    return UserError(f"no {split} row suits this model in {most_tokens} tokens ({listed(drops)}); {mend}")
