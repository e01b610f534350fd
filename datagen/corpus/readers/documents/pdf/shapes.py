"""The geometry of what a page draws, in PDF's own coordinates."""

import ctypes
import itertools
import math
from collections.abc import Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

THIN, _MOST_SEGMENTS = 2.5, 2000
_CORNERS = 5  # of a closed rectangle
_MOST_WAVERING = 1.1  # a stroke's length, over the distance between its ends

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # the least x and y, and the greatest


def is_clipped(each: Any, wholly: bool) -> bool:
    """Spreadsheets draw the rows of the next page too, and cropped figures keep their text."""
    clip, x, y = pdfium.FPDFPageObj_GetClipPath(each), ctypes.c_float(), ctypes.c_float()
    for path in range(pdfium.FPDFClipPath_CountPaths(clip)):
        if 0 < (count := pdfium.FPDFClipPath_CountPathSegments(clip, path)) <= _CORNERS:
            segments = (pdfium.FPDFClipPath_GetPathSegment(clip, path, at) for at in range(count))
            points = [(x.value, y.value) for segment in segments if pdfium.FPDFPathSegment_GetPoint(segment, x, y)]
            (left, bottom, right, top), (xs, ys) = bounds_of(each), zip(*points, strict=True)
            if not wholly:
                left, bottom, right, top = right - THIN, top - THIN, left + THIN, bottom + THIN
            if right < min(xs) or left > max(xs) or top < min(ys) or bottom > max(ys):
                return True
        elif count > _CORNERS and not wholly:
            return True
    return False


def marks_of(each: Any, kind: str) -> list[Any]:
    """The marked content of one kind that an object lies in."""
    found = []
    for at in range(pdfium.FPDFPageObj_CountMarks(each)):
        mark, name = pdfium.FPDFPageObj_GetMark(each, at), (ctypes.c_ushort * 16)()
        pdfium.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), ctypes.c_ulong())
        if "".join(map(chr, filter(None, name))) == kind:
            found.append(mark)
    return found


def colour_of(each: Any, of_stroke: bool = False) -> list[int]:
    """Red, green, blue and opacity, from 0 to 255."""
    parts = [ctypes.c_uint() for _ in range(4)]
    is_known = (pdfium.FPDFPageObj_GetStrokeColor if of_stroke else pdfium.FPDFPageObj_GetFillColor)(each, *parts)
    return [part.value for part in parts] if is_known else [0, 0, 0, 255]


def area_of(box: Box) -> float:
    return abs((box[2] - box[0]) * (box[3] - box[1]))


def figures_of(path: Any, outer: pypdfium2.PdfMatrix) -> list[list[Point]]:
    """The corners of each part of a path. There are none if it has curves, as a drawing does."""
    count = pdfium.FPDFPath_CountSegments(path)
    matrix, x, y = matrix_of(path).multiply(outer), ctypes.c_float(), ctypes.c_float()
    figures: list[list[Point]] = [[]]
    for at in range(count if count <= _MOST_SEGMENTS else 0):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if (kind := pdfium.FPDFPathSegment_GetType(segment)) == pdfium.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == pdfium.FPDF_SEGMENT_MOVETO:
            figures.append([])
        figures[-1].append(matrix.on_point(x.value, y.value))
    return [each for each in figures if len(each) > 1]


def rules_in(figures: list[list[Point]], is_stroked: bool) -> Iterator[Box]:
    """The level and upright strokes, and the thin rectangles with which Word draws them."""
    for points in figures:
        for piece in itertools.pairwise(points) if is_stroked else [points]:
            xs, ys = zip(*piece, strict=True)
            thickness, length = sorted([max(xs) - min(xs), max(ys) - min(ys)])
            if thickness <= THIN and THIN < length < math.inf:
                yield min(xs), min(ys), max(xs), max(ys)


def slants_in(figures: list[list[Point]]) -> Iterator[tuple[Point, Point]]:
    """The ends of each that is one slanted stroke. One that was drawn by hand may waver."""
    for points in figures:
        (x0, y0), (x1, y1) = ends = points[0], points[-1]
        is_straight = sum(map(math.dist, points, points[1:])) < _MOST_WAVERING * math.dist(*ends) < math.inf
        if is_straight and min(abs(x1 - x0), abs(y1 - y0)) > THIN:
            yield ends


def matrix_of(each: Any) -> pypdfium2.PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(each, matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)


def bounds_of(each: Any) -> list[float]:
    edges = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(each, *edges)
    return [edge.value for edge in edges]
