"""The pack size and recomputation with which a LoRA run fits its device. A worker decides, for the one that it has."""

import os
from typing import NamedTuple

import torch

from mdlm.backbones import onednn
from mdlm.causal import cost, packing
from mdlm.causal.cost import GIB, Cost
from mdlm.causal.loss import PACK_TOKENS
from mdlm.training import devices
from mdlm.training.devices import Device
from workflows.configs import TrainCommand
from workflows.models.ref import ModelRef

_USABLE = 0.95


class Fit(NamedTuple):
    pack_tokens: int
    recomputes: bool
    most_memory: float  # if the longest row that is allowed comes, and every token is a label
    device: Device
    cost: Cost

    @property
    def fits(self) -> bool:
        return self.most_memory <= _USABLE * self.device.memory

    def __str__(self) -> str:
        size = f"up to {self.pack_tokens:,} tokens" if self.pack_tokens > 1 else "one example"
        return f"{size} a pass, {'with' if self.recomputes else 'without'} recomputing layers"

    def shortfall(self) -> str:
        return (
            f"a pass may need {self.most_memory / GIB:.1f} GiB, and the {self.device.name} has "
            f"{self.device.memory / GIB:.1f}; if memory runs out, use --quantize 4bit, a lower --max-tokens or --shard"
        )


def on_this_worker(config: TrainCommand, base: ModelRef, device: torch.device) -> Fit:
    found = devices.at_hand(device)
    if not found.is_gpu:
        found = found._replace(memory=found.memory / int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if torch.distributed.is_initialized():  # sharded workers must make the same passes
        least = torch.tensor(float(found.memory), device=device)
        torch.distributed.all_reduce(least, torch.distributed.ReduceOp.MIN)
        found = found._replace(memory=least.item())
    return fit(config, base, found)


def fit(config: TrainCommand, base: ModelRef, device: Device) -> Fit:
    """The fastest way that fits, or else the smallest. What the options fix stays."""
    backbone, longest = base.backbone, base.token_limit(config.max_tokens)
    model = cost.of_lora(
        skeleton := backbone.skeleton(),
        config.lora_targets,
        config.lora_rank,
        backbone.dtype(device.is_gpu, device.has_bf16),
        device.is_gpu,
        backbone.in_4bit,
        backbone.cpu_bf16 and onednn.has_bf16(),
        config.workers if config.shard else 1,
        config.lora_depth,
        config.optimizer == "muon",
    )
    can_recompute = skeleton.supports_gradient_checkpointing
    usual = PACK_TOKENS["cuda" if device.is_gpu else "cpu"]
    # A pack below the longest row saves nothing.
    sizes = (
        [config.pack_tokens]
        if config.pack_tokens
        else [usual, *(usual >> n for n in range(1, 6) if usual >> n >= longest)]
    )
    reuse = packing.MOST_REUSE if config.prompt_loss else 1  # a shared token is then a label of each example

    def most_memory(size: int, recomputes: bool) -> float:
        return model.memory(max(size, longest), max(reuse * size, longest), recomputes)

    ways = [
        Fit(size, recomputes, most_memory(size, recomputes), device, model)
        for recomputes in (config.gradient_checkpointing, config.gradient_checkpointing or can_recompute)
        for size in sizes
    ]
    return next((each for each in ways if each.fits), ways[-1])
