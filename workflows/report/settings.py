"""A setting is identified by all its keys but the seed. Its label is only for display."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from mdlm.training.config import MixtureConfig
from workflows.configs import flags

PLAIN_MIXTURE = asdict(MixtureConfig())


def without_seed(setting: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in setting.items() if name != "seed"}


def is_base(setting: Mapping[str, Any]) -> bool:
    return setting.get("arm") == "base"


def label_of(setting: Mapping[str, Any]) -> str:
    """What is switched off goes unsaid."""
    said = {name: each for name, each in setting.items() if name not in PLAIN_MIXTURE or each != PLAIN_MIXTURE[name]}
    arm = [said.pop("arm")] if "arm" in said else []
    return ", ".join([*arm, *(f"{name}={'+'.join(flags.words(each))}" for name, each in said.items())])
