"""A user's own questions: CSV, TSV, xlsx or JSON Lines, with the usual names for their columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from datagen.benchmarks import tables
from datagen.benchmarks.items import LETTERS, File, Flaw, Item, checked
from datagen.benchmarks.tables import Row, field_name, tidy
from datagen.errors import UserError

_QUESTION = ("question", "問題", "問題文", "質問", "設問")
_CONTEXT = ("context", "文脈", "本文")
_CHOICES = ("choices", "options", "選択肢")
_ANSWER = ("answer", "correct_answer", "answer_idx", "answer_index", "label", "正解", "正答", "答え", "解答")
_CHOICE_COLUMN = re.compile(r"(?:(?:choice|option|選択肢)_?)?([a-z]|\d{1,2}|[アイウエオカキクケコ])")
_ALPHABETS = (list(LETTERS.lower()), list("アイウエオカキクケコ"), *([str(n) for n in range(at, 99)] for at in (0, 1)))
_SEVERAL = re.compile(r"\w(?:_?(?:[,、;/&|・_]|and|or|と)_?\w)+|[a-h]{2,}|[アイウエオ]{2,}")
_NAMES = "it needs 'question', 'answer', and 'A', 'B', … or a list 'choices'"


class _Entry(NamedTuple):
    place: str
    question: str
    context: str
    labels: list[str]  # as the file names its choices
    options: list[str]
    answer: str
    counts_from_zero: bool  # as numbers do beside a list, and under the names that say so


def read_own(file: File, encoding: str = "utf-8", style: str | None = None) -> Iterator[Item | Flaw]:
    """`style` is how answers are written; without it, the one way that fits every row of the file."""
    if tables.suffix(file.name) in tables.SHEETS:
        records = [record for rows in tables.sheets(file, encoding) for record in _records(rows)]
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


def _records(rows: Sequence[Row]) -> Iterator[tuple[str, dict[str, Any]]]:
    for at, row in enumerate(rows):  # a title may stand above the header
        header = [field_name(cell) for cell in row.cells]
        if set(header) & set(_QUESTION) and set(header) & set(_ANSWER):
            body = [each for each in rows[at + 1 :] if each.cells != row.cells]
            break
    else:
        header, body = _without_a_header(rows)
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UserError(f"{row.place} has two columns named '{twice[0]}'; rename one")
    for place, cells in body:
        if any(cells[len(header) :]):
            raise UserError(f"{place} has more cells than the header; put quotes around text that holds a separator")
        yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _without_a_header(rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    """MMLU's layout: the question, the choices, and the letter of the right one."""
    for at, row in enumerate(rows):
        cells = _trimmed(row.cells)
        if len(cells) > 1:
            letters = _ALPHABETS[0][: len(cells) - 2]
            fits = len(letters) > 1 and field_name(cells[-1]) in letters
            return (["question", *letters, "answer"], [*rows[at:]]) if fits else ([], [])
    return [], []


def _entry(place: str, record: dict[str, Any]) -> _Entry:
    record = {field_name(name): value for name, value in record.items() if name.strip()}
    question, context, listed, answer = (_find(record, names) for names in (_QUESTION, _CONTEXT, _CHOICES, _ANSWER))
    choices = record.get(listed)
    if isinstance(choices, list):
        labels, options = _ALPHABETS[0], [each.get("text") if isinstance(each, dict) else each for each in choices]
    else:
        labels, options = _labelled(choices if isinstance(choices, dict) else record)
    if not (question and answer and labels):
        raise UserError(f"{place} has the fields {', '.join(filter(None, record))}; {_NAMES}")
    truth = ",".join(map(tidy, record[answer])) if isinstance(record[answer], list) else tidy(record[answer])
    texts = [tidy(each) for each in options]
    # In a table, a question with fewer choices than the others leaves its last cells empty.
    texts = texts if isinstance(choices, list) else _trimmed(texts)
    from_zero = isinstance(choices, list) or answer in ("answer_idx", "answer_index", "label")
    return _Entry(place, tidy(record[question]), tidy(record.get(context)), labels, texts, truth, from_zero)


def _find(record: dict[str, Any], names: Sequence[str]) -> str:
    return next((name for name in names if name in record), "")


def _labelled(record: dict[str, Any]) -> tuple[list[str], list[Any]]:
    matches = ((_CHOICE_COLUMN.fullmatch(field_name(name)), value) for name, value in record.items())
    columns = {match[1]: value for match, value in matches if match}
    for alphabet in _ALPHABETS:
        if alphabet[0] in columns and len(present := columns.keys() & set(alphabet)) > 1:
            labels = alphabet[: max(map(alphabet.index, present)) + 1]
            return labels, [columns.get(label) for label in labels]
    return [], []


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
    if any(entry.counts_from_zero for entry in entries) and not any("0" in entry.labels for entry in entries):
        styles += ["from-0"]
    elif not any(entry.labels[0].isdecimal() for entry in entries):
        styles += ["from-0", "from-1"]
    readings = {style: [_STYLES[style](entry) for entry in entries] for style in styles}
    best = min(readings, key=lambda style: readings[style].count(None))
    for style, answers in readings.items():
        if None not in answers and answers != readings[best]:
            raise UserError(f"the answers in {file.name} can be read two ways; pass --answers {best} or {style}")
    return readings[best]
