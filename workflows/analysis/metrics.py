"""The samples of a metric that an evaluator declared."""

from collections.abc import Sequence

import numpy as np

from workflows.analysis.intervals import NOT_NEGATIVE, UNBOUNDED, Sample
from workflows.analysis.measures import Measure, Rows, is_loss
from workflows.store.records import Metric


def samples_of(metric: Metric, runs: Sequence[Rows]) -> dict[Measure, Sample]:
    """Of all its rows, and then of each part. `runs` has the predictions of each training seed, in one order."""
    seeds = [_observed(metric, rows) for rows in runs]
    if not (first := seeds[0]):
        return {}
    values = np.array([[row[metric.column] for row in rows] for rows in seeds])
    groups = np.array([row[metric.group] for row in first])
    weights = np.array([row[metric.weight] if metric.weight else 1 for row in first], float)
    masks = {Measure(metric.name): np.ones(len(first), bool)}
    if metric.by:
        key, parts = metric.by[0], np.array([row[metric.by[1]] for row in first])
        masks |= {Measure(metric.name, part=(key, each)): parts == each for each in np.unique(parts).tolist()}
    # An evaluator's own loss may be of a kind that falls below zero.
    is_share, bounds = values.dtype == bool, NOT_NEGATIVE if is_loss(metric.name) and values.min() >= 0 else UNBOUNDED
    return {
        measure: Sample(values[:, at].astype(float), groups[at], weights[at] / weights[at].sum(), is_share, bounds)
        for measure, at in masks.items()
    }


def _observed(metric: Metric, rows: Rows) -> Rows:
    chosen = [row for row in rows if metric.where.items() <= row.items()]
    return [{**row, **item} for row in chosen for item in row[metric.within]] if metric.within else chosen
