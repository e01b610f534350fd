"""Which model to use. The best of many always looks good on the rows that chose it, so other rows judge it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workflows.report import intervals
from workflows.report.intervals import Estimate, Sample
from workflows.report.measures import ACCURACY, GAIN, NOT_COMPARED, is_loss, reading
from workflows.report.models.measures import Measure
from workflows.report.models.results import Result, references


@dataclass(frozen=True)
class Choice:
    metric: str
    picked: Result | None  # the best trained setting on the first half of the rows
    gaps: dict[str, Estimate]  # from it to "base" and "m0", on the second half
    recommended: Result

    def reading(self, reference: str) -> str:
        return reading(self.gaps.get(reference), self.metric)

    def record(self, model: str, warnings: Sequence[str] = ()) -> dict[str, Any]:
        """best.json"""

        def described(result: Result) -> dict[str, Any]:
            trial = result.runs[0].name  # the first seed, not the luckiest
            adapter = None if result.is_base else f"adapters/{trial}"
            return {"trial": trial, "setting": result.setting, "adapter": adapter}

        return described(self.recommended) | {
            "model": model,
            "metric": self.metric,
            "verdict": self.reading("base") if "base" in self.gaps else NOT_COMPARED,
            "seeds": len(self.recommended.runs),
            "warnings": list(warnings),
            "picked": described(self.picked) if self.picked else None,
            "against": {name: gap._asdict() for name, gap in self.gaps.items()},
        }


def choose(results: list[Result], metric: str) -> Choice:
    base = next((each for each in results if each.is_base), None)
    trained = [each for each in results if each is not base]
    if not trained:
        return Choice(metric, None, {}, results[0])
    picked = max(trained, key=lambda each: picking_score(each, metric))
    gaps = {}
    if mine := _halves(picked, metric)[1]:
        for name, other in references(picked, results).items():
            gaps[name] = intervals.difference(intervals.pooled(mine), intervals.pooled(_halves(other, metric)[1]))
    # An adapter is a cost to keep, so it has to show its worth.
    return Choice(metric, picked, gaps, base if base and reading(gaps.get("base"), metric) != GAIN else picked)


def picking_score(result: Result, metric: str) -> float:
    """On the first half of the rows alone. Higher is better."""
    return (-1 if is_loss(metric) else 1) * intervals.pooled(_halves(result, metric)[0]).mean


def _halves(result: Result, metric: str) -> tuple[list[Sample], list[Sample]]:
    parts = list(result.runs[0].answers) if metric == ACCURACY else [Measure(metric)]
    return intervals.halves([result.samples[each] for each in parts])


def picking_metrics(result: Result) -> dict[str, float]:
    """Every metric that could pick a winner, on the half of the rows that picks."""
    metrics = [each.metric for each in result.of_tasks] + [ACCURACY] * bool(result.means)
    return {metric: intervals.pooled(_halves(result, metric)[0]).mean for metric in metrics}
