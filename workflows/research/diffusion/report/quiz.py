"""The corpus quiz in the report of a sweep that trains a masked model. It has no part in picking the winner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from workflows.analysis import summary
from workflows.analysis.models import ceiling
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Result
from workflows.report.content import Content
from workflows.report.models import quiz_picture, quiz_sheet, quiz_tables, screen
from workflows.report.models.wording import ModelWords
from workflows.research.diffusion import scores
from workflows.research.diffusion.scores import Score
from workflows.store.kinds import QUIZ, SHEET
from workflows.store.location import Location
from workflows.store.records import DecodingManifest, Scoring
from workflows.terminal import listed


@dataclass(frozen=True)
class _Outcome(Outcome):
    best_decoder: Result | None

    @property
    def subject(self) -> Result | None:
        return self.best_decoder


class _Words(ModelWords):
    def __call__(self, phrase: str, **values: object) -> str:
        return super().__call__("one seed in a grid" if phrase == "one seed" else phrase, **values)


def added_to(
    content: Content, folder: Location, manifest: DecodingManifest, results: list[Result], found: list[Score]
) -> Content:
    scoring, say = manifest.models or Scoring(), _Words(manifest.language)
    outcome = _outcome(folder, scoring, results, found)
    lead, answers = _lead(outcome, scoring, say), screen.answers(outcome, None, say)
    shown = list(quiz_tables.quiz(outcome, manifest.samples))
    workbook = quiz_sheet.as_workbook(results[0].runs[0].rows(QUIZ)) if manifest.samples and results else None
    entries = (entry | {"uses_truth": False} for each in results for entry in summary.of_quiz(each, outcome))
    page = {
        "lead": lead,
        "answers": answers,
        "tables": shown,
        "say": say,
        **quiz_picture.for_page(outcome, say),
        "results": results,
        "sheet": SHEET if workbook else None,
    }
    return replace(
        content,
        verdict=[*content.verdict, lead, *(f"{topic}: {text}" for topic, text in answers)],
        warnings=[*content.warnings, *_warnings(scoring, manifest.samples)],
        summary=[*content.summary, *entries],
        best=content.best and content.best | _record(outcome, content.best),
        files={**content.files, SHEET: workbook},
        printed=[*(each for each in shown if not each.folded), *content.printed],
        page={**content.page, "quiz": page},
    )


def _outcome(folder: Location, scoring: Scoring, results: list[Result], found: list[Score]) -> Outcome:
    """It speaks of the trained model that decodes best, or of the first if none leads."""
    trained, quiz = [each for each in results if not each.is_base], scoring.quiz
    if picked := scores.choose([each for each in found if not each.is_base]):
        adapter = picked.winner.trial.trained
        trained = [each for each in trained if any(f"adapters/{run.name}" == adapter for run in each.runs)]
    if quiz and _is_unreadable(scoring):
        quiz = replace(quiz, lacking=None)  # more text would not help
    return _Outcome(results, None, quiz, ceiling(folder, scoring, results), next(iter(trained), None))


def _is_unreadable(scoring: Scoring) -> bool:
    return QUIZ in scoring.drops and not scoring.counts[QUIZ]


def _lead(outcome: Outcome, scoring: Scoring, say: ModelWords) -> str:
    """Whether it learned the documents."""
    if finding := outcome.deciding:
        kind = "knows" if finding.knows_documents else finding.reading
        return say.sentence(f"evaluated {kind}", model=say.model(finding.subject))
    if _is_unreadable(scoring):
        return say("unknown unreadable")
    return say("unknown no base" if outcome.parts and not outcome.base else "unknown")


def _warnings(scoring: Scoring, shows_errors: bool) -> Iterator[str]:
    if QUIZ in scoring.drops:
        yield f"the quiz skipped {listed(scoring.drops[QUIZ])}"
    for trial in (each for each in scoring.trials if each.error):
        # An error's own words might quote the corpus.
        yield f"{trial.name} was not quizzed: {trial.error if shows_errors else 'the reason is in manifest.json'}"


def _record(outcome: Outcome, best: dict[str, Any]) -> dict[str, Any]:
    """What best.json gains. Nothing is claimed for the base."""
    finding = outcome.deciding if best["adapter"] else None
    return finding.record() if finding else {"knows_documents": False, "gain_beyond_held_out": None}
