"""A trial's job: train if need be, write the predictions that are missing, and tell Tune its metrics."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workflows.evaluate.runner import EvaluationRunner, score_in_place
from workflows.models.ref import ModelRef
from workflows.runtime.executor import Executor, Job, Metrics
from workflows.runtime.placement import Placement
from workflows.sweep.context import SweepContext
from workflows.terminal import Say
from workflows.train.job import TrainingJob


def job_of(
    context: SweepContext,
    runner: EvaluationRunner,
    name: str,
    params: Mapping[str, Any],
    model: ModelRef,
    metrics: Callable[[], Metrics],
    training: TrainingJob | None = None,
    trials: Sequence[str] = (),
) -> list[Job]:
    """No job if nothing is missing. It scores the trial `name`, or else `trials`, which share forward passes."""
    trials = trials or [name]
    if training:
        runner.forget(trials)
    if not runner.missing(trials):
        return []
    placement = context.placement.for_inference(context.config)
    return [Job(name, params, _Work(training, runner, model, trials, context.executor, placement, metrics))]


@dataclass(frozen=True)
class _Work:
    training: TrainingJob | None
    runner: EvaluationRunner
    model: ModelRef
    trials: Sequence[str]
    executor: Executor
    placement: Placement
    metrics: Callable[[], Metrics]

    def __call__(self, say: Say) -> Metrics:
        if self.training:
            self.training.run(say, functools.partial(score_in_place, self.model, self.runner.missing(self.trials)))
        self.runner.run(self.model, self.trials, self.executor, self.placement, say)
        return self.metrics()
