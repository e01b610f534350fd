"""What every report measures with, and how it reads a difference."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from workflows.analysis.intervals import Estimate

ACCURACY, GENERAL_LOSS = "accuracy", "general_loss"
GAIN, HARM, NO_DIFFERENCE = "gain", "harm", "no detectable difference"
NOT_COMPARED = "not compared"

Rows = Sequence[Mapping[str, Any]]


class Measure(NamedTuple):
    """A metric, on all of an evaluator's rows or on some."""

    metric: str
    benchmark: str | None = None  # or the name of a mean over several
    shots: int | None = None
    part: tuple[str, Any] | None = None  # such as ("language", "ja")

    @property
    def setting(self) -> dict[str, Any]:
        """What it adds to a model's setting in summary.json."""
        named = [("benchmark", self.benchmark), ("shots", self.shots), *filter(None, [self.part])]
        return {name: value for name, value in named if value is not None}


def is_loss(metric: str) -> bool:
    return metric.endswith("_loss")


def reading(gap: Estimate | None, metric: str) -> str:
    if gap is None or gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
        return NO_DIFFERENCE
    return GAIN if (gap.value < 0) == is_loss(metric) else HARM
