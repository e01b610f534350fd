"""From a sweep's options to its list of trials."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from datagen import keyed
from datagen.errors import UserError
from mdlm.training.config import TrainingConfig
from workflows import flags
from workflows.configs import SweepCommand, TrainCommand

_DEFAULT_M = (0.0, 0.5, 1.0)
_SWEPT = ("m", *(each.name for each in fields(TrainingConfig) if each.metadata["affects_result"]))


@dataclass(frozen=True)
class Trial:
    changes: dict[str, Any]  # m, and the options in which it differs from the sweep's own
    config: TrainCommand

    @property
    def name(self) -> str:
        """Its folder's name. Without "=", which Parquet readers take for a partition."""
        name = "_".join(f"{key}-{'+'.join(flags.words(value))}" for key, value in self.changes.items())
        return name if re.fullmatch(r"[\w.+-]{1,120}", name, re.ASCII) else keyed.digest(name)


def plan(config: SweepCommand) -> list[Trial]:
    grid = flags.with_field_names(config.grid)
    if config.m and "m" in grid:
        raise UserError("m is given twice, by --m or the config and in --grid; give it with --m")
    if config.m:
        grid["m"] = config.m
    if not grid and not config.trials:
        grid["m"] = _DEFAULT_M
    axes = [each if isinstance(each, list | tuple) else [each] for each in grid.values()]
    if not all(axes):
        raise UserError("--grid names an option without values; write it as lr=1e-4,2e-4")
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)] if grid else []
    settings += [{"m": m} | setting for setting in config.trials for m in config.m or [TrainCommand.m]]
    seeds = [{"seed": seed} for seed in config.seeds] or [{}]
    trials = (make_trial(config, seed | setting) for setting in settings for seed in seeds)
    return in_order(list({trial.name: trial for trial in trials}.values()))


def in_order(trials: Sequence[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: (trial.config.m, trial.name))


def make_trial(config: SweepCommand, setting: dict[str, Any]) -> Trial:
    setting = flags.with_field_names(setting)
    if unknown := [name for name in setting if name not in _SWEPT]:
        raise UserError(f"'{unknown[0]}' cannot be swept; these can: {', '.join(_SWEPT)}")
    train = flags.convert(config, TrainCommand, **{"m": TrainCommand.m, "data": "", "overwrite": False, **setting})
    values = {name: getattr(train, name) for name in _SWEPT}
    return Trial(
        {name: value for name, value in values.items() if name == "m" or value != getattr(config, name)}, train
    )


def settings_of(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Each trial's value of every option that any of them changes."""
    names = [name for name in _SWEPT if any(name in trial.changes for trial in trials)]
    return [{name: getattr(trial.config, name) for name in names} for trial in trials]
