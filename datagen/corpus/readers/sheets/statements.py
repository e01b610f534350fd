"""A table's rows as records: a statement with its column names, or a FAQ's pair, below the table's title."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from datagen.corpus import faq
from datagen.corpus.document import Block, Record, table_rows
from datagen.corpus.filters import LOST
from datagen.corpus.forms import NAMES_A_FIELD
from datagen.corpus.grammar import JAPANESE
from datagen.corpus.layout import blocks_of_text
from datagen.corpus.readers.documents.tables import named_row
from datagen.corpus.readers.sheets import groups, individuals, units
from datagen.corpus.readers.sheets.rows import Row, Spanned
from datagen.corpus.readers.sheets.tables import Table, is_a_total, is_note, is_value, role_in_a_faq
from datagen.corpus.readers.source import Source
from datagen.tally import Tally

_TITLE, _SECTION = -2, -1  # levels of headings, both above a FAQ's categories
_MOST_TITLES = 3
_MARKS_A_SECTION = re.compile("[■□●○◆◇▼【＜<〈《]")
_SERIAL = re.compile(r"(?i)no\.?|№|#|id|項番|連番|通番|番号")
_SAYS_NOTHING = re.compile("シート|ブック|無題|新規|ワークシート|データ|一覧表?|表|のコピー|コピー|よくある|ご?質問")


def title_from(file: str, sheet: str = "") -> str:
    """The name of the sheet, or else of the file, if it says what the table is about."""
    stem = re.sub(r"(?i)\.(?:xls[xm]|[ct]sv)(?:\.\w+)?$", "", PurePosixPath(file).name)
    for name in (sheet.strip(), stem):
        if re.search(f"[{JAPANESE}]{{2}}", _SAYS_NOTHING.sub("", name)) and not names_a_person(name):
            return name
    return ""


def names_a_person(name: str) -> bool:
    """Of a sheet or a file."""
    return "〔" in name or any(map(individuals.is_a_name, re.split("[-_ ]", name)))


def title_of(table: Table) -> str:
    return " ".join([" ".join(row.filled) for row in table.above if _is_a_title(row)][:_MOST_TITLES])


def records(
    table: Table, title: str, source: Source, columns: Sequence[int], id_column: int | None
) -> Iterator[Record]:
    """One for each row and each note. Of the table's body, only `columns` are read, if any are given."""
    headings = [Block("heading", " ".join(title.split()), _TITLE)] if title else []
    section: list[Block] = []
    sections, totals = 0, set[str]()
    rows, ahead = itertools.tee(itertools.chain(_blocks(table, columns, source.tally), [([], None)]))
    for (blocks, row), (_, following) in zip(rows, itertools.islice(ahead, 1, None), strict=False):
        if not row and blocks and blocks[0].kind == "heading" and blocks[0].level == _SECTION:
            if following:
                section, sections = blocks, sections + 1
                continue
            blocks = [Block("paragraph", blocks[0].text)]  # with no row below it, it is a note
        if row and is_a_total(row):  # one that the earlier sections lack is of the whole table
            label = row.filled[0].strip()
            section = [] if label[0] == "総" or (label[0] != "小" and sections > 1 and label not in totals) else section
            totals |= {label} if section else set()
        if blocks:
            id = source.id_from(row.cell(id_column)) if row and id_column is not None else None
            yield Record.of([*headings, *(section if row else ()), *blocks], id)
            headings = _used(headings)
            section = _used(section) if row else section


def text_boxes(texts: Iterable[str], title: str) -> Iterator[Record]:
    headings = [Block("heading", title, _TITLE)] if title else []
    for text in texts:
        yield Record.of([*headings, *blocks_of_text(text, has_notes=True)])
        headings = _used(headings)


def _used(headings: list[Block]) -> list[Block]:
    return [each._replace(kind="above") for each in headings]


def _is_a_title(row: Row) -> bool:
    first = row.filled[0]
    is_a_label = len(row.filled) > 1 and not any(map(units.of_note, row.filled)) and len(first) <= 4
    return bool(units.of_note(first)) or not (any(map(is_note, row.filled)) or is_a_label or re.search("[：:]", first))


