"""How a run's examples are divided among its tasks."""

import math
from fractions import Fraction
from typing import NamedTuple

REPLAY = "replay"  # general text and instructions, which belong to no passage


class Share(NamedTuple):
    """What one task takes of the examples that the shares before it have left."""

    task: str
    first: Fraction
    last: Fraction  # it moves evenly from the first to this during the run
    easy_first: bool = False  # its rows come from the fewest hidden characters to the most


class Mix(NamedTuple):
    tasks: dict[str, str]  # each with the refusal for a dataset that has no such row
    shares: tuple[Share, ...]  # of all tasks but one, which takes the rest

    @property
    def weights(self) -> dict[str, float]:
        """Each task's share of the whole run."""
        left, weights = Fraction(1), {}
        for share in self.shares:
            weights[share.task] = left * (share.first + share.last) / 2
            left -= weights[share.task]
        return {task: float(weights.get(task, left)) for task in self.tasks}

    def before(self, place: int, examples: int) -> dict[str, int]:
        """How many examples of each task come before this place, in a run of so many."""
        counts = {}
        for share in self.shares:
            counts[share.task] = _taken(share, place, examples)
            place, examples = place - counts[share.task], examples - _taken(share, examples, examples)
        return {task: counts.get(task, place) for task in self.tasks}


def _taken(share: Share, place: int, examples: int) -> int:
    mean = share.first + (share.last - share.first) * Fraction(place, 2 * examples or 1)
    return math.floor(place * mean + Fraction(1, 2))
