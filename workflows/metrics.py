"""Metrics of predictions, with 95% intervals that resample passages: the draws of one passage are not independent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from datagen.tasks.schema import BLANK, CONTINUATION

TASK_OF_METRIC = {
    "blank_loss": BLANK,
    "continuation_loss": CONTINUATION,
    "blank_accuracy": BLANK,
    "exact_match": BLANK,
    "format_validity": BLANK,
}
_RESAMPLES = 2000
_Z = 1.96

Observations = Mapping[str, list[float]]  # by passage


class Estimate(NamedTuple):
    value: float
    low: float | None  # one passage gives no interval
    high: float | None
    n: int


def is_loss(metric: str) -> bool:
    return metric.endswith("_loss")


def observe(predictions: Iterable[Mapping[str, Any]]) -> tuple[dict[str, Observations], dict[int, Observations]]:
    """The values behind each metric, and behind blank accuracy at each length of blank."""
    by_metric: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    by_length: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in predictions:
        passage = row["passage_id"]
        by_metric[f"{row['task']}_loss"][passage].append(row["loss"])
        if row["task"] == BLANK:
            by_metric["exact_match"][passage].append(row["exact_match"])
            by_metric["format_validity"][passage].append(row["format_valid"])
            for blank in row["blanks"]:
                by_metric["blank_accuracy"][passage].append(blank["correct"])
                by_length[blank["length"]][passage].append(blank["correct"])
    return {name: by_metric[name] for name in TASK_OF_METRIC if name in by_metric}, dict(sorted(by_length.items()))


def estimate(observations: Observations, is_share: bool) -> Estimate:
    passages = sorted(observations)
    sums = np.array([sum(observations[each]) for each in passages], dtype=float)
    counts = np.array([len(observations[each]) for each in passages])
    value, n = float(sums.sum() / counts.sum()), int(counts.sum())
    if is_share and value in (0, 1):
        # Resampling all-wrong answers would claim certainty, so this is Wilson's bound over the passages.
        margin = _Z**2 / (len(passages) + _Z**2)
        return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0), n)
    if len(passages) < 2:
        return Estimate(value, None, None, n)
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(passages), size=len(passages)) for _ in range(_RESAMPLES))
    low, high = np.quantile([sums[pick].sum() / counts[pick].sum() for pick in picks], [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value), n)


def difference(one: Observations, other: Observations) -> Estimate:
    """`one` minus `other`, paired: both models answered the same rows."""
    return estimate({key: [a - b for a, b in zip(one[key], other[key], strict=True)] for key in one}, is_share=False)
