"""The plan that compares training settings of a causal model, with the untuned base beside them."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workflows.analysis.answers import QUIZ_FREE
from workflows.analysis.choice import picked_trial, picking_metrics
from workflows.configs.sweeps import TrainingSweep
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.evaluate.evaluator import Request, plan_all, scoring_of
from workflows.evaluate.multiple_choice import has_benchmarks, naming_all
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import ref
from workflows.models.fit import warnings_of
from workflows.runtime.executor import Job, Metrics
from workflows.runtime.placement import Placement
from workflows.store import folders
from workflows.store.kinds import FINAL
from workflows.store.location import Location
from workflows.store.records import ModelsManifest, TasksManifest, TrialRecord
from workflows.sweep import final, metric
from workflows.sweep.context import SweepContext, placement_alone
from workflows.sweep.expected import Expected
from workflows.sweep.jobs import job_of
from workflows.sweep.passage_set import FEWEST_TAUGHT, SweepData
from workflows.terminal import say, show
from workflows.train.dry_run import Rehearsal
from workflows.train.objectives import warn_of_unused_questions
from workflows.trials import training as trials
from workflows.trials.names import BASE
from workflows.trials.training import Trial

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
        warn_of_unused_questions(context.dataset, [trial.config for trial in (*self._planned, *first)])
        self._runner, self._scoring = EvaluationRunner(evaluators, output), scoring_of(evaluators)
        self._metric = metric.deciding(config, self._scoring)
        self._final: Trial | None = None
        if self._metric == QUIZ_FREE and (count := context.dataset.manifest.counts["passages"]) < FEWEST_TAUGHT:
            say(f"warning: with {count} passage(s), right answers may not count as a gain; {FEWEST_TAUGHT} are enough")

    @staticmethod
    def rehearse(config: TrainingSweep) -> Placement:
        search, planned, folder = _checked(config), trials.plan(config), Location.of(config.out)
        previous = None if config.overwrite else folders.run_of(folder)
        request = Request(config, ref.find(config, "causal"), config.max_tokens, None, folder, previous)
        metric.check(config, has_benchmarks(request))
        plan_all(request)  # those that need no dataset
        if search and (len(config.method) > 1 or not planned):
            planned += search.next_trials([], lambda _: None)
        run = Rehearsal(config, {trial.name: trial.config for trial in planned})
        run.show_costs()
        expected = None if run.obstacle else Expected(config, planned, run, request)
        run.show_times(expected.time_scoring if expected else None)
        if expected and run.timings:
            expected.show()
            return run.placement
        if search:
            show(f"--search goes on from their scores, to {config.search_trials} settings; those are not counted.")
        if config.final:
            show("--final then trains one of these on every passage, unless the trials did; that is not counted.")
        return run.placement

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        if self._planned:
            yield self._jobs(errors)
        if self._search:
            yield from self._searched(self._search, errors)
        with_final = self._with_final()
        if self._config.final or with_final:
            yield self._final_jobs(with_final, errors)

    def _searched(self, search: "Search", errors: dict[str, str]) -> Iterator[list[Job]]:
        from workflows.sweep.search import score_of

        score = functools.partial(score_of, self.context.output.folder, self._scoring, str(self._metric), errors)
        given = len(self._planned)
        while proposed := search.next_trials(self._planned, score, self.context.placement.copies):
            say(f"searching: {', '.join(trial.name for trial in proposed)}")
            self._planned = trials.in_order(self._planned + proposed)
            yield self._jobs(errors)
        if len(self._planned) == given:
            say("warning: nothing was searched, since the other trials use up the choices or --search-trials")
        self._config = trials.naming(self._config, self._planned)

    def manifest(self, errors: Mapping[str, str]) -> ModelsManifest:
        trained = final.manifests_of(self.context.output.folder, self._planned)
        taught = self._taught_to(self._planned)
        dataset, (english, japanese) = self.context.dataset.manifest, self._warnings
        assert isinstance(dataset, TasksManifest)
        return ModelsManifest(
            **self.context.base.described(),
            **vars(replace(self._scoring, trials=self._records(errors))),
            passages=self._whole.size,
            taught_passages=taught,
            final_minutes=final.minutes(trained, self._whole.size / max(taught, 1)),
            final=self._final.name if self._final else None,
            split="validation",
            metric=self._metric,
            warnings=dataset.warnings + english,
            japanese_warnings=dataset.japanese_warnings + japanese,
        )

    def params(self) -> dict[str, dict[str, Any]]:
        params = {BASE: {"arm": BASE}} | {trial.name: trial.params for trial in self._planned}
        return params | ({self._final.name: self._final.params | {FINAL: True}} if self._final else {})

    def metrics(self, trial: str) -> Metrics:
        return picking_metrics(self.context.output.folder, self._scoring, trial)

    def repeated(self) -> TrainingSweep:
        return naming_all(replace(self._config, final=self._config.final or bool(self._final)), self._scoring)

    @functools.cached_property
    def _whole(self) -> passages.PassageSet:
        return self.context.planned(functools.partial(passages.whole_set, self.context.dataset))

    def _taught_to(self, planned: list[Trial]) -> int:
        if self._data.chosen:
            return self._data.chosen.size
        return final.passages_met(final.manifests_of(self.context.output.folder, planned))

    def _with_final(self) -> list[Trial]:
        """Those whose setting has been trained on every passage. Such a model stays in the sweep, as a trial does."""
        folder = self.context.output.folder
        return [each for each in self._planned if final.manifests_of(folder, [replace(each, is_final=True)])]

    def _records(self, errors: Mapping[str, str]) -> list[TrialRecord]:
        names = [trial.name for trial in self._planned]
        settings = {BASE: {"arm": BASE}} | dict(zip(names, trials.settings_of(self._planned), strict=True))
        if self._final:
            settings[self._final.name] = settings[replace(self._final, is_final=False).name] | {FINAL: True}
        return [TrialRecord(name, setting, errors.get(name)) for name, setting in settings.items()]

    def _final_jobs(self, with_final: list[Trial], errors: Mapping[str, str]) -> list[Job]:
        context, folder = self.context, self.context.output.folder
        if self._taught_to(self._planned) == self._whole.size:
            say("--final has nothing to add, since the trials trained on every passage")
            return []
        name = picked_trial(folder, replace(self._scoring, trials=self._records(errors)), self._metric)
        offered = self._planned if self._config.final else with_final
        if not (picked := next((trial for trial in offered if trial.name == name), next(iter(with_final), None))):
            say("warning: --final trains nothing, since no setting gained")
            return []
        self._final = trial = final.trial_of(picked, self._whole.size / max(self._taught_to([picked]), 1))
        training = context.training_of(
            trial, self._whole, placement_alone(context.executor, self._config, context.placement)
        )
        if training:
            say(f"training {picked.name} again, on all {self._whole.size:,} passages")
        scores = functools.partial(picking_metrics, folder, self._scoring, trial.name)
        params = self.params()[trial.name]
        return job_of(context, self._runner, trial.name, params, context.model_of(trial), scores, training)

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
