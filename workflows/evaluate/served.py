"""`anaume evaluate --endpoint`: free answers from a served model, to the same questions and by the same grader."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from datagen.benchmarks.catalog import KNOWN
from datagen.errors import UserError
from workflows.analysis.answers import SCORED, UNANSWERABLE
from workflows.ask.stored import dataset_of
from workflows.configs import EvaluateCommand, flags
from workflows.data import benchmarks
from workflows.evaluate.asked import AskEvaluator
from workflows.evaluate.evaluator import Evaluator, Request, scoring_of
from workflows.evaluate.free import FreeEvaluator
from workflows.evaluate.given import GivenData
from workflows.evaluate.runner import EvaluationRunner, write_all
from workflows.models.served import ServedModel
from workflows.report.publish import conclude
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import Metric, ModelsManifest, Scoring, TrialRecord
from workflows.terminal import say

SERVED = "served"  # the one trial
_ASKED_AGAIN, _MAY_DIFFER = 16, 1 / 8  # a server rounds otherwise in another batch, which changes a few replies


def run(config: EvaluateCommand) -> None:
    _require_free(config)
    data = GivenData(dataset_of(config.data), config, _trained_in(Location.of(config.data))) if config.data else None
    if data and data.dataset.kind != "tasks":
        raise UserError(f"--endpoint is asked about documents, and {config.data} holds {data.dataset.kind}")
    with ServedModel(config) as model:
        inputs = model.inputs() | ({"the dataset": data.dataset.fingerprint} if data else {})
        output = Output("evaluation", config, inputs)
        # Of the evaluators, only this one takes a served model in place of a `ModelRef`.
        request = Request(config, cast(Any, model), config.max_tokens, data, output.folder, output.previous)
        if not (evaluators := FreeEvaluator.plan(request)):
            raise UserError(f"{config.data} gives no question to ask; name your own with --benchmark")
        if data:
            say("held-out tasks, the four-choice quiz and forgetting are left out: they need the model's own weights")
        trial = TrialRecord(SERVED, {"arm": "served model"}, served=True)
        scoring = replace(scoring_of(evaluators), trials=[trial], metrics=list(_through_ask(evaluators)))
        runner = EvaluationRunner(evaluators, output)
        if output.previous:
            _require_same_model(runner, model)
        output.begin(benchmarks=scoring.benchmarks, scored=runner.forget_changed())
        write_all(runner.missing([SERVED], with_short=True), model, say)
    scoring = _without_failed(scoring, runner)
    repeated = replace(config, benchmark=tuple(f"{each.name}={each.path}" for each in scoring.benchmarks))
    manifest = ModelsManifest(**model.described(), **vars(scoring), split=None)
    conclude(output, manifest, config, flags.command_line("evaluate", repeated, {}))


def _trained_in(folder: Location) -> Location:
    """A server cannot tell which passages its model was taught, but the sweep that made the model can."""
    manifest = folders.manifest_of(folder)
    if isinstance(manifest, ModelsManifest) and manifest.final and manifest.winner == manifest.final:
        return folder / f"adapters/{manifest.final}"  # the sweep's own list is that of its trials
    return folder


def _require_same_model(runner: EvaluationRunner, model: ServedModel) -> None:
    """A server may have new weights under the old name, and only its replies tell."""
    for each in (each for each in runner.evaluators if isinstance(each, FreeEvaluator)):
        stored = (row for part in runner.stored(each, SERVED) for row in part.read_table().to_pylist())
        before = {row["id"]: row for row in itertools.islice(stored, _ASKED_AGAIN)}
        now = each.score(model, list(before.values()), [SERVED])[0].to_pylist()
        if (changed := sum(row["reply"] != before[row["id"]]["reply"] for row in now)) > _MAY_DIFFER * len(now):
            raise UserError(
                f"{runner.output.folder} holds another model's replies (the server now answers {changed} of "
                f"{len(now)} questions differently); name a new --out, or pass --overwrite"
            )


def _without_failed(scoring: Scoring, runner: EvaluationRunner) -> Scoring:
    """The questions on which the server failed are counted apart."""
    counts = {each.name: sum(part.rows() for part in runner.stored(each, SERVED)) for each in runner.evaluators}
    failed = {name: scoring.counts[name] - count for name, count in counts.items() if count < scoring.counts[name]}
    if not any(counts.values()):
        raise UserError("the server failed on every question; see its log")
    if failed:
        say(f"warning: the scores leave out {sum(failed.values())} failed request(s); the same command asks again")
    return replace(scoring, counts=counts, drops={name: {"request_failed": count} for name, count in failed.items()})


def _through_ask(evaluators: Sequence[Evaluator]) -> Iterator[Metric]:
    """The share of right answers with the passages in view, beside that of the rules alone."""
    for each in (each for each in evaluators if isinstance(each, AskEvaluator)):
        kinds = {row["kind"] for part in each.parts for row in part}
        for kind, outcome in {SCORED: "right", UNANSWERABLE: "declined"}.items():
            for way, column in {"": "correct", "_by_rule": "rule_correct"}.items() if kind in kinds else ():
                name = f"{each.name}_{outcome}{way}"
                yield Metric(name, each.name, column, "group", "Through ask", {"kind": kind}, against=())


def _require_free(config: EvaluateCommand) -> None:
    for name, path in benchmarks.parse(config.benchmark).items():
        if name in KNOWN or not (benchmark := benchmarks.load(name, path, config)).reading.is_free:
            raise UserError(
                f"the benchmark {name} has choices, which are scored by log-likelihoods that --endpoint does not "
                "give; leave it out, or name the model's own weights"
            )
        for warning in benchmark.warnings:
            say(f"warning: {warning}")
