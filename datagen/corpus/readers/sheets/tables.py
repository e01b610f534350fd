"""Finds the tables of a sheet, and in each the title, the header and the body."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from datagen.corpus import faq
from datagen.corpus.forms import NAMES_A_FIELD, fields_of
from datagen.corpus.readers.sheets import dittos, individuals, units
from datagen.corpus.readers.sheets.rows import Row, Spanned
from datagen.corpus.sentences import is_finished

_HEAD_ROWS, _HEAD_CHARS = 100, 1_000_000
_LONGEST_NAME, _LONGEST_TITLE, _MOST_HEADER_ROWS, _MOST_REMARKS = 40, 60, 3, 10
_VALUE = re.compile(
    r"\ufffd|[約¥￥$\\▲△+\-−]?\d[\d,，.:/\-]*\s?(?:[万千億]?円|[%％])?|\d+年\d+月\d+日|[A-Z]+-?\d{3,}|\S+@\S+"
)
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[/.-]\d\d?)?")  # which may name a column
_STAMP = re.compile(r".{0,8}\d+[年/.-]\d+[月/.-]\d+.{0,8}|[（(]税[込抜別]み?[）)]")
_CORNER = re.compile(r"^(?:項目|区分|種別|種類|分類|期間)$|[＼\\]")
_REMARK = re.compile(r"(?:作成|更新|改[定訂]|出力|基準|適用|施行|最終更新)(?:者|日時?|部署)?[：:]?$|.*[：:]$")
_NOTE = re.compile(r"[※*＊]|[（(]?注\d?[）)：:\s意記]|備考[：:]|出[典所][：:]")
_NAMES_A_COLUMN = re.compile(
    "(?:項目|事項|区分|種別|種類|分類|内容|説明|詳細|備考|条件|方法|手続き?|書類|手数料|料金|額|率|数量?|単位|用語|意味"
    "|(?<![無有])料|[金年]利|利回り|価格|単価|費用?|期間|定員|サイズ)$"
)
_IN_PLACE_OF_AN_AMOUNT = re.compile(
    r"(?!\d+(?:年度?|[かヶカ]?月)$)\d|[無有不未要可同なあ別実応〃]|[^\w]|.*(?:なし|無料|相談|ごと|[外中る])$"
)
_TOTAL = re.compile(r"[総合小]?\s*合?計")
_MOST_SIDE_BY_SIDE = 8


class Table(NamedTuple):
    above: list[Row]  # titles and notes
    header: list[Row]  # none, one, or one for each tier
    sample: list[Row]  # the first rows of `body`
    body: Iterator[Row]

    @property
    def names(self) -> list[str]:
        """Of each column, with its tiers joined, as in 手数料 窓口."""
        width = max([len(row.cells) for row in self.header], default=0)
        tiers = [_spread(upper, lower, width) for upper, lower in itertools.pairwise(self.header)]
        tiers += [[row.cell(at) for at in range(width)] for row in self.header[-1:]]
        return [" ".join(" ".join(dict.fromkeys(column)).split()) for column in zip(*tiers, strict=True)]


def head_of(rows: Iterator[Row]) -> list[Row]:
    """Takes the first rows, from which the layout of all is judged."""
    head, size = [], 0
    for row in itertools.islice(rows, _HEAD_ROWS):
        head.append(row)
        if (size := size + len(row.cells) + sum(map(len, row.cells))) > _HEAD_CHARS:
            break
    return head


def tables_of(rows: Iterable[Row]) -> Iterator[Table]:
    """From the top, and those that stand side by side from the left. Each must be read before the next is taken."""
    for _, numbered in itertools.groupby(_numbered(rows), lambda each: each[0]):
        own = (row for _, row in numbered)
        head = head_of(own)
        first = _first_row(head)
        table = table_at(head, own, first, _header_size(head[first:]))
        if starts := _side_by_side(table):
            every = [*head, *own]
            for left, right in itertools.pairwise([*starts, None]):
                yield from tables_of(_between(every, left or 0, right, first))
        elif len(head) < _HEAD_ROWS and (turned := _turned(head[first:], len(table.header))):
            rest = [row for row in head[first:] if len(row.filled) == 1]
            yield table_at([*head[:first], *turned, *rest], own, first, 1)
        else:
            yield table


def table_at(head: list[Row], rest: Iterator[Row], first: int, header_size: int) -> Table:
    sample = head[first + header_size :]
    return Table(
        head[:first], head[first : first + header_size], sample, dittos.resolved(itertools.chain(sample, rest))
    )


def is_note(text: str) -> bool:
    """Whether a cell that has a row to itself is a remark, and no title."""
    return len(text) > _LONGEST_TITLE or bool(_NOTE.match(text)) or is_finished(text.strip())


def is_value(cell: str) -> bool:
    return len(cell) <= _LONGEST_NAME and bool(_VALUE.fullmatch(cell.strip()))


def could_be_names(row: Row) -> bool:
    cells = row.filled
    return len(cells) > 1 and all(len(cell) <= _LONGEST_NAME and not re.search("[。？?]", cell) for cell in cells)


def begins_a_table(row: Row, last: Row, has_a_title: bool) -> bool:
    """Whether a row below a gap or a title is a new header. `last` is the last row of the table above."""
    cells = row.filled
    if not could_be_names(row) or any(map(_is_data, cells)):
        return False
    names = {units.split(cell)[0] for cell in cells}
    known = sum(bool(_NAMES_A_COLUMN.search(name) or NAMES_A_FIELD.search(name)) for name in names)
    if faq.columns(cells) or individuals.names_a_person(cells) or 2 * known > len(cells):
        return True
    # A word such as 無料 may stand below an amount, so that alone is no sign.
    words = [row.cell(at) for at, cell in enumerate(last.cells) if is_value(cell) and row.cell(at)]
    are_names = len(set(words)) > 1 and not any(map(_IN_PLACE_OF_AN_AMOUNT.match, words))
    return bool(words) and (are_names or (has_a_title and known > 0))


def is_a_total(row: Row) -> bool:
    return bool(_TOTAL.fullmatch(row.filled[0].strip()))


def role_in_a_faq(row: Row) -> int | None:
    """0 for a question and 1 for an answer, by the label before its text, as in Q1｜… and A1｜…."""
    label = (
        row.filled[-2][:_LONGEST_NAME].rstrip("0123456789０１２３４５６７８９.．：:- ") if len(row.filled) > 1 else ""
    )
    return 0 if faq.columns([label, "回答"]) == (0, 1) else 1 if faq.columns(["質問", label]) == (0, 1) else None


def _side_by_side(table: Table) -> list[int]:
    """The first column of each table, if this is several: its names repeat, or an empty column parts two lists."""
    if not table.header or not table.sample:
        return []
    lowest, rows = table.header[-1], [row for row in table.sample if len(row.filled) > 1]
    named = [at for at, name in enumerate(lowest.cells) if name and not isinstance(name, Spanned)]
    used = {*named, *(at for row in rows for at, cell in enumerate(row.cells) if cell)}
    names = [lowest.cells[at] for at in named]
    period = names.index(names[0], 1) if names[0] in names[1:] else 0
    repeats = period > 1 and names == names[:period] * (len(names) // period)
    starts = named[::period] if repeats else [at for at in named if at - 1 not in used]
    if not 1 < len(starts) <= _MOST_SIDE_BY_SIDE or starts[0] > min(used):  # the labels on the left are for all
        return []
    groups = (
        [at for at in named if left <= at < right] for left, right in itertools.pairwise([*starts, max(used) + 1])
    )
    if not repeats and not all(_is_a_list(rows, columns) for columns in groups):
        return []
    # Apart from its names, the rest of a table of individuals would pass for impersonal.
    is_personal = individuals.telling_names([*table.names, *lowest.hidden], table.sample)
    return [] if is_personal or individuals.personal_columns(table.names, table.sample) else [0, *starts[1:]]


def _is_a_list(rows: Sequence[Row], columns: Sequence[int]) -> bool:
    """Whether these columns stand alone: each row has a label of its own, and then a value."""
    own = [cells for row in rows if sum(map(bool, cells := [row.cell(at) for at in columns])) > 1]
    labels = {cells[0] for cells in own if not _is_data(cells[0]) and not is_note(cells[0]) and cells[0] != "無料"}
    return bool(own) and len(labels) == len(own) and any(is_value(cell) for cells in own for cell in cells[1:])


def _between(rows: Sequence[Row], left: int, right: int | None, titles: int) -> Iterator[Row]:
    """Of the first rows, which are `titles`, one with a single cell holds for all the tables."""
    is_below_a_gap = False
    for at, row in enumerate(rows):
        own = row if at < titles and len(row.filled) == 1 else row._replace(cells=row.cells[left:right])
        if own.filled:
            yield own._replace(is_below_a_gap=is_below_a_gap or row.is_below_a_gap)
        is_below_a_gap = not own.filled


def _turned(rows: Sequence[Row], header_size: int) -> list[Row]:
    """A row for each column, if the table has its names on the left and a thing in each column."""
    rows = [row for row in rows if len(row.filled) > 1]
    if len(rows) < 2 or header_size > 1 or any(row.hidden for row in rows):
        return []
    top = rows[0]
    left, (corner, *things) = top.cells.index(top.filled[0]), top.filled
    labels = [row.cell(left) for row in rows]
    if len(things) < 2 or not all(labels) or len(set(labels)) < len(labels) or any(map(_is_a_name, things)):
        return []
    names_rows = _CORNER.search(corner) and corner != "期間"  # as 項目 does, so each row reads well as it is
    if not faq.columns(labels) and (names_rows or 2 * sum(map(_is_a_name, labels[1:])) < len(labels)):
        return []
    columns = [[row.cell(at) for row in rows] for at in range(left, max(len(row.cells) for row in rows))]
    return [Row(top.place, ["".join(cell) if cell else cell for cell in cells]) for cells in columns if any(cells)]


def _is_a_name(cell: str) -> bool:
    """Whether it says what kind of value stands beside or below it."""
    name = units.split(cell)[0]
    return bool(_NAMES_A_COLUMN.search(name) or NAMES_A_FIELD.search(name)) and not re.search(r"\d", name)


def _numbered(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """Each row with the number of its table. Lone cells wait until it is known whether a header follows them."""
    number, waiting = 0, list[Row]()
    first = last = None  # of the table: its header, and the latest row below that with a value
    for row in rows:
        if len(row.filled) == 1 and len(waiting) < _HEAD_ROWS:
            waiting.append(row)
            continue
        possible = [at for at, each in enumerate(waiting) if not is_note(each.filled[0])]
        top = min(possible, key=lambda at: not waiting[at].is_below_a_gap, default=len(waiting))
        notes, titles = waiting[:top], waiting[top:]
        yield from ((number, each) for each in notes)
        may_begin = first and (titles or ((notes or row.is_below_a_gap) and row.filled != first.filled))
        if first and last and (_renames(row, first, last) or (may_begin and begins_a_table(row, last, bool(titles)))):
            number, first, last = number + 1, None, None
        yield from ((number, each) for each in (*titles, row))
        if first:
            last = row if not last or any(map(is_value, row.filled)) else last
        elif not _is_a_caption(row) and not _is_a_remark(row):
            first = row
        waiting = []
    yield from ((number, each) for each in waiting)


def _renames(row: Row, header: Row, last: Row) -> bool:
    """Whether it begins as the header does, and then has other names."""
    if row.filled[0] != header.filled[0] or row.filled == header.filled or not _is_a_name(row.filled[0]):
        return False
    return could_be_names(row) and not any(map(_is_data, row.filled)) and any(map(is_value, last.filled))


def _is_a_remark(row: Row) -> bool:
    """Such as 作成者｜総務部, above a table."""
    return len(row.filled) in (2, 4) and all(map(_REMARK.match, row.filled[::2]))


def _is_a_caption(row: Row) -> bool:
    """A title, perhaps with a date or a unit beside it."""
    return sum(not (units.of_note(cell) or _STAMP.fullmatch(cell)) for cell in row.filled) <= 1


def _first_row(head: list[Row]) -> int:
    """Where the table begins, below its title and remarks."""
    wide = [(at, row) for at, row in enumerate(head) if not _is_a_caption(row)]
    has_a_header = any(could_be_names(row) and not _is_a_remark(row) for _, row in wide[:_MOST_REMARKS])
    for (at, row), (_, below) in itertools.pairwise(wide):
        if has_a_header and _is_a_remark(row):
            continue
        if len(row.filled) > 2 or faq.columns(row.filled) or _is_divided(row, below) or len(below.filled) <= 2:
            return at
        is_set_off = below.is_below_a_gap and could_be_names(below) and not any(map(_is_data, below.filled))
        if not (is_set_off and row.cell(below.cells.index(below.filled[0]))) and not begins_a_table(below, row, True):
            return at
    if wide:
        return wide[-1][0]
    has_a_title = [is_note(row.filled[0]) for row in head[:2]] == [False, True]  # over one column of text
    return next((at for at, row in enumerate(head) if len(row.filled) > 1), int(has_a_title))


def _header_size(rows: list[Row]) -> int:
    first = rows[0]
    if faq.columns(first.filled):
        return 1
    if not could_be_names(first) or fields_of([row.filled for row in rows]):
        return 0
    size = 1
    while size < min(_MOST_HEADER_ROWS, len(rows) - 1) and (
        _is_divided(rows[size - 1], rows[size]) or _goes_on(*rows[size - 1 : size + 2])
    ):
        size += 1
    # Amounts name columns only in a cross table, whose corner is empty or says what its rows are.
    left = min(row.cells.index(row.filled[0]) for row in rows[:2])
    has_a_corner = not first.cells[left] or _CORNER.search(first.cells[left])
    return size if size > 1 or has_a_corner or not any(map(_is_data, first.filled)) else 0


def _goes_on(upper: Row, lower: Row, below: Row) -> bool:
    """Whether `lower` is more of the header: it has no label, and its words stand above values."""
    columns = [at for at, cell in enumerate(lower.cells) if cell]
    label = upper.cells.index(upper.filled[0])
    if lower.cell(label) not in ("", upper.cell(label)) or not below.cell(label) or lower.filled == upper.filled:
        return False
    words = [at for at in columns if at != label]
    return len(words) > 1 and all(
        is_value(below.cell(at)) and (not _IN_PLACE_OF_AN_AMOUNT.match(lower.cells[at]) or lower.cells[at] in "%％")
        for at in words
    )


def _is_data(cell: str) -> bool:
    return is_value(cell) and not _PERIOD.fullmatch(cell)


def _is_divided(upper: Row, lower: Row) -> bool:
    """Whether `lower` is a second tier of the header: the parts of a name that spans columns, or their units."""
    if not any(units.split(cell)[0] for cell in lower.filled):
        return True
    if not could_be_names(lower) or all(map(_is_data, lower.filled)):
        return False
    width = max(len(upper.cells), len(lower.cells))
    spread = _spread(upper, lower, width)
    spans = {
        at
        for at in range(1, width)
        if spread[at] and spread[at] == spread[at - 1] and lower.cell(at) and not isinstance(lower.cell(at), Spanned)
    }
    others = [at for at in range(width) if not {at, at + 1} & spans and (spread[at] or lower.cell(at))]
    return bool(spans) and all(not spread[at] or lower.cell(at) in ("", spread[at]) for at in others)


def _spread(upper: Row, lower: Row, width: int) -> Sequence[str]:
    """An upper tier with each name over all its columns. CSV has a merged cell only in the first."""
    names = [upper.cell(at) for at in range(width)]
    for at in range(1, width):
        if not names[at] and lower.cell(at) and lower.cell(at - 1):
            names[at] = names[at - 1]
    return names
