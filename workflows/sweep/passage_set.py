"""The one set of passages that all trials of a sweep train on. It is chosen before any training, and then kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from datagen.errors import UserError
from datagen.tasks.names import QUESTION
from workflows.configs.sweeps import TaskSweep
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.data.passages import PassageSet
from workflows.evaluate.quiz_items import spare_for_control
from workflows.runtime.executor import T
from workflows.store.kinds import MANIFEST
from workflows.sweep.context import SweepContext
from workflows.terminal import say
from workflows.train import objectives
from workflows.train.budget import Budget, tokenized
from workflows.trials.training import Trial

_FEWEST_TOKENS = 16  # of an example; it only bounds what is tokenized
FEWEST_TAUGHT = 10  # passages, that a verdict on answers needs
_FEWEST_PASSES = 2 / 3  # through the questions, at which teaching all passages still beats leaving some out


@dataclass
class SweepData:
    """A sweep's task dataset as its evaluators see it, with the set of passages for these trials."""

    context: SweepContext
    config: TaskSweep
    trials: Sequence[Trial]

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def split(self) -> str | None:
        return "validation" if self.dataset.has("validation") else None

    @cached_property
    def chosen(self) -> PassageSet | None:
        """None where each trial samples the training split by itself."""
        return None if self.config.passages == 0 else _of_sweep(self.context, self.config, self.trials)

    def planned(self, work: Callable[[], T]) -> T:
        return self.context.planned(work)

    def trained_passages(self) -> Callable[[], passages.Holds | None]:
        chosen = self.chosen
        return lambda: chosen.holds if chosen else None

    def store(self) -> None:
        chosen, folder = self.chosen, self.context.output.folder
        if chosen and chosen.size and passages.count_stored_in(folder) != chosen.size:
            self.planned(partial(passages.store_set, folder, self.dataset, chosen))


def _of_sweep(context: SweepContext, config: TaskSweep, trials: Sequence[Trial]) -> PassageSet:
    folder = context.output.folder
    stored = passages.count_stored_in(folder) if context.output.previous and (folder / "adapters").files() else None
    if stored is None:
        return _choose(context, config, trials)
    chosen = context.planned(partial(passages.set_of, context.dataset, stored))
    for trial in _short(trials):
        is_trained = (folder / f"adapters/{trial.name}/{MANIFEST}").is_file()
        if not is_trained and (unmet := context.planned(_budget(context, trial, chosen).unmet)):
            raise UserError(
                f"{trial.name} would miss {unmet:,} of the {chosen.size:,} passages that the trials of {folder} "
                "train on; give it more tokens or examples, or name a new --out"
            )
    return chosen


def choose(
    dataset: Dataset,
    config: TaskSweep,
    trials: Sequence[Trial],
    budget_of: Callable[[Trial, PassageSet], Budget],
    planned: Callable[[Callable[[], Any]], Any],
) -> tuple[int, PassageSet]:
    """How many passages are wanted, and as many of them as the costliest trial covers."""
    short = _short(trials)
    dataset.parts("train")
    wanted, offered = planned(partial(_offered, dataset, config, short))
    budgets = [budget_of(trial, offered) for trial in short]
    chosen = planned(partial(_covered, dataset, budgets, offered)) if budgets else offered
    if budgets and not config.passages:
        chosen = planned(partial(_taught, dataset, budgets, chosen))
    return wanted, chosen


def _choose(context: SweepContext, config: TaskSweep, trials: Sequence[Trial]) -> PassageSet:
    wanted, chosen = choose(context.dataset, config, trials, partial(_budget, context), context.planned)
    if chosen.size < wanted:
        say(
            f"every trial trains on the same {chosen.size:,} of {chosen.out_of:,} passages, as many as the shortest "
            "can cover; --passages 0 lets each sample them all"
        )
    return chosen


def _offered(dataset: Dataset, config: TaskSweep, short: Sequence[Trial]) -> tuple[int, PassageSet]:
    """How many are wanted, and as many of them as no trial is sure to miss."""
    every = passages.count(dataset)
    spare = spare_for_control(dataset, every) if config.quiz_passages else 0
    wanted = min(every - spare, config.passages or every)
    most = [each.config.steps_for(every, _FEWEST_TOKENS) * each.config.batch_size for each in short]
    questions = dataset.manifest.counts.get(f"train_{QUESTION}")
    asking = [size for size, each in zip(most, short, strict=True) if each.config.mixture.weights.get(QUESTION)]
    if questions and asking and not config.passages:  # so that far too many are not tokenized
        most.append(max(min(asking) * every // questions, FEWEST_TAUGHT))
    return wanted, passages.set_of(dataset, min([wanted, *most]))


def _covered(dataset: Dataset, budgets: Sequence[Budget], chosen: PassageSet) -> PassageSet:
    ranks = passages.first_ranks(dataset, "train", chosen.size)
    while unmet := max(each.within(chosen).unmet() for each in budgets):
        chosen = chosen._replace(size=chosen.size - unmet, last=ranks[chosen.size - unmet - 1].as_py())
    return chosen


def _taught(dataset: Dataset, budgets: Sequence[Budget], chosen: PassageSet) -> PassageSet:
    """As many as every trial draws all the questions of. A fact that is asked once or twice is not learned."""
    ranks = passages.first_ranks(dataset, "train", chosen.size)
    while chosen.size > FEWEST_TAUGHT:
        passes = min(each.within(chosen).question_passes() for each in budgets)
        if passes >= (_FEWEST_PASSES if chosen.size == chosen.out_of else 1):
            break
        size = max(int(chosen.size * passes), FEWEST_TAUGHT)
        chosen = chosen._replace(size=size, last=ranks[size - 1].as_py())
    return chosen


def _short(trials: Sequence[Trial]) -> list[Trial]:
    """Those whose budget does not grow with the set, as whole epochs do."""
    return [each for each in trials if each.config.examples or each.config.tokens or (each.config.epochs or 1) < 1]


def _budget(context: SweepContext, trial: Trial, chosen: PassageSet) -> Budget:
    setup = objectives.setup_of(trial.config, context.dataset, context.base)
    context.open()
    return tokenized(setup, context.dataset, chosen, context.output.work, context.executor)
