"""For a dry run: the peak memory and the arithmetic of a LoRA run, from steps that are made up of sampled rows."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from mdlm.causal import packing
from mdlm.causal.rendering import Example
from mdlm.training import devices
from mdlm.training.batching import worker_share
from mdlm.training.devices import Device
from workflows.runtime.placement import Placement
from workflows.train import fitting
from workflows.train.sft import SftSetup

_MOST_STEPS, _EXAMPLES = 20, 200  # that are drawn, in at least three steps
_USUAL_CARD = "l4"
_SLOWER_IN_4BIT = 1.3  # as torchtune publishes for an 8B model on an RTX 4090
Encoded = dict[str, Any]
Sample = list[tuple[float, list[Encoded]]]  # each task's share of the examples, and some of its rows


@dataclass(frozen=True)
class Forecast:
    setup: SftSetup
    fit: fitting.Fit
    batches: list[list[Example]]  # the first worker's share of some steps
    repeats: float  # how many times these the whole run is

    @property
    def memory(self) -> float:
        passes = (each for batch in self.batches for each in self._passes(batch))
        return max(self.fit.cost.memory(*each, self.fit.recomputes) for each in passes)

    @cached_property
    def flops(self) -> float:
        return self.repeats * sum(map(self.flops_of, self.batches))

    @property
    def seconds_a_flop(self) -> float:
        """As calculated from the device's peak. A probe measures it."""
        return (_SLOWER_IN_4BIT if self.setup.base.backbone.in_4bit else 1) / (self.fit.device.flops or 1)

    def flops_of(self, batch: Sequence[Example]) -> float:
        return sum(self.fit.cost.flops(*each, self.fit.recomputes) for each in self._passes(batch))

    def _passes(self, batch: Sequence[Example]) -> Iterator[tuple[int, int]]:
        """The tokens and labels of each."""
        for group in packing.packs([each.input_ids for each in batch], self.fit.pack_tokens):
            row = packing.Row.of([batch[at].input_ids for at in group], shares=not self.setup.config.lora_dropout)
            yield sum(map(len, row.tokens)), sum(len(batch[at]) - batch[at].prompt_length for at in group)


def device_of(setup: SftSetup, placement: Placement) -> Device:
    """A cluster's head may lack the GPU that its workers have, and then takes a common one of 24 GB."""
    config = setup.config
    if config.card or (placement.gpu and not torch.cuda.is_available()):
        return devices.named(config.card or _USUAL_CARD)
    found = devices.at_hand(device := torch.device(placement.device))
    flops = devices.timed_flops(device, setup.base.backbone.dtype(found.is_gpu, found.has_bf16), config.cpu_bf16)
    return found._replace(peak_flops=flops if found.is_gpu else flops * placement.cpus / torch.get_num_threads())


def of(setup: SftSetup, device: Device, sample: Sample, tokens: int) -> Forecast:
    """Of a run on so many tokens."""
    examples = [setup.example(row["input_ids"], row["prompt_length"]) for _, own in sample for row in own]
    weights = [share / len(own) for share, own in sample for _ in own]
    config, draws = setup.config, random.Random(0)
    count = min(max(_EXAMPLES // config.batch_size, 3), _MOST_STEPS)
    steps = [draws.choices(examples, weights, k=config.batch_size) for _ in range(count)]
    mine = [[step[at] for at in worker_share([each.input_ids for each in step], 0, config.workers)] for step in steps]
    drawn = sum(len(each) for step in steps for each in step)
    return Forecast(setup, fitting.fit(config, setup.base, device), mine, tokens / drawn)
