"""The rows of a user's own benchmark that has no choices: a question, and its `answer` or a list `answers`."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from datagen.benchmarks import columns
from datagen.benchmarks.columns import ALPHABETS, ANSWER, CONTEXT, QUESTION
from datagen.benchmarks.items import Flaw, Item, checked_free
from datagen.benchmarks.tables import FEWEST_CELLS, field_name, text_of

Records = Sequence[tuple[str, dict[str, Any]]]  # each with its place, and its fields named by `field_name`
_LABELS = {label for alphabet in ALPHABETS for label in alphabet[:6]}


def items_of(records: Records) -> Iterator[Item | Flaw]:
    items = [item_of(*each) for each in records]
    answers = {field_name(text) for each in items if isinstance(each, Item) for text in each.references}
    # Answers such as A and 2 point at choices, in columns whose names are not known.
    if answers and answers <= _LABELS and len(records[0][1]) >= FEWEST_CELLS:
        raise columns.lacking(records[0][1], records[0][0])
    yield from items


def item_of(place: str, record: dict[str, Any]) -> Item | Flaw:
    question, context = (columns.only(record, role, place) for role in (QUESTION, CONTEXT))
    names = {*columns.named(record, ANSWER)[:1], *record.keys() & {"answers"}}
    if not (question and names):
        raise columns.lacking(record, place)
    # Where a table has both columns, a row may fill either.
    given = [record[name] for name in sorted(names) if record[name] not in (None, "")] or [""]
    references = [text_of(each, place) for value in given for each in _listed(value)]
    return checked_free(place, text_of(record[question], place), references, str(record.get(context) or ""))


def _listed(value: Any) -> list[Any]:
    """Also a list that a sheet holds as JSON, and SQuAD's answers, which have their `text` beside their position."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict) and "text" in value:
        value = value["text"]
    if not isinstance(value, list):
        return [value]
    return [each.get("text") if isinstance(each, dict) else each for each in value]
