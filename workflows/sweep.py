"""`anaume sweep`: on Ray Tune, a Ray Train run and an evaluation for each trial, with the untuned base beside them."""

import os
import traceback
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ray import tune

from datagen.errors import UserError, first_line
from workflows import cluster, flags, models, papers, progress, report, tasks, trials
from workflows.configs import SweepCommand, TasksCommand
from workflows.dataset import Dataset
from workflows.encoding import encode
from workflows.exam import Exam
from workflows.outputs import MANIFEST, Output
from workflows.placement import Placement, place
from workflows.report.measures import ACCURACY, TASK_OF_METRIC
from workflows.storage import Location, below
from workflows.task_inputs import TaskInputs
from workflows.terminal import say
from workflows.train import Training

BASE, SPLIT = "base", "validation"
_QUIET_TUNE = {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_DISABLE_SIGINT_HANDLER": "1", "RAY_AIR_NEW_OUTPUT": "0"}


def run(config: SweepCommand, command: str = "sweep", presets: Mapping[str, Any] | None = None) -> None:
    trials.plan(config)  # refuses a bad one before anything slow
    corpus = TaskInputs.find(config.corpus, config) if config.corpus else None
    given = Dataset(config.data) if config.data else None
    base = models.find_base(config)
    inputs = corpus.fingerprints if corpus else {"the dataset": given.fingerprint if given else ""}
    output = Output("sweep", config, inputs | {"the model": base.revision})
    output.refuse_inputs_inside([Location.of(path) for path in (*config.corpus, config.data) if path])

    config, planned = _with_earlier_trials(config, output)
    asked = papers.of_benchmarks(config, base, output)
    metric = config.metric or (ACCURACY if asked else None)
    if metric == ACCURACY and not asked:
        raise UserError("--metric accuracy needs a --benchmark; the held-out tasks have blank_accuracy")

    cluster.connect()
    placement = place(config)
    if output.previous is None:
        output.begin()
    if corpus:
        folder = below(config.out, "tasks")
        settings = flags.convert(config, TasksCommand, paths=config.corpus, out=folder, workers=None, overwrite=False)
        tasks.build(settings, corpus)
    dataset = given or Dataset(output.folder / "tasks")
    held_out = [papers.held_out(dataset, SPLIT, base, config)] if dataset.has(SPLIT) or not asked else []
    exam = Exam(base.backbone, held_out + asked, output.folder)
    if metric in TASK_OF_METRIC and not exam.facts()["counts"].get(task := TASK_OF_METRIC[metric]):
        raise UserError(f"--metric {metric} needs held-out {task} rows, and there are none; add text")

    trainings = _untrained(planned, config, dataset, base, output, placement)
    # Only now, so that a refused command leaves a finished sweep as it was.
    output.begin(trials=[trial.changes for trial in planned], benchmarks=[paper.benchmark for paper in asked])
    names = [BASE, *(trial.name for trial in planned)]
    to_do = [name for name in names if name in trainings or exam.missing(name)]
    errors = _tune(to_do, trainings, exam, output, placement, config.concurrent_trials) if to_do else {}

    compared = zip(names, [{"arm": BASE}, *trials.settings_of(planned)], strict=True)
    facts = base.facts() | exam.facts()
    facts |= {
        "split": SPLIT,
        "trials": [{"name": name, "setting": setting, "error": errors.get(name)} for name, setting in compared],
        "metric": metric,
        "samples": config.samples,
        "language": config.language,
        "warnings": dataset.manifest["warnings"],
        "command": flags.command_line(command, papers.naming_all(config, asked), presets or {}),
    }
    winner = report.write(output.folder, facts)
    if all(trial.name in errors for trial in planned):
        raise UserError(f"every trial failed: {errors[planned[0].name]}")
    output.finish(**facts, winner=winner)


def _with_earlier_trials(config: SweepCommand, output: Output) -> tuple[SweepCommand, list[trials.Trial]]:
    """Trained trials stay in a sweep, and in the command that repeats it. A command that names none means them all."""
    earlier = (output.previous or {}).get("trials", [])
    if not (config.m or config.grid or config.trials):
        config = replace(config, trials=tuple(earlier))
    planned = trials.plan(config)
    names = {trial.name for trial in planned}
    others = [
        trial
        for trial in (trials.make_trial(config, each) for each in earlier)
        if trial.name not in names and (output.folder / f"adapters/{trial.name}/{MANIFEST}").is_file()
    ]
    if others:
        planned = trials.in_order(planned + others)
        config = replace(config, m=(), grid={}, seeds=(), trials=tuple(trial.changes for trial in planned))
    return config, planned


def _untrained(
    planned: list[trials.Trial],
    config: SweepCommand,
    dataset: Dataset,
    base: models.Base,
    output: Output,
    placement: Placement,
) -> dict[str, Training]:
    inputs = {"the dataset": dataset.fingerprint, "the model": base.revision}
    encoded = output.work / "encoded"
    trainings = {}
    for trial in planned:
        data = config.data or below(config.out, "tasks")
        settings = replace(trial.config, data=data, out=below(config.out, f"adapters/{trial.name}"))
        adapter = Output("adapter", settings, inputs)
        if not adapter.finished:
            encode(dataset, base.backbone, encoded, say)
            trainings[trial.name] = Training.prepare(settings, base, encoded, adapter, placement)
    return trainings


def _tune(
    names: list[str],
    trainings: dict[str, Training],
    exam: Exam,
    output: Output,
    placement: Placement,
    most_at_once: int | None,
) -> dict[str, str]:
    """Run the named trials, and return the error of each that failed."""
    os.environ.update(_QUIET_TUNE)
    scratch = output.work / "ray"
    with progress.relay() as say_from_afar:
        shared = {"trainings": trainings, "exam": exam, "placement": placement}
        trial = tune.with_parameters(_trial, say=say_from_afar, **shared)
        results = tune.Tuner(
            # A trial only waits for its workers. Holding a CPU as well would starve them on a small machine.
            tune.with_resources(trial, {"cpu": 0, "memory": 1 << 20}),
            param_space={"name": tune.grid_search(names)},
            tune_config=tune.TuneConfig(
                max_concurrent_trials=min(placement.copies, most_at_once or len(names)), reuse_actors=True
            ),
            run_config=tune.RunConfig(
                name=uuid.uuid4().hex, storage_path=scratch.path, storage_filesystem=scratch.filesystem, verbose=0
            ),
        ).fit()
    outcomes = {each.config["name"]: each.metrics["error"] for each in results if "error" in (each.metrics or {})}
    errors = {name: outcomes.get(name, "its process died, most often for lack of memory") for name in names}
    return {name: error for name, error in errors.items() if error}


def _trial(
    choice: dict[str, str],
    trainings: dict[str, Training],
    exam: Exam,
    placement: Placement,
    say: progress.Say,
) -> dict[str, str]:
    name = choice["name"]

    def say_as_trial(line: str) -> None:
        say(f"{name}: {line}")

    try:
        if name in trainings:
            trainings[name].output.begin()
            trainings[name].fit(say_as_trial)
        adapter = None if name == BASE else exam.folder / "adapters" / name
        exam.sit(name, adapter, placement, say_as_trial)
    except UserError as error:
        say_as_trial(f"failed: {error}")
        return {"error": str(error)}
    except Exception as error:  # one trial's failure, of whatever kind, must not sink the others
        say_as_trial(f"failed:\n{traceback.format_exc()}")
        return {"error": f"{type(error).__name__}: {first_line(error)}"}
    return {"error": ""}
