"""The cells of an xlsx workbook as text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from datagen import archives
from datagen.errors import BadFile

KIND = "xlsx workbook"
_JAPANESE_DATES = {*range(27, 37), *range(50, 59)}  # Excel's numbers for formats that openpyxl does not know
_ADDS_TEXT = re.compile(r'"[^"]+"|\\[^ ()]|[¥$](?!-)|\?/')
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|007F|202[89]|FFF[EF])_")  # of the characters that XML cannot hold
_MOST_ROWS = 1 << 20  # as in Excel
_EMPTY_CELLS_A_ROW, _MOST_GAPS = 2_000, 20_000_000  # a stray cell in column XFD makes a row of 16,384
_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(_STRICT + rb"(\w+)/")


class Formatted(str):
    """A cell's stored value, where the screen shows something else: 3 for 3年, or a date for 1/2."""


def as_text(value: object) -> str:
    """A value as it reads on the screen."""
    if isinstance(value, float):
        value = f"{value:.15g}"
    elif isinstance(value, datetime.datetime):
        value = str(value).removesuffix(" 00:00:00")
    text = "" if value is None else re.sub("(_x000D_|\r)\n?", "\n", str(value))  # _x000D_ is xlsx for CR
    return text if text.strip() else ""


def workbook_rows(stream: BinaryIO, name: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each row of the visible sheets: the sheet as a message names it, the row's number, and its cells."""
    with archives.explained(name, KIND):
        for sheet in worksheets(stream, name):
            if sheet.sheet_state == "visible":
                own = f"{name}, sheet {sheet.title}"
                for number, cells in sheet_rows(sheet, own):
                    yield own, number, ["" if cell is None or cell.value is None else _cell(cell) for cell in cells]


def worksheets(stream: BinaryIO, name: str, *, rich_text: bool = False) -> list[Any]:
    """openpyxl's sheets, hidden ones too, which read their rows from the stream as they are asked for."""
    import openpyxl  # slow, and most runs never need it

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it does not keep
    with archives.explained(name, KIND):
        archives.check(stream, name)
        book = openpyxl.load_workbook(
            _transitional(stream), read_only=True, data_only=True, keep_links=False, rich_text=rich_text
        )
        return list(book.worksheets)


def sheet_rows(sheet: Any, name: str, *, rich_text: bool = False) -> Iterator[tuple[int, list[Any]]]:
    """Each row's number and its cells, with None for an absent one. `sheet.rows` would lose the fonts within a cell."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book, gaps, last = sheet.parent, 0, 0
    with sheet._get_source() as xml:
        formats = book._date_formats, book._timedelta_formats
        for number, parsed in WorkSheetParser(
            xml, sheet._shared_strings, True, book.epoch, *formats, rich_text
        ).parse():
            if number > _MOST_ROWS:
                raise BadFile(f"{name} has over {_MOST_ROWS:,} rows, the limit")
            if number > last + 1:
                yield number - 1, []  # for all the empty rows above
            cells = [None] * max([cell["column"] for cell in parsed], default=0)
            for cell in parsed:
                cells[cell["column"] - 1] = ReadOnlyCell(sheet, **cell)
            gaps += max(0, len(cells) - sum(cell["value"] is not None for cell in parsed) - _EMPTY_CELLS_A_ROW)
            if gaps > _MOST_GAPS:
                raise BadFile(
                    f"{name} uses cells far to the right of its table (column {len(cells):,}); delete those columns"
                )
            yield (last := number), cells


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text).replace("\v", "\n")


def _transitional(stream: BinaryIO) -> BinaryIO:
    """A Strict workbook differs from the usual kind in its namespaces, of which openpyxl knows only one set."""
    with zipfile.ZipFile(stream) as archive:
        if "_rels/.rels" not in archive.namelist() or _STRICT not in archive.read("_rels/.rels"):
            return stream
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as usual:
            for part in archive.namelist():
                if part.endswith((".xml", ".rels")):
                    usual.writestr(
                        part, _STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(part))
                    )
    return copy


def _cell(cell: Any) -> str:
    if isinstance(cell.value, str):
        return as_text(unescaped(cell.value))
    shown = cell.number_format.partition(";")[0]
    if cell.is_date:
        differs = "y" not in shown.lower()
    elif shown.endswith("%"):  # Excel stores 50% as 0.5
        return f"{cell.value * 100:.12g}%"
    else:
        differs = bool(_ADDS_TEXT.search(shown)) or cell.style_array.numFmtId in _JAPANESE_DATES
    return Formatted(as_text(cell.value)) if differs else as_text(cell.value)
