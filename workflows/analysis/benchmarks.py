"""What is measured on one setting's answers to a benchmark. `runs` has a list of rows for each training seed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import Rows

MACRO_F1 = "macro_f1"
_RESAMPLES = 2000
_COLLAPSE_SHARE, _COLLAPSE_ROWS = 0.9, 10


def accuracy(runs: Sequence[Rows]) -> Sample:
    return Sample.of([[row["correct"] for row in rows] for rows in runs], [row["group"] for row in runs[0]], True)


def chance(rows: Rows) -> float:
    return float(np.mean([(row["answer"] >= 0) / len(row["choices"]) for row in rows]))


def majority(rows: Rows) -> float:
    """The score of always picking the place that is most often right."""
    return max(Counter(row["answer"] for row in rows if row["answer"] >= 0).values(), default=0) / len(rows)


def pick_shares(runs: Sequence[Rows]) -> list[float]:
    picks = [row["picked"] for rows in runs for row in rows]
    return (np.bincount(picks, minlength=max(len(row["choices"]) for row in runs[0])) / len(picks)).tolist()


def collapsed_on(rows: Rows) -> int | None:
    """The place that the model picks nearly always, and far more often than it is right."""
    [(place, count)] = Counter(row["picked"] for row in rows).most_common(1)
    right = sum(row["answer"] == place for row in rows)
    stuck = len(rows) >= _COLLAPSE_ROWS and count >= _COLLAPSE_SHARE * len(rows) and right < _COLLAPSE_SHARE * count
    return place if stuck else None


def macro_f1(runs: Sequence[Rows]) -> Estimate:
    """chabsa's: the mean F1 of positive and negative, which is the harness's three-class macro-F1 × 1.5."""
    _, group = np.unique([row["group"] for row in runs[0]], return_inverse=True)
    size = group.max() + 1
    counts = np.zeros((size, len(runs), 2, 2))  # [group, seed, class, (twice the hits, picks and truths)]
    for seed, rows in enumerate(runs):
        for at, row in zip(group, rows, strict=True):
            counts[at, seed, row["picked"]] += (2 * row["correct"], 1)
            counts[at, seed, max(row["answer"], 0), 1] += row["answer"] >= 0
    resampled = np.random.default_rng(0).multinomial(size, np.ones(size) / size, _RESAMPLES)
    totals = np.tensordot(np.vstack([np.ones(size), resampled]), counts, 1)
    value, *others = (totals[..., 0] / np.maximum(totals[..., 1], 1)).mean((1, 2)).tolist()
    low, high = np.quantile(others, [0.025, 0.975]).tolist()
    if size == 1:
        return Estimate(value, None, None, len(group))
    return Estimate(value, min(low, value), max(high, value), len(group))
