"""A scanned page becomes glyphs and ruled lines, as any other page does. Until the end, lengths are in pixels."""

import itertools
import re
import statistics
from collections.abc import Generator, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2

from datagen.corpus.readers.documents.pdf import margins, ocr
from datagen.corpus.readers.documents.pdf.glyphs import OMITTED, UNITS, Glyph
from datagen.corpus.readers.documents.pdf.ocr import Character
from datagen.corpus.readers.documents.pdf.pages import Page
from datagen.corpus.readers.documents.pdf.shapes import Box
from datagen.tally import Tally

_DPI, _LONGEST_SIDE = 200, 3400
_LEAST_CONTRAST = 40
_SHORTEST_RULE, _THICKEST_RULE, _GAP = 1.6, 0.3, 0.85  # in sizes of the type
_LABEL = re.compile(r"\(?\d{1,2}[.)]?|第\w{1,6}[条章節]")

Area = tuple[int, int, int, int]  # as a Box


class _Line(NamedTuple):
    characters: list[Character]  # whose places are in pixels along the page
    spans: list[tuple[float, float]]  # of ink
    middle: float  # across the line
    size: float
    is_vertical: bool


def read(page: pypdfium2.PdfPage, tally: Tally) -> Generator[None, None, Page | None]:
    """Yields signs of life. A doubtful character becomes OMITTED, which drops its sentence and parts its neighbours."""
    scale = min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))
    image = page.render(scale, grayscale=True).to_numpy().squeeze().copy()
    if np.count_nonzero(np.abs(np.diff(image.astype(np.int16), axis=1)[:, ::2]) > _LEAST_CONTRAST / 4) < 50:
        return None  # blank
    engine = ocr.engine()
    yield None
    if not len(corners := engine.lines(image)):
        return None
    yield None
    image, areas = _straightened(image, corners)
    thickness = statistics.median(min(right - left, bottom - top) for left, top, right, bottom in areas)
    if _is_upside_down(image, max(areas, key=_length), thickness):
        image, (height, width) = image[::-1, ::-1].copy(), image.shape
        areas = [(width - right, height - bottom, width - left, height - top) for left, top, right, bottom in areas]
    ink = cv2.threshold(cv2.GaussianBlur(image, (3, 3), 0), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    rules = [rule for rule in _rules(ink, 0.7 * thickness) if not any(_is_a_stroke(rule, area) for area in areas)]
    for left, top, right, bottom in rules:
        ink[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = 0
    lines = []
    for area in (part for each in areas for part in _parted(each, rules, thickness)):
        lines += _read_line(image, ink, area, rules, thickness)
        yield None
    if not (sizes := [line.size for line in lines for each in line.characters if each.is_sure]):
        return None
    size, glyphs = statistics.median(sizes), list[Glyph]()
    for line in _in_order([*lines, *_missed(ink, areas, statistics.median(sizes))], size):
        own = list(_glyphs(line, size, scale))
        if any(glyph.text == OMITTED for glyph in own):
            tally.note("doubtful_line", "")
        glyphs += own
    ruled = [(left / scale, top / scale, right / scale, bottom / scale) for left, top, right, bottom in rules]
    box: Box = (0, 0, image.shape[1] / scale, image.shape[0] / scale)
    return Page(margins.without(glyphs, ruled, box, tally), ruled, box, True, [])


def _straightened(image: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, list[Area]]:
    """The page turned by the slope of its longest lines, and where the lines then are."""
    along, down = corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]
    sides = np.where(np.hypot(*along.T)[:, None] > np.hypot(*down.T)[:, None], along, down)
    lengths, slopes = np.hypot(*sides.T), (np.degrees(np.arctan2(sides[:, 1], sides[:, 0])) + 45) % 90 - 45
    height, width = image.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), float(np.median(slopes[lengths >= lengths.max() / 2])), 1)
    image = cv2.warpAffine(image, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    turned = np.clip(corners @ turn[:, :2].T + turn[:, 2], 0, (width, height)).round().astype(int)
    return image, [(*each.min(axis=0), *each.max(axis=0)) for each in turned if np.ptp(each, axis=0).all()]


def _length(area: Area) -> int:
    return max(area[2] - area[0], area[3] - area[1])


def _is_vertical(area: Area, thickness: float) -> bool:
    return area[3] - area[1] > 1.6 * max(area[2] - area[0], thickness)


def _cut(image: np.ndarray, area: Area, is_vertical: bool) -> np.ndarray:
    """A page that lies on its side reads as vertical text does."""
    part = image[area[1] : area[3], area[0] : area[2]]
    return np.ascontiguousarray(np.rot90(part)) if is_vertical else part


def _is_upside_down(image: np.ndarray, area: Area, thickness: float) -> bool:
    def score(line: np.ndarray) -> float:
        return statistics.fmean([each.probability for each in ocr.engine().characters(line)] or [0])

    line = _cut(image, area, _is_vertical(area, thickness))
    return (upright := score(line)) < 0.95 and score(line[::-1, ::-1].copy()) > upright + 0.1


def _blots(ink: np.ndarray) -> list[Area]:
    stats = cv2.connectedComponentsWithStats(ink)[2][1:].tolist()
    return [(left, top, left + width, top + height) for left, top, width, height, _ in stats]


def _rules(ink: np.ndarray, size: float) -> list[Area]:
    rules = []
    for shape in ((1, int(_SHORTEST_RULE * size) | 1), (int(_SHORTEST_RULE * size) | 1, 1)):
        long = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for left, top, right, bottom in _blots(long):
            length = _length((left, top, right, bottom))
            if min(right - left, bottom - top) < _THICKEST_RULE * size + length / 200:  # a little skew is left
                rules.append((left, top, right, bottom))
    return rules


def _is_a_stroke(rule: Area, area: Area) -> bool:
    """Of a large character in that line."""
    is_within = area[0] <= rule[0] and area[1] < rule[1] and rule[2] <= area[2] and rule[3] < area[3]
    return is_within and _length(rule) < min(area[2] - area[0], area[3] - area[1])


def _parted(area: Area, rules: list[Area], thickness: float) -> Iterator[Area]:
    """At the upright lines of a table, which would be read as 1."""
    left, top, right, bottom = area
    if not _is_vertical(area, thickness):
        for x0, y0, x1, y1 in sorted(rules):
            if y1 - y0 > x1 - x0 and y0 < (top + bottom) / 2 < y1 and left < x1 and x0 < right:
                if x0 - left > thickness / 3:
                    yield left, top, x0 - 1, bottom
                left = x1 + 1
    if right - left > thickness / 4:
        yield left, top, right, bottom


def _stretches(is_inked: np.ndarray, gap: float) -> list[tuple[int, int]]:
    places = np.flatnonzero(is_inked)
    parts = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts if len(part)]


