"""The entries of summary.json. They use every row, of both halves."""

from collections.abc import Iterator
from typing import Any

from workflows.analysis import intervals
from workflows.analysis.finding import Finding
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.outcome import Outcome
from workflows.analysis.quiz import GAPS, HELD_OUT, METRICS, TRAINED, Slice, main_group
from workflows.analysis.results import Result, entry, references

Figure = tuple[str, dict[str, Any], Estimate]  # a metric, and what it adds to the setting; a headline adds nothing
_FOR_ANSWERS = ("base", "m0", "text")  # the references of free answers, which no evaluator declares


def of_metrics(result: Result, results: list[Result]) -> Iterator[dict[str, Any]]:
    """For the evaluators' own metrics, and for benchmarks."""
    headlines, against = result.headlines, {each.name: each.against for each in result.runs[0].metrics}
    for measure, estimate in result.estimates.items():
        yield entry(result.setting | measure.setting, measure.metric, estimate, measure in headlines)
    for name, other in references(result, results).items():
        for measure in (each for each in result.samples if each in other.samples):
            if measure in result.means or name in against.get(measure.metric, _FOR_ANSWERS):
                gap = result.against(other, measure)
                yield entry(result.setting | measure.setting, f"{measure.metric}_vs_{name}", gap, measure in headlines)
    for run in result.runs if len(result.runs) > 1 else ():
        alone = Result(run.setting, [run]).estimates
        yield from (entry(run.setting | each.setting, each.metric, alone[each], False) for each in headlines)


def of_quiz(result: Result, outcome: Outcome) -> Iterator[dict[str, Any]]:
    for metric, where, estimate in (*_own(result), *_compared(outcome, result)):
        yield entry(result.setting | where, metric, estimate, not where)
    for run in result.runs if len(result.runs) > 1 else ():
        alone = _own(Result(run.setting, [run]))
        yield from (entry(run.setting, metric, estimate, False) for metric, where, estimate in alone if not where)


def _own(result: Result) -> Iterator[Figure]:
    for part, where in _parts(result.quiz):
        yield part.metric, where, intervals.estimate(result.quiz[part], few_groups=True)


def _compared(outcome: Outcome, result: Result) -> Iterator[Figure]:
    for part, where in _parts(outcome.ceiling) if result.is_base else ():
        yield f"{part.metric}_ceiling", where, intervals.estimate(outcome.ceiling[part], few_groups=True)
    others = references(result, outcome.results)
    for name in (name for name in ("base", "text") if name in others):
        for part, where in _parts(result.quiz):
            yield f"{part.metric}_vs_{name}", where, intervals.difference(result.quiz[part], others[name].quiz[part])
    if outcome.quiz and "base" in others and not result.is_final:
        for part in (each for each in map(Slice, METRICS) if each in result.quiz):
            if beyond := Finding(result, others["base"], part, outcome.quiz.passages).beyond_held_out:
                yield f"{part.metric}_beyond_held_out", {}, beyond


def _parts(samples: dict[Slice, Sample]) -> Iterator[tuple[Slice, dict[str, Any]]]:
    for metric in METRICS:
        if Slice(metric) in samples:
            yield Slice(metric), {}
        groups = [Slice(metric, passages) for passages in (TRAINED, HELD_OUT)]
        gaps = [Slice(metric, main_group(samples), gap=gap) for gap in GAPS]
        yield from ((each, each.setting) for each in (*groups, *gaps) if each in samples)
