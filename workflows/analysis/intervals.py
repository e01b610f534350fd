"""Means and paired differences with 95% intervals.

The unit of chance is the group (a passage, a question, a company's report), never the row: rows of one group move
together. Where a setting was trained with several seeds, the spread between them is added.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtrit

from datagen import keyed

Bounds = tuple[float, float]
UNBOUNDED, NOT_NEGATIVE, ZERO_TO_ONE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)


class Estimate(NamedTuple):
    value: float
    low: float | None  # one group gives no interval
    high: float | None
    n: int


@dataclass(frozen=True)
class Sample:
    values: np.ndarray  # [seeds, rows]
    groups: np.ndarray  # [rows]
    weights: np.ndarray  # [rows]; they add up to 1
    is_share: bool  # values are 0 or 1
    bounds: Bounds = UNBOUNDED  # of any other values

    @classmethod
    def of(
        cls, values: Sequence[Sequence[float]], groups: Sequence[str], is_share: bool, bounds: Bounds = UNBOUNDED
    ) -> "Sample":
        return cls(np.array(values, float), np.array(groups), np.ones(len(groups)) / len(groups), is_share, bounds)

    @property
    def mean(self) -> float:
        return round(float(self.values.mean(0) @ self.weights), 12)  # so that equal scores tie

    @property
    def group_count(self) -> int:
        return len(set(self.groups))


def pooled(samples: Sequence[Sample]) -> Sample:
    """The unweighted mean: a set of 38 questions counts as much as one of 7,723."""
    values, groups, weights = (
        np.concatenate([getattr(each, name) for each in samples], -1) for name in ("values", "groups", "weights")
    )
    return replace(samples[0], values=values, groups=groups, weights=weights / len(samples))


def halves(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Each sample in two, by its groups alone. A group that is in several falls on the same side in all."""
    side: dict[str, bool] = {}
    for sample in samples:
        groups = sorted(set(sample.groups), key=lambda group: keyed.digest("half", group))
        lead = sum(1 if side[group] else -1 for group in groups if group in side)
        for group in groups:
            if group not in side:
                side[group] = lead <= 0
                lead += 1 if side[group] else -1
    first = [np.array([side[group] for group in sample.groups]) for sample in samples]
    return _kept(samples, first), _kept(samples, (~each for each in first))


def estimate(sample: Sample, few_groups: bool = False) -> Estimate:
    """With `few_groups`, as with the quiz's blocks, a share's interval allows for their variance being a guess."""
    value, n = sample.mean, len(sample.groups)
    variance, groups = _row_variance(sample.values.mean(0), sample)
    seeds = _seed_variance(sample)
    if not sample.is_share:
        low, high = _student(value, [(variance * groups / max(groups - 1, 1), groups - 1), seeds])
        return _within(Estimate(value, low, high, n), *sample.bounds)
    # Wilson's interval, at the number of independent rows that would vary as much.
    rows = 1 / float(sample.weights @ sample.weights)
    if few_groups and groups > 1:  # after Korn and Graubard
        variance *= groups / (groups - 1) * float(stdtrit(groups - 1, 0.975) / stdtrit(math.inf, 0.975)) ** 2
    size = min(value * (1 - value) / (variance + seeds[0]), rows) if variance > 1e-20 else min(groups, rows)
    square = _critical([(variance, math.inf), seeds]) ** 2 / size
    centre, margin = value + square / 2, math.sqrt(square * (value * (1 - value) + square / 4))
    low, high = (round((centre + sign * margin) / (1 + square), 12) for sign in (-1, 1))
    return Estimate(value, min(abs(low), value), max(high, value), n)


def difference(one: Sample, other: Sample, among: int = 1) -> Estimate:
    """`one` minus `other`, which answered the same rows.

    The interval is widened after Bonferroni, so that all of `among` such intervals hold together at 95%.
    """
    least, most = ZERO_TO_ONE if one.is_share else one.bounds
    return _within(_unbounded_difference(one, other, among), least - most, most - least)


def difference_of_gains(first: tuple[Sample, Sample], second: tuple[Sample, Sample]) -> Estimate:
    """One model's gain over another on some rows, less its gain on rows of other groups. Both are shares."""
    value = round(first[0].mean - first[1].mean - second[0].mean + second[1].mean, 12)
    n = len(first[0].groups) + len(second[0].groups)
    parts = []
    for one, other in (first, second):
        variance, groups = _row_variance(one.values.mean(0) - other.values.mean(0), one)
        if groups < 2:
            return Estimate(value, None, None, n)
        parts.append((variance * groups / (groups - 1) + float(one.weights.max()) ** 2, groups - 1))
    total = sum(variance for variance, _ in parts)
    welch = total**2 / sum(variance**2 / freedom for variance, freedom in parts)
    low, high = _student(value, [(total, welch), *map(_seed_variance, (*first, *second))])
    return _within(Estimate(value, low, high, n), -2.0, 2.0)


