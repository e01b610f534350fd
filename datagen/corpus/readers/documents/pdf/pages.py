"""One page as a person sees it, turned so that its text is upright. y grows downwards."""

import statistics
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from datagen.corpus.readers.documents.pdf import drawing, gaps, glyphs, margins, shapes, strokes, tagged, visibility
from datagen.corpus.readers.documents.pdf.glyphs import Drawn, Glyph
from datagen.corpus.readers.documents.pdf.shapes import Box
from datagen.corpus.readers.documents.seen import HIDDEN, STRUCK, UNDER_A_COVER
from datagen.errors import BadFile
from datagen.tally import Tally

MOST_GLYPHS = 100_000  # a newspaper's page has 12,000
_MANY_SEGMENTS = 300  # as text that was turned into outlines has
_MOST_INSETS = 300


class Page(NamedTuple):
    glyphs: list[Glyph]  # in the order in which they are drawn
    rules: list[Box]
    box: Box
    is_a_picture: bool
    tables: list[tagged.Cells]


def read(document: pypdfium2.PdfDocument, number: int, name: str, tally: Tally) -> Page:
    try:
        page = document[number - 1]
        text = page.get_textpage()
    except pypdfium2.PdfiumError:
        raise BadFile(f"{name} is damaged: page {number} cannot be read") from None
    if _is_too_full(text):
        raise BadFile(f"{name} has over {MOST_GLYPHS:,} characters on page {number}, the limit")
    painted, whole = drawing.of(page), page.get_bbox()
    drawn = sorted(
        glyphs.drawn(text.raw, painted.texts), key=lambda each: each.look.order
    )  # PDFium sorts from the left
    turns = statistics.mode([each.look.turns for each in drawn if not each.look.left_out] or [0])
    reasons = strokes.crossed_out(drawn, painted.slants) | _left_out(drawn, turns, whole, painted)
    reasons |= visibility.unseen(page, painted, drawn)
    tables = tagged.tables(page.raw)
    page.close()

    every = [Glyph(each, *_turned(box, turns), look.size, look.bold, look.mark) for look, each, box in drawn]
    orders, seen = [each.look.order for each in drawn], [at for at in range(len(drawn)) if at not in reasons]
    lines = [rule._replace(box=_turned(rule.box, turns)) for rule in painted.rules]
    struck, rules = strokes.struck([every[at] for at in seen], [orders[at] for at in seen], lines)
    reasons |= {seen[at]: STRUCK for at in struck}
    kept = strokes.with_fractions(gaps.without(every, orders, reasons, tally), rules)
    entries = [(entry, _turned(box, turns)) for entry, box in painted.entries]
    pictures = [_turned(box, turns) for box in (painted.pictures + painted.signs)[:_MOST_INSETS]]
    kept = gaps.with_insets(kept, entries, pictures, [_turned(box, turns) for box in painted.bars[:_MOST_INSETS]])
    rules = [each for each in rules if max(each[2] - each[0], each[3] - each[1]) > 2 * shapes.THIN]
    box = _turned(whole, turns)
    is_a_picture = painted.pictured > (0.25 if kept else 0) or painted.segments > _MANY_SEGMENTS
    return Page(margins.without(kept, rules, box, tally), rules, box, is_a_picture, tables)


def _is_too_full(text: pypdfium2.PdfTextPage) -> bool:
    """PDFium may add a line end of two characters to each glyph."""
    if not MOST_GLYPHS < (count := text.count_chars()) <= 3 * MOST_GLYPHS:
        return count > MOST_GLYPHS
    return sum(not pdfium.FPDFText_IsGenerated(text.raw, at) for at in range(count)) > MOST_GLYPHS


def _left_out(drawn: list[Drawn], turns: int, whole: Box, painted: drawing.Drawing) -> dict[int, str]:
    """The reasons that need no rendering, by the glyph's index."""
    marked = [(box, STRUCK) for box in painted.struck] + [(box, UNDER_A_COVER) for box in painted.redacted]
    reasons = {}
    for at, (look, _, (left, bottom, right, top)) in enumerate(drawn):
        x, y = (left + right) / 2, (bottom + top) / 2
        if not (whole[0] <= x <= whole[2] and whole[1] <= y <= whole[3]):
            reasons[at] = HIDDEN
        elif look.left_out:
            reasons[at] = look.left_out
        elif (look.turns - turns) % 4 in (1, 2):  # a quarter turn clockwise is how Latin letters stand in vertical text
            reasons[at] = "rotated_text"
        for box, reason in marked:
            if box[0] < x < box[2] and box[1] < y < box[3]:
                reasons[at] = reason
    return reasons


def _turned(box: Box, turns: int) -> Box:
    """From PDF's left, bottom, right and top."""
    left, bottom, right, top = box
    for _ in range(turns):
        left, bottom, right, top = bottom, -right, top, -left
    return left, -top, right, -bottom
