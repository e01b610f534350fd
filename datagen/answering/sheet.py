"""A file of questions, with or without their answers, and how the answers given compare with those."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from datagen.answering.answer import Answer
from datagen.answers import declines, grade, holds
from datagen.benchmarks import columns, free, records, tables
from datagen.benchmarks.columns import ANSWER, QUESTION
from datagen.benchmarks.items import File, Item
from datagen.errors import UserError


class Query(NamedTuple):
    question: str
    answers: tuple[str, ...] | None = None  # empty where the documents do not say, and None where it is not known


def read_queries(file: File, encoding: str = "utf-8") -> list[Query]:
    suffix = tables.suffix(file.name)
    if suffix not in (".xlsx", ".parquet"):
        try:
            text = io.TextIOWrapper(io.BytesIO(file.content), encoding).read().removeprefix("\ufeff")
        except UnicodeError:
            raise UserError(f"{file.name} is not {encoding} text; name its --encoding, such as cp932") from None
    if suffix in tables.SHEETS:
        queries = [_query(*each) for each in _rows(file, encoding)]
    elif suffix in records.SUFFIXES:
        values = records.records(*file) if suffix == ".parquet" else records.json_values(file.name, text)
        queries = [_query(place, each if isinstance(each, dict) else {"question": each}) for place, each in values]
    else:
        queries = [Query(tables.tidy(each)) for each in text.splitlines()]
    if not (queries := [each for each in queries if each.question]):
        raise UserError(f"{file.name} has no questions; a table needs a column named 'question' or 質問")
    return queries


def score(queries: Sequence[Query], answers: Sequence[Answer]) -> str:
    """In words, and nothing if no answer is known. A source is right if the passage cited holds a known answer."""
    pairs, lines = list(zip(queries, answers, strict=True)), []
    if known := [(query.answers, given) for query, given in pairs if query.answers]:
        right = sum(grade(given.answer or "", each, given.question, given.passage or "").right for each, given in known)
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


def _rows(file: File, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for rows in tables.sheets(file, encoding, _is_header):
        at = next((at for at, row in enumerate(rows[: tables.HEADER_ROWS]) if _is_header(row.cells)), None)
        if at is None:
            if all(len(row.cells) == 1 for row in rows):
                yield from ((place, {"question": cells[0]}) for place, cells in rows)
            continue
        header = rows[at].cells
        for place, cells in (row for row in rows[at + 1 :] if row.cells != header):
            if any(cells[len(header) :]):
                raise UserError(f"{place} has more cells than the header; put quotes around text with a separator")
            yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _is_header(cells: list[str]) -> bool:
    return bool(columns.named([tables.field_name(cell) for cell in cells if len(cell) < 100], QUESTION))


def _query(place: str, record: dict[str, Any]) -> Query:
    named = {tables.field_name(name): value for name, value in record.items() if name.strip()}
    if not (question := columns.only(named, QUESTION, place)):
        raise UserError(f"{place} has no field named 'question' or 質問")
    if columns.named(named, ANSWER) and isinstance(item := free.item_of(place, named), Item):
        return Query(item.question, tuple(each for each in item.references if not declines(each)))
    return Query(tables.text_of(named[question], place))
