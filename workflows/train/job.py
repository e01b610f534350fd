"""One training run, which goes on from its last checkpoint when a worker is lost."""

import functools
from dataclasses import dataclass, replace

from safetensors import SafetensorError

from datagen.errors import UserError, first_line, is_out_of_memory
from workflows import runtime
from workflows.configs.training import ignored_by
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.data.passages import PassageSet
from workflows.runtime.executor import Evicted, Executor, Fit, WorkerLost
from workflows.runtime.placement import Placement
from workflows.store import folders, integrity
from workflows.store.kinds import MANIFEST
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import Coverage, TrainingManifest
from workflows.terminal import Say
from workflows.train import worker
from workflows.train.budget import Budget, tokenized
from workflows.train.setup import TrainingSetup
from workflows.train.worker import OnTrainEnd, TrainingSpec
from workflows.trials.training import params_of

_ATTEMPTS = 3  # in a row without a new checkpoint
_SAVE_MEMORY = (
    "lower --pack-tokens, add --gradient-checkpointing, or --shard over more --workers; "
    "or start anew with --quantize 4bit or a lower --max-tokens"
)


@dataclass(frozen=True)
class TrainingJob:
    spec: TrainingSpec
    executor: Executor

    @classmethod
    def prepare(
        cls,
        setup: TrainingSetup,
        dataset: Dataset,
        work: Location,
        output: Output,
        executor: Executor,
        placement: Placement,
        chosen: PassageSet | None = None,
    ) -> "TrainingJob":
        """Tokenizes into `work`. Refuses a run whose rows cannot give its mixture, before any worker trains."""
        config = setup.config
        if config.passages and not chosen:
            chosen = runtime.planned(lambda: passages.set_of(dataset, config.passages or 0), dataset.is_large, config)
        budget = tokenized(setup, dataset, chosen, work, executor)
        specify = functools.partial(_spec_of, budget, chosen, dataset.kind == "tasks", output, placement)
        return cls(runtime.planned(specify, dataset.is_large, config), executor)

    def run(self, say: Say, on_train_end: OnTrainEnd | None = None) -> None:
        """What `on_train_end` leaves undone, as on sharded or lost workers, is the caller's to do."""
        spec = self.spec
        manifest = folders.manifest_of(spec.output.folder)
        if manifest and integrity.is_whole(spec.output.folder, manifest):
            return  # a trial is run again if its process dies, even after training
        spec.output.begin()
        say(f"training {spec.steps:,} steps on {spec.placement}")
        fruitless, checkpoint = 0, spec.checkpoints.newest_whole(say)
        while (cause := self._attempt(checkpoint, on_train_end, say)) is not None:
            before, checkpoint = checkpoint, spec.checkpoints.newest_whole(say)
            if isinstance(cause, Evicted):
                say("a worker's node is being taken away; moving to another")
                continue
            fruitless, was_lost = fruitless + 1 if checkpoint == before else 0, isinstance(cause, WorkerLost)
            if fruitless == _ATTEMPTS and was_lost:
                raise UserError(f"{fruitless} workers died in a row, most often for lack of memory; {_SAVE_MEMORY}")
            if fruitless == _ATTEMPTS or spec.setup.config.local:  # where no other machine can be to blame
                raise cause
            say(f"a worker {'was lost' if was_lost else f'failed ({first_line(cause)})'}; trying again")
        spec.output.work.delete()  # again, since Ray Train keeps its own notes there

    def _attempt(self, checkpoint: Location | None, on_train_end: OnTrainEnd | None, say: Say) -> BaseException | None:
        """Returns a failure that another attempt may escape."""
        spec, output = self.spec, self.spec.output
        work = functools.partial(worker.work, spec, checkpoint, on_train_end)
        run = Fit(output.folder.name, params_of(spec.setup.config), work, spec.placement, output.work / "ray")
        causes = self.executor.fit(run, say)
        if not causes or (output.folder / MANIFEST).is_file():  # at worst, only the scoring failed
            return None
        for cause in causes:
            if isinstance(cause, Evicted):
                return cause
            if isinstance(cause, UserError | OSError | SafetensorError):
                raise UserError(str(cause)) from cause
            if is_out_of_memory(cause):
                raise UserError(f"out of memory; {_SAVE_MEMORY}") from cause
        return next((each for each in causes if isinstance(each, WorkerLost)), causes[0])


def _spec_of(
    budget: Budget, chosen: PassageSet | None, has_passages: bool, output: Output, placement: Placement
) -> TrainingSpec:
    rows, mix, examples = budget.rows, budget.mix, budget.examples
    if mix is None and not len(rows):
        raise budget.setup.nothing_fits(rows)
    setup, usage = budget.setup.planned(rows, budget.steps), budget.mixture.usage()
    for task, use in usage.items() if rows.unsampled else ():
        use["rows"] = rows.unsampled[task if mix else "passages"]
        use["passes"] = use["examples"] / max(use["rows"], 1)
    size = chosen.size if chosen else rows.passages
    manifest = TrainingManifest(
        **setup.base.described(),
        objective=setup.config.objective,
        counts={"steps": budget.steps, "examples": examples},
        usage=usage,
        drops=rows.drops(mix),
        m=setup.config.m if mix and "m" not in ignored_by(setup.config.method) else None,
        passages=Coverage(size, examples / size) if has_passages else None,
    )
    # A copy of the cache holds none of what was read.
    return TrainingSpec(setup, mix, replace(rows), budget.steps, output, placement, manifest)
