"""One HTML file that needs no network and runs no script."""

from collections.abc import Mapping
from typing import Any

import jinja2

from datagen import keyed
from datagen.tasks.names import BLANK, CONTINUATION, FIM
from workflows.report import plots
from workflows.report.models.results import Result, Run

_SAMPLES = {BLANK: 5, CONTINUATION: 2, FIM: 2}


def fill(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("workflows.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)


def render(runs: list[Run], results: list[Result], winner: Result | None, facts: dict[str, Any], **shown: Any) -> str:
    is_sweep = any("m" in result.setting for result in results)
    return fill(
        "report.html.jinja",
        facts=facts,
        winner=winner.label if winner else None,
        results=results,
        trials=[run for run in runs if run.training or run.error],
        gain_plots=plots.gain_plots(results) if is_sweep else [],
        metric_plots=plots.metric_plots(results) if is_sweep else [],
        loss_curves=plots.loss_curves(runs) if any(run.losses for run in runs) else "",
        samples=_samples(results) if facts["samples"] and results else [],
        **shown,
    )


def _samples(results: list[Result]) -> list[list[Mapping[str, Any]]]:
    """For a few rows, picked without regard to the answers, each setting's prediction."""
    rows = results[0].runs[0].held_out
    shuffled = sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))
    picked = [
        at for task, most in _SAMPLES.items() for at in [at for at in shuffled if rows[at]["task"] == task][:most]
    ]
    return [[result.runs[0].held_out[at] for result in results] for at in picked]
