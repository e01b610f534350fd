"""For a dry run: the peak memory and the time of a LoRA run, from steps that are made up of sampled rows."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from mdlm.causal import packing
from mdlm.training import devices
from mdlm.training.batching import worker_share
from mdlm.training.devices import Device
from workflows.runtime.placement import Placement
from workflows.train import fitting
from workflows.train.setup import TrainingSetup

_STEPS = 20
_USUAL_CARD = "l4"
_SLOWER_IN_4BIT = 1.3  # as torchtune publishes for an 8B model on an RTX 4090
Encoded = dict[str, Any]
Sample = list[tuple[float, list[Encoded]]]  # each task's share of the examples, and some of its rows


class Forecast(NamedTuple):
    fit: fitting.Fit
    memory: float
    seconds: float


def device_of(setup: TrainingSetup, placement: Placement) -> Device:
    """A cluster's head may lack the GPU that its workers have, and then takes a common one of 24 GB."""
    config = setup.config
    if config.card or (placement.gpu and not torch.cuda.is_available()):
        return devices.named(config.card or _USUAL_CARD)
    found = devices.at_hand(device := torch.device(placement.device))
    flops = devices.timed_flops(device, setup.base.backbone.dtype(found.is_gpu, found.has_bf16), config.cpu_bf16)
    return found._replace(peak_flops=flops if found.is_gpu else flops * placement.cpus / torch.get_num_threads())


def of(setup: TrainingSetup, device: Device, sample: Sample, steps: int) -> Forecast:
    rows, weights = zip(*((row, share / len(own)) for share, own in sample for row in own), strict=True)
    config, fit, draws = setup.config, fitting.fit(setup.config, setup.base, device), random.Random(0)
    batches = [draws.choices(rows, weights, k=config.batch_size) for _ in range(min(steps, _STEPS))]
    passes = [each for batch in batches for each in _passes(setup, batch, fit.pack_tokens)]
    flops = sum(fit.cost.flops(*each, fit.recomputes) for each in passes) * steps / len(batches)
    seconds = flops / (device.flops or 1) * (_SLOWER_IN_4BIT if setup.base.backbone.in_4bit else 1)
    return Forecast(fit, max(fit.cost.memory(*each, fit.recomputes) for each in passes), seconds)


def _passes(setup: TrainingSetup, batch: Sequence[Encoded], budget: int) -> Iterator[tuple[int, int]]:
    """The tokens and labels of each of the first worker's."""
    config = setup.config
    mine = [batch[at] for at in worker_share([each["input_ids"] for each in batch], 0, config.workers)]
    for group in packing.packs([each["input_ids"] for each in mine], budget):
        row = packing.Row.of([mine[at]["input_ids"] for at in group], shares=not config.lora_dropout)
        unlabelled = 0 if config.prompt_loss else sum(mine[at]["prompt_length"] for at in group)
        yield sum(map(len, row.tokens)), sum(map(len, row.paths)) - unlabelled
