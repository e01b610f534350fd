"""The rows that a masked model can take. Every other is counted by reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from datagen.errors import UserError
from datagen.tasks.names import BLANK
from mdlm.backbones.text import Unencodable
from mdlm.diffusion.canvas import Canvas, Framer, Row
from mdlm.diffusion.config import PaceConfig
from workflows.data.dataset import Dataset
from workflows.terminal import listed

_MENDS = {
    "too_many_tokens": "lower --length, raise --max-tokens, or make shorter passages with --max-chars",
    "hint_too_long": "pass --no-hints, or make tasks with a lower --max-blank-chars",
}


def check(dataset: Dataset, split: str, paces: Iterable[PaceConfig]) -> None:
    dataset.parts(split)
    for pace in paces:
        if pace.length and dataset.fills_in_place:
            raise UserError(f"--length is for responses, and the rows of {dataset.folder} are filled in place")


def usable(
    rows: Iterable[Row], framer: Framer, paces: Sequence[PaceConfig], most_tokens: int, drops: Counter[str]
) -> Iterator[tuple[Row, Canvas]]:
    """Those that fit at every pace, so that all settings meet the same rows; with the canvas of the first."""
    shapes = list(dict.fromkeys((pace.length, pace.hints) for pace in paces))
    for row in rows:
        if row.get("task", BLANK) != BLANK:
            continue
        try:
            canvases = [framer.canvas(row, *shape) for shape in shapes]
        except Unencodable as error:
            drops[error.reason] += 1
            continue
        if max(map(len, canvases)) > most_tokens:
            drops["too_many_tokens"] += 1
        else:
            yield row, canvases[0]


def nothing_usable(split: str, most_tokens: int, drops: Counter[str]) -> UserError:
    if not drops:
        return UserError(f"the {split} split has no blank tasks; make it from more text")
    mend = _MENDS.get(drops.most_common(1)[0][0], "use a model whose tokenizer can spell this text")
    return UserError(f"no {split} row suits this model in {most_tokens} tokens ({listed(drops)}); {mend}")
