"""`anaume sweep --objective coconut`: on Ray Tune, each arm is trained and then answers the held-out problems."""

import functools

from workflows.configs import SweepCommand, flags, objective_defaults
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.problems import Reasonings
from workflows.models import coconut as coconut_models
from workflows.models.coconut import Trained
from workflows.runtime.placement import Placement, place
from workflows.runtime.ray import relay as progress
from workflows.runtime.ray import sharing
from workflows.runtime.ray import tune as tuning
from workflows.store.output import Output
from workflows.train import untrained
from workflows.train.job import Afterwards, Training
from workflows.train.objectives.coconut import Thoughts
from workflows.trials import training as trials


def run(config: SweepCommand) -> None:
    trials.plan(config)  # refuses a bad one before anything slow
    dataset = Dataset(config.data or "", TRAINABLE)
    inputs = {"the dataset": dataset.fingerprint, "the model": coconut_models.identity(config)}
    output = Output("reasoning-sweep", config, inputs)
    output.refuse_inputs_inside([dataset.folder])
    config, planned = trials.with_earlier(config, output)
    lessons = [Thoughts.of(planned[0].config, dataset, None)]
    base = lessons[0].base
    lessons += [Thoughts.of(trial.config, dataset, base) for trial in planned[1:]]
    most = max(each.most_thoughts for each in lessons)
    reasonings = Reasonings.prepare(config, base, dataset, config.split or dataset.choosing_split(), output, most)

    sharing.connect(config)
    placement = place(config, trains=True)
    if output.previous is None:
        output.begin()
    trainings = untrained(planned, config, dataset, base, output, placement)
    output.begin(trials=[trial.changes for trial in planned], rows=reasonings.facts["rows"])
    scoring = placement.for_inference(config)
    jobs = {
        trial.name: functools.partial(_trial, trial.name, trainings.get(trial.name), reasonings, scoring)
        for trial in planned
        if trial.name in trainings or reasonings.missing(trial.name)
    }
    errors = tuning.run_trials(jobs, output.work, placement, config.concurrent_trials)

    records = []
    for trial, setting in zip(planned, trials.settings_of(planned), strict=True):
        name, trained = trial.name, f"adapters/{trial.name}"
        habit = None if name in errors else Trained(base.backbone, output.folder / trained).habit()._asdict()
        records.append(
            {"name": name, "setting": setting, "trained": trained, "habit": habit, "error": errors.get(name)}
        )
    reasonings.finish(records, flags.command_line("sweep", config, objective_defaults("sweep", config.objective)))


def _trial(
    name: str, training: Training | None, reasonings: Reasonings, placement: Placement, say: progress.Say
) -> None:
    if training:
        scorer = lambda done: reasonings.scorer(name, done.thinker, done.habit)  # noqa: E731
        training.begin_and_fit(say, Afterwards(scorer, reasonings.missing(name)))
    reasonings.run(
        name, Trained(reasonings.base.backbone, reasonings.output.folder / "adapters" / name), placement, say
    )
