"""`anaume train`, and the training runs of a sweep."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datagen.tasks.names import BLANK, FIM
from workflows import tasks
from workflows.configs import SweepCommand, TasksCommand, TrainCommand, flags, refuse_changed
from workflows.data.dataset import Dataset
from workflows.models import ref as models
from workflows.runtime.placement import Placement, place
from workflows.runtime.ray import relay as progress
from workflows.runtime.ray import sharing
from workflows.store.location import Location, below
from workflows.store.output import WORK, Output, read_manifest
from workflows.tasks.inputs import TaskInputs
from workflows.terminal import say, show
from workflows.train import objectives
from workflows.train.job import Training
from workflows.train.objectives import planner as planner_lesson
from workflows.train.tokens import encode
from workflows.trials.training import Trial

_ENCODED = "tokens"


def run(config: TrainCommand) -> None:
    config = planner_lesson.with_its_model(config)
    weights = config.mix(config.m).weights
    for name, task in {"fim_share": FIM, "blank_curriculum": BLANK}.items():
        if not weights.get(task):
            refuse_changed(config, [name], f"does nothing at --m {config.m:g}, which leaves no {task} examples")
    given = objectives.dataset_of(config)
    making = flags.build(TasksCommand, _task_options(config))
    corpus = TaskInputs.find(config.corpus, making) if config.corpus else None
    if given:
        given.parts("train")
    inputs = corpus.fingerprints if corpus else {"the dataset": given.fingerprint if given else ""}
    output = Output(config.output_kind, config, inputs | objectives.model_inputs(config))
    output.refuse_inputs_inside(Location.of(path) for path in (*config.corpus, config.data) if path)
    if not output.finished:
        lesson = objectives.of(config, given) if given else None
        sharing.connect(config)
        placement = place(config, trains=True)
        output.begin()
        if corpus:
            tasks.build(making, corpus)
        dataset = given or Dataset(making.out)
        lesson = lesson or objectives.of(config, dataset)
        encode(dataset, lesson, output.work / _ENCODED, say)
        training = Training.prepare(lesson, dataset, output.work / _ENCODED, output, placement)
        with progress.relay() as say_from_afar:
            training.fit(say_from_afar)
    manifest = read_manifest(output.folder, config.output_kind)
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in manifest["usage"].items())
    show(f"{output.folder}: {manifest['counts']['steps']:,} steps on {' and '.join(used)}")
    for reason, count in manifest["drops"].items():
        say(f"dropped: {count:,} {reason}")


def _task_options(config: TrainCommand) -> dict[str, Any]:
    scratch = below(config.out, f"{WORK}/tasks")
    shaping = {"seed": config.seed, "validation_share": 0, "fim": bool(config.fim_share)}
    return {"paths": config.corpus, "out": scratch, "samples": False} | shaping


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
    encoded = output.work / _ENCODED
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
