"""Which conditional formats hold for a cell. Only a comparison of constants and cells of its own row is worked out."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from datagen.corpus.readers.sheets.cells import Setting

_SIGNS = {"=": "equal", "<>": "notEqual", "<": "lessThan", ">": "greaterThan"}
_SIGNS |= {"<=": "lessThanOrEqual", ">=": "greaterThanOrEqual"}
_COMPARE = dict(
    zip(_SIGNS.values(), (operator.eq, operator.ne, operator.lt, operator.gt, operator.le, operator.ge), strict=True)
)
_TERM = r'"[^"]*"|-?\d{1,15}(?:\.\d+)?|\$?[A-Z]{1,3}\$?\d{1,7}'
_COMPARISON = re.compile(rf"({_TERM})\s*(<>|[<>]=?|=)\s*({_TERM})")
_CELL = re.compile(r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})")
_MOST_A_ROW, _MOST_A_CELL = 200, 10  # rules; copying and pasting leaves thousands in some sheets

Area = tuple[int, int, int, int]  # the first column and row, and the last, from 1


@dataclass
class Rule:
    areas: list[Area]  # its formula is written for the first cell of the first
    stated: dict[str, str]
    formula: str = ""

    def holds(self, row: Sequence[Any], number: int, column: int) -> bool | None:
        """None if that is not known. `row` has openpyxl's cells."""

        def term(written: str) -> str | float | None:
            if not (cell := _CELL.fullmatch(written)):
                return _constant(written)
            from openpyxl.utils import column_index_from_string

            left, top, *_ = self.areas[0]
            is_in_the_row = int(cell[4]) == (number if cell[3] else top)
            return (
                _value(row, column_index_from_string(cell[2]) + (not cell[1]) * (column - left))
                if is_in_the_row
                else None
            )

        kind, own, formula = self.stated.get("type"), _value(row, column), self.formula.strip().lstrip("=")
        if kind == "containsText" and isinstance(own, str):
            return self.stated.get("text", "").lower() in own
        if kind == "cellIs":
            return _compared(own, self.stated.get("operator", ""), term(formula))
        if kind == "expression" and (parts := _COMPARISON.fullmatch(formula)):
            return _compared(term(parts[1]), _SIGNS[parts[2]], term(parts[3]))
        return True if kind == "expression" and formula in ("TRUE", "1") else None


class Conditions:
    """Those of one sheet, whose rows are asked for from the top."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        spans = ((area, rule) for rule in rules for area in rule.areas)
        self._waiting = sorted(spans, key=lambda each: -each[0][1])
        self._open: list[tuple[Area, Rule]] = []

    def reach(self, number: int) -> bool:
        """Moves on to a row, and says whether any rule is meant for it."""
        while self._waiting and self._waiting[-1][0][1] <= number:
            self._open.append(self._waiting.pop())
        self._open = [each for each in self._open if number <= each[0][3]]
        self._open.sort(key=lambda each: int(each[1].stated.get("priority", 0)))
        del self._open[_MOST_A_ROW:]
        return bool(self._open)

    def added_to(self, setting: Setting, row: Sequence[Any], number: int, column: int) -> Setting:
        has_a_backdrop, formats, possible, is_sure = setting.has_a_backdrop, list[int](), list[int](), True
        for rule in [rule for (left, _, right, _), rule in self._open if left <= column <= right][:_MOST_A_CELL]:
            has_a_backdrop |= rule.stated.get("type") == "colorScale"
            if (holds := rule.holds(row, number, column)) is not False:
                (formats if holds and is_sure else possible).append(int(rule.stated.get("dxfId", -1)))
                if rule.stated.get("stopIfTrue") in ("1", "true"):
                    if holds:
                        break
                    is_sure = False
        return Setting(has_a_backdrop, tuple(formats), tuple(possible))


def areas_of(written: str) -> list[Area]:
    from openpyxl.utils import range_boundaries

    found = map(range_boundaries, written.split())
    return [(left or 1, top or 1, right or 1 << 14, bottom or 1 << 20) for left, top, right, bottom in found]


def _value(row: Sequence[Any], column: int) -> str | float | None:
    value = row[column - 1].value if 0 < column <= len(row) and row[column - 1] is not None else None
    if value is None or isinstance(value, str | list):
        return str(value or "").lower()  # Excel's comparisons ignore case
    return value if type(value) in (int, float) else None


def _constant(written: str) -> str | float | None:
    if not re.fullmatch(_TERM, written):
        return None
    return written[1:-1].lower() if written[0] == '"' else float(written)


def _compared(one: str | float | None, how: str, other: str | float | None) -> bool | None:
    if one is None or other is None or how not in _COMPARE:
        return None
    if isinstance(one, str) != isinstance(other, str):
        one, other = one or 0, other or 0  # an empty cell
    if how not in ("equal", "notEqual") and (isinstance(one, str) or isinstance(other, str)):
        return None
    return bool(_COMPARE[how](one, other))
