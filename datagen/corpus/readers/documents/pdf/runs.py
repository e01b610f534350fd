"""Glyphs that are drawn one after another along a line."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from datagen.corpus.readers.documents.pdf.glyphs import OMITTED, UNITS, Glyph
from datagen.corpus.scripts import RAISED

# These three are in sizes of the font.
_WIDEST_GAP, _SPACE, _WIDE_SPACE = 1.3, 0.15, 0.45
NEAR_IN_ORDER = 3
_LONGEST_INSERT = 4  # glyphs
_KANA = re.compile("[ぁ-ヿ\\s]+")
_SYMBOL = re.compile("^[\uf020-\uf0ff\ufffd](?=\\s|$)|^[\uf020-\uf0ff✱-❋❏-❒]")  # a bullet from a font of symbols
_PRIVATE = re.compile("[\ue000-\uf8ff]")
_SPACED_NUMBER = re.compile(r"^\(\s*(\d{1,2})\s*\)")


class Run(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    order: int = 0


def grouped(glyphs: Iterable[Glyph]) -> list[list[Glyph]]:
    groups: list[list[Glyph]] = []
    last = None
    for glyph in glyphs:
        if last is None or not _follows(last, glyph):
            groups.append([])
        elif glyph.text == last.text and 0 < abs(glyph.left - last.left) < 0.2 * (last.right - last.left):
            continue  # drawn again, to look bold
        groups[-1].append(last := glyph)
    return groups


def of(groups: list[list[Glyph]]) -> Iterator[Run]:
    for order, group in enumerate(_with_inserts(groups)):
        if not (inked := [glyph for glyph in group if not glyph.text.isspace()]):
            continue
        size = Counter(glyph.size for glyph in inked).most_common(1)[0][0]
        usual = next(glyph for glyph in inked if glyph.size == size)
        last = inked[0]
        is_raised = _is_raised(last, usual)
        pieces, base = [last.text.translate(RAISED) if is_raised else last.text], usual if is_raised else last
        for before, glyph in itertools.pairwise(group[group.index(last) :]):
            if not glyph.text.isspace():
                is_raised = _is_raised(glyph, usual) or _is_an_exponent(glyph, base)
                space = _between(last, before, glyph, is_label=len(pieces) < 12 and last.text in "0123456789.)–•")
                pieces += [space, glyph.text.translate(RAISED) if is_raised else glyph.text]
                last, base = glyph, base if is_raised else glyph
        text = _PRIVATE.sub(OMITTED, _SPACED_NUMBER.sub(r"(\1)", _SYMBOL.sub("•", "".join(pieces))))
        bold = sum(glyph.bold for glyph in inked) > 0.9 * len(inked)
        yield Run(text, inked[0].left, usual.top, inked[-1].right, usual.bottom, size, bold, order)


def without_ruby(runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """The text, and the small kana that stand just above it."""

    def is_ruby(run: Run) -> bool:
        return bool(_KANA.fullmatch(run.text)) and any(
            run.size < 0.7 * base.size
            and abs(base.top - run.bottom) < 0.4 * base.size
            and base.left - base.size < (run.left + run.right) / 2 < base.right + base.size
            for base in runs
        )

    ruby = set(filter(is_ruby, runs))
    return [run for run in runs if run not in ruby], [run for run in runs if run in ruby]


def in_rows(runs: Iterable[Run]) -> list[list[Run]]:
    """Those on one baseline, from the left. Runs that touch become one."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        first = rows[-1][0] if rows else None
        if first and run.top + run.bottom - first.top - first.bottom < max(run.size, first.size):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [_touching(each) for row in rows for each in _without_neighbours(sorted(row, key=lambda run: run.left))]


def merged(row: Sequence[Run]) -> Run:
    text, longest = row[0].text, max(row, key=lambda run: len(run.text))
    for before, run in itertools.pairwise(row):
        gap, ends = (run.left - before.right) / run.size, before.text[-1] + run.text[0]
        if len(run.text) < 4 and _is_raised(run, before) and gap > -0.3:
            text += run.text.translate(RAISED)
        elif ends.isdigit() and gap < -0.3:  # one above the other
            text += OMITTED + run.text
        elif gap > _WIDE_SPACE:
            text += "　" + run.text
        else:
            text += " " + run.text if (ends.isascii() or ends.isdecimal()) and gap > _SPACE else run.text
    return longest._replace(text=text, left=row[0].left, right=row[-1].right, bold=all(run.bold for run in row))


