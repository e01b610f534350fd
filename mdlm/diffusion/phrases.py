"""What a planner remembers of its rankings' text: a model of its characters, with Kneser and Ney's smoothing.

A shorter run counts once for each character that it was seen after, however often. So a part of many different words
outweighs a part of one common word, which suits words that were never seen whole.
"""

import heapq
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence

import torch

LONGEST = 6  # characters in a run
_CHARACTERS = 4000  # about as many as Japanese text uses
_DISCOUNT = 0.8  # of each count, which goes to the shorter history's estimate
_KEPT = 64  # beginnings of a word, as its hint is put in order
# What is kept of a run: its count, the sum of the counts of the runs that extend it by one, and their number.
_COUNT, _TOTAL, _KINDS = range(3)


def _key(run: str, figure: int) -> int:
    return figure << 32 | zlib.crc32(run.encode())


class Phrases:
    def __init__(self, counts: Mapping[int, int], changes: Mapping[int, int] | None = None) -> None:
        self._counts, self._changes = counts, dict(changes or {})

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Phrases":
        counted = cls({})
        for text in texts:
            counted._add(text, 1)
        return cls(counted._changes)

    def changed(self, more: str = "", less: str = "") -> "Phrases":
        """As if one more text had been counted, and one had not. The counts are not copied."""
        phrases = type(self)(self._counts, self._changes)
        phrases._add(more, 1)
        phrases._add(less, -1)
        return phrases

    def log_prob(self, before: str, text: str) -> float:
        """Of `text` after `before`. Each history's estimate is smoothed with that of the next shorter one."""
        whole, total = before[1 - LONGEST :] + text, 0.0
        for at in range(len(whole) - len(text), len(whole)):
            chance = 1 / _CHARACTERS
            for start in range(at, max(at - LONGEST, -1), -1):
                if (longer := self._chance(whole[start : at + 1], chance)) is None:
                    break
                chance = longer
            total += math.log(chance)
        return total

    def unshuffled(self, hint: Sequence[str], before: str, after: str) -> str:
        """The order of a hint's characters that reads best between two texts. No model has a say in it."""
        seen, kept = self.changed(more=f"{before}\n{after}"), [(0.0, "", tuple(hint))]
        for _ in hint:
            longer = (
                (score + seen.log_prob(before + word, each), word + each, left[:at] + left[at + 1 :])
                for score, word, left in kept
                for at, each in enumerate(left)
                if each not in left[:at]
            )
            kept = heapq.nlargest(_KEPT, longer)
        ending = after.partition("\ufffd")[0][: LONGEST - 1]  # up to the next mask
        return max((score + seen.log_prob(before + word, ending), word) for score, word, _ in kept)[1]

    def _chance(self, run: str, shorter: float) -> float | None:
        """Of the run's last character after its others. None if those were never seen."""
        if (total := self._figure(run[:-1], _TOTAL)) <= 0:
            return None
        spared = _DISCOUNT * max(self._figure(run[:-1], _KINDS), 1)  # two checksums may collide
        return (max(self._figure(run, _COUNT) - _DISCOUNT, 0) + spared * shorter) / total

    def _add(self, text: str, change: int) -> None:
        for end in range(1, len(text) + 1):
            for start in range(max(end - LONGEST, 0), end):
                run = text[start:end]
                count = self._change(run, _COUNT, change)
                self._change(run[:-1], _TOTAL, change)
                if count and count != change:  # it was there before and still is, so shorter runs count as they did
                    break
                self._change(run[:-1], _KINDS, change)

    def _change(self, run: str, figure: int, change: int) -> int:
        key = _key(run, figure)
        self._changes[key] = self._changes.get(key, 0) + change
        return self._counts.get(key, 0) + self._changes[key]

    def _figure(self, run: str, figure: int) -> int:
        key = _key(run, figure)
        return self._counts.get(key, 0) + self._changes.get(key, 0)

    def to_tensor(self) -> torch.Tensor:
        """[figures, 2]: a key and its figure."""
        return torch.tensor(sorted(self._counts.items()), dtype=torch.int64).reshape(-1, 2)

    @staticmethod
    def from_tensor(pairs: torch.Tensor) -> "Phrases":
        counts = dict(zip(*pairs.T.tolist(), strict=True))
        return Phrases(counts) if _key("", _TOTAL) in counts else _PlainCounts(counts)


class _PlainCounts(Phrases):
    """Those of an older planner, which holds only how often each run was seen."""

    _SMOOTHING = 3.0  # how many sightings a shorter history's estimate is worth

    def _chance(self, run: str, shorter: float) -> float | None:
        if (seen := self._figure(run[:-1], _COUNT)) <= 0:
            return None
        return (self._figure(run, _COUNT) + self._SMOOTHING * shorter) / (seen + self._SMOOTHING)

    def _add(self, text: str, change: int) -> None:
        for end in range(1, len(text) + 1):
            for start in range(max(end - LONGEST, 0), end + 1):
                self._change(text[start:end], _COUNT, change)
