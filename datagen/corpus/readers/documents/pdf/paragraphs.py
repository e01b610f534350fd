"""Lines become paragraphs and tables, which may go on in the next column or on the next page."""

import functools
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from datagen.corpus import grammar
from datagen.corpus.document import Block
from datagen.corpus.readers.documents import marks, tables
from datagen.corpus.readers.documents.pdf import runs
from datagen.corpus.readers.documents.pdf.columns import Column
from datagen.corpus.readers.documents.pdf.glyphs import OMITTED
from datagen.corpus.readers.documents.pdf.headings import LEADER, Paragraph
from datagen.corpus.readers.documents.pdf.ruled import Table
from datagen.corpus.readers.documents.pdf.runs import Run
from datagen.corpus.sentences import is_finished

_STOP = re.compile("[。．！？][）)」』]*[⁰¹²³⁴-⁹]*$|[.!?]$")
_FIRST_WORD = re.compile(r"[!-~]+|.[ぁぃぅぇぉっゃゅょァィゥェォッャュョー、。，．）」]*")
_ENDS_AN_ITEM = re.compile("(?:こと|もの|とき|場合)$")
_NEARBY, _SHORTEST_WRAPPED, _NEARLY_FULL = 4, 8, 0.8


class _Line(NamedTuple):
    run: Run
    column: Column
    room: float  # that it left at its end, in sizes of its font
    usual_gap: float
    share: float  # of the width of the longest line nearby


@dataclass
class _Grid:
    cells: list[list[str]]
    pages: list[int]
    widths: tuple[float, ...]


def of(columns: Sequence[Column], body_size: float) -> Iterator[Paragraph | Block]:
    for part in _joined(_with_margins(columns, body_size), body_size):
        if isinstance(part, _Grid):
            yield from tables.statements(part.cells, [f"page={page}" for page in part.pages])
        else:
            text = functools.reduce(marks.joined, (line.run.text for line in part))
            size, is_bold = part[0].run.size / body_size, all(line.run.bold for line in part)
            yield Paragraph(text, f"page={part[0].column.page}", size, is_bold, len(part))


def _with_margins(columns: Sequence[Column], size: float) -> Iterator[Column]:
    """A last page may fill only its first column, and then seems to have one that is twice as wide."""
    for at, column in enumerate(columns):
        reach = max(line.right for line in column.lines)
        earlier = (each for each in columns[max(at - _NEARBY, 0) : at] if len(each.lines) > _NEARBY)
        alike = (each.right for each in earlier if abs(each.left - column.left) < 2 * size)
        yield column._replace(right=min([column.right, *(right for right in alike if right > reach - 2 * size)]))


def _joined(columns: Iterable[Column], body_size: float) -> list[list[_Line] | _Grid]:
    parts: list[list[_Line] | _Grid] = []
    waiting: list[_Line] | None = None  # the last paragraph of the body, past any footnotes, figures and tables
    for column in columns:
        for at, line in enumerate(_measured(column)):
            last = parts[-1] if parts else None
            if isinstance(line, Table):
                if not at and isinstance(last, _Grid) and _are_alike(last.widths, line.widths):
                    _extend(last, line.cells, column.page)
                else:
                    parts.append(_Grid(line.cells, [column.page] * len(line.cells), line.widths))
                continue
            is_body = line.run.size > 0.93 * body_size and not marks.CAPTION.match(line.run.text)
            if interrupted := _interrupted(parts, line):
                interrupted.append(line)
                parts.append(parts.pop(_index(parts, interrupted)))
            elif isinstance(last, list) and _goes_on(last, line):
                last.append(line)
            elif is_body and waiting and waiting[-1].column is not column and _goes_on(waiting, line):
                waiting.append(line)
                parts.append(parts.pop(_index(parts, waiting)))
            else:
                parts.append([line])
            if is_body and isinstance(parts[-1], list):
                waiting = parts[-1]
    return parts


def _interrupted(parts: list[list[_Line] | _Grid], line: _Line) -> list[_Line] | None:
    """The paragraph that a line goes on with, where a balloon or a note stands beside it. Those are drawn apart."""
    for part in parts[-_NEARBY:-1]:
        if isinstance(part, list) and part[-1].column is line.column and not _STOP.search(part[-1].run.text):
            is_drawn_next = 0 < line.run.order - part[-1].run.order <= runs.NEAR_IN_ORDER
            if is_drawn_next and _goes_on(part, line):
                return part
    return None


def _index(parts: list[list[_Line] | _Grid], part: list[_Line]) -> int:
    return next(at for at in reversed(range(len(parts))) if parts[at] is part)


