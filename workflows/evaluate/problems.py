"""The work that `evaluate` on problems and a sweep of Coconut's arms share: the rows, the replies and the facts."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import torch

from datagen import keyed
from datagen.errors import UserError
from mdlm.coconut import scoring
from mdlm.coconut.framing import Framer
from mdlm.coconut.reasoner import Habit
from mdlm.coconut.thinker import Thinker
from workflows.configs import EvaluateCommand, SweepCommand
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.models import coconut as coconut_models
from workflows.models import ref as models
from workflows.models.coconut import Trained
from workflows.report import reasoning
from workflows.runtime.placement import Placement
from workflows.runtime.ray.data import run_parts
from workflows.runtime.ray.relay import Say
from workflows.store.output import REASONED, Output
from workflows.terminal import listed

_ROWS_A_PART = 128
Part = tuple[str, list[dict[str, Any]]]  # a file's name, and its rows


@dataclass(frozen=True)
class Reasonings:
    config: EvaluateCommand | SweepCommand
    base: models.Found
    output: Output
    rows: list[dict[str, Any]]
    facts: dict[str, Any]

    @classmethod
    def prepare(
        cls,
        config: EvaluateCommand | SweepCommand,
        base: models.Found,
        dataset: Dataset,
        split: str,
        output: Output,
        most: int,
    ) -> "Reasonings":
        """`most` is the most thoughts of any trial."""
        most, limit, drops = max((most, *config.thoughts)), base.token_limit(config.max_tokens), Counter[str]()
        shuffled = shuffled_rows(dataset.parts(split), config.seed)
        found = coconut_models.usable(shuffled, Framer(base.backbone.tokenizer()), limit - most - 2, drops)
        if not (rows := list(itertools.islice(found, config.limit))):
            mend = (
                "lower --thoughts, or raise --max-tokens" if "too_many_tokens" in drops else "use the data it learned"
            )
            raise UserError(
                f"no {split} row suits this model in {limit:,} tokens with {most:,} thoughts ({listed(drops)}); {mend}"
            )
        digest = keyed.digest(*(row["id"] for row in rows))
        output.require_same_rows(digest)
        facts = {"dataset": dataset.subject, "split": split, "rows": digest, "counts": {"rows": len(rows)}}
        return cls(config, base, output, rows, base.facts() | facts | {"drops": drops})

    def missing(self, trial: str) -> list[Part]:
        done = (self.output.folder / f"predictions/{REASONED}/{trial}").files()
        starts = enumerate(range(0, len(self.rows), _ROWS_A_PART))
        parts = [(f"part-{number:05d}.parquet", self.rows[first : first + _ROWS_A_PART]) for number, first in starts]
        return [part for part in parts if part[0] not in done]

    def scorer(self, trial: str, thinker: Thinker, habit: Habit) -> Callable[[Part], None]:
        framer, stages = Framer(self.base.backbone.tokenizer()), range(0, habit.thoughts + 1, habit.thoughts_per_step)
        counts = sorted(set(self.config.thoughts or stages)) if habit.arm.filler else [0]

        def score(part: Part) -> None:
            table = pa.Table.from_pylist(scoring.answers(thinker, framer, habit, part[1], counts), scoring.SCHEMA)
            table = table.add_column(0, "trial", pa.array([trial] * len(table)))
            (self.output.folder / f"predictions/{REASONED}/{trial}/{part[0]}").write_table(table)

        return score

    def run(self, trial: str, trained: Trained, placement: Placement, say: Say) -> None:
        run_parts("scoring part", _Worker(self, trial, trained, placement), self.missing(trial), say, placement)

    def finish(self, trials: Sequence[dict[str, Any]], command: str) -> None:
        if all(trial["error"] for trial in trials):
            raise UserError(f"every trial failed: {trials[0]['error']}")
        shown = {"samples": self.config.samples, "language": self.config.language, "command": command}
        facts = self.facts | {"trials": trials} | shown
        reasoning.write(self.output.folder, facts)
        self.output.finish(**facts)


@dataclass
class _Worker:
    reasonings: Reasonings
    trial: str
    trained: Trained
    placement: Placement

    @functools.cached_property
    def _score(self) -> Callable[[Part], None]:
        torch.set_num_threads(self.placement.cpus)
        thinker = self.trained.load(torch.device("cuda" if self.placement.gpu else "cpu"))
        return self.reasonings.scorer(self.trial, thinker, self.trained.habit())

    def __call__(self, part: Part) -> None:
        self._score(part)
