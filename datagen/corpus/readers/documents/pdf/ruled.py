"""Tables whose cells are known, from ruled lines or from tags."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from datagen.corpus import grammar
from datagen.corpus.readers.documents import marks
from datagen.corpus.readers.documents.pdf import runs
from datagen.corpus.readers.documents.pdf.glyphs import Box, Glyph
from datagen.corpus.readers.documents.pdf.runs import Run
from datagen.corpus.readers.documents.pdf.tagged import Cells

_NEAR = 3.0  # points
_MOST_RULES, _MOST_CELLS = 2000, 20_000  # more make a drawing
_LONGEST_CELL = 600  # a longer one is the frame of a page
_FIGURE = re.compile(r"[^ぁ-ん]{0,4}\d[^、。がをは]{0,12}")
_NOTE_MARK = re.compile(r"[※*＊注]\d+$")
_ITEMS = ("bullet", "shape", "note", "circled", "bracketed", "number")

Square = tuple[int, int]  # row and column
Rule = tuple[float, float, float]  # where it lies across its direction, and its two ends


class Table(NamedTuple):
    cells: list[list[str]]
    left: float
    top: float
    right: float
    bottom: float
    widths: tuple[float, ...]  # by which it is known again on the next page; all 0 where no lines show them
    order: int = 0

    @property
    def text(self) -> str:
        return " ".join(cell for row in self.cells for cell in dict.fromkeys(row))


def take_tables(glyphs: list[Glyph], rules: Sequence[Box]) -> tuple[list[Table], list[Glyph]]:
    """The tables, and the glyphs that are in none."""
    level = _mended([((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0])
    upright = _mended([((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in rules if x1 - x0 <= y1 - y0])
    tables = []
    for across, down in _grids(level, upright) if len(level) + len(upright) <= _MOST_RULES else ():
        table, outside = _table(glyphs, across, down)
        if table:
            tables.append(table)
            glyphs = outside
    return tables, glyphs


def take_stated(glyphs: list[Glyph], cells: Cells) -> tuple[Table | None, list[Glyph]]:
    marked = defaultdict[int, list[Glyph]](list)
    for glyph in glyphs:
        marked[glyph.mark].append(glyph)
    held = [[[glyph for mark in cell for glyph in marked.pop(mark, ())] for cell in row] for row in cells]
    inside = [glyph for row in held for cell in row for glyph in cell]
    if not inside or any(len(cell) > _LONGEST_CELL for row in held for cell in row):
        return None, glyphs
    rights = [max((glyph.right for cell in column for glyph in cell), default=0) for column in zip(*held, strict=True)]
    texts = [list(map(_text, map(_lines, row), rights)) for row in held]
    _, lefts, tops, _, bottoms, *_ = zip(*inside, strict=True)
    table = Table(texts, min(lefts), min(tops), max(rights), max(bottoms), (0.0,) * len(rights))
    return table, [glyph for glyph in glyphs if glyph.mark in marked]


def _table(glyphs: list[Glyph], across: list[Rule], down: list[Rule]) -> tuple[Table | None, list[Glyph]]:
    xs, ys = _edges(down, across), _edges(across, down)
    if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > _MOST_CELLS:
        return None, glyphs
    owners, inside, outside, crossed = _owners(xs, ys, across, down), dict[Square, list[Glyph]](), [], 0
    rights = {owner: xs[column + 1] for (_, column), owner in owners.items()}
    for glyph in glyphs:
        row = bisect.bisect(ys, (glyph.top + glyph.bottom) / 2) - 1
        if owner := owners.get((row, bisect.bisect(xs, (glyph.left + glyph.right) / 2) - 1)):
            inside.setdefault(owner, []).append(glyph)
            crossed += glyph.right - 0.3 * glyph.size > rights[owner] and glyph.text.isalnum()
        else:
            outside.append(glyph)
    lines, cells = {owner: _lines(each) for owner, each in inside.items()}, []
    for row in range(len(ys) - 1):
        own = [owners[row, column] for column in range(len(xs) - 1)]
        held, margins = [lines.get(owner, []) for owner in own], [rights[owner] for owner in own]
        cells += (row > 0 and _rows_of_figures(held)) or [list(map(_text, held, margins))]
    # A chart's grid runs through its labels, and is mostly empty.
    is_a_chart = crossed > len(lines) / 4 or sum(map(bool, lines.values())) < len(rights) / 8
    is_divided = any(len(set(row) - {""}) > 1 for row in cells) or len(cells) == 1
    if not lines or is_a_chart or not is_divided or max(map(len, inside.values())) > _LONGEST_CELL:
        return None, glyphs
    widths = tuple(right - left for left, right in itertools.pairwise(xs))
    return Table([row for row, _ in itertools.groupby(cells)], xs[0], ys[0], xs[-1], ys[-1], widths), outside


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """The outer lines may be missing, at the sides or where a page breaks. An underline ends short of any line."""
    stops = [at for at, _, _ in crossing] + [min(each[1] for each in rules), max(each[2] for each in rules)]
    whole = [at for at, *ends in rules if all(any(abs(end - stop) <= 2 * _NEAR for stop in stops) for end in ends)]
    return _distinct([*whole, min(each[1] for each in crossing), max(each[2] for each in crossing)])


def _mended(rules: list[Rule]) -> list[Rule]:
    """A line is often drawn cell by cell, or dot by dot."""
    places = _distinct([place for place, _, _ in rules])
    whole: list[Rule] = []
    for place, start, end in sorted((places[bisect.bisect(places, at) - 1], start, end) for at, start, end in rules):
        if whole and whole[-1][0] == place and start <= whole[-1][2] + _NEAR:
            whole[-1] = place, whole[-1][1], max(end, whole[-1][2])
        else:
            whole.append((place, start, end))
    return whole


def _distinct(places: list[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        kept += [place] * (not kept or place - kept[-1] > _NEAR)
    return kept


def _grids(level: list[Rule], upright: list[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """The lines that touch each other, the smallest grid first, since a frame may lie around it."""
    if not level or not upright:
        return
    (y, left, right), (x, top, bottom) = np.array(level).T[:, :, None], np.array(upright).T[:, None, :]
    touch = (left - _NEAR <= x) & (x <= right + _NEAR) & (top - _NEAR <= y) & (y <= bottom + _NEAR)
    free, found = touch.any(axis=1), []
    while free.any():
        across = np.arange(len(level)) == free.argmax()
        while (grown := touch[:, down := touch[across].any(axis=0)].any(axis=1)).sum() > across.sum():
            across = grown
        free &= ~across
        found.append((list(itertools.compress(level, across)), list(itertools.compress(upright, down))))
    yield from sorted(found, key=lambda grid: max(end - start for _, start, end in grid[1]))


def _owners(xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]) -> dict[Square, Square]:
    """For each square of the grid, the first square of its cell."""

    def is_ruled(rules: list[Rule], place: float, middle: float) -> bool:
        return any(abs(at - place) <= _NEAR and start <= middle <= end for at, start, end in rules)

    owners: dict[Square, Square] = {}
    for row, column in itertools.product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and not is_ruled(down, xs[column], (ys[row] + ys[row + 1]) / 2):
            owners[row, column] = owners[row, column - 1]
        elif row and not is_ruled(across, ys[row], (xs[column] + xs[column + 1]) / 2):
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners


def _lines(glyphs: list[Glyph]) -> list[Run]:
    return [runs.merged(row) for row in runs.in_rows(runs.without_ruby(list(runs.of(runs.grouped(glyphs))))[0])]


def _rows_of_figures(cells: list[list[Run]]) -> list[list[str]]:
    """Where several have no lines between them."""
    figures = [cell for cell in cells if len(cell) > 1 and all(_FIGURE.fullmatch(line.text) for line in cell)]
    count = len(figures[0]) if figures else 0
    if count and sum(len(cell) == count for cell in cells) > 1 and all(len(cell) in (0, 1, count) for cell in cells):
        return [[cell[min(at, len(cell) - 1)].text if cell else "" for cell in cells] for at in range(count)]
    return []


def _text(lines: list[Run], right: float) -> str:
    text = lines[0].text if lines else ""
    for above, line in itertools.pairwise(lines):
        is_wrapped = right - above.right < 2.6 * above.size or len(above.text) == 1 or grammar.ends_open(above.text)
        is_new = marks.style_of(line.text) in _ITEMS or all(_FIGURE.fullmatch(each.text) for each in (above, line))
        is_new |= bool(_NOTE_MARK.search(above.text)) and line.text[0].isdecimal()
        text = marks.joined(text, line.text) if is_wrapped and not is_new else f"{text}\n{line.text}"
    return text
