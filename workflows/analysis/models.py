"""The whole analysis of a sweep of training settings, or of one evaluated model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from workflows.analysis import open_book, quiz, summary
from workflows.analysis.advice import Advice, advise
from workflows.analysis.choice import choose
from workflows.analysis.intervals import Sample
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Result, Run, by_setting, predictions, read_runs
from workflows.store.kinds import CEILING
from workflows.store.location import Location
from workflows.store.records import ModelsManifest, Scoring, TrialRecord

_BASE = TrialRecord("base", {"arm": "base"})


@dataclass(frozen=True)
class Analysis:
    manifest: ModelsManifest
    runs: list[Run]  # also those that failed
    results: list[Result]
    outcome: Outcome  # which also has an evaluated adapter's base

    @classmethod
    def read(cls, folder: Location, manifest: ModelsManifest) -> "Analysis":
        runs = read_runs(folder, manifest)
        beside = read_runs(folder, replace(manifest, trials=[_BASE]), manifest.base_too) if manifest.base_too else []
        results = by_setting(runs)
        choice = choose(results, manifest.metric) if manifest.metric and results else None
        every = [*by_setting(beside), *results]
        outcome = Outcome(every, choice, manifest.quiz, ceiling(folder, manifest, every), manifest=manifest)
        return cls(manifest, runs, results, outcome)

    @property
    def book(self) -> open_book.Comparison | None:
        return open_book.compare(self.results, self.outcome.choice)

    @cached_property
    def advice(self) -> Advice | None:
        return advise(self.outcome)

    def summary(self) -> list[dict[str, Any]]:
        """summary.json. An evaluation's headlines are all of the evaluated model."""
        entries: list[dict[str, Any]] = []
        for result in self.outcome.results:
            own = [*summary.of_metrics(result, self.outcome.results), *summary.of_quiz(result, self.outcome)]
            is_beside = result.is_base and self.manifest.base_too
            entries += [each | {"headline": False} for each in own] if is_beside else own
        return [*entries, *open_book.entries(self.results), *(self.advice.entries() if self.advice else ())]

    def best(self, warnings: Sequence[str] = ()) -> dict[str, Any] | None:
        """best.json"""
        if not (choice := self.outcome.choice):
            return None
        advice = {"advice": self.advice.record()} if self.advice else {}
        return choice.record(self.manifest.model.name, warnings) | self.outcome.record() | advice


def ceiling(folder: Location, scoring: Scoring, results: Sequence[Result]) -> dict[quiz.Slice, Sample]:
    """The base's answers to the quiz with the passage in view."""
    expected = scoring.counts.get(CEILING, 0) if any(each.is_base for each in results) else 0
    return quiz.of_runs([predictions(folder, CEILING, _BASE.name, expected)])
