"""What every report measures with, and how it reads a difference."""

from collections.abc import Mapping, Sequence
from typing import Any

from workflows.report.intervals import Estimate

ACCURACY = "accuracy"
GAIN, HARM, NO_DIFFERENCE = "gain", "harm", "no detectable difference"
NOT_COMPARED = "not compared"

Rows = Sequence[Mapping[str, Any]]


def is_loss(metric: str) -> bool:
    return metric.endswith("_loss")


def reading(gap: Estimate | None, metric: str) -> str:
    if gap is None or gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
        return NO_DIFFERENCE
    return GAIN if (gap.value < 0) == is_loss(metric) else HARM
