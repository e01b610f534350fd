"""From what the user typed to orders: the built-in ones, and FILE.py:FUNCTION."""

import functools
import re
import sys
import types
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from datagen import keyed
from datagen.errors import UserError, first_line
from mdlm.diffusion.beam import Beam
from mdlm.diffusion.orders import ORDERS, Order, State, handover, sees_truth
from mdlm.diffusion.planner import Planner

PLANNER, BEAM, PLANNED_BEAM = "planner", "beam", "planner-beam"
_USUAL_WIDTH, _WIDEST = 4, 64


@dataclass(frozen=True)
class NamedOrder:
    name: str
    typed: str
    source: bytes | None = None  # of the user's file, since workers may not see it

    @property
    def uses_truth(self) -> bool:
        return self.name in ORDERS and sees_truth(ORDERS[self.name])

    @property
    def needs_planner(self) -> bool:
        return self.source is None and self.name.startswith(PLANNER)

    @property
    def beam(self) -> Beam | None:
        is_beam = self.source is None and self._kind in (BEAM, PLANNED_BEAM)
        return Beam(int(self._number or _USUAL_WIDTH)) if is_beam else None

    @property
    def place(self) -> tuple[bool, int, float]:
        """In a table."""
        names = [*ORDERS, PLANNER, BEAM, PLANNED_BEAM]
        if self.source is not None:
            return False, len(names), 0
        if self.name in ORDERS:
            return self.uses_truth, names.index(self.name), 0
        return False, names.index(self._kind), self.beam.width if self.beam else -float(self._number or 1)

    @property
    def _kind(self) -> str:
        return _parted(self.name)[0]

    @property
    def _number(self) -> str:
        return _parted(self.name)[1]

    @property
    def fingerprint(self) -> str:
        return keyed.digest(self.source)

    def function(self, planner: Planner | None = None) -> Order | Beam:
        if self.source is not None:
            return functools.partial(_call, self.name, self._own())
        if self.needs_planner:
            assert planner
            if self.beam:
                return Beam(self.beam.width, planner.order, planner.phrases)
            return handover(planner.order, float(self._number or 1))
        return self.beam or ORDERS[self.name]

    def _own(self) -> Order:
        module = sys.modules[f"anaume_order_{self.name}"] = types.ModuleType(f"anaume_order_{self.name}")
        file = self.typed.rpartition(":")[0]
        try:
            exec(compile(self.source or b"", file, "exec"), vars(module))
        except Exception as error:  # the user's own code may raise anything
            raise UserError(f"{file} fails: {type(error).__name__}: {first_line(error)}") from None
        if not callable(function := getattr(module, self.name, None)):
            raise UserError(f"{file} has no function {self.name}")
        return function


def parse(typed: Sequence[object], has_planner: bool = False) -> list[NamedOrder]:
    orders = [order for each in typed or ["all"] for order in _named(str(each).strip(), has_planner)]
    named = {order.name: order for order in orders}
    if twice := [order.name for order in orders if order.source != named[order.name].source]:
        raise UserError(f"two orders are called {twice[0]}; rename your function")
    return list(named.values())


def _named(typed: str, has_planner: bool) -> list[NamedOrder]:
    file, _, function = typed.rpartition(":")
    if file.endswith(".py"):
        if function in ORDERS:
            raise UserError(f"{function} is the name of a built-in order; rename your function")
        order = NamedOrder(function, typed, Path(file).expanduser().read_bytes())
        order.function()  # so that it fails now, and not in a worker
        return [order]
    name = typed.lower().replace("_", "-")
    names = [*ORDERS, *[PLANNER] * has_planner] if name == "all" else [_checked(name, typed)]
    return [NamedOrder(each, each) for each in names]


def _parted(name: str) -> tuple[str, str]:
    """Its kind, and its share or width."""
    kind = PLANNED_BEAM if f"{name}-".startswith(f"{PLANNED_BEAM}-") else name.partition("-")[0]
    return kind, name[len(kind) + 1 :]


def _checked(name: str, typed: str) -> str:
    kind, number = _parted(name)
    if name in (*ORDERS, PLANNER, BEAM, PLANNED_BEAM):
        return name
    if kind == PLANNER:
        if not re.fullmatch(r"0?\.[0-9]{1,4}|1(\.0)?", number) or not float(number):
            raise UserError(
                f"in the order '{typed}', the planner's share of the steps is above 0 and up to 1: planner-0.5"
            )
        return PLANNER if float(number) == 1 else f"{PLANNER}-{float(number):g}"
    if kind in (BEAM, PLANNED_BEAM):
        if not re.fullmatch("[0-9]{1,3}", number) or not 1 <= int(number) <= _WIDEST:
            raise UserError(f"in the order '{typed}', the beam's width is a whole number from 1 to {_WIDEST}: beam-8")
        return kind if int(number) == _USUAL_WIDTH else f"{kind}-{int(number)}"
    known = ", ".join([*ORDERS, PLANNER, BEAM, PLANNED_BEAM])
    raise UserError(f"there is no order '{typed}'; give all, FILE.py:FUNCTION, or some of: {known}")


def _call(name: str, function: Order, state: State) -> torch.Tensor:
    # Other orders share the state, and this one might write in it.
    copies: dict[str, Any] = {name: each.clone() for name, each in vars(state).items() if torch.is_tensor(each)}
    own = replace(state, **copies)
    try:
        return torch.as_tensor(function(own))
    except Exception as error:  # the user's own code may raise anything
        raise UserError(f"the order {name} fails: {type(error).__name__}: {first_line(error)}") from None
