"""Benchmarks in the report of a sweep that trains a masked model. They have no part in picking the winner."""

from dataclasses import replace

from workflows.analysis.results import Run, by_setting
from workflows.analysis.summary import of_metrics
from workflows.report.content import Content
from workflows.report.models import tables
from workflows.report.models.verdict import Verdict
from workflows.store.kinds import QUIZ
from workflows.store.records import Scoring
from workflows.terminal import listed


def added_to(content: Content, scoring: Scoring, runs: list[Run], language: str) -> Content:
    results = by_setting(runs)
    verdict = Verdict(runs, results, None, language)
    if not results:
        return replace(content, warnings=[*content.warnings, *verdict.failures()])
    scores, said = list(tables.benchmarks(results)), verdict.side_by_side()
    skipped = (f"{name} skipped {listed(drops)}" for name, drops in scoring.drops.items() if name != QUIZ)
    entries = (entry | {"uses_truth": False} for each in results for entry in of_metrics(each, results))
    return replace(
        content,
        verdict=[*content.verdict, *said],
        warnings=[*content.warnings, *skipped, *verdict.warnings()],
        summary=[*content.summary, *entries],
        files={**content.files, **tables.files(results, scores)},
        printed=[*(each for each in scores if not each.folded), *content.printed],
        page={**content.page, "benchmarks": {"said": said[1:], "tables": scores}},
    )
