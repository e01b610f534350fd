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
from workflows import runtime
from workflows.configs import BENCHMARK_OPTIONS, QUIZ_OPTIONS, EvaluateCommand, refuse_changed
from workflows.configs.sweeps import CoconutSweep
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Row, described_rows, in_parts
from workflows.evaluate.runner import EvaluationRunner
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.research.coconut import model as coconut
from workflows.store.kinds import REASONED
from workflows.store.output import Output
from workflows.store.records import ArmRecord, ReasoningManifest
from workflows.terminal import listed
from workflows.trials.names import BASE

_ROWS_A_PART = 128


@dataclass(frozen=True)
class ProblemEvaluator(Evaluator):
    thoughts: tuple[int, ...]  # the numbers to score, if not each stage's

    @classmethod
    def of(
        cls, config: EvaluateCommand | CoconutSweep, model: ModelRef, dataset: Dataset, split: str, most: int | None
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
        return cls(REASONED, in_parts(rows, _ROWS_A_PART), config.thoughts, drops=dict(drops))

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        if model.ref.thinks:
            inference = coconut.inference_of(model.ref)
            stages = range(0, inference.thoughts + 1, inference.thoughts_per_step)
            counts = sorted(set(self.thoughts or stages)) if inference.arm.filler else [0]
            graded = scoring.answers(coconut.thinker_of(model), Framer(model.ref.tokenizer), inference, rows, counts)
        else:
            unthinking = {"thoughts": 0, "readings": [], "frontier": []}
            graded = [each | unthinking for each in problems.answers(model.module, model.ref.renderer, rows)]
        return [pa.Table.from_pylist(graded, scoring.SCHEMA)]


def evaluate(config: EvaluateCommand, model: ModelRef, dataset: Dataset, output: Output) -> ReasoningManifest:
    """`anaume evaluate` on a dataset of problems."""
    refuse_changed(config, QUIZ_OPTIONS, "is for a dataset of tasks")
    refuse_changed(config, BENCHMARK_OPTIONS, "is for benchmarks; score them and the problems in two runs")
    inference = coconut.inference_of(model, any(config.thoughts)) if config.thoughts or model.thinks else None
    split, most = config.split or dataset.held_out_split(), inference.thoughts if inference else None
    evaluator = runtime.planned(
        lambda: ProblemEvaluator.of(config, model, dataset, split, most), dataset.is_large, config
    )
    rows = described_rows(evaluator, dataset, split)
    output.require_same_rows(rows["rows"])
    name = inference.arm_name if inference else "adapter" if model.trained else BASE
    EvaluationRunner([evaluator], output).run_alone(model, [name], config, rows=rows["rows"])
    trial = ArmRecord(name, {"arm": name}, habit=inference._asdict() if inference else None)
    return ReasoningManifest(**model.described(), **rows, trials=[trial])
