"""Questions that a causal model answers in its own words: the user's benchmarks, or else held-back questions."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from datagen import keyed
from datagen.answers import grade, longest_reply
from datagen.benchmarks.catalog import KNOWN
from datagen.errors import UserError
from workflows.analysis.answers import QUIZ_FREE, SCORED, TRAINED
from workflows.data import benchmarks
from workflows.evaluate import free_questions, named
from workflows.evaluate.asked import AskEvaluator
from workflows.evaluate.evaluator import Evaluator, Request, Row, in_parts
from workflows.models.served import ServedModel
from workflows.store.kinds import FINAL, FREE, FREE_REST, predictions_of
from workflows.store.records import BenchmarkRecord, Scoring
from workflows.terminal import listed, say
from workflows.trials.names import BASE

if TYPE_CHECKING:  # a served model is scored without torch
    from workflows.models.loaded import LoadedModel
    from workflows.models.ref import ModelRef

_ROWS_A_PART = 64
_HELD_BACK = 64  # questions, unless --quiz-passages is more
_TEXTS = ("id", "benchmark", "group", "kind", "passages", "passage_id", "source", "passage", "prompt", "reply")
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        ("answers", pa.list_(pa.string())),
        ("correct", pa.bool_()),
        ("f1", pa.float64()),
    ]
)


@dataclass(frozen=True)
class FreeEvaluator(Evaluator):
    """The prompt is the bare question as the user's turn, which is how questions are trained."""

    record: BenchmarkRecord | None = None  # held-back questions have none
    scores_base_too = True

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        asked = named.asked(request)
        own = (benchmarks.load(name, path, request.config) for name, (path, _) in asked.items() if name not in KNOWN)
        library = free_questions.Library()
        evaluators = _of_benchmarks(request, [each for each in own if each.reading.is_free], library)
        can_judge = len(evaluators) < len(asked) or any(each.record and each.record.scored for each in evaluators)
        if not can_judge or _needs_held_back(request):
            evaluators += _held_back(request)
        return [
            *evaluators,
            *AskEvaluator.beside([each for each in evaluators if each.name != FREE_REST], request, library),
        ]

    def is_for(self, trial: str) -> bool:
        return self.name != FREE_REST or trial == BASE or trial.startswith(FINAL)

    def score(self, model: "LoadedModel | ServedModel", rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        lengths = [longest_reply(row["answers"], row["prompt"]) for row in rows]
        answered = []
        for row, reply in zip(rows, _replies(model, [row["prompt"] for row in rows], lengths), strict=True):
            if reply is None:  # a server's failure is no wrong answer
                continue
            found = grade(reply, row["answers"], row["prompt"], row.get("passage") or "")
            answered.append(row | {"reply": reply, "correct": found.right, "f1": found.f1})
        return [pa.Table.from_pylist(answered, schema=_SCHEMA)]

    def added_to(self, scoring: Scoring) -> Scoring:
        return replace(super().added_to(scoring), benchmarks=[*scoring.benchmarks, *filter(None, [self.record])])


def _replies(
    model: "LoadedModel | ServedModel", prompts: Sequence[str], characters: Sequence[int]
) -> Sequence[str | None]:
    if isinstance(model, ServedModel):
        return model.short_replies(prompts, characters)
    from mdlm.causal.generation import short_replies

    renderer = model.ref.renderer
    return short_replies(model.module, renderer, [renderer.prompt_ids(each) for each in prompts], characters)


def _of_benchmarks(
    request: Request, free: Sequence[benchmarks.Benchmark], library: free_questions.Library
) -> list[FreeEvaluator]:
    config, model, data = request.config, request.model, request.data
    if not free:
        return []
    if model.family != "causal":
        raise UserError(f"the benchmark {free[0].name} has no choices, and only a causal model answers freely")
    if any(config.shots) or config.question_template or any(item.context for one in free for item in one.reading.items):
        say("warning: a question without choices is asked bare, with no shots, template or context")
    most = (config.limit if config.benchmark_limit is None else config.benchmark_limit) or None
    samples = [free_questions.sample_of(each.reading.items, config.seed)[:most] for each in free]
    items = [item for sample in samples for item in sample]
    if data:
        given = items, data.dataset, data.trained_passages(), library
        labelled = data.planned(functools.partial(free_questions.rows_of, *given))
    else:
        labelled = free_questions.rows_of(items)
    rows = iter(labelled)
    evaluators = [_of_benchmark(model, one, [next(rows) for _ in own]) for one, own in zip(free, samples, strict=True)]
    named.refuse_changed_questions(request, [each.record for each in evaluators if each.record])
    return evaluators


def _of_benchmark(model: "ModelRef", benchmark: benchmarks.Benchmark, offered: list[Row]) -> FreeEvaluator:
    name, drops = benchmark.name, Counter[str]()
    rows = [row | {"benchmark": name} for row in _readable(model, offered, drops)]
    if not rows:
        raise UserError(f"no question of {name} suits this model ({listed(drops)}); leave it out, or use another model")
    if drops:
        say(f"warning: {name}: skipped {listed(drops)}; the model reads {model.context} tokens")
    kinds = Counter(row["kind"] for row in rows)
    named.warn_of_repeats(name, kinds[TRAINED], len(rows))
    record = BenchmarkRecord(
        name=name,
        shots=0,
        path=benchmark.path,
        items=len(benchmark.reading.items),
        family=model.family,
        digest=keyed.digest(*(row["id"] for row in rows)),
        free=True,
        scored=kinds[SCORED],
    )
    return FreeEvaluator(predictions_of(name, 0), in_parts(rows, _ROWS_A_PART), record, drops=dict(drops))


def _needs_held_back(request: Request) -> bool:
    """Beside a benchmark. It may ask too little about the trials' passages to pick a setting for --final."""
    is_begun = request.previous and (request.folder / "predictions" / FREE).parts()
    return bool(is_begun or _is_final(request) or getattr(request.config, "metric", None) == QUIZ_FREE)


def _is_final(request: Request) -> bool:
    is_begun = request.previous and (request.folder / "predictions" / FREE_REST).parts()
    return bool(is_begun or getattr(request.config, "final", False))  # only a sweep has the option


def _held_back(request: Request) -> list[FreeEvaluator]:
    config, model, data = request.config, request.model, request.data
    if not data or model.family != "causal":
        return []
    most = max(_HELD_BACK, config.quiz_passages)
    sizes = most, most // 2 if _is_final(request) else 0
    found = data.planned(
        functools.partial(free_questions.held_back_rows, data.dataset, data.trained_passages(), sizes, config.seed)
    )
    if isinstance(found, str):
        say(f"warning: no held-back questions are asked: {found}")
        return []
    evaluators = []
    for name, offered in zip((FREE, FREE_REST), found, strict=True):
        if rows := _readable(model, offered, drops := Counter[str]()):
            evaluators.append(FreeEvaluator(name, in_parts(rows, _ROWS_A_PART), drops=dict(drops)))
    return evaluators


def _readable(model: "ModelRef | ServedModel", rows: Iterable[Row], drops: Counter[str]) -> list[Row]:
    if isinstance(model, ServedModel):
        return list(rows)
    from workflows.models.rows import usable

    return list(usable(rows, lambda row: len(model.renderer.prompt_ids(row["prompt"])) + 1, model.context, drops))
