"""A sheet whose columns are chosen, by --text-field or by the name `text`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from datagen.corpus import faq
from datagen.corpus.config import DEFAULT_TEXT_FIELD
from datagen.corpus.document import Record
from datagen.corpus.readers.sheets import delimited, individuals, statements, tables
from datagen.corpus.readers.sheets.rows import Row, Spanned
from datagen.corpus.readers.source import Source, find_field, listed, same_name
from datagen.corpus.sentences import is_finished

_LONGEST_VALUE = 60


class Choice(NamedTuple):
    header: int  # the row, among the first
    fields: tuple[str, ...]  # those that it has


def choice_in(head: Sequence[Row], wanted: tuple[str, ...]) -> Choice | None:
    """The first row with the most of the wanted fields, or else with `text`, so a title may stand above it."""
    for fields in dict.fromkeys([wanted, (DEFAULT_TEXT_FIELD,)]):
        found = [
            Choice(at, tuple(name for name in fields if any(same_name(cell, name) for cell in set(row.cells))))
            for at, row in enumerate(head)
        ]
        best = max(found, key=lambda each: len(each.fields), default=None)
        if best and best.fields and (len(best.fields) > 1 or not _is_below_a_header(head, best.header)):
            return best
    return None


def records(
    head: list[Row], rest: Iterator[Row], choice: Choice, source: Source, name: str, sheet: str | None
) -> Iterator[Record]:
    """`name` is what messages call the sheet. CSV has no `sheet`."""
    table = tables.table_at(head, rest, choice.header, 1)
    header = table.header[0]
    names = ["" if isinstance(cell, Spanned) else cell for cell in header.cells]
    if isinstance(source.tally, individuals.Roster):
        source.tally.gather(header, table.sample, _own_rows(table.body, header, len(names)))
        return
    is_personal = bool(individuals.telling_names([*names, *header.hidden], table.sample))
    fields, config = choice.fields, source.config
    if fields != (wanted := config.text_fields):
        source.note_fields(names, name)
        pair = [names[at] for at in faq.columns(names) or ()]
        is_half_a_pair = any(same_name(each, field) for each in pair for field in fields)
        if is_half_a_pair and not is_personal and not individuals.personal_columns(names, table.sample):
            fields = tuple(pair)
        has_the_id = find_field(names, config.id_field, header.place)
        config = replace(config, text_field=fields, id_field=has_the_id or "id")
        source = replace(source, config=config)
        if len(fields) < len(wanted) and fields != (DEFAULT_TEXT_FIELD,) and not is_half_a_pair:
            source.tally.unread.append(f"{name} has only {listed(fields)} of the text fields, so only that was read")
    text_fields, id_field = source.fields(names, header.place)
    columns = [names.index(each) for each in text_fields]
    named = max(at for at, each in enumerate(names) if each) + 1
    body = _own_rows(table.body, header, named)
    if sheet is None:
        body = delimited.uncut(body, named if named - 1 in columns else len(names), len(names), source)
    if len(columns) > 1 and not faq.columns(text_fields) and not _is_prose(table.sample, columns):
        # What stands above a table of individuals may name one.
        above = [] if is_personal else [row for row in table.above if len(row.filled) <= 2 and len(row.filled) < named]
        table = table._replace(above=above, body=body)
        title = "" if is_personal else statements.title_of(table) or statements.title_from(source.name, sheet or "")
        yield from statements.records(table, title, source, columns, names.index(id_field) if id_field else None)
        return
    for row in body:
        cells = {each: row.cell(names.index(each)) for each in (*text_fields, id_field) if each}
        own = {each: "" if isinstance(cell, Spanned) else cell for each, cell in cells.items()}
        yield from source.records(own, row.place)


def _is_below_a_header(head: Sequence[Row], at: int) -> bool:
    """Whether the word is only a value, as `text` is in a column of types."""
    size = len(head[at].filled)
    headers = (row for row in head[:at] if tables.could_be_names(row) and not any(map(tables.is_value, row.filled)))
    return size > 2 and any(len(row.filled) == size for row in itertools.islice(headers, 1))


def _own_rows(rows: Iterator[Row], header: Row, named: int) -> Iterator[Row]:
    """Without a repeated header, or a table of individuals that stands below and has other columns."""
    is_own, last, has_a_title = True, header, False
    for row in rows:
        if row.cells[:named] == header.cells[:named]:
            is_own = True
            continue
        if (row.is_below_a_gap or has_a_title) and individuals.names_a_person(row.filled):
            is_own = is_own and not tables.begins_a_table(row, last, has_a_title)
        last, has_a_title = row, len(row.filled) == 1
        if is_own:
            yield row


def _is_prose(rows: Sequence[Row], columns: Sequence[int]) -> bool:
    """Whether the columns are titles and then a text, and not the values of a table."""
    *first, last = ([cell for row in rows if (cell := row.cell(at).strip())] for at in columns)
    if any(2 * sum(map(tables.is_value, cells)) > len(cells) for cells in first):
        return False
    return 2 * sum(len(cell) > _LONGEST_VALUE or is_finished(cell) for cell in last) >= max(len(rows), 1)
