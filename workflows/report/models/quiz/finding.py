"""What the quiz shows of one trained setting: its gains, and whether they are knowledge of the documents."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from workflows.report import intervals
from workflows.report.intervals import Estimate
from workflows.report.measures import ACCURACY, GAIN, NO_DIFFERENCE, reading
from workflows.report.models.quiz.samples import HELD_OUT, TRAINED, Slice
from workflows.report.models.results import Result

FEWEST_BLOCKS = 3  # that can judge a gain
FEWEST_HELD_OUT = 16  # passages that can serve as the control
_SMALLEST_GAIN = 0.1  # that a larger run is sized for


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
        pairs = [(self.subject.quiz[each], self.base.quiz[each]) for each in (self.part, self.control)]
        gap = intervals.difference_of_gains(*pairs)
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
        gap: Estimate | None = self.gain
        groups = self.blocks
        if self.reading == GAIN and (gap := self.beyond_held_out):
            groups += self.base.quiz[self.control].group_count - 1
        if gap is None or gap.low is None or reading(gap, ACCURACY) != NO_DIFFERENCE:
            return None
        size = max(gap.value, _SMALLEST_GAIN)
        if (growth := intervals.growth_needed(gap, groups, size)) <= 1:
            return None
        trained, held_out = (10 * math.ceil(growth * self.passages.get(each, 0) / 10) for each in (TRAINED, HELD_OUT))
        return Need(size, trained, held_out)

    def record(self) -> dict[str, Any]:
        """For best.json."""
        beyond = self.beyond_held_out
        described = beyond and {"metric": self.part.metric} | beyond._asdict()
        return {"knows_documents": self.knows_documents, "gain_beyond_held_out": described}
