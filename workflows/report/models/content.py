"""The report of a sweep of training settings, or of one model on tasks and benchmarks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from datagen import keyed
from datagen.tasks.names import BLANK, CONTINUATION, FIM
from workflows.report.content import Content
from workflows.report.measures import Rows
from workflows.report.models import open_book, plots, published, screen, tables
from workflows.report.models.choice import choose
from workflows.report.models.outcome import Outcome
from workflows.report.models.phrases import Words
from workflows.report.models.quiz import picture, samples, sheet
from workflows.report.models.quiz import summary as quiz_summary
from workflows.report.models.quiz import tables as quiz_tables
from workflows.report.models.results import Result, Run, by_setting, predictions, read_runs, summary
from workflows.report.models.verdict import Verdict
from workflows.report.tables import as_markdown
from workflows.store.kinds import CEILING, GENERAL, QUIZ, REPLIES, SHEET
from workflows.store.location import Location

_SAMPLES = {BLANK: 5, CONTINUATION: 2, FIM: 2}
_BASE = {"name": "base", "setting": {"arm": "base"}, "error": None}


def read(folder: Location, facts: dict[str, Any]) -> Content:
    counts, runs, beside = facts["counts"], read_runs(folder, facts), []
    if facts.get("base_too"):
        quizzed = {name: counts.get(name, 0) for name in (QUIZ, GENERAL)}
        beside = read_runs(folder, {"trials": [_BASE], "counts": quizzed})
    ceiling: Rows = ()
    for run in (run for run in (*beside, *runs) if not run.error):
        run.replies = predictions(folder, REPLIES, run.name, counts.get(REPLIES, 0))
        if run.name == _BASE["name"]:
            ceiling = predictions(folder, CEILING, run.name, counts.get(CEILING, 0))
    content = of_runs(runs, facts, beside, ceiling)
    if facts["samples"] and (folder / SHEET).is_file() and sheet.was_edited((folder / SHEET).read_bytes()):
        return replace(content, files={name: each for name, each in content.files.items() if name != SHEET})
    return content


def of_runs(runs: list[Run], facts: dict[str, Any], beside: Sequence[Run] = (), ceiling: Rows = ()) -> Content:
    """`beside` is the base of an evaluated adapter, which took only the quiz and the general text."""
    results, say = by_setting(runs), Words(facts["language"])
    choice = choose(results, facts["metric"]) if facts["metric"] and results else None
    outcome = Outcome([*by_setting([*beside]), *results], choice, facts.get("quiz"), samples.of_runs([ceiling]))
    verdict = Verdict(runs, results, choice, facts["language"])
    warnings = list(verdict.warnings())
    is_sweep = any("m" in run.setting or "method" in run.setting for run in runs)
    if "quiz" in facts or facts.get("open_book"):
        opening = screen.opening(outcome, verdict, say, is_sweep)
        answers = screen.answers(outcome, open_book.compare(results, choice), say)
        closing = screen.closing(outcome, verdict, say, is_sweep)
    else:  # a folder from before the quiz
        opening, answers, closing = verdict.sentences(), [], []

    held_out = tables.held_out(results) if results else []
    scores = [*tables.benchmarks(results, "quiz" in facts), *open_book.tables(results)] if results else []
    quiz, general = list(quiz_tables.quiz(outcome, facts["samples"])), list(quiz_tables.general(outcome))
    has_plots = is_sweep and bool(outcome.trained)
    questions = results[0].runs[0].quiz if results and facts["samples"] else ()
    workbook = sheet.as_workbook(questions) if questions else None
    return Content(
        verdict=[*opening, *(f"{topic}: {text}" for topic, text in answers), *closing],
        warnings=warnings,
        summary=[*summary(results), *open_book.entries(results), *_quiz_entries(outcome, bool(beside))],
        best=choice.record(facts["model"]["name"], warnings) | outcome.record() if choice else None,
        files={
            "benchmarks.md": as_markdown(scores).encode() if scores else None,
            "benchmarks.csv": tables.as_csv(results).encode("utf-8-sig") if scores else None,  # Excel needs the BOM
            SHEET: workbook,
        },
        printed=[table for table in (*held_out, *scores, *quiz, *general) if not table.folded],
        template="models.html.jinja",
        page={
            "facts": facts,
            "say": say,
            "opening": opening,
            "answers": answers,
            "closing": closing,
            **picture.for_page(outcome, say),
            "repliers": outcome.shown,
            "replies": list(zip(*(each.runs[0].replies for each in outcome.shown), strict=True))
            if facts["samples"]
            else [],
            "sheet": SHEET if workbook else None,
            "winner": choice.recommended.label if choice else None,
            "results": results,
            "quiz": quiz,
            "general": general,
            "held_out": held_out,
            "scores": scores,
            "published": any(label.startswith(published.LABEL) for table in scores for label in table.rows),
            "trials": [run for run in runs if run.training or run.error],
            "gain_plots": plots.gain_plots(results) if has_plots else [],
            "metric_plots": plots.metric_plots(results) if has_plots else [],
            "loss_curves": plots.loss_curves(runs) if any(run.losses for run in runs) else "",
            "samples": _samples(results) if facts["samples"] and results else [],
        },
    )


def _quiz_entries(outcome: Outcome, base_is_beside: bool) -> Iterator[dict[str, Any]]:
    """An evaluation's headlines are all of the evaluated model."""
    for result in outcome.results:
        for entry in quiz_summary.entries(outcome, result):
            yield entry | {"headline": False} if base_is_beside and result.is_base else entry


def _samples(results: list[Result]) -> list[list[Mapping[str, Any]]]:
    """For a few rows, picked without regard to the answers, each setting's prediction."""
    rows = results[0].runs[0].held_out
    shuffled = sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))
    picked = [
        at for task, most in _SAMPLES.items() for at in [at for at in shuffled if rows[at]["task"] == task][:most]
    ]
    return [[result.runs[0].held_out[at] for result in results] for at in picked]
