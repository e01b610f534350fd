"""What a comparison of orders found, in a few sentences."""

from collections.abc import Iterator
from functools import partial

from workflows.analysis import measures
from workflows.analysis.intervals import Estimate
from workflows.report.words import Words
from workflows.research.diffusion.frontier import Saving, candidates
from workflows.research.diffusion.scores import (
    FEWEST_GROUPS,
    Choice,
    Score,
    against_base,
    against_margin,
    gap_closed,
    reference,
)

_LARGE_LOSS = 0.05


def merger(count: int, language: str) -> str:
    return Words(language, "orders")("merger", count=count)


def sentences(scores: list[Score], picked: Choice | None, language: str, saving: Saving | None = None) -> Iterator[str]:
    words = Words(language, "orders")
    spoken = partial(_spoken, words)
    if not picked:
        yield words("none" if all(each.uses_truth for each in scores) else "zero")
        return
    winner, other, gap = picked
    value, passes = spoken(winner.estimates[winner.metric]), winner.passes
    if not picked.is_settled:
        yield words("few", count=winner.groups, fewest=FEWEST_GROUPS)
    phrase = "use" if picked.is_settled else "lead"
    yield words(phrase, label=winner.label, metric=winner.metric, value=value, passes=passes)
    if other and gap and picked.is_settled:
        yield words(measures.reading(gap, winner.metric), other=other.label, gap=spoken(gap, "+"))
    if learned := against_base(winner, scores):
        yield words("trained", gap=spoken(learned, "+"))
    if winner.knows_length:
        yield words("length")
    oracles = [each for each in scores if each.uses_truth and each.column == winner.column]
    if oracles:  # gt-margin comes last
        yield words("oracle", label=oracles[-1].order, gap=spoken(oracles[-1].against(winner), "+"))
    planner = winner if winner.order == "planner" else reference("planner", winner, scores)
    if planner and (gain := against_margin(planner, scores)):
        yield words("planner", gap=spoken(gain, "+"))
        if share := gap_closed(planner, scores):
            yield words("closed", share=spoken(share))
    if winner.rows[0]["blanks"] and any(each.trial.planner for each in scores):
        yield words("own words")
    if saving and len(candidates(scores)) > 1:
        said = [words("best trained", label=saving.best.label)] * (saving.best is not winner)
        yield words.joined([*said, *_of_saving(saving, words)])


def _of_saving(saving: Saving, words: Words) -> Iterator[str]:
    best, cheaper, cheapest = saving
    if (gap := saving.gap) and gap.low is not None:
        value, saved = _spoken(words, cheapest.estimates[best.metric]), 1 - cheapest.passes / best.passes
        yield words(
            "cheapest", label=cheapest.label, metric=best.metric, value=value, passes=cheapest.passes, saved=saved
        )
        yield words("at stake" if gap.low <= 0 else "no stake", gap=_spoken(words, gap, "+"), points=-100 * gap.low)
        if gap.low < -_LARGE_LOSS:
            yield words("weak")
    elif cheaper:
        nearest = max(cheaper, key=lambda each: each.accuracy)
        behind = _spoken(words, nearest.against(best), "+")
        yield words("all worse", label=nearest.label, passes=nearest.passes, gap=behind)
    else:
        yield words("none cheaper")


def _spoken(words: Words, estimate: Estimate, sign: str = "") -> str:
    value, low, high = (each if each is None else f"{each:{sign}.3f}" for each in estimate[:3])
    return words("range", value=value, low=low, high=high) if low else str(value)
