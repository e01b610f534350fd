"""How much training has harmed a model on general text."""

import math

from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import GENERAL_LOSS, HARM, NO_DIFFERENCE, reading
from workflows.analysis.results import Result

LIMIT = math.log(1.25)  # A model whose perplexity rises by more, in any language, is badly harmed.
_SMALLEST_CHANGE = 0.01  # of a loss, that is worth telling


def gaps(result: Result, base: Result | None) -> dict[str, Estimate]:
    """By language, its loss on general text less the base's."""
    before = base.general if base else {}
    return {name: intervals.difference(result.general[name], each) for name, each in before.items()}


def change(gap: Estimate) -> str:
    return reading(gap, GENERAL_LOSS) if abs(gap.value) >= _SMALLEST_CHANGE else NO_DIFFERENCE


def harms(result: Result, base: Result | None) -> dict[str, float]:
    """The rise of the loss in each language in which it is detectable, or too large to wait for that."""
    return {name: gap.value for name, gap in gaps(result, base).items() if change(gap) == HARM or gap.value > LIMIT}


def worst_harm(result: Result, base: Result | None) -> float:
    return max(harms(result, base).values(), default=0.0)


def mean_harm(result: Result, base: Result | None) -> float:
    """Over the languages. Undetectable rises count too, or two like models could fall on either side of that line."""
    rises = [max(gap.value, 0) for gap in gaps(result, base).values()]
    return sum(rises) / max(len(rises), 1)


def in_perplexity(rise: float) -> float:
    """The share by which the perplexity changes. A loss beyond all sense must not overflow."""
    return math.expm1(min(rise, 20))
