"""A setting is identified by all its keys but the seed. Its label is only for display."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from mdlm.training.config import MethodConfig, MixtureConfig
from workflows.configs import flags, names_of

TEXT = "text"  # the method that is the control
PLAIN_MIXTURE = asdict(MixtureConfig())
# What a trial of plain text has no use for.
OF_THE_METHOD = {"method", "m", *names_of(MethodConfig, "replay_share"), *PLAIN_MIXTURE}
_UNSAID = PLAIN_MIXTURE | asdict(MethodConfig()) | {"method": "blanks", "tokens": None}


def without_seed(setting: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in setting.items() if name != "seed"}


def is_base(setting: Mapping[str, Any]) -> bool:
    return setting.get("arm") == "base"


def label_of(setting: Mapping[str, Any]) -> str:
    """What is switched off goes unsaid."""
    said = {name: each for name, each in setting.items() if name not in _UNSAID or each != _UNSAID[name]}
    arm = [said.pop("arm")] if "arm" in said else []
    return ", ".join([*arm, *(f"{name}={'+'.join(flags.words(each))}" for name, each in said.items())])
