"""One HTML file that needs no network and runs no script."""

from typing import Any

import jinja2

from datagen import keyed
from datagen.tasks.schema import BLANK, CONTINUATION
from workflows.report import plots
from workflows.report.results import Result, measured

_SAMPLES = {BLANK: 5, CONTINUATION: 2}


def render(results: list[Result], winner: Result | None, verdict: list[str], facts: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("workflows.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    scored = [result for result in results if not result.error]
    trained = [result for result in results if result.training]
    metrics = measured(results)
    return environment.get_template("report.html.jinja").render(
        facts=facts,
        verdict=verdict,
        winner=winner,
        results=results,
        scored=scored,
        trained=trained,
        metrics=metrics,
        lengths=list(scored[0].by_length) if scored else [],
        metric_plots=[plots.metric_plot(results, each) for each in metrics] if any(r.training for r in scored) else [],
        loss_curves=plots.loss_curves(results) if trained else "",
        samples=_samples(scored) if facts["samples"] and scored else [],
    )


def _samples(results: list[Result]) -> list[list[dict[str, Any]]]:
    """For a few rows, picked without regard to the answers, each model's prediction."""
    rows = results[0].predictions
    shuffled = sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))
    picked = [
        at for task, most in _SAMPLES.items() for at in [at for at in shuffled if rows[at]["task"] == task][:most]
    ]
    return [[result.predictions[at] for result in results] for at in picked]
