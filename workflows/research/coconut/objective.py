"""`--objective coconut`: its model, its rows and its curriculum."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow.compute as pc
import torch

from datagen.errors import UserError
from datagen.problems.schema import TRAIN, VALIDATION
from mdlm.backbones.loading import Model
from mdlm.backbones.text import Unencodable
from mdlm.coconut import scoring
from mdlm.coconut.curriculum import Curriculum
from mdlm.coconut.framing import Framer, Problem
from mdlm.coconut.loss import ThoughtLoss
from mdlm.coconut.thinker import require_one_width
from mdlm.training.loop import Objective
from workflows.configs import TrainCommand
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.train.setup import Collator, Encoder, TrainingSetup
from workflows.train.tokens import TokenCache

_VALIDATION_ROWS = 256


@dataclass(frozen=True)
class CoconutSetup(TrainingSetup):
    most_steps: int  # of a training item
    validation: list[dict[str, Any]]
    curriculum: Curriculum | None = None  # once the rows are encoded

    @classmethod
    def of(cls, config: TrainCommand, dataset: Dataset, base: ModelRef) -> "CoconutSetup":
        counts = (pc.list_value_length(part.read_table(["steps"])["steps"]) for part in dataset.parts(TRAIN))
        if not (most_steps := max(pc.max(each).as_py() for each in counts)):
            raise UserError(
                f"the items of {dataset.folder} have no steps for thoughts to replace; use chains or prosqa"
            )
        require_one_width(base.backbone.skeleton())
        setup = cls(config, base, most_steps, [])
        framer = Framer(setup.base.tokenizer)
        if setup.token_limit < 4:
            raise setup._too_many_thoughts()
        if config.advance_at:
            if not dataset.has(VALIDATION):
                raise UserError(f"--advance-at needs validation rows, and {dataset.folder} has none")
            rows = shuffled_rows(dataset.parts(VALIDATION), config.seed)
            setup.validation.extend(
                itertools.islice(
                    usable(rows, lambda row: len(framer.problem(row)), setup.token_limit, Counter()), _VALIDATION_ROWS
                )
            )
            if not setup.validation:
                raise setup._too_many_thoughts()
        return setup

    @property
    def most_thoughts(self) -> int:
        """Whatever the arm, so that all arms meet the same rows."""
        return (self.config.last_stage or self.most_steps) * self.config.thoughts_per_step

    @property
    def token_limit(self) -> int:
        return super().token_limit - self.most_thoughts - 2

    def encoder(self) -> Encoder:
        return functools.partial(_stored, Framer(self.base.tokenizer))

    def nothing_fits(self, rows: TokenCache) -> UserError:
        return self._too_many_thoughts() if "too_many_tokens" in rows.drops() else super().nothing_fits(rows)

    def planned(self, rows: TokenCache, steps: int) -> "CoconutSetup":
        return replace(self, curriculum=self._curriculum(rows.values("slots"), steps, len(rows)))

    def mean_tokens(self, sample: Sequence[dict[str, Any]], steps: int, rows: float) -> float:
        """If no stage ends early."""
        course = self._curriculum([each["slots"] for each in sample], steps, rows)
        problems = [Problem(each["input_ids"], each["slots"]) for each in sample]
        lengths = course.lengths().items()
        tokens = sum(length * len(course.shown(each, stage)) for stage, length in lengths for each in problems)
        return tokens / steps / len(problems)

    def collator(self, rows: TokenCache) -> Collator:
        return lambda _, indexes: [Problem(rows.value("input_ids", at), rows.value("slots", at)) for at in indexes]

    def objective(self, device: torch.device) -> Objective:
        assert self.curriculum
        validation = functools.partial(scoring.accuracy, Framer(self.base.tokenizer), self.validation)
        return ThoughtLoss(self._model(device), self.curriculum, self.config, validation)

    def trained_model(self, objective: Any) -> Model:
        return objective.thinker.model

    def _curriculum(self, edges: Iterable[Sequence[int]], steps: int, rows: float) -> Curriculum:
        most_tokens, an_epoch = max(int(each[-1] - each[0]) for each in edges), rows / self.config.batch_size
        return Curriculum(self.config, self.config.arm, self.most_steps, most_tokens, steps, an_epoch)

    def _too_many_thoughts(self) -> UserError:
        return UserError(
            f"no item fits beside {self.most_thoughts:,} thoughts in the {super().token_limit:,} tokens of the model's "
            "context or --max-tokens; lower --thoughts-per-step or --last-stage"
        )


def _stored(framer: Framer, row: Mapping[str, Any]) -> dict[str, Any]:
    if not row["steps"]:
        raise Unencodable("no_steps")
    problem = framer.problem(row)
    return {"input_ids": problem.input_ids, "slots": problem.edges}
