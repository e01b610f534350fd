"""The corpus quiz and benchmarks in a sweep that trains a masked model. No decode setting changes their scores."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from workflows.analysis.choice import picking_metrics
from workflows.configs import DECODE_SETTINGS, refuse_changed
from workflows.configs.sweeps import DecodingSweep
from workflows.evaluate.evaluator import Request, plan_all, scoring_of
from workflows.evaluate.runner import EvaluationRunner
from workflows.research.diffusion import trials as decoding
from workflows.research.diffusion.trials import DecodeTrial
from workflows.runtime.executor import Job
from workflows.store.records import Scoring, TrialRecord
from workflows.sweep.context import SweepContext
from workflows.sweep.jobs import job_of
from workflows.sweep.passage_set import SweepData
from workflows.train.job import TrainingJob
from workflows.trials.names import BASE
from workflows.trials.training import Trial


class ModelScoring:
    """Each model is scored once. There is no quiz on problems, and no scoring in a sweep that only decodes."""

    def __init__(self, context: SweepContext, config: DecodingSweep, asked: Sequence[DecodeTrial]) -> None:
        self._context, self._data, output = context, None, context.output
        self.models: dict[str, Trial | None] = {BASE: None} if decoding.has_base(config) else {}
        self._settings: dict[str, dict[str, Any]] = {BASE: {"arm": BASE}}
        for trial, setting in zip(asked, decoding.settings_of(asked), strict=True):
            if trial.training:
                varied = {name: each for name, each in setting.items() if name not in DECODE_SETTINGS}
                self.models[trial.training.name] = trial.training
                self._settings[trial.training.name] = {"arm": config.objective} | varied
        if context.dataset.kind != "tasks":
            refuse_changed(config, ["quiz_passages"], "is for a dataset of tasks")
        elif config.trains:
            self._data = SweepData(context, config, [each for each in self.models.values() if each])
        evaluators = plan_all(
            Request(config, context.base, config.max_tokens, self._data, output.folder, output.previous)
        )
        self.passages = self._data.chosen if self._data else None
        self._runner, self.scoring = EvaluationRunner(evaluators, output), scoring_of(evaluators)

    def begin(self, **notes: object) -> None:
        """Begins the sweep's folder, with its set of passages."""
        self._context.begin(**notes, benchmarks=self.scoring.benchmarks, scored=self._runner.forget_changed())
        if self._data:
            self._data.store()

    def jobs(self, name: str, training: TrainingJob | None) -> list[Job]:
        """One that trains the model if need be and then scores it, or none if it has no question left."""
        context, trial = self._context, self.models[name]
        scores = functools.partial(picking_metrics, context.output.folder, self.scoring, name)
        params = trial.params if trial else {"arm": BASE}
        return job_of(context, self._runner, name, params, context.model_of(trial), scores, training)

    def record(self, errors: Mapping[str, str]) -> Scoring | None:
        """For the manifest. `errors` are by model."""
        trials = [TrialRecord(name, self._settings[name], errors.get(name)) for name in self.models]
        return replace(self.scoring, trials=trials) if self.scoring.counts else None
