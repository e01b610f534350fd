"""A masked model fills held-out rows, in each unmask order and at each decode setting."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from datagen.problems import grading
from mdlm.diffusion import answers, length
from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.decoding import decode
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.research.diffusion import ranked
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
from workflows.store.location import Location

_ROWS_A_PART = 32


@dataclass(frozen=True)
class DecodingEvaluator(Evaluator):
    trials: dict[str, DecodeTrial]
    pack_tokens: int | None
    equivalence: bool
    most_tokens: int
    seen: frozenset[str] | None  # the answers that stand in ranked passages; None without rankings
    answers: frozenset[str]  # all of them, if a sweep is yet to rank for its planners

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
        will_rank = not config.planner and any(trial.order.needs_planner for trial in planned)
        known = ranked.rankings_behind(Location.of(config.planner)) if config.planner else None
        if split == "train" and (will_rank or (config.planner and not known)):
            raise ranked.training_rows_refused()
        seen = ranked.seen_answers(known, ranked.answers_of(rows), model.framer, rows) if known else None
        wanted = ranked.answers_of(rows if will_rank else [])
        scoring = config.pack_tokens, config.equivalence, limit
        return cls(DECODED, parts, trials, *scoring, seen, wanted, drops=dict(drops))

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        """The trials differ only in their order."""
        framer, settings = masked(model.ref).framer, self.trials[trials[0]].decoding
        orders = [self.trials[name].order for name in trials]
        canvases = [canvas_of(row, framer, settings, self.most_tokens) for row in rows]
        if settings.free_length:
            canvases = length.find(denoiser_of(model), framer.special, canvases, self.pack_tokens)
        functions = [order.function(planner_of(model)) for order in orders]
        walks = decode(denoiser_of(model), framer, canvases, functions, settings, self.pack_tokens)
        notes, tables = self._notes(model, rows, canvases, settings.hints), []
        for at, order in enumerate(orders):
            graded = [
                answers.graded(row, each[at], framer, self.equivalence) for row, each in zip(rows, walks, strict=True)
            ]
            for blank, note in zip((blank for row in graded for blank in row["blanks"]), notes, strict=True):
                blank |= note
            table = pa.Table.from_pylist(graded, answers.SCHEMA)
            tables.append(table.add_column(0, "order", pa.array([order.name] * len(rows))))
        return tables

    def _notes(self, model: LoadedModel, rows: list[Row], canvases: list[Canvas], hinted: bool) -> list[dict[str, Any]]:
        """For each blank: whether its answer was seen, and whether a planner's phrases spell it by themselves."""
        seen, planner, notes = self._seen_by(model), planner_of(model), []
        for row, canvas in zip(rows, canvases, strict=True):
            blanks = row.get("blanks") or []
            spelled: Sequence[bool | None] = [None] * len(blanks)
            if blanks and hinted and planner and planner.phrases:
                spelled = answers.by_phrases(row, canvas, masked(model.ref).framer, planner.phrases)
            for blank, is_spelled in zip(blanks, spelled, strict=True):
                notes.append({"seen": None if seen is None else blank["answer"] in seen, "by_phrases": is_spelled})
        return notes

    def _seen_by(self, model: LoadedModel) -> frozenset[str] | None:
        """A sweep's own planner has rankings that were made after the rows were chosen."""
        ref = masked(model.ref)
        if not (self.answers and ref.planner):
            return self.seen
        if self.answers not in model.wrappers:
            own = ranked.rankings_behind(ref.planner)
            model.wrappers[self.answers] = ranked.seen_answers(own, self.answers, ref.framer) if own else None
        return model.wrappers[self.answers]
