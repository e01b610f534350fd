"""Which model to use. The best of many always looks good on the rows that chose it, so other rows judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from workflows.analysis import intervals, quiz
from workflows.analysis.finding import FEWEST_BLOCKS
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GAIN, NOT_COMPARED, Measure, is_loss, reading
from workflows.analysis.quiz import ASKED, JUDGING, PICKING, RECALL, Slice
from workflows.analysis.results import Result, by_setting, read_runs, references
from workflows.store.location import Location
from workflows.store.records import Scoring, TrialRecord


@dataclass(frozen=True)
class Choice:
    metric: str
    picked: Result | None  # the best trained setting on the first half of the rows
    gaps: dict[str, Estimate]  # from it to each of its references, on the second half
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


def choose(results: list[Result], metric: str) -> Choice | None:
    """None if the quiz is to pick, and is too small to judge."""
    base = next((each for each in results if each.is_base), None)
    trained = [each for each in results if each is not base]
    if metric == quiz.EITHER:
        # Each of the two errs at most one time in forty, and so both together one in twenty.
        asked = choose(results, ASKED) if base and trained and _asked_shows_a_gain(trained, base) else None
        return asked if asked and not asked.recommended.is_base else choose(results, RECALL)
    if metric in quiz.METRICS:
        first, second = halves_of(results[0], metric)
        if not (trained and first and second and second[0].group_count >= FEWEST_BLOCKS):
            return None
    if not trained:
        return Choice(metric, None, {}, results[0])
    picked = _best(trained, metric)
    gaps = {}
    if mine := halves_of(picked, metric)[1]:
        for name, other in references(picked, results).items():
            gaps[name] = intervals.difference(intervals.pooled(mine), intervals.pooled(halves_of(other, metric)[1]))
    # An adapter is a cost to keep, so it has to show its worth.
    return Choice(metric, picked, gaps, base if base and reading(gaps.get("base"), metric) != GAIN else picked)


def picking_score(result: Result, metric: str) -> float:
    """On the first half of the rows alone. Higher is better. Without such rows, all settings tie."""
    first = halves_of(result, metric)[0]
    return (-1 if is_loss(metric) else 1) * intervals.pooled(first).mean if first else 0.0


def picking_metrics(folder: Location, scoring: Scoring, trial: str) -> dict[str, float]:
    """Each metric that could pick a winner, on the half of the rows that picks, and any other on all its rows."""
    [result] = by_setting(read_runs(folder, replace(scoring, trials=[TrialRecord(trial, {})])))
    metrics = [*result.tabled, *quiz.METRICS, *([ACCURACY] if result.means else [])]
    found = {metric: intervals.pooled(first).mean for metric in metrics if (first := halves_of(result, metric)[0])}
    return {each.metric: sample.mean for each, sample in result.samples.items() if not each.setting} | found


def halves_of(result: Result, metric: str) -> tuple[list[Sample], list[Sample]]:
    """The rows that pick and those that judge. The quiz's halves were fixed when it was made."""
    if metric in quiz.METRICS:
        first, second = (result.quiz.get(Slice(metric, half=half)) for half in (PICKING, JUDGING))
        return [first] if first else [], [second] if second else []
    parts = list(result.runs[0].answers) if metric == ACCURACY else [Measure(metric)]
    return intervals.halves([result.samples[each] for each in parts])


def _best(trained: list[Result], metric: str) -> Result:
    """Recall often reaches 100%, so the quiz's other format breaks a tie."""
    order = [metric, *(quiz.METRICS if metric in quiz.METRICS else ())]
    return max(trained, key=lambda result: [picking_score(result, each) for each in order])


def _asked_shows_a_gain(trained: list[Result], base: Result) -> bool:
    part = Slice(ASKED, half=PICKING)
    if part not in base.quiz:
        return False
    return reading(intervals.difference(_best(trained, ASKED).quiz[part], base.quiz[part]), ASKED) == GAIN
