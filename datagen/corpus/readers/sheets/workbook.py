"""The sheets of an xlsx workbook as they look on the screen: formatted, merged, and without what is hidden."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.parsers import expat

from datagen import archives, number_formats, spreadsheets
from datagen.corpus.readers.sheets.rows import Row, Spanned

_WIDEST_MERGE = 256  # a title may be merged across all 16,384 columns
_LAST_COLUMN = 16_384
_TRUE = ("1", "true")


@dataclass
class _Layout:
    """What openpyxl does not tell while it streams a sheet. Merged cells are even listed after the rows."""

    merges: dict[int, list[tuple[int, int, int]]] = field(default_factory=dict)  # by first row: left, right, last row
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)  # from 0
    left_out: Counter[str] = field(default_factory=Counter)
    _row: int = 0
    _is_uncounted: bool = False  # the row is hidden, and has had no value yet
    _type: str = ""  # of the cell
    _awaits_a_value: bool = False
    _tag: str = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._tag = tag = name.rpartition(":")[2]
        if tag == "c":
            self._type, self._awaits_a_value = attributes.get("t", "n"), False
            if self._type == "e":
                self.left_out["cell(s) with an error such as #REF!"] += 1
        elif tag == "f" and self._type == "n":
            self._awaits_a_value = True
            self.left_out["formula(s) without a saved value"] += 1
        elif tag == "row":
            self._row = int(float(attributes.get("r", self._row + 1)))
            self._is_uncounted = attributes.get("hidden") in _TRUE
            if self._is_uncounted:
                self.hidden_rows.add(self._row)
        elif tag == "col" and attributes.get("hidden") in _TRUE:
            self.hidden_columns.update(range(int(attributes["min"]) - 1, min(int(attributes["max"]), _LAST_COLUMN)))
        elif tag == "mergeCell":
            import openpyxl  # slow, and most runs never need it

            left, top, right, bottom = openpyxl.utils.range_boundaries(attributes["ref"])
            self.merges.setdefault(top, []).append((left - 1, min(right, left + _WIDEST_MERGE), bottom))

    def text(self, text: str) -> None:
        if self._tag in ("v", "t") and text.strip():
            if self._awaits_a_value:
                self.left_out["formula(s) without a saved value"] -= 1
            if self._is_uncounted:
                self.left_out["hidden row(s)"] += 1
            self._awaits_a_value = self._is_uncounted = False


@dataclass
class Sheet:
    file: str
    worksheet: Any  # openpyxl's

    @property
    def title(self) -> str:
        return str(self.worksheet.title)

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.title}"

    @property
    def is_hidden(self) -> bool:
        return bool(self.worksheet.sheet_state != "visible")

    @property
    def left_out(self) -> Counter[str]:
        """How many of its rows and cells cannot be read, by what they are."""
        return +self._layout.left_out

    def rows(self) -> Iterator[Row]:
        """The visible rows that have text. Each call begins at the top."""
        layout, is_below_a_gap = self._layout, False
        merged: dict[int, tuple[int, str]] = {}  # for each column, the last row and the text of its merged cell
        with archives.explained(self.file, spreadsheets.KIND):
            for _, number, cells in spreadsheets.sheet_rows(self.worksheet, self.name, _shown):
                for left, right, bottom in layout.merges.get(number, ()):
                    text = cells[left] if left < len(cells) else ""
                    merged |= dict.fromkeys(range(left, right), (bottom, Spanned(text))) | {left: (bottom, text)}
                if not any(cells):
                    is_below_a_gap |= all(bottom < number for bottom, _ in merged.values())
                    continue
                merged = {column: each for column, each in merged.items() if each[0] >= number}
                cells += [""] * (max(merged, default=-1) + 1 - len(cells))
                for column, (_, text) in merged.items():
                    cells[column] = text
                hidden = [at for at, cell in enumerate(cells) if cell and at in layout.hidden_columns]
                unseen = tuple([cells[at] for at in hidden])
                for at in hidden:
                    if isinstance(after := cells[at + 1 : at + 2] and cells[at + 1], Spanned):  # it shows there
                        cells[at + 1] = after if isinstance(cells[at], Spanned) else cells[at]
                    cells[at] = ""
                if any(cells) and number not in layout.hidden_rows:
                    yield Row(f"{self.name}, row {number}", cells, is_below_a_gap, unseen)
                    is_below_a_gap = False

    @cached_property
    def _layout(self) -> _Layout:
        layout, parser = _Layout(), expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = layout.start, layout.text
        with archives.explained(self.file, spreadsheets.KIND), self.worksheet._get_source() as xml:
            parser.ParseFile(xml)
        return layout


def _shown(cell: Any) -> str:
    if cell.data_type == "e":
        return ""
    value = spreadsheets.unescaped(cell.value) if isinstance(cell.value, str) else cell.value
    code = number_formats.JAPANESE_FORMATS.get(cell.style_array.numFmtId) or cell.number_format
    return spreadsheets.as_text(number_formats.shown(value, code))
