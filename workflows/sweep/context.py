"""What every plan needs: its folder, its dataset, its model, and workers once there is work for them."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from workflows import runtime
from workflows.configs.objectives import Family
from workflows.configs.sweeps import Sweep
from workflows.data.dataset import Dataset
from workflows.data.passages import PassageSet
from workflows.models.ref import ModelRef
from workflows.models.start import Start
from workflows.runtime.executor import Executor, T
from workflows.runtime.placement import Placement
from workflows.store.location import below
from workflows.store.output import Output
from workflows.train import objectives
from workflows.train.job import TrainingJob
from workflows.train.source import Source
from workflows.trials.training import Trial


class SweepContext:
    def __init__(self, kind: str, config: Sweep, family: Family, inputs: Mapping[str, str] = {}) -> None:
        """`inputs` identify the folder, beside the data and the model."""
        self.config, self.source, self.start = config, Source.find(config), Start.find(config, family)
        self.output = Output(kind, config, {**inputs, **self.source.inputs(), **self.start.inputs()})
        self._is_open = self.output.previous is not None

    @cached_property
    def executor(self) -> Executor:
        return runtime.executor_of(self.config)

    @cached_property
    def placement(self) -> Placement:
        return self.executor.place(self.config, trains=self.config.trains)

    def trials_at_once(self) -> int:
        return _trials_at_once(self.executor, self.config, self.placement)

    @cached_property
    def dataset(self) -> Dataset:
        if self.source.corpus and not self._is_open:
            from workflows.tasks import teacher

            teacher.check(self.source.corpus[0])  # before Ray starts and the folder is made
            self.open()
        return self.source.dataset(self.output)

    @cached_property
    def base(self) -> ModelRef:
        return self.start.found or self.start.model(self.dataset)

    def planned(self, work: Callable[[], T]) -> T:
        """What `work` finds in the dataset."""
        if self.dataset.is_large:
            self.open()
        return runtime.planned(work, self.dataset.is_large, self.config)

    def begin(self, **notes: object) -> None:
        """Only once a round is planned, so that a refused command leaves a finished sweep as it was."""
        self.open()
        self.output.begin(**notes)

    def model_of(self, trial: Trial | None) -> ModelRef:
        return replace(self.base, trained=self.output.folder / f"adapters/{trial.name}") if trial else self.base

    def training_of(
        self, trial: Trial, chosen: PassageSet | None = None, placement: Placement | None = None
    ) -> TrainingJob | None:
        """None if it is done. `chosen` is the sweep's set, if it chose one."""
        config, dataset = self.config, self.dataset
        data, out = config.data or below(self.output.path, "tasks"), below(self.output.path, f"adapters/{trial.name}")
        settings = replace(trial.config, data=data, out=out, passages=chosen.size if chosen else config.passages)
        setup = objectives.setup_of(settings, dataset, self.base)
        self.open()
        output = Output(settings.output_kind, settings, {"the dataset": dataset.fingerprint} | self.base.inputs())
        if output.finished:
            return None
        placement = placement or self.placement
        return TrainingJob.prepare(setup, dataset, self.output.work, output, self.executor, placement, chosen)

    def open(self) -> None:
        """Before anything is written or looked for in a new folder. A sweep that can have no workers leaves none."""
        if not self._is_open:
            self.executor.ask_for(self.placement)
            self.output.begin()
            self._is_open = True


def placement_alone(executor: Executor, config: Sweep, usual: Placement) -> Placement:
    """For a trial with no other beside it. On CPUs it takes those that the others had, as far as a node has."""
    if usual.gpu:
        return usual
    widest = executor.place(replace(config, cpus_per_worker=None), trains=True)
    return replace(usual, cpus=max(usual.cpus, min(widest.cpus, usual.cpus * _trials_at_once(executor, config, usual))))


def _trials_at_once(executor: Executor, config: Sweep, placement: Placement) -> int:
    return min(executor.copies(placement), config.concurrent_trials or sys.maxsize)
