"""`anaume train`: one run on Ray Train."""

import tempfile
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ray.train
import torch
from ray.train.torch import TorchTrainer

from datagen.errors import UserError
from mdlm.training import loop
from mdlm.training.mixture import Mixture
from workflows import cluster, flags, masked_models, models, objectives, progress, rendezvous, tasks
from workflows.configs import SweepCommand, TasksCommand, TrainCommand
from workflows.dataset import TRAINABLE, Dataset
from workflows.encoding import EncodedRows, encode
from workflows.objectives import Completions
from workflows.outputs import WORK, Output, read_manifest
from workflows.placement import Placement, place
from workflows.storage import Location, below
from workflows.task_inputs import TaskInputs
from workflows.terminal import listed, say, show
from workflows.trials import Trial


def run(config: TrainCommand) -> None:
    given = Dataset(config.data, TRAINABLE) if config.data else None
    making = flags.build(TasksCommand, _task_options(config))
    corpus = TaskInputs.find(config.corpus, making) if config.corpus else None
    if given:
        given.parts("train")
    inputs = corpus.fingerprints if corpus else {"the dataset": given.fingerprint if given else ""}
    model = models.find_base(config).revision if config.objective == "sft" else masked_models.identity(config)
    output = Output(config.output_kind, config, inputs | {"the model": model})
    output.refuse_inputs_inside(Location.of(path) for path in (*config.corpus, config.data) if path)
    if not output.finished:
        lesson = objectives.of(config, given) if given else None
        cluster.connect()
        placement = place(config)
        output.begin()
        if corpus:
            tasks.build(making, corpus)
        dataset = given or Dataset(making.out)
        lesson = lesson or objectives.of(config, dataset)
        encode(dataset, lesson, output.work / "encoded", say)
        training = Training.prepare(lesson, dataset, output.work / "encoded", output, placement)
        with progress.relay() as say_from_afar:
            training.fit(say_from_afar)
    manifest = read_manifest(output.folder, config.output_kind)
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in manifest["usage"].items())
    show(f"{output.folder}: {manifest['counts']['steps']:,} steps on {' and '.join(used)}")
    for reason, count in manifest["drops"].items():
        say(f"dropped: {count:,} {reason}")


def _task_options(config: TrainCommand) -> dict[str, Any]:
    scratch = below(config.out, f"{WORK}/tasks")
    return {"paths": config.corpus, "out": scratch, "seed": config.seed, "validation_share": 0, "samples": False}


@dataclass(frozen=True)
class Training:
    """All that a run's workers need. It is small, since the rows are read from storage."""

    lesson: Completions
    m: float | None
    encoded: Location
    max_tokens: int
    steps: int
    output: Output
    placement: Placement
    facts: dict[str, Any]

    @classmethod
    def prepare(
        cls, lesson: Completions, dataset: Dataset, encoded: Location, output: Output, placement: Placement
    ) -> "Training":
        """Refuses a run whose rows cannot give its mixture, before any worker starts."""
        config, max_tokens = lesson.config, lesson.base.token_limit(lesson.config.max_tokens)
        m = config.m if dataset.kind == "tasks" and not lesson.one_row_a_passage else None
        rows = EncodedRows.read(encoded, max_tokens, m)
        if m is None and not len(rows):
            raise UserError(f"no training row suits this model in {max_tokens} tokens ({listed(rows.drops)})")
        steps = config.steps_for(rows.passages)
        examples = steps * config.batch_size
        facts = lesson.base.facts() | {
            "objective": config.objective,
            "counts": {"steps": steps, "examples": examples},
            "usage": Mixture(rows.keys(), m, config.seed).usage(examples),
            "drops": rows.drops,
        }
        return cls(lesson, m, encoded, max_tokens, steps, output, placement, facts)

    def begin_and_fit(self, say: progress.Say) -> None:
        self.output.begin()
        self.fit(say)

    def fit(self, say: progress.Say) -> None:
        say(f"training {self.steps:,} steps on {self.placement}")
        start = time.monotonic()
        scratch = self.output.work / "ray"
        with rendezvous.torch_config() as torch_config:
            trainer = TorchTrainer(
                lambda: self._work(say),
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
                causes = [getattr(each, "_base_exc", each) for each in error.worker_failures.values()]
                raise next((each for each in causes if isinstance(each, UserError)), causes[0]) from error
        self.output.finish(**self.facts, m=self.m, seconds=round(time.monotonic() - start, 1))

    def _work(self, say: progress.Say) -> None:
        config = self.lesson.config
        torch.set_num_threads(self.placement.cpus)
        accelerator = loop.make_accelerator(self.placement.gpu, self.placement.workers)
        objective = self.lesson.objective(accelerator.device)
        rows = EncodedRows.read(self.encoded, self.max_tokens)
        mixture, draw = Mixture(rows.keys(), self.m, config.seed), self.lesson.drawer(rows)

        steps = []
        counter = progress.Counter("step", self.steps, say)
        for step in loop.train(
            objective,
            lambda number: draw(number, mixture.batch(number, config.batch_size)),
            self.steps,
            config,
            accelerator,
        ):
            steps.append(step)
            if accelerator.is_main_process:
                counter.advance(f", loss {step['loss']:.3f}")

        if accelerator.is_main_process:
            (self.output.folder / "steps.json").write_json(steps)
            with tempfile.TemporaryDirectory() as saved:
                objective.save(Path(saved))
                if config.trains_all_weights:
                    self.lesson.base.backbone.tokenizer().save_pretrained(saved)
                Path(saved, "README.md").unlink(missing_ok=True)  # PEFT's empty card
                for file in filter(Path.is_file, Path(saved).iterdir()):
                    (self.output.folder / file.name).copy_from(file)


def untrained(
    planned: Sequence[Trial],
    config: SweepCommand,
    dataset: Dataset,
    base: models.Found,
    output: Output,
    placement: Placement,
) -> dict[str, Training]:
    """The runs of a sweep that are still to do."""
    inputs = {"the dataset": dataset.fingerprint, "the model": base.revision}
    encoded = output.work / "encoded"
    trainings = {}
    for trial in planned:
        data = config.data or below(config.out, "tasks")
        settings = replace(trial.config, data=data, out=below(config.out, f"adapters/{trial.name}"))
        adapter = Output(settings.output_kind, settings, inputs)
        if not adapter.finished:
            lesson = objectives.of(settings, dataset, base)
            encode(dataset, lesson, encoded, say)
            trainings[trial.name] = Training.prepare(lesson, dataset, encoded, adapter, placement)
    return trainings
