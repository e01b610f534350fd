"""`anaume train`: one LoRA run on Ray Train."""

import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray.train
import torch
from ray.train.torch import TorchTrainer

from datagen.errors import UserError
from mdlm.backbones.loading import Backbone
from mdlm.backbones.lora import ADAPTER_FILES, add_lora
from mdlm.causal.loss import CompletionLoss
from mdlm.training import loop
from mdlm.training.mixture import Mixture
from workflows import cluster, models, progress, rendezvous
from workflows.configs import TrainCommand
from workflows.dataset import Dataset
from workflows.encoding import EncodedRows, encode
from workflows.outputs import Output, read_manifest
from workflows.placement import Placement, place
from workflows.storage import Location
from workflows.terminal import say, show


def run(config: TrainCommand) -> None:
    dataset = Dataset(config.data)
    dataset.parts("train")
    base = models.find_base(config)
    output = Output("adapter", config, {"the dataset": dataset.fingerprint, "the model": base.revision})
    output.refuse_inputs_inside([dataset.folder])
    if not output.finished:
        cluster.connect()
        placement = place(config)
        output.begin()
        encoded = output.work / "encoded"
        encode(dataset, base.backbone, encoded, say)
        training = Training.prepare(config, base, encoded, output, placement)
        with progress.relay() as say_from_afar:
            training.fit(say_from_afar)
    manifest = read_manifest(output.folder, "adapter")
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in manifest["usage"].items())
    show(f"{output.folder}: {manifest['counts']['steps']:,} steps on {' and '.join(used)}")
    for reason, count in manifest["drops"].items():
        say(f"dropped: {count:,} {reason}")


@dataclass(frozen=True)
class Training:
    """All that a run's workers need. It is small, since the rows are read from storage."""

    config: TrainCommand
    backbone: Backbone
    encoded: Location
    max_tokens: int
    steps: int
    output: Output
    placement: Placement
    facts: dict[str, Any]

    @classmethod
    def prepare(
        cls, config: TrainCommand, base: models.Base, encoded: Location, output: Output, placement: Placement
    ) -> "Training":
        """Refuses a run whose rows cannot give its mixture, before any worker starts."""
        max_tokens = base.token_limit(config.max_tokens)
        rows = EncodedRows.read(encoded, max_tokens)
        steps = config.steps(rows.passages)
        examples = steps * config.batch_size
        facts = base.facts() | {
            "counts": {"steps": steps, "examples": examples},
            "usage": Mixture(rows.keys(), config.m, config.seed).usage(examples),
            "drops": rows.drops,
        }
        return cls(config, base.backbone, encoded, max_tokens, steps, output, placement, facts)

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
        self.output.finish(**self.facts, m=self.config.m, seconds=round(time.monotonic() - start, 1))

    def _work(self, say: progress.Say) -> None:
        config = self.config
        torch.set_num_threads(self.placement.cpus)
        accelerator = loop.make_accelerator(self.placement.gpu, self.placement.workers)
        model = models.load(self.backbone, None, accelerator.device)
        torch.manual_seed(config.seed)
        model = add_lora(model, config.lora_targets, config.lora_rank, config.lora_alpha, config.lora_dropout)
        objective = CompletionLoss(model, config.pack_tokens)
        rows = EncodedRows.read(self.encoded, self.max_tokens)
        mixture = Mixture(rows.keys(), config.m, config.seed)

        steps = []
        counter = progress.Counter("step", self.steps, say)
        for step in loop.train(
            objective,
            lambda number: [rows.example(at) for at in mixture.batch(number, config.batch_size)],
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
                for name in ADAPTER_FILES:
                    (self.output.folder / name).write_bytes(Path(saved, name).read_bytes())
