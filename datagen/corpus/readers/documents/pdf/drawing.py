"""What a page paints besides its glyphs, annotations included, in PDF's own coordinates."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from datagen.corpus.readers.documents.pdf import shapes
from datagen.corpus.readers.documents.pdf.shapes import Box, Point

_LIGHT, _BLACK = 190, 40  # of 255, in each of red, green and blue
_LOWEST_LINE, _HIGHEST_LINE, _LARGEST_SIGN = 7, 24, 13  # points
_PAINT_NOTHING = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_TEXT)


class Text(NamedTuple):
    handle: Any
    box: Box
    form: pypdfium2.PdfMatrix | None  # of the form that it is in, which may be transparent or in a layer


class Area(NamedTuple):
    """Something that may cover text, or swallow it."""

    order: int
    box: Box
    is_light: bool = False


class Rule(NamedTuple):
    order: int
    box: Box
    is_light: bool = False


@dataclass
class Drawing:
    texts: dict[int, Text] = field(default_factory=dict)  # by the order in which all objects are drawn
    others: list[Any] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    slants: list[tuple[Point, Point]] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    signs: list[Box] = field(default_factory=list)  # drawn in the size of a character, as a tick box is
    bars: list[Box] = field(default_factory=list)  # black, and as high as a line
    pictured: float = 0  # the share of the page
    segments: int = 0
    struck: list[Box] = field(default_factory=list)  # this and the next by annotations
    redacted: list[Box] = field(default_factory=list)
    entries: list[tuple[str, Box]] = field(default_factory=list)  # what the fields of a form show


def of(page: pypdfium2.PdfPage) -> Drawing:
    drawing, order = Drawing(), 0
    for order, (each, kind, matrix, is_nested) in enumerate(_objects(page.raw, pypdfium2.PdfMatrix(), False)):
        box = matrix.on_rect(*shapes.bounds_of(each))
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            drawing.texts[order] = Text(each, box, matrix if is_nested else None)
            continue
        drawing.others.append(each)
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            _add_path(drawing, each, matrix, order, box)
        else:
            drawing.areas.append(Area(order, box))
            drawing.pictures += [box] * (kind == pdfium.FPDF_PAGEOBJ_IMAGE)
    drawing.pictured = sum(map(shapes.area_of, drawing.pictures)) / max(shapes.area_of(page.get_bbox()), 1)
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if annotation := pdfium.FPDFPage_GetAnnot(page, at):
            if not pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
                _add_annotation(drawing, annotation, order + 1, page.formenv)
            pdfium.FPDFPage_CloseAnnot(annotation)
    return drawing


def _objects(
    parent: Any, matrix: pypdfium2.PdfMatrix, is_form: bool
) -> Iterator[tuple[Any, int, pypdfium2.PdfMatrix, bool]]:
    count = pdfium.FPDFFormObj_CountObjects if is_form else pdfium.FPDFPage_CountObjects
    get = pdfium.FPDFFormObj_GetObject if is_form else pdfium.FPDFPage_GetObject
    for at in range(count(parent)):
        kind = pdfium.FPDFPageObj_GetType(each := get(parent, at))
        if kind == pdfium.FPDF_PAGEOBJ_FORM:
            yield from _objects(each, shapes.matrix_of(each).multiply(matrix), is_form=True)
        else:
            yield each, kind, matrix, is_form


def _add_path(drawing: Drawing, path: Any, matrix: pypdfium2.PdfMatrix, order: int, box: Box) -> None:
    fill, stroke, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    pdfium.FPDFPageObj_GetStrokeWidth(path, width)
    own = shapes.matrix_of(path).multiply(matrix)
    is_broad = stroke.value and width.value * abs(own.a * own.d - own.b * own.c) ** 0.5 > shapes.THIN
    is_light = min(shapes.colour_of(path, of_stroke=bool(is_broad or not fill.value))[:3]) > _LIGHT
    if is_broad or (fill.value and min(box[2] - box[0], box[3] - box[1]) > shapes.THIN):
        drawing.areas.append(Area(order, box, is_light))
    short, long = sorted([box[2] - box[0], box[3] - box[1]])
    if _LOWEST_LINE < short < _HIGHEST_LINE:
        *colour, opacity = shapes.colour_of(path)
        if long > 1.5 * short and fill.value and max(colour) < _BLACK and opacity > _LIGHT:
            drawing.bars.append(box)
        elif long < min(1.2 * short, _LARGEST_SIGN) and not is_light:
            drawing.signs.append(box)
    figures = shapes.figures_of(path, matrix)
    # A marker's broad stroke strikes nothing out.
    drawing.rules += [
        Rule(order, each, is_light or bool(is_broad)) for each in shapes.rules_in(figures, stroke.value > 0)
    ]
    if stroke.value and min(shapes.colour_of(path, of_stroke=True)[:3]) <= _LIGHT:
        drawing.slants += shapes.slants_in(figures)
    drawing.segments += pdfium.FPDFPath_CountSegments(path)


def _add_annotation(drawing: Drawing, annotation: Any, order: int, form: Any) -> None:
    kind, rect = pdfium.FPDFAnnot_GetSubtype(annotation), pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    box = _around([(rect.left, rect.bottom), (rect.right, rect.top)])
    if kind in (pdfium.FPDF_ANNOT_STRIKEOUT, pdfium.FPDF_ANNOT_REDACT):
        marked = drawing.struck if kind == pdfium.FPDF_ANNOT_STRIKEOUT else drawing.redacted
        marked += list(_quadrilaterals(annotation)) or [box]
    elif kind == pdfium.FPDF_ANNOT_WIDGET:
        if form and (entry := _entry(annotation, form)):
            drawing.entries.append((entry, box))
    elif kind not in _PAINT_NOTHING:
        drawing.areas.append(Area(order, box))
        for points in _strokes(annotation):
            if _is_thin(around := _around(points)):
                drawing.rules.append(Rule(order, around))
            else:
                drawing.slants += shapes.slants_in([points])


def _quadrilaterals(annotation: Any) -> Iterator[Box]:
    quad = pdfium.FS_QUADPOINTSF()
    for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        if pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad):
            yield _around([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)])


def _strokes(annotation: Any) -> Iterator[list[Point]]:
    """Of a line, or of what was drawn by hand."""
    start, end = pdfium.FS_POINTF(), pdfium.FS_POINTF()
    if pdfium.FPDFAnnot_GetLine(annotation, start, end):
        yield [(start.x, start.y), (end.x, end.y)]
    for at in range(pdfium.FPDFAnnot_GetInkListCount(annotation)):
        if count := pdfium.FPDFAnnot_GetInkListPath(annotation, at, None, 0):
            pdfium.FPDFAnnot_GetInkListPath(annotation, at, points := (pdfium.FS_POINTF * count)(), count)
            yield [(point.x, point.y) for point in points]


def _entry(widget: Any, form: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return "☑" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, at)]:
            return "、".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD or _is_a_password(widget, form):
        return ""
    return " ".join(_string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget).split())


def _is_a_password(widget: Any, form: Any) -> bool:
    return bool(pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD)


def _string(get: Any, *arguments: Any) -> str:
    buffer = (ctypes.c_ushort * (get(*arguments, None, 0) // 2))()
    get(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _is_thin(box: Box) -> bool:
    thickness, length = sorted([box[2] - box[0], box[3] - box[1]])
    return thickness < min(2 * shapes.THIN, length / 3)


def _around(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
