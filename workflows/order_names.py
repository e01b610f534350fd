"""From what the user typed to orders: the built-in ones, and FILE.py:FUNCTION."""

import functools
import sys
import types
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from datagen import keyed
from datagen.errors import UserError, first_line
from mdlm.diffusion.orders import ORDERS, Order, State, sees_truth


@dataclass(frozen=True)
class NamedOrder:
    name: str
    typed: str
    source: bytes | None = None  # of the user's file, since workers may not see it

    @property
    def uses_truth(self) -> bool:
        return self.source is None and sees_truth(ORDERS[self.name])

    @property
    def fingerprint(self) -> str:
        return keyed.digest(self.source)

    def function(self) -> Order:
        return ORDERS[self.name] if self.source is None else functools.partial(_call, self.name, self._own())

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


def parse(typed: Sequence[object]) -> list[NamedOrder]:
    orders = [order for each in typed or ["all"] for order in _named(str(each).strip())]
    named = {order.name: order for order in orders}
    if twice := [order.name for order in orders if order.source != named[order.name].source]:
        raise UserError(f"two orders are called {twice[0]}; rename your function")
    return list(named.values())


def _named(typed: str) -> list[NamedOrder]:
    file, _, function = typed.rpartition(":")
    if file.endswith(".py"):
        if function in ORDERS:
            raise UserError(f"{function} is the name of a built-in order; rename your function")
        order = NamedOrder(function, typed, Path(file).expanduser().read_bytes())
        order.function()  # so that it fails now, and not in a worker
        return [order]
    name = typed.lower().replace("_", "-")
    if name != "all" and name not in ORDERS:
        raise UserError(f"there is no order '{typed}'; give all, FILE.py:FUNCTION, or some of: {', '.join(ORDERS)}")
    return [NamedOrder(each, each) for each in ORDERS if name in ("all", each)]


def _call(name: str, function: Order, state: State) -> torch.Tensor:
    # Other orders share the state, and this one might write in it.
    own = State(state.input_ids.clone(), state.positions.clone(), state.probs.clone(), state.noise.clone())
    try:
        return torch.as_tensor(function(own))
    except Exception as error:  # the user's own code may raise anything
        raise UserError(f"the order {name} fails: {type(error).__name__}: {first_line(error)}") from None
