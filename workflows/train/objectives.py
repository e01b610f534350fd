"""From a run's options to its objective's setup. `workflows.registry` has the table of setups."""

from collections.abc import Iterable

from datagen.errors import UserError
from datagen.tasks.names import QUESTION
from mdlm.training.config import MethodConfig, MixtureConfig
from workflows import registry
from workflows.configs import TrainCommand, names_of, refuse_changed
from workflows.configs.sweeps import Sweep
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.models.ref import ModelRef
from workflows.terminal import say
from workflows.train import tracking
from workflows.train.setup import TrainingSetup


def setup_type(config: TrainCommand) -> type[TrainingSetup]:
    return registry.load(registry.SETUPS[config.objective])


def setup_of(config: TrainCommand, dataset: Dataset, base: ModelRef) -> TrainingSetup:
    tracking.require(config.trackers)
    if config.passages and dataset.kind != "tasks":
        raise UserError(f"--passages is for a dataset of tasks, and {dataset.folder} holds {dataset.kind}")
    if dataset.kind == "problems":
        why = f"mixes blanks with continuations, and {dataset.folder} holds problems"
        mixing = ("m", *names_of(MixtureConfig), "method", *names_of(MethodConfig, "prompt_loss"))
        refuse_changed(config, mixing, why, config.spec.defaults)
    if config.pad_to and dataset.fills_in_place and config.m == 1 and config.m_end in (None, 1):
        raise UserError(f"--pad-to is for responses, and the rows of {dataset.folder} are filled in place")
    return setup_type(config).of(config, dataset, base)


def warn_of_unused_questions(dataset: Dataset, trainings: Iterable[TrainCommand]) -> None:
    is_used = any(each.mixture.weights.get(QUESTION) for each in trainings)
    if dataset.manifest.counts.get(f"train_{QUESTION}") and not is_used:
        say(f"warning: nothing trains on the questions of {dataset.folder}; add --question-share 0.8")


def dataset_of(config: TrainCommand | Sweep) -> Dataset | None:
    """What --data names, if this objective can learn from it."""
    if not config.data:
        return None
    kinds = config.spec.dataset_kinds
    dataset = Dataset(config.data, kinds if config.spec.reads_rankings else TRAINABLE)
    if dataset.kind not in kinds:
        raise UserError(
            f"--objective {config.objective} learns from `anaume {kinds[0]}`, and {dataset.folder} holds {dataset.kind}"
        )
    return dataset
