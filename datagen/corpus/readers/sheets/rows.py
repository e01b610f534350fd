"""A sheet's rows, as both a workbook and a CSV file give them."""

from typing import NamedTuple


class Spanned(str):
    """The text of a merged cell, in a column that it spans to the right of its own."""


class Omitted(str):
    """An empty cell whose text was hidden or struck out, so it does not stand for the cell above."""


class Row(NamedTuple):
    place: str  # as a message names it
    cells: list[str]
    is_below_a_gap: bool = False
    hidden: tuple[str, ...] = ()  # its cells in hidden columns, which are empty in `cells`
    is_below_an_omission: bool = False  # the row above it was hidden or struck out

    @property
    def filled(self) -> list[str]:
        """The cells that have text, with a merged one once."""
        return [cell for cell in self.cells if cell and not isinstance(cell, Spanned)]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""
