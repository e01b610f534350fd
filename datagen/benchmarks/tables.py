"""Spreadsheets and JSON, as rows that know where they stood."""

import contextlib
import csv
import datetime
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from datagen.benchmarks.items import File
from datagen.errors import UserError, first_line

SHEETS, JSON_LINES = (".csv", ".tsv", ".xlsx"), (".jsonl", ".ndjson")
FEWEST_CELLS = 4  # a question, two options and an answer
_JAPANESE_DATES = {*range(27, 37), *range(50, 59)}  # Excel's numbers for formats that openpyxl does not know
_ADDS_TEXT = re.compile(r'"[^"]+"|\\[^ ()]|[¥$](?!-)|\?/')


class Formatted(str):
    """A cell's stored value, where the screen shows something else: 3 for 3年, or a date for 1/2."""


class Row(NamedTuple):
    place: str
    cells: list[str]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def field_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def tidy(value: object) -> str:
    return unicodedata.normalize("NFC", as_text(value)).strip()


def as_text(value: object) -> str:
    """A value as it reads on the screen."""
    if isinstance(value, float):
        value = f"{value:.15g}"
    elif isinstance(value, datetime.datetime):
        value = str(value).removesuffix(" 00:00:00")
    text = "" if value is None else re.sub("(_x000D_|\r)\n?", "\n", str(value))  # _x000D_ is xlsx for CR
    return text if text.strip() else ""


def sheets(file: File, encoding: str = "utf-8") -> list[list[Row]]:
    """The rows that are not empty, sheet by sheet."""
    grids = _workbook(file) if suffix(file.name) == ".xlsx" else {file.name: _delimited(file, encoding)}
    return [
        [Row(f"{name}, row {number}", cells) for number, cells in enumerate(grid, 1) if any(cells)]
        for name, grid in grids.items()
    ]


def json_lines(file: File, encoding: str = "utf-8") -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(_decoded(file, encoding).split("\n"), 1):
        if line.strip():
            place = f"{file.name}, line {number}"
            yield place, _object(line, place)


def json_object(file: File) -> dict[str, Any]:
    return _object(_decoded(file, "utf-8"), file.name)


@contextlib.contextmanager
def laid_out_as(layout: str, place: str) -> Iterator[None]:
    """Turns a failed look-up in a published layout into a message."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        problem = f"it has no field {error}" if isinstance(error, KeyError) else first_line(error)
        raise UserError(
            f"{place} is not in the layout of {layout} ({problem}); give a benchmark of your own another name"
        ) from None


def _object(text: str, place: str) -> dict[str, Any]:
    try:
        value = json.loads(text, strict=False, parse_constant=lambda _: None)  # NaN is pandas' empty cell
    except json.JSONDecodeError as error:
        raise UserError(f"{place} is not JSON ({error.msg})") from None
    if not isinstance(value, dict):
        raise UserError(f"{place} is not a JSON object")
    return value


def _decoded(file: File, encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(file.content), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(
            f"{file.name} is not {encoding} text; save it as UTF-8 or, if it is your own benchmark, "
            "name its encoding with --benchmark-encoding (such as cp932, utf-16)"
        ) from None


def _delimited(file: File, encoding: str) -> list[list[str]]:
    text = _decoded(file, encoding)

    def reader(separator: str, strict: bool = False) -> Any:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)

    grid: list[list[str]] = []
    try:
        separator = max("\t;,", key=lambda each: sum(len(row) >= FEWEST_CELLS for row in reader(each)))
        for row in reader(separator, strict=True):  # else an unclosed quote swallows the rows below it
            grid.append([as_text(cell) for cell in row])
    except csv.Error as error:
        raise UserError(
            f"{file.name} is not valid CSV from row {len(grid) + 1} on ({error}); check its quotes"
        ) from None
    return grid


def _workbook(file: File) -> dict[str, list[list[str]]]:
    import openpyxl  # slow, and most runs never need it

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not keep
            book = openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            return {
                f"{file.name}, sheet {sheet.title}": [[_cell(cell) for cell in row] for row in sheet.rows]
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise UserError(f"{file.name} is not a whole xlsx workbook without a password ({first_line(error)})") from None


def _cell(cell: Any) -> str:
    if cell.value is None or isinstance(cell.value, str):
        return as_text(cell.value)
    shown = cell.number_format.partition(";")[0]
    if shown.endswith("%"):  # Excel stores 50% as 0.5
        return f"{cell.value * 100:.12g}%"
    if cell.is_date:
        differs = "y" not in shown.lower()
    else:
        differs = bool(_ADDS_TEXT.search(shown)) or cell.style_array.numFmtId in _JAPANESE_DATES
    return Formatted(as_text(cell.value)) if differs else as_text(cell.value)
