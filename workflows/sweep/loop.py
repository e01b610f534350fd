"""The one loop of every sweep: a plan gives rounds of jobs, and the report follows the last."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from datagen.errors import UserError
from workflows.configs.sweeps import Sweep
from workflows.report.publish import conclude
from workflows.runtime.executor import Job, Metrics
from workflows.runtime.placement import Placement
from workflows.store.kinds import TUNE
from workflows.store.records import DecodingManifest, ModelsManifest, ReasoningManifest
from workflows.sweep.context import SweepContext
from workflows.terminal import Say


class SweepPlan(Protocol):
    context: SweepContext

    def __init__(self, config: Any) -> None:
        """Takes the config of its own kind, and refuses all that can be refused without work."""

    @staticmethod
    def rehearse(config: Any) -> Placement:
        """For --dry-run: checks the options and prints the trials."""

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        """The jobs that are still to do. `errors` gains those of each round before the next is asked for."""

    def manifest(self, errors: Mapping[str, str]) -> ModelsManifest | DecodingManifest | ReasoningManifest: ...

    def params(self) -> Mapping[str, Mapping[str, Any]]:
        """Of each of the manifest's trials."""

    def metrics(self, trial: str) -> Metrics:
        """Of a scored trial, for Ray Tune. They come from the half of the rows that picks the winner."""

    def repeated(self) -> Sweep:
        """The config that would give the same trials in a new folder."""


def run_sweep(plan: SweepPlan, command_line: Callable[[Sweep], str]) -> None:
    context, output = plan.context, plan.context.output
    experiment, was_finished = output.folder / TUNE, output.finished
    errors: dict[str, str] = {}
    rounds: list[list[str]] = []
    for jobs in filter(None, plan.rounds(errors)):
        folder = experiment / f"round-{len(rounds) + 1}" if rounds else experiment
        errors |= context.executor.tune(jobs, folder, context.trials_at_once)
        rounds.append([job.name for job in jobs])

    manifest, params = plan.manifest(errors), plan.params()
    # Unless one round ran every trial, an experiment of their stored scores takes the place of the pieces.
    if (rounds or not was_finished) and rounds != [[trial.name for trial in manifest.trials]]:
        told = {each.name: functools.partial(_tell, each.error or plan.metrics(each.name)) for each in manifest.trials}
        context.executor.record([Job(name, params[name], run) for name, run in told.items()], experiment)
    conclude(output, manifest, context.config, command_line(plan.repeated()))


def _tell(outcome: Metrics | str, say: Say) -> Metrics:
    if isinstance(outcome, str):
        raise UserError(outcome)
    return outcome
