"""The one loop of every sweep: a plan gives rounds of jobs, and the report follows the last."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from datagen.errors import UserError
from workflows.configs import SweepCommand
from workflows.report import metrics
from workflows.report.publish import conclude, presentation
from workflows.runtime.executor import Job, Metrics
from workflows.store.kinds import TUNE
from workflows.sweep.context import SweepContext
from workflows.terminal import Say


class SweepPlan(Protocol):
    """Making one refuses all that can be refused without work."""

    context: SweepContext

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        """The jobs that are still to do. `errors` gains those of each round before the next is asked for."""

    def facts(self, errors: Mapping[str, str]) -> dict[str, Any]:
        """For the manifest and the report. Its `trials` have a `name`, a `setting` and an `error`."""

    def params(self) -> Mapping[str, Mapping[str, Any]]:
        """Of each of those trials."""

    def repeated(self) -> SweepCommand:
        """The config that would give the same trials in a new folder."""


def run_sweep(plan: SweepPlan, command_line: Callable[[SweepCommand], str]) -> None:
    context, output = plan.context, plan.context.output
    experiment, was_finished = output.folder / TUNE, output.finished
    errors: dict[str, str] = {}
    rounds: list[list[str]] = []
    for jobs in filter(None, plan.rounds(errors)):
        folder = experiment / f"round-{len(rounds) + 1}" if rounds else experiment
        errors |= context.executor.tune(jobs, folder, context.trials_at_once)
        rounds.append([job.name for job in jobs])

    facts = plan.facts(errors) | presentation(context.config, command_line(plan.repeated()))
    # Unless one round ran every trial, an experiment of their stored scores takes the place of the pieces.
    if (rounds or not was_finished) and rounds != [[trial["name"] for trial in facts["trials"]]]:
        context.executor.record(list(_scored(plan, facts)), experiment)
    conclude(output, facts)


def _scored(plan: SweepPlan, facts: dict[str, Any]) -> Iterator[Job]:
    output, params = plan.context.output, plan.params()
    for trial in facts["trials"]:
        found = {} if trial["error"] else metrics.of_trial(output.kind, output.folder, facts, trial)
        yield Job(trial["name"], params[trial["name"]], functools.partial(_tell, found, trial["error"]))


def _tell(found: Metrics, error: str | None, say: Say) -> Metrics:
    if error:
        raise UserError(error)
    return found
