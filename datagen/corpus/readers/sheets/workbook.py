"""The sheets of an xlsx workbook as they look on the screen: formatted, merged, and without what is hidden."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.parsers import expat

from datagen import archives, spreadsheets
from datagen.corpus.filters import LOST
from datagen.corpus.lines import columns
from datagen.corpus.readers.documents.seen import HIDDEN, STRUCK, UNDER_A_COVER, withhold
from datagen.corpus.readers.sheets.cells import Cells, Setting
from datagen.corpus.readers.sheets.conditions import Area, Conditions, Rule, areas_of
from datagen.corpus.readers.sheets.overlays import Overlays
from datagen.corpus.readers.sheets.rows import Omitted, Row, Spanned
from datagen.tally import Tally

_WIDEST_MERGE = 256  # a title may be merged across all 16,384 columns
_LAST_COLUMN = 16_384
_TRUE = ("1", "true")
_UNCOMPUTED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_DIGIT_WIDTH = 5.5  # points; a column's width is given in digits
_USUAL_HEIGHT, _USUAL_WIDTH = 15.0, 9.0
_MOST_COVERS, _MOST_COVERED_ROWS = 2_000, 1_000
_NO_VALUE = "formula(s) without a saved value"


@dataclass
class _Layout:
    """What openpyxl does not tell while it streams a sheet. Merged cells are even listed after the rows."""

    doubts_zeros: bool  # a program that cannot compute formulas saves each as 0, and asks Excel to compute them
    merges: dict[int, list[tuple[int, int, int]]] = field(default_factory=dict)  # by first row: left, right, last row
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)  # from 0, as are the columns below
    heights: dict[int, float] = field(default_factory=dict)
    widths: dict[int, float] = field(default_factory=dict)
    uncomputed: set[tuple[int, int]] = field(default_factory=set)  # the row and column of formulas without a value
    left_out: Counter[str] = field(default_factory=Counter)
    rules: list[Rule] = field(default_factory=list)
    _areas: list[Area] = field(default_factory=list)  # of the rules that follow
    _row: int = 0
    _place: str = ""  # of the latest cell that states one
    _cells_since: int = 0
    _is_uncounted: bool = False  # the row is hidden, and has had no value yet
    _type: str = ""  # of the cell
    _formula: tuple[int, int] | None = None
    _tag: str = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._tag = tag = name.rpartition(":")[2]
        if tag == "c":
            self._type, self._formula = attributes.get("t", "n"), None
            self._place, self._cells_since = (
                (attributes["r"], 0) if "r" in attributes else (self._place, self._cells_since + 1)
            )
            if self._type == "e":
                self.left_out["cell(s) with an error such as #REF!"] += 1
        elif tag == "f" and self._type == "n":
            from openpyxl.utils import coordinate_to_tuple

            column = coordinate_to_tuple(self._place)[1] if self._place else 0
            self._formula = self._row, column + self._cells_since - 1
            self.uncomputed.add(self._formula)
            self.left_out[_NO_VALUE] += 1
        elif tag == "row":
            self._row, self._place, self._cells_since = int(float(attributes.get("r", self._row + 1))), "", 0
            if "ht" in attributes:
                self.heights[self._row] = float(attributes["ht"])
            self._is_uncounted = attributes.get("hidden") in _TRUE or self.heights.get(self._row, 1) < 1
            if self._is_uncounted:
                self.hidden_rows.add(self._row)
        elif tag == "col":
            columns = range(int(attributes["min"]) - 1, min(int(attributes["max"]), _LAST_COLUMN))
            width = float(attributes.get("width", _USUAL_WIDTH))
            self.widths |= dict.fromkeys(columns, width)
            if attributes.get("hidden") in _TRUE or width < 0.1:
                self.hidden_columns.update(columns)
        elif tag == "mergeCell":
            import openpyxl  # slow, and most runs never need it

            left, top, right, bottom = openpyxl.utils.range_boundaries(attributes["ref"])
            self.merges.setdefault(top, []).append((left - 1, min(right, left + _WIDEST_MERGE), bottom))
        elif tag in ("conditionalFormatting", "extLst"):  # the f of an extension is no cell's formula
            self._areas, self._type = areas_of(attributes.get("sqref", "")), ""
        elif tag == "cfRule" and self._areas:
            self.rules.append(Rule(self._areas, attributes))

    def text(self, text: str) -> None:
        if self._tag == "formula" and self.rules:
            self.rules[-1].formula += text
        elif self._tag in ("v", "t") and text.strip():
            if self._formula and not (self.doubts_zeros and text == "0"):
                self.uncomputed.discard(self._formula)
                self.left_out[_NO_VALUE] -= 1
                self._formula = None
            if self._is_uncounted:
                self.left_out["hidden row(s)"] += 1
            self._is_uncounted = False


@dataclass
class Sheet:
    file: str
    worksheet: Any  # openpyxl's
    _omitted: Tally = field(default_factory=Tally)  # by the latest reading of the rows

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

    @property
    def text_boxes(self) -> list[str]:
        return self._overlays.texts

    def count_omissions(self, tally: Tally) -> None:
        """Once, after the rows were read."""
        tally.add(self._overlays.omitted)
        tally.add(self._omitted)

    def rows(self) -> Iterator[Row]:
        """The visible rows that have text. Each call begins at the top."""
        layout, is_below_a_gap, is_below_an_omission = self._layout, False, False
        merged: dict[int, tuple[int, str]] = {}  # for each column, the last row and the text of its merged cell
        self._omitted = Tally()
        with archives.explained(self.file, spreadsheets.KIND):
            for number, cells, is_struck in self._seen_rows():
                for left, right, bottom in layout.merges.get(number, ()):
                    text = cells[left] if left < len(cells) else ""
                    merged |= dict.fromkeys(range(left, right), (bottom, Spanned(text))) | {left: (bottom, text)}
                if not any(cells):
                    is_omitted = any(isinstance(cell, Omitted) for cell in cells)
                    is_below_an_omission |= is_omitted
                    is_below_a_gap |= not is_omitted and all(bottom < number for bottom, _ in merged.values())
                    continue
                own = list(cells)
                merged = {column: each for column, each in merged.items() if each[0] >= number}
                cells += [""] * (max(merged, default=-1) + 1 - len(cells))
                for column, (_, text) in merged.items():
                    cells[column] = text
                if is_struck or number in layout.hidden_rows:
                    withhold(self._omitted, STRUCK if is_struck else HIDDEN, "".join(own))
                    is_below_an_omission = True
                    continue
                hidden = [at for at, cell in enumerate(cells) if cell and at in layout.hidden_columns]
                unseen = tuple([cells[at] for at in hidden])
                for at in hidden:
                    if isinstance(after := cells[at + 1 : at + 2] and cells[at + 1], Spanned):  # it shows there
                        cells[at + 1] = after if isinstance(cells[at], Spanned) else cells[at]
                    elif at not in merged:
                        withhold(self._omitted, HIDDEN, cells[at])
                    cells[at] = ""
                if any(cells):
                    yield Row(f"{self.name}, row {number}", cells, is_below_a_gap, unseen, is_below_an_omission)
                    is_below_a_gap = is_below_an_omission = False

    def _seen_rows(self) -> Iterator[tuple[int, list[str], bool]]:
        """Each row's number and cells, and whether the cell that names it is struck out, which cancels the row."""
        reader, layout, overlays = Cells(self.worksheet.parent, self._overlays.palette), self._layout, self._overlays
        conditions = Conditions(layout.rules)
        above: dict[int, str] = {}  # the latest text that was seen in each column
        struck_until = 0  # a merged cell names all its rows
        for number, stored in spreadsheets.sheet_rows(self.worksheet, self.name, rich_text=True):
            cells, is_named = [""] * len(stored), False
            usual, has_rules = Setting(number in overlays.header_rows), conditions.reach(number)
            covers = self._covers.get(number, ())
            for at, cell in enumerate(stored):
                if (number, at) in layout.uncomputed:
                    cells[at] = LOST
                if cells[at] or cell is None or cell.value is None:
                    continue
                text, omitted = reader.seen(
                    cell, conditions.added_to(usual, stored, number, at + 1) if has_rules else usual
                )
                if omitted == [(HIDDEN, above.get(at))]:  # a label is repeated in white, so that filters find its rows
                    text, omitted = above[at], []
                if text and covers and self._is_covered(text, stored, number, at):
                    text, omitted = LOST, [*omitted, (UNDER_A_COVER, text)]
                for reason, each in omitted:
                    withhold(self._omitted, reason, each)
                if not is_named and at not in layout.hidden_columns and not text.isdecimal() and (text or omitted):
                    is_named = True
                    if not text and omitted[0][0] == STRUCK:
                        bottoms = [bottom for left, _, bottom in layout.merges.get(number, ()) if left == at]
                        struck_until = max(struck_until, number, *bottoms)
                cells[at] = text or (Omitted() if omitted else "")
                above[at] = text if number not in layout.hidden_rows else ""
            yield number, cells, number <= struck_until

    def _is_covered(self, text: str, row: list[Any], number: int, at: int) -> bool:
        """Whether a character or more of the cell is hidden, or of its text where that runs on into empty cells."""
        lefts = self._lefts
        end = next((right for left, right, _ in self._layout.merges.get(number, ()) if left == at), None)
        right = lefts[min(end or at + 1, _LAST_COLUMN)]
        if not end and isinstance(row[at].value, str | list) and not row[at].alignment.wrap_text:
            filled = (other for other in range(at + 1, len(row)) if row[other] and row[other].value is not None)
            right = max(right, min(lefts[at] + columns(text) * _DIGIT_WIDTH, lefts[next(filled, _LAST_COLUMN)]))
        edge = min(2 * _DIGIT_WIDTH, (right - lefts[at]) / 2)
        return any(start <= right - edge and lefts[at] + edge <= stop for start, stop in self._covers[number])

    @cached_property
    def _lefts(self) -> list[float]:
        """Of the columns, in points."""
        layout = self._layout
        widths = (layout.widths.get(at, _USUAL_WIDTH) * (at not in layout.hidden_columns) for at in range(_LAST_COLUMN))
        return list(itertools.accumulate((each * _DIGIT_WIDTH for each in widths), initial=0.0))

    @cached_property
    def _covers(self) -> dict[int, list[tuple[float, float]]]:
        """For each row, from where to where something lies over its middle."""
        layout, found = self._layout, dict[int, list[tuple[float, float]]]()
        for first, last in self._overlays.covers[:_MOST_COVERS]:
            start, stop = (self._lefts[min(each.column, _LAST_COLUMN)] + each.x for each in (first, last))
            below = last.y
            for row in range(first.row, first.row + _MOST_COVERED_ROWS):
                height = layout.heights.get(row + 1, _USUAL_HEIGHT)
                if row >= last.row:
                    if below < height / 2:
                        break
                    below -= height
                if row > first.row or first.y <= height / 2:
                    found.setdefault(row + 1, []).append((start, stop))
        return found

    @cached_property
    def _overlays(self) -> Overlays:
        with archives.explained(self.file, spreadsheets.KIND):
            return Overlays.of(self.worksheet)

    @cached_property
    def _layout(self) -> _Layout:
        archive, parser = self.worksheet.parent._archive, expat.ParserCreate()
        with archives.explained(self.file, spreadsheets.KIND), self.worksheet._get_source() as xml:
            book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
            layout = _Layout(bool(_UNCOMPUTED.search(book)))
            parser.StartElementHandler, parser.CharacterDataHandler = layout.start, layout.text
            parser.ParseFile(xml)
        return layout
