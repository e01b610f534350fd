"""Tune, retrieve, or both? The user's benchmarks with and without corpus passages before each question."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from workflows.analysis import benchmarks, intervals
from workflows.analysis.choice import Choice, halves_of, picking_score
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GAIN, HARM, Measure, reading
from workflows.analysis.results import Result, entry


@dataclass(frozen=True)
class Comparison:
    """Means over the benchmarks, on the same questions. The base is None where one model was evaluated alone."""

    subject: Result
    closed: Sample
    opened: Sample
    base_closed: Sample | None
    base_opened: Sample | None

    @property
    def advice(self) -> str:
        if self.base_closed is None or self.base_opened is None:
            return f"alone {reading(intervals.difference(self.opened, self.closed), ACCURACY)}"
        tuning, retrieval = _leads(self.closed, self.base_closed), _leads(self.base_opened, self.base_closed)
        together = _leads(self.opened, self.base_closed)
        beats_each = (not tuning or _leads(self.opened, self.closed)) and (
            not retrieval or _leads(self.opened, self.base_opened)
        )
        if together and beats_each:
            return "both"
        if tuning and retrieval:
            lead = reading(intervals.difference(self.closed, self.base_opened), ACCURACY)
            return {GAIN: "tune", HARM: "retrieve"}.get(lead, "either")
        return "tune" if tuning else "retrieve" if retrieval else "neither"


def compare(results: list[Result], choice: Choice | None) -> Comparison | None:
    if not results or not results[0].runs[0].open_book:
        return None
    trained = [each for each in results if not (each.is_base or each.is_final)] or results
    by_accuracy = not (choice and choice.picked) or choice.metric == ACCURACY
    subject = (choice and choice.subject) or max(trained, key=lambda each: picking_score(each, ACCURACY))
    groups = None
    if by_accuracy and len(trained) > 1:  # the questions that picked it would flatter tuning
        groups = {group for sample in halves_of(subject, ACCURACY)[1] for group in sample.groups}

    def means(result: Result) -> list[Sample]:
        pairs = [pair for each in result.runs[0].open_book if len((pair := _pair(result, each, groups))[0].groups)]
        return [intervals.pooled(each) for each in zip(*pairs, strict=True)]

    if not (own := means(subject)):
        return None
    base = next((each for each in results if each.is_base and each is not subject), None)
    before = means(base) if base else [None, None]
    return Comparison(subject, own[0], own[1], before[0], before[1])


def entries(results: list[Result]) -> Iterator[dict[str, Any]]:
    for result in results:
        for measure in result.runs[0].open_book:
            setting = result.setting | measure.setting | {"open_book": True}
            yield from (entry(setting, name, each, False) for name, each in figures(results, result, measure).items())


def figures(results: list[Result], result: Result, measure: Measure) -> dict[str, Estimate]:
    closed, opened = _pair(result, measure)
    if not len(opened.groups):
        return {}
    found = {ACCURACY: intervals.estimate(opened), "accuracy_vs_closed_book": intervals.difference(opened, closed)}
    for base in (each for each in results if each.is_base and each is not result):
        found["accuracy_vs_base"] = intervals.difference(opened, _pair(base, measure)[1])
    return found


def _pair(result: Result, measure: Measure, groups: Collection[str] | None = None) -> tuple[Sample, Sample]:
    """Closed and open book, on the questions that were asked both ways; some are too long with their passages."""
    ways = result.answers(measure), [run.open_book[measure] for run in result.runs]
    closed_ids, open_ids = ({row["id"] for row in way[0] if groups is None or row["group"] in groups} for way in ways)
    common = sorted(closed_ids & open_ids)
    by_id = ([{row["id"]: row for row in rows} for rows in way] for way in ways)
    closed, opened = (benchmarks.accuracy([[rows[each] for each in common] for rows in way]) for way in by_id)
    return closed, opened


def _leads(one: Sample, other: Sample) -> bool:
    return reading(intervals.difference(one, other), ACCURACY) == GAIN