def growth_needed(pairs: Sequence[tuple[Sample, Sample]], size: float) -> float:
    """How many times the groups would find a true difference of `size` four times in five, at the spread seen here.

    That is the difference within one pair, or between those within two. Each pair has two groups or more.
    """
    variance, counts = 0.0, []
    for one, other in pairs:
        gaps = one.values.mean(0) - other.values.mean(0)
        grouped, groups = _row_variance(gaps, one)
        # Scaled to be too high as often as too low. A few groups can agree by luck, so independent rows are its floor.
        variance += max(grouped * groups / float(chdtri(groups - 1, 0.5)), float(np.var(gaps)) / len(gaps))
        counts.append(groups)
    growth = 1.0
    while sum(stdtrit(growth * sum(counts) - len(counts), [0.975, 0.8])) * math.sqrt(variance / growth) > size:
        growth *= 1.02
    return growth


def share_of_gap(one: Sample, start: Sample, goal: Sample) -> Estimate | None:
    """How far `one` goes from `start` to `goal`, by the delta method. None unless `goal` is detectably ahead."""
    gap = difference(goal, start)
    if gap.low is None or gap.low <= 0:
        return None
    value = (one.mean - start.mean) / gap.value
    expected = replace(start, values=start.values + value * (goal.values - start.values))
    rest = _unbounded_difference(one, expected)
    assert rest.high is not None
    margin = (rest.high - rest.value) / gap.value
    return Estimate(value, value - margin, value + margin, rest.n)


def _within(found: Estimate, least: float, most: float) -> Estimate:
    """With few groups, Student's interval reaches values that cannot be."""
    if found.low is None or found.high is None:
        return found
    return found._replace(low=max(found.low, least), high=min(found.high, most))


def _kept(samples: Sequence[Sample], masks: Iterable[np.ndarray]) -> list[Sample]:
    return [
        replace(each, values=each.values[:, mask], groups=each.groups[mask], weights=weights / weights.sum())
        for each, mask in zip(samples, masks, strict=True)
        if len(weights := each.weights[mask])
    ]


def _row_variance(values: np.ndarray, sample: Sample) -> tuple[float, int]:
    """The cluster-robust variance of the mean, and the number of groups."""
    _, group = np.unique(sample.groups, return_inverse=True)
    sums = np.bincount(group, sample.weights * (values - values @ sample.weights))
    return float(sums @ sums), len(sums)


def _seed_variance(sample: Sample) -> tuple[float, float]:
    """What the seeds add, less the part of their spread that the rows' variance already holds."""
    seeds = len(sample.values)
    if seeds == 1:
        return 0.0, math.inf
    noise = sum(_row_variance(each, sample)[0] for each in sample.values - sample.values.mean(0)) / (seeds - 1)
    return max(float(np.var(sample.values @ sample.weights, ddof=1)) - noise, 0.0) / seeds, seeds - 1


def _student(value: float, parts: list[tuple[float, float]], among: int = 1) -> tuple[float, float] | tuple[None, None]:
    """`parts` are variances, each with its degrees of freedom."""
    if any(freedom < 1 for _, freedom in parts):
        return None, None
    margin = _critical(parts, among) * math.sqrt(sum(variance for variance, _ in parts))
    return value - margin, value + margin


def _critical(parts: list[tuple[float, float]], among: int = 1) -> float:
    """Banerjee's: each variance gets Student's t at its own degrees of freedom.

    Satterthwaite's is far too small when two or three seeds happen to agree.
    """
    total, level = sum(variance for variance, _ in parts), 1 - 0.025 / among
    if not total:
        return float(stdtrit(math.inf, level))
    return math.sqrt(sum(stdtrit(freedom, level) ** 2 * variance for variance, freedom in parts) / total)


def _unbounded_difference(one: Sample, other: Sample, among: int = 1) -> Estimate:
    variance, groups = _row_variance(one.values.mean(0) - other.values.mean(0), one)
    if one.is_share:
        # One imagined disagreement, after Agresti and Min, so that a few lucky answers are not called a gain.
        variance += float(one.weights.max()) ** 2
    else:
        variance *= groups / max(groups - 1, 1)
    value = round(one.mean - other.mean, 12)
    low, high = _student(value, [(variance, groups - 1), _seed_variance(one), _seed_variance(other)], among)
    return Estimate(value, low, high, len(one.groups))
