"""Spreadsheets, as rows that know where they stood."""

import contextlib
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from datagen.benchmarks.items import File
from datagen.errors import UserError, first_line
from datagen.spreadsheets import Formatted, as_text, workbook_rows

SHEETS, JSON_LINES = (".csv", ".tsv", ".xlsx"), (".jsonl", ".ndjson")
FEWEST_CELLS = 4  # a question, two options and an answer
HEADER_ROWS = 200  # that are searched for the header
MOST_BYTES = 20_000_000  # of a sheet, or of a user's own questions in any format
_MOST_CELLS = 1_000_000  # of one table, the empty ones between the others included
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|\x00")  # a terminal's colours, and a fixed-width export's padding
IsHeader = Callable[[list[str]], bool]


class Row(NamedTuple):
    place: str
    cells: list[str]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def field_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def tidy(value: object) -> str:
    return unicodedata.normalize("NFC", _CONTROLS.sub("", as_text(value))).strip()


def text_of(value: object, place: str) -> str:
    """A question, choice or answer. What is no plain text is refused."""
    if isinstance(value, list | dict):
        raise UserError(f"{place} has a JSON {type(value).__name__} where a question or a choice needs text")
    if isinstance(value, Formatted):
        raise UserError(f"{place} stores {value} but shows it in a format; type it as text, or save the sheet as CSV")
    return tidy(value)


def sheets(file: File, encoding: str = "utf-8", is_header: IsHeader = lambda _: False) -> list[list[Row]]:
    """The rows that are not empty, sheet by sheet. A text file's separator is the one that gives a header."""
    grids = _workbook(file) if suffix(file.name) == ".xlsx" else {file.name: _delimited(file, encoding, is_header)}
    for grid in grids.values():
        _require_cells(file, sum(map(any, grid)) * max(map(len, grid), default=0))
    return [
        [Row(f"{name}, row {number}", cells) for number, cells in enumerate(grid, 1) if any(cells)]
        for name, grid in grids.items()
    ]


def require_size(name: str, size: int, most: int) -> None:
    if size > most:
        raise UserError(f"{name} holds over {most // 10**6:,} MB, the limit for one file; split it")


@contextlib.contextmanager
def laid_out_as(layout: str, place: str) -> Iterator[None]:
    """Turns a failed look-up in a published layout into a message."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        problem = f"it has no field {error}" if isinstance(error, KeyError) else first_line(error)
        raise UserError(
            f"{place} is not in the layout of {layout} ({problem}); give a benchmark of your own another name"
        ) from None


def decoded(file: File, encoding: str = "utf-8") -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(file.content), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(
            f"{file.name} is not {encoding} text; save it as UTF-8 or, if it is your own benchmark, "
            "name its encoding with --benchmark-encoding (such as cp932, utf-16)"
        ) from None


def _delimited(file: File, encoding: str, is_header: IsHeader) -> list[list[str]]:
    require_size(file.name, len(file.content), MOST_BYTES)
    text = decoded(file, encoding)
    _require_cells(file, text.count("\n") + max(map(text.count, "\t;,")))

    def reader(separator: str, strict: bool = False) -> Any:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> tuple[bool, int]:
        head = list(itertools.islice(reader(separator), 1000))
        return any(map(is_header, head[:HEADER_ROWS])), sum(len(row) >= FEWEST_CELLS for row in head)

    grid: list[list[str]] = []
    try:
        separator = max("\t;,", key=fit)
        for row in reader(separator, strict=True):  # else an unclosed quote swallows the rows below it
            grid.append([as_text(cell) for cell in row])
    except csv.Error as error:
        raise UserError(
            f"{file.name} is not valid CSV from row {len(grid) + 1} on ({error}); check its quotes"
        ) from None
    return grid


def _workbook(file: File) -> dict[str, list[list[str]]]:
    grids: dict[str, list[list[str]]] = {}
    count = characters = 0
    for sheet, number, cells in workbook_rows(io.BytesIO(file.content), file.name):
        count, characters = count + len(cells), characters + sum(map(len, cells))
        _require_cells(file, max(count, number // 2))  # Excel's last row alone is within the limit
        require_size(file.name, characters, MOST_BYTES)
        grid = grids.setdefault(sheet, [])
        grid += [*[[]] * (number - len(grid) - 1), cells]
    return grids


def _require_cells(file: File, count: int) -> None:
    if count > _MOST_CELLS:
        raise UserError(f"{file.name} has over {_MOST_CELLS:,} cells, the limit; split it, or delete its unused cells")
