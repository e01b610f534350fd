"""Whole words that a hinted blank may be, and the oracle's scores if they were the truth.

The model's pass judges each position apart. A guess must spell the hint as a whole, and read well by the phrases.
"""

import functools
import heapq
from typing import NamedTuple

import numpy as np
import torch

from mdlm.diffusion.hints import Edges, Lattice
from mdlm.diffusion.orders import State
from mdlm.diffusion.phrases import LONGEST, Phrases

_KEPT = 64  # guesses
_TRUSTS = np.array([[1, 0], [1, 0.5], [0.5, 0.5], [0.5, 1]])  # weights of the model's and the phrases' opinions
_SEARCH = _TRUSTS[2].tolist()
FEATURES = 3 * len(_TRUSTS)
_TINY = 1e-12


class Guess(NamedTuple):
    tokens: tuple[int, ...] = ()
    by_model: float = 0.0  # log-probabilities
    by_phrases: float = 0.0
    node: int = 0  # of the lattice
    spelled: bytes = b""

    @property
    def score(self) -> float:
        return _SEARCH[0] * self.by_model + _SEARCH[1] * self.by_phrases


def features(state: State, phrases: Phrases) -> torch.Tensor:
    """[n, FEATURES], which are zero outside hinted blanks.

    For each trust: the chance that the likeliest token is right, its logit, and the expected gt-margin.
    """
    found, positions = np.zeros((len(state.positions), FEATURES), np.float32), state.positions.cpu().numpy()
    best = state.probs.topk(2)
    for (start, end), guessed in guesses(state, phrases).items():
        rows = np.flatnonzero((start <= positions) & (positions < end))
        tokens = np.array([each.tokens for each in guessed])[:, positions[rows] - start].T  # [rows, guesses]
        scores = torch.tensor(_TRUSTS @ np.array([(each.by_model, each.by_phrases) for each in guessed]).T)
        beliefs = scores.softmax(1).numpy().T  # [guesses, trusts]
        tops, is_favourite = best.values[rows].cpu().numpy(), tokens == best.indices[rows, :1].cpu().numpy()
        margins = state.probs[rows[:, None], tokens].cpu().numpy() - np.where(is_favourite, tops[:, 1:], tops[:, :1])
        chances = (is_favourite @ beliefs).clip(1e-6, 1 - 1e-6)
        found[rows] = np.concatenate([chances, np.log(chances / (1 - chances)) / 5, margins @ beliefs], 1)
    return torch.from_numpy(found).to(state.probs.device)


def guesses(state: State, phrases: Phrases) -> dict[tuple[int, int], list[Guess]]:
    """The best few for each blank that has an open position, best first."""
    if phrases not in state.guessed:
        state.guessed[phrases] = _guesses(state, phrases)
    return state.guessed[phrases]


def _guesses(state: State, phrases: Phrases) -> dict[tuple[int, int], list[Guess]]:
    ids, row_of = state.input_ids.tolist(), {position: row for row, position in enumerate(state.positions.tolist())}
    mask, found = ids[next(iter(row_of))], {}
    for (start, end), lattice in (state.lattices or {}).items():
        if not row_of.keys() & range(start, end):
            continue
        edges = lattice.edges([None if each == mask else each for each in ids[start:end]])
        # A position outside the open block has no probabilities yet.
        log_probs = [
            state.probs[row_of[at], each.tokens].clamp(min=_TINY).log().cpu().numpy()
            if at in row_of
            else np.zeros(len(each.tokens))
            for at, each in enumerate(edges, start)
        ]
        before, after = lattice.spelling.text(ids[:start]), lattice.spelling.text(ids[end:])
        seen = phrases.changed(more=f"{before}\n{after}")  # a passage tends to repeat the parts of its words
        found[start, end] = _search(lattice, edges, log_probs, seen, before, after.partition("\ufffd")[0])
    return found


def _search(
    lattice: Lattice, edges: list[Edges], log_probs: list[np.ndarray], phrases: Phrases, before: str, after: str
) -> list[Guess]:
    """A beam from left to right. It needs no pass of the model."""
    log_prob, kept = functools.cache(phrases.log_prob), [Guess()]
    for (starts, tokens, ends), own in zip(edges, log_probs, strict=True):
        longer = []
        for guess in kept:
            word, onward = guess.spelled.decode(errors="ignore"), starts == guess.node  # a character may be unfinished
            for token, node, by_model in zip(*(each[onward].tolist() for each in (tokens, ends, own)), strict=True):
                spelled = guess.spelled + lattice.spelling.of([token])
                by_phrases = log_prob((before + word)[-LONGEST:], spelled.decode(errors="ignore")[len(word) :])
                scores = guess.by_model + by_model, guess.by_phrases + by_phrases
                longer.append(Guess((*guess.tokens, token), *scores, node, spelled))
        # Of the ways to spell one beginning, such as with and without ##, only the best takes a place.
        distinct = {each.spelled: each for each in sorted(longer, key=lambda each: each.score)}
        kept = heapq.nlargest(_KEPT, distinct.values(), key=lambda each: each.score)
    whole = (
        each._replace(by_phrases=each.by_phrases + log_prob(before + each.spelled.decode(), after[: LONGEST - 1]))
        for each in kept
    )
    return sorted(whole, key=lambda each: -each.score)
