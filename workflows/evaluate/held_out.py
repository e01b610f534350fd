"""Loss and filled blanks on a dataset's own held-out tasks."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from datagen.errors import UserError
from datagen.tasks.kinds import KINDS
from datagen.tasks.names import BLANK
from mdlm.causal.scoring import score
from workflows.configs.inference import SubsetOptions
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Request, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import HELD_OUT
from workflows.store.records import Metric

_ROWS_A_PART = 32


def _metric(name: str, task: str, column: str, **more: Any) -> Metric:
    return Metric(name, HELD_OUT, column, "passage_id", "Held-out tasks", {"task": task}, against=("plain",), **more)


class HeldOutEvaluator(Evaluator):
    metrics = (
        *(_metric(f"{task}_loss", task, "loss") for task in KINDS),
        _metric("blank_accuracy", BLANK, "correct", within="blanks", by=("blank_length", "length")),
        _metric("exact_match", BLANK, "exact_match"),
        _metric("format_validity", BLANK, "format_valid"),
    )

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        config, model, data = request.config, request.model, request.data
        if model.family != "causal" or not data or not (split := data.split):
            return []
        limit = model.token_limit(request.max_tokens)
        return [data.planned(functools.partial(cls.of, config, model, data.dataset, split, limit))]

    @classmethod
    def of(cls, config: SubsetOptions, model: ModelRef, dataset: Dataset, split: str, limit: int) -> Evaluator:
        def tokens(row: Row) -> int:
            return len(model.renderer.example(row["prompt"], row["completion"]))

        drops: Counter[str] = Counter()
        parts = []
        for task in KINDS:
            shuffled = shuffled_rows(dataset.parts(split), config.seed, task)
            rows = list(itertools.islice(usable(shuffled, tokens, limit, drops), config.limit))
            parts += in_parts(sorted(rows, key=tokens), _ROWS_A_PART)  # like lengths generate together
        if not parts:
            mend = "raise --max-tokens, or make shorter passages with --max-chars"
            raise UserError(f"no {split} row suits this model ({', '.join(drops)}); {mend}")
        return cls(HELD_OUT, parts, drops=dict(drops))

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        return [score(model.module, model.ref.renderer, rows)]
