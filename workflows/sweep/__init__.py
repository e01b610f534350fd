"""`anaume sweep`: train and score each setting as a trial, and report which to use."""

from collections.abc import Mapping
from typing import Any

from workflows import registry
from workflows.configs import SweepCommand, flags, objective_defaults
from workflows.configs.sweeps import share_defaults
from workflows.store import locks
from workflows.sweep.loop import SweepPlan, run_sweep
from workflows.terminal import show


def run(command: SweepCommand, name: str = "sweep", presets: Mapping[str, Any] | None = None) -> None:
    """The command's `name` and its `presets` are what the report gives for repeating the run."""
    config = command.sweep
    plan: type[SweepPlan] = registry.load(registry.PLANS[config.compares])
    if config.dry_run:
        copies = plan.rehearse(config).copies
        show(f"Trials at a time: up to {min(copies, config.concurrent_trials or copies)}")
        return
    defaults = objective_defaults(name, config.objective) | share_defaults(command) | dict(presets or {})
    with locks.held(config.out):
        run_sweep(plan(config), lambda repeated: flags.command_line(name, repeated, defaults))
