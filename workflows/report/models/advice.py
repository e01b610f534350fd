"""What the report says of training against retrieval: the advice, and the table behind it."""

from collections.abc import Iterator

from workflows.analysis import intervals
from workflows.analysis.advice import ADAPTER, BASE, OUTCOMES, RETRIEVAL, Advice
from workflows.analysis.answers import SCORED, UNANSWERABLE
from workflows.analysis.measures import ACCURACY, GAIN, reading
from workflows.report.models.wording import ModelWords
from workflows.report.tables import Cell, Table, estimate_cell

_COLUMNS = {outcome: (outcome, (SCORED,)) for outcome in OUTCOMES} | {"no answer, declined": ("right", (UNANSWERABLE,))}


def for_headline(advice: Advice | None, say: ModelWords) -> Iterator[str]:
    """So that nobody takes the best closed-book model for the best way to answer."""
    if not advice:
        return
    best, closed = advice.ways[advice.use], advice.ways.get(ADAPTER) or advice.ways[BASE]
    own, other = best.sample("right"), closed.sample("right")
    if advice.use != BASE and own and other and reading(intervals.difference(own, other), ACCURACY) == GAIN:
        yield say("looking up", own=own.mean)


def sentences(advice: Advice | None, say: ModelWords) -> Iterator[str]:
    if not advice:
        return
    yield say(f"advice {advice.use}")
    yield say("advice shares", **advice.ways[advice.use].record())
    if advice.lead:
        phrase = "advice leads" if reading(advice.lead, ACCURACY) == GAIN else "advice near"
        yield say(phrase, other=advice.ways[RETRIEVAL].share("right"))


def table(advice: Advice | None) -> list[Table]:
    if not advice:
        return []
    columns = {
        title: samples
        for title, wanted in _COLUMNS.items()
        if (samples := [each for way in advice.ways.values() if (each := way.sample(*wanted))])
    }
    heads = [Cell(title, f"n={len(samples[0].groups):,}") for title, samples in columns.items()]
    rows = {
        name: [estimate_cell(intervals.estimate(samples[at])) for samples in columns.values()]
        for at, name in enumerate(advice.ways)
    }
    return [Table("Train, retrieve or both", heads, rows)]
