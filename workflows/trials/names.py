"""A trial is named after its setting, and a grid is a list of settings."""

import itertools
import math
import re
from typing import Any

from datagen import keyed
from datagen.errors import UserError
from workflows.configs import flags

BASE = "base"  # the untuned model's trial, and its arm
_MOST_TRIALS = 1000


def folder_name(setting: dict[str, Any]) -> str:
    """Without "=", which Parquet readers take for a partition."""
    name = "_".join(f"{key}-{'+'.join(flags.words(value))}" for key, value in setting.items())
    return name if re.fullmatch(r"[\w.+-]{1,120}", name, re.ASCII) else keyed.digest(name)


def refuse_too_many(trials: int) -> None:
    if trials > _MOST_TRIALS:
        raise UserError(
            f"these options cross to {trials:,} trials, and a sweep takes up to {_MOST_TRIALS:,}; "
            "give fewer values, or use --search"
        )


def crossed(grid: dict[str, Any]) -> list[dict[str, Any]]:
    axes = [each if isinstance(each, list | tuple) else [each] for each in grid.values()]
    if not all(axes):
        raise UserError("--grid names an option without values; write it as lr=1e-4,2e-4")
    refuse_too_many(math.prod(map(len, axes)))
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)] if grid else []
