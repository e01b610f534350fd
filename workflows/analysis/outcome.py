"""All that the first screen speaks of: the model in question, and what answers, quiz and general text show of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from workflows.analysis import answers, forgetting
from workflows.analysis.choice import Choice
from workflows.analysis.finding import Finding
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import GENERAL_LOSS, Measure, reading
from workflows.analysis.quiz import JUDGING, METRICS, TRAINED, Slice, main_group
from workflows.analysis.results import Result
from workflows.store.records import ModelsManifest, QuizRecord

_SHOWN = 4


@dataclass(frozen=True)
class Outcome:
    results: list[Result]  # also a base that was only quizzed, beside an evaluated adapter
    choice: Choice | None
    quiz: QuizRecord | None
    ceiling: dict[Slice, Sample]  # of the base, with the passage in view
    manifest: ModelsManifest | None = field(default=None, kw_only=True)

    @property
    def base(self) -> Result | None:
        return next((each for each in self.results if each.is_base), None)

    @property
    def trained(self) -> list[Result]:
        """The settings that were compared, and so not the final model."""
        return [each for each in self.results if not (each.is_base or each.is_final)]

    @property
    def subject(self) -> Result | None:
        """The final model if it is recommended, else the picked setting, recommended or not, or else the only one."""
        if self.choice:
            return self.choice.subject
        return self.trained[0] if len(self.trained) == 1 else None

    @property
    def shown(self) -> list[Result]:
        """Before and after, where there is no room for every setting."""
        return [each for each in self.results if each.is_base or each is self.subject or not self.subject][:_SHOWN]

    @property
    def answered(self) -> list[str]:
        """The metrics of free answers that have questions. The one that picked comes first."""
        found = [each for each in answers.METRICS if self.results and Measure(each) in self.results[0].samples]
        return sorted(found, key=lambda each: not self.choice or each != self.choice.metric)

    @property
    def answers_picked(self) -> bool:
        return bool(self.choice and self.choice.metric in answers.METRICS)

    @property
    def passages(self) -> int:
        """In the dataset; 0 if that is not known."""
        return (self.manifest.passages if self.manifest else 0) or (self.quiz.corpus_passages if self.quiz else 0)

    def taught(self, result: Result) -> int:
        """How many passages a model trained on, but for the `unasked`; 0 also if that is not known."""
        if result.is_base:
            return 0
        training = result.runs[0].training
        met = training.passages.met - self.unasked(result) if training and training.passages else 0
        if result.is_final:  # a passage may have no row that its setting trains on
            return met or self.passages
        return met or (self.manifest.taught_passages if self.manifest else 0)

    def unasked(self, result: Result) -> int:
        """The passages that it met without a question, while it met others with one. Those teach it few answers."""
        training = result.runs[0].training
        coverage = training.passages if training and self.answers_picked else None
        return coverage.met - coverage.asked if coverage and coverage.asked else 0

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
        # The final model trained on the held-out passages too, so they are no control.
        sizes = {
            name: size for name, size in self.quiz.passages.items() if name == TRAINED or not self.subject.is_final
        }
        return {each.metric: Finding(self.subject, self.base, each, sizes) for each in trained}

    @property
    def deciding(self) -> Finding | None:
        """The one finding on which knowledge is claimed: that of the format that picked, or else recall."""
        picked = self.findings.get(self.choice.metric) if self.choice else None
        return picked or next(iter(self.findings.values()), None)

    def forgetting(self, result: Result) -> dict[str, Estimate]:
        return forgetting.gaps(result, self.base)

    def record(self) -> dict[str, Any]:
        """What best.json gains. The figures are the picked setting's; the claim is about the recommended one."""
        record: dict[str, Any] = {}
        if self.choice:
            record["taught"] = self._share_taught(self.choice.recommended)
        if self.quiz and not (self.subject and self.subject.is_final):
            record |= self.deciding.record() if self.deciding else {"gain_beyond_held_out": None}
            is_used = bool(self.choice and self.choice.recommended is self.subject)
            record["knows_documents"] = is_used and record.get("knows_documents", False)
        if self.subject and (gaps := self.forgetting(self.subject)):
            record["forgetting"] = {
                name: gap._asdict() | {"verdict": reading(gap, GENERAL_LOSS)} for name, gap in gaps.items()
            }
        return record

    def _share_taught(self, result: Result) -> float | None:
        if result.is_base:
            return 0.0
        return self.taught(result) / self.passages if self.passages and self.taught(result) else None
