"""Configs to flags and back. argparse collects the words; pydantic types and checks them."""

import argparse
import difflib
import json
import re
import shlex
import types
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, asdict, fields
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import pydantic
import yaml

from datagen.errors import UserError
from datagen.options import Options, Repeatable, flag
from datagen.personal.config import private_options
from workflows.configs.sections import SECTIONS, section_of

ConfigT = TypeVar("ConfigT", bound=Options)
_PATH_LISTS = ("paths", "folders", "corpus", "benchmark", "decontaminate", "general_text")  # a comma is no separator
# A password before the host, a token in place of a user, or a signature in the query.
_SECRET = re.compile(
    r"\w://[^/\s]*:[^@\s]*@|\b(https?|hf)://[^/\s]*@|\w://\S*[?&][\w-]*(secret|token|sig|password|key|credential)[\w-]*=",
    re.IGNORECASE,
)
_COMMA = re.compile("[,、，]")


def add_flags(
    parser: argparse.ArgumentParser,
    config: type[Options],
    presets: Mapping[str, Any],
    usual: Sequence[str],
    shown: type[Options] | None,
) -> None:
    """The `usual` options come first. The help also has the others that `shown` has, by section."""
    parser.add_argument("--config", metavar="FILE_OR_RECIPE", help="YAML with these options; flags go on top")
    groups = {title: parser.add_argument_group(title) for title in SECTIONS}
    listed = {each.name for each in fields(shown)} if shown else set()
    # A command's own options come last in a dataclass, and matter most.
    first = [*(each.name for each in fields(config) if each.metadata["positional"]), *usual]
    first += [] if usual else config.__annotations__
    for each in sorted(fields(config), key=lambda each: first.index(each.name) if each.name in first else len(first)):
        kind, default = _bare_type(each), presets.get(each.name, each.default)
        settings: dict[str, Any] = {"help": each.metadata["help"], "default": argparse.SUPPRESS}
        if default is MISSING and each.default_factory is MISSING:
            settings["help"] += " (required)"
        elif default not in (MISSING, None, (), "") and kind is not bool and "default" not in settings["help"]:
            settings["help"] += f" (default: {' '.join(words(default))})"
        if get_origin(kind) is Literal:
            settings["metavar"] = "|".join(get_args(kind))
        group = groups[section_of(each.name)] if usual and each.name not in usual else parser
        if group is not parser and each.name not in listed:
            settings["help"] = argparse.SUPPRESS
        many = get_origin(kind) in (tuple, dict)
        if each.metadata["positional"]:
            group.add_argument(each.name, nargs="*" if many else "?", **settings)
        elif kind is bool:
            group.add_argument(flag(each.name), action=argparse.BooleanOptionalAction, **settings)
        elif each.type == Repeatable:
            group.add_argument(flag(each.name), action="append", **settings)
        elif many:
            group.add_argument(flag(each.name), nargs="+", action="extend", **settings)
        else:
            group.add_argument(flag(each.name), **settings)


def taking_more(config: type[Options], given: Mapping[str, Any], left: Sequence[str]) -> str | None:
    """The positional list that the words `left` by argparse belong to. It ends such a list at the first flag."""
    # In `--exclude a b`, b is surely not meant to be read.
    may_be_values = any(each.type == Repeatable and each.name in given for each in fields(config))
    if may_be_values or any(word.startswith("-") for word in left):
        return None
    return next(
        (each.name for each in fields(config) if each.metadata["positional"] and get_origin(each.type) is tuple), None
    )


def refuse_secrets(words: object) -> None:
    """Before anything can quote them."""
    if _SECRET.search(str(words)):
        raise UserError("a password in a URI would be stored with the run; pass credentials in the environment")


