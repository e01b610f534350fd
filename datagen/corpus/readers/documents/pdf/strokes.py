"""Lines that change what the glyphs near them say: one that strikes them out, and the bar of a fraction."""

import math
import re
from collections.abc import Sequence

import numpy as np

from datagen.corpus.readers.documents.pdf.drawing import Rule
from datagen.corpus.readers.documents.pdf.glyphs import Drawn, Glyph
from datagen.corpus.readers.documents.pdf.shapes import Box, Point
from datagen.corpus.readers.documents.seen import STRUCK, UNDER_A_COVER

_MOST_RULES = 5000  # more make a drawing
_MIDDLE = 0.23  # of a glyph's size, on each side of its middle


def struck(glyphs: Sequence[Glyph], orders: Sequence[int], rules: Sequence[Rule]) -> tuple[set[int], list[Box]]:
    """The indices of the glyphs that a line runs through, and the other lines."""
    if not glyphs or not 0 < len(rules) <= _MOST_RULES:
        return set(), [rule.box for rule in rules]
    left, top, right, bottom, size = np.array([glyph[1:6] for glyph in glyphs]).T
    x, y, drawn = (left + right) / 2, (top + bottom) / 2, np.array(orders)
    found, others = set[int](), []
    for order, box, is_light in rules:
        x0, y0, x1, y1 = box
        if x1 - x0 > y1 - y0:
            hit = np.flatnonzero((abs(y - (y0 + y1) / 2) < _MIDDLE * size) & (x0 < x) & (x < x1))
            # A chart's grid and a heading's ornament lie behind their text, and reach far beyond it.
            is_a_strike = len(hit) and ((right - left)[hit].sum() > 0.6 * (x1 - x0) or order > drawn[hit].max())
            is_a_strike = is_a_strike and not _are_stacked(glyphs, hit)
        else:  # in vertical text; a table's line may cross a glyph that overflows its cell
            hit = np.flatnonzero((abs(x - (x0 + x1) / 2) < _MIDDLE * size) & (y0 < y) & (y < y1))
            is_a_strike = len(hit) and size[hit].sum() > 0.8 * (y1 - y0) and _are_stacked(glyphs, hit)
        if is_a_strike and not is_light:
            found.update(hit.tolist())
        else:
            others.append(box)
    return found, others


def crossed_out(drawn: Sequence[Drawn], slants: Sequence[tuple[Point, Point]]) -> dict[int, str]:
    """The glyphs within the reach of a slanted line that runs through words, and why each is left out.

    Over several lines it spares parts of sentences, which must not close up, so there it counts as a cover.
    """
    if not drawn or not 0 < len(slants) <= _MOST_RULES:
        return {}
    boxes, size = np.array([each.box for each in drawn]), np.array([each.look.size for each in drawn])
    (x, y), is_a_letter = (boxes[:, :2] + boxes[:, 2:]).T / 2, np.array([each.text.isalnum() for each in drawn])
    reasons: dict[int, str] = {}
    for (x0, y0), (x1, y1) in slants:
        length, within = math.hypot(x1 - x0, y1 - y0), ((x - x0) * (x - x1) < 0) & ((y - y0) * (y - y1) < 0)
        distance = abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) / length
        hit = size[within & is_a_letter & (distance < _MIDDLE * size)]
        # The diagonal of a table's corner may touch one letter of its labels.
        if len(hit) > 1 or (len(hit) and length < 3 * hit[0]):
            reason = STRUCK if min(abs(x1 - x0), abs(y1 - y0)) < 1.5 * hit.max() else UNDER_A_COVER
            reasons |= dict.fromkeys(np.flatnonzero(within).tolist(), reason)
    return reasons


def with_fractions(glyphs: list[Glyph], rules: Sequence[Box]) -> list[Glyph]:
    """A stacked fraction becomes one glyph, such as 2/3, in the line that it stands in."""
    if not glyphs or not 0 < len(rules) <= _MOST_RULES:
        return glyphs
    left, top, right, bottom, size = np.array([glyph[1:6] for glyph in glyphs]).T
    x, y, is_inked = (left + right) / 2, (top + bottom) / 2, np.array([not glyph.text.isspace() for glyph in glyphs])
    upright = [box for box in rules if box[3] - box[1] > box[2] - box[0]]
    changed: dict[int, list[Glyph]] = {}
    for x0, y0, x1, y1 in (box for box in rules if box[3] - box[1] < box[2] - box[0]):
        height = ((y0 + y1) / 2 - y) / size  # above the bar
        distance = np.maximum(x0 - right, left - x1) / size
        beside = np.flatnonzero(is_inked & (abs(height) < 0.33) & (distance > -0.2) & (distance < 1.5))
        if not len(beside) or any(a - 2 < x1 and x0 < c + 2 and b - 2 < y0 < d + 2 for a, b, c, d in upright):
            continue
        within = is_inked & (x0 < x) & (x < x1)
        over, under = (np.flatnonzero(within & (side > 0.25) & (side < 1.15)) for side in (height, -height))
        both = [*over.tolist(), *under.tolist()]
        if not (len(over) and len(under)) or any(at in changed for at in both):
            continue
        if max(right[part].max() - left[part].min() for part in (over, under)) < x1 - x0 - 2 * size[both].max():
            continue
        near = min(beside.tolist(), key=lambda at: (x[at] > x0, distance[at]))
        text = "/".join(_term("".join(glyphs[at].text for at in sorted(part, key=x.item))) for part in (over, under))
        is_after = x[near] < x0
        if is_after and glyphs[near].text.isdecimal():  # one and a half
            text = "と" + text
        fraction, own = glyphs[near]._replace(text=text, left=x0, right=x1), changed.get(near, [glyphs[near]])
        changed |= {at: [] for at in both} | {near: [*own, fraction] if is_after else [fraction, *own]}
    return [each for at, glyph in enumerate(glyphs) for each in changed.get(at, [glyph])] if changed else glyphs


def _term(text: str) -> str:
    return f"({text})" if re.search(r".[-+−×÷＋－/]", text) else text


def _are_stacked(glyphs: Sequence[Glyph], hit: np.ndarray) -> bool:
    """Whether the first of them is in vertical text."""
    own, near = glyphs[hit[0]], [glyphs[at] for at in (hit[0] - 1, hit[0] + 1) if 0 <= at < len(glyphs)]
    is_level = any(abs(each.y - own.y) < 0.2 * own.size and abs(each.x - own.x) < 1.3 * own.size for each in near)
    return not is_level and any(
        abs(each.x - own.x) < 0.3 * own.size and abs(each.y - own.y) < 1.15 * own.size for each in near
    )
