"""One trial's figures, for Ray Tune. They come from the half of the rows that picks, never the half that judges."""

from typing import Any

from workflows.report import intervals
from workflows.report.measures import ACCURACY
from workflows.report.models.choice import picking_metrics
from workflows.report.models.results import by_setting, read_runs
from workflows.report.orders import scores as order_scores
from workflows.report.reasoning import scores as reasoning_scores
from workflows.store.kinds import REPORT_OF_KIND
from workflows.store.location import Location


def of_trial(kind: str, folder: Location, facts: dict[str, Any], trial: dict[str, Any]) -> dict[str, float]:
    """`trial` is as in the manifest."""
    alone = facts | {"trials": [trial]}
    if REPORT_OF_KIND[kind] == "models":
        return picking_metrics(by_setting(read_runs(folder, alone))[0])
    if REPORT_OF_KIND[kind] == "orders":
        samples = order_scores.read(folder, alone)[0].samples
    else:
        [score] = reasoning_scores.read(folder, alone)
        samples = {metric: score.sample(metric) for metric in (ACCURACY, reasoning_scores.TOKENS)}
    return {metric: intervals.halves([sample])[0][0].mean for metric, sample in samples.items()}
