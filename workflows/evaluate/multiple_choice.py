"""The rows on which models are scored: chosen once, so that all models meet the same ones."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pyarrow as pa

from datagen import keyed
from datagen.benchmarks.questions import ask
from datagen.errors import UserError
from datagen.tasks.names import FIM, TASKS
from mdlm.backbones.loading import Model
from mdlm.backbones.text import Unencodable
from mdlm.causal.choices import score_questions
from mdlm.causal.rendering import Renderer
from mdlm.causal.scoring import score
from workflows.configs import EvaluateCommand, SweepCommand
from workflows.data import benchmarks
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.models.ref import Base
from workflows.store.output import HELD_OUT, Output, paper_name
from workflows.terminal import listed, say

_TASKS_A_PART, _QUESTIONS_A_PART = 32, 64

Row = dict[str, Any]
Config = EvaluateCommand | SweepCommand
ConfigT = TypeVar("ConfigT", EvaluateCommand, SweepCommand)


@dataclass(frozen=True)
class Paper:
    """The held-out tasks, or one benchmark at one number of shots."""

    name: str
    parts: list[list[Row]]
    score: Callable[[Model, Renderer, list[Row]], pa.Table]
    counts: dict[str, int]
    drops: dict[str, int]
    benchmark: dict[str, Any] | None = None


def held_out(dataset: Dataset, split: str, base: Base, config: Config) -> Paper:
    def tokens(row: Row) -> int:
        return len(base.renderer.example(row["prompt"], row["completion"]))

    drops: Counter[str] = Counter()
    counts, parts = {}, []
    for task in TASKS:
        rows = shuffled_rows(dataset.parts(split), config.seed, task)
        usable = _usable(rows, tokens, base.token_limit(config.max_tokens), config.limit, drops)
        if usable or task != FIM:
            counts[task] = len(usable)
        parts += _cut(sorted(usable, key=tokens), _TASKS_A_PART)  # like lengths generate together
    if not parts:
        mend = "raise --max-tokens, or make shorter passages with --max-chars"
        raise UserError(f"no {split} row suits this model ({', '.join(drops)}); {mend}")
    return Paper(HELD_OUT, parts, score, counts, dict(drops))


def of_benchmarks(config: Config, base: Base, output: Output) -> list[Paper]:
    """Those that the command names, and those that the folder already holds predictions for."""
    earlier = {
        name: each
        for each in (output.previous or {}).get("benchmarks", [])
        if (output.folder / "predictions" / (name := paper_name(each["name"], each["shots"]))).parts()
    }
    paths = {each["name"]: each["path"] for each in earlier.values()} | benchmarks.parse(config.benchmark)
    shots = sorted({*config.shots, *(each["shots"] for each in earlier.values())}) or [0]
    papers = []
    for name, path in sorted(paths.items()):
        benchmark = benchmarks.load(name, path, config)
        papers += [_of_benchmark(benchmark, count, base, config) for count in shots]
    for paper in papers:
        if paper.benchmark and earlier.get(paper.name, paper.benchmark)["digest"] != paper.benchmark["digest"]:
            raise UserError(
                f"{output.folder} holds {paper.name} with other questions, prompts or --benchmark-limit; repeat the "
                f"earlier options, or delete predictions/{paper.name} to score it anew without retraining"
            )
    return papers


def naming_all(config: ConfigT, papers: list[Paper]) -> ConfigT:
    """The config that would give these benchmarks in a new folder."""
    asked = [paper.benchmark for paper in papers if paper.benchmark]
    named = {f"{each['name']}={each['path']}": None for each in asked}
    return replace(config, benchmark=tuple(named), shots=tuple(sorted({each["shots"] for each in asked})))


def _of_benchmark(benchmark: benchmarks.Benchmark, shots: int, base: Base, config: Config) -> Paper:
    def tokens(row: Row) -> int:
        return max(map(len, base.renderer.choices(row["prompt"], row["choices"], config.chat_template))) - 1

    name, items = paper_name(benchmark.name, shots), benchmark.reading.items
    layout = benchmark.kind.layout.with_template(config.question_template)
    if "{context}" not in layout.template and any(item.context for item in items):
        raise UserError(f"--question-template needs {{context}}, since the questions of {benchmark.name} have one")
    asked = ask(items, benchmark.shot_pool() if shots else [], layout, shots, config.seed)
    drops: Counter[str] = Counter()
    limit = config.limit if config.benchmark_limit is None else config.benchmark_limit
    labelled = ({"benchmark": benchmark.name, "shots": shots, **each} for each in asked)
    rows = _usable(labelled, tokens, base.context, limit, drops)
    if not rows:
        raise UserError(f"no question of {name} suits this model, which reads {base.context} tokens ({listed(drops)})")
    if drops:
        say(f"warning: {name}: skipped {listed(drops)}; the model reads {base.context} tokens")
    rows.sort(key=lambda row: row["prompt"])  # so that a part's prompts share their beginnings
    facts = {
        "name": benchmark.name,
        "shots": shots,
        "path": benchmark.path,
        "items": len(items),
        "digest": keyed.digest(config.chat_template, json.dumps(rows)),
    }
    scorer = functools.partial(score_questions, chat=config.chat_template)
    skipped = benchmark.reading.skipped | drops
    return Paper(name, _cut(rows, _QUESTIONS_A_PART), scorer, {name: len(rows)}, skipped, facts)


def _usable(
    rows: Iterable[Row], tokens: Callable[[Row], int], most_tokens: int | None, limit: int | None, drops: Counter[str]
) -> list[Row]:
    usable = []
    for row in rows:
        try:
            size = tokens(row)
        except Unencodable as error:
            drops[error.reason] += 1
            continue
        if size > (most_tokens or size):
            drops["too_many_tokens"] += 1
            continue
        usable.append(row)
        if len(usable) == limit:
            break
    return usable


def _cut(rows: list[Row], size: int) -> list[list[Row]]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]