class _NoRepeats(yaml.SafeLoader):
    """PyYAML would take the last of two equal keys. Those that name one option count as equal."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [_field_name(key.value) for key, _ in node.value]
        if twice := [name for at, name in enumerate(names) if name in names[:at]]:
            raise yaml.YAMLError(f"it has '{twice[0]}' twice; keep one")
        return super().construct_mapping(node, deep)


def read_yaml(text: str | bytes, what: str) -> Any:
    try:
        return yaml.load(text, _NoRepeats)
    except (yaml.YAMLError, ValueError) as error:  # a number of thousands of digits is the second
        raise UserError(f"{what} is not valid YAML: {' '.join(str(error).split())}") from None


def build(config: type[ConfigT], values: Mapping[str, Any]) -> ConfigT:
    """A checked config from the words of a command line or the values of a YAML file."""
    known = {each.name: each for each in fields(config)}
    shaped = {}
    for name, value in values.items():
        if name not in known:
            guess = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, known, 1))
            raise UserError(f"unknown option '{name}'{guess}")
        if not known[name].metadata["affects_result"]:  # as no location does
            refuse_secrets(value)
        shaped[name] = _shape(known[name], value)
    try:
        return pydantic.TypeAdapter(config).validate_python(shaped)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        field = known[str(problem["loc"][0])]
        name = field.name.upper() if field.metadata["positional"] else flag(field.name)
        if problem["type"] == "missing":
            raise UserError(f"{name} is required: {field.metadata['help']}") from None
        raise UserError(f"{name} {problem['input']!r}: {problem['msg'].lower()}") from None


def with_field_names(values: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys may be spelt as flags are."""
    return {_field_name(key): value for key, value in values.items()}


def _field_name(key: object) -> str:
    return str(key).strip().lstrip("-").replace("-", "_").lower()


def convert(source: Options, config: type[ConfigT], **changes: Any) -> ConfigT:
    """One command's config from the options that it shares with another's."""
    names = {each.name for each in fields(config)}
    return build(config, {name: value for name, value in asdict(source).items() if name in names} | changes)


def command_line(name: str, config: Options, presets: Mapping[str, Any]) -> str:
    """The shell command that makes this config."""
    line = ["anaume", name]
    for option, value in changed(config, presets).items():
        if option == "overwrite":
            continue
        if option in private_options(config):
            line += [flag(option), option.upper()]
        elif isinstance(value, bool):
            line.append(flag(option if value else f"no_{option}"))
        elif any(each.name == option and each.type == Repeatable for each in fields(config)):
            line += [word for each in words(value) for word in (flag(option), each)]
        else:
            line += [flag(option), *words(value)]
    return shlex.join(line)


def changed(config: Options, presets: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values = {}
    for each in sorted(fields(config), key=lambda each: each.name not in ("corpus", "data", "model")):
        value = getattr(config, each.name)
        default = _shape(each, presets[each.name]) if each.name in presets else each.default
        if value not in (None, {}, ()) and words(value) != words(default):
            values[each.name] = value
    return values


def _bare_type(field: Field) -> Any:
    return get_args(field.type)[0] if get_origin(field.type) in (Union, types.UnionType) else field.type


def _shape(field: Field, value: Any) -> Any:
    """Lists may be written `a b`, `a,b`, `[a, b]` or as one value; a grid as `name=a,b`."""
    origin = get_origin(field.type)
    if isinstance(value, bool) and _bare_type(field) in (int, float):  # pydantic would take true for 1
        raise UserError(
            f"{flag(field.name)} takes a number, not {str(value).lower()}"
            + "; 0 is the true length" * (field.name == "length")
        )
    if field.name == "from_scratch" and isinstance(value, dict):
        return json.dumps(value)
    if origin not in (tuple, dict):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    if field.name in _PATH_LISTS or field.metadata["positional"]:
        return [f"{name}={path}" for name, path in value.items()] if isinstance(value, dict) else items
    if origin is dict and not isinstance(value, dict):
        if not all("=" in str(item) for item in items):
            raise UserError(f"{flag(field.name)} takes NAME=VALUE,VALUE, such as lr=1e-4,2e-4")
        grid: dict[str, list[Any]] = {}
        for name, values in (str(item).split("=", 1) for item in items):
            grid.setdefault(_field_name(name), []).extend(read_yaml(f"[{values}]", f"{flag(field.name)} {name}"))
        return grid
    if origin is dict:
        return value
    if get_origin(get_args(field.type)[0]) is dict:
        return [read_yaml(item, flag(field.name)) if isinstance(item, str) else item for item in items]
    parts = (_COMMA.sub(" ", item.strip("[]")).split() if isinstance(item, str) else [item] for item in items)
    return [part for each in parts for part in each]


def words(value: Any) -> list[str]:
    if isinstance(value, dict):
        listed = {name: each if isinstance(each, list | tuple) else [each] for name, each in value.items()}
        return [f"{name}={json.dumps(each, ensure_ascii=False)[1:-1]}" for name, each in listed.items()]
    items = value if isinstance(value, list | tuple) else [value]
    return [json.dumps(item) if isinstance(item, dict) else _number_or_text(item) for item in items]


def _number_or_text(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
