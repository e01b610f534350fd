"""Which rows of a table name its columns, where its format does not say."""

import itertools
import re
from collections.abc import Iterator, Sequence

from datagen.corpus.cleaning import clean
from datagen.corpus.document import Block, statement, table_rows
from datagen.corpus.forms import NAMES_A_FIELD, fields_of
from datagen.corpus.readers.documents import marks
from datagen.tasks.tagging import Dictionary, tokens

_LONGEST_NAME, _MOST_HEADER_ROWS, _LONG_CELL = 25, 3, 100
_IS_A_VALUE = re.compile(r"。|^[約〒¥￥]?\d[\d,.:/-]*$|\d[万千億]?(?:円|[%％]|営業日|日|時|[かヵカケヶ]月|年間)|@")
_AMOUNT = re.compile(r"\d[万千億]?円$")

Grid = Sequence[Sequence[str]]  # a merged cell stands in every row and column that it spans


def statements(grid: Grid, places: Sequence[str], header_rows: int | None = None) -> list[Block]:
    """`places` has one for each row. `header_rows` is what the format states, if anything."""
    rows = [(list(row), place) for row, place in zip(grid, places, strict=True) if any(map(str.strip, row))]
    blocks = []
    while rows and len(set(rows[0][0]) - {""}) == 1 and (rows[0][0][0] or len(rows) == 1):  # a title across the top
        cells, place = rows.pop(0)
        blocks += table_rows([cells], place)
        header_rows = header_rows and (header_rows - 1 or None)
    cells_of = [cells for cells, _ in rows]
    count = _header_rows(cells_of) if header_rows is None else header_rows
    count = count if count < len(rows) else 0
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*cells_of[:count], strict=False)]
    for cells, place in rows[count:]:
        if not count or len(set(names) - {""}) < 2:
            own = [_one_line(cell) for cell in _unmerged(cells)]
            is_two_fields = len(own) == 4 and all(map(NAMES_A_FIELD.search, own[::2]))
            blocks += table_rows([own[:2], own[2:]] if is_two_fields else [own], place, header=False)
        elif cells not in cells_of[:count]:
            blocks += table_rows(list(zip(*_by_name(names, cells), strict=True)), place)
    return blocks


def named_row(names: list[str], cells: list[str]) -> Block:
    """One row, whose column names are known."""
    return Block("row", statement(_by_name(names, cells)))


def _by_name(names: list[str], cells: list[str]) -> Iterator[tuple[str, str]]:
    """The cells below one name, such as a number and its title, are one value."""
    for name, pairs in itertools.groupby(itertools.zip_longest(names, cells, fillvalue=""), lambda pair: pair[0]):
        yield _one_line(name), " ".join(_unmerged([_one_line(cell) for _, cell in pairs]))


def _header_rows(rows: list[list[str]]) -> int:
    if len(rows) < 2 or not _could_be_names(rows[0]) or _is_a_form(rows):
        return 0
    if not _is_divided(rows[0], rows[1]) and _are_alike(rows[0], rows[1]):
        return 0
    count, most = 1, min(_MOST_HEADER_ROWS, len(rows) - 1)
    while count < most and _is_divided(rows[count - 1], rows[count]) and _could_be_names(rows[count]):
        count += 1
    return count


def _could_be_names(row: list[str]) -> bool:
    return all(len(cell) <= _LONGEST_NAME and "。" not in cell for cell in row)


def _is_a_form(rows: list[list[str]]) -> bool:
    first = _unmerged(rows[0])
    if len(first) not in (2, 4) or not all(first):
        return False
    if (len(first) == 2 and _IS_A_VALUE.search(first[1])) or fields_of([*map(_unmerged, rows)]):
        return True
    if not NAMES_A_FIELD.search(first[0]) or NAMES_A_FIELD.search(first[1]):
        return False
    is_a_name = len(first) == 2 and any("固有名詞" in tag for tag, _ in tokens(clean(first[1]), Dictionary()))
    has_wide_values = len(first) == 4 and sum(len(_unmerged(row)) == 2 for row in rows) >= len(rows) / 3
    return is_a_name or has_wide_values or bool(NAMES_A_FIELD.search(rows[1][0]) and not re.search(r"\d", rows[1][0]))


def _unmerged(row: list[str]) -> list[str]:
    return [cell for cell, _ in itertools.groupby(row)]


def _are_alike(upper: list[str], lower: list[str]) -> bool:
    """Two rows of one kind: both are numbered, or hold amounts or the same word in one column."""
    if (style := marks.style_of(upper[0])) and style == marks.style_of(lower[0]):
        return True
    pairs = list(zip(upper, lower, strict=False))[1:] if upper[0] != lower[0] else []
    return any(pair[0] and (pair[0] == pair[1] or all(map(_AMOUNT.search, pair))) for pair in pairs)


def _is_divided(upper: list[str], lower: list[str]) -> bool:
    """A name that spans several columns has theirs below it."""
    spans = (at for at in range(1, min(len(upper), len(lower))) if upper[at] and upper[at] == upper[at - 1])
    return lower[0] in ("", upper[0]) and any(lower[at] != lower[at - 1] for at in spans)


def _one_line(cell: str) -> str:
    """The items of a long cell become sentences, or it would be one that no passage can hold."""
    text = ""
    for line in filter(None, map(str.strip, cell.split("\n"))):
        is_item = len(cell) > _LONG_CELL and marks.style_of(line)
        text += line if not text or text[-1] in "。．、：:" else f"。{line}" if is_item else f" {line}"
    return text
