"""`--dry-run`: the time of a whole sweep. It is planned on a sample of its dataset, and its work is timed."""

import heapq
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mdlm.backbones.loading import Model
from mdlm.backbones.lora import folded
from workflows import runtime
from workflows.configs.sweeps import TrainingSweep
from workflows.data import passages
from workflows.data.passages import PassageSet
from workflows.evaluate.evaluator import Evaluator, Request, plan_all
from workflows.evaluate.held_out import HeldOutEvaluator
from workflows.models.loaded import LoadedModel
from workflows.report.tables import Cell, Table, as_text
from workflows.runtime.executor import T
from workflows.runtime.local import LocalExecutor
from workflows.store.kinds import FINAL
from workflows.sweep import final, passage_set
from workflows.sweep.context import placement_alone
from workflows.sweep.scoring_probe import ScoringTimes
from workflows.terminal import duration, show
from workflows.train import probe
from workflows.train.budget import Budget, tokenized
from workflows.train.dry_run import Rehearsal
from workflows.train.sample import SampleDataset
from workflows.trials.names import BASE
from workflows.trials.training import Trial

# What this process has spent by now, on importing torch and the rest. A notebook may have done much else before.
_IMPORTING = min(time.process_time(), 30)


class _Job(NamedTuple):
    start: float
    training: float
    scoring: float


@dataclass
class _SampleData:
    """The sample, as the evaluators see it."""

    dataset: SampleDataset
    chosen: PassageSet | None

    @property
    def split(self) -> str | None:
        return "validation" if self.dataset.has("validation") else None

    def planned(self, work: Callable[[], T]) -> T:
        return work()

    def trained_passages(self) -> Callable[[], passages.Holds | None]:
        return lambda: self.chosen.holds if self.chosen else None


class Expected:
    def __init__(self, config: TrainingSweep, trials: Sequence[Trial], run: Rehearsal, request: Request) -> None:
        assert run.sample
        self._config, self._trials, self._run, self._sample = config, trials, run, run.sample
        start = probe.clock()
        self._chosen = None if config.passages == 0 else self._choose(trials)
        self._evaluators = plan_all(replace(request, data=_SampleData(run.sample, self._chosen)))
        self._planning = probe.clock() - start
        self._importing = 0 if config.local else _IMPORTING  # on Ray, each job is a new process

    def time_scoring(self, module: Model) -> None:
        self._scoring = ScoringTimes(LoadedModel(self._run.base, folded(module)), self._evaluators)

    def show(self) -> None:
        """Once the training and the scoring have been timed."""
        config, run = self._config, self._run
        # On Ray, the worker that tokenizes and Tune's first trial import it all again.
        start = _IMPORTING + 2 * self._importing + run.preparing + self._planning
        jobs = {BASE: self._job(BASE, self._trials[0], 0)}
        jobs |= {each.name: self._job(each.name, each, run.seconds(each.name)) for each in self._trials}
        lines = {"start-up and data": _Job(start, 0, 0)} | jobs
        total = start + span(map(sum, jobs.values()), run.room)
        mean = _Job(*map(statistics.mean, zip(*(jobs[each.name] for each in self._trials), strict=True)))
        if more := self._searched():
            lines[f"each of {more} more by --search"] = mean
            total += span([sum(mean)] * more, run.room)
        whole = f"The whole sweep: about {duration(total)}"
        if config.final and (growth := self._growth()) > 1:
            lines["--final"] = last = self._final(mean, growth)
            whole = f"The whole sweep: about {duration(total + sum(last))}, or {duration(total)} if no setting gains"
        elif config.final:
            whole += ". --final adds nothing, since the trials train on every passage"
        cells = {
            name: [Cell(duration(each) if each else "") for each in (*job, sum(job))] for name, job in lines.items()
        }
        show(as_text(Table("\nExpected time", list(map(Cell, (*_Job._fields, "in all"))), cells)))
        show(f"{whole}{', and the time of the teacher' if config.teacher else ''}.")

    def _job(self, name: str, trial: Trial, training: float) -> _Job:
        taught = [task for task, share in trial.config.mixture.weights.items() if share and training]
        own = [each for each in self._evaluators if each.is_for(name)]
        scoring = sum(self._scoring.seconds(each, taught) * self._real_share(each) for each in own)
        workers = max(min(self._config.workers, sum(len(each.parts) for each in own)), 1)
        return _Job(self._importing + self._run.timings[trial.name].loading, training, scoring / workers)

    def _real_share(self, evaluator: Evaluator) -> float:
        """Its real rows, for each that it has of the sample. Only held-out tasks grow with the corpus."""
        if not isinstance(evaluator, HeldOutEvaluator):
            return 1
        counts = Counter(row["task"] for part in evaluator.parts for row in part)
        real = (each * self._sample.scale["validation"] for each in counts.values())
        return sum(min(each, self._config.limit or each) for each in real) / counts.total()

    def _searched(self) -> int:
        """The trials that --search will add."""
        config = self._config
        wanted = config.search_trials * max(len(config.seeds), 1) if config.search else 0
        return max(wanted - sum(each.config.method == (*config.method, "blanks")[0] for each in self._trials), 0)

    def _final(self, mean: _Job, growth: float) -> _Job:
        """It runs alone, and so may have more CPUs."""
        run, trial, slower = self._run, self._trials[0], 1.0
        alone = placement_alone(runtime.executor_of(self._config), self._config, run.placement)
        if alone != run.placement:
            timing = probe.training(run.forecasts[trial.name], alone)
            slower = timing.seconds_a_flop / run.timings[trial.name].seconds_a_flop
        job = self._job(FINAL, trial, mean.training * growth * slower)
        return job._replace(scoring=job.scoring * slower)

    def _growth(self) -> float:
        """All passages, for each that the trials train on."""
        sample, chosen, scale = self._sample, self._chosen, self._sample.scale["train"]
        if not chosen:
            taught = min(sample.passages["train"], *(each.examples for each in self._run.costs.values()))
        elif scale > 1 and chosen.size > chosen.out_of / 2:  # the sample set the limit, so the budgets shrink with it
            size = self._choose([final.trial_of(each, 1 / scale) for each in self._trials]).size
            taught = min(max(size * scale, chosen.size), self._config.passages or sample.passages["train"])
        else:
            taught = chosen.size
        return round(sum(sample.passages.values()) / max(taught, 1), 6)

    def _choose(self, trials: Sequence[Trial]) -> PassageSet:
        return passage_set.choose(self._sample, self._config, trials, self._budget, lambda work: work())[1]

    def _budget(self, trial: Trial, chosen: PassageSet) -> Budget:
        setup = self._run.setup_of(trial.config)
        return tokenized(setup, self._sample, chosen, self._sample.folder / "work", LocalExecutor())


def span(jobs: Iterable[float], at_once: int) -> float:
    """Until the last one ends, when each starts as soon as there is room for it."""
    ends = [0.0] * at_once
    for seconds in jobs:
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)
