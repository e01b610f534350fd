"""An order gives each masked position a score. The best scored are unmasked first, and ties go to the left."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from mdlm.diffusion.hints import Lattices


@dataclass(frozen=True)
class State:
    """What an order sees. Its tensors may be shared with other orders, so it must not change them."""

    input_ids: torch.Tensor  # [tokens], masks included
    positions: torch.Tensor  # [n], the masked positions to choose among, ascending
    probs: torch.Tensor  # [n, vocabulary], float32; within a hint, only what it allows, renormalised
    noise: torch.Tensor  # [n], uniform draws keyed by the seed, the example and the position; remasking renews them
    truth: torch.Tensor | None = None  # [n], for the oracles only
    hidden: torch.Tensor | None = None  # [n, width], the model's last hidden states
    log_allowed: torch.Tensor | None = None  # [n], the log of the probability that the hint left, before renormalising
    progress: float = 0.0  # the share of the schedule's steps that lie behind
    lattices: Lattices | None = None  # what each hinted blank can spell
    guessed: dict[Any, Any] = field(default_factory=dict, repr=False)  # so that a planner and its beam search once


Order = Callable[[State], torch.Tensor]


def random(state: State) -> torch.Tensor:
    return state.noise


def left_to_right(state: State) -> torch.Tensor:
    return -state.positions


def right_to_left(state: State) -> torch.Tensor:
    return state.positions


def top_prob(state: State) -> torch.Tensor:
    return state.probs.amax(-1)


def margin(state: State) -> torch.Tensor:
    return margins(state.probs)


def margins(probs: torch.Tensor) -> torch.Tensor:
    first, second = probs.topk(2).values.unbind(-1)
    return first - second


def entropy(state: State) -> torch.Tensor:
    return -entropies(state.probs)


def entropies(probs: torch.Tensor) -> torch.Tensor:
    """In nats."""
    return torch.special.entr(probs).sum(-1)


def gt_prob(state: State) -> torch.Tensor:
    assert state.truth is not None
    return state.probs.gather(-1, state.truth[:, None])[:, 0]


def gt_margin(state: State) -> torch.Tensor:
    assert state.truth is not None
    return gt_prob(state) - state.probs.scatter(-1, state.truth[:, None], 0).amax(-1)


# Each scores a position by itself, and so can be given the positions of many states at once.
ORDERS: dict[str, Order] = {
    "random": random,
    "ar": left_to_right,
    "inverse-ar": right_to_left,
    "top-prob": top_prob,
    "margin": margin,
    "entropy": entropy,
    "gt-prob": gt_prob,
    "gt-margin": gt_margin,
}


def sees_truth(order: Order) -> bool:
    return order in (gt_prob, gt_margin)


def handover(first: Order, share: float) -> Order:
    """`first` for this share of the steps, and margin after."""
    return lambda state: (first if state.progress < share else margin)(state)


def ndcg(scores: np.ndarray, gt_margins: np.ndarray) -> float:
    """How near a ranking is to the oracle's: 1 if they agree. A position's gain is its gt-margin, moved into 0 to 1."""
    gains, discounts = (1 + gt_margins) / 2, 1 / np.log2(np.arange(len(scores)) + 2)
    ideal = np.sort(gains)[::-1] @ discounts
    return float(gains[np.argsort(-scores, kind="stable")] @ discounts / ideal) if ideal > 0 else 1.0
