"""`anaume train`, and all that a sweep's training runs are made of."""

from datagen.tasks.names import BLANK
from mdlm.training.config import SHARES
from workflows import runtime
from workflows.configs import TrainCommand, refuse_changed
from workflows.models.fit import warnings_of
from workflows.models.start import Start
from workflows.store import locks
from workflows.store.folders import read_manifest
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import TrainingManifest
from workflows.terminal import say, show
from workflows.train import dry_run, objectives
from workflows.train.job import TrainingJob
from workflows.train.source import Source


def run(config: TrainCommand) -> None:
    config = objectives.setup_type(config).completed(config)
    weights = config.mix(config.m).weights
    for name, task in (SHARES | {"blank_curriculum": BLANK}).items():
        if not weights.get(task):
            refuse_changed(config, [name], f"does nothing at --m {config.m:g}, which leaves no {task} examples")
    if config.dry_run:
        dry_run.rehearse(config, {"train": config})
        return
    with locks.held(config.out):
        _train(config)
    manifest = read_manifest(folder := Location.of(config.out), TrainingManifest)
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in manifest.usage.items())
    show(f"{folder}: {manifest.counts['steps']:,} steps on {' and '.join(used)}")
    for reason, count in manifest.drops.items():
        say(f"dropped: {count:,} {reason}")


def _train(config: TrainCommand) -> None:
    source = Source.find(config)
    if source.given:
        source.given.parts("train")
    start = Start.find(config)
    output = Output(config.output_kind, config, source.inputs() | start.inputs())
    output.refuse_inputs_inside(map(Location.of, config.corpus))
    if output.finished:
        return
    # What can be refused before Ray starts, is.
    setup = objectives.setup_of(config, source.given, start.model(source.given)) if source.given else None
    executor = runtime.executor_of(config)
    placement = executor.place(config, trains=True)
    executor.ask_for(placement)
    output.begin()
    dataset = source.dataset(output)
    setup = setup or objectives.setup_of(config, dataset, start.model(dataset))
    if dataset.kind == "tasks" and start.found:
        warnings_of(start.found, dataset)
    if "replay_share" in config.spec.options:
        objectives.warn_of_unused_questions(dataset, [config])
    TrainingJob.prepare(setup, dataset, output.work, output, executor, placement).run(say)
