"""Tables without upright lines, which show only in the gaps that their rows share."""

import bisect
import re
from collections.abc import Iterator, Sequence

from datagen.corpus.readers.documents import marks
from datagen.corpus.readers.documents.pdf import runs
from datagen.corpus.readers.documents.pdf.ruled import Table
from datagen.corpus.readers.documents.pdf.runs import Run

_LABEL = re.compile(r"\W?(?:[\d.．]+|[ア-ンa-zａ-ｚ一二三四五六七八九十])?\W?|[①-⑳]|第.{1,8}[章節条項]\S{0,3}")
_AMOUNT = re.compile(r"(?:[※*＊]\d?\s?)?[△▲(（¥￥−-]?\s?\d[\d,，.．]*[)）]?\s?(?:[百千万億]*円|[%％人件])?")
_DEEPEST = 3  # subheadings, one below another
_LEADER = re.compile(r"[…‥]|(?:[.・．]\s?){3}")


def with_tables(rows: Sequence[list[Run]]) -> Iterator[Run | Table]:
    """A line for each row, or a table for several."""
    at = 0
    while at < len(rows):
        table, count = _table(rows, at) if _has_cells(rows[at]) else (None, 0)
        yield table or runs.merged(rows[at])
        at += count if table else 1


def _has_cells(row: list[Run]) -> bool:
    """A number before its text is no column, and nor are the letters of a spaced title."""
    named = len(row) - bool(_LABEL.fullmatch(row[0].text))
    return named > 1 and any(len(run.text) > 1 for run in row) and not any(_LEADER.search(run.text) for run in row)


def _table(rows: Sequence[list[Run]], first: int) -> tuple[Table | None, int]:
    spans, last, subheadings = _spans(rows[first]), first, set()
    for at in range(first + 1, len(rows)):
        row, above = rows[at], rows[at - 1][0]
        is_near = row[0].top - above.bottom < 2.5 * above.size
        if is_near and _is_a_subheading(rows, at, spans):
            subheadings.add(at)
            continue
        wider = _spans([*row, *(above._replace(left=left, right=right) for left, right in spans)])
        is_within = len(row) > 1 or row[0].left > spans[0][1]
        if not (is_near and is_within) or len(wider) < max(len(spans), len(row)):
            break
        spans, last = wider, at
    grid: list[list[str]] = []
    over: list[Run] = []  # the subheadings under which a row is indented
    for at, row in enumerate(rows[first : last + 1], first):
        cells = [""] * len(spans)
        over = [each for each in over if row[0].left > each.left + each.size / 3]
        if at in subheadings and rows[at + 1][0].left > row[0].left + row[0].size / 3:
            over.append(row[0])
            continue
        for run in row:
            cells[max(bisect.bisect([left for left, _ in spans], run.left) - 1, 0)] = run.text
        if grid and not cells[0] and (len(row) == 1 or len(row) < len(spans) - 1):  # cells that go on in a second line
            grid[-1] = list(map(marks.joined, grid[-1], cells))
        else:
            grid.append([" ".join([*(each.text for each in over), cells[0]]).strip(), *cells[1:]])
    if len(grid) < 2 or len(grid) + len(spans) < 5:
        return None, 0
    widths = (0.0,) * len(spans)
    return Table(grid, spans[0][0], rows[first][0].top, spans[-1][1], rows[last][0].bottom, widths), last + 1 - first


def _is_a_subheading(rows: Sequence[list[Run]], at: int, spans: list[tuple[float, float]]) -> bool:
    """A short line in the first column, such as 営業外収益, below which the amounts go on."""
    below = next((row for row in rows[at : at + _DEEPEST + 1] if len(row) > 1), None)
    if len(rows[at]) > 1 or not below or not any(_AMOUNT.fullmatch(run.text) for run in below[1:]):
        return False
    line = rows[at][0]
    return line.right < min(below[1].left, spans[-1][0]) and line.left < below[0].right and "。" not in line.text


def _spans(row: list[Run]) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for run in sorted(row, key=lambda run: run.left):
        if spans and run.left < spans[-1][1] + run.size / 2:
            spans[-1] = spans[-1][0], max(spans[-1][1], run.right)
        else:
            spans.append((run.left, run.right))
    return spans
