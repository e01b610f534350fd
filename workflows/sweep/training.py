"""The plan that compares training settings of a causal model, with the untuned base beside them."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workflows.analysis.choice import picking_metrics
from workflows.configs.sweeps import TrainingSweep
from workflows.data.dataset import Dataset
from workflows.evaluate.evaluator import Request, plan_all, scoring_of
from workflows.evaluate.multiple_choice import has_benchmarks, naming_all
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import ref
from workflows.models.fit import warnings_of
from workflows.runtime.executor import Job, Metrics
from workflows.runtime.placement import Placement
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import ModelsManifest, TasksManifest, TrialRecord
from workflows.sweep import metric
from workflows.sweep.context import SweepContext
from workflows.sweep.jobs import job_of
from workflows.sweep.passage_set import SweepData
from workflows.terminal import say, show
from workflows.train.dry_run import rehearse
from workflows.trials import training as trials
from workflows.trials.names import BASE

if TYPE_CHECKING:
    from workflows.sweep.search import Search


class TrainingPlan:
    def __init__(self, config: TrainingSweep) -> None:
        self._search = _checked(config)
        self.context = context = SweepContext("sweep", config, "causal")
        output = context.output
        self._config, self._planned = trials.with_earlier(config, output)
        first = self._search.next_trials([], lambda _: None) if self._search and not output.previous else []
        self._data = SweepData(context, config, [*self._planned, *first])
        request = Request(config, context.base, config.max_tokens, self._data, output.folder, output.previous)
        metric.check(config, has_benchmarks(request))
        evaluators = plan_all(request)
        self._warnings = warnings_of(context.base, context.dataset)
        self._runner, self._scoring = EvaluationRunner(evaluators, output), scoring_of(evaluators)
        self._metric = metric.deciding(config, self._scoring)

    @staticmethod
    def rehearse(config: TrainingSweep) -> Placement:
        search, planned, folder = _checked(config), trials.plan(config), Location.of(config.out)
        previous = None if config.overwrite else folders.run_of(folder)
        request = Request(config, ref.find(config, "causal"), config.max_tokens, None, folder, previous)
        metric.check(config, has_benchmarks(request))
        plan_all(request)  # those that need no dataset
        if search and (len(config.method) > 1 or not planned):
            planned += search.next_trials([], lambda _: None)
        placement = rehearse(config, {trial.name: trial.config for trial in planned})
        if search:
            show(f"--search goes on from their scores, to {config.search_trials} settings; those are not counted.")
        return placement

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        if self._planned:
            yield self._jobs(errors)
        if not self._search:
            return
        from workflows.sweep.search import score_of

        score = functools.partial(score_of, self.context.output.folder, self._scoring, str(self._metric), errors)
        given = len(self._planned)
        while proposed := self._search.next_trials(self._planned, score, self.context.placement.copies):
            say(f"searching: {', '.join(trial.name for trial in proposed)}")
            self._planned = trials.in_order(self._planned + proposed)
            yield self._jobs(errors)
        if len(self._planned) == given:
            say("warning: nothing was searched, since the other trials use up the choices or --search-trials")
        self._config = trials.naming(self._config, self._planned)
        if self._metric == "quiz_recall":
            self._config = replace(self._config, metric="quiz_recall")

    def manifest(self, errors: Mapping[str, str]) -> ModelsManifest:
        settings = zip(self.params(), [{"arm": BASE}, *trials.settings_of(self._planned)], strict=True)
        records = [TrialRecord(name, setting, errors.get(name)) for name, setting in settings]
        dataset, (english, japanese) = self.context.dataset.manifest, self._warnings
        assert isinstance(dataset, TasksManifest)
        return ModelsManifest(
            **self.context.base.described(),
            **vars(replace(self._scoring, trials=records)),
            split="validation",
            metric=self._metric,
            warnings=dataset.warnings + english,
            japanese_warnings=dataset.japanese_warnings + japanese,
        )

    def params(self) -> dict[str, dict[str, Any]]:
        return {BASE: {"arm": BASE}} | {trial.name: trial.params for trial in self._planned}

    def metrics(self, trial: str) -> Metrics:
        return picking_metrics(self.context.output.folder, self._scoring, trial)

    def repeated(self) -> TrainingSweep:
        return naming_all(self._config, self._scoring)

    def _jobs(self, errors: Mapping[str, str]) -> list[Job]:
        context, params = self.context, self.params()
        waiting = {trial.name: trial for trial in self._planned if trial.name not in errors}
        trainings = {name: context.training_of(trial, self._data.chosen) for name, trial in waiting.items()}
        changes = [trial.changes for trial in self._planned]
        context.begin(trials=changes, benchmarks=self._scoring.benchmarks, scored=self._runner.forget_changed())
        self._data.store()
        jobs = []
        for name in (name for name in params if name not in errors):
            scores = functools.partial(picking_metrics, context.output.folder, self._scoring, name)
            model = context.model_of(waiting.get(name))
            jobs += job_of(context, self._runner, name, params[name], model, scores, trainings.get(name))
        return jobs


def _checked(config: TrainingSweep) -> "Search | None":
    """Refuses bad trials before anything slow, and gives the search, if there is one."""
    trials.plan(config)
    metric.check_name(config)
    if config.data:
        Dataset(config.data)  # refuses problems, which have no mixture to sweep
    if not config.search:
        return None
    from workflows.sweep.search import Search  # and with it Optuna

    return Search.of(config)
