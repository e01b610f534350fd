"""One run on Ray Train, which goes on from its last checkpoint when a worker is lost."""

import contextlib
import signal
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import ray.train
from ray.train.torch import TorchTrainer
from ray.train.v2._internal.exceptions import WorkerHealthCheckFailedError
from safetensors import SafetensorError

from datagen.errors import UserError, first_line, is_out_of_memory
from mdlm.training.mixture import Mix, Mixture
from workflows.data.dataset import Dataset
from workflows.runtime.placement import Placement
from workflows.runtime.ray import relay as progress
from workflows.runtime.ray import rendezvous
from workflows.store.location import Location
from workflows.store.output import MANIFEST, Output
from workflows.train import worker as training_worker
from workflows.train.checkpoints import Checkpoints
from workflows.train.objectives.base import Lesson
from workflows.train.tokens import EncodedRows

_ATTEMPTS = 3  # in a row without a new checkpoint
_SAVE_MEMORY = (
    "lower --pack-tokens, add --gradient-checkpointing, or --shard over more --workers; "
    "or start anew with a lower --max-tokens"
)


class Afterwards(NamedTuple):
    """Scoring for the workers to do while they hold the trained model, which spares starting others and loading it."""

    scorer: Callable[[Any], Callable[[Any], None]]  # from the objective
    parts: Sequence[Any]


@dataclass(frozen=True)
class Training:
    """All that a run's workers need. It is small, since the rows are read from storage."""

    lesson: Lesson
    mix: Mix | None
    encoded: Location
    max_tokens: int
    steps: int
    output: Output
    placement: Placement
    facts: dict[str, Any]

    @classmethod
    def prepare(
        cls, lesson: Lesson, dataset: Dataset, encoded: Location, output: Output, placement: Placement
    ) -> "Training":
        """Refuses a run whose rows cannot give its mixture, before any worker starts."""
        config, max_tokens = lesson.config, lesson.token_limit
        mix = config.mix(config.m) if dataset.kind == "tasks" and not lesson.one_row_a_passage else None
        rows = EncodedRows.read(encoded, max_tokens, mix)
        steps = config.steps_for(rows.passages)
        if mix is None and not len(rows):
            raise lesson.nothing_fits(rows)
        lesson = lesson.planned(rows, steps)
        examples = steps * config.batch_size
        facts = lesson.facts() | {
            "objective": config.objective,
            "counts": {"steps": steps, "examples": examples},
            "usage": Mixture(rows.keys(), mix, config.seed, examples).usage(),
            "drops": rows.drops,
        }
        return cls(lesson, mix, encoded, max_tokens, steps, output, placement, facts)

    def begin_and_fit(self, say: progress.Say, afterwards: Afterwards | None = None) -> None:
        self.output.begin()
        self.fit(say, afterwards)

    def fit(self, say: progress.Say, afterwards: Afterwards | None = None) -> None:
        """What is left undone of `afterwards`, as by sharded or lost workers, is the caller's to do."""
        say(f"training {self.steps:,} steps on {self.placement}")
        fruitless, checkpoint = 0, self.checkpoints.newest_whole(say)
        while (cause := self._attempt(checkpoint, afterwards, say)) is not None:
            before, checkpoint = checkpoint, self.checkpoints.newest_whole(say)
            fruitless = fruitless + 1 if checkpoint == before else 0
            if fruitless == _ATTEMPTS and _is_death(cause):
                raise UserError(f"{fruitless} workers died in a row, most often for lack of memory; {_SAVE_MEMORY}")
            if fruitless == _ATTEMPTS:
                raise cause
            say(f"a worker {'was lost' if _is_death(cause) else f'failed ({first_line(cause)})'}; trying again")
        self.output.work.delete()  # again, since Ray Train keeps its own notes there

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.output.work / "checkpoints")

    def _attempt(
        self, checkpoint: Location | None, afterwards: Afterwards | None, say: progress.Say
    ) -> BaseException | None:
        """Returns a failure that another attempt may escape. Ray's own retries would repeat a user's mistake too."""
        scratch = self.output.work / "ray"
        with rendezvous.torch_config() as torch_config, _plain_interrupts():
            trainer = TorchTrainer(
                lambda: training_worker.work(self, checkpoint, afterwards, say),
                torch_config=torch_config,
                scaling_config=ray.train.ScalingConfig(
                    num_workers=self.placement.workers,
                    use_gpu=self.placement.gpu,
                    resources_per_worker={"CPU": self.placement.cpus, "GPU": int(self.placement.gpu)},
                ),
                run_config=ray.train.RunConfig(
                    name=uuid.uuid4().hex, storage_path=scratch.path, storage_filesystem=scratch.filesystem
                ),
            )
            try:
                trainer.fit()
            except ray.train.WorkerGroupError as error:
                if (self.output.folder / MANIFEST).is_file():  # only the scoring failed
                    return None
                causes = [getattr(each, "_base_exc", each) for each in error.worker_failures.values()]
                for cause in causes:
                    if isinstance(cause, UserError | OSError | SafetensorError):
                        raise UserError(str(cause)) from error
                    if is_out_of_memory(cause):
                        raise UserError(f"out of memory; {_SAVE_MEMORY}") from error
                return next(filter(_is_death, causes), causes[0])
        return None


@contextlib.contextmanager
def _plain_interrupts() -> Iterator[None]:
    """On Ctrl-C, Ray Train ends its workers and exits as if all were well. It also never removes its handler."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise KeyboardInterrupt from None
    finally:
        if signal.getsignal(signal.SIGINT) != handler:  # only in the main thread
            signal.signal(signal.SIGINT, handler)


def _is_death(cause: BaseException) -> bool:
    return isinstance(cause, WorkerHealthCheckFailedError)
