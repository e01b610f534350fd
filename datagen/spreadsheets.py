"""The cells of an xlsx workbook as text."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from datagen.errors import UserError, first_line

_JAPANESE_DATES = {*range(27, 37), *range(50, 59)}  # Excel's numbers for formats that openpyxl does not know
_ADDS_TEXT = re.compile(r'"[^"]+"|\\[^ ()]|[¥$](?!-)|\?/')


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
    import openpyxl  # slow, and most runs never need it

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it does not keep
    try:
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            for number, row in enumerate(sheet.rows if sheet.sheet_state == "visible" else (), 1):
                yield f"{name}, sheet {sheet.title}", number, [_cell(cell) for cell in row]
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise UserError(f"{name} is not a whole xlsx workbook without a password ({first_line(error)})") from None


def _cell(cell: Any) -> str:
    if cell.value is None or isinstance(cell.value, str):
        return as_text(cell.value)
    shown = cell.number_format.partition(";")[0]
    if cell.is_date:
        differs = "y" not in shown.lower()
    elif shown.endswith("%"):  # Excel stores 50% as 0.5
        return f"{cell.value * 100:.12g}%"
    else:
        differs = bool(_ADDS_TEXT.search(shown)) or cell.style_array.numFmtId in _JAPANESE_DATES
    return Formatted(as_text(cell.value)) if differs else as_text(cell.value)
