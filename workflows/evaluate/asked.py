"""The free questions again, answered from the documents by the code of `anaume ask`: with the model, and by rule."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from datagen.answers import grade
from workflows.data.dataset import Dataset
from workflows.evaluate.evaluator import Data, Evaluator, Row
from workflows.evaluate.free_questions import MOST_PASSAGES
from workflows.models.loaded import LoadedModel
from workflows.store.kinds import through_ask
from workflows.terminal import say

if TYPE_CHECKING:  # a GPU host may lack the libraries of retrieval
    from datagen.answering.answer import Answer

_OF_THE_QUESTION = ("id", "benchmark", "group", "kind", "passages", "passage_id", "prompt")
_OF_THE_ANSWER = ("reply", "sentence", "source", "cited_passage_id", "rule_reply")  # null where it declines
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in (*_OF_THE_QUESTION, *_OF_THE_ANSWER)),
        ("answers", pa.list_(pa.string())),
        ("correct", pa.bool_()),
        ("rule_correct", pa.bool_()),
    ]
)


@dataclass(frozen=True)
class AskEvaluator(Evaluator):
    """Retrieval is the same for every model, so each row already has its shortlist."""

    scores_base_too = True

    @classmethod
    def beside(cls, closed_book: Sequence[Evaluator], data: Data | None) -> list["AskEvaluator"]:
        if not (data and closed_book and data.dataset.kind == "tasks"):
            return []
        parts = [each.parts for each in closed_book]
        found = data.planned(functools.partial(_with_shortlists, data.dataset, parts))
        if isinstance(found, str):
            say(f"warning: training is not compared with retrieval: {found}")
            return []
        return [cls(through_ask(each.name), own) for each, own in zip(closed_book, found, strict=True)]

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        from datagen.answering.answer import choose
        from workflows.ask.reader import read

        lists = [row["shortlist"] for row in rows]
        answered = [
            row
            | {"reply": own.answer, "sentence": own.sentence, "source": own.source, "cited_passage_id": own.passage_id}
            | {"correct": _is_right(own, row), "rule_reply": by_rule.answer, "rule_correct": _is_right(by_rule, row)}
            for row, own, by_rule in zip(
                rows, choose(lists, functools.partial(read, model)), choose(lists), strict=True
            )
        ]
        return [pa.Table.from_pylist(answered, schema=_SCHEMA)]


def _is_right(given: "Answer", row: Row) -> bool:
    if given.answer is None or not row["answers"]:
        return given.answer is None and not row["answers"]
    return grade(given.answer, row["answers"], row["prompt"], given.passage or "").right


def _with_shortlists(dataset: Dataset, evaluators: list[Sequence[list[Row]]]) -> list[list[list[Row]]] | str:
    """A string says why there can be none."""
    if dataset.manifest.counts["passages"] > MOST_PASSAGES:
        return f"the corpus has over {MOST_PASSAGES:,} passages; use `anaume ask --file`"
    try:
        from datagen.answering.ranking import shortlist
        from workflows.ask.stored import index_of

        index = index_of(dataset, stores=False)
        return [
            [[row | {"shortlist": shortlist(index, row["prompt"])} for row in part] for part in parts]
            for parts in evaluators
        ]
    except ImportError as error:
        return str(error)
