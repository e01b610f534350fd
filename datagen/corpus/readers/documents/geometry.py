"""Where things lie on a page or a slide, in points: what covers what, and the order in which boxes are read."""

import re
from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from datagen.corpus.readers.documents.seen import APART, COVERED, PICTURE
from datagen.corpus.sentences import is_finished

T = TypeVar("T")
_LONGEST_LABEL, _NARROWER = 20, 0.8
_AMOUNT = re.compile(r"\d[万千億]?[円%％]")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def meets(self, other: "Box") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def holds(self, other: "Box") -> bool:
        return (
            self.left <= other.left
            and other.right <= self.right
            and self.top <= other.top
            and other.bottom <= self.bottom
        )

    def inset(self, across: float, down: float) -> "Box":
        return Box(self.left + across, self.top + down, self.right - across, self.bottom - down)


class Frame(NamedTuple):
    """Where a paragraph is set. The file does not say where its lines break, so that is estimated."""

    left: float
    top: float
    width: float
    size: float
    pitch: float  # from one line to the next
    alignment: float = 0  # the share of a line's spare room that is on its left

    def height(self, text: str) -> float:
        return self.pitch * sum(1 for _ in self._lines(text))

    def marked(self, text: str, covers: Sequence[Box]) -> str:
        """With COVERED before each character whose middle is under a cover. One without height is a stroke."""
        if not covers:
            return text
        pieces = []
        for number, (line, length) in enumerate(self._lines(text)):
            left, middle = self.left + self.alignment * (self.width - length), self.top + (number + 0.5) * self.pitch
            # A stroke that runs on beyond the text is a rule.
            reach = Box(
                left - 2 * self.size, middle - self.size / 4, left + length + 2 * self.size, middle + self.size / 4
            )
            over = [
                each for each in covers if (each.top <= middle <= each.bottom if each.height else reach.holds(each))
            ]
            for character in line:
                width = self._width(character)
                is_under = any(each.left <= left + width / 2 <= each.right for each in over)
                pieces.append(COVERED * (is_under and not character.isspace()) + character)
                left += width
        return "".join(pieces)

    def _lines(self, text: str) -> Iterator[tuple[str, float]]:
        start, length = 0, 0.0
        for at, character in enumerate(text):
            width = self._width(character)
            if at and (text[at - 1] == "\n" or (length + width > self.width + 0.1 and character not in "、。")):
                yield text[start:at], length
                start, length = at, 0.0
            length += width
        yield text[start:], length

    def _width(self, character: str) -> float:
        if character in (APART, COVERED, PICTURE, "\n"):
            return 0
        return self.size * (0.5 if character.isascii() else 1)


class Placed(NamedTuple, Generic[T]):
    box: Box
    text: str
    content: T


def in_order(boxes: Sequence[Placed[T]]) -> list[Placed[T]]:
    """From the top. Columns are read down, unless the left one labels the rows."""
    bands = _parted(boxes, is_across=False)
    ordered: list[Placed[T]] = []
    while bands:
        group = [bands.pop(0)]
        columns = _parted(group[0], is_across=True)
        while bands and len(columns) > 1:
            longer = _parted([each for band in (*group, bands[0]) for each in band], is_across=True)
            if len(longer) < len(columns):
                break
            columns = longer
            group.append(bands.pop(0))
        if len(columns) == 1:
            ordered += sorted(group[0], key=lambda each: (each.box.top, each.box.left))
        else:
            ordered += [each for part in (group if _are_rows(group) else columns) for each in in_order(part)]
    return ordered


def _parted(boxes: Sequence[Placed[T]], is_across: bool) -> list[list[Placed[T]]]:
    """At each gap. A box is often larger than its text, so neighbours may overlap a little."""

    def span(each: Placed[T]) -> tuple[float, float]:
        box = each.box.inset(min(each.box.width / 10, 15), min(each.box.height / 4, 15))
        return (box.left, box.right) if is_across else (box.top, box.bottom)

    parts: list[list[Placed[T]]] = []
    reached = float("-inf")
    for each in sorted(boxes, key=span):
        if span(each)[0] > reached:
            parts.append([])
        parts[-1].append(each)
        reached = max(reached, span(each)[1])
    return parts


def _are_rows(bands: list[list[Placed[T]]]) -> bool:
    rows = [sorted(band, key=lambda each: each.box.left) for band in bands if len(band) > 1]
    if len(bands) < 2 or not all(_is_a_label(row[0].text) for row in rows):
        return False
    explained = [not all(_is_a_label(each.text) for each in row) for row in rows]
    is_narrow = all(row[0].box.width < _NARROWER * max(each.box.width for each in row) for row in rows)
    return len(rows) > 1 and (explained[0] or is_narrow or (len(rows) > 2 and all(explained[1:])))


def _is_a_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and not is_finished(text) and not _AMOUNT.search(text)
