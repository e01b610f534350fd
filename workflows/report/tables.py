"""A table is made once, and written as HTML, Markdown or plain text."""

import math
import re
from typing import NamedTuple

from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import ACCURACY, NO_DIFFERENCE, reading


class Cell(NamedTuple):
    text: str
    detail: str = ""
    marked: bool = False  # a difference whose interval leaves out zero


class Table(NamedTuple):
    title: str
    columns: list[Cell]
    rows: dict[str, list[Cell]]
    folded: bool = False


def as_markdown(tables: list[Table]) -> str:
    def line(label: str, cells: list[Cell]) -> str:
        texts = (f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in cells)
        return "| " + " | ".join(re.sub(r"[|<>*\[\]\\`]", r"\\\g<0>", each) for each in (label, *texts)) + " |"

    blocks = []
    for table in tables:
        lines = [line("", table.columns), "|---" + "|--:" * len(table.columns) + "|"]
        blocks += [f"## {table.title}", "\n".join(lines + [line(*row) for row in table.rows.items()])]
    return "\n\n".join(blocks) + "\n"


def as_text(table: Table) -> str:
    rows = [[label, *(cell.text for cell in cells)] for label, cells in {"": table.columns, **table.rows}.items()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for label, *cells in rows)
    return "\n".join([table.title, *lines])


def estimate_cell(estimate: Estimate) -> Cell:
    return Cell(f"{estimate.value:.3f}", "" if estimate.low is None else f"{estimate.low:.3f}–{estimate.high:.3f}")


def gap_cell(gap: Estimate) -> Cell:
    marked = reading(gap, ACCURACY) != NO_DIFFERENCE
    # A difference that is marked must not read as zero, nor may the end of its interval.
    nearest = min(abs(each) for each in gap[:3] if each is not None)
    digits = max(3, -math.floor(math.log10(nearest))) if marked and nearest < 0.0005 else 3
    interval = "" if gap.low is None else f"{gap.low:+.{digits}f} to {gap.high:+.{digits}f}"
    return Cell(f"{'*' if marked else ''}{gap.value:+.{digits}f}", interval, marked)
