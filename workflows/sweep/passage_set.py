"""The one set of passages that all trials of a sweep train on. It is chosen before any training, and then kept."""

from collections.abc import Sequence
from dataclasses import replace

from datagen.errors import UserError
from workflows.data import passages
from workflows.evaluate.quiz_items import spare_for_control
from workflows.store.kinds import MANIFEST
from workflows.sweep.context import SweepContext
from workflows.terminal import say
from workflows.train import objectives
from workflows.train.budget import Budget, tokenized
from workflows.trials.training import Trial

_FEWEST_TOKENS = 16  # of an example; it only bounds what is tokenized


def of_sweep(context: SweepContext, trials: Sequence[Trial]) -> list[str] | None:
    """None where each trial samples the training split by itself."""
    if context.config.passages == 0:
        return None
    folder, ranked = context.output.folder, passages.ranked(context.dataset)
    stored = passages.stored_in(folder) if context.output.previous and (folder / "adapters").files() else None
    if stored is None:
        return _choose(context, trials, ranked)
    chosen = ranked[: len(stored)]
    for trial in _short(trials):
        is_trained = (folder / f"adapters/{trial.name}/{MANIFEST}").is_file()
        if not is_trained and (unmet := _budget(context, trial, ranked, len(chosen)).unmet):
            raise UserError(
                f"{trial.name} would miss {unmet:,} of the {len(chosen):,} passages that the trials of {folder} "
                "train on; give it more tokens or examples, or name a new --out"
            )
    return chosen


def keep(context: SweepContext, chosen: Sequence[str] | None) -> None:
    if chosen and passages.stored_in(context.output.folder) != sorted(chosen):
        passages.store(context.output.folder, chosen)


def _choose(context: SweepContext, trials: Sequence[Trial], ranked: list[str]) -> list[str]:
    """As many as the costliest trial covers."""
    config = context.config
    context.dataset.parts("train")
    spare = spare_for_control(context.dataset, ranked) if config.quiz_passages else 0
    wanted = min(len(ranked) - spare, config.passages or len(ranked))
    most = (each.config.steps_for(len(ranked), _FEWEST_TOKENS) * each.config.batch_size for each in _short(trials))
    size = min([wanted, *most])
    budgets = [_budget(context, trial, ranked, size) for trial in _short(trials)]
    while unmet := max((each.unmet for each in budgets), default=0):
        size -= unmet
        budgets = [replace(each, rows=each.rows.of_passages(ranked[:size])) for each in budgets]
    if size < wanted:
        say(
            f"every trial trains on the same {size:,} of {len(ranked):,} passages, as many as the shortest can cover; "
            "--passages 0 lets each sample them all"
        )
    return ranked[:size]


def _short(trials: Sequence[Trial]) -> list[Trial]:
    """Those whose budget does not grow with the set, as whole epochs do."""
    return [each for each in trials if each.config.examples or each.config.tokens or (each.config.epochs or 1) < 1]


def _budget(context: SweepContext, trial: Trial, ranked: Sequence[str], size: int) -> Budget:
    setup = objectives.setup_of(trial.config, context.dataset, context.base)
    context.open()
    return tokenized(setup, context.dataset, ranked, size, context.output.work, context.executor)[1]
