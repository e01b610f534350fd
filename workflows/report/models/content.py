"""The report of a sweep of training settings, or of one model on tasks and benchmarks."""

from collections.abc import Mapping
from typing import Any

from datagen import keyed
from datagen.tasks.names import BLANK, CONTINUATION, FIM
from workflows.report.content import Content
from workflows.report.models import plots, tables
from workflows.report.models.choice import choose
from workflows.report.models.results import Result, Run, by_setting, read_runs, summary
from workflows.report.models.verdict import Verdict
from workflows.report.tables import as_markdown
from workflows.store.location import Location

_SAMPLES = {BLANK: 5, CONTINUATION: 2, FIM: 2}


def read(folder: Location, facts: dict[str, Any]) -> Content:
    return of_runs(read_runs(folder, facts), facts)


def of_runs(runs: list[Run], facts: dict[str, Any]) -> Content:
    results = by_setting(runs)
    choice = choose(results, facts["metric"]) if facts["metric"] and results else None
    verdict = Verdict(runs, results, choice, facts["language"])
    warnings = list(verdict.warnings())
    held_out, scores = (tables.held_out(results), list(tables.benchmarks(results))) if results else ([], [])
    is_sweep = any("m" in result.setting for result in results)
    return Content(
        verdict=verdict.sentences(),
        warnings=warnings,
        summary=summary(results),
        best=choice.record(facts["model"]["name"], warnings) if choice else None,
        files={
            "benchmarks.md": as_markdown(scores).encode() if scores else None,
            "benchmarks.csv": tables.as_csv(results).encode("utf-8-sig") if scores else None,  # Excel needs the BOM
        },
        printed=[table for table in (*held_out, *scores) if not table.folded],
        template="models.html.jinja",
        page={
            "facts": facts,
            "winner": choice.recommended.label if choice else None,
            "results": results,
            "held_out": held_out,
            "scores": scores,
            "trials": [run for run in runs if run.training or run.error],
            "gain_plots": plots.gain_plots(results) if is_sweep else [],
            "metric_plots": plots.metric_plots(results) if is_sweep else [],
            "loss_curves": plots.loss_curves(runs) if any(run.losses for run in runs) else "",
            "samples": _samples(results) if facts["samples"] and results else [],
        },
    )


def _samples(results: list[Result]) -> list[list[Mapping[str, Any]]]:
    """For a few rows, picked without regard to the answers, each setting's prediction."""
    rows = results[0].runs[0].held_out
    shuffled = sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))
    picked = [
        at for task, most in _SAMPLES.items() for at in [at for at in shuffled if rows[at]["task"] == task][:most]
    ]
    return [[result.runs[0].held_out[at] for result in results] for at in picked]
