"""CSV, TSV and xlsx: the columns that are chosen, or else each table whole, unless its rows are individuals."""

import itertools
from collections.abc import Iterator

from datagen import spreadsheets
from datagen.corpus.document import Record
from datagen.corpus.readers.sheets import chosen, delimited, individuals, statements, tables
from datagen.corpus.readers.sheets.rows import Row
from datagen.corpus.readers.sheets.tables import Table
from datagen.corpus.readers.source import Source, find_field, listed

_MOST_PASSED = 1000  # rows of a table, in search of a table of individuals below it


def read_delimited(source: Source) -> Iterator[Record]:
    yield from _read(delimited.rows(source), source, source.name)


def read_workbook(source: Source) -> Iterator[Record]:
    from datagen.corpus.readers.sheets.workbook import Sheet  # and with it lxml, which a GPU host may lack

    sheets = [Sheet(source.name, each) for each in spreadsheets.worksheets(source.stream, source.name, rich_text=True)]
    visible, tally = [sheet for sheet in sheets if not sheet.is_hidden], source.tally
    for sheet in sheets:
        if sheet.is_hidden:
            tally.note("hidden", "")
            tally.unread.append(f"{sheet.name} is hidden, and was left out")
    has_fields = [bool(chosen.choice_in(tables.head_of(sheet.rows()), source.config.text_fields)) for sheet in visible]
    for sheet, has_own in zip(visible, has_fields, strict=True):
        head = tables.head_of(rows := sheet.rows())
        if head and any(has_fields) and not has_own and not isinstance(tally, individuals.Roster):
            tally.note("table_without_the_text_field", sheet.name.rpartition("/")[2])
            if len(head) > 1:
                tally.unread.append(f"{sheet.name} lacks the text field that another sheet has, and was left out")
            continue
        left_out = sheet.left_out
        left_out["hidden column(s)"] = max([len(row.hidden) for row in head], default=0)
        if counts := ", ".join(f"{count:,} {what}" for what, count in (+left_out).items()):
            tally.unread.append(f"{sheet.name}: left out {counts}")
        individual = tally.drops["table_of_individuals"]
        # A sheet that is named after a person goes by its number.
        place = f"sheet={sheets.index(sheet) + 1 if statements.names_a_person(sheet.title) else sheet.title}"
        records = _read(itertools.chain(head, rows), source, sheet.name, sheet.title, len(visible) > 1)
        yield from (each._replace(place=place) for each in records)
        sheet.count_omissions(tally)
        if not any(has_fields) and tally.drops["table_of_individuals"] == individual:  # whom a text box may name
            records = statements.text_boxes(sheet.text_boxes, statements.title_from(source.name, sheet.title))
            yield from (each._replace(place=place) for each in records)


def _read(
    rows: Iterator[Row], source: Source, name: str, sheet: str | None = None, is_one_of_several: bool = False
) -> Iterator[Record]:
    """`name` is what messages call the sheet. CSV has no `sheet`."""
    head = tables.head_of(rows)
    if choice := chosen.choice_in(head, source.config.text_fields):
        yield from chosen.records(head, rows, choice, source, name, sheet)
        return
    for table in tables.tables_of(itertools.chain(head, rows)):
        columns = _columns_to_read(table, source, name)
        if isinstance(source.tally, individuals.Roster):
            if columns is None and table.header:
                source.tally.gather_names(table.header[-1], table.sample, table.body)
            if sum(1 for _ in itertools.islice(table.body, _MOST_PASSED + 1)) > _MOST_PASSED:
                return
            continue
        if columns is None:
            continue
        names = table.names
        if not table.sample:
            source.tally.note("heading", "")  # a header with nothing below it
        if names and sheet is None:
            table = table._replace(body=delimited.uncut(table.body, len(names), len(names), source))
        title = statements.title_of(table) or statements.title_from(source.name, sheet or "")
        if is_one_of_several and (own := statements.title_from("", sheet or "")) not in title:
            title = f"{title} {own}"  # sheets for 個人 and 法人 often have one title
        id_field = find_field(names, source.config.id_field, name)
        yield from statements.records(table, title, source, columns, names.index(id_field) if id_field else None)


def _columns_to_read(table: Table, source: Source, name: str) -> list[int] | None:
    """None for a table of individuals, and an empty list for all columns. What is left out is named, never quoted."""
    names, sample = table.names, table.sample
    if not names and all(len(row.filled) == 1 for row in sample):  # one column, whose first cell may name it
        telling = individuals.telling_names([row.filled[0] for row in (*table.above, *sample[:2])], [])
    else:
        top = table.header[-1] if table.header else sample[0]  # a survey's long questions do not pass for a header
        telling = individuals.telling_names([*names, *top.hidden], sample)
        if not telling and (len(table.header) > 1 or (not names and len(top.filled) > 2)):
            telling = individuals.telling_names(top.cells, sample)
    personal = [] if telling else individuals.personal_columns(names, sample)
    staff = [at for at in personal if at < len(names) and individuals.is_staff(names[at])]
    is_a_form = not telling and individuals.is_a_persons_form([*table.above, *table.header, *sample])
    is_left_out = bool(telling) or personal != staff or is_a_form
    # What was taken for the header may be one more person.
    is_header_safe = not is_left_out or (telling and not individuals.personal_columns([], table.header[:1]))
    source.note_fields(names if is_header_safe else [], name)
    if not is_left_out:
        if staff:
            left_out = listed([names[at] for at in staff])
            source.tally.unread.append(f"{name}: left out the people's names in {left_out}; --text-field reads them")
        return [at for at in range(len(names)) if at not in staff] if staff else []
    if is_header_safe and names:
        sign, remedy = f"it has {listed(telling)}", f"name the columns with --text-field, from: {listed(names)}"
    else:
        sign = f"see column {personal[0] + 1}" if personal else "it has a person's details"
        remedy = "name the columns with --text-field, by a header row"
    source.tally.note("table_of_individuals", "")
    source.tally.unread.append(
        f"{name} was left out, since its rows seem to be individuals ({sign}); to read it, {remedy}"
    )
    return None
