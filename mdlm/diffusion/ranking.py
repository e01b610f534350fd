"""An oracle's ranking of the masked positions, for each state of an example."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from datagen import keyed
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.masked import SpecialTokens
from mdlm.diffusion import decoding, stepping
from mdlm.diffusion.canvas import Canvas, Framer
from mdlm.diffusion.config import DecodeConfig, RankConfig
from mdlm.diffusion.hints import Lattices
from mdlm.diffusion.orders import ORDERS, margin
from mdlm.diffusion.predictions import Predictions
from mdlm.diffusion.schedule import SCHEDULES
from mdlm.diffusion.walk import Walk

_IDS = pa.list_(pa.int32())
_HINT = pa.struct([("positions", _IDS), ("hint", pa.list_(pa.string()))])
COLUMNS = {
    "id": (pa.string(), "the state's stable identity"),
    "example_id": (pa.string(), "the id of the row that it is a state of"),
    "step": (pa.int32(), "the steps taken before it on its path, or the number of its draw from the forward process"),
    "t": (pa.float32(), "its time: 1 is all masks"),
    "oracle": (pa.string(), "gt-margin or gt-prob"),
    "state_source": (pa.string(), "oracle, model or forward"),
    "input_ids": (_IDS, "the whole sequence, mask tokens included"),
    "prompt_length": (pa.int32(), "the tokens before the first position that can be masked"),
    "n_unmask": (pa.int32(), "how many positions this step opens"),
    "hints": (pa.list_(_HINT), "each blank's positions and hint, where hints limited the scores"),
    "positions": (_IDS, "the masked positions, best first"),
    "gold_ids": (_IDS, "the true token at each"),
    "predicted_ids": (_IDS, "the likeliest token at each"),
    "scores": (pa.list_(pa.float32()), "the oracle's score of each"),
}
SCHEMA = pa.schema([(name, kind) for name, (kind, _) in COLUMNS.items()])


def rank(
    denoiser: Denoiser, framer: Framer, canvases: Sequence[Canvas], config: RankConfig, pass_tokens: int | None = None
) -> pa.Table:
    pace = DecodeConfig(seed=config.seed, schedule=config.schedule, steps=config.steps, hints=config.hints)
    walks: list[_Ranked] = []
    for canvas in canvases:
        shared = canvas, config, pace, framer.special, decoding.lattices(canvas, framer, pace)
        if config.states == "forward":
            draws = min(config.max_states or len(canvas.slots), len(canvas.slots))
            walks += [_Draw(number, *shared) for number in range(draws)]
        else:
            walks.append(_Path(*shared))
    decoding.finish(denoiser, walks, pass_tokens, functools.partial(_advance, config))
    return pa.Table.from_pylist([row for walk in walks for row in walk.rows], SCHEMA)


def passage_of(state_id: str) -> str:
    """A state of a task has the id PASSAGE-TASK-DRAW-STATES-STEP."""
    return state_id.rsplit("-", 4)[0]


def _advance(config: RankConfig, predictions: Predictions, groups: Sequence[Sequence["_Ranked"]]) -> None:
    """Scores all the states of a pass on the device, and brings the results to the host at once."""
    scores = predictions.scores(ORDERS[config.oracle], range(len(groups)))
    stepping.refuse_nan(scores)
    by_state = (stepping.split(each, predictions.positions) for each in (scores, predictions.logits.argmax(-1)))
    for group, positions, own, likeliest in zip(groups, predictions.positions, *by_state, strict=True):
        best = np.argsort(-own, kind="stable")
        for walk in group:
            walk.visit(positions[best], likeliest[best], own[best])
    if config.states == "model":
        stepping.advance(predictions, groups)


class _Ranked(Walk):
    needs_ndcg = False

    def __init__(
        self, canvas: Canvas, ranking: RankConfig, pace: DecodeConfig, special: SpecialTokens, lattices: Lattices
    ) -> None:
        super().__init__(
            canvas, margin if ranking.states == "model" else ORDERS[ranking.oracle], pace, special, lattices
        )
        self.ranking, self.rows, self._wanted = ranking, list[dict[str, Any]](), 1

    def waiting(self) -> list[Walk]:
        return [self] if len(self.rows) < self._wanted else []

    def visit(self, positions: np.ndarray, likeliest: np.ndarray, scores: np.ndarray) -> None:
        """Takes the oracle's ranking of its present state, best first."""
        raise NotImplementedError

    def record(self, step: int, t: float, positions: np.ndarray, likeliest: np.ndarray, scores: np.ndarray) -> None:
        canvas, config = self.canvas, self.ranking
        hints = canvas.limiting_hints if config.hints else ()
        # In the schema's own types, which Arrow copies whole and not number by number.
        row = {
            "id": f"{canvas.id}-{config.states}-{step}",
            "example_id": canvas.id,
            "step": step,
            "t": t,
            "oracle": config.oracle,
            "state_source": config.states,
            "input_ids": self.ids.astype(np.int32),
            "prompt_length": int(canvas.slots[0]),
            "n_unmask": self.due(),
            "hints": [{"positions": list(range(start, end)), "hint": hint} for start, end, hint in hints],
            "positions": positions.astype(np.int32),
            "gold_ids": canvas.input_ids[positions].astype(np.int32),
            "predicted_ids": likeliest.astype(np.int32),
            "scores": scores.astype(np.float32),
        }
        self.rows.append(row)


class _Path(_Ranked):
    """Under the oracle with the truth filled in, or under the model's own order with its own tokens."""

    def __init__(self, *shared: Any) -> None:
        super().__init__(*shared)
        seed, key = self.config.seed, self.canvas.id
        shuffled = sorted(range(self.planned_steps), key=lambda step: keyed.digest(seed, key, step))
        self._kept = set(shuffled[: self.ranking.max_states or None])
        if self.ranking.states == "model":  # whose later states have its mistakes, so only the first tells the truth
            self._kept.add(0)
        self._wanted = len(self._kept)

    def visit(self, positions: np.ndarray, likeliest: np.ndarray, scores: np.ndarray) -> None:
        if self.steps in self._kept:
            t = SCHEDULES[self.config.schedule].time(len(positions) / len(self.canvas.slots))
            self.record(self.steps, t, positions, likeliest, scores)
        if self.ranking.states == "oracle":
            opened = positions[: self.due()]
            self.write(opened, self.canvas.input_ids[opened])


class _Draw(_Ranked):
    """One state of the forward process, given that it has a mask."""

    def __init__(self, number: int, *shared: Any) -> None:
        super().__init__(*shared)
        canvas = self.canvas
        draws = keyed.numbers(self.config.seed, "forward", canvas.id, number)
        self._number, shown = number, canvas.slots
        while len(shown) == len(canvas.slots):
            self._t = draws.random()
            shown = canvas.slots[draws.random(len(canvas.slots)) >= SCHEDULES[self.config.schedule].masked(self._t)]
        self.ids[shown] = canvas.input_ids[shown]

    def visit(self, positions: np.ndarray, likeliest: np.ndarray, scores: np.ndarray) -> None:
        self.record(self._number, self._t, positions, likeliest, scores)
