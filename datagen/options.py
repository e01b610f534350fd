"""Configs are frozen dataclasses whose fields carry their help text and range."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from decimal import Decimal
from typing import Any, Literal, TypeVar, get_args, get_origin

from datagen.errors import UserError

Repeatable = str | tuple[str, ...]  # a flag that takes one word, and may be given again
ClassT = TypeVar("ClassT", bound=type)


def option(
    default: Any = MISSING,
    *,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    positional: bool = False,
    affects_result: bool = True,
) -> Any:
    """Declare a field. One that does not affect the result may change between a run and its resumption."""
    metadata = {"help": help, "range": (low, high), "positional": positional, "affects_result": affects_result}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def with_options(more: Mapping[str, tuple[Any, Any]], after: str | None = None) -> Callable[[ClassT], ClassT]:
    """Add options that come from a table, each as its type and its `option`. Put this below `@dataclass`."""

    def decorate(config: ClassT) -> ClassT:
        own = list(config.__annotations__.items())
        at = list(config.__annotations__).index(after) + 1 if after else len(own)
        config.__annotations__ = dict([*own[:at], *((name, kind) for name, (kind, _) in more.items()), *own[at:]])
        for name, (_, declared) in more.items():
            setattr(config, name, declared)
        return config

    return decorate


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type == Repeatable and not isinstance(value, str):
                if not value:
                    raise UserError(f"{flag(each.name)} needs a value")
                object.__setattr__(self, each.name, tuple(value) if len(value) > 1 else value[0])
            if get_origin(each.type) is tuple and isinstance(value, str):
                raise UserError(f"{each.name} takes a list, such as [{value!r}]")
            low, high = each.metadata["range"]
            kind = get_args(each.type)[0] if get_origin(each.type) is tuple else each.type
            for item in value if isinstance(value, tuple | list) else (value,):
                if get_origin(kind) is Literal and item not in get_args(kind):  # for callers from Python
                    raise UserError(f"{flag(each.name)} takes {', '.join(get_args(kind))}, not {item!r}")
                if isinstance(item, int | float) and not (low <= item <= high and abs(item) <= sys.float_info.max):
                    allowed = f"between {low:g} and {high:,}" if high < math.inf else f"a number from {low:g} up"
                    shown = Decimal(item) if isinstance(item, int) else item  # which no float may hold
                    raise UserError(f"{flag(each.name)} must be {allowed}, not {shown:.6g}")

    def _require_order(self, smaller: str, larger: str) -> None:
        low, high = getattr(self, smaller), getattr(self, larger)
        if low > high:
            raise UserError(f"{flag(smaller)} ({low}) must not be above {flag(larger)} ({high})")

    def _require_encoding(self, name: str, encoding: str | None = None) -> None:
        encoding = getattr(self, name) if encoding is None else encoding
        try:
            "a".encode(encoding)
        except LookupError:
            raise UserError(f"{flag(name)} {encoding} is unknown; try utf-8, cp932, euc-jp or utf-16") from None


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    seed: int = option(0, help="key of every random draw", low=0, high=2**32 - 1)
