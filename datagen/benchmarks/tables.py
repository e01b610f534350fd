"""Spreadsheets and JSON, as rows that know where they stood."""

import contextlib
import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from datagen.benchmarks.items import File
from datagen.errors import UserError, first_line
from datagen.spreadsheets import as_text, workbook_rows

SHEETS, JSON_LINES = (".csv", ".tsv", ".xlsx"), (".jsonl", ".ndjson")
FEWEST_CELLS = 4  # a question, two options and an answer


class Row(NamedTuple):
    place: str
    cells: list[str]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def field_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def tidy(value: object) -> str:
    return unicodedata.normalize("NFC", as_text(value)).strip()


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
    grids: dict[str, list[list[str]]] = {}
    for sheet, _, cells in workbook_rows(io.BytesIO(file.content), file.name):
        grids.setdefault(sheet, []).append(cells)
    return grids
