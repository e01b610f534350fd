"""The one training loop. Accelerate distributes it; the objective decides what is learned."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence, Sized
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list
from torch.distributed.fsdp import FSDPModule
from transformers import get_cosine_schedule_with_warmup, get_wsd_schedule

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import uses_bf16
from mdlm.training.batching import pack, passes_of
from mdlm.training.config import TrainingConfig
from mdlm.training.sharding import whole
from mdlm.training.state import Step, TrainState

# float16's small gradients vanish unless the loss is scaled up, and its large ones overflow if it is scaled too far.
_FIRST_SCALE, _STEPS_TO_DOUBLE = 2.0**12, 200
_LATE_DECAY = 0.4  # of the steps


class Objective(torch.nn.Module):
    """Holds the model and any extra parameters, so that DDP wraps all that is trained."""

    pack_tokens: int = 1  # most tokens in one call of forward; an example is never cut

    def forward(self, examples: Sequence[Any]) -> torch.Tensor:
        """A loss for each example: [len(examples)]."""
        raise NotImplementedError

    def packs(self, examples: Sequence[Any]) -> list[list[int]]:
        """Their indexes, for each call of forward."""
        return pack([len(each) for each in examples], self.pack_tokens)

    def save(self, folder: Path) -> None:
        raise NotImplementedError

    def begin_step(self, batch: Sequence[Any], history: Sequence[Step]) -> tuple[Sequence[Sized], bool]:
        """The examples as this step is to see them, and whether it starts a fresh optimiser."""
        return batch, False

    def end_step(self) -> dict[str, float]:
        """Figures to keep with the step. They are checkpointed, and so can carry the objective's own state."""
        return {}

    def make_passes_alike(self) -> None:
        """From now on, each call of forward must run each layer once: sharded workers fetch the layers together."""


def make_accelerator(gpu: bool, workers: int, trackers: Sequence[str] = ()) -> Accelerator:
    accelerator = Accelerator(
        cpu=not gpu,
        mixed_precision="bf16" if gpu and uses_bf16(torch.device("cuda")) else "no",
        # Workers make different numbers of forward passes, so a forward pass must not communicate.
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
        log_with=list(trackers) or None,
    )
    if accelerator.num_processes != workers:
        raise RuntimeError(f"{workers} workers were started, but this one sees {accelerator.num_processes}")
    return accelerator


def train(
    objective: Objective,
    batch_at: Callable[[int], Sequence[Sized]],
    steps: int,
    config: TrainingConfig,
    accelerator: Accelerator,
    state: TrainState | None = None,
) -> Iterator[Step]:
    """Take the steps that are left, one by one. `batch_at(step)` is the global batch, the same on every worker."""
    state = state or TrainState(objective, config)
    parameters, done = list(state.weights.values()), len(state.steps)
    schedule = _schedule(state.optimizer, config, steps, done)
    optimizer, is_sharded = state.optimizer, isinstance(objective.train(), FSDPModule)
    wrapped = accelerator.autocast()(objective) if is_sharded else accelerator.prepare_model(objective)
    is_fp16 = any(each.dtype == torch.float16 for each in objective.parameters())
    forward = torch.autocast(accelerator.device.type, torch.float16)(wrapped) if is_fp16 else wrapped

    def backward(step: int, batch: Sequence[Sized], scale: float) -> tuple[float, float]:
        """Leaves the clipped gradients. Gives the loss, and their norm before clipping."""
        workers = accelerator.num_processes
        passes = passes_of(batch, accelerator.process_index, workers, objective.packs)
        # A sharded worker that has fewer passes than another must still take part in each, at no weight.
        others = (passes_of(batch, rank, workers, objective.packs) for rank in range(workers * is_sharded))
        count = max(map(len, (passes, *others)))
        total = torch.zeros((), device=accelerator.device)
        for number in range(count):
            places, weight = (passes[number], 1) if number < len(passes) else (passes[-1][-1:], 0)
            torch.manual_seed(int(keyed.digest(config.seed, step, places[0])[:15], 16))  # for dropout
            with contextlib.nullcontext() if is_sharded or number == count - 1 else accelerator.no_sync(wrapped):
                share = forward([batch[place] for place in places]).sum() * weight / len(batch)
                # Gradients are averaged over workers, and shares must add up.
                accelerator.backward(share * workers * scale)
            total += share.detach()
        for gradient in (each.grad for each in parameters if scale != 1 and each.grad is not None):
            gradient.div_(scale)
        grad_norm = float(whole(torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm or math.inf)))
        return accelerator.reduce(total, "sum").item(), grad_norm

    for step in range(done, steps):
        batch, is_fresh = objective.begin_step(batch_at(step), state.steps)
        if is_fresh:
            optimizer.state.clear()
        scale = _loss_scale(state.steps) if is_fp16 else 1
        loss, grad_norm = backward(step, batch, scale)
        while scale > 1 and math.isfinite(loss) and not math.isfinite(grad_norm):  # again, so that no batch is skipped
            optimizer.zero_grad()
            loss, grad_norm = backward(step, batch, scale := scale / 2)
        if not math.isfinite(loss + grad_norm):
            overflow = ", or pass --no-fp16 if this model overflows in float16" * is_fp16
            raise UserError(f"training diverged at step {step + 1}; lower --lr (now {config.lr:g}){overflow}")
        lr, tokens = schedule.get_last_lr()[0], sum(map(len, batch))
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        figures = {"step": step + 1, "loss": loss, "grad_norm": grad_norm, "lr": lr, "tokens": tokens}
        figures |= {"loss_scale": scale} if is_fp16 else {}
        state.steps.append(figures | _agreed(objective.end_step(), accelerator))
        yield state.steps[-1]


def _schedule(optimizer: torch.optim.Optimizer, config: TrainingConfig, steps: int, done: int) -> Any:
    warmup = int(config.warmup * steps)
    if config.lr_decay == "late":
        decay = min(math.ceil(_LATE_DECAY * steps), steps - warmup)
        return get_wsd_schedule(optimizer, warmup, decay, steps, decay_type="linear", last_epoch=done - 1)
    waves = 0.5 if config.lr_decay == "cosine" else 0
    return get_cosine_schedule_with_warmup(optimizer, warmup, steps, waves, done - 1)


def _loss_scale(history: Sequence[Step]) -> float:
    """From the steps before, so that a resumed run has the same."""
    scale = history[-1].get("loss_scale", _FIRST_SCALE) if history else _FIRST_SCALE
    return scale if not history or len(history) % _STEPS_TO_DOUBLE else 2 * scale


def _agreed(figures: dict[str, float], accelerator: Accelerator) -> dict[str, float]:
    """The first worker's, since two GPUs may round a validation differently and would then part ways."""
    return broadcast_object_list([figures])[0] if figures and accelerator.num_processes > 1 else figures
