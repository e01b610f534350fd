"""A masked model fills held-out rows, in each unmask order and at each decode setting."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from datagen.problems import grading
from mdlm.diffusion import answers, length
from mdlm.diffusion.decoding import decode
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.research.diffusion.model import (
    MaskedRef,
    canvas_of,
    check_paces,
    denoiser_of,
    masked,
    nothing_unmaskable,
    unmaskable,
)
from workflows.research.diffusion.planners import planner_of
from workflows.research.diffusion.trials import Config, DecodeTrial
from workflows.store.kinds import DECODED

_ROWS_A_PART = 32


@dataclass(frozen=True)
class DecodingEvaluator(Evaluator):
    trials: dict[str, DecodeTrial]
    pack_tokens: int | None
    equivalence: bool
    most_tokens: int

    @classmethod
    def of(
        cls, config: Config, model: MaskedRef, dataset: Dataset, split: str, planned: Sequence[DecodeTrial]
    ) -> "DecodingEvaluator":
        paces = [trial.decoding for trial in planned]
        check_paces(dataset, split, paces)
        if config.equivalence:
            grading.require_equivalence()
        drops, limit = Counter[str](), model.token_limit(config.max_tokens)
        found = unmaskable(shuffled_rows(dataset.parts(split), config.seed), model.framer, paces, limit, drops)
        if not (rows := list(itertools.islice(found, config.limit))):
            raise nothing_unmaskable(split, limit, drops)
        parts, trials = in_parts(rows, _ROWS_A_PART), {trial.name: trial for trial in planned}
        return cls(DECODED, parts, trials, config.pack_tokens, config.equivalence, limit, drops=dict(drops))

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        """The trials differ only in their order."""
        framer, settings = masked(model.ref).framer, self.trials[trials[0]].decoding
        orders = [self.trials[name].order for name in trials]
        canvases = [canvas_of(row, framer, settings, self.most_tokens) for row in rows]
        if settings.free_length:
            canvases = length.find(denoiser_of(model), framer.special, canvases, self.pack_tokens)
        functions = [order.function(planner_of(model)) for order in orders]
        walks = decode(denoiser_of(model), framer, canvases, functions, settings, self.pack_tokens)
        tables = []
        for at, order in enumerate(orders):
            graded = [
                answers.graded(row, each[at], framer, self.equivalence) for row, each in zip(rows, walks, strict=True)
            ]
            table = pa.Table.from_pylist(graded, answers.SCHEMA)
            tables.append(table.add_column(0, "order", pa.array([order.name] * len(rows))))
        return tables
