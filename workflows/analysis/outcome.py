"""All that the first screen speaks of: the model in question, and what the quiz and the general text show of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workflows.analysis import intervals
from workflows.analysis.choice import Choice
from workflows.analysis.finding import Finding
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import GENERAL_LOSS, reading
from workflows.analysis.quiz import JUDGING, METRICS, TRAINED, Slice, main_group
from workflows.analysis.results import Result
from workflows.store.records import QuizRecord

_SHOWN = 4


@dataclass(frozen=True)
class Outcome:
    results: list[Result]  # also a base that was only quizzed, beside an evaluated adapter
    choice: Choice | None
    quiz: QuizRecord | None
    ceiling: dict[Slice, Sample]  # of the base, with the passage in view

    @property
    def base(self) -> Result | None:
        return next((each for each in self.results if each.is_base), None)

    @property
    def trained(self) -> list[Result]:
        return [each for each in self.results if not each.is_base]

    @property
    def subject(self) -> Result | None:
        """The trained setting that was picked, recommended or not, or else the only one."""
        if self.choice:
            return self.choice.picked
        return self.trained[0] if len(self.trained) == 1 else None

    @property
    def shown(self) -> list[Result]:
        """Before and after, where there is no room for every setting."""
        return [each for each in self.results if each.is_base or each is self.subject or not self.subject][:_SHOWN]

    @property
    def quiz_picked(self) -> bool:
        return bool(self.choice and self.choice.metric in METRICS)

    @cached_property
    def parts(self) -> list[Slice]:
        """For each format, the items that the first screen quotes: none that had a part in picking."""
        samples = self.results[0].quiz if self.results else {}
        wanted = (Slice(metric, main_group(samples), JUDGING if self.quiz_picked else None) for metric in METRICS)
        return [each for each in wanted if each in samples]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """By metric. There are none without trained passages, a base and a subject."""
        if not (self.quiz and self.subject and self.base):
            return {}
        trained = (each for each in self.parts if each.passages == TRAINED)
        return {each.metric: Finding(self.subject, self.base, each, self.quiz.passages) for each in trained}

    @property
    def deciding(self) -> Finding | None:
        """The one finding on which knowledge is claimed: that of the format that picked, or else recall."""
        picked = self.findings.get(self.choice.metric) if self.choice else None
        return picked or next(iter(self.findings.values()), None)

    def forgetting(self, result: Result) -> dict[str, Estimate]:
        """By language, its loss on general text less the base's."""
        before = self.base.general if self.base else {}
        return {name: intervals.difference(result.general[name], each) for name, each in before.items()}

    def record(self) -> dict[str, Any]:
        """What best.json gains. The figures are the picked setting's; the claim is about the recommended one."""
        record: dict[str, Any] = {}
        if self.quiz:
            record = self.deciding.record() if self.deciding else {"gain_beyond_held_out": None}
            is_used = bool(self.choice and self.choice.recommended is self.subject)
            record["knows_documents"] = is_used and record.get("knows_documents", False)
        if self.subject and (gaps := self.forgetting(self.subject)):
            record["forgetting"] = {
                name: gap._asdict() | {"verdict": reading(gap, GENERAL_LOSS)} for name, gap in gaps.items()
            }
        return record