def _read_line(image: np.ndarray, ink: np.ndarray, area: Area, rules: list[Area], thickness: float) -> Iterator[_Line]:
    is_vertical = _is_vertical(area, thickness)
    picture, marks = _cut(image, area, is_vertical), _cut(ink, area, is_vertical)
    if marks[[0, -1]].mean() > 0.7:  # white on dark
        picture, marks = 255 - picture, 1 - marks
    rows = marks.sum(axis=1)
    if not (bands := _stretches(rows > 0.06 * rows.max(), 0.15 * thickness)):
        return
    top, bottom = max(bands, key=lambda band: rows[band[0] : band[1]].sum())
    marks, start = marks[top:bottom], area[1] if is_vertical else area[0]
    found = [each._replace(place=start + each.place * picture.shape[1]) for each in ocr.engine().characters(picture)]
    has_kanji = any(each.text.isalpha() and not each.text.isascii() for each in found)
    size = max((bottom - top) / (0.93 if has_kanji else 0.78), 0.4 * min(picture.shape))
    middle = area[2] - (top + bottom) / 2 if is_vertical else area[1] + (top + bottom) / 2
    is_inked = marks.sum(axis=0) > 1
    # The engine reads through a line that strikes words out, and takes a raised digit for a plain one.
    sideways = [(y0, x0, y1, x1) for x0, y0, x1, y1 in rules] if is_vertical else rules
    struck = [(a, b) for a, c, b, d in sideways if b - a > d - c and abs((c + d) / 2 - middle) < 0.22 * size]
    high = [
        (start + a - size / 8, start + b + size / 8)
        for a, b in _stretches(is_inked, 1)
        if not marks[int(0.68 * len(marks)) :, a:b].any() and marks[:, a:b].any(axis=1).sum() > 0.3 * size
    ]
    for at, each in enumerate(found):
        if any(a <= each.place <= b for a, b in (struck + high if each.text.isdecimal() else struck)):
            found[at] = each._replace(is_sure=False)
    spans = [(start + a, start + b) for a, b in _stretches(is_inked, _GAP * size)]
    if spans:
        yield _Line(found, list(spans), middle, size, is_vertical)


def _missed(ink: np.ndarray, areas: list[Area], size: float) -> Iterator[_Line]:
    """Ink of the height of a line in which the engine found none, such as a smudge or a black bar."""
    rest = ink.copy()
    for left, top, right, bottom in areas:
        rest[top:bottom, left:right] = 0
    for left, top, right, bottom in _blots(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((3, int(size)), np.uint8))):
        is_dense = rest[top:bottom, left:right].mean() > 0.12
        if 0.6 * size < bottom - top < 2 * size and right - left > 0.7 * size and is_dense:
            yield _Line([], [(left, right)], (top + bottom) / 2, size, False)


def _in_order(lines: list[_Line], size: float) -> list[_Line]:
    rows: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: -line.middle if line.is_vertical else line.middle):
        if rows and rows[-1][0].is_vertical == line.is_vertical and abs(line.middle - rows[-1][0].middle) < size / 3:
            rows[-1].append(line._replace(middle=rows[-1][0].middle))
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.spans)]


def _glyphs(line: _Line, usual_size: float, scale: float) -> Iterator[Glyph]:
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
