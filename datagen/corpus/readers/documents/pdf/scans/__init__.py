"""A scanned page becomes glyphs and ruled lines, as any other page does. Until the end, lengths are in pixels."""

import statistics
from collections.abc import Generator, Iterator

import cv2
import numpy as np
import pypdfium2

from datagen.corpus.readers.documents.pdf import margins, ocr
from datagen.corpus.readers.documents.pdf.glyphs import OMITTED, Glyph
from datagen.corpus.readers.documents.pdf.ocr import Character
from datagen.corpus.readers.documents.pdf.pages import Page
from datagen.corpus.readers.documents.pdf.scans import lines, paper
from datagen.corpus.readers.documents.pdf.scans.lines import Line
from datagen.corpus.readers.documents.pdf.scans.paper import Area
from datagen.corpus.readers.documents.pdf.shapes import Box
from datagen.tally import Tally

_DPI, _LONGEST_SIDE = 200, 3400
_FAINTEST_EDGE, _FEWEST_EDGES = 10, 50  # of 255; pixels
_CLEAR, _MOST_UNCLEAR = 0.98, 0.1  # a probability; the share of a page's characters that may fall below it


def read(page: pypdfium2.PdfPage, tally: Tally) -> Generator[None, None, Page | None]:
    """Yields signs of life. A doubtful character becomes OMITTED, which drops its sentence and parts its neighbours."""
    scale = min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))
    image = page.render(scale, grayscale=True).to_numpy().squeeze().copy()
    if np.count_nonzero(np.abs(np.diff(image.astype(np.int16), axis=1)[:, ::2]) > _FAINTEST_EDGE) < _FEWEST_EDGES:
        return None  # blank
    engine = ocr.engine()
    yield None
    if not len(corners := engine.lines(image)):
        return None
    yield None
    image, areas = paper.straightened(image, corners)
    thickness = statistics.median(min(right - left, bottom - top) for left, top, right, bottom in areas)
    if _is_upside_down(image, max(areas, key=paper.length_of), thickness):
        image, (height, width) = image[::-1, ::-1].copy(), image.shape
        areas = [(width - right, height - bottom, width - left, height - top) for left, top, right, bottom in areas]
    ink = paper.ink_of(image)
    if frames := list(paper.lighten(image, ink, thickness)):
        ink = paper.ink_of(image)
    rules = [
        rule
        for rule in paper.rules_of(ink, 0.7 * thickness)
        if not any(paper.is_a_stroke(rule, area) for area in areas)
    ]
    rules += frames
    for left, top, right, bottom in rules:
        ink[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = 0
    found: list[Line] = []
    bars = [rule for rule in rules if any(paper.is_a_denominator(area, rule, thickness) for area in areas)]
    for area in (part for each in areas for part in paper.parted(each, rules, thickness)):
        found += lines.read(image, ink, area, rules, bars, thickness)
        yield None
    if not (sizes := [line.size for line in found for each in line.characters if each.is_sure]):
        return None
    # Where much is doubtful, the engine is also wrong more often about what it seems sure of.
    if statistics.fmean(each.probability < _CLEAR for line in found for each in line.characters) > _MOST_UNCLEAR:
        for line in found:
            line.characters[:] = [
                each._replace(is_sure=each.is_sure and each.probability > _CLEAR) for each in line.characters
            ]
    size, glyphs = statistics.median(sizes), list[Glyph]()
    for line in _in_order([*found, *_missed(ink, areas, statistics.median(sizes))], size):
        own = list(lines.glyphs_of(line, size, scale))
        if any(glyph.text == OMITTED for glyph in own):
            tally.note("doubtful_line", "")
        glyphs += own
    ruled = [(left / scale, top / scale, right / scale, bottom / scale) for left, top, right, bottom in rules]
    box: Box = (0, 0, image.shape[1] / scale, image.shape[0] / scale)
    return Page(margins.without(glyphs, ruled, box, tally), ruled, box, True, [])


def _is_upside_down(image: np.ndarray, area: Area, thickness: float) -> bool:
    def score(line: np.ndarray) -> float:
        return statistics.fmean([each.probability for each in ocr.engine().characters(line)] or [0])

    line = paper.cut(image, area, paper.runs_down(area, thickness))
    return (upright := score(line)) < 0.95 and score(line[::-1, ::-1].copy()) > upright + 0.1


def _missed(ink: np.ndarray, areas: list[Area], size: float) -> Iterator[Line]:
    """Ink of the height of a line in which the engine found none, such as a smudge or a black bar; and bullets."""
    rest = ink.copy()
    for left, top, right, bottom in areas:
        rest[top:bottom, left:right] = 0
    joined = cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((3, int(size)), np.uint8))
    for left, top, right, bottom in paper.blots(joined):
        is_dense = rest[top:bottom, left:right].mean() > 0.12
        if 0.6 * size < bottom - top < 2 * size and right - left > 0.7 * size and is_dense:
            yield Line([], [(left, right)], (top + bottom) / 2, size, False)
        elif 0.2 * size < min(bottom - top, right - left) and paper.length_of((left, top, right, bottom)) < 0.6 * size:
            opens_a_line = (y0 < top and bottom < y1 and 0 <= x0 - right < 2 * size for x0, y0, _, y1 in areas)
            if any(opens_a_line):
                yield Line([Character("•", left, 1)], [(left, left + size / 2)], (top + bottom) / 2, size, False)


def _in_order(found: list[Line], size: float) -> list[Line]:
    rows: list[list[Line]] = []
    for line in sorted(found, key=lambda line: -line.middle if line.is_vertical else line.middle):
        if rows and rows[-1][0].is_vertical == line.is_vertical and abs(line.middle - rows[-1][0].middle) < size / 3:
            rows[-1].append(line._replace(middle=rows[-1][0].middle))
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.spans)]
