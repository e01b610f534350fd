"""Which model to use. The best of many always looks good by luck, and every verdict allows for that.

Free answers are few, so all of them judge, with intervals widened for the number of settings. By any other metric,
one half of the rows picks a setting and the other half judges it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from workflows.analysis import answers, forgetting, intervals, quiz
from workflows.analysis.answers import ANSWER_ACCURACY, ON_ALL, QUIZ_FREE
from workflows.analysis.finding import FEWEST_BLOCKS
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GAIN, HARM, NOT_COMPARED, Measure, is_loss, reading
from workflows.analysis.quiz import JUDGING, PICKING, Slice
from workflows.analysis.results import Result, by_setting, read_runs, references
from workflows.store.kinds import FREE, predictions_of
from workflows.store.location import Location
from workflows.store.records import Scoring, TrialRecord

OF_ANSWERS = (*answers.METRICS, ACCURACY)  # the metrics that pick unasked, and that weigh forgetting
# A few questions cannot tell 40% from 60%, so "as good" also means within this share of right answers.
_AS_GOOD = 0.1
_LESS_HARM = 0.05  # of a general loss, that is worth any answers


@dataclass(frozen=True)
class Choice:
    metric: str
    picked: Result | None  # among the trained settings
    gaps: dict[str, Estimate]  # from the subject to each of its references, on the rows that judge
    recommended: Result
    compared: int = 1  # the number of settings that those intervals allow for
    passed_over: Result | None = None  # it scored higher than the picked one, and harmed more

    @property
    def subject(self) -> Result | None:
        """The trained model that the verdict speaks of."""
        return self.recommended if self.recommended.is_final else self.picked

    def reading(self, reference: str) -> str:
        return reading(self.gaps.get(reference), self.metric)

    def judged(self, result: Result) -> Sample:
        """The rows that judged the subject, as this model answered them."""
        return _judged(result, self.metric, self.recommended.is_final)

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


def default_metric(scoring: Scoring) -> str | None:
    """Answers to the user's own questions, or else to held-back ones. None if there are neither."""
    if any(each.free and each.scored for each in scoring.benchmarks):
        return ANSWER_ACCURACY
    if has_accuracy(scoring):
        return ACCURACY
    return QUIZ_FREE if scoring.counts.get(FREE) else None


def has_accuracy(scoring: Scoring) -> bool:
    """Whether a benchmark with choices has a question that was not trained on."""
    chosen = (each for each in scoring.benchmarks if not each.free)
    return any(scoring.counts[predictions_of(each.name, each.shots)] > len(each.repeats) for each in chosen)


def choose(results: list[Result], metric: str) -> Choice | None:
    """None if nothing can judge: a gain in answers has no base to be measured from, or the quiz is too small."""
    base = next((each for each in results if each.is_base), None)
    trials = [each for each in results if not each.is_final]
    trained = [each for each in trials if each is not base]
    if not trials or (metric in OF_ANSWERS and not base):
        return None
    if metric in quiz.METRICS:
        first, second = halves_of(results[0], metric)
        if not (trained and first and second and second[0].group_count >= FEWEST_BLOCKS):
            return None
    if not trained:
        return Choice(metric, None, {}, trials[0])
    compared = len(trained) if metric in answers.METRICS else 1
    best = _best(trained, metric)
    picked = _gentlest(trained, base, metric, compared) or best if base and metric in OF_ANSWERS else best
    gaps = {}
    if halves_of(picked, metric)[1]:
        for name, other in references(picked, trials).items():
            gaps[name] = intervals.difference(_judged(picked, metric), _judged(other, metric), compared)
    # An adapter is a cost to keep, so it has to show its worth.
    recommended = base if base and reading(gaps.get("base"), metric) != GAIN else picked
    is_gentler = any(harm(picked, base) < harm(best, base) for harm in (forgetting.worst_harm, forgetting.mean_harm))
    choice = Choice(metric, picked, gaps, recommended, compared, best if is_gentler else None)

    final = next((each for each in results if each.is_final), None)
    if final and base and gaps:
        gap = intervals.difference(_judged(final, metric, True), _judged(base, metric, True))
        if reading(gap, metric) == GAIN:
            return replace(choice, gaps={"base": gap}, recommended=final, compared=1)
    return choice


