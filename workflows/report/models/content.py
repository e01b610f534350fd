"""The report of a sweep of training settings, or of one model on tasks and benchmarks."""

from collections.abc import Mapping
from typing import Any

from datagen import keyed
from workflows.analysis.models import Analysis
from workflows.analysis.results import Result
from workflows.report.content import Content, sample_rows
from workflows.report.models import (
    advice,
    answer_tables,
    plots,
    published,
    quiz_picture,
    quiz_sheet,
    quiz_tables,
    screen,
    tables,
)
from workflows.report.models.verdict import Verdict
from workflows.report.models.wording import ModelWords
from workflows.store.kinds import HELD_OUT, QUIZ, SHEET
from workflows.store.location import Location
from workflows.store.records import ModelsManifest


def read(folder: Location, manifest: ModelsManifest) -> Content:
    analysis = Analysis.read(folder, manifest)
    runs, results, outcome, say = analysis.runs, analysis.results, analysis.outcome, ModelWords(manifest.language)
    verdict = Verdict(runs, results, outcome.choice, manifest.language)
    warnings = list(verdict.warnings())
    is_sweep = any("m" in run.setting or "method" in run.setting for run in runs)
    opening = screen.opening(outcome, verdict, say, is_sweep, analysis.advice)
    closing = screen.closing(outcome, verdict, say, is_sweep)
    answers, ways = screen.answers(outcome, analysis.book, say, analysis.advice), advice.table(analysis.advice)

    declared = list(tables.declared(results)) if results else []
    scores = [*tables.benchmarks(results, with_published=True), *tables.open_book(results)] if results else []
    quiz, general = list(quiz_tables.quiz(outcome, manifest.samples)), list(quiz_tables.general(outcome))
    has_plots, shows_text = is_sweep and bool(outcome.trained), manifest.samples and bool(results)
    free, replies = list(answer_tables.tables(outcome)), answer_tables.of_outcome(outcome) if shows_text else None
    compared = [each for each in results if not each.is_final]
    losses = [] if outcome.answers_picked else declared  # in the terminal they would only distract from the answers
    workbook = quiz_sheet.as_workbook(results[0].runs[0].rows(QUIZ)) if shows_text else None
    return Content(
        verdict=[*opening, *(f"{topic}: {text}" for topic, text in answers), *closing],
        warnings=warnings,
        summary=analysis.summary(),
        best=analysis.best([*warnings, *screen.bad_harms(outcome, say)]),
        files=tables.files(results, scores) | {SHEET: workbook},
        printed=[table for table in (*losses, *scores, *quiz, *free, *ways, *general) if not table.folded],
        examples=answer_tables.printed(replies, say) if replies else [],
        template="models.html.jinja",
        page={
            "manifest": manifest,
            "say": say,
            "opening": opening,
            "answers": answers,
            "closing": closing,
            "dataset_warnings": manifest.japanese_warnings if manifest.language == "ja" else manifest.warnings,
            **quiz_picture.for_page(outcome, say),
            "replies": replies,
            "truth": answer_tables.truth,
            "reply": answer_tables.reply,
            "free": free,
            "ways": ways,
            "advised": analysis.advice.use if analysis.advice else None,
            "sheet": SHEET if workbook else None,
            "winner": outcome.choice.recommended.label if outcome.choice else None,
            "results": results,
            "quiz": quiz,
            "general": general,
            "declared": declared,
            "scores": scores,
            "published": any(label.startswith(published.LABEL) for table in scores for label in table.rows),
            "trials": [run for run in runs if run.training or run.error],
            "gain_plots": plots.gain_plots(compared) if has_plots else [],
            "answer_plots": plots.metric_plots(compared, outcome.answered, 5.2) if has_plots else [],
            "metric_plots": plots.metric_plots(compared, compared[0].tabled) if has_plots else [],
            "loss_curves": plots.loss_curves(runs) if any(run.losses for run in runs) else "",
            "samples": _samples(results) if shows_text else [],
        },
    )


def _samples(results: list[Result]) -> list[list[Mapping[str, Any]]]:
    """For a few rows, picked without regard to the answers, each setting's prediction."""
    rows = results[0].runs[0].rows(HELD_OUT)
    shuffled = sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))
    return [[result.runs[0].rows(HELD_OUT)[at] for result in results] for at in sample_rows(rows, shuffled)]
