"""LoRA's inputs with their commonest directions turned down.

A layer's inputs are much alike, above all in a language that the model hardly knows. A plain step then changes the
answer to every question at once. In whitened inputs, what tells two questions apart weighs as much as what they share.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from accelerate.utils import broadcast
from peft.tuners import lora

DIRECTIONS = 192  # the rest share one gain, so that memory grows with a layer's width and not with its square
_DAMPING = 0.1  # of the mean variance; it bounds the gain of a direction that the sample lacks


class Whitener(NamedTuple):
    """A symmetric matrix, under which the sample keeps its mean square."""

    directions: torch.Tensor  # [width, directions]
    gains: torch.Tensor  # along each, less `rest`
    rest: torch.Tensor

    @classmethod
    def of(cls, inputs: torch.Tensor) -> "Whitener":
        count, width = inputs.shape
        inputs = inputs.float() / inputs.float().square().mean().sqrt().clamp(min=1e-20)  # a mean variance of 1
        with torch.random.fork_rng([inputs.device] * inputs.is_cuda):
            torch.manual_seed(0)
            _, singular, directions = torch.svd_lowrank(inputs, min(DIRECTIONS, count, width))
        variances = singular.square() / count
        left = (width - variances.sum()).clamp(min=0)
        gains, rest = ((each + _DAMPING).rsqrt() for each in (variances, left / max(width - len(variances), 1)))
        size = ((gains.square() @ variances + rest.square() * left) / width).sqrt()
        return cls(directions.contiguous(), (gains - rest) / size, rest / size)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.addmm(rows * self.rest, rows @ self.directions * self.gains, self.directions.T)


@torch.no_grad()
def whiten(objective: torch.nn.Module, passes: Iterable[Sequence[Any]]) -> dict[torch.Tensor, Whitener]:
    """Whitens each new LoRA layer's first matrix by its inputs in those passes, and gives the matrices' whiteners."""
    layers = [each for each in objective.modules() if isinstance(each, lora.Linear)]
    inputs, whiteners, found = _inputs(objective, layers, passes), {}, {}
    for layer in layers:
        weight, key = layer.lora_A["default"].weight, tuple(map(id, inputs[layer]))
        if sum(map(len, inputs[layer])):
            if key not in found:  # the first worker's, since two GPUs may round differently and would then part ways
                found[key] = Whitener(*broadcast(list(Whitener.of(torch.cat(inputs[layer]).to(weight.device)))))
            whiteners[weight] = found[key]
            weight.copy_(found[key](weight))
    return whiteners


def _inputs(objective: torch.nn.Module, layers: Sequence[Any], passes: Iterable[Sequence[Any]]) -> dict[Any, list[Any]]:
    """On the host. Layers that read one tensor, as query, key and value do, share its copy."""
    kept: dict[Any, list[Any]] = {layer: [] for layer in layers}
    last: list[Any] = [None, None]

    def keep(own: list[Any], _: Any, given: tuple[torch.Tensor, ...]) -> None:
        if given[0] is not last[0]:  # a sequence's first token is far larger than any other, and would hide them
            last[:] = given[0], given[0].flatten(0, -2)[1:].to("cpu", torch.bfloat16)
        own.append(last[1])

    hooks = [layer.register_forward_pre_hook(functools.partial(keep, kept[layer])) for layer in layers]
    for examples in passes:
        objective.eval()(examples)
    for hook in hooks:
        hook.remove()
    return kept
