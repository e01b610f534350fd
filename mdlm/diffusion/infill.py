"""A text with [MASK] or [MASK*5] where tokens are wanted."""

import re
from collections.abc import Sequence
from dataclasses import replace

from datagen.errors import UserError
from mdlm.diffusion.canvas import Canvas, Framer

_GAP = re.compile(r"\[MASK(?:\s*\*\s*([1-9]\d{0,4}))?\]", re.IGNORECASE)
_UNSPACED = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) | (?=[\u3000-\u9fff\uff00-\uffef])|##")


def canvas_of(text: str, framer: Framer) -> Canvas:
    texts, sizes = _cut(text)
    if not sizes:
        raise UserError("the text has nothing to fill; write [MASK] for one token, or [MASK*5] for five")
    # A token brings the space before it, so that space is the model's to write.
    pieces = [piece for before, size in zip(texts, sizes, strict=False) for piece in (before.removesuffix(" "), size)]
    return replace(framer.gaps([*pieces, texts[-1]]), id=text)


def filled(text: str, tokens: Sequence[int], framer: Framer) -> str:
    """The user's own text stays as it was typed, whatever the tokenizer would make of it."""
    (whole, *texts), sizes = _cut(text)
    for size, after in zip(sizes, texts, strict=True):
        words = _UNSPACED.sub("", framer.reply(tokens[:size]))  # WordPiece puts a space between any two kanji
        whole += (words.removeprefix(" ") if whole.endswith(" ") else words) + after
        tokens = tokens[size:]
    return whole


def _cut(text: str) -> tuple[list[str], list[int]]:
    pieces = _GAP.split(text)
    return pieces[::2], [int(size or 1) for size in pieces[1::2]]
