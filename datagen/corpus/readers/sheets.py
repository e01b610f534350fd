"""CSV, TSV and xlsx. The header is the first row that names the text field, so a title may stand above it."""

import csv
import itertools
from collections.abc import Iterable, Iterator

from datagen.corpus.readers.source import MOST_CHARS, Malformed, Record, Source, same_name
from datagen.errors import UserError
from datagen.spreadsheets import as_text, workbook_rows

_HEADER_LINES = 100
# A file of one column has no separator, and what quotes it has depends on the program that saved it.
_NO_SEPARATOR = "\x1f"
_SEPARATORS = (_NO_SEPARATOR, ",", "\t", ";", "|")

Rows = Iterator[tuple[str, list[str]]]  # where each stands, and its cells


def read_delimited(source: Source) -> Iterator[Record]:
    csv.field_size_limit(MOST_CHARS)
    lines = source.lines()
    head = list(itertools.islice(lines, _HEADER_LINES))
    tables = {each: list(csv.reader(head, delimiter=each, skipinitialspace=True)) for each in _SEPARATORS}
    headers = ((at, each) for each, rows in tables.items() for at, row in enumerate(rows) if _is_header(row, source))
    _, separator = min(headers, key=lambda each: each[0], default=(0, ""))
    if separator:
        yield from _records(_delimited(itertools.chain(head, lines), separator, source), source, may_be_cut=True)
    elif "".join(head).strip():
        source.tally.note("table_without_the_text_field", source.name.rpartition("/")[2])
        _refuse([row for rows in tables.values() for row in rows[:5]], source)


def read_workbook(source: Source) -> Iterator[Record]:
    unread, found = [], False
    for sheet, numbered in itertools.groupby(workbook_rows(source.stream, source.name), key=lambda row: row[0]):
        rows = ((f"{name}, row {number}", cells) for name, number, cells in numbered if any(cells))
        head = list(itertools.islice(rows, _HEADER_LINES))
        if any(_is_header(cells, source) for _, cells in head):
            found = True
            yield from _records(itertools.chain(head, rows), source, may_be_cut=False)
        elif head:
            unread += [cells for _, cells in head[:5]]
            source.tally.note("table_without_the_text_field", sheet.rpartition("/")[2])
    if not found:
        _refuse(unread, source)


def _is_header(cells: list[str], source: Source) -> bool:
    return any(same_name(cell, source.config.text_field) for cell in cells)


def _refuse(first_rows: list[list[str]], source: Source) -> None:
    """Name the fields of the fullest row. An empty file is no mistake."""
    if any(map(any, first_rows)) and not source.config.skip_malformed:
        source.fields(max(first_rows, key=lambda row: sum(map(bool, row))), source.name)


def _delimited(lines: Iterable[str], separator: str, source: Source) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield f"{source.name}, line {line}", [as_text(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        # A stray quote swallows the rows below it, so this cannot be skipped.
        raise UserError(f"{source.name} is not valid CSV from line {line} on ({error}); check its quotes") from None


def _records(rows: Rows, source: Source, may_be_cut: bool) -> Iterator[Record]:
    """`may_be_cut`: a separator in unquoted text would push the rest of that text into further cells."""
    place, header = next(((place, cells) for place, cells in rows if _is_header(cells, source)), ("", []))
    text_field, id_field = source.fields(header, place or source.name)
    named = max(at for at, name in enumerate(header) if name) + 1
    width = named if header[named - 1] == text_field else len(header)
    for place, cells in rows:
        if may_be_cut and any(cells[width:]):
            message = f"{place} has more cells than the header has names; put quotes around text with a separator"
            source.skip(Malformed(message), " ".join(cells))
        elif any(cells) and cells[:named] != header[:named]:
            row = dict(zip(header, cells, strict=False))
            yield from source.records({name: row.get(name) for name in (text_field, id_field) if name}, place)
