"""`anaume sweep`: on Ray Tune, a Ray Train run and an evaluation for each trial, with the untuned base beside them."""

import functools
from collections.abc import Mapping
from typing import Any

from datagen.errors import UserError
from datagen.tasks.names import FIM
from workflows import report, tasks
from workflows.configs import SweepCommand, flags
from workflows.data.dataset import Dataset
from workflows.evaluate import multiple_choice as papers
from workflows.evaluate.runner import Exam
from workflows.models import ref as models
from workflows.report.measures import ACCURACY, TASK_OF_METRIC
from workflows.runtime.placement import Placement, place
from workflows.runtime.ray import relay as progress
from workflows.runtime.ray import sharing
from workflows.runtime.ray import tune as tuning
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.sweep import coconut as coconut_sweep
from workflows.sweep import decoding as decode_sweep
from workflows.sweep.search import Search, score_of
from workflows.tasks.inputs import TaskInputs
from workflows.terminal import say
from workflows.train import untrained
from workflows.train.job import Afterwards, Training
from workflows.trials import training as trials

BASE, SPLIT = "base", "validation"


def run(config: SweepCommand, command: str = "sweep", presets: Mapping[str, Any] | None = None) -> None:
    if config.objective != "sft" or config.decodes:
        (coconut_sweep if config.objective == "coconut" else decode_sweep).run(config)
        return
    trials.plan(config)  # refuses a bad one before anything slow
    search = Search.of(config) if config.search else None
    corpus = TaskInputs.find(config.corpus, config) if config.corpus else None
    given = Dataset(config.data) if config.data else None
    base = models.find_base(config)
    inputs = corpus.fingerprints if corpus else {"the dataset": given.fingerprint if given else ""}
    output = Output("sweep", config, inputs | {"the model": base.revision})
    output.refuse_inputs_inside([Location.of(path) for path in (*config.corpus, config.data) if path])

    config, planned = trials.with_earlier(config, output)
    asked = papers.of_benchmarks(config, base, output)
    metric = config.metric or (ACCURACY if asked else None)
    if metric == ACCURACY and not asked:
        raise UserError("--metric accuracy needs a --benchmark; the held-out tasks have blank_accuracy")

    sharing.connect(config)
    placement = place(config, trains=True)
    if output.previous is None:
        output.begin()
    dataset = tasks.of_sweep(config, corpus) if corpus else Dataset(config.data or "")
    held_out = [papers.held_out(dataset, SPLIT, base, config)] if dataset.has(SPLIT) or not asked else []
    exam = Exam(base.backbone, held_out + asked, output.folder)
    if metric in TASK_OF_METRIC and not exam.facts()["counts"].get(task := TASK_OF_METRIC[metric]):
        mend = "make the tasks with --fim" if task == FIM else "add text"
        raise UserError(f"--metric {metric} needs held-out {task} rows, and there are none; {mend}")

    errors: dict[str, str] = {}

    def run_missing(planned: list[trials.Trial]) -> None:
        waiting = [trial for trial in planned if trial.name not in errors]
        trainings = untrained(waiting, config, dataset, base, output, placement)
        # Only now, so that a refused command leaves a finished sweep as it was.
        output.begin(trials=[trial.changes for trial in planned], benchmarks=[paper.benchmark for paper in asked])
        jobs = {
            name: functools.partial(_trial, name, trainings.get(name), exam, placement.for_inference(config))
            for name in (BASE, *(trial.name for trial in waiting))
            if name not in errors and (name in trainings or exam.missing(name))
        }
        errors.update(tuning.run_trials(jobs, output.work, placement, config.concurrent_trials))

    if planned:
        run_missing(planned)
    if search:
        score = functools.partial(score_of, output.folder, exam.facts(), str(metric), errors)
        given_trials = len(planned)
        while proposed := search.next_trials(planned, score, placement.copies):
            say(f"searching: {', '.join(trial.name for trial in proposed)}")
            run_missing(planned := trials.in_order(planned + proposed))
        if len(planned) == given_trials:
            say("warning: nothing was searched, since the other trials use up the choices or --search-trials")
        config = trials.naming(config, planned)

    names = [BASE, *(trial.name for trial in planned)]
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


def _trial(name: str, training: Training | None, exam: Exam, placement: Placement, say: progress.Say) -> None:
    if training:
        training.begin_and_fit(say, Afterwards(lambda done: exam.scorer(name, done.model), exam.missing(name)))
    exam.sit(name, None if name == BASE else exam.folder / "adapters" / name, placement, say)
