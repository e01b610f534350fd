"""What a comparison of orders found, in a few sentences."""

from collections.abc import Iterator
from functools import partial

from workflows.analysis import intervals, measures
from workflows.analysis.intervals import Estimate
from workflows.report.words import Words
from workflows.research.diffusion.frontier import MOST_LOST, Saving, candidates
from workflows.research.diffusion.orders import PLANNER
from workflows.research.diffusion.scores import (
    BLANK_ACCURACY,
    FEWEST_GROUPS,
    NEW,
    SEEN,
    Choice,
    Score,
    against_base,
    against_margin,
    gap_closed,
    reference,
)


def merger(count: int, language: str) -> str:
    return Words(language, "orders")("merger", count=count)


def sentences(scores: list[Score], picked: Choice | None, language: str, saving: Saving | None = None) -> Iterator[str]:
    words = Words(language, "orders")
    spoken = partial(_spoken, words)
    if not picked:
        zero = "zero on new" if scores and scores[0].metric == NEW else "zero"
        yield words("none" if all(each.uses_truth for each in scores) else zero)
        return
    winner, other, gap = picked
    value, passes = spoken(winner.estimates[winner.metric]), winner.passes
    if not picked.is_settled:
        yield words("few new" if winner.metric == NEW else "few", count=winner.groups, fewest=FEWEST_GROUPS)
    phrase = "use" if picked.is_settled else "lead"
    yield words(phrase, label=winner.label, metric=winner.metric, value=value, passes=passes)
    if said := list(_of_seen(winner, words)):
        yield words.joined(said)
    if other and gap and picked.is_settled:
        yield words(measures.reading(gap, winner.metric), other=other.label, gap=spoken(gap, "+"))
    if learned := against_base(winner, scores):
        yield words("trained", gap=spoken(learned, "+"))
    if winner.knows_length:
        yield words("length")
    oracles = [each for each in scores if each.uses_truth and each.column == winner.column]
    if oracles:  # gt-margin comes last
        yield words("oracle", label=oracles[-1].order, gap=spoken(oracles[-1].against(winner), "+"))
    planned = [each for each in scores if each.order.startswith(PLANNER) and each.column == winner.column]
    best = max(planned, key=lambda each: (each is winner, each.picking.mean), default=None)
    if planner := best or reference(PLANNER, winner, scores):
        yield from filter(None, [words.joined(list(_of_planner(planner, scores, words)))])
    if any(each.trial.planner and each.metric == BLANK_ACCURACY and SEEN not in each.samples for each in scores):
        yield words("rankings gone")
    if winner.rows[0]["blanks"] and any(each.trial.planner for each in scores):
        yield words("own words")
    if saving and len(candidates(scores)) > 1:
        said = [words("best trained", label=saving.best.label)] * (saving.best is not winner)
        yield words.joined([*said, *_of_saving(saving, words)])


def _of_seen(winner: Score, words: Words) -> Iterator[str]:
    if winner.metric == NEW:
        yield words("new", count=winner.estimates[NEW].n)
    if seen := winner.estimates.get(SEEN):
        yield words("seen" if winner.metric == NEW else "all seen", count=seen.n, value=_spoken(words, seen))


def _of_planner(planner: Score, scores: list[Score], words: Words) -> Iterator[str]:
    if gain := against_margin(planner, scores):
        yield words(
            "planner on new" if planner.metric == NEW else "planner", order=planner.order, gap=_spoken(words, gain, "+")
        )
        if share := gap_closed(planner, scores):
            yield words("closed", share=_spoken(words, share))
    if alone := planner.by_phrases.get(planner.metric):
        lead = intervals.difference(planner.samples[planner.metric], alone)
        yield words("phrases", value=_spoken(words, intervals.estimate(alone)), gap=_spoken(words, lead, "+"))


def _of_saving(saving: Saving, words: Words) -> Iterator[str]:
    best, cheaper, cheapest, most_lost = saving
    allowed = 100 * MOST_LOST
    if cheapest and cheapest is not best:
        value, saved = _spoken(words, cheapest.estimates[best.metric]), 1 - cheapest.passes / best.passes
        cost = {"passes": cheapest.passes, "saved": saved}
        yield words("cheapest", allowed=allowed, label=cheapest.label, metric=best.metric, value=value, **cost)
        yield words("at stake", points=100 * max(most_lost, 0))
    elif cheaper:
        nearest = max(cheaper, key=lambda each: each.accuracy)
        gap = nearest.against(best)
        yield words(
            "none shown", allowed=allowed, label=nearest.label, passes=nearest.passes, gap=_spoken(words, gap, "+")
        )
        if gap.value > -MOST_LOST:
            yield words("more rows")
    else:
        yield words("none cheaper")


def _spoken(words: Words, estimate: Estimate, sign: str = "") -> str:
    value, low, high = (each if each is None else f"{each:{sign}.3f}" for each in estimate[:3])
    return words("range", value=value, low=low, high=high) if low else str(value)
