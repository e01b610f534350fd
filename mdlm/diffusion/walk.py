"""One canvas on its way from masks to text, under one order."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.masked import SpecialTokens
from mdlm.diffusion import selection
from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.hints import Lattices
from mdlm.diffusion.orders import Order, State, gt_margin, ndcg, sees_truth
from mdlm.diffusion.schedule import masks_left


@dataclass(frozen=True)
class Prediction:
    """What the model makes of a state, whichever order reached it."""

    state: State
    logits: torch.Tensor  # [n, vocabulary]; −inf for the mask and for what a hint forbids


class Walk:
    def __init__(
        self, canvas: Canvas, order: Order, config: DecodeConfig, special: SpecialTokens, lattices: Lattices
    ) -> None:
        if sees_truth(order) and special.mask in canvas.input_ids:
            raise UserError("an oracle order needs the true answer, and this text has none; use margin")
        self.canvas, self.order, self.config = canvas, order, config
        self.special, self.lattices = special, lattices
        self.ids = canvas.input_ids.copy()
        self.ids[canvas.slots] = special.mask
        self.steps = self.passes = 0
        self.ndcg: float | None = None  # of its first ranking, where the truth is known
        self.unmasked_at = np.zeros(len(canvas), int)  # the step, from 1
        draws = keyed.numbers(config.seed, "decode", canvas.id)
        self.noise, self.token_draws = draws.random((2, len(canvas)))
        self._masks_left = masks_left(len(canvas.slots), config, draws)[::-1]

    @property
    def planned_steps(self) -> int:
        return len(self._masks_left)

    @property
    def progress(self) -> float:
        """The share of the schedule's steps that lie behind."""
        return (self.planned_steps - bisect.bisect_left(self._masks_left, len(self.masked))) / self.planned_steps

    @property
    def needs_ndcg(self) -> bool:
        return not self.steps and self.special.mask not in self.canvas.input_ids

    @property
    def steps_alone(self) -> bool:
        return type(self).advance is not Walk.advance

    @property
    def masked(self) -> np.ndarray:
        return np.flatnonzero(self.ids == self.special.mask)

    def waiting(self) -> list["Walk"]:
        """The walks that need a forward pass before this one can go on."""
        return [self] if len(self.masked) else []

    def open_positions(self) -> np.ndarray:
        """The masks of the first unfinished block."""
        slots, block = self.canvas.slots, self.config.block
        if not block:
            return slots[self.ids[slots] == self.special.mask]
        waiting = np.flatnonzero(self.ids[slots] == self.special.mask)
        return slots[waiting[waiting // block == waiting[0] // block]]

    def due(self) -> int:
        """How many positions the schedule opens now."""
        masks = len(self.masked)
        return masks - self._masks_left[bisect.bisect_left(self._masks_left, masks) - 1]

    def scores(self, order: Order, state: State) -> np.ndarray:
        if sees_truth(order):
            state = replace(state, truth=state.positions.new_tensor(self.canvas.input_ids)[state.positions])
        scores = torch.as_tensor(order(state)).double().cpu().numpy()
        if scores.shape != state.positions.shape or np.isnan(scores).any():
            count = len(state.positions)
            raise UserError(f"an order must give {count} scores, one a position and none NaN, not {list(scores.shape)}")
        return scores

    def advance(self, prediction: Prediction, positions: np.ndarray) -> None:
        """For a kind of walk that steps by itself, as a beam's does. `stepping` steps all others together."""
        raise NotImplementedError

    def write(self, positions: np.ndarray, tokens: Iterable[int]) -> None:
        """Each token is written before the next is asked for, since it may narrow a hint."""
        self.steps += 1
        self.passes += 1
        for position, token in zip(positions, tokens, strict=True):
            self.ids[position], self.unmasked_at[position] = token, self.steps

    def choose(self, prediction: Prediction) -> np.ndarray:
        """Which of the prediction's positions this step opens, best first."""
        state, scores = prediction.state, self.scores(self.order, prediction.state)
        if self.needs_ndcg:
            self.ndcg = ndcg(scores, self.scores(gt_margin, state))
        tensors = torch.as_tensor(scores, device=state.probs.device), state.probs, prediction.logits
        [chosen] = selection.opened(*tensors, [np.arange(len(scores))], [self.due()], self.config, self.special.ends)
        return chosen

    def pick(self, logits: torch.Tensor, position: int) -> int:
        """The number of one of the logits, by this position's draw."""
        return int(selection.tokens(logits[None], self.token_draws[position, None], self.config.temperature))

    def allowed(self) -> dict[int, np.ndarray]:
        """The tokens that each position of an unfinished hinted blank can still take."""
        allowed: dict[int, np.ndarray] = {}
        for (start, end), lattice in self.lattices.items():
            written = [None if each == self.special.mask else each for each in self.ids[start:end]]
            if None in written:
                allowed |= enumerate(lattice.allowed(written), start)
        return allowed


def only(logits: torch.Tensor, tokens: np.ndarray) -> torch.Tensor:
    kept = torch.full_like(logits, -math.inf)
    kept[tokens] = logits[tokens]
    return kept
