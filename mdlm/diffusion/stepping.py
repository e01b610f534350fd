"""One step for all the walks of a pass. However many they are, the host waits for the device as few times."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from datagen.errors import UserError
from mdlm.diffusion import selection
from mdlm.diffusion.orders import ORDERS, gt_margin, ndcg
from mdlm.diffusion.predictions import Predictions
from mdlm.diffusion.walk import Walk


class _Member(NamedTuple):
    walk: Walk
    row: int  # of its state, among the predictions


def advance(predictions: Predictions, groups: Sequence[Sequence[Walk]]) -> None:
    """`groups` has the walks that are in each of the predictions' states."""
    together = []
    for row, group in enumerate(groups):
        together += [_Member(walk, row) for walk in group if not walk.steps_alone]
        if alone := [walk for walk in group if walk.steps_alone]:
            prediction = predictions[row]
            for walk in alone:
                walk.advance(prediction, predictions.positions[row])
    for members in _sharing(together, lambda walk: walk.config):
        _advance_together(predictions, members)


def refuse_nan(scores: torch.Tensor) -> None:
    if scores.isnan().any():
        raise UserError("the model's probabilities are NaN; if it was trained here, train it again at a lower --lr")


def split(values: torch.Tensor, like: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Brought to the host at once, and cut to these lengths."""
    whole, starts = values.cpu().numpy(), itertools.accumulate(map(len, like), initial=0)
    return [whole[start:end] for start, end in itertools.pairwise(starts)]


def _sharing(members: Sequence[_Member], part: Callable[[Walk], object]) -> list[list[_Member]]:
    groups: dict[int, list[_Member]] = {}
    for member in members:
        groups.setdefault(id(part(member.walk)), []).append(member)
    return list(groups.values())


def _advance_together(predictions: Predictions, members: Sequence[_Member]) -> None:
    by_order = _sharing(members, lambda walk: walk.order)
    members = [member for alike in by_order for member in alike]
    scores = torch.cat([_scores(predictions, alike) for alike in by_order])
    refuse_nan(scores)
    if any(walk.needs_ndcg for walk, _ in members):
        _note_ndcg(predictions, members, scores)
    rows, due = [predictions.places(row) for _, row in members], [walk.due() for walk, _ in members]
    config, ends = members[0].walk.config, members[0].walk.special.ends
    chosen = selection.opened(scores, predictions.probs, predictions.logits, rows, due, config, ends)
    _write(predictions, members, chosen)


def _scores(predictions: Predictions, members: Sequence[_Member]) -> torch.Tensor:
    """Of walks in one order. Unless it is built in, it may compare a state's positions, so it gets each state alone."""
    if (order := members[0].walk.order) in ORDERS.values():
        return predictions.scores(order, [row for _, row in members])
    scores = [walk.scores(order, predictions[row].state) for walk, row in members]
    return torch.as_tensor(np.concatenate(scores), device=predictions.probs.device)


def _note_ndcg(predictions: Predictions, members: Sequence[_Member], scores: torch.Tensor) -> None:
    oracle = predictions.scores(gt_margin, range(len(predictions.positions))).cpu().numpy()
    by_member = split(scores, [predictions.positions[row] for _, row in members])
    for (walk, row), own in zip(members, by_member, strict=True):
        if walk.needs_ndcg:
            walk.ndcg = ndcg(own, oracle[predictions.places(row)])


def _write(predictions: Predictions, members: Sequence[_Member], chosen: Sequence[np.ndarray]) -> None:
    places = [predictions.places(row)[own] for (_, row), own in zip(members, chosen, strict=True)]
    positions = [predictions.positions[row][own] for (_, row), own in zip(members, chosen, strict=True)]
    draws = np.concatenate([walk.token_draws[own] for (walk, _), own in zip(members, positions, strict=True)])
    logits = predictions.logits[torch.as_tensor(np.concatenate(places), device=predictions.logits.device)]
    tokens = split(selection.tokens(logits, draws, members[0].walk.config.temperature), chosen)
    for at, (walk, _) in enumerate(members):
        walk.write(positions[at], _within_hints(predictions, walk, places[at], positions[at], tokens[at]))


def _within_hints(
    predictions: Predictions, walk: Walk, places: np.ndarray, positions: np.ndarray, tokens: np.ndarray
) -> Iterator[int]:
    """A token written earlier in the step may have used up a character, so a hinted position chooses again."""
    yield tokens[0]
    for place, position, token in zip(places[1:], positions[1:], tokens[1:], strict=True):
        allowed = walk.allowed().get(position)
        yield token if allowed is None else allowed[walk.pick(predictions.logits_of(place, allowed), position)]
