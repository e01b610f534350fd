"""What a run's budget buys: its steps, and the passages that it meets."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from mdlm.training.config import TrainingConfig
from mdlm.training.mixture import Mix, Mixture
from workflows.data.dataset import Dataset
from workflows.runtime.executor import Executor
from workflows.store.location import Location
from workflows.train.objectives.base import TrainingSetup
from workflows.train.tokens import TokenCache, encode


@dataclass(frozen=True)
class Budget:
    config: TrainingConfig
    rows: TokenCache
    mix: Mix | None
    has_set: bool  # the rows are of one set of passages, which the run is to cover
    all_passages: int  # of the training split

    @functools.cached_property
    def steps(self) -> int:
        # Less than an epoch of a set could never cover it.
        is_of_all = self.has_set and (self.config.epochs or 1) < 1
        return self.config.steps_for(
            self.all_passages if is_of_all else self.rows.passages, self.rows.mean_tokens(self.mix)
        )

    @functools.cached_property
    def mixture(self) -> Mixture:
        return Mixture(self.rows.keys(), self.mix, self.config.seed, self.steps * self.config.batch_size, self.has_set)

    @property
    def unmet(self) -> int:
        """The passages that it has rows of, and ends before."""
        met, offered = self.mixture.passages()
        return len(offered - met)


def tokenized(
    setup: TrainingSetup, dataset: Dataset, ranked: Sequence[str], size: int | None, work: Location, executor: Executor
) -> tuple[Location, Budget]:
    """The rows of the first `size` passages that are `ranked`, or without a size every row."""
    config, passages = setup.config, ranked[:size] if size else None
    folder = work / f"tokens/{setup.cache_key}{f'-{len(passages)}' if passages else ''}"
    encode(dataset, setup, folder, executor, passages)
    mix = config.mixture if dataset.kind == "tasks" and not setup.one_row_a_passage else None
    return folder, Budget(config, TokenCache.read(folder, setup.token_limit, mix), mix, bool(passages), len(ranked))
