"""The one set of passages that all trials of a sweep train on. It is chosen before any training, and then kept."""

from collections.abc import Sequence
from dataclasses import replace

from datagen.errors import UserError
from workflows.data import passages
from workflows.evaluate.quiz_items import spare_for_control
from workflows.store.kinds import MANIFEST
from workflows.sweep.context import SweepContext
from workflows.train import objectives
from workflows.train.budget import Budget, tokenized
from workflows.trials.training import Trial

_FEWEST_TOKENS = 16  # of an example; it only bounds what is tokenized


def of_sweep(context: SweepContext, trials: Sequence[Trial]) -> list[str] | None:
    """None where each trial samples the training split by itself."""
    if context.config.passages == 0:
        return None
    folder = context.output.folder
    stored = passages.stored_in(folder) if context.output.previous and (folder / "adapters").files() else None
    if stored is None:
        return _choose(context, trials)
    chosen = passages.ranked(context.dataset)[: len(stored)]
    for trial in _short(trials):
        is_trained = (folder / f"adapters/{trial.name}/{MANIFEST}").is_file()
        if not is_trained and (unmet := _budget(context, trial, chosen).unmet):
            raise UserError(
                f"{trial.name} would miss {unmet:,} of the {len(chosen):,} passages that the trials of {folder} "
                "train on; give it more tokens or examples, or name a new --out"
            )
    return chosen


def keep(context: SweepContext, chosen: Sequence[str] | None) -> None:
    if chosen and passages.stored_in(context.output.folder) != sorted(chosen):
        passages.store(context.output.folder, chosen)


def _choose(context: SweepContext, trials: Sequence[Trial]) -> list[str]:
    """As many as the costliest trial covers."""
    config, ranked = context.config, passages.ranked(context.dataset)
    context.dataset.parts("train")
    spare = spare_for_control(context.dataset, ranked) if config.quiz_passages else 0
    size = min(len(ranked) - spare, config.passages or len(ranked), *map(_most_examples, _short(trials)), len(ranked))
    budgets = [_budget(context, trial, ranked[:size]) for trial in _short(trials)]
    while unmet := max((each.unmet for each in budgets), default=0):
        size -= unmet
        budgets = [replace(each, rows=each.rows.of_passages(ranked[:size])) for each in budgets]
    return ranked[:size]


def _short(trials: Sequence[Trial]) -> list[Trial]:
    """Those whose budget does not grow with the set, as epochs do."""
    return [each for each in trials if each.config.examples or each.config.tokens]


def _most_examples(trial: Trial) -> int:
    return trial.config.steps_for(0, _FEWEST_TOKENS) * trial.config.batch_size


def _budget(context: SweepContext, trial: Trial, chosen: Sequence[str]) -> Budget:
    setup = objectives.setup_of(trial.config, context.dataset, context.base)
    context.open()
    return tokenized(setup, context.dataset, chosen, context.output.work, context.executor)[1]
