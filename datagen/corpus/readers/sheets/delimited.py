"""The rows of a CSV or TSV file, whatever its separator."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from datagen.corpus.config import DEFAULT_TEXT_FIELD
from datagen.corpus.filters import LOST
from datagen.corpus.readers.sheets.rows import Row
from datagen.corpus.readers.sheets.tables import could_be_names, role_in_a_faq
from datagen.corpus.readers.source import MOST_CHARS, Malformed, Source, same_name
from datagen.errors import BadFile
from datagen.spreadsheets import as_text

_HEADER_LINES, _HEADER_CHARS, _MOST_COLUMNS = 100, 1_000_000, 100_000
# A file of one column has no separator, and what quotes it has depends on the program that saved it.
_NO_SEPARATOR = "\x1f"
_SEPARATORS = (_NO_SEPARATOR, "\t", ",", ";", "|")
_NAMES_THE_SEPARATOR = re.compile(r'"?sep=.\W*')  # a first line for Excel
_ERRORS = {
    "#REF!",
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#スピル!",
    "#ERROR!",
}
_ERRORS |= {"#" * length for length in range(7, 256)}  # a number that was too wide for its column
_KEPT_AS_TEXT = re.compile(r'^="([^"]*)"$')  # as exports write 007, so that Excel keeps its zeros
_CUT_NUMBER = re.compile(r"(?<![\d.])\d{1,3}\n\d{3}(?!\d)")


def rows(source: Source) -> Iterator[Row]:
    """Those that have text."""
    csv.field_size_limit(MOST_CHARS)
    lines = source.lines()
    head = _head(lines)
    if head and _NAMES_THE_SEPARATOR.fullmatch(head[0]):
        head[0] = "\n"
    is_below_a_gap, errors = False, 0
    for row in _parsed(itertools.chain(head, lines), _separator(head, source), source):
        if not _ERRORS.isdisjoint(row.cells):
            errors += sum(cell in _ERRORS for cell in row.cells)
            row.cells[:] = [LOST if cell in _ERRORS else cell for cell in row.cells]
        if any(row.cells):
            yield row._replace(is_below_a_gap=True) if is_below_a_gap else row
        is_below_a_gap = not any(row.cells)
    if errors:
        source.tally.unread.append(f"{source.name}: left out {errors:,} cell(s) with an error such as #REF!")


def uncut(rows: Iterator[Row], named: int, width: int, source: Source) -> Iterator[Row]:
    """Refuses a row in which an unquoted separator has pushed text beyond the `named` cells or the header's `width`."""
    for row in rows:
        cells = row.cells
        if any(cells[named:]) or (len(cells) > width and _CUT_NUMBER.search("\n".join(cells))):
            message = f"{row.place} has more cells than the header has names; put quotes around text with a separator"
            source.skip(Malformed(message), " ".join(cells))
        else:
            yield row


def _separator(head: list[str], source: Source) -> str:
    """The one that sets a text field apart, or else the one that parts the rows most evenly."""
    starts = [line[:_HEADER_CHARS] for line in head]
    tables = {each: list(csv.reader(starts, delimiter=each, skipinitialspace=True)) for each in _SEPARATORS}
    wanted = (*source.config.text_fields, DEFAULT_TEXT_FIELD)
    headers = [
        (at, separator)
        for separator, table in tables.items()
        for at, cells in enumerate(table)
        if any(same_name(cell, name) for cell in set(cells) for name in wanted)
    ]
    if headers:
        return min(headers, key=lambda each: each[0])[1]

    def evenness(separator: str) -> int:
        table = [cells for cells in tables[separator] if any(cells)]
        widths = Counter(len(cells) for cells in table if len(cells) > 1)
        is_a_table = widths.total() == len(table) or any(could_be_names(Row("", cells)) for cells in table)
        is_a_table = is_a_table or any(role_in_a_faq(Row("", cells)) == 1 for cells in table)
        return widths.total() + max(widths.values()) if widths and is_a_table else 0

    return max(_SEPARATORS, key=evenness)


def _head(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    while len(head) < _HEADER_LINES and sum(map(len, head)) < _HEADER_CHARS and (line := next(lines, "")):
        head.append(line)
    return head


def _parsed(lines: Iterator[str], separator: str, source: Source) -> Iterator[Row]:
    may_be_bare = separator == "\t" or (separator == _NO_SEPARATOR and ".tsv" in source.name.lower()[-9:])
    taken: list[str] = []  # the lines of this row
    again: list[str] = []  # those to be read a second time, the next one last

    def feed() -> Iterator[str]:
        size = 0
        while line := again.pop() if again else next(lines, ""):
            size = len(line) + (size if taken else 0)
            taken.append(line)
            if size > MOST_CHARS:
                raise csv.Error(f"a row of over {MOST_CHARS:,} characters, the limit")
            yield line

    number, width = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if may_be_bare and _are_rows(taken, separator, width):
                    raise csv.Error("a quote joins rows")
                width = len(cells) if len(cells) > 1 else width
                yield _row(cells, number, source)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            message = f"{source.name} is not valid CSV from line {number} on ({error}); check its quotes"
            if may_be_bare and "limit" not in str(error):  # most programs write TSV without quoting: the mark is text
                yield _row(taken[0].rstrip("\n").split(separator), number, source)
            elif len(taken) == 1 and "expected after" in str(error):
                source.skip(Malformed(message), taken[0])
            else:  # a stray quote swallows the rows below it
                raise BadFile(message) from None
            again += reversed(taken[1:])
            number += 1
            taken.clear()


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines that quotes have joined are each a whole row, which the lines of one cell never are."""
    if len(lines) < 2:
        return False
    first, *between, last = [line.count(separator) + 1 for line in lines if line.strip()]
    return 1 < first == last == (width or first) and all(1 < each <= first for each in between)


def _row(cells: list[str], line: int, source: Source) -> Row:
    if len(cells) > _MOST_COLUMNS:
        raise BadFile(f"{source.name}, line {line} has over {_MOST_COLUMNS:,} cells, the limit")
    return Row(
        f"{source.name}, line {line}",
        [as_text(_KEPT_AS_TEXT.sub(r"\1", cell) if cell[:1] == "=" else cell) for cell in cells],
    )
