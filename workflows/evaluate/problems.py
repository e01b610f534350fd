"""Replies to held-out problems: by an arm of Coconut at each number of thoughts, or by any other causal model."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from datagen.errors import UserError
from mdlm.causal import problems
from mdlm.coconut import scoring
from mdlm.coconut.framing import Framer
from workflows.configs import EvaluateCommand, SweepCommand
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Row, facts_of_rows, in_parts
from workflows.models import coconut
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import REASONED
from workflows.terminal import listed

_ROWS_A_PART = 128


@dataclass(frozen=True)
class ProblemEvaluator(Evaluator):
    thoughts: tuple[int, ...]  # the numbers to score, if not each stage's

    @classmethod
    def of(
        cls, config: EvaluateCommand | SweepCommand, model: ModelRef, dataset: Dataset, split: str, most: int | None
    ) -> "ProblemEvaluator":
        """`most` is the most thoughts of any trial, or None for a model that is no arm of Coconut."""
        limit, drops = model.token_limit(config.max_tokens), Counter[str]()
        shuffled = shuffled_rows(dataset.parts(split), config.seed)
        if most is None:
            found = usable(
                shuffled, lambda row: len(model.renderer.example(row["prompt"], row["completion"])), limit, drops
            )
            room, mend = f"{limit:,} tokens", "raise --max-tokens"
        else:
            most, framer = max((most, *config.thoughts)), Framer(model.tokenizer)
            found = usable(shuffled, lambda row: len(framer.problem(row)), limit - most - 2, drops)
            room, mend = f"{limit:,} tokens with {most:,} thoughts", "lower --thoughts, or raise --max-tokens"
        if not (rows := list(itertools.islice(found, config.limit))):
            mend = mend if "too_many_tokens" in drops else "use the data it learned"
            raise UserError(f"no {split} row suits this model in {room} ({listed(drops)}); {mend}")
        return cls(REASONED, in_parts(rows, _ROWS_A_PART), facts_of_rows(dataset, split, rows, drops), config.thoughts)

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        if coconut.is_coconut(model.ref):
            inference = coconut.inference_of(model.ref)
            stages = range(0, inference.thoughts + 1, inference.thoughts_per_step)
            counts = sorted(set(self.thoughts or stages)) if inference.arm.filler else [0]
            graded = scoring.answers(model.thinker, Framer(model.ref.tokenizer), inference, rows, counts)
        else:
            unthinking = {"thoughts": 0, "readings": [], "frontier": []}
            graded = [each | unthinking for each in problems.answers(model.module, model.ref.renderer, rows)]
        return [pa.Table.from_pylist(graded, scoring.SCHEMA)]
