"""The memory and arithmetic of a LoRA pass, from a model's shapes alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from mdlm.backbones.loading import Model
from mdlm.backbones.lora import adapted_blocks, body_of, layer_names
from mdlm.training import sharding, whitening

GIB = 1 << 30
_4BIT_BYTES = 0.516  # with the scales of its blocks
_TRAINED_BYTES = 20  # a weight, its gradient, Adam's two moments and a copy while it steps, in float32
_IDLE = 0.75 * GIB  # Python and its libraries, or CUDA's context and workspaces
_SLACK = {False: 1.25, True: 1.15}  # the allocator's gaps among activations


@dataclass(frozen=True)
class Cost:
    fixed: float  # bytes, whatever the pass
    loading: float  # bytes at the peak of loading
    a_layer: float  # bytes that a token leaves in a layer for the backward pass
    a_boundary: float  # and between two layers, which is all that recomputing keeps
    a_label: float
    layers: int
    adapted_layers: int  # the last ones; the backward pass ends there, unless layers are recomputed
    is_gpu: bool
    body_weights: int  # that one token is multiplied by
    head_weights: int

    def memory(self, tokens: int, labels: int, recomputes: bool) -> float:
        """At the peak of a pass."""
        kept = self.layers * self.a_boundary + 2 * self.a_layer if recomputes else self.adapted_layers * self.a_layer
        return max(self.loading, self.fixed + _SLACK[self.is_gpu] * tokens * kept + labels * self.a_label)

    def flops(self, tokens: int, labels: int, recomputes: bool) -> float:
        """Frozen weights need no gradient, so the backward pass costs what the forward does. Attention is left out."""
        passes = 3 if recomputes else 1 + self.adapted_layers / self.layers
        return 2.0 * (passes * self.body_weights * tokens + 2 * self.head_weights * labels)


def of_lora(
    skeleton: Model,
    targets: Sequence[str],
    rank: int,
    dtype: torch.dtype,
    is_gpu: bool,
    in_4bit: bool = False,
    cpu_bf16: bool = False,
    shards: int = 1,
    depth: float = 1,
    whitens: bool = False,
) -> Cost:
    config, size, head = skeleton.config.get_text_config(), dtype.itemsize, skeleton.get_output_embeddings()
    hidden, layers, body = config.hidden_size, config.num_hidden_layers, body_of(skeleton)
    linear = {name: each for name, each in skeleton.named_modules() if isinstance(each, torch.nn.Linear | Conv1D)}
    endings = tuple(f".{name}" for name in layer_names(skeleton, targets, depth))
    adapted = [each for name, each in linear.items() if f".{name}".endswith(endings)]
    dense = sum(each.weight.numel() for each in set(linear.values()) & set(body.modules()) if each is not head)
    experts = sum(each.numel() for name, each in body.named_parameters() if "experts" in name and each.ndim == 3)
    chosen = _first(config, "num_experts_per_tok", "top_k_experts") or 0

    every = sum(each.numel() for each in skeleton.parameters())
    weights = (every * size - in_4bit * dense * (size - _4BIT_BYTES)) / shards
    outside, layer = sharding.gathered_weights(skeleton) if shards > 1 else (0, 0)
    weights += size * (outside + 2 * layer)  # the next layer is gathered while one runs
    rounded = 4 * (dense * (not in_4bit) + head.weight.numel()) * (cpu_bf16 and not is_gpu)
    trained = rank * sum(sum(each.weight.shape) for each in adapted) * _TRAINED_BYTES / shards
    # A CPU has the files mapped while it converts them. FSDP gathers into a buffer, and copies out of it.
    loading = _IDLE + weights + size * outside + (0 if is_gpu else 2 * every)

    heads = _first(config, "num_attention_heads") or 1
    width = _first(config, "head_dim") or hidden // heads
    queries, keys = heads * width, (_first(config, "num_key_value_heads") or heads) * width
    inner = _first(config, "intermediate_size") or 4 * hidden
    if experts:
        inner = chosen * ((_first(config, "moe_intermediate_size") or inner) + hidden)
    norms = [each for each in body.modules() if "Norm" in type(each).__name__]
    normed = sum(
        hidden if getattr(each, "weight", head.weight).shape == (hidden,) else (queries + keys) / 2 for each in norms
    )
    # LoRA keeps an input that several layers share once. Over 4-bit weights on a GPU, each keeps its own cast of it.
    inputs = [min(each.weight.shape) if isinstance(each, Conv1D) else each.in_features for each in adapted]
    lora_inputs = sum(inputs) * (1 if is_gpu and in_4bit else 0.6)
    adapted_layers = adapted_blocks(layers, depth)
    a_layer = size * (3 * inner + 2 * queries + 3 * keys + lora_inputs / adapted_layers) + 4 * normed / layers
    # Log-probabilities, their gradient and the logits' own, in float32. LoRA or a soft cap on the head adds a copy.
    copies = 3 + (head in adapted) + bool(getattr(config, "final_logit_softcapping", None))
    active = dense + experts * chosen // (_first(config, "num_experts", "num_local_experts", "n_routed_experts") or 1)
    return Cost(
        fixed=_IDLE + weights + rounded + trained + whitens * 4 * whitening.DIRECTIONS * 0.6 * sum(inputs),
        loading=loading,
        a_layer=a_layer,
        a_boundary=size * hidden,
        a_label=4 * copies * config.vocab_size,
        layers=layers,
        adapted_layers=adapted_layers,
        is_gpu=is_gpu,
        body_weights=active,
        head_weights=head.weight.numel(),
    )


def _first(config: Any, *names: str) -> int | None:
    return next((value for name in names if isinstance(value := getattr(config, name, None), int)), None)
