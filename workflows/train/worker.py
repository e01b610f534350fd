"""What each worker of a training run does."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import torch
from accelerate import Accelerator
from safetensors import SafetensorError

from datagen.errors import first_line
from datagen.tasks.names import QUESTION
from mdlm import notes
from mdlm.backbones.loading import Model
from mdlm.training import loop, sharding
from mdlm.training.mix import Mix
from mdlm.training.mixture import Mixture
from mdlm.training.state import Step, TrainState
from workflows.data import passages
from workflows.runtime.executor import Evicted, Report
from workflows.runtime.placement import Placement, require_kernels
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import TrainingManifest
from workflows.terminal import Progress, Say
from workflows.train import tracking
from workflows.train.checkpoints import Checkpoints, restore
from workflows.train.setup import TrainingSetup
from workflows.train.tokens import TokenCache

OnTrainEnd = Callable[[Model, int, int, Say], None]  # with the saved model, this worker's rank, and the workers
_SECONDS_BETWEEN_REPORTS = 10  # Ray Train holds a worker that reports faster than it is polled


@dataclass(frozen=True)
class TrainingSpec:
    """All that a run's workers need. It is small, since the rows are read from storage."""

    setup: TrainingSetup
    mix: Mix | None
    rows: TokenCache
    steps: int
    output: Output
    placement: Placement
    manifest: TrainingManifest  # but for what the run itself finds

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.output.work / "checkpoints")


def work(
    spec: TrainingSpec, checkpoint: Location | None, on_train_end: OnTrainEnd | None, say: Say, report: Report
) -> None:
    config, placement, start = spec.setup.config, spec.placement, time.monotonic()
    torch.set_num_threads(placement.cpus)
    if placement.gpu:
        require_kernels()
    accelerator = loop.make_accelerator(placement.gpu, placement.workers, config.trackers)
    say = say if accelerator.is_main_process else lambda _: None
    with notes.told_to(say):
        objective = spec.setup.objective(accelerator.device)
    if config.shard:
        objective.make_passes_alike()
        sharding.shard(objective, accelerator.device)
    mixture, batch_at = _batches(spec)
    state = spec.setup.start(objective, map(batch_at, range(spec.steps)))
    if checkpoint:
        restore(state, checkpoint)
        say(f"resuming after step {len(state.steps):,}")
    _train(
        spec, loop.train(objective, batch_at, spec.steps, config, accelerator, state), state, accelerator, say, report
    )

    if config.shard:
        sharding.gather_trained(objective, keep=accelerator.is_main_process)
    if accelerator.is_main_process:
        _save(spec, objective, state.steps)
        if coverage := spec.manifest.passages:
            met = pa.chunked_array(mixture.keys.passage_ids(mixture.passages()[0]), pa.string())
            passages.store(spec.output.folder, met)
            coverage = replace(coverage, met=len(met), asked=int(mixture.passages(QUESTION)[0].sum()))
        spec.output.finish(replace(spec.manifest, passages=coverage, seconds=round(time.monotonic() - start, 1)))
    # Whole weights train in float32, and a GPU scores them in bf16.
    if on_train_end and not config.shard and not (placement.gpu and config.trains_all_weights):
        accelerator.wait_for_everyone()  # no prediction may come from weights that are not saved
        state.optimizer.state.clear()
        on_train_end(spec.setup.trained_model(objective.eval()), accelerator.process_index, placement.workers, say)


def _batches(spec: TrainingSpec) -> tuple[Mixture, Callable[[int], Sequence[Sized]]]:
    config, rows = spec.setup.config, replace(spec.rows)
    mixture = Mixture(rows.keys, spec.mix, config.seed, spec.steps * config.batch_size, bool(config.passages))
    collate = spec.setup.collator(rows)

    def batch_at(number: int) -> Sequence[Sized]:
        rows.fetch(indexes := mixture.batch(number, config.batch_size))
        return collate(number, indexes)

    return mixture, batch_at


def _train(
    spec: TrainingSpec, steps: Iterator[Step], state: TrainState, accelerator: Accelerator, say: Say, report: Report
) -> None:
    config = spec.setup.config
    progress = Progress("step", spec.steps, say, len(state.steps))
    saves, reports = _Timer(60 * config.checkpoint_minutes, accelerator), _Timer(_SECONDS_BETWEEN_REPORTS, accelerator)
    with tracking.tracked(accelerator, spec.output, state.steps) as track:
        for step in steps:
            progress.advance(f", loss {step['loss']:.3f}")
            track()
            must_move = False
            if reports.is_due() or step["step"] == spec.steps:
                must_move = report(step)
                reports.restart()
            if saves.is_due() or must_move:
                _checkpoint(state, spec.checkpoints, accelerator.is_main_process, say)
                saves.restart()
            if must_move:
                accelerator.wait_for_everyone()  # the first to raise ends them all
                raise Evicted


class _Timer:
    """On the first worker's clock, so that all workers agree."""

    def __init__(self, seconds: float, accelerator: Accelerator) -> None:
        self._seconds, self._accelerator = seconds, accelerator
        self.restart()

    def restart(self) -> None:
        self._start = time.monotonic()

    def is_due(self) -> bool:
        is_so = self._accelerator.is_main_process and time.monotonic() - self._start >= self._seconds
        if self._accelerator.num_processes == 1:
            return is_so
        return bool(self._accelerator.reduce(torch.tensor(int(is_so), device=self._accelerator.device), "sum"))


def _checkpoint(state: TrainState, checkpoints: Checkpoints, is_main: bool, say: Say) -> None:
    tensors = state.tensors(keep=is_main)
    if is_main:
        try:
            checkpoints.save(len(state.steps), tensors)
        except (OSError, SafetensorError) as error:
            say(f"going on without a new checkpoint: {first_line(error)}")


def _save(spec: TrainingSpec, objective: loop.Objective, steps: list[Step]) -> None:
    (spec.output.folder / "steps.json").write_json(steps)
    with tempfile.TemporaryDirectory() as saved:
        objective.save(Path(saved))
        if spec.setup.config.trains_all_weights:
            spec.setup.base.backbone.tokenizer().save_pretrained(saved)
        Path(saved, "README.md").unlink(missing_ok=True)  # PEFT's empty card
        for file in filter(Path.is_file, Path(saved).iterdir()):
            (spec.output.folder / file.name).copy_from(file)