def _with_inserts(groups: list[list[Glyph]]) -> list[list[Glyph]]:
    """A sign or a lifted digit may be drawn apart from its line, which leaves a gap for it."""
    short = defaultdict[int, list[list[Glyph]]](list)  # by where they begin
    for group in groups:
        if len(group) <= _LONGEST_INSERT:
            short[round(group[0].left)].append(group)
    for group in groups if short else ():
        for at in range(len(group) - 1, 0, -1):
            before, after = group[at - 1], group[at]
            if after.left - before.right > 0.2 * before.size:
                room = min(round(0.4 * before.size), 10)
                for insert in (each for x in range(-1, room + 1) for each in short.get(round(before.right) + x, ())):
                    fits = insert and insert is not group and insert[-1].right < after.left + 0.2 * before.size
                    if fits and abs(insert[0].y - before.y) < 0.55 * before.size:
                        group[at:at] = insert
                        insert.clear()
                        break
    return groups


def _without_neighbours(row: list[Run]) -> Iterator[list[Run]]:
    """A line of a balloon may be nearly level with one of the body, but it is drawn apart and in its own type."""
    start = 0
    for at, (before, run) in enumerate(itertools.pairwise(row), 1):
        differs = abs(run.size - before.size) > 0.05 * run.size or abs(run.bottom - before.bottom) > 0.15 * run.size
        if differs and abs(run.order - before.order) > NEAR_IN_ORDER and min(len(before.text), len(run.text)) > 3:
            yield row[start:at]
            start = at
    yield row[start:]


def _touching(row: list[Run]) -> list[Run]:
    kept = row[:1]
    for before, run in itertools.pairwise(row):
        if run.text == before.text and run.left - before.left < 0.3 * run.size:
            continue  # a shadow
        if run.left - kept[-1].right < _WIDEST_GAP * run.size:
            kept[-1] = merged([kept[-1], run])
        else:
            kept.append(run)
    return kept


def _is_raised(each: Glyph | Run, base: Glyph | Run) -> bool:
    return each.size < 0.85 * base.size and each.bottom < base.bottom - 0.25 * base.size


def _is_an_exponent(glyph: Glyph, base: Glyph) -> bool:
    """An author may lift a digit and leave its size."""
    is_after = base.text.isascii() and base.text.isalnum() and -0.2 < (glyph.left - base.right) / base.size < 1.5
    return is_after and glyph.bottom < base.bottom - 0.17 * base.size and glyph.top < base.top + 0.1 * base.size


def _follows(last: Glyph, glyph: Glyph) -> bool:
    size = max(last.size, glyph.size)
    is_level = abs(glyph.top + glyph.bottom - last.top - last.bottom) < 1.1 * size
    return is_level and last.left - 0.3 * size < glyph.left < last.right + _WIDEST_GAP * size


def _between(last: Glyph, before: Glyph, glyph: Glyph, is_label: bool) -> str:
    """Typesetting leaves room around Latin letters, after a stop and in a justified line. None of that is a space."""
    gap, is_typed = (glyph.left - last.right) / glyph.size, before.text.isspace()
    if (last.text + glyph.text).isdecimal():  # a note's mark and an amount differ in width or in size
        is_lower = last.size < 0.85 * glyph.size and not _is_raised(last, glyph)
        if is_lower or (last.text.isascii() != glyph.text.isascii() and (is_typed or gap > _SPACE)):
            return " "
    if last.text.isascii() and glyph.text.isascii():
        return " " * (is_typed or gap > _SPACE)
    if is_typed:
        return before.text if before.text == "　" or gap > 0.2 else ""
    if is_label:
        return "　" * (gap > 0.3 and glyph.text not in UNITS)
    has_room = (
        last.text in "、。，．）」』・："
        or glyph.text in "（「『・：、。"
        or last.text.isascii()
        or glyph.text.isascii()
    )
    return "　" * (gap > _WIDE_SPACE * (1 + has_room))
