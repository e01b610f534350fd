"""LoRA's inputs with their commonest directions turned down.

A layer's inputs are much alike, above all in a language that the model hardly knows. A plain step then changes the
answer to every question at once. In whitened inputs, what tells two questions apart weighs as much as what they share.
General text is in the sample too. Without it, its directions would get the largest gains, and be forgotten first.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from accelerate.utils import broadcast
from peft.tuners.lora import LoraLayer

DIRECTIONS = 256  # the rest share one gain, so that memory grows with a layer's width and not with its square
# Both in units of the trained inputs' mean variance. The damping bounds the gain of a direction that no sample has.
_GENERAL, _DAMPING = 0.2, 0.1
_MOST_GAIN = 3  # for a layer whose inputs are nearly constant

Passes = Iterable[Sequence[Any]]


class Whitener(NamedTuple):
    """A symmetric matrix, under which the trained inputs keep their mean square, unless that takes too large a gain."""

    directions: torch.Tensor  # [width, directions]
    gains: torch.Tensor  # along each, less `rest`
    rest: torch.Tensor

    @classmethod
    def of(cls, trained: torch.Tensor, general: torch.Tensor) -> "Whitener":
        width = trained.shape[1]
        # Each token counts alike, since a text's first is far larger than any other.
        trained, general = (
            F.normalize(each.float().nan_to_num(0, 0, 0)) * (weight * width / max(len(each), 1)) ** 0.5
            for each, weight in ((trained, 1), (general, _GENERAL))
        )
        both = torch.cat([trained, general])
        with torch.random.fork_rng([both.device] * both.is_cuda):
            torch.manual_seed(0)
            _, singular, directions = torch.svd_lowrank(both, min(DIRECTIONS, *both.shape))
        left = (both.square().sum() - singular.square().sum()).clamp(min=0) / max(width - len(singular), 1)
        gains, rest = ((each + _DAMPING).rsqrt() for each in (singular.square(), left))
        unscaled = cls(directions.contiguous(), gains - rest, rest)
        scale = (trained.norm() / unscaled(trained).norm()).nan_to_num(1).minimum(_MOST_GAIN / rest)
        return unscaled._replace(gains=scale * unscaled.gains, rest=scale * rest)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.addmm(rows * self.rest, rows @ self.directions * self.gains, self.directions.T)


@torch.no_grad()
def whiten(objective: torch.nn.Module, trained: Passes, general: Passes) -> dict[torch.Tensor, Whitener]:
    """Whitens each new LoRA layer's first matrix by its inputs in those passes, and gives the matrices' whiteners."""
    layers = [each for each in objective.modules() if isinstance(each, LoraLayer)]
    own, others = (_inputs(objective, layers, each) for each in (trained, general))
    whiteners, found = {}, {}
    for layer in filter(own.get, layers):
        weight, key = layer.lora_A["default"].weight, id(own[layer][0])
        if key not in found:
            samples = (torch.cat([own[layer][0][:0], *each[layer]]).to(weight.device) for each in (own, others))
            # The first worker's, since two GPUs may round differently and would then part ways.
            found[key] = Whitener(*broadcast(list(Whitener.of(*samples))))
        whiteners[weight] = found[key]
        weight.copy_(found[key](weight))
    return whiteners


def _inputs(objective: torch.nn.Module, layers: Sequence[Any], passes: Passes) -> dict[Any, list[torch.Tensor]]:
    """On the host. Layers that read one tensor, as query, key and value do, share its copy."""
    kept: dict[Any, list[torch.Tensor]] = {layer: [] for layer in layers}
    last: list[Any] = [None, None]

    def keep(own: list[torch.Tensor], _: Any, given: tuple[torch.Tensor, ...]) -> None:
        if given[0] is not last[0]:
            last[:] = given[0], given[0].flatten(0, -2).to("cpu", torch.bfloat16)
        own.append(last[1])

    hooks = [layer.register_forward_pre_hook(functools.partial(keep, kept[layer])) for layer in layers]
    for examples in passes:
        objective(examples)
    for hook in hooks:
        hook.remove()
    return kept
