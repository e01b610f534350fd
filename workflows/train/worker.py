"""What each worker of a training run does."""

import tempfile
import time
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from accelerate import Accelerator
from safetensors import SafetensorError

from datagen.errors import first_line
from mdlm.training import loop, sharding
from mdlm.training.learner import Learner
from mdlm.training.mixture import Mixture
from workflows.runtime.ray import relay as progress
from workflows.store.location import Location
from workflows.train import tracking
from workflows.train.checkpoints import Checkpoints, restore
from workflows.train.tokens import EncodedRows

if TYPE_CHECKING:
    from workflows.train.job import Afterwards, Training


def work(run: "Training", checkpoint: Location | None, afterwards: "Afterwards | None", say: progress.Say) -> None:
    config, start = run.lesson.config, time.monotonic()
    torch.set_num_threads(run.placement.cpus)
    accelerator = loop.make_accelerator(run.placement.gpu, run.placement.workers, config.trackers)
    objective = run.lesson.objective(accelerator.device)
    if config.shard:
        objective.make_passes_alike()
        sharding.shard(objective, accelerator.device)
    rows = EncodedRows.read(run.encoded, run.max_tokens)
    mixture = Mixture(rows.keys(), run.mix, config.seed, run.steps * config.batch_size)
    draw = run.lesson.drawer(rows)
    learner = Learner(objective, config)
    if checkpoint:
        restore(learner, checkpoint)
    if learner.steps and accelerator.is_main_process:
        say(f"resuming after step {len(learner.steps):,}")

    def batch_at(number: int) -> Sequence[Sized]:
        return draw(number, mixture.batch(number, config.batch_size))

    counter, saved_at = progress.Counter("step", run.steps, say, len(learner.steps)), time.monotonic()
    with tracking.tracked(accelerator, run.output, learner.steps) as track:
        for step in loop.train(objective, batch_at, run.steps, config, accelerator, learner):
            if accelerator.is_main_process:
                counter.advance(f", loss {step['loss']:.3f}")
                track()
            is_due = accelerator.is_main_process and time.monotonic() - saved_at >= 60 * config.checkpoint_minutes
            if _for_any(is_due, accelerator) if config.shard else is_due:
                _checkpoint(learner, run.checkpoints, accelerator.is_main_process, say)
                saved_at = time.monotonic()
    if config.shard:
        sharding.gather_trained(objective, keep=accelerator.is_main_process)
    if accelerator.is_main_process:
        _save(run, objective, learner)
        run.output.finish(**run.facts, m=run.mix and run.mix.m, seconds=round(time.monotonic() - start, 1))
    # Whole weights train in float32, and a GPU scores them in bf16.
    if afterwards and not config.shard and not (run.placement.gpu and config.trains_all_weights):
        accelerator.wait_for_everyone()  # no prediction may come from weights that are not saved
        learner.optimizer.state.clear()
        score, mine = (
            afterwards.scorer(objective.eval()),
            afterwards.parts[accelerator.process_index :: run.placement.workers],
        )
        counter = progress.Counter("scoring part", len(mine), say if accelerator.is_main_process else lambda _: None)
        for part in mine:
            score(part)
            counter.advance()


def _for_any(is_so: bool, accelerator: Accelerator) -> bool:
    return bool(accelerator.reduce(torch.tensor(int(is_so), device=accelerator.device), "sum"))


def _checkpoint(learner: Learner, checkpoints: Checkpoints, is_main: bool, say: progress.Say) -> None:
    state = learner.state(keep=is_main)
    if is_main:
        try:
            checkpoints.save(len(learner.steps), state)
        except (OSError, SafetensorError) as error:
            say(f"going on without a new checkpoint: {first_line(error)}")


def _save(run: "Training", objective: loop.Objective, learner: Learner) -> None:
    (run.output.folder / "steps.json").write_json(learner.steps)
    with tempfile.TemporaryDirectory() as saved:
        objective.save(Path(saved))
        if run.lesson.config.trains_all_weights:
            run.lesson.base.backbone.tokenizer().save_pretrained(saved)
        Path(saved, "README.md").unlink(missing_ok=True)  # PEFT's empty card
        for file in filter(Path.is_file, Path(saved).iterdir()):
            (run.output.folder / file.name).copy_from(file)