def _measured(column: Column) -> Iterator[_Line | Table]:
    lines = [each for each in column.lines if isinstance(each, Run)]
    gaps = [below.top - above.bottom for above, below in itertools.pairwise(lines) if not _STOP.search(above.text)]
    usual_gap, at = statistics.median_low(gaps or [0]), 0
    for each in column.lines:
        if isinstance(each, Table):
            yield each
            continue
        # A box or a quotation has a margin of its own, which shows where two of its lines break off together.
        near = [other for other in lines[max(at - _NEARBY, 0) : at + 1 + _NEARBY] if other is not each]
        peers = [other for other in near if abs(other.right - each.right) < 1.2 * each.size and _is_running(other)]
        beside = max(other.right for other in lines[max(at - 1, 0) : at + 2])
        right = max(beside, *(other.right for other in peers)) if peers and _is_running(each) else column.right
        longest = max(other.right - other.left for other in [each, *near])
        share = (each.right - each.left) / max(longest, 1)
        yield _Line(each, column, (right - each.right) / each.size, usual_gap or each.size, share)
        at += 1


def _is_running(run: Run) -> bool:
    return len(run.text) >= 2 * _SHORTEST_WRAPPED - 4 and bool(
        re.search("[、。，．]|[ぁ-ん].*[はがを]|[a-z] [a-z]", run.text)
    )


def _goes_on(paragraph: list[_Line], line: _Line) -> bool:
    first, (above, column, room, usual_gap, share), run = paragraph[0].run, paragraph[-1], line.run
    size, is_below = above.size, column is line.column
    if abs(run.size - size) > 0.12 * size or LEADER.search(above.text):
        return False
    if is_below and run.top - above.bottom > max(usual_gap + 0.6 * size, 0.9 * size):
        return False
    # Where they stand in their columns; the indent of a column's only lines is unknown.
    indent = (
        (run.left - above.left) / size if is_below else (run.left - line.column.left - above.left + column.left) / size
    )
    word = _FIRST_WORD.match(run.text)
    needed = len(word[0]) * (0.55 if word[0].isascii() else 1) if word else 1
    is_full = room < needed + 1.2 and len(above.text) >= _SHORTEST_WRAPPED
    mark = marks.style_of(run.text)
    if above.text[-1] == OMITTED and is_full:  # whether its sentence ends there is not known
        return not mark
    if _STOP.search(above.text):
        is_flush = abs(indent) < 0.4 if len(paragraph) > 1 else -1.4 < indent < -0.6
        goes_on = is_full and above.bold == run.bold and (is_flush or _is_in_brackets(above.text))
        return not mark and (goes_on or run.text[0] in "）)」』")
    if mark:  # or a reference, such as 第3条 or (1), which the margin happens to put first
        is_item = mark in ("bullet", "shape", "note", "circled") or mark == marks.style_of(first.text) or indent < -1.5
        is_mid_sentence = grammar.ends_open(above.text) or (len(paragraph) > 1 and abs(indent) < 0.4)
        return is_full and is_mid_sentence and not is_item
    if above.bold != run.bold and len(paragraph) == 1 and not grammar.leans_back(run.text):
        return is_full and _is_running(above)
    if is_full:  # an item may end just at the margin
        is_over = marks.style_of(first.text) and _ENDS_AN_ITEM.search(above.text)
        return not is_over or grammar.leans_back(run.text) or grammar.cuts_a_word(above.text, run.text)
    if len(above.text) < _SHORTEST_WRAPPED:
        return is_below and grammar.leans_back(run.text)
    if share > _NEARLY_FULL and len(above.text) >= 2 * _SHORTEST_WRAPPED:  # as where a program counts characters
        is_prose = (
            _is_running(above) and not is_finished(above.text) and (line.share < 0.5 or not marks.style_of(first.text))
        )
        if grammar.cuts_a_word(above.text, run.text) or (is_prose and not _ENDS_AN_ITEM.search(above.text)):
            return True
        if len(paragraph) > 1 and "。" in run.text[:_SHORTEST_WRAPPED]:
            return True
    return grammar.leans_back(run.text) or grammar.ends_open(above.text) or _is_unfinished(above.text, run.text)


def _is_unfinished(before: str, after: str) -> bool:
    """For a line that its author broke, or that a picture cut short."""
    if _is_in_brackets(before) or re.search("。(?![）)」』])", before):
        return True
    return ("、" in before or "，" in before or "ぁ" <= after[0] <= "ん") and grammar.cuts_a_word(before, after)


def _is_in_brackets(text: str) -> bool:
    return text.rfind("（") > text.rfind("）") or text.rfind("「") > text.rfind("」")


def _are_alike(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return len(one) == len(other) and all(abs(a - b) < 4 for a, b in zip(one, other, strict=True))


def _extend(grid: _Grid, cells: list[list[str]], page: int) -> None:
    rows = list(itertools.dropwhile(grid.cells[:3].__contains__, cells))  # the header, repeated
    if rows and not rows[0][0] and rows[0].count("") >= len(rows[0]) / 2:  # the rest of a row that the break cut
        grid.cells[-1] = list(map(marks.joined, grid.cells[-1], rows.pop(0)))
    for row in itertools.takewhile(lambda row: not row[0], rows):  # below a merged cell
        row[0] = grid.cells[-1][0]
    grid.cells += rows
    grid.pages += [page] * len(rows)
