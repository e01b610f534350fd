"""Cells such as 〃 and 同左, which stand for their neighbour."""

import re
from collections.abc import Iterable, Iterator

from datagen.corpus.filters import LOST
from datagen.corpus.readers.sheets.rows import Omitted, Row

_DITTO = re.compile(
    r"\s*(?:(〃|同上|[上前][とに]?同じ|上記[とに]同じ|[仝″々”])|(同左|左[とに]同じ))。?\s*([（(][^（()）]*[）)])?\s*"
)
_ASIDE = re.compile(r"[（(][^（()）]*[）)]$")
_LONGEST = 40


def resolved(rows: Iterable[Row]) -> Iterator[Row]:
    """A mark is unreadable where it is not sure what it repeats: below a row that was left out, or within words."""
    above = Row("", [])
    for row in rows:
        cells = list(row.cells)
        for at, cell in enumerate(cells):
            if not cell or len(cell) > _LONGEST:
                continue
            if ditto := _DITTO.fullmatch(cell):
                is_upward, _, aside = ditto.groups()
                meant = ("" if row.is_below_an_omission else above.cell(at)) if is_upward else at and cells[at - 1]
                text = _ASIDE.sub("", meant) + aside if meant and aside else meant or LOST
                cells[at] = type(cell)(text)
            elif "〃" in cell and "「〃」" not in cell:
                cells[at] = type(cell)(LOST)
        row = row._replace(cells=cells)
        if len(row.filled) > 1 or len(above.filled) < 2 or any(isinstance(cell, Omitted) for cell in cells):
            above = row
        yield row
