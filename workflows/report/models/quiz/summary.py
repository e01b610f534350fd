"""The entries of summary.json for the quiz and for general text. They use every item, of both halves."""

from collections.abc import Iterator
from typing import Any

from workflows.report import intervals
from workflows.report.intervals import Estimate, Sample
from workflows.report.models.measures import GENERAL_LOSS
from workflows.report.models.outcome import Outcome
from workflows.report.models.quiz.finding import Finding
from workflows.report.models.quiz.samples import GAPS, HELD_OUT, METRICS, TRAINED, Slice, main_group
from workflows.report.models.results import Result, entry, references

Figure = tuple[str, dict[str, Any], Estimate]  # a metric, and what it adds to the setting; a headline adds nothing


def entries(outcome: Outcome, result: Result) -> Iterator[dict[str, Any]]:
    for metric, where, estimate in (*_own(result), *_compared(outcome, result)):
        yield entry(result.setting | where, metric, estimate, not where)
    for run in result.runs if len(result.runs) > 1 else ():
        alone = _own(Result(run.setting, [run]))
        yield from (entry(run.setting, metric, estimate, False) for metric, where, estimate in alone if not where)


def _own(result: Result) -> Iterator[Figure]:
    for part, where in _parts(result.quiz):
        yield part.metric, where, intervals.estimate(result.quiz[part], few_groups=True)
    for language, sample in result.general.items():
        yield GENERAL_LOSS, _of_language(language), intervals.estimate(sample)


def _compared(outcome: Outcome, result: Result) -> Iterator[Figure]:
    for part, where in _parts(outcome.ceiling) if result.is_base else ():
        yield f"{part.metric}_ceiling", where, intervals.estimate(outcome.ceiling[part], few_groups=True)
    others = references(result, outcome.results)
    for name in (name for name in ("base", "text") if name in others):
        other = others[name]
        for part, where in _parts(result.quiz):
            yield f"{part.metric}_vs_{name}", where, intervals.difference(result.quiz[part], other.quiz[part])
        for language, sample in result.general.items():
            gap = intervals.difference(sample, other.general[language])
            yield f"{GENERAL_LOSS}_vs_{name}", _of_language(language), gap
    if outcome.quiz and "base" in others:
        for part in (each for each in map(Slice, METRICS) if each in result.quiz):
            if beyond := Finding(result, others["base"], part, outcome.quiz["passages"]).beyond_held_out:
                yield f"{part.metric}_beyond_held_out", {}, beyond


def _parts(samples: dict[Slice, Sample]) -> Iterator[tuple[Slice, dict[str, Any]]]:
    for metric in METRICS:
        if Slice(metric) in samples:
            yield Slice(metric), {}
        groups = [Slice(metric, passages) for passages in (TRAINED, HELD_OUT)]
        gaps = [Slice(metric, main_group(samples), gap=gap) for gap in GAPS]
        yield from ((each, each.setting) for each in (*groups, *gaps) if each in samples)


def _of_language(language: str | None) -> dict[str, Any]:
    return {"language": language} if language else {}
