"""What stands in a line where glyphs were left out, or where something other than a glyph is shown."""

import itertools
import re
from collections.abc import Mapping, Sequence

import numpy as np

from datagen.corpus.readers.documents.pdf.glyphs import OMITTED, UNITS, Glyph
from datagen.corpus.readers.documents.pdf.shapes import Box
from datagen.corpus.readers.documents.seen import STRUCK, UNDER_A_COVER
from datagen.tally import Tally

_NUMERAL = re.compile(r"[\d〇一二三四五六七八九十百千万億]")


def without(glyphs: Sequence[Glyph], orders: Sequence[int], reasons: Mapping[int, str], tally: Tally) -> list[Glyph]:
    """Struck words close up, as a correction is read. Covered ones leave a hole, which drops their sentence."""
    if not reasons:
        return list(glyphs)
    reasons = dict(reasons)
    for at, glyph in enumerate(glyphs):
        if glyph.text.isspace() and at - 1 in reasons:
            reasons.setdefault(at, reasons[at - 1])
    held = [[glyph] * (at not in reasons) for at, glyph in enumerate(glyphs)]
    for reason, group in itertools.groupby(range(len(glyphs)), reasons.get):
        if not reason:
            continue
        own = list(group)
        if lost := "".join(glyphs[at].text for at in own).strip():
            tally.pass_over(reason, lost)
        if reason == STRUCK:
            _close(glyphs, own, held)
        elif reason == UNDER_A_COVER:
            later = [at for at in range(own[-1] + 1, len(glyphs)) if at not in reasons and held[at]]
            patches = {orders[at] for at in _lying_on([glyphs[at] for at in own], glyphs, later)}
            for at in later:  # words that are typed over a patch take the place of those beneath
                if orders[at] in patches:
                    held[own[0]] += held[at]
                    held[at] = []
            for at in () if patches else own:
                held[at] = [glyphs[at]._replace(text="。" if glyphs[at].text == "。" else OMITTED)]
    return [glyph for each in held for glyph in each]


def with_insets(
    glyphs: list[Glyph], entries: Sequence[tuple[str, Box]], pictures: Sequence[Box], bars: Sequence[Box]
) -> list[Glyph]:
    """The entries of a form's fields, and a hole for each picture that stands within a line as a character does.

    A black bar from which the words were removed also leaves one at a line's start or end.
    """
    for text, box in [*entries, *((OMITTED, box) for box in (*pictures, *bars))]:
        left, top, right, bottom = box
        level = [at for at, glyph in enumerate(glyphs) if top < glyph.y < bottom]
        before = [at for at in level if -0.3 < (left - glyphs[at].right) / glyphs[at].size < 1]
        after = [at for at in level if -0.3 < (glyphs[at].left - right) / glyphs[at].size < 1]
        near = glyphs[(before or after)[0]] if before or after else None
        is_overlaid = any(left < glyphs[at].x < right and not glyphs[at].text.isspace() for at in level)
        is_within = (before and after) or box in bars
        if text == OMITTED and (is_overlaid or not (near and is_within) or bottom - top > 2.5 * near.size):
            continue
        near = near or Glyph("", left, top, right, min(top + 10, bottom), 10, False, -1)
        at = max(before, key=lambda at: glyphs[at].right) + 1 if before else after[0] if after else len(glyphs)
        glyphs = [*glyphs[:at], near._replace(text=text, left=left, right=right), *glyphs[at:]]
    return glyphs


def _close(glyphs: Sequence[Glyph], own: list[int], held: list[list[Glyph]]) -> None:
    """Widens the neighbours over the gap."""
    first, last = glyphs[own[0]], glyphs[own[-1]]
    before = held[own[0] - 1] if own[0] else []
    after = held[own[-1] + 1] if own[-1] + 1 < len(held) else []
    is_bare_unit = after and after[0].text in UNITS + "%" and not (before and _NUMERAL.match(before[-1].text))
    if is_bare_unit and _NUMERAL.match(last.text):  # the new number is written elsewhere
        for at in own:
            held[at] = [glyphs[at]._replace(text=OMITTED)]
        return
    if before and _is_next(before[-1], first):
        line = [glyphs[at] for at in own if _is_in_line(first, glyphs[at], before[-1])]
        before[-1] = _spanning(before[-1], line[-1])
        if line[-1] is last:
            return
    if after and _is_next(last, after[0]):
        after[0] = _spanning(after[0], next(glyphs[at] for at in own if _is_in_line(last, glyphs[at], after[0])))


def _is_next(one: Glyph, other: Glyph) -> bool:
    return max(other.left - one.right, other.top - one.bottom, one.left - other.right) < 0.6 * one.size and (
        abs(one.y - other.y) < 0.3 * one.size or abs(one.x - other.x) < 0.3 * one.size
    )


def _is_in_line(own: Glyph, other: Glyph, neighbour: Glyph) -> bool:
    is_level = abs(own.y - neighbour.y) < 0.3 * own.size
    return abs(own.y - other.y if is_level else own.x - other.x) < 0.3 * own.size


def _spanning(glyph: Glyph, other: Glyph) -> Glyph:
    if abs(glyph.y - other.y) < 0.3 * glyph.size:
        return glyph._replace(left=min(glyph.left, other.left), right=max(glyph.right, other.right))
    return glyph._replace(top=min(glyph.top, other.top), bottom=max(glyph.bottom, other.bottom))


def _lying_on(covered: Sequence[Glyph], glyphs: Sequence[Glyph], among: list[int]) -> list[int]:
    x, y = np.array([(glyphs[at].x, glyphs[at].y) for at in among]).reshape(-1, 2).T
    hit = np.zeros(len(among), bool)
    for glyph in covered:
        hit |= (glyph.left <= x) & (x <= glyph.right) & (glyph.top < y) & (y < glyph.bottom)
    return [at for at in itertools.compress(among, hit) if glyphs[at].text.isalnum()]
