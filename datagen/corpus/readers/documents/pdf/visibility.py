"""Which glyphs a person cannot see.

Colours, layers, masks and annotations combine in too many ways to work out, so the page is rendered with and without
the text that may be affected. A glyph is seen if its ink makes a difference. Plain pages are not rendered.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from datagen.corpus.readers.documents.pdf import shapes
from datagen.corpus.readers.documents.pdf.drawing import Drawing
from datagen.corpus.readers.documents.pdf.glyphs import Drawn
from datagen.corpus.readers.documents.seen import HIDDEN, UNDER_A_COVER

_SCALE, _LONGEST_SIDE = 1.5, 2000  # pixels a point; pixels
_CONTRAST, _DARK = 24, 90  # of 255
_SEEN = 0.55  # of a glyph's ink
_MOST_PASSES = 4
_FILLED = (pdfium.FPDF_TEXTRENDERMODE_FILL, pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE)
_UNPAINTED = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)


class _Canvas:
    def __init__(self, page: pypdfium2.PdfPage, scale: float) -> None:
        self.page, (self.left, bottom, right, self.top) = page, page.get_bbox()
        self.scale = min(scale, _LONGEST_SIDE / max(right - self.left, self.top - bottom, 1))
        self.shape = math.ceil((self.top - bottom) * self.scale), math.ceil((right - self.left) * self.scale)

    def at(self, box: Sequence[float], inset: float = 0) -> tuple[slice, slice]:
        """The pixels of a box, less a share of its shorter side all round."""
        left, bottom, right, top = box
        edge = inset * min(right - left, top - bottom)
        rows = self.top - top + edge, self.top - bottom - edge
        return self._slice(*rows), self._slice(left - self.left + edge, right - self.left - edge)

    def _slice(self, start: float, end: float) -> slice:
        if not math.isfinite(start + end):
            return slice(None)
        return slice(max(int(start * self.scale), 0), max(math.ceil(end * self.scale), 0))

    def rendered(self, annotations: bool = True) -> np.ndarray:
        turn = -self.page.get_rotation() % 360
        return self.page.render(self.scale, turn, draw_annots=annotations, may_draw_forms=False).to_numpy().copy()


def unseen(page: pypdfium2.PdfPage, drawing: Drawing, drawn: Sequence[Drawn]) -> dict[int, str]:
    """The reason for each such glyph, by its index. This spoils the page for any later rendering."""
    coarse, owned = _Canvas(page, 0.5), defaultdict[int, list[int]](list)
    last = np.full(coarse.shape, -1)  # the order of the last area that is painted at each place
    dark = np.zeros(coarse.shape, bool)
    for area in drawing.areas:
        last[coarse.at(area.box)] = area.order
        dark[coarse.at(area.box)] |= not area.is_light
    for at, each in enumerate(drawn):
        if not each.look.left_out and not each.text.isspace():
            owned[each.look.order].append(at)

    def is_in_doubt(order: int) -> bool:
        text = drawing.texts[order]
        place = coarse.at(text.box)
        return bool(text.form or dark[place].any() or (last[place] > order).any() or not _is_plain(text.handle))

    if not (doubted := {order: own for order, own in owned.items() if order in drawing.texts and is_in_doubt(order)}):
        return {}
    canvas = _Canvas(page, _SCALE)
    unpainted = {order for order in doubted if _is_unpainted(drawing.texts[order].handle)}
    _activate((text.handle for text in drawing.texts.values()), False)
    ground = canvas.rendered()
    shares = _shares_seen(canvas, ground, drawing, drawn, doubted)
    lost = [at for at, share in shares.items() if share is None or share < _SEEN]
    grey = ground[..., :3].max(axis=2) if lost else ground
    patches = {at: grey[canvas.at(drawn[at].box, 0.15)] for at in lost}
    inked = {at for at, patch in patches.items() if patch.size and np.ptp(patch) > 2 * _CONTRAST}
    is_a_layer = drawing.pictured > 0.25 and len(lost) > sum(map(len, owned.values())) / 2
    matches = len(inked) > 0.7 * len(lost)  # the picture has ink where the text is
    reasons = {}
    for own in doubted.values():
        look, unlit = drawn[own[0]].look, [at for at in own if at in patches]
        is_unpainted = look.order in unpainted
        # A scan's text lies unpainted over its picture, or beneath it. So may that of lettering made of outlines.
        is_pictured = is_unpainted and len(inked.intersection(own)) > 0.6 * len(own)
        is_pictured |= is_a_layer and (is_unpainted or (matches and drawing.pictured > 0.5))
        for at in unlit:
            is_dark = bool(patches[at].size) and np.median(patches[at]) < _DARK
            is_overlaid = bool((last[coarse.at(drawn[at].box, 0.3)] > look.order).any())
            if is_pictured and shares[at] is not None:
                if at not in inked and (is_dark or (matches and drawn[at].text.isalnum())):
                    reasons[at] = UNDER_A_COVER
            elif shares[at] is None:  # clipped, or in a layer that is off; the rest of a cut number is another number
                reasons[at] = UNDER_A_COVER if len(unlit) < len(own) else HIDDEN
            else:
                reasons[at] = UNDER_A_COVER if (is_dark or is_overlaid) and not is_unpainted else HIDDEN
    return reasons


def _shares_seen(
    canvas: _Canvas, ground: np.ndarray, drawing: Drawing, drawn: Sequence[Drawn], doubted: dict[int, list[int]]
) -> dict[int, float | None]:
    """Of each glyph's ink, or None if it has none. Texts that overlap are rendered apart."""
    passes: list[list[int]] = [[] for _ in range(_MOST_PASSES)]
    taken = np.zeros((_MOST_PASSES, *canvas.shape), bool)
    for order in doubted:
        place = canvas.at(drawing.texts[order].box, 0.3)
        number = next((at for at in range(_MOST_PASSES) if not taken[at][place].any()), _MOST_PASSES - 1)
        taken[number][place] = True
        passes[number].append(order)
    shares: dict[int, float | None] = {}
    for orders in filter(None, passes):
        handles = [drawing.texts[order].handle for order in orders]
        _activate(handles, True)
        shown = canvas.rendered()
        change = np.maximum(shown, ground) - np.minimum(shown, ground)
        change = np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2])
        for handle in handles:
            pdfium.FPDFTextObj_SetTextRenderMode(handle, pdfium.FPDF_TEXTRENDERMODE_FILL)
            pdfium.FPDFPageObj_SetFillColor(handle, 0, 0, 0, 255)
        _activate(drawing.others, False)
        ink = 255 - canvas.rendered(annotations=False)[..., 1]
        _activate(drawing.others, True)
        _activate(handles, False)
        is_ink = ink > 40
        is_seen = is_ink & (change > ink * np.float32(_CONTRAST / 255))
        for at in (at for order in orders for at in doubted[order]):
            place = canvas.at(drawn[at].box)
            if whole := np.count_nonzero(is_ink[place]):
                shares[at] = np.count_nonzero(is_seen[place]) / whole
            elif drawn[at].text.isalnum() or not is_ink[canvas.at(drawing.texts[drawn[at].look.order].box)].any():
                shares[at] = None  # a small stop may leave no whole pixel
    return shares


def _activate(handles: Iterable[Any], is_active: bool) -> None:
    for handle in handles:
        pdfium.FPDFPageObj_SetIsActive(handle, is_active)


def _is_plain(text: Any) -> bool:
    """Painted in a solid dark colour, in no layer, and not cut by its clip."""
    *colour, alpha = shapes.colour_of(text)
    is_solid = pdfium.FPDFTextObj_GetTextRenderMode(text) in _FILLED and alpha > 200 and min(colour) < 150
    return is_solid and not shapes.marks_of(text, "OC") and not shapes.is_clipped(text, wholly=False)


def _is_unpainted(text: Any) -> bool:
    return pdfium.FPDFTextObj_GetTextRenderMode(text) in _UNPAINTED or not shapes.colour_of(text)[3]
