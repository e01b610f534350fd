"""What a run's budget buys: its steps, the rows to tokenize, and the passages that it meets."""

import functools
import math
from dataclasses import dataclass, replace

from datagen.tasks.names import QUESTION
from mdlm.training.mix import Mix
from mdlm.training.mixture import Mixture
from workflows import runtime
from workflows.data.dataset import Dataset
from workflows.data.passages import PassageSet
from workflows.runtime.executor import Executor
from workflows.store.location import Location
from workflows.train.encoding import Sample, encode
from workflows.train.setup import TrainingSetup
from workflows.train.tokens import TokenCache

_SMALLEST_SAMPLE = 1000  # passages, from which --tokens learns the length of an example
_LIKELY_TOKENS = 256  # of an example; it only sizes the first sample
_SPARE = 1.1


@dataclass(frozen=True)
class Budget:
    """It is small until it is asked, and then reads the keys of all its rows."""

    setup: TrainingSetup
    rows: TokenCache
    mix: Mix | None
    all_passages: int | None  # of the training split, where the rows are of one set, which the run is to cover

    @functools.cached_property
    def steps(self) -> int:
        config = self.setup.config
        # Less than an epoch of a set could never cover it.
        passages = self.all_passages if self.all_passages and (config.epochs or 1) < 1 else self.rows.passages
        return config.steps_for(passages, self.rows.mean_tokens(self.mix) * config.passes_an_example)

    @property
    def examples(self) -> int:
        return self.steps * self.setup.config.batch_size

    @functools.cached_property
    def mixture(self) -> Mixture:
        return Mixture(self.rows.keys, self.mix, self.setup.config.seed, self.examples, bool(self.all_passages))

    def unmet(self) -> int:
        """The passages that it has rows of, and ends before."""
        met, offered = self.mixture.passages()
        return int((offered & ~met).sum())

    def question_passes(self) -> float:
        """How often it draws each question. Infinite if it trains on none."""
        drawn = self.mix.weights.get(QUESTION, 0) * self.examples if self.mix else 0
        return drawn / self.rows.counts[QUESTION] if drawn and self.rows.counts[QUESTION] else math.inf

    def within(self, chosen: PassageSet) -> "Budget":
        return replace(self, rows=replace(self.rows, within=chosen))

    def shortage(self) -> float:
        """How many times the rows of its scarcest task it would take for none to come twice."""
        if not self.mix:
            return self.examples / max(len(self.rows), 0.5)
        shares = ((task, weight) for task, weight in self.mix.weights.items() if weight)
        return max((weight * self.examples + 2) / max(self.rows.counts[task], 0.5) for task, weight in shares)


def tokenized(
    setup: TrainingSetup,
    dataset: Dataset,
    chosen: PassageSet | None,
    work: Location,
    executor: Executor,
) -> Budget:
    """The rows of the `chosen` passages; or else every row, or for a short run on a large dataset those it draws."""
    config = setup.config
    mix = config.mixture if dataset.kind == "tasks" and not setup.one_row_a_passage else None

    def budget_of(only: PassageSet | Sample | None, suffix: str) -> Budget:
        encode(dataset, setup, folder := work / f"encoded/{setup.cache_key}{suffix}", executor, only)
        return Budget(setup, TokenCache(folder, setup.token_limit), mix, chosen and chosen.out_of)

    if chosen:
        return budget_of(chosen, f"-{chosen.size}")
    if dataset.is_large and dataset.kind == "tasks":
        passages = dataset.manifest.counts["passages"]
        examples = max(config.steps_for(passages, _LIKELY_TOKENS) * config.batch_size, _SMALLEST_SAMPLE)
        halvings = math.floor(math.log2(passages / (_SPARE * examples)))
        while halvings > 0:
            budget = budget_of(Sample(config.seed, halvings), f"-seed-{config.seed}-halved-{halvings}")
            if (shortage := runtime.planned(budget.shortage, True, config)) <= 1:
                return budget
            halvings -= math.ceil(math.log2(_SPARE * shortage))
    return budget_of(None, "")
