"""The tokens that a blank can still take, if its tokens are to spell a permutation of its hint.

A node of the lattice is the characters used so far and the bytes owed to an unfinished one. An edge is a token. A
token is allowed where it lies on a whole path that passes the tokens already written, so no blank is ever stranded.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mdlm.diffusion.spelling import Spelling

MOST_SUBSETS = 1 << 14  # of a hint: fourteen different characters


def subsets(hint: Sequence[str]) -> int:
    return math.prod(count + 1 for count in Counter(hint).values())


class Edges(NamedTuple):
    starts: np.ndarray
    tokens: np.ndarray
    ends: np.ndarray


class Lattice:
    def __init__(self, hint: Sequence[str], spelling: Spelling) -> None:
        self.spelling = spelling
        counts = Counter(each.encode() for each in hint)
        self._characters, self._counts = list(counts), np.array(list(counts.values()))
        size = subsets(hint)
        # A subset's number has a digit for each character: how many of it are used.
        used = np.stack(np.unravel_index(np.arange(size), self._counts + 1), axis=1)  # [subsets, characters]
        owed = [b"", *sorted({each[cut:] for each in counts for cut in range(1, len(each))})]
        edges = []
        for before in owed:
            for spelled, taken, after in self._moves(b"", np.zeros_like(self._counts), before):
                starts = np.flatnonzero((used + taken <= self._counts).all(axis=1))
                ends = starts + np.ravel_multi_index(tuple(taken), self._counts + 1)
                starts, ends = starts + size * owed.index(before), ends + size * owed.index(after)
                edges += [np.stack([starts, np.full_like(starts, each), ends]) for each in spelling.tokens(spelled)]
        self._starts, self._tokens, self._ends = np.concatenate(edges, axis=1)
        self._nodes, self._goal = size * len(owed), size - 1
        self.tokens = np.unique(self._tokens)  # that any place may take

    def allowed(self, written: Sequence[int | None]) -> list[np.ndarray]:
        """The token ids for each place of the blank. None stands for a place that is still masked."""
        return [np.unique(each.tokens) for each in self.edges(written)]

    def edges(self, written: Sequence[int | None]) -> list[Edges]:
        """For each place, those on a whole path. Paths begin at node 0."""
        reached, candidates = self._only(0), []
        for token in written:
            edges = np.flatnonzero(reached[self._starts] & (True if token is None else self._tokens == token))
            candidates.append(edges)
            reached = self._only(self._ends[edges])
        useful, found = self._only(self._goal), []
        for edges in reversed(candidates):
            edges = edges[useful[self._ends[edges]]]
            found.append(Edges(self._starts[edges], self._tokens[edges], self._ends[edges]))
            useful = self._only(self._starts[edges])
        return found[::-1]

    def _only(self, nodes: int | np.ndarray) -> np.ndarray:
        marked = np.zeros(self._nodes, bool)
        marked[nodes] = True
        return marked

    def _moves(self, spelled: bytes, taken: np.ndarray, owed: bytes) -> Iterator[tuple[bytes, np.ndarray, bytes]]:
        """Each way to go on, byte by byte, for as long as some token begins so."""
        if owed:
            choices = [(owed, taken)]
        else:
            one = np.eye(len(taken), dtype=int)
            choices = [(self._characters[at], taken + one[at]) for at in np.flatnonzero(taken < self._counts)]
        for rest, now_taken in choices:
            if self.spelling.begins_a_token(longer := spelled + rest[:1]):
                if self.spelling.tokens(longer):
                    yield longer, now_taken, rest[1:]
                yield from self._moves(longer, now_taken, rest[1:])


Lattices = Mapping[tuple[int, int], Lattice]  # by the start and end of each hinted blank
