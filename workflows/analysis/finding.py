"""What the quiz shows of one trained setting: its gains, and whether they are knowledge of the documents."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from datagen.quiz.items import FEWEST_HELD_OUT
from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GAIN, NO_DIFFERENCE, reading
from workflows.analysis.quiz import HELD_OUT, TRAINED, Slice
from workflows.analysis.results import Result

FEWEST_BLOCKS = 3  # that can judge a gain
_SMALLEST_GAIN = 0.1  # that a larger run is sized for
_LEAST_GROWTH = 1.25  # since this run did not tell


class Need(NamedTuple):
    """The quiz that would tell a gain of this size from luck."""

    gain: float
    trained: int
    held_out: int


@dataclass(frozen=True)
class Finding:
    subject: Result
    base: Result
    part: Slice  # the trained passages that had no part in picking the subject
    passages: dict[str, int]  # how many of each group were quizzed

    @property
    def blocks(self) -> int:
        return self.base.quiz[self.part].group_count

    @property
    def gain(self) -> Estimate:
        return self.against(self.base)

    @property
    def reading(self) -> str:
        return self.reading_against(self.base)

    @property
    def control(self) -> Slice:
        return Slice(self.part.metric, HELD_OUT)

    @property
    def beyond_held_out(self) -> Estimate | None:
        """The gain on trained passages less that on held-out ones, where there are enough of those."""
        if self.control not in self.base.quiz or self.passages.get(HELD_OUT, 0) < FEWEST_HELD_OUT:
            return None
        gap = intervals.difference_of_gains(self._pair(self.part), self._pair(self.control))
        return None if gap.low is None else gap

    @property
    def knows_documents(self) -> bool:
        """Any training in Japanese may lift a weak model, on passages that it never met as much as on the others."""
        return self.reading == GAIN and reading(self.beyond_held_out, ACCURACY) == GAIN

    def against(self, other: Result) -> Estimate:
        return intervals.difference(self.subject.quiz[self.part], other.quiz[self.part])

    def reading_against(self, other: Result) -> str:
        return reading(self.against(other), ACCURACY) if self.blocks >= FEWEST_BLOCKS else NO_DIFFERENCE

    def need(self) -> Need | None:
        """For the gain if it is in doubt, and otherwise for the claim. None if the run was large enough to tell."""
        is_gain = self.reading == GAIN
        gap, parts = (self.beyond_held_out, [self.part, self.control]) if is_gain else (self.gain, [self.part])
        if gap is None or gap.low is None or reading(gap, ACCURACY) != NO_DIFFERENCE:
            return None
        if gap.high is not None and gap.high < _SMALLEST_GAIN:
            return None
        size = max(gap.value, _SMALLEST_GAIN)
        growth = max(intervals.growth_needed([self._pair(each) for each in parts], size), _LEAST_GROWTH)
        trained, held_out = (10 * math.ceil(growth * self.passages.get(each, 0) / 10) for each in (TRAINED, HELD_OUT))
        return Need(size, trained, held_out)

    def record(self) -> dict[str, Any]:
        """For best.json."""
        beyond = self.beyond_held_out
        described = beyond and {"metric": self.part.metric} | beyond._asdict()
        return {"knows_documents": self.knows_documents, "gain_beyond_held_out": described}

    def _pair(self, part: Slice) -> tuple[Sample, Sample]:
        return self.subject.quiz[part], self.base.quiz[part]
