"""Train, retrieve or both? The same free questions, answered from memory and through `anaume ask`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from datagen.answers import declines
from workflows.analysis import intervals
from workflows.analysis.answers import OTHER, QUIZ_FREE, SCORED, TRAINED, UNANSWERABLE
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import Rows
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Result, entry

# From the cheapest to the dearest, which breaks ties.
RETRIEVAL, BASE, BASE_RETRIEVAL, ADAPTER, BOTH = "retrieval", "base", "base+retrieval", "adapter", "adapter+retrieval"
OUTCOMES = ("right", "wrong", "declined")


class Way(NamedTuple):
    """One way of answering, and what it did with each question."""

    model: Result | None
    rows: Rows
    outcomes: list[list[str]]  # for each training seed

    def sample(self, outcome: str, kinds: Sequence[str] = (SCORED,)) -> Sample | None:
        places = [at for at, row in enumerate(self.rows) if row["kind"] in kinds]
        values = [[own[at] == outcome for at in places] for own in self.outcomes]
        return Sample.of(values, [self.rows[at]["group"] for at in places], True) if places else None

    def share(self, outcome: str, kinds: Sequence[str] = (SCORED,)) -> float | None:
        return sample.mean if (sample := self.sample(outcome, kinds)) else None

    @property
    def score(self) -> Sample:
        """Over all questions. Where the documents do not say, declining is the right answer."""
        sample = self.sample("right", (SCORED, UNANSWERABLE))
        assert sample
        return sample

    def record(self) -> dict[str, float | None]:
        shares = {outcome: self.share(outcome) for outcome in OUTCOMES}
        return shares | {"unanswerable_declined": self.share("right", (UNANSWERABLE,))}


@dataclass(frozen=True)
class Advice:
    metric: str  # that names the questions
    ways: dict[str, Way]

    @property
    def use(self) -> str:
        """The most right answers, and then the fewest wrong ones."""
        return max(self.ways, key=lambda name: (self.ways[name].score.mean, -(self.ways[name].share("wrong") or 0)))

    @property
    def lead(self) -> Estimate | None:
        """Over retrieval alone, which costs nothing. It allows for the choice among the other ways."""
        if self.use == RETRIEVAL:
            return None
        return intervals.difference(self.ways[self.use].score, self.ways[RETRIEVAL].score, len(self.ways) - 1)

    def record(self) -> dict[str, Any]:
        """For best.json."""
        model = self.ways[self.use].model
        return {
            "use": self.use,
            "adapter": f"adapters/{model.runs[0].name}" if model and not model.is_base else None,
            "metric": self.metric,
            "against_retrieval": self.lead._asdict() if self.lead else None,
            "ways": {name: way.record() for name, way in self.ways.items()},
        }

    def entries(self) -> Iterator[dict[str, Any]]:
        """For summary.json."""
        for name, prefix in {RETRIEVAL: "ask_by_rule", BASE_RETRIEVAL: "ask", BOTH: "ask"}.items():
            for outcome in OUTCOMES:
                if (way := self.ways.get(name)) and (sample := way.sample(outcome)):
                    setting = way.model.setting if way.model else {"arm": BASE}
                    yield entry(setting, f"{prefix}_{outcome}", intervals.estimate(sample), False)


def advise(outcome: Outcome) -> Advice | None:
    """None if retrieval has nothing to be compared with. Of a sweep's adapters, only the recommended one counts."""
    metric = next((each for each in outcome.answered if outcome.results[0].runs[0].asked.get(each)), None)
    if not metric:
        return None
    ways = {RETRIEVAL: _way(None, [outcome.results[0].runs[0].asked[metric]], metric, "rule_")}
    is_evaluated = outcome.manifest and outcome.manifest.base_too
    adapter = outcome.choice.recommended if outcome.choice else outcome.subject if is_evaluated else None
    for model, closed, opened in ((outcome.base, BASE, BASE_RETRIEVAL), (adapter, ADAPTER, BOTH)):
        if model and model.is_base == (closed == BASE):
            ways[closed] = _way(model, [run.free[metric] for run in model.runs], metric)
            ways[opened] = _way(model, [run.asked[metric] for run in model.runs], metric)
    return Advice(metric, ways) if len(ways) > 1 else None


def _way(model: Result | None, runs: Sequence[Rows], metric: str, prefix: str = "") -> Way:
    # Only the base and the final model have held-back questions about other passages.
    kept = [
        [row for row in rows if row["kind"] != TRAINED and not (metric == QUIZ_FREE and row["passages"] == OTHER)]
        for rows in runs
    ]
    outcomes = [[_outcome(row[f"{prefix}reply"], row[f"{prefix}correct"]) for row in rows] for rows in kept]
    return Way(model, kept[0], outcomes)


def _outcome(reply: str | None, is_correct: bool) -> str:
    return "right" if is_correct else "declined" if reply is None or declines(reply) else "wrong"