def _blocks(table: Table, columns: Sequence[int], tally: Tally) -> Iterator[tuple[list[Block], Row | None]]:
    """The blocks of each row, with the row unless it is a note."""
    titles = [row for row in table.above if _is_a_title(row)][:_MOST_TITLES]
    yield from ((table_rows([row.filled], header=False), None) for row in table.above if row not in titles)
    names = table.names
    header = [row.filled for row in table.header]
    lone = (row for row in table.sample if len(row.filled) == 1)
    noted = next(filter(None, (units.of_note(cell) for row in (*table.above, *lone) for cell in row.filled)), "")
    own_names = [names[at] if at < len(names) else "" for at in columns] or names
    lowest = [row.cell(at) for row in table.header[-1:] for at in columns or range(len(names))]
    pair = (faq.columns(own_names) or faq.columns(lowest)) if names else _unnamed_pair(table.sample)
    body = (row for row in table.body if row.filled not in header)  # which a long table repeats on each page
    for top in ([], table.header) if not columns else ():
        if _alternates([*top, *table.sample]):
            yield from _alternating_pairs(itertools.chain(top, body), tally)
            return
    has_sections = _opens_with_a_section(table.sample)
    labelled = len(names) if not pair else min(faq.columns(names) or pair)
    for row in groups.labelled(groups.unwrapped(body), names[:labelled]):
        cells = [row.cell(at) for at in columns] or [*row.cells, *[""] * (len(names) - len(row.cells))]
        if not any(cells):
            continue
        text = next(filter(None, cells))
        is_lone = len(row.filled) == 1
        is_apart = row.is_below_a_gap or any(isinstance(cell, Spanned) for cell in cells)
        if is_lone and pair and cells[pair[0] : pair[0] + 1] == [text] and faq.is_question(text):
            tally.pass_over("unanswered", text)
        elif is_lone and names and not is_note(text) and (is_apart or pair or has_sections or _stands_alone(text)):
            noted = units.of_note(text) or noted
            yield [Block("paragraph", text) if is_value(text) else Block("heading", text, _SECTION)], None
        elif is_lone and (not names or (is_note(text) and (is_apart or text == cells[0] or pair))):
            yield blocks_of_text(text) if is_note(text) else [Block("item", text)], None
        elif pair:
            yield _pair(own_names, cells, pair, tally), row
        elif names:
            yield _statement(own_names, cells, noted), row
        elif len(row.filled) == 4 and all(map(NAMES_A_FIELD.search, row.filled[::2])):  # a form with two fields a row
            yield [named_row(row.filled[::2], row.filled[1::2])], row
        else:
            label, *values = row.filled
            values = [units.attached("", cell, label, noted)[1] for cell in values]
            yield [named_row([label], ["、".join(values)])], row


def _opens_with_a_section(rows: Sequence[Row]) -> bool:
    """A table whose first row is one word, such as 営業外収益, is divided by such rows though nothing marks them."""
    if [len(row.filled) > 1 for row in rows[:2]] != [False, True]:
        return False
    text = rows[0].filled[0]
    return len(text) > 1 and not is_note(text) and not _stands_alone(text)


def _alternates(rows: Sequence[Row]) -> bool:
    """Whether they begin a FAQ that has each answer in the row below its question."""
    return [role_in_a_faq(row) for row in rows if len(row.filled) > 1][:2] == [0, 1]


def _alternating_pairs(rows: Iterable[Row], tally: Tally) -> Iterator[tuple[list[Block], Row | None]]:
    question = ""
    for row in rows:
        role, text = role_in_a_faq(row), row.filled[-1]
        if role == 1:
            yield _pair([], ["" if row.is_below_an_omission else question, text], (0, 1), tally), row
        elif question:
            tally.pass_over("unanswered", question)
        if role is None:
            is_a_heading = len(row.filled) == 1 and not is_note(text)
            yield [Block("heading", text, _SECTION)] if is_a_heading else blocks_of_text(" ".join(row.filled)), None
        question = text if role == 0 else ""
    if question:
        tally.pass_over("unanswered", question)


def _stands_alone(text: str) -> bool:
    return bool(_MARKS_A_SECTION.match(text) or units.of_note(text))


def _statement(names: list[str], cells: list[str], noted: str) -> list[Block]:
    names = [*names, *[""] * (len(cells) - len(names))]
    # A row holds without its serial number or its remark, so an error there costs only that cell.
    spare = [bool(_SERIAL.fullmatch(name)) or name == "備考" for name in names]
    cells = ["" if cell == LOST and is_spare else cell for cell, is_spare in zip(cells, spare, strict=True)]
    first = next((at for at, cell in enumerate(cells) if cell), 0)
    # A table's note gives the unit of its figures, and not that of the year or the number that a row begins with.
    named = [
        units.attached(name, cell.strip(), *((cells[first], noted) if at > first else ("", "")))
        for at, (name, cell) in enumerate(zip(names, cells, strict=True))
    ]
    return [named_row([name for name, _ in named], [cell for _, cell in named])]


def _pair(names: list[str], cells: list[str], pair: tuple[int, int], tally: Tally) -> list[Block]:
    cells = [*cells, *[""] * (max(pair) + 1 - len(cells))]
    names = [*names, *[""] * (len(cells) - len(names))]
    if not all(cells[at] for at in pair):
        tally.pass_over("unanswered", " ".join(cells[at] for at in pair))
        return []
    for at, (name, cell) in enumerate(zip(names, cells, strict=True)):
        is_serial = _SERIAL.fullmatch(name) or (at < pair[0] and re.fullmatch(r"[QＱ問]?[\d.-]+", cell))
        if at not in pair and (is_serial or isinstance(cell, Spanned)):
            cells[at] = ""
    return faq.blocks(names, cells, pair)


def _unnamed_pair(rows: Sequence[Row]) -> tuple[int, int] | None:
    """A FAQ without a header has its questions in the last column but one."""
    wide = [[(at, cell) for at, cell in enumerate(row.cells) if cell] for row in rows if len(row.filled) > 1]
    asked = [(cells[-2][0], cells[-1][0]) for cells in wide if faq.is_question(cells[-2][1])]
    return asked[0] if 2 * len(asked) > len(wide) else None
