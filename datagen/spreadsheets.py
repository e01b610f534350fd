"""The cells of an xlsx workbook as text."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from datagen import archives
from datagen.errors import BadFile

KIND = "xlsx workbook"
_JAPANESE_DATES = {*range(27, 37), *range(50, 59)}  # Excel's numbers for formats that openpyxl does not know
_ADDS_TEXT = re.compile(r'"[^"]+"|\\[^ ()]|[¥$](?!-)|\?/')
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|007F|202[89]|FFF[EF])_")  # of the characters that XML cannot hold
_MOST_ROWS = 1 << 20  # as in Excel
_EMPTY_CELLS_A_ROW, _MOST_GAPS = 2_000, 20_000_000  # a stray cell in column XFD makes a row of 16,384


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
                yield from sheet_rows(sheet, f"{name}, sheet {sheet.title}", _cell)


def worksheets(stream: BinaryIO, name: str) -> list[Any]:
    """openpyxl's sheets, hidden ones too, which read their rows from the stream as they are asked for."""
    import openpyxl  # slow, and most runs never need it

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it does not keep
    with archives.explained(name, KIND):
        archives.check(stream, name)
        return list(openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets)


def sheet_rows(sheet: Any, name: str, text_of: Callable[[Any], str]) -> Iterator[tuple[str, int, list[str]]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    gaps = 0
    for number, row in enumerate(sheet.rows, 1):
        if number > _MOST_ROWS:
            raise BadFile(f"{name} has over {_MOST_ROWS:,} rows, the limit")
        cells = ["" if cell.value is None else text_of(cell) for cell in row]
        gaps += max(0, cells.count("") - _EMPTY_CELLS_A_ROW)
        if gaps > _MOST_GAPS:
            raise BadFile(
                f"{name} uses cells far to the right of its table (column {len(row):,}); delete those columns"
            )
        yield name, number, cells


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text).replace("\v", "\n")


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
