"""A user's own questions: CSV, TSV, xlsx or JSON Lines, with the usual names for their columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from datagen.benchmarks import tables
from datagen.benchmarks.items import LETTERS, File, Flaw, Item, Unread, checked
from datagen.benchmarks.tables import Row, field_name, tidy
from datagen.errors import UserError
from datagen.spreadsheets import Formatted

_QUESTION = ("question", "問題", "問題文", "質問", "設問")
_CONTEXT = ("context", "文脈", "本文")
_CHOICES = ("choices", "options", "選択肢")
_ANSWER = ("answer", "correct_answer", "answer_idx", "answer_index", "正解", "正答", "答え", "解答", "label")
_CHOICE_COLUMN = re.compile(r"(?:(?:choice|option|選択肢)_?)?([a-z]|\d{1,2}|[アイウエオカキクケコ])")
_ALPHABETS = (list(LETTERS.lower()), list("アイウエオカキクケコ"), *([str(n) for n in range(at, 99)] for at in (0, 1)))
_LABEL = "[a-h0-9アイウエオ]"
_SEVERAL = re.compile(f"{_LABEL}(?:_?(?:[,、;/&|・_]|and|or|と)_?{_LABEL})+|[a-h]{{2,}}|[アイウエオ]{{2,}}")
_NAMES = "it needs 'question', 'answer', and 'A', 'B', … or a list 'choices'"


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
    if tables.suffix(file.name) in tables.SHEETS:
        records: list[tuple[str, dict[str, Any]]] = []
        for rows in tables.sheets(file, encoding):
            header, body = _header_and_body(rows)
            records += _records(header, body)
            above = rows[: rows.index(body[0])] if body else rows
            full = [row for row in above if sum(map(bool, row.cells)) >= tables.FEWEST_CELLS and not _is_header(row)]
            if full:
                yield Unread(full[0].place)
        if not records:
            raise UserError(f"{file.name} has no questions under a header row; {_NAMES}")
    else:
        records = list(tables.json_lines(file, encoding))
    entries = [_entry(place, record) for place, record in records]
    answers = [_STYLES[style](entry) for entry in entries] if style else _fitting_answers(entries, file)
    for entry, answer in zip(entries, answers, strict=True):
        item = checked(entry.place, entry.question, [*entry.options], answer, entry.context)
        if item == Flaw("answer_out_of_range", entry.place) and _SEVERAL.fullmatch(field_name(entry.answer)):
            item = Flaw("several_answers", entry.place)
        yield item


def _is_header(row: Row) -> bool:
    names = {field_name(cell) for cell in row.cells}
    return bool(names & set(_QUESTION) and names & set(_ANSWER))


def _header_and_body(rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    for at, row in enumerate(rows):  # a title may stand above the header
        if _is_header(row):
            header = [field_name(cell) for cell in row.cells]
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise UserError(f"{row.place} has two columns named '{twice[0]}'; rename one")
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
            letters = _ALPHABETS[0][: len(cells) - 2]
            fits = field_name(cells[-1]) in _ALPHABETS[0]
            if fits and cells[0].strip().isdecimal():
                raise UserError(f"{row.place} begins with a number, not a question; add a header row ({_NAMES})")
            return (["question", *letters, "answer"], [*rows[at:]]) if fits else ([], [])
    return [], []


def _entry(place: str, record: dict[str, Any]) -> _Entry:
    record = {field_name(name): value for name, value in record.items() if name.strip()}
    question, context, listed = (_only(record, names, place) for names in (_QUESTION, _CONTEXT, _CHOICES))
    answer = next((name for name in _ANSWER if name in record), "")  # some sets give it both as text and as a letter
    choices = record.get(listed)
    if isinstance(choices, list) and all(isinstance(each, dict) and "label" in each for each in choices):
        choices = {str(each["label"]): each.get("text") for each in choices}
    if isinstance(choices, list):
        labels, options = _ALPHABETS[0], [each.get("text") if isinstance(each, dict) else each for each in choices]
    else:
        labels, options = _labelled(choices if isinstance(choices, dict) else record, place)
    if not (question and answer and labels):
        raise UserError(f"{place} has the fields {', '.join(filter(None, record))}; {_NAMES}")
    truth = ",".join(map(tidy, record[answer])) if isinstance(record[answer], list) else tidy(record[answer])
    texts = [_text(each, place) for each in options]
    # In a table, a question with fewer choices than the others leaves its last cells empty.
    texts = texts if isinstance(choices, list) else _trimmed(texts)
    passages = record[context] if isinstance(record.get(context), list) else [record.get(context)]
    asked, given = _text(record[question], place), "\n".join(_text(each, place) for each in passages)
    return _Entry(place, asked, given, labels, texts, truth, answer in ("answer_idx", "answer_index", "label"))


def _only(record: dict[str, Any], names: Sequence[str], place: str) -> str:
    present = [name for name in names if name in record]
    if len(present) > 1:
        raise UserError(f"{place} has both '{present[0]}' and '{present[1]}'; rename the one that is not to be read")
    return "".join(present)


def _text(value: object, place: str) -> str:
    if isinstance(value, list | dict):
        raise UserError(f"{place} has a JSON {type(value).__name__} where a question or a choice needs text")
    if isinstance(value, Formatted):
        raise UserError(f"{place} stores {value} but shows it in a format; type it as text, or save the sheet as CSV")
    return tidy(value)


def _labelled(record: dict[str, Any], place: str) -> tuple[list[str], list[Any]]:
    matches = ((_CHOICE_COLUMN.fullmatch(field_name(name)), value) for name, value in record.items())
    columns = {match[1]: value for match, value in matches if match}
    fitting = [each for each in _ALPHABETS if each[0] in columns and len(columns.keys() & set(each)) > 1]
    if not fitting:
        return [], []
    alphabet = fitting[0]
    if other := [each[0] for each in fitting if each[0] not in alphabet]:
        raise UserError(f"{place} has choices from '{alphabet[0]}' and from '{other[0]}'; rename those that are not")
    labels = alphabet[: max(map(alphabet.index, columns.keys() & set(alphabet))) + 1]
    return labels, [columns.get(label) for label in labels]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _by_label(entry: _Entry) -> int | None:
    answer = re.sub(r"^(choice|option|選択肢)_?|^\(|[.)]$|\.0$", "", field_name(entry.answer))
    labels = entry.labels[: len(entry.options)]
    return labels.index(answer) if answer in labels else None


def _by_text(entry: _Entry) -> int | None:
    return entry.options.index(entry.answer) if entry.answer in entry.options else None


_STYLES: dict[str, Callable[[_Entry], int | None]] = {
    "label": _by_label,
    "text": _by_text,
    "from-0": lambda entry: _by_label(entry._replace(labels=_ALPHABETS[2])),
    "from-1": lambda entry: _by_label(entry._replace(labels=_ALPHABETS[3])),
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
