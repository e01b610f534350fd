"""Benchmarks of multiple-choice questions, each at a number of shots, with and without the corpus in view."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa

from datagen import keyed
from datagen.benchmarks.items import Item
from datagen.benchmarks.questions import ask
from datagen.errors import UserError
from mdlm.causal.choices import graded
from workflows.configs.inference import MeasureOptions
from workflows.data import benchmarks, passages
from workflows.evaluate import named
from workflows.evaluate.evaluator import Evaluator, Request, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.models.rows import usable
from workflows.store.kinds import predictions_of
from workflows.store.records import BenchmarkRecord, Scoring
from workflows.terminal import listed, say

_ROWS_A_PART = 64
_PASSAGES_IN_VIEW = 3
_MOST_PASSAGES = 1_000_000  # the index is held in memory
LookUp = Callable[[Item], list[str]]
ConfigT = TypeVar("ConfigT", bound=MeasureOptions)


@dataclass(frozen=True)
class MultipleChoiceEvaluator(Evaluator):
    record: BenchmarkRecord
    chat: bool

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        evaluators, own = [], list[Item]()
        for name, (path, shots) in named.asked(request).items():
            benchmark = benchmarks.load(name, path, request.config)
            for warning in benchmark.warnings:
                say(f"warning: {warning}")
            if not benchmark.reading.is_free:
                evaluators += [cls.of(request, benchmark, count) for count in shots]
                own += [] if benchmark.kind.domain else benchmark.reading.items
        if request.config.open_book and not evaluators:
            raise UserError("--open-book needs a --benchmark with choices, whose questions it looks up in the corpus")
        named.refuse_changed_questions(request, [each.record for each in evaluators])
        if not (own and (data := request.data)):
            return evaluators
        trained = data.planned(functools.partial(named.trained_on, data.dataset, [item.question for item in own]))
        return [each._with_repeats({item.key for item in own if item.question in trained}) for each in evaluators]

    def _with_repeats(self, keys: set[str]) -> "MultipleChoiceEvaluator":
        """Notes the rows of these items, which the analysis then scores apart."""
        ids = [row["id"] for part in self.parts for row in part]
        repeats = tuple(each for each in ids if each.partition("-")[0] in keys)
        named.warn_of_repeats(self.name, len(repeats), len(ids))
        return replace(self, record=replace(self.record, repeats=repeats))

    @classmethod
    def of(
        cls, request: Request, benchmark: benchmarks.Benchmark, shots: int, look_up: LookUp | None = None
    ) -> "MultipleChoiceEvaluator":
        config, model = request.config, request.model

        def tokens(row: Row) -> int:
            longest = max(map(len, model.after_prompt(row["id"], row["prompt"], row["choices"], config.chat_template)))
            return longest - 1 if model.family == "causal" else longest  # the last token is only predicted

        name, items = predictions_of(benchmark.name, shots, bool(look_up)), benchmark.reading.items
        layout = benchmark.kind.layout.with_template(config.question_template)
        if "{context}" not in layout.template and any(item.context for item in items):
            raise UserError(f"--question-template needs {{context}}, since the questions of {benchmark.name} have one")
        asked = ask(items, benchmark.shot_pool() if shots else [], layout, shots, config.seed, look_up)
        drops: Counter[str] = Counter()
        limit = config.limit if config.benchmark_limit is None else config.benchmark_limit
        labelled = ({"benchmark": benchmark.name, "shots": shots, **each} for each in asked)
        rows: list[Row] = list(itertools.islice(usable(labelled, tokens, model.context, drops), limit or None))
        if not rows:
            mend = "lower --shots" if shots and drops["too_many_tokens"] else "leave it out, or use another model"
            raise UserError(
                f"no question of {name} suits this model, which reads {model.context} tokens ({listed(drops)}); {mend}"
            )
        if drops:
            say(f"warning: {name}: skipped {listed(drops)}; the model reads {model.context} tokens")
        rows.sort(key=lambda row: row["prompt"])  # so that a part's prompts share their beginnings
        digest = keyed.digest(config.chat_template, json.dumps(rows))
        record = BenchmarkRecord(
            name=benchmark.name, shots=shots, path=benchmark.path, items=len(items), family=model.family, digest=digest
        )
        left_out = dict(drops if look_up else benchmark.reading.skipped | drops)
        return cls(name, in_parts(rows, _ROWS_A_PART), record, config.chat_template, drops=left_out, digest=digest)

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        questions = [model.ref.after_prompt(row["id"], row["prompt"], row["choices"], self.chat) for row in rows]
        return [graded(rows, model.ref.likelihoods(model, questions))]

    def added_to(self, scoring: Scoring) -> Scoring:
        return replace(super().added_to(scoring), benchmarks=[*scoring.benchmarks, self.record])


class OpenBookEvaluator(MultipleChoiceEvaluator):
    """The same questions, after the passages of the corpus that are closest to each."""

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        was_open = any(named.is_begun(request, each, is_open=True) for each in named.earlier(request).values())
        if not request.data or not (request.config.open_book or was_open):
            return []
        if (count := (dataset := request.data.dataset).manifest.counts["passages"]) > _MOST_PASSAGES:
            raise UserError(f"--open-book takes up to {_MOST_PASSAGES:,} passages, and the corpus has {count:,}")
        from datagen.benchmarks.retrieval import Library  # a GPU host may lack its libraries

        library = Library([each.text for each in sorted(passages.read(dataset))])
        look_up = functools.partial(library.closest, most=_PASSAGES_IN_VIEW)
        asked = named.asked(request).items()
        loaded = ((benchmarks.load(name, path, request.config), shots) for name, (path, shots) in asked)
        return [
            cls.of(request, benchmark, count, look_up)
            for benchmark, shots in loaded
            for count in shots
            if not benchmark.reading.is_free
        ]

    def added_to(self, scoring: Scoring) -> Scoring:
        return replace(Evaluator.added_to(self, scoring), open_book=[*scoring.open_book, self.record])


def has_benchmarks(request: Request) -> bool:
    return bool(request.config.benchmark or named.earlier(request))


def naming_all(config: ConfigT, scoring: Scoring) -> ConfigT:
    """The config that would give these benchmarks in a new folder."""
    paths = {f"{each.name}={each.path}": None for each in scoring.benchmarks}
    shots = tuple(sorted({each.shots for each in scoring.benchmarks if not each.free}))
    return replace(config, benchmark=tuple(paths), shots=shots, open_book=bool(scoring.open_book))
