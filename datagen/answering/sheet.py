"""A file of questions, with or without their answers, and how the answers given compare with those."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from datagen.answering.answer import Answer
from datagen.answers import declines, grade, holds
from datagen.benchmarks import columns, free, records, tables
from datagen.benchmarks.columns import ANSWER, CHOICES, QUESTION
from datagen.benchmarks.items import File, Item
from datagen.benchmarks.tables import HEADER_ROWS
from datagen.errors import UserError

_SEPARATOR = re.compile(r";|(?<!\d),|,(?!\d{3})")  # and not the comma of 1,000


class Query(NamedTuple):
    question: str
    answers: tuple[str, ...] | None = None  # empty where the documents do not say, and None where it is not known


def read_queries(file: File, encoding: str = "utf-8") -> list[Query]:
    suffix = tables.suffix(file.name)
    text = "" if suffix in (".xlsx", ".parquet") else _decoded(file, encoding)
    lines = text.split("\n")
    if suffix in records.SUFFIXES:
        values = records.records(*file) if suffix == ".parquet" else records.json_values(file.name, text)
        queries = [_query(place, each if isinstance(each, dict) else {"question": each}) for place, each in values]
    elif suffix in tables.SHEETS or any("\t" in each and _is_header(each.split("\t")) for each in lines[:HEADER_ROWS]):
        queries = [_query(*each) for each in _rows(file, encoding)]  # Excel saves a table with tabs as .txt
    else:
        queries = [Query(tables.tidy(each)) for each in lines]
    if not (queries := [each for each in queries if each.question]):
        raise UserError(f"{file.name} has no questions; a table needs a column named 'question' or 質問")
    return queries


def is_right(given: Answer, answers: Sequence[str]) -> bool:
    """Declining is right where there is no answer, or where the answer is that the documents do not say."""
    stated = _stated(answers)
    if given.answer is None or not stated:
        return given.answer is None and not stated
    return grade(given.answer, stated, given.question, given.passage or "").right


def score(queries: Sequence[Query], answers: Sequence[Answer]) -> str:
    """In words, and nothing if no answer is known. A source is right if the passage cited holds a known answer."""
    pairs, lines = list(zip(queries, answers, strict=True)), []
    if known := [(query.answers, given) for query, given in pairs if query.answers]:
        right = sum(is_right(given, each) for each, given in known)
        declined = sum(given.answer is None for _, given in known)
        sourced = sum(any(holds(given.passage or "", one) for one in each) for each, given in known)
        counts = {"right": right, "wrong": len(known) - right - declined, "declined": declined, "right source": sourced}
        lines.append(_shares("with an answer", len(known), counts))
    if unsaid := [given.answer is None for query, given in pairs if query.answers == ()]:
        counts = {"declined": sum(unsaid), "answered wrongly": len(unsaid) - sum(unsaid)}
        lines.append(_shares("that the documents do not answer", len(unsaid), counts))
    return "\n".join(lines)


def _shares(which: str, total: int, counts: dict[str, int]) -> str:
    shares = ", ".join(f"{name} {count:,} ({count / total:.0%})" for name, count in counts.items())
    return f"{total:,} question(s) {which}: {shares}"


def _stated(answers: Sequence[str]) -> tuple[str, ...]:
    return tuple(each for each in answers if not declines(each))


def _decoded(file: File, encoding: str) -> str:
    try:
        return tables.decoded(file, encoding)
    except UserError:  # whose remedy is a flag of other commands
        raise UserError(
            f"{file.name} is not {encoding} text; name its --encoding, such as cp932 or utf-16, or save it as xlsx"
        ) from None


def _rows(file: File, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those under a header. Only in a file without any is a single column taken for questions, and not for notes."""
    sheets = tables.sheets(file, encoding, _is_header)
    headed = [(rows, at) for rows in sheets if (at := _header_at(rows)) is not None]
    for rows, at in headed:
        header = rows[at].cells
        if twice := [name for name, count in Counter(header).items() if count > 1 and _is_read(name)]:
            raise UserError(f"{rows[at].place} has two columns named '{twice[0]}'; rename one")
        for place, cells in (row for row in rows[at + 1 :] if row.cells != header):
            if any(cells[len(header) :]):
                raise UserError(f"{place} has more cells than the header; put quotes around text with a separator")
            yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    for rows in () if headed else sheets:
        lines = [(place, cells[0].rstrip(",;")) for place, cells in rows]  # no header has told the separator
        if not any(any(row.cells[1:]) for row in rows) and not all(
            _SEPARATOR.search(text) for _, text in lines if text
        ):
            yield from ((place, {"question": text}) for place, text in lines)


def _header_at(rows: Sequence[tables.Row]) -> int | None:
    return next((at for at, row in enumerate(rows[:HEADER_ROWS]) if _is_header(row.cells)), None)


def _is_read(name: str) -> bool:
    return any(columns.named([tables.field_name(name)], role) for role in (QUESTION, ANSWER))


def _is_header(cells: list[str]) -> bool:
    return bool(columns.named([tables.field_name(cell) for cell in cells if len(cell) < 100], QUESTION))


def _query(place: str, record: dict[str, Any]) -> Query:
    named = {tables.field_name(name): value for name, value in record.items() if name.strip()}
    if not (question := columns.only(named, QUESTION, place)):
        raise UserError(f"{place} has no field named 'question' or 質問")
    has_choices = columns.named(named, CHOICES) or columns.labelled(named, place)[0]  # then its answer is a label
    if columns.named(named, ANSWER) and not has_choices and isinstance(item := free.item_of(place, named), Item):
        return Query(item.question, _stated(item.references))
    return Query(tables.text_of(named[question], place))
