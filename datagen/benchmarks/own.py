"""A user's own questions: CSV, TSV, xlsx, JSON or Parquet, with the usual names for their columns."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from datagen.benchmarks import columns, free, records, tables
from datagen.benchmarks.columns import ALPHABETS, ANSWER, CHOICES, CONTEXT, NEEDED, QUESTION
from datagen.benchmarks.items import File, Flaw, Item, Unread, checked
from datagen.benchmarks.tables import Row, field_name, text_of, tidy
from datagen.errors import UserError

_LABEL = "[a-h0-9アイウエオ]"
_SEVERAL = re.compile(f"{_LABEL}(?:_?(?:[,、;/&|・_]|and|or|と)_?{_LABEL})+|[a-h]{{2,}}|[アイウエオ]{{2,}}")
_MOST_QUESTIONS = 100_000


class _Entry(NamedTuple):
    place: str
    question: str
    context: str
    labels: list[str]  # as the file names its choices
    options: list[str]
    answer: str
    counts_from_zero: bool  # may be so even beside choices that are numbered from 1


def read_own(file: File, encoding: str = "utf-8", style: str | None = None) -> Iterator[Item | Flaw | Unread]:
    """`style` is how answers are written; without it, the one way that fits every row of the file."""
    found: Iterable[tuple[str, dict[str, Any]]]
    if tables.suffix(file.name) in tables.SHEETS:
        found, sheets = [], tables.sheets(file, encoding, _is_header)
        _require_few(sum(map(len, sheets)), file)
        for rows in sheets:
            header, body = _header_and_body(rows)
            found += _records(header, body)
            above = rows[: rows.index(body[0])] if body else rows
            full = (
                row for row in above if sum(map(bool, row.cells)) >= tables.FEWEST_CELLS and not _is_header(row.cells)
            )
            if unread := next(full, None):
                yield Unread(unread.place)
        if not found:
            raise _without_questions(file, [row for rows in sheets for row in rows[:10]])
    elif tables.suffix(file.name) == ".parquet":
        found = records.parquet_rows(file.name, file.content, tables.MOST_BYTES)
    else:
        found = _unwrapped(records.json_values(file.name, tables.decoded(file, encoding)))
    named = [(place, _by_field(record)) for place, record in itertools.islice(found, _MOST_QUESTIONS + 1)]
    _require_few(len(named), file)
    if not any(_has_choices(*each) for each in named):
        yield from free.items_of(named)
        return
    entries = [_entry(*each) for each in named]
    answers = [_STYLES[style](entry) for entry in entries] if style else _fitting_answers(entries, file)
    for entry, answer in zip(entries, answers, strict=True):
        item = checked(entry.place, entry.question, [*entry.options], answer, entry.context)
        if item == Flaw("answer_out_of_range", entry.place) and _SEVERAL.fullmatch(field_name(entry.answer)):
            item = Flaw("several_answers", entry.place)
        yield item


def _require_few(rows: int, file: File) -> None:
    if rows > _MOST_QUESTIONS:
        raise UserError(f"{file.name} has over {_MOST_QUESTIONS:,} rows, the limit for one file; split it")


def _unwrapped(values: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """An object may hold the questions: as its one list of objects, or each under its id."""
    for place, value in records.objects(values):
        lists = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        if len(lists) == 1 and not columns.named(map(field_name, value), ANSWER):
            inner = lists[0]
        elif value and all(isinstance(each, dict) for each in value.values()):
            inner = list(value.values())
        else:
            yield place, value
            continue
        yield from records.objects((f"{place}, item {number}", each) for number, each in enumerate(inner, 1))


def _without_questions(file: File, rows: Sequence[Row]) -> UserError:
    fullest = max(rows, key=lambda row: sum(map(bool, row.cells)), default=None)
    if fullest and not _is_header(fullest.cells):
        return columns.lacking(fullest.cells, fullest.place)
    return UserError(f"{file.name} has no questions under a header row; {NEEDED}")


def _is_header(cells: list[str]) -> bool:
    names = [field_name(cell) for cell in cells if len(cell) < 100]
    return bool(columns.named(names, QUESTION) and columns.named(names, ANSWER))


def _header_and_body(rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    for at, row in enumerate(rows[: tables.HEADER_ROWS]):  # a title may stand above the header
        if _is_header(row.cells):
            header = [field_name(cell) for cell in row.cells]
            if twice := [name for name, count in Counter(header).items() if name and count > 1]:
                raise UserError(f"{row.place} has two columns named '{twice[0][:30]}'; rename one")
            return header, [each for each in rows[at + 1 :] if each.cells != row.cells]
    return _without_a_header(rows)


def _records(header: list[str], body: list[Row]) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, cells in body:
        if any(cells[len(header) :]):
            raise UserError(f"{place} has more cells than the header; put quotes around text that holds a separator")
        yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _without_a_header(rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    """MMLU's layout: the question, the choices, and the letter of the right one."""
    for at, row in enumerate(rows):
        cells = _trimmed(row.cells)
        if len(cells) >= tables.FEWEST_CELLS:
            letters = ALPHABETS[0][: len(cells) - 2]
            fits = field_name(cells[-1]) in ALPHABETS[0]
            if fits and cells[0].strip().isdecimal():
                raise UserError(f"{row.place} begins with a number, not a question; add a header row ({NEEDED})")
            return (["question", *letters, "answer"], [*rows[at:]]) if fits else ([], [])
    return [], []


