"""Line numbers and chapter tabs, which stand in the side margins, level with the lines of the body."""

import itertools
import re
from collections.abc import Iterator, Sequence

from datagen.corpus.readers.documents.pdf import runs
from datagen.corpus.readers.documents.pdf.glyphs import Glyph
from datagen.corpus.readers.documents.pdf.shapes import Box
from datagen.tally import Tally

_LONG, _LONGEST_TAB = 18, 24  # glyphs
_MARGIN, _OUTER_MARGIN = 0.125, 0.07  # of the page's width


def without(glyphs: list[Glyph], rules: Sequence[Box], box: Box, tally: Tally) -> list[Glyph]:
    for reason in ("line_number", "header_or_footer"):
        pieces = list(_pieces(glyphs))
        if not (body := [piece for piece in pieces if len(piece) >= _LONG]):
            break
        left, right = min(piece[0].left for piece in body), max(piece[-1].right for piece in body)
        sides = [each for each in pieces if each[-1].right < left], [each for each in pieces if each[0].left > right]
        taken = set[int]()
        for side in sides:
            side = [piece for piece in side if not _is_in_a_table(piece, rules)]
            for piece in _line_numbers(side, pieces, right) if reason == "line_number" else _tab(side, body, box):
                tally.pass_over(reason, _text(piece))
                taken.update(map(id, piece))
        if not taken and not any(sides):
            break
        glyphs = [glyph for glyph in glyphs if id(glyph) not in taken]
    return glyphs


def _pieces(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Runs, less a number that stands apart at their start or end."""
    for group in runs.grouped(glyph for glyph in glyphs if not glyph.text.isspace()):
        text = "".join(glyph.text[0] for glyph in group)
        ends = len(text) - len(text.lstrip("0123456789")), len(text.rstrip("0123456789"))
        cuts = [at for at in ends if 0 < at < len(group) and group[at].left - group[at - 1].right > group[at].size / 2]
        yield from (group[start:end] for start, end in itertools.pairwise(sorted({0, *cuts, len(group)})))


def _line_numbers(side: list[list[Glyph]], pieces: list[list[Glyph]], right: float) -> list[list[Glyph]]:
    """The numbers of a list or a table begin items, whereas these also stand beside the rest of a sentence."""
    numbers = sorted((each for each in side if re.fullmatch(r"\d{1,4}", _text(each))), key=lambda each: each[0].y)
    if len(numbers) > 2 and numbers[-1][0].y - numbers[-2][0].y > 1.5 * (numbers[-2][0].y - numbers[-3][0].y):
        numbers = numbers if _step(numbers) else numbers[:-1]  # the page's own number
    if not (step := _step(numbers)) or len(numbers) < (3 if step == 1 else 2):
        return []
    own, size = set(map(id, numbers)), numbers[0][0].size
    rest = [each for each in pieces if id(each) not in own and numbers[0][0].y - size < each[0].y]
    rest = [each for each in rest if each[0].y < numbers[-1][0].y + size]
    if not any(re.search("[。．]|[a-z]\\.", _text(each)) for each in rest):
        return []
    if step > 1:
        lines = len({round(each[0].y / size) for each in rest})
        return numbers if step in (5, 10) and lines > 0.6 * step * (len(numbers) - 1) + 1 else []
    beside = [[each for each in rest if abs(each[0].y - number[0].y) < 0.6 * size] for number in numbers]
    wraps = (
        len(line) == 1 and len(line[0]) >= _LONG and right - line[0][-1].right < 2 * size and line[0][-1].text != "。"
        for line in beside[:-1]
    )
    is_every_line = sum(map(len, beside)) >= 0.9 * len(rest)
    return numbers if (is_every_line and any(wraps)) or beside.count([]) > 1 else []


def _step(numbers: list[list[Glyph]]) -> int:
    steps = {int(_text(below)) - int(_text(above)) for above, below in itertools.pairwise(numbers)}
    return max(steps.pop(), 0) if len(steps) == 1 else 0


def _tab(side: list[list[Glyph]], body: list[list[Glyph]], box: Box) -> Iterator[list[Glyph]]:
    """A few words that run down the margin, or that stand at the very edge of the page."""
    width, stacks = box[2] - box[0], list[list[Glyph]]()
    for piece in sorted(side, key=lambda piece: piece[0].top):
        if max(min(glyph.x - box[0], box[2] - glyph.x) for glyph in piece) < _MARGIN * width:
            if not stacks or piece[0].top - stacks[-1][-1].bottom > 0.35 * piece[0].size:
                stacks.append([])
            stacks[-1] += piece
    for stack in stacks:
        size, text = stack[0].size, _text(stack)
        across = max(glyph.right for glyph in stack) - min(glyph.left for glyph in stack)
        runs_down = across < 1.6 * size < stack[-1].bottom - stack[0].top and any(map(str.isalpha, text))
        is_outermost = max(min(glyph.x - box[0], box[2] - glyph.x) for glyph in stack) < _OUTER_MARGIN * width
        is_apart = all(max(line[0].left - stack[0].right, stack[0].left - line[-1].right) > size for line in body)
        is_beside = any(stack[0].top - size < line[0].y < stack[-1].bottom + size for line in body)
        is_alone = len(stacks) == 1 and is_outermost and text.isalnum() and not text.endswith("円")
        if (runs_down or is_alone) and is_apart and is_beside and len(stack) <= _LONGEST_TAB:
            yield stack
        elif any(len(other) > 1 and other[-1].y - other[0].y > size for other in stacks) and is_outermost and is_apart:
            yield stack  # the rest of a tab that has a space in it


def _is_in_a_table(piece: list[Glyph], rules: Sequence[Box]) -> bool:
    """A level line runs above or below it, and on into the body."""
    first = piece[0]
    return any(x0 < first.x < x1 and x1 - x0 > 10 * first.size > 4 * abs(y - first.y) for x0, y, x1, _ in rules)


def _text(piece: list[Glyph]) -> str:
    return "".join(glyph.text for glyph in piece)
