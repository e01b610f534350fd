"""Rows that lean on the row above: they carry on its last cell, or leave its label unwritten."""

import re
from collections.abc import Iterable, Iterator, Sequence

from datagen.corpus.filters import LOST
from datagen.corpus.readers.sheets.rows import Omitted, Row, Spanned
from datagen.corpus.readers.sheets.tables import is_a_total, is_note, is_value

_IS_OF_ONE_ROW = re.compile(r"(?i)^(?:no\.?|№|#|id|.*番号?)$|備考|^注|^印|^新|^変更$|^改[定訂]|状態|コード|日$")
_MARKS_A_NOTE = re.compile("[※*＊■□●○◆◇▼【]|[（(]?(?:注|単位)|以上$")
_LONGEST_CELL = 10_000


def unwrapped(rows: Iterable[Row]) -> Iterator[Row]:
    """Text that stands alone below a row's last cell is the rest of that cell."""
    held: Row | None = None
    for row in rows:
        if held and (at := _carried_on(held, row)):
            held = held._replace(cells=[*held.cells[:at], f"{held.cells[at]}\n{row.cells[at]}", *held.cells[at + 1 :]])
            continue
        if held:
            yield held
        held = row
    if held:
        yield held


def labelled(rows: Iterable[Row], names: Sequence[str]) -> Iterator[Row]:
    """A label in the columns with these `names` is often only in its group's first row, as CSV has a merged cell."""
    above: list[str] = []
    total = 0  # of the last cells, by which a total without a label is known
    for row in rows:
        filled = row.filled
        is_a_sum = (amount := _amount(filled[-1])) == total and is_value(filled[0])
        total += amount
        first = row.cells.index(filled[0])
        if len(filled) == 1 or is_a_total(row):
            above = []
            yield row
            continue
        if first and not is_a_sum and not any(isinstance(cell, Omitted) for cell in row.cells[:first]):
            labels = [cell if _is_a_label(name, cell) else "" for name, cell in zip(names, above[:first], strict=False)]
            if row.is_below_an_omission:  # which may have begun the group
                labels = [cell and LOST for cell in labels]
            row = row._replace(cells=[*labels, *row.cells[len(labels) :]])
        above = row.cells
        yield row


def _carried_on(above: Row, row: Row) -> int:
    """The column, or 0 if the row stands by itself."""
    if len(row.filled) > 1 or len(above.filled) < 2 or row.is_below_a_gap or row.is_below_an_omission:
        return 0
    at = row.cells.index(text := row.filled[0])
    is_below_the_last = above.cell(at) == above.filled[-1] and not isinstance(above.cell(at), Spanned)
    is_text = not (is_value(text) or is_value(above.cell(at)) or _MARKS_A_NOTE.match(text))
    is_whole_row = not any(isinstance(cell, Omitted) for cell in row.cells)
    return at if is_below_the_last and is_text and is_whole_row and len(above.cell(at)) < _LONGEST_CELL else 0


def _is_a_label(name: str, cell: str) -> bool:
    """A mark such as ★ or a serial number is only of its own row."""
    return bool(name) and len(cell) > 1 and not _IS_OF_ONE_ROW.search(name) and not is_note(cell)


def _amount(cell: str) -> int:
    return int(re.sub(r"\D", "", cell) or 0) if is_value(cell) and "@" not in cell else 0
