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

_FIGURE = re.compile(r"[△▲(（−-]?[¥￥]?(\d[\d,，]*(?:\.\d+)?)[)）]?(?:[百千万億]*円|[%％])?")
_NOTHING = re.compile("[-−－―—‐]?")
_IS_A_VERDICT = re.compile("[○〇◯◎△×✓－―-]|無料|有料|不?可|不?要|あり|なし")

Grid = Sequence[Sequence[str]]  # a merged cell stands in every row and column that it spans


class Spanned(str):
    """The text of a merged cell, in a column after its first."""


def across(text: str, columns: int) -> list[str]:
    return [text, *[Spanned(text)] * (columns - 1)]


def statements(
    grid: Grid, places: Sequence[str], header_rows: int | None = None, states_merges: bool = False
) -> list[Block]:
    """`places` has one for each row. `header_rows` is what the format states, if anything.

    With `states_merges`, only a `Spanned` cell is merged. Otherwise equal neighbours are, unless they are values.
    """
    grid = grid if states_merges else [_with_likely_merges(row) for row in grid]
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
    used = {at for cells in cells_of for at, cell in enumerate(cells) if cell and not isinstance(cell, Spanned)}
    half = len(names) // 2
    is_doubled = half > 1 and names[:half] == names[half:] and len(set(names)) > 1  # two tables side by side
    for cells, place in rows[count:]:
        if not count or len(set(names) - {""}) < 2:
            blocks += _unnamed(cells, used, place)
        elif cells not in cells_of[:count]:
            for part in (slice(half), slice(half, None)) if is_doubled else (slice(None),):
                named = list(zip(*_by_name(names[part], cells[part]), strict=True))
                blocks += table_rows(named, place) if any(cells[part]) else []
    return blocks


def holds_amounts(row: Sequence[str]) -> bool:
    """A label and its figures, which name no columns. Years do, and figures that go up in even steps."""
    figures = [_FIGURE.fullmatch(cell.replace(" ", "")) for cell in row[1:] if not _NOTHING.fullmatch(cell)]
    if not row[0] or not figures or not all(figures):
        return False
    if all(each and re.fullmatch(r"(?:19|20)\d\d", each[0]) for each in figures):
        return False
    numbers = [float(re.sub("[,，]", "", each[1])) for each in figures if each]
    steps = {round(after - before, 6) for before, after in itertools.pairwise(numbers)}
    return not (len(steps) == 1 and min(steps) > 0 and (len(numbers) > 2 or numbers == [1, 2]))


def _unnamed(cells: list[str], used: set[int], place: str) -> list[Block]:
    """Only its position says what a value is, so among several values each column keeps its place."""
    own = [_one_line(cell) for cell in _unmerged(cells)]
    if len(own) == 4 and all(map(NAMES_A_FIELD.search, own[::2])):
        return table_rows([own[:2], own[2:]], place, header=False)
    filled = [at for at, cell in enumerate(cells) if cell.strip() and not isinstance(cell, Spanned)]
    if len(filled) < 2:
        return table_rows([own], place, header=False)
    if all(_is_a_value(cells[at]) for at in filled[1:]):
        kept = (at for at in range(filled[0], filled[-1] + 1) if at in used)
        own = [_one_line(cells[at]) or "－" for at in kept if at == filled[0] or at >= filled[1] or not cells[at]]
    name, *values = (" ".join(each.split()) for each in own if each)
    return [Block("row", statement([(name, "、".join(values))]), place=place)]


def _is_a_value(cell: str) -> bool:
    return "。" not in cell and bool(
        _IS_A_VALUE.search(cell) or _FIGURE.fullmatch(cell) or _IS_A_VERDICT.fullmatch(cell)
    )


def _with_likely_merges(row: Sequence[str]) -> list[str]:
    pairs = zip([None, *row], row, strict=False)
    return [Spanned(cell) if cell == before and not _is_a_value(cell) else cell for before, cell in pairs]


def named_row(names: list[str], cells: list[str]) -> Block:
    """One row, whose column names are known."""
    return Block("row", statement(_by_name(names, cells)))


def _by_name(names: list[str], cells: list[str]) -> Iterator[tuple[str, str]]:
    """The cells below one name, such as a number and its title, are one value."""
    for name, pairs in itertools.groupby(itertools.zip_longest(names, cells, fillvalue=""), lambda pair: pair[0]):
        yield _one_line(name), " ".join(filter(None, map(_one_line, _unmerged([cell for _, cell in pairs]))))


def _header_rows(rows: list[list[str]]) -> int:
    if len(rows) < 2 or not _could_be_names(rows[0]) or _is_a_form(rows) or holds_amounts(rows[0]):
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
    return [cell for at, cell in enumerate(row) if not at or not isinstance(cell, Spanned)]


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
