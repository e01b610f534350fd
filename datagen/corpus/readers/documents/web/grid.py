"""Where the cells of an HTML table lie."""

import itertools
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from datagen.corpus.readers.documents.web.counters import whole

_MOST_SPAN = 100


class Slot(NamedTuple):
    cell: Any
    rows: range
    columns: range


def rows_of(table: Any) -> list[list[Any]]:
    rows = table.xpath("thead/tr") + table.xpath("tr | tbody/tr | form/tr") + table.xpath("tfoot/tr")
    return [cells for row in rows if (cells := list(row.iterchildren("td", "th")))]


def slots(rows: list[list[Any]]) -> Iterator[Slot]:
    first = 0
    for _, members in itertools.groupby(rows, lambda row: row[0].getparent().getparent()):
        group, taken_until = list(members), dict[int, int]()
        last = first + len(group)  # a span ends with its head or body
        for at, row in enumerate(group, first):
            column = 0
            for cell in row:
                while taken_until.get(column, 0) > at:
                    column += 1
                end = min(at + (whole(cell.get("rowspan"), 1) or last), last)
                columns = range(column, column := column + _span(cell, "colspan"))
                taken_until |= dict.fromkeys(columns, end)
                yield Slot(cell, range(at, end), columns)
        first = last


def narrow(table: Any, collapsed: Container[Any]) -> Iterator[Any]:
    """Takes the columns of the `collapsed` <col> and <colgroup> out of each span. Gives the cells that had no other."""
    hidden, count = set[int](), 0
    for each in table.xpath("col | colgroup/col | colgroup[not(col)]"):
        columns = range(count, count := count + _span(each, "span"))
        hidden.update(columns if each in collapsed or each.getparent() in collapsed else ())
    for cell, _, columns in slots(rows_of(table)) if hidden else ():
        if left := len(set(columns) - hidden):
            cell.set("colspan", str(left))
        else:
            yield cell


def _span(element: Any, name: str) -> int:
    return min(max(whole(element.get(name), 1), 1), _MOST_SPAN)
