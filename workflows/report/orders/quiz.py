"""The corpus quiz in the report of a sweep that trains a masked model. It has no part in picking the winner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from workflows.report.content import Content
from workflows.report.models import screen
from workflows.report.models.outcome import Outcome
from workflows.report.models.phrases import Words
from workflows.report.models.quiz import picture, samples, sheet, summary, tables
from workflows.report.models.results import Result, by_setting, predictions, read_runs
from workflows.report.orders import scores
from workflows.report.orders.scores import Score
from workflows.store.kinds import CEILING, SHEET
from workflows.store.location import Location
from workflows.terminal import listed


@dataclass(frozen=True)
class _Outcome(Outcome):
    best_decoder: Result | None

    @property
    def subject(self) -> Result | None:
        return self.best_decoder


class _Words(Words):
    def __call__(self, phrase: str, **values: object) -> str:
        return super().__call__("one seed in a grid" if phrase == "one seed" else phrase, **values)


def added_to(content: Content, folder: Location, facts: dict[str, Any], found: list[Score]) -> Content:
    if not facts["quiz"]:
        return replace(content, files={**content.files, **_sheet(folder, facts, [])})
    quizzed, say = facts["quizzed"], _Words(facts["language"])
    outcome = _outcome(folder, facts, found)
    lead, answers = _lead(outcome, facts, say), screen.answers(outcome, None, say)
    shown = list(tables.quiz(outcome, facts["samples"]))
    files = _sheet(folder, facts, outcome.results)
    entries = (entry | {"uses_truth": False} for each in outcome.results for entry in summary.entries(outcome, each))
    page = {
        "lead": lead,
        "answers": answers,
        "tables": shown,
        "say": say,
        **picture.for_page(outcome, say),
        "results": outcome.results,
        "sheet": SHEET if files.get(SHEET, True) else None,
    }
    return replace(
        content,
        verdict=[*content.verdict, lead, *(f"{topic}: {text}" for topic, text in answers)],
        warnings=[*content.warnings, *_warnings(quizzed, facts["samples"])],
        summary=[*content.summary, *entries],
        best=content.best and content.best | _record(outcome, content.best),
        files={**content.files, **files},
        printed=[*(each for each in shown if not each.folded), *content.printed],
        page={**content.page, "quiz": page},
    )


def _outcome(folder: Location, facts: dict[str, Any], found: list[Score]) -> Outcome:
    """It speaks of the trained model that decodes best, or of the first if none leads."""
    results = by_setting(read_runs(folder, facts["quizzed"]))
    trained, has_base = [each for each in results if not each.is_base], any(each.is_base for each in results)
    if picked := scores.choose([each for each in found if not each.is_base]):
        adapter = picked.winner.trial["trained"]
        trained = [each for each in trained if any(f"adapters/{run.name}" == adapter for run in each.runs)]
    ceiling = predictions(folder, CEILING, "base", facts["quizzed"]["counts"][CEILING] * has_base)
    quiz = facts["quiz"] | ({"lacking": None} if _is_unreadable(facts) else {})  # more text would not help
    return _Outcome(results, None, quiz, samples.of_runs([ceiling]), next(iter(trained), None))


def _is_unreadable(facts: dict[str, Any]) -> bool:
    return bool(facts["quizzed"]["drops"]) and not any(facts["quizzed"]["counts"].values())


def _lead(outcome: Outcome, facts: dict[str, Any], say: Words) -> str:
    """Whether it learned the documents."""
    if finding := outcome.deciding:
        kind = "knows" if finding.knows_documents else finding.reading
        return say.sentence(f"evaluated {kind}", model=say.model(finding.subject))
    if _is_unreadable(facts):
        return say("unknown unreadable")
    return say("unknown no base" if outcome.parts and not outcome.base else "unknown")


def _warnings(quizzed: dict[str, Any], shows_errors: bool) -> Iterator[str]:
    if quizzed["drops"]:
        yield f"the quiz skipped {listed(quizzed['drops'])}"
    for trial in (each for each in quizzed["trials"] if each["error"]):
        # An error's own words might quote the corpus.
        yield f"{trial['name']} was not quizzed: {trial['error'] if shows_errors else 'the reason is in manifest.json'}"


def _record(outcome: Outcome, best: dict[str, Any]) -> dict[str, Any]:
    """What best.json gains. Nothing is claimed for the base."""
    finding = outcome.deciding if best["adapter"] else None
    return finding.record() if finding else {"knows_documents": False, "gain_beyond_held_out": None}


def _sheet(folder: Location, facts: dict[str, Any], results: list[Result]) -> dict[str, bytes | None]:
    """One that staff have edited is left as it is."""
    if not facts["samples"]:
        return {SHEET: None}
    if (folder / SHEET).is_file() and sheet.was_edited((folder / SHEET).read_bytes()):
        return {}
    return {SHEET: sheet.as_workbook(results[0].runs[0].quiz) if results and results[0].runs[0].quiz else None}
