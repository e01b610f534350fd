"""What a planner remembers of its rankings' text: how often each short run of characters was seen."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import torch

LONGEST = 6  # characters in a run
_CHARACTERS = 4000  # about as many as Japanese text uses
_SMOOTHING = 3.0  # how many sightings a shorter history's estimate is worth
_KEPT = 64  # beginnings of a word, as its hint is put in order


def runs_of(text: str) -> Counter[int]:
    """By their checksums. The empty run is seen once for each character."""
    ends = range(len(text) + 1)
    return Counter(_key(text[end - size : end]) for end in ends[1:] for size in range(min(end, LONGEST) + 1))


def _key(run: str) -> int:
    return zlib.crc32(run.encode())


class Phrases:
    def __init__(self, counts: Mapping[int, int], changes: Mapping[int, int] | None = None) -> None:
        self._counts, self._changes = counts, changes or {}

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Phrases":
        counts = Counter[int]()
        for text in texts:
            counts.update(runs_of(text))
        return cls(counts)

    def changed(self, more: str = "", less: str = "") -> "Phrases":
        """As if one more text had been counted, and one had not. The counts are not copied."""
        changes = runs_of(more)
        changes.subtract(runs_of(less))
        changes.update(self._changes)
        return Phrases(self._counts, changes)

    def log_prob(self, before: str, text: str) -> float:
        """Of `text` after `before`. Each history's estimate is smoothed with that of the next shorter one."""
        whole, total = before[1 - LONGEST :] + text, 0.0
        for at in range(len(whole) - len(text), len(whole)):
            chance = 1 / _CHARACTERS
            for start in range(at, max(at - LONGEST, -1), -1):
                if (seen := self._count(whole[start:at])) <= 0:
                    break
                chance = (max(self._count(whole[start : at + 1]), 0) + _SMOOTHING * chance) / (seen + _SMOOTHING)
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

    def _count(self, run: str) -> int:
        key = _key(run)
        return self._counts.get(key, 0) + self._changes.get(key, 0)

    def to_tensor(self) -> torch.Tensor:
        """[runs, 2]: a checksum and its count."""
        return torch.tensor(sorted(self._counts.items()), dtype=torch.int64).reshape(-1, 2)

    @classmethod
    def from_tensor(cls, pairs: torch.Tensor) -> "Phrases":
        return cls(dict(zip(*pairs.T.tolist(), strict=True)))