def worth_teaching(results: list[Result], metric: str) -> Result | None:
    """The setting that --final should train, if any gains.

    A benchmark on the whole corpus may ask too little about the trials' passages, so held-back questions come second.
    The final model must still gain by `metric` itself before it is recommended.
    """
    trials = [each for each in results if not each.is_final]
    has_second = metric in OF_ANSWERS and any(Measure(QUIZ_FREE) in each.samples for each in trials)
    for each in [metric, QUIZ_FREE] if has_second else [metric]:
        if (choice := choose(trials, each)) and choice.reading("base") == GAIN:
            return choice.picked
    return None


def picked_trial(folder: Location, scoring: Scoring, metric: str | None = None) -> str | None:
    """The trial whose setting --final should train, among `scoring.trials`. None if no setting gains."""
    metric = metric or default_metric(scoring)
    picked = worth_teaching(by_setting(read_runs(folder, scoring)), metric) if metric else None
    return picked.runs[0].name if picked else None


def picking_score(result: Result, metric: str) -> float:
    """On the rows that pick. Higher is better. Without such rows, all settings tie."""
    first = halves_of(result, metric)[0]
    return (-1 if is_loss(metric) else 1) * intervals.pooled(first).mean if first else 0.0


def picking_metrics(folder: Location, scoring: Scoring, trial: str) -> dict[str, float]:
    """Each metric that could pick a winner, on the rows that pick, and any other on all its rows."""
    [result] = by_setting(read_runs(folder, replace(scoring, trials=[TrialRecord(trial, {})])))
    metrics = [*result.tabled, *quiz.METRICS, *([ACCURACY] if result.means else [])]
    found = {metric: intervals.pooled(first).mean for metric in metrics if (first := halves_of(result, metric)[0])}
    return {each.metric: sample.mean for each, sample in result.samples.items() if not each.setting} | found


def halves_of(result: Result, metric: str) -> tuple[list[Sample], list[Sample]]:
    """The rows that pick and those that judge. Free answers do both, and the quiz's halves were fixed with it."""
    if metric in answers.METRICS:
        return [result.samples[Measure(metric)]], [result.samples[Measure(metric)]]
    if metric in quiz.METRICS:
        first, second = (result.quiz.get(Slice(metric, half=half)) for half in (PICKING, JUDGING))
        return [first] if first else [], [second] if second else []
    parts = list(result.runs[0].answers) if metric == ACCURACY else [Measure(metric)]
    return intervals.halves([result.samples[each] for each in parts])


def _judged(result: Result, metric: str, for_final: bool = False) -> Sample:
    if for_final and metric == QUIZ_FREE and ON_ALL in result.samples:
        return result.samples[ON_ALL]
    return intervals.pooled(halves_of(result, metric)[1])


def _best(trained: list[Result], metric: str) -> Result:
    """F1 breaks a tie of free answers. Recall often reaches 100%, so there the quiz's other format does."""
    if metric in answers.METRICS:
        order = [Measure(metric), Measure(answers.F1[metric])]
        return max(trained, key=lambda result: [result.samples[each].mean for each in order])
    metrics = [metric, *(quiz.METRICS if metric in quiz.METRICS else ())]
    return max(trained, key=lambda result: [picking_score(result, each) for each in metrics])


def _gentlest(trained: list[Result], base: Result, metric: str, compared: int) -> Result | None:
    """Of the settings that gain on the rows that pick, the best, unless one as good harms clearly less.

    A badly harmed one is considered only if all are.
    """

    def gap(one: Result, other: Result, among: int = 1) -> Estimate:
        own, others = (intervals.pooled(halves_of(each, metric)[0]) for each in (one, other))
        return intervals.difference(own, others, among)

    def harm(result: Result) -> float:
        return forgetting.mean_harm(result, base)

    if not halves_of(base, metric)[0]:
        return None
    gaining = [each for each in trained if reading(gap(each, base, compared), metric) == GAIN]
    sound = [each for each in gaining if forgetting.worst_harm(each, base) <= forgetting.LIMIT]
    if not (offered := sound or gaining):
        return None
    best = _best(offered, metric)
    as_good = [each for each in offered if (lag := gap(each, best)).value >= -_AS_GOOD and reading(lag, metric) != HARM]
    least = min(map(harm, as_good))
    return _best([each for each in as_good if harm(each) < least + _LESS_HARM], metric)
