"""The questions of a dataset, as its data report shows them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow.compute as pc

from datagen import keyed
from datagen.questions import refusals
from datagen.tasks.kinds.question import TEACHER_GAVE_NONE
from datagen.tasks.names import QUESTION
from workflows.store.location import Location

_PASSAGES, _QUESTIONS = 4, 8
_MEANINGS = refusals.MEANINGS | {TEACHER_GAVE_NONE: "the teacher wrote none, or none that passed the checks"}


class Asked(NamedTuple):
    source: str
    text: str
    questions: int
    rows: list[dict[str, Any]]  # the first few


class Unasked(NamedTuple):
    reason: str
    meaning: str
    passages: int
    samples: Sequence[str]


def asked(parts: Sequence[Location]) -> list[Asked]:
    """A few passages with their first questions, from the first of these parts that has any."""
    for part in parts:
        table = part.read_table().filter(pc.field("task") == QUESTION)
        if ids := sorted(pc.unique(table["passage_id"]).to_pylist(), key=keyed.digest)[:_PASSAGES]:
            each_passage = (table.filter(pc.field("passage_id") == each) for each in ids)
            firsts = ((len(own), own.sort_by("draw")[:_QUESTIONS].to_pylist()) for own in each_passage)
            return [Asked(rows[0]["source"], rows[0]["text"], count, rows) for count, rows in firsts]
    return []


def unasked(drops: Mapping[str, int], samples: Mapping[str, Sequence[str]]) -> list[Unasked]:
    """The passages that got no question, by reason and most first."""
    reasons = sorted(drops.keys() & _MEANINGS, key=lambda reason: (-drops[reason], reason))
    return [Unasked(each, _MEANINGS[each], drops[each], samples.get(each, [])) for each in reasons]
