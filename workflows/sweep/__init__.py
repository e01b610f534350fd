"""`anaume sweep`: train and score each setting as a trial, and report which to use."""

from collections.abc import Callable, Mapping
from typing import Any

from workflows.configs import SweepCommand, flags, objective_defaults
from workflows.store import locks
from workflows.store.output import settled
from workflows.sweep import dry_run
from workflows.sweep.coconut import CoconutPlan
from workflows.sweep.decoding import DecodingPlan
from workflows.sweep.loop import SweepPlan, run_sweep
from workflows.sweep.training import TrainingPlan

_PLANS: dict[str | None, Callable[[SweepCommand], SweepPlan]] = {
    "models": TrainingPlan,
    "decodings": DecodingPlan,
    "arms": CoconutPlan,
}


def run(config: SweepCommand, command: str = "sweep", presets: Mapping[str, Any] | None = None) -> None:
    """`command` and its `presets` are what the report gives for repeating the run."""
    config = settled(config)
    if config.dry_run:
        dry_run.run(config)
        return
    defaults = objective_defaults(command, config.objective) | dict(presets or {})
    with locks.held(config.out):
        run_sweep(_PLANS[config.compares](config), lambda repeated: flags.command_line(command, repeated, defaults))
