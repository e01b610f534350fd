"""Accuracy against forward passes: the settings worth their cost, and the cheapest that is shown to keep up."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate
from workflows.research.diffusion.scores import FEWEST_GROUPS, Score, choose, usable

_SMALLEST_SAVING = 0.05  # of the best's passes. Orders at one threshold differ by a few hundredths
MOST_LOST = 0.02  # by the cheapest, to any other setting
_ONE_SIDED = 1.645 / 1.960  # a 95% bound in one direction, as a share of the 95% interval's margin


class Saving(NamedTuple):
    best: Score
    cheaper: list[Score]  # from the cheapest up
    cheapest: Score | None  # that is shown to keep up; if none of those is, the best may be
    most_lost: float = 0.0  # by that

    @property
    def gap(self) -> Estimate | None:
        return judged(self.cheapest, self.best) if self.cheapest and self.cheapest is not self.best else None

    @property
    def named(self) -> list[Score]:
        return [self.best, *filter(None, [self.cheapest])]

    def role(self, score: Score) -> str:
        return "best" if score is self.best else "cheapest" if score is self.cheapest else ""


def candidates(scores: list[Score]) -> list[Score]:
    """What could be used on new text. The untuned base is left out where there is a trained model."""
    return usable([each for each in scores if not each.is_base] or scores)


def frontier(scores: list[Score]) -> list[Score]:
    """From the cheapest up, each candidate that is more accurate than all before it."""
    found: list[Score] = []
    for score in sorted(candidates(scores), key=lambda each: (each.passes, -each.accuracy, each.order != "margin")):
        if not found or score.accuracy > found[-1].accuracy:
            found.append(score)
    return found


def saving(scores: list[Score]) -> Saving | None:
    """None without a best, and on too few rows to trust an interval."""
    able = candidates(scores)
    picked = choose(able)
    if not picked or picked.winner.groups < FEWEST_GROUPS:
        return None
    best = picked.winner
    cheaper = [each for each in able if each.passes <= (1 - _SMALLEST_SAVING) * best.passes]
    cheaper.sort(key=lambda each: (each.passes, -each.picking.mean, each.order != "margin"))
    for score in (*cheaper, best):
        if score.picking.mean > 0 and (lost := _most_lost(score, able)) <= MOST_LOST:
            return Saving(best, cheaper, score, lost)
    return Saving(best, cheaper, None)


def notable(scores: list[Score], found: Saving | None) -> list[Score]:
    """The frontier, with the best and the cheapest, which were not chosen on all rows and may lie below it."""
    named = {each.label: each for each in (*frontier(scores), *(found.named if found else ()))}
    return sorted(named.values(), key=lambda each: each.passes)


def judged(score: Score, best: Score) -> Estimate:
    """Its difference from the best, on the half that had no part in picking that and so does not flatter it."""
    return intervals.difference(score.judging[0], best.judging[0])


def summary(scores: list[Score], found: Saving | None) -> Iterator[dict[str, Any]]:
    for score in candidates(scores):
        if found and score is not found.best:
            where = {"setting": score.setting, "metric": f"{score.metric}_vs_best"}
            yield where | judged(score, found.best)._asdict() | {"headline": True, "uses_truth": False}


def _most_lost(score: Score, able: list[Score]) -> float:
    """A 95% bound on its loss to the setting that is truly best.

    That may be any of them, so it is held against each. Nothing is picked here, and so all rows can be used.
    """
    gaps = (other.against(score) for other in able if other is not score)
    return max((gap.value + _ONE_SIDED * ((gap.high or 0) - gap.value) for gap in gaps), default=0.0)
