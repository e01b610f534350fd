"""Benchmarks of multiple-choice questions, each at a number of shots."""

import itertools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa

from datagen import keyed
from datagen.benchmarks.questions import ask
from datagen.errors import UserError
from mdlm.causal.choices import score_questions
from workflows.configs import EvaluateCommand, SweepCommand
from workflows.data import benchmarks
from workflows.evaluate.evaluator import Evaluator, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import predictions_of
from workflows.store.output import Output
from workflows.terminal import listed, say

_ROWS_A_PART = 64

Config = EvaluateCommand | SweepCommand
ConfigT = TypeVar("ConfigT", EvaluateCommand, SweepCommand)


@dataclass(frozen=True)
class MultipleChoiceEvaluator(Evaluator):
    chat: bool

    @classmethod
    def of(
        cls, config: Config, model: ModelRef, benchmark: benchmarks.Benchmark, shots: int
    ) -> "MultipleChoiceEvaluator":
        def tokens(row: Row) -> int:
            return max(map(len, model.renderer.choices(row["prompt"], row["choices"], config.chat_template))) - 1

        name, items = predictions_of(benchmark.name, shots), benchmark.reading.items
        layout = benchmark.kind.layout.with_template(config.question_template)
        if "{context}" not in layout.template and any(item.context for item in items):
            raise UserError(f"--question-template needs {{context}}, since the questions of {benchmark.name} have one")
        asked = ask(items, benchmark.shot_pool() if shots else [], layout, shots, config.seed)
        drops: Counter[str] = Counter()
        limit = config.limit if config.benchmark_limit is None else config.benchmark_limit
        labelled = ({"benchmark": benchmark.name, "shots": shots, **each} for each in asked)
        rows: list[Row] = list(itertools.islice(usable(labelled, tokens, model.context, drops), limit or None))
        if not rows:
            raise UserError(
                f"no question of {name} suits this model, which reads {model.context} tokens ({listed(drops)})"
            )
        if drops:
            say(f"warning: {name}: skipped {listed(drops)}; the model reads {model.context} tokens")
        rows.sort(key=lambda row: row["prompt"])  # so that a part's prompts share their beginnings
        described = {
            "name": benchmark.name,
            "shots": shots,
            "path": benchmark.path,
            "items": len(items),
            "digest": keyed.digest(config.chat_template, json.dumps(rows)),
        }
        facts = {"counts": {name: len(rows)}, "drops": benchmark.reading.skipped | drops, "benchmark": described}
        return cls(name, in_parts(rows, _ROWS_A_PART), facts, config.chat_template)

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        return [score_questions(model.module, model.ref.renderer, rows, chat=self.chat)]


def of_benchmarks(config: Config, model: ModelRef, output: Output) -> list[Evaluator]:
    """Those that the command names, and those that the folder already holds predictions for."""
    earlier = {
        name: each
        for each in (output.previous or {}).get("benchmarks", [])
        if (output.folder / "predictions" / (name := predictions_of(each["name"], each["shots"]))).parts()
    }
    paths = {each["name"]: each["path"] for each in earlier.values()} | benchmarks.parse(config.benchmark)
    shots = sorted({*config.shots, *(each["shots"] for each in earlier.values())}) or [0]
    evaluators: list[Evaluator] = []
    for name, path in sorted(paths.items()):
        benchmark = benchmarks.load(name, path, config)
        evaluators += [MultipleChoiceEvaluator.of(config, model, benchmark, count) for count in shots]
    for each in evaluators:
        if each.name in earlier and earlier[each.name]["digest"] != each.facts["benchmark"]["digest"]:
            raise UserError(
                f"{output.folder} holds {each.name} with other questions, prompts or --benchmark-limit; repeat the "
                f"earlier options, or delete predictions/{each.name} to score it anew without retraining"
            )
    return evaluators


def naming_all(config: ConfigT, asked: Sequence[Row]) -> ConfigT:
    """The config that would give these benchmarks, as the manifest lists them, in a new folder."""
    named = {f"{each['name']}={each['path']}": None for each in asked}
    return replace(config, benchmark=tuple(named), shots=tuple(sorted({each["shots"] for each in asked})))
