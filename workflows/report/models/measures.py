"""What is measured on the predictions of one setting. Each function takes a list of rows for each training seed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from datagen.tasks.names import BLANK, CONTINUATION, FIM
from workflows.report.intervals import Estimate, Sample
from workflows.report.measures import Rows, is_loss

MACRO_F1, GENERAL_LOSS = "macro_f1", "general_loss"
TASK_OF_METRIC = {
    "blank_loss": BLANK,
    "continuation_loss": CONTINUATION,
    "fim_loss": FIM,
    "blank_accuracy": BLANK,
    "exact_match": BLANK,
    "format_validity": BLANK,
}
_RESAMPLES = 2000
_COLLAPSE_SHARE, _COLLAPSE_ROWS = 0.9, 10


class Measure(NamedTuple):
    metric: str
    benchmark: str | None = None  # or the name of a mean over several
    shots: int | None = None
    blank_length: int | None = None

    @property
    def setting(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "metric" and value is not None}


def task_samples(runs: Sequence[Rows]) -> dict[Measure, Sample]:
    values: dict[Measure, list[list[float]]] = defaultdict(lambda: [[] for _ in runs])
    passages = defaultdict(list)
    for seed, rows in enumerate(runs):
        for row in rows:
            for measure, value in _observed(row):
                values[measure][seed].append(value)
                if seed == 0:
                    passages[measure].append(row["passage_id"])
    ordered = sorted(values, key=lambda each: (list(TASK_OF_METRIC).index(each.metric), each.blank_length or 0))
    return {each: Sample.of(values[each], passages[each], not is_loss(each.metric)) for each in ordered}


def accuracy(runs: Sequence[Rows]) -> Sample:
    return Sample.of([[row["correct"] for row in rows] for rows in runs], [row["group"] for row in runs[0]], True)


def general_samples(runs: Sequence[Rows]) -> dict[str | None, Sample]:
    """The loss for each token of general text: of all of it, and by language."""
    if not runs[0]:
        return {}
    losses = np.array([[row["loss"] for row in rows] for rows in runs])
    ids, languages, tokens = (np.array([row[name] for row in runs[0]]) for name in ("id", "language", "tokens"))
    masks = {None: tokens >= 0} | {name: languages == name for name in sorted(set(languages.tolist()), reverse=True)}
    return {name: Sample(losses[:, at], ids[at], tokens[at] / tokens[at].sum(), False) for name, at in masks.items()}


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


def _observed(row: Mapping[str, Any]) -> Iterator[tuple[Measure, float]]:
    yield Measure(f"{row['task']}_loss"), row["loss"]
    if row["task"] == BLANK:
        yield Measure("exact_match"), row["exact_match"]
        yield Measure("format_validity"), row["format_valid"]
        for blank in row["blanks"]:
            yield Measure("blank_accuracy"), blank["correct"]
            yield Measure("blank_accuracy", blank_length=blank["length"]), blank["correct"]
