"""One line of a scan. What the engine reads is checked against the ink, and then placed as glyphs."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from datagen.corpus.readers.documents.pdf import ocr
from datagen.corpus.readers.documents.pdf.glyphs import OMITTED, UNITS, Glyph
from datagen.corpus.readers.documents.pdf.ocr import Character
from datagen.corpus.readers.documents.pdf.scans import paper
from datagen.corpus.readers.documents.pdf.scans.paper import Area

_GAP = 0.85  # in sizes of the type
_LABEL = re.compile(r"\(?\d{1,2}[.)]?|第\w{1,6}[条章節]")


class Line(NamedTuple):
    characters: list[Character]  # whose places are in pixels along the page
    spans: list[tuple[float, float]]  # of ink
    middle: float  # across the line
    size: float
    is_vertical: bool


def read(
    image: np.ndarray, ink: np.ndarray, area: Area, rules: list[Area], bars: list[Area], thickness: float
) -> Iterator[Line]:
    is_vertical = paper.runs_down(area, thickness)
    if is_vertical:  # a last stop is often left outside
        area = *area[:3], area[3] + int(thickness / 3)
    picture, marks = paper.cut(image, area, is_vertical), paper.cut(ink, area, is_vertical)
    rows = marks.sum(axis=1)
    if not (bands := paper.stretches(rows > 0.06 * rows.max(), 0.15 * thickness)):
        return
    top, bottom = max(bands, key=lambda band: rows[band[0] : band[1]].sum())
    marks, start = marks[top:bottom], area[1] if is_vertical else area[0]
    found = [each._replace(place=start + each.place * picture.shape[1]) for each in ocr.engine().characters(picture)]
    has_kanji = any(each.text.isalpha() and not each.text.isascii() for each in found)
    size = max((bottom - top) / (0.93 if has_kanji else 0.78), 0.4 * min(picture.shape))
    middle = area[2] - (top + bottom) / 2 if is_vertical else area[1] + (top + bottom) / 2
    for stop in _vertical_stops(marks, size, start) if is_vertical else ():
        found = [
            each for each in found if abs(each.place - stop.place) > size / 2 or (each.is_sure and each.text.isalnum())
        ]
        found = sorted([*found, stop], key=lambda each: each.place)
    # The engine reads through a line that strikes words out, and through the bar of a fraction.
    sideways = [(y0, x0, y1, x1) for x0, y0, x1, y1 in rules] if is_vertical else rules
    crossed = [(a, b) for a, c, b, d in sideways if b - a > d - c and abs((c + d) / 2 - middle) < 0.3 * len(marks)]
    crossed += [(a, b) for a, c, b, _ in bars if area[0] < a and b < area[2] and 0 < c - middle < size]
    odd = [(start + a, start + b) for a, b in _odd_for_a_digit(marks, size)]
    for at, each in enumerate(found):
        if any(a <= each.place <= b for a, b in (crossed + odd if each.text.isdecimal() else crossed)):
            found[at] = each._replace(is_sure=False)
    spans: list[tuple[float, float]] = []
    for a, b in paper.stretches(marks.any(axis=0), _GAP * size):
        if spans and any(
            spans[-1][1] + size / 3 < each.place < start + a - size / 3 for each in found if each.text.strip()
        ):
            spans[-1] = spans[-1][0], start + b  # a faint character is no gap
        else:
            spans.append((start + a, start + b))
    if spans:
        yield Line(found, spans, float(middle), size, is_vertical)


def glyphs_of(line: Line, usual_size: float, scale: float) -> Iterator[Glyph]:
    """The engine says only roughly where a character is, so each stretch of ink is shared out among its own."""
    is_measured = sum(each.text.isalpha() and not each.text.isascii() for each in line.characters) > 1
    size = usual_size if abs(line.size / usual_size - 1) < (0.12 if is_measured else 0.4) else line.size
    held: list[list[Character]] = [[] for _ in line.spans]
    for each in line.characters:
        held[int(np.argmin([max(start - each.place, each.place - end) for start, end in line.spans]))].append(each)
    for (start, end), characters in zip(line.spans, held, strict=True):
        texts = list(_texts(characters, size)) or [OMITTED] * round((end - start) / size)
        if not texts:
            continue
        start -= size * (0.55 if texts[0] in "（「『(" else 0.05)
        end += size * (0.55 if texts[-1] in "、。）」』)" else 0.05)
        edges = np.cumsum([0, *map(_width, texts)])
        across = (line.middle - size / 2) / scale, (line.middle + size / 2) / scale
        for text, (a, b) in zip(texts, itertools.pairwise(start + edges / edges[-1] * (end - start)), strict=True):
            a, b = float(a / scale), float(b / scale)
            box = (across[0], a, across[1], b) if line.is_vertical else (a, across[0], b, across[1])
            yield Glyph(text, *box, size / scale, False, -1)


def _vertical_stops(marks: np.ndarray, size: float, start: int) -> Iterator[Character]:
    """The engine misses 。 and 、 at the side of a vertical line. The first has a hole."""
    stretches = paper.stretches(marks.any(axis=0), 1)
    for (a, b), (following, _) in itertools.pairwise([*stretches, (math.inf, 0)]):
        is_small = 0.15 * size < b - a < 0.45 * size and following - b > 0.45 * size
        if is_small and not marks[int(0.45 * len(marks)) :, a:b].any():
            has_a_hole = len(paper.blots(1 - np.pad(marks[:, a:b], 1))) > 1
            yield Character("。" if has_a_hole else "、", start + b, 1)


def _odd_for_a_digit(marks: np.ndarray, size: float) -> Iterator[tuple[float, float]]:
    """Where the ink of a line is raised, or has a level stroke that is wider than a digit's own."""
    height = len(marks)
    for a, b in paper.stretches(marks.any(axis=0), 1):
        if not marks[int(0.68 * height) :, a:b].any() and marks[:, a:b].any(axis=1).sum() > 0.3 * size:
            yield a - size / 8, b + size / 8
    middle = np.ascontiguousarray(marks[int(0.35 * height) : int(0.62 * height) + 1])
    for a, _, b, _ in paper.blots(
        cv2.morphologyEx(middle, cv2.MORPH_OPEN, np.ones((1, int(0.52 * size) | 1), np.uint8))
    ):
        yield a, b


def _texts(characters: list[Character], size: float) -> Iterator[str]:
    text = "".join(each.text for each in characters)
    for at, each in enumerate(characters):
        if at and each.place - characters[at - 1].place > 1.9 * size and text[at - 1].isalnum():
            yield OMITTED  # ink that gave no character
        if not each.is_sure:
            yield OMITTED
        elif not each.text.isspace():
            yield each.text
        elif 0 < at < len(text) - 1:
            is_after_a_label = _LABEL.fullmatch(text[:at]) and text[at + 1] not in UNITS
            if is_after_a_label or (text[at - 1] + text[at + 1]).isascii():
                yield " "


def _width(text: str) -> float:
    return 0.55 if text.isascii() else 1
