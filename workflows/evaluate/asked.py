"""The free questions again, answered from the documents by the code of `anaume ask`: with the model, and by rule."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from workflows.data.dataset import Dataset
from workflows.evaluate.evaluator import Evaluator, Request, Row
from workflows.evaluate.free_questions import MOST_PASSAGES, Library
from workflows.models.served import ServedModel
from workflows.store.kinds import through_ask
from workflows.terminal import say

if TYPE_CHECKING:
    from datagen.answering.answer import Answer
    from workflows.models.loaded import LoadedModel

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
    def beside(cls, closed_book: Sequence[Evaluator], request: Request, library: Library) -> list["AskEvaluator"]:
        if not ((data := request.data) and closed_book and data.dataset.kind == "tasks"):
            return []
        parts, is_served = [each.parts for each in closed_book], isinstance(request.model, ServedModel)
        found = data.planned(functools.partial(_with_shortlists, data.dataset, parts, library, is_served))
        if isinstance(found, str):
            say(f"warning: training is not compared with retrieval: {found}")
            return []
        return [cls(through_ask(each.name), own) for each, own in zip(closed_book, found, strict=True)]

    def score(self, model: "LoadedModel | ServedModel", rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        from datagen.answering.answer import choose  # a GPU host may lack the libraries of retrieval
        from datagen.answering.sheet import is_right

        found = [row["shortlist"] for row in rows]
        lists = [each.shortlist for each in found] if isinstance(model, ServedModel) else found
        with_rules = choose(lists)
        with_model: Sequence[Answer | None]
        if isinstance(model, ServedModel):
            from workflows.ask import served

            with_model = served.answers(model, found, with_rules)
        else:
            from workflows.ask.reader import read

            with_model = choose(lists, functools.partial(read, model))
        answered = []
        for row, own, by_rule in zip(rows, with_model, with_rules, strict=True):
            if own is None:  # a server's failure is no answer of its model
                continue
            cited = {"sentence": own.sentence, "source": own.source, "cited_passage_id": own.passage_id}
            replies = {"reply": own.answer, "rule_reply": by_rule.answer}
            grades = {"correct": is_right(own, row["answers"]), "rule_correct": is_right(by_rule, row["answers"])}
            answered.append(row | cited | replies | grades)
        return [pa.Table.from_pylist(answered, schema=_SCHEMA)]


def _with_shortlists(
    dataset: Dataset, evaluators: list[Sequence[list[Row]]], library: Library, is_served: bool
) -> list[list[list[Row]]] | str:
    """A string says why there can be none."""
    if dataset.manifest.counts["passages"] > MOST_PASSAGES:
        return f"the corpus has over {MOST_PASSAGES:,} passages; use `anaume ask --file`"
    try:
        from datagen.answering.ranking import shortlist
        from workflows.ask.served import view_of

        index, look_up = library.index_of(dataset), view_of if is_served else shortlist
        return [
            [[row | {"shortlist": look_up(index, row["prompt"])} for row in part] for part in parts]
            for parts in evaluators
        ]
    except ImportError as error:
        return str(error)
