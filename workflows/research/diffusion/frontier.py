"""Accuracy against forward passes: the settings worth their cost, and the cheapest that keeps up with the best."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import HARM, reading
from workflows.research.diffusion.scores import FEWEST_GROUPS, Score, choose, usable

_SMALLEST_SAVING = 0.05  # of the best's passes. Orders at one threshold differ by a few hundredths


class Saving(NamedTuple):
    best: Score
    cheaper: list[Score]  # from the cheapest up
    cheapest: Score  # that keeps up; the best itself, if none of those does

    @property
    def gap(self) -> Estimate | None:
        return None if self.cheapest is self.best else judged(self.cheapest, self.best)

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
    """None without a best, and on so few rows that hardly anything would be detectably worse."""
    able = candidates(scores)
    picked = choose(able)
    if not picked or picked.winner.groups < FEWEST_GROUPS:
        return None
    best = picked.winner
    cheaper = [each for each in able if each.passes <= (1 - _SMALLEST_SAVING) * best.passes]
    cheaper.sort(key=lambda each: (each.passes, -each.picking.mean, each.order != "margin"))
    return Saving(best, cheaper, next((each for each in cheaper if _keeps_up(each, best)), best))


def notable(scores: list[Score], found: Saving | None) -> list[Score]:
    """The frontier, with the best and the cheapest, which were not chosen on all rows and may lie below it."""
    named = {each.label: each for each in (*frontier(scores), *((found.best, found.cheapest) if found else ()))}
    return sorted(named.values(), key=lambda each: each.passes)


def judged(score: Score, best: Score) -> Estimate:
    """Its difference from the best, on the half that had no part in picking that and so does not flatter it."""
    return intervals.difference(score.judging[0], best.judging[0])


def summary(scores: list[Score], found: Saving | None) -> Iterator[dict[str, Any]]:
    for score in candidates(scores):
        if found and score is not found.best:
            where = {"setting": score.setting, "metric": f"{score.metric}_vs_best"}
            yield where | judged(score, found.best)._asdict() | {"headline": True, "uses_truth": False}


def _keeps_up(score: Score, best: Score) -> bool:
    """All rows find a loss that half of them would miss. That they flatter the best errs on the safe side."""
    gaps = (judged(score, best), score.against(best))
    return score.picking.mean > 0 and all(reading(gap, score.metric) != HARM for gap in gaps)
