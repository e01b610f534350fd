"""Beam search over the tokens: an order says where, and the likeliest few ways to write there go on together."""

import copy
import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from datagen.errors import UserError
from mdlm.backbones.masked import SpecialTokens
from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.guesses import Guess, guesses
from mdlm.diffusion.hints import Lattices
from mdlm.diffusion.orders import Order, margin
from mdlm.diffusion.phrases import Phrases
from mdlm.diffusion.walk import Prediction, Walk, only


class Beam(NamedTuple):
    width: int
    order: Order = margin
    phrases: Phrases | None = None  # a planner's, which then have a say in the tokens, and in which paths are kept

    def check(self, config: DecodeConfig) -> None:
        if config.threshold or config.temperature:
            raise UserError("beam search compares equally long, greedy paths; leave out --threshold and --temperature")
        if config.entropy_bound or config.remask:
            raise UserError("beam search compares equally long paths; leave out --entropy-bound and --remask")


class _Path(Walk):
    log_prob = 0.0
    beam: Beam
    successors: list["_Path"]
    guessed: Mapping[tuple[int, int], list[Guess]] = {}  # for each blank, at the last pass that it was open in

    @property
    def score(self) -> float:
        """Each blank also reads as well as the best guess that is still possible, or else as the worst."""
        score = self.log_prob
        for (start, end), found in self.guessed.items():
            agree, reads = self._possible(start, end), np.array([each.by_phrases for each in found])
            score += reads[agree].max() if agree.any() else reads.min()
        return score

    def advance(self, prediction: Prediction, positions: np.ndarray) -> None:
        if self.beam.phrases:
            self.guessed = {**self.guessed, **guesses(prediction.state, self.beam.phrases)}
        paths = [self]
        for at in self.choose(prediction):
            written = (each for path in paths for each in path._written(prediction, at, positions[at]))
            paths = _best(written, self.beam.width)
        for path in paths:
            path.steps += 1
        self.successors = paths

    def _written(self, prediction: Prediction, at: int, position: int) -> Iterator["_Path"]:
        logits, allowed = prediction.logits[at], self.allowed().get(position)
        assert prediction.state.log_allowed is not None
        # The model's own probabilities. Renormalised, a blank's last character would be certain however ill it fits.
        log_probs = logits.log_softmax(-1) + prediction.state.log_allowed[at]
        log_probs = log_probs if allowed is None else only(log_probs, allowed)
        tokens = self._guessed_at(position) or log_probs.topk(min(self.beam.width, len(logits))).indices.tolist()
        for log_prob, token in zip(log_probs[tokens].tolist(), tokens, strict=True):
            if log_prob > -math.inf:
                path = copy.copy(self)
                path.ids, path.unmasked_at = self.ids.copy(), self.unmasked_at.copy()
                path.ids[position], path.unmasked_at[position] = token, self.steps + 1
                path.log_prob += log_prob
                yield path

    def _guessed_at(self, position: int) -> list[int]:
        """The likeliest few tokens there, by the guesses that are still possible."""
        beliefs: dict[int, float] = {}
        for (start, end), found in self.guessed.items():
            if start <= position < end:
                for guess in itertools.compress(found, self._possible(start, end)):
                    token = guess.tokens[position - start]
                    beliefs[token] = beliefs.get(token, 0) + math.exp(guess.score - found[0].score)
        return heapq.nlargest(self.beam.width, beliefs, key=beliefs.__getitem__)

    def _possible(self, start: int, end: int) -> np.ndarray:
        """Whether each of a blank's guesses has the tokens that are written."""
        written, tokens = self.ids[start:end], np.array([each.tokens for each in self.guessed[start, end]])
        return ((tokens == written) | (written == self.special.mask)).all(1)


class BeamSearch(Walk):
    def __init__(
        self, canvas: Canvas, beam: Beam, config: DecodeConfig, special: SpecialTokens, lattices: Lattices
    ) -> None:
        beam.check(config)
        super().__init__(canvas, margin, config, special, lattices)
        first = _Path(canvas, beam.order, config, special, lattices)
        first.beam, self._width = beam, beam.width
        self._paths = [first]

    def waiting(self) -> list[Walk]:
        if not len(self.masked):
            return []
        if self.passes:
            self._paths = _best((each for path in self._paths for each in path.successors), self._width)
            best = self._paths[0]
            self.ids, self.unmasked_at, self.steps, self.ndcg = best.ids, best.unmasked_at, best.steps, best.ndcg
        unfinished: list[Walk] = [path for path in self._paths if len(path.masked)]
        self.passes += len(unfinished)
        return unfinished


def _best(paths: Iterable[_Path], width: int) -> list[_Path]:
    """Of those that reach one state, the likelier."""
    distinct: dict[bytes, _Path] = {}
    for path in sorted(paths, key=lambda path: -path.score):
        distinct.setdefault(path.ids.tobytes(), path)
    return list(distinct.values())[:width]
