"""The corpus quiz, put to a causal or a masked model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from datagen.quiz import quartets
from datagen.quiz.items import FORMATS, GAP, RECALL, Item, asked
from mdlm.causal import choices
from workflows.data.dataset import Dataset
from workflows.data.passages import Holds
from workflows.evaluate.evaluator import Evaluator, Request, Row
from workflows.evaluate.quiz_items import TRAINED, Question, make_quiz
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import CEILING, QUIZ
from workflows.store.records import QuizRecord, Scoring
from workflows.trials.names import BASE

_LABELS = ("id", "quartet", "block", "half", "passage_id", "doc_id", "source", "passages", "format", "gap", "kind")
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in (*_LABELS, "question")),
        ("choices", pa.list_(pa.string())),
        ("logprobs", pa.list_(pa.float64())),
        *((name, pa.int32()) for name in ("answer", "picked")),
        ("correct", pa.bool_()),
    ]
)


@dataclass(frozen=True)
class QuizEvaluator(Evaluator):
    """A part is a block, so that it holds whole quartets, and a passage's items share its beginning."""

    record: QuizRecord | None = None  # the ceiling has none
    scores_base_too = True

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        if not (data := request.data) or not (most := request.config.quiz_passages):
            return []
        model, dataset, trained = request.model, data.dataset, data.trained_passages()
        return data.planned(lambda: of_dataset(model, dataset, trained(), most))

    def is_for(self, trial: str) -> bool:
        return self.name != CEILING or trial == BASE

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        options = [encoded(model.ref, row) for row in rows]
        return [graded(rows, model.ref.likelihoods(model, options, shares_little=True))]

    def added_to(self, scoring: Scoring) -> Scoring:
        return replace(super().added_to(scoring), quiz=self.record or scoring.quiz)


def of_dataset(model: ModelRef, dataset: Dataset, trained: Holds | None, most: int) -> list[Evaluator]:
    """The quiz and its ceiling."""
    drops: Counter[str] = Counter()

    def tokens(row: Row) -> int:
        return max(map(len, encoded(model, row)))

    def fits(item: Item) -> bool:
        rows = (_row(item, form, is_open) for form in FORMATS for is_open in (False, True))
        return all(list(usable([row], tokens, model.context, drops)) for row in rows)

    blocks, record = make_quiz(dataset, trained, most, fits)
    shown = [block for block in blocks if block[0].passages == TRAINED] or blocks
    return [
        QuizEvaluator(QUIZ, _parts(blocks, False), record, drops=dict(drops)),
        QuizEvaluator(CEILING, _parts(shown, True)),
    ]


def encoded(model: ModelRef, row: Row) -> list[Any]:
    """An example or a canvas for each option."""
    key, before, after, in_view = row.get("id", ""), row["before"], row["after"], row["in_view"]
    if row["format"] == RECALL or model.family == "masked":
        return model.in_gap(key, in_view + before, row["choices"], after)
    return model.after_prompt(key, in_view + asked((before + GAP + after).strip()), row["choices"], chat=True)


def graded(rows: Sequence[Row], scores: Sequence[Sequence[float]]) -> pa.Table:
    choices.require_numbers(each for own in scores for each in own)
    together, picks = defaultdict(list), dict[int, int]()
    for at, row in enumerate(rows):
        together[row["quartet"], row["format"]].append(at)
    for places in together.values():
        picks |= zip(places, quartets.centred_picks([scores[at] for at in places]), strict=True)
    answered = [
        row | {"logprobs": scores[at], "picked": picks[at], "correct": picks[at] == row["answer"]}
        for at, row in enumerate(rows)
    ]
    return pa.Table.from_pylist(answered, schema=_SCHEMA)


def _row(item: Item, form: str, is_open: bool) -> Row:
    cloze = item.in_passage if form == RECALL else item.in_sentence
    in_view = f"{item.source_text}\n\n" if is_open else ""
    return {"format": form, "choices": item.choices, "in_view": in_view, **cloze._asdict()}


def _parts(blocks: Sequence[Sequence[Question]], is_open: bool) -> list[list[Row]]:
    return [[each.labels | _row(each.item, form, is_open) for form in FORMATS for each in block] for block in blocks]
