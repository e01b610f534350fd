"""Bundled configs, and the `recipes` command.

A file's first line says what it is for. One with `variants` holds a recipe for each, which adds its own values.
"""

import json
from pathlib import Path
from typing import Any

import yaml

from datagen.errors import UserError
from workflows.configs import RecipesCommand, flags
from workflows.terminal import show

_FOLDER = Path(__file__).parent
_VARIANTS = "\nvariants:\n"


def run(config: RecipesCommand) -> str:
    if config.name:
        text = _find(config.name).rstrip()
    else:
        text = "\n".join(f"{name:<18}{each.splitlines()[0].lstrip('# ')}" for name, each in sorted(_recipes().items()))
    show(text)
    return text


def read_config(file_or_recipe: str) -> dict[str, Any]:
    content: str | bytes
    if "://" in file_or_recipe:
        from workflows.store.location import Location  # here, so that --help is quick

        flags.refuse_secrets(file_or_recipe)
        content = Location.of(file_or_recipe).read_bytes()
    else:
        content = Path(file_or_recipe).read_bytes() if Path(file_or_recipe).is_file() else _find(file_or_recipe)
    values = flags.read_yaml(content, file_or_recipe) or {}
    if not isinstance(values, dict):
        raise UserError(f"{file_or_recipe} must hold lines of the form 'option: value'")
    return flags.with_field_names(values)


def presets(command: str) -> dict[str, Any]:
    """The values that a command has before any config or flag."""
    if command != "demo":
        return {}
    return read_config(str(_FOLDER / "demo-handbook.yaml")) | {
        "corpus": [str(_FOLDER / "handbook")],
        "masked_model": "",
    }


def handbook_benchmark() -> str:
    """Model-written questions about the ten passages that the demo teaches. No setting was chosen on them."""
    return f"handbook={_FOLDER / 'handbook-answers.jsonl'}"


def general_texts() -> list[str]:
    """Model-written, on everyday subjects, in Japanese and English."""
    return [row["text"] for row in _rows("general.jsonl")]


def replay_rows() -> list[dict[str, str]]:
    """Model-written too, each with a `text`, or a `prompt` and a `completion`. Forgetting is measured on other text."""
    return _rows("replay.jsonl")


def _rows(name: str) -> list[dict[str, str]]:
    return [json.loads(line) for line in (_FOLDER / name).read_text("utf-8").splitlines()]


def _recipes() -> dict[str, str]:
    recipes = {}
    for path in _FOLDER.glob("*.yaml"):
        shared, _, variants = path.read_text("utf-8").partition(_VARIANTS)
        if not variants:
            recipes[path.stem] = shared
        for name, own in (yaml.safe_load(variants) or {}).items():
            text = shared.replace("ABOUT", own.pop("about"))
            recipes[name] = f"{text}\n{yaml.safe_dump(own) if own else ''}"
    return recipes


def _find(name: str) -> str:
    if name not in (recipes := _recipes()):
        raise UserError(f"there is no file or recipe '{name}'; the recipes are: {', '.join(sorted(recipes))}")
    return recipes[name]
