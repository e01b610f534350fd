"""Work that a CPU is spared in a pass of a BERT, because nothing reads its result.

That is the padding, most of the last layer, and the tokens that a hint rules out: a sixth of a pass on short blanks.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from mdlm.backbones.denoiser import Denoiser
from mdlm.diffusion.orders import ORDERS
from mdlm.diffusion.walk import Walk

_LAID_OUT_AS_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


@contextlib.contextmanager
def taken(denoiser: Denoiser, groups: Sequence[Sequence[Walk]], positions: Sequence[np.ndarray]) -> Iterator[None]:
    """For one call of `denoiser.read`. `groups` has the walks that are in each of its states."""
    model, lengths = denoiser.model, np.array([len(group[0].ids) for group in groups])
    with contextlib.ExitStack() as hooks:
        is_suited = model.device.type == "cpu" and model.config.model_type in _LAID_OUT_AS_BERT
        if is_suited and (lengths.min() == lengths.max() or denoiser.can_pad):
            bare = model.get_base_model() if hasattr(model, "get_base_model") else model
            for hook in (*_in_layers(bare, lengths, positions), *_in_head(bare, groups, positions)):
                hooks.enter_context(hook)
        yield


def _in_layers(model: Any, lengths: np.ndarray, positions: Sequence[np.ndarray]) -> Iterator[Any]:
    """Only attention itself mixes positions. The last layer needs keys and values everywhere, and nothing else."""
    shape, layers = (len(lengths), int(lengths.max())), model.base_model.encoder.layer
    real = torch.from_numpy(np.flatnonzero(np.arange(shape[1]) < lengths[:, None]))
    read = torch.from_numpy(np.concatenate([row * shape[1] + own for row, own in enumerate(positions)]))
    for layer in layers:
        attention, needed = layer.attention.self, read if layer is layers[-1] else real
        yield from _only_at(real, shape, attention.key, attention.key)
        yield from _only_at(real, shape, attention.value, attention.value)
        yield from _only_at(needed, shape, attention.query, attention.query)
        yield from _only_at(needed, shape, layer.attention.output, layer.output)


def _only_at(places: torch.Tensor, shape: tuple[int, int], first: nn.Module, last: nn.Module) -> Iterator[Any]:
    """The modules from `first` to `last` get only these places of [rows, length]. The others come out as zeros."""

    def gather(_module: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        return tuple(each.flatten(0, 1).index_select(0, places)[None] for each in inputs)

    def spread(_module: nn.Module, _inputs: Any, output: torch.Tensor) -> torch.Tensor:
        whole = output.new_zeros(shape[0] * shape[1], output.shape[-1])
        return whole.index_copy_(0, places, output[0]).view(*shape, -1)

    if len(places) < shape[0] * shape[1]:
        yield first.register_forward_pre_hook(gather)
        yield last.register_forward_hook(spread)


def _in_head(model: Any, groups: Sequence[Sequence[Walk]], positions: Sequence[np.ndarray]) -> Iterator[Any]:
    """A hinted position gets only the logits of the pass's hints. The others come out as zeros."""
    head, lattices = model.get_output_embeddings(), [group[0].lattices for group in groups]
    # A planner, a beam and a user's order may ask how much probability the hint left, which takes all logits.
    is_plain = all(not walk.steps_alone and walk.order in ORDERS.values() for group in groups for walk in group)
    if type(head) is not nn.Linear or not is_plain or not any(lattices):
        return
    is_hinted = [
        any(start <= at < end for start, end in blanks)
        for blanks, own in zip(lattices, positions, strict=True)
        for at in own
    ]
    free = torch.from_numpy(np.flatnonzero(np.logical_not(is_hinted)))
    tokens = torch.from_numpy(np.unique(np.concatenate([each.tokens for own in lattices for each in own.values()])))
    hidden: list[torch.Tensor] = []

    def keep_free(_module: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        hidden.append(inputs[0])
        return inputs[0][:, free]

    def add_hinted(_module: nn.Module, _inputs: Any, output: torch.Tensor) -> torch.Tensor:
        logits, bias = output.new_zeros(1, len(is_hinted), head.out_features), head.bias
        logits[:, :, tokens] = nn.functional.linear(
            hidden[0], head.weight[tokens], bias if bias is None else bias[tokens]
        )
        return logits.index_copy_(1, free, output)

    yield head.register_forward_pre_hook(keep_free)
    yield head.register_forward_hook(add_hinted)
