"""Bundled configs, and the `recipes` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datagen.errors import UserError
from workflows.configs import RecipesCommand, flags
from workflows.store.kinds import RUN
from workflows.terminal import show

if TYPE_CHECKING:
    from workflows.store.location import Location

_FOLDER = Path(__file__).parent


def run(config: RecipesCommand) -> str:
    if config.name:
        text = _find(config.name).read_text(encoding="utf-8").rstrip()
    else:
        titles = {name: path.read_text(encoding="utf-8").splitlines()[0] for name, path in _recipes().items()}
        text = "\n".join(f"{name:<18}{title.lstrip('# ')}" for name, title in titles.items())
    show(text)
    return text


def read_config(file_or_recipe: str) -> dict[str, Any]:
    if "://" in file_or_recipe:
        from workflows.store.location import Location  # here, so that --help is quick

        flags.refuse_secrets(file_or_recipe)
        return _read(Location.of(file_or_recipe))
    return _read(Path(file_or_recipe) if Path(file_or_recipe).is_file() else _find(file_or_recipe))


def presets(command: str, out: str | None = None) -> dict[str, Any]:
    """The values that a command has before any config or flag. A folder that was begun on the sample stays on it."""
    if command != "demo":
        return {}
    if out and _is_of_the_sample(out):
        return _read(_find("demo")) | {"corpus": [str(_FOLDER / "sample")]}
    return _read(_find("demo-handbook")) | {"corpus": [str(_FOLDER / "handbook")], "masked_model": ""}


def general_texts() -> list[str]:
    """Model-written, on everyday subjects, in Japanese and English."""
    return [json.loads(line)["text"] for line in (_FOLDER / "general.jsonl").read_text("utf-8").splitlines()]


def _is_of_the_sample(out: str) -> bool:
    from workflows.store.location import Location  # here, so that --help is quick

    flags.refuse_secrets(out)
    run = Location.of(out) / RUN
    stored = run.read_json() if run.is_file() else None
    config = stored.get("config", {}) if isinstance(stored, dict) else {}
    is_new = config.get("passages") or config.get("text_share") or config.get("blank_choice") == "informative"
    return "masked_model" in config and not is_new


def _read(path: "Path | Location") -> dict[str, Any]:
    values = flags.read_yaml(path.read_bytes(), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold lines of the form 'option: value'")
    return flags.with_field_names(values)


def _recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def _find(name: str) -> Path:
    if name not in _recipes():
        raise UserError(f"there is no file or recipe '{name}'; the recipes are: {', '.join(_recipes())}")
    return _recipes()[name]
