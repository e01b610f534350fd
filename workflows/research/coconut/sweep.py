"""The plan that compares Coconut's arms: each is trained, and then answers the held-out problems."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from workflows.analysis import intervals
from workflows.analysis.measures import ACCURACY
from workflows.configs.sweeps import CoconutSweep
from workflows.evaluate.evaluator import described_rows
from workflows.evaluate.runner import EvaluationRunner
from workflows.models.ref import ModelRef
from workflows.research.coconut import scores
from workflows.research.coconut.evaluator import ProblemEvaluator
from workflows.research.coconut.model import inference_of
from workflows.research.coconut.objective import CoconutSetup
from workflows.runtime.executor import Job, Metrics
from workflows.runtime.placement import Placement
from workflows.store.location import Location
from workflows.store.records import ArmRecord, ReasoningManifest
from workflows.sweep.context import SweepContext
from workflows.sweep.jobs import job_of
from workflows.train.dry_run import rehearse
from workflows.trials import training as trials


class CoconutPlan:
    def __init__(self, config: CoconutSweep) -> None:
        trials.plan(config)
        self.context = context = SweepContext("reasoning-sweep", config, "causal")
        self._config, planned = trials.with_earlier(config, context.output)
        self._planned = {trial.name: trial for trial in planned}
        dataset, base = context.dataset, context.base
        most = max(CoconutSetup.of(trial.config, dataset, base).most_thoughts for trial in planned)
        split = config.split or dataset.choosing_split()
        self._evaluator = context.planned(lambda: ProblemEvaluator.of(config, base, dataset, split, most))
        self._described = base.described() | described_rows(self._evaluator, dataset, split)
        context.output.require_same_rows(self._described["rows"])

    @staticmethod
    def rehearse(config: CoconutSweep) -> Placement:
        return rehearse(config, {trial.name: trial.config for trial in trials.plan(config)})

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        context, planned = self.context, self._planned.values()
        trainings = [context.training_of(trial) for trial in planned]
        context.begin(trials=[trial.changes for trial in planned], rows=self._described["rows"])
        runner, jobs = EvaluationRunner([self._evaluator], context.output), []
        for trial, training in zip(planned, trainings, strict=True):
            model = context.model_of(trial)
            metrics = functools.partial(_metrics, context.output.folder, self._described, trial.name, model)
            jobs += job_of(context, runner, trial.name, trial.params, model, metrics, training)
        yield jobs

    def manifest(self, errors: Mapping[str, str]) -> ReasoningManifest:
        planned = list(self._planned.values())
        records = [
            _record(trial.name, setting, self.context.model_of(trial), errors.get(trial.name))
            for trial, setting in zip(planned, trials.settings_of(planned), strict=True)
        ]
        return ReasoningManifest(**self._described, trials=records)

    def params(self) -> dict[str, dict[str, Any]]:
        return {name: trial.params for name, trial in self._planned.items()}

    def metrics(self, trial: str) -> Metrics:
        return _metrics(self.context.output.folder, self._described, trial, self.context.model_of(self._planned[trial]))

    def repeated(self) -> CoconutSweep:
        return self._config


def _record(name: str, setting: dict[str, Any], model: ModelRef, error: str | None) -> ArmRecord:
    habit = None if error else inference_of(model)._asdict()
    return ArmRecord(name, setting, error, trained=f"adapters/{name}", habit=habit)


def _metrics(folder: Location, described: dict[str, Any], trial: str, model: ModelRef) -> Metrics:
    [score] = scores.read(folder, ReasoningManifest(**described, trials=[_record(trial, {}, model, None)]))
    return {metric: intervals.halves([score.sample(metric)])[0][0].mean for metric in (ACCURACY, scores.TOKENS)}
