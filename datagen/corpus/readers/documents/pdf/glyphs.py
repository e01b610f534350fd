"""The glyphs of a page, as PDFium gives them."""

import ctypes
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from datagen.corpus.readers.documents.pdf import shapes, symbols
from datagen.corpus.readers.documents.pdf.drawing import Text
from datagen.corpus.readers.documents.pdf.shapes import Box

UNKNOWN = "\ufffd"  # its font does not say what it is
OMITTED = "\ufffc"  # it is covered or doubtful, and becomes UNKNOWN once the page is laid out
UNITS = "年月日時分円万千億人名件回個歳条項号章か％"
_SMALLEST = 1.5  # points; smaller type is not there to be read
_ASCENT = 0.88  # of a Japanese font's size
_BOLD = re.compile(rb"Bold|Heavy|Black|Demi|-W[6-9]|CMBX", re.IGNORECASE)
_VERTICAL_FORMS = dict(
    zip(
        "︐︑︒︓︔︕︖︙︰︱︵︶︷︸︹︺︻︼︽︾︿﹀﹁﹂﹃﹄﹇﹈",
        "，、。：；！？…‥―（）｛｝〔〕【】《》〈〉「」『』［］",
        strict=True,
    )
)
_SPELT = _VERTICAL_FORMS | {"\x02": "-", "\ufffe": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}


class Glyph(NamedTuple):
    """On a page that is turned so that its text is upright. y grows downwards."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    mark: int  # by which a tagged PDF says what it belongs to

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


class Look(NamedTuple):
    """What the glyphs of one text object share."""

    order: int
    turns: int  # quarter turns anticlockwise
    size: float
    bold: bool
    left_out: str  # the reason
    mark: int = -1
    signs: str = ""  # the family of its font, if that is one of signs


class Drawn(NamedTuple):
    look: Look
    text: str
    box: Box  # in PDF's own coordinates


def drawn(text: Any, texts: dict[int, Text]) -> Iterator[Drawn]:
    order = {ctypes.addressof(each.handle.contents): at for at, each in texts.items()}
    looks: dict[int, Look] = {}
    box, x, y, high = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double(), ""
    for at in range(pdfium.FPDFText_CountChars(text)):
        code = pdfium.FPDFText_GetUnicode(text, at)
        if code in (10, 13, 32) and pdfium.FPDFText_IsGenerated(text, at):
            continue
        if not (owner := pdfium.FPDFText_GetTextObject(text, at)):
            continue
        character = chr(code) if 0 < code < 0x110000 and not pdfium.FPDFText_HasUnicodeMapError(text, at) else UNKNOWN
        if 0xD800 <= code < 0xDC00:  # 𠮷 comes in two halves
            high = character
            continue
        if 0xDC00 <= code < 0xE000:
            character, high = (high + character).encode("utf-16", "surrogatepass").decode("utf-16", "replace"), ""
        if (address := ctypes.addressof(owner.contents)) not in looks:
            looks[address] = _look(text, at, owner, order.get(address, 0))
        look = looks[address]
        pdfium.FPDFText_GetLooseCharBox(text, at, box)
        pdfium.FPDFText_GetCharOrigin(text, at, x, y)
        if look.order in texts and (form := texts[look.order].form) and _is_misplaced(owner, x.value, y.value):
            x.value, y.value = form.on_point(x.value, y.value)
            box.left, box.bottom, box.right, box.top = form.on_rect(box.left, box.bottom, box.right, box.top)
        # Fonts state their heights freely, so across the line a glyph is taken to fill its size.
        start = (x if look.turns % 2 else y).value - look.size * (_ASCENT if look.turns in (1, 2) else 1 - _ASCENT)
        end = start + look.size
        place = (start, box.bottom, end, box.top) if look.turns % 2 else (box.left, start, box.right, end)
        if math.isfinite(sum(place)):
            character = symbols.sign(character, look.signs) if look.signs else character
            yield Drawn(look, _SPELT.get(character, character), place)


def _look(text: Any, at: int, owner: Any, order: int) -> Look:
    matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(text, at, matrix)
    pdfium.FPDFText_GetFontInfo(text, at, font, len(font), None)
    size = abs(pdfium.FPDFText_GetFontSize(text, at)) * math.hypot(matrix.c, matrix.d)
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    if not (math.isfinite(turns) and _SMALLEST < size < math.inf) or shapes.is_clipped(owner, wholly=True):
        return Look(order, 0, 1, False, "hidden")
    is_stroked = pdfium.FPDFTextObj_GetTextRenderMode(owner) == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
    left_out = "rotated_text" if abs(turns - round(turns)) > 0.1 else "header_or_footer" * _is_pagination(owner)
    is_bold = is_stroked or bool(_BOLD.search(font.value))
    mark = pdfium.FPDFPageObj_GetMarkedContentID(owner)
    return Look(order, round(turns) % 4, size, is_bold, left_out, mark, symbols.family_of(font.value))


def _is_misplaced(owner: Any, x: float, y: float) -> bool:
    """PDFium places an ActualText, by which browsers name many kanji, as if the form around it were not there."""
    if not any(
        pdfium.FPDFPageObjMark_GetParamValueType(mark, b"ActualText") for mark in shapes.marks_of(owner, "Span")
    ):
        return False
    own = shapes.matrix_of(owner)
    return math.hypot(x - own.e, y - own.f) < 0.01


def _is_pagination(owner: Any) -> bool:
    """As Word and Acrobat mark their headers, footers and watermarks. Only such artifacts have these two keys."""
    marks, keys = shapes.marks_of(owner, "Artifact"), (b"Attached", b"Subtype")
    return any(pdfium.FPDFPageObjMark_GetParamValueType(mark, key) for mark in marks for key in keys)