def _by_field(record: dict[str, Any]) -> dict[str, Any]:
    return {field_name(name): value for name, value in record.items() if name.strip()}


def _has_choices(place: str, record: dict[str, Any]) -> bool:
    question, listed = (columns.only(record, role, place) for role in (QUESTION, CHOICES))
    others = {name: value for name, value in record.items() if name != question}
    return bool(record.get(listed) or columns.labelled(others, place)[0])


def _entry(place: str, record: dict[str, Any]) -> _Entry:
    question, context, listed = (columns.only(record, role, place) for role in (QUESTION, CONTEXT, CHOICES))
    answer = "".join(columns.named(record, ANSWER)[:1])
    choices = record.get(listed)
    if isinstance(choices, list) and all(isinstance(each, dict) and "label" in each for each in choices):
        choices = {str(each["label"]): each.get("text") for each in choices}
    elif isinstance(choices, dict) and all(isinstance(choices.get(each), list) for each in ("label", "text")):
        choices = dict(zip(map(str, choices["label"]), choices["text"], strict=False))  # as Hugging Face stores those
    if isinstance(choices, list):
        labels, options = ALPHABETS[0], [each.get("text") if isinstance(each, dict) else each for each in choices]
    else:
        others = {name: value for name, value in record.items() if name != question}
        labels, options = columns.labelled(choices if isinstance(choices, dict) else others, place)
    if question and answer and not labels:
        raise UserError(f"{place} has no choices, and other rows have; put free questions in a file of their own")
    if not (question and answer):
        raise columns.lacking(record, place)
    marked = record[answer] if isinstance(record[answer], list) else [record[answer]]
    truth = ",".join("" if isinstance(each, list | dict) else tidy(each) for each in marked)
    texts = [text_of(each, place) for each in options]
    # In a table, a question with fewer choices than the others leaves its last cells empty.
    texts = texts if isinstance(choices, list) else _trimmed(texts)
    passages = record[context] if isinstance(record.get(context), list) else [record.get(context)]
    asked, given = text_of(record[question], place), "\n".join(text_of(each, place) for each in passages)
    return _Entry(place, asked, given, labels, texts, truth, answer.endswith(("idx", "index", "label")))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _by_label(entry: _Entry) -> int | None:
    answer = re.sub(
        r"^(choice|option|選択肢?|[回解]答)_?\(?|^\(|[.)]$|\.0+(e\+?0+)?$|(?<=\d)番$", "", field_name(entry.answer)
    )
    labels = entry.labels[: len(entry.options)]
    return labels.index(answer) if answer in labels else None


def _by_text(entry: _Entry) -> int | None:
    return entry.options.index(entry.answer) if entry.answer in entry.options else None


_STYLES: dict[str, Callable[[_Entry], int | None]] = {
    "label": _by_label,
    "text": _by_text,
    "from-0": lambda entry: _by_label(entry._replace(labels=ALPHABETS[2])),
    "from-1": lambda entry: _by_label(entry._replace(labels=ALPHABETS[3])),
}


def _fitting_answers(entries: Sequence[_Entry], file: File) -> list[int | None]:
    styles = ["label", "text"]
    if not any(entry.labels[0].isdecimal() for entry in entries):
        styles += ["from-0", "from-1"]
    elif any(entry.counts_from_zero for entry in entries):
        styles += ["from-0"]
    readings = {style: [_STYLES[style](entry) for entry in entries] for style in styles}
    best = min(readings, key=lambda style: readings[style].count(None))
    for style, answers in readings.items():
        if None not in answers and answers != readings[best]:
            raise UserError(f"the answers in {file.name} can be read two ways; pass --answers {best} or {style}")
    return readings[best]
