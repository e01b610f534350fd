"""`--search`: Optuna proposes each next trial of a sweep from those so far. The folder's trials are its only state."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from datagen import keyed
from datagen.errors import UserError
from mdlm.training.config import SHARES
from workflows.analysis.choice import picking_score
from workflows.analysis.results import by_setting, read_runs
from workflows.configs import flags
from workflows.configs.sweeps import TrainingSweep
from workflows.configs.training import ignored_by
from workflows.store.location import Location
from workflows.store.records import Scoring, TrialRecord
from workflows.trials import training as trials
from workflows.trials.training import Trial

Setting = dict[str, Any]
Tried = Sequence[tuple[Setting, float | None]]  # each with its score, higher being better, or None if it failed
_SPREAD = 3  # trials before the first that is proposed from scores
_ATTEMPTS = 100
_SHARES = ("m", "m_end", *SHARES)


@dataclass(frozen=True)
class Search:
    space: dict[str, BaseDistribution]
    fixed: Setting  # every other option that a trial could change
    config: TrainingSweep

    @classmethod
    def of(cls, config: TrainingSweep) -> "Search":
        asked = flags.with_field_names(config.search)
        if "seed" in asked:
            raise UserError("--search seed would only find luck; use --seeds")
        if "m" not in asked and len(config.m) > 1:
            raise UserError("--search needs one --m, unless it searches m too, as with m=0..1")
        if "method" in asked:
            raise UserError("--search tunes the options of one method, the first of --method; the others run beside it")
        leading = {name: given[0] for name in ("m", "method") if (given := getattr(config, name))}
        usual = trials.make_trial(config, leading).config
        if unused := [name for name in asked if name in ignored_by(usual.method)]:
            raise UserError(f"--search {unused[0]} has no meaning for --method {usual.method}")
        fixed = {name: getattr(usual, name) for name in trials.SWEPT if name not in (*asked, "seed")}
        space = {name: _distribution(config, name, values) for name, values in asked.items()}
        return cls(space, fixed, config)

    def next_trials(
        self, done: Sequence[Trial], score: Callable[[list[Trial]], float | None], copies: int = 1
    ) -> list[Trial]:
        """`score` is of the seeds of one setting, and `copies` is how many trials fit the cluster."""
        config = self.config
        at_once = max(min(copies, config.concurrent_trials or copies) // max(len(config.seeds), 1), 1)
        seeds_of: dict[str, list[Trial]] = {}
        for trial in done:
            if point := self._point_of(trial):
                seeds_of.setdefault(str(point), []).append(trial)
        tried = [(self._point_of(each[0]) or {}, score(each)) for each in seeds_of.values()]
        return trials.of_settings(config, [self.fixed | each for each in self.next_points(tried, at_once)])

    def _point_of(self, trial: Trial) -> Setting | None:
        """Its searched options, if it lies in the space."""
        point = {name: getattr(trial.config, name) for name in self.space}
        is_inside = all(_holds(self.space[name], value) for name, value in point.items())
        return point if is_inside and all(getattr(trial.config, n) == v for n, v in self.fixed.items()) else None

    def next_points(self, tried: Tried, at_once: int) -> list[Setting]:
        """Nothing once the budget or the space is used up."""
        left, is_early = self.config.search_trials - len(tried), len(tried) < _SPREAD
        # Trials that run together cannot learn from each other, so half of them always wait.
        wanted = min(_SPREAD - len(tried), left) if is_early else min(at_once, math.ceil(left / 2))
        known, points = [point for point, _ in tried], list[Setting]()
        proposals = self._proposals(tried)
        for _ in range(_ATTEMPTS):
            if len(points) >= wanted:
                break
            point = {name: _tidy(self.space[name], value) for name, value in next(proposals).items()}
            points += [point] * (point not in known + points)
        return points

    def _proposals(self, tried: Tried) -> Iterator[Setting]:
        scores = [score for _, score in tried if score is not None]
        if len(tried) < _SPREAD:  # a Latin square: each option has a trial in each third of its range
            thirds = {
                name: keyed.generator(self.config.seed, name).sample(range(_SPREAD), _SPREAD) for name in self.space
            }
            for at in range(_SPREAD):
                yield {name: _at(each, (thirds[name][at] + 0.5) / _SPREAD) for name, each in self.space.items()}
        elif scores:
            optuna.logging.set_verbosity(optuna.logging.ERROR)
            with warnings.catch_warnings(action="ignore"):
                sampler = optuna.samplers.GPSampler(seed=(self.config.seed + len(tried)) % 2**32, n_startup_trials=1)
            study = optuna.create_study(direction="maximize", sampler=sampler)
            for point, score in tried:
                value = min(scores) if score is None else score
                study.add_trial(optuna.trial.create_trial(params=point, distributions=self.space, value=value))
            for _ in range(
                self.config.search_trials - len(tried) + 2
            ):  # Optuna keeps away from those that it has proposed
                yield study.ask(self.space).params
        draws = keyed.generator(self.config.seed, "search", len(tried))
        while True:
            yield {name: _at(each, draws.random()) for name, each in self.space.items()}


def score_of(
    folder: Location, scoring: Scoring, metric: str, errors: Mapping[str, str], seeds: list[Trial]
) -> float | None:
    """Never on the half of the rows that judges the winner."""
    records = [TrialRecord(each.name, each.changes, errors.get(each.name)) for each in seeds]
    results = by_setting(read_runs(folder, replace(scoring, trials=records)))
    return picking_score(results[0], metric) if results else None


def _distribution(config: TrainingSweep, name: str, given: Any) -> BaseDistribution:
    def typed(value: Any) -> Any:
        return getattr(trials.make_trial(config, {name: value}).config, name)

    values = list(given) if isinstance(given, list | tuple) else [given]
    if len(values) > 1:
        choices = list(dict.fromkeys(map(typed, values)))
        with warnings.catch_warnings(action="ignore"):  # of lists of layers, which only its storage minds
            return CategoricalDistribution(choices)
    ends = [typed(each.strip()) for each in str(values[0]).split("..")] if ".." in str(values) else []
    if len(ends) != 2 or not all(type(each) in (int, float) for each in ends) or ends[0] >= ends[1]:
        raise UserError(f"--search {name} takes a range from low to high, as m=0..1, or choices, as lora_rank=8,16")
    low, high = ends
    is_log = name not in _SHARES and 0 < 10 * low <= high
    return (IntDistribution if isinstance(low, int) else FloatDistribution)(low, high, log=is_log)


def _holds(distribution: BaseDistribution, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return value is not None and _range(distribution).low <= value <= _range(distribution).high


def _at(distribution: BaseDistribution, share: float) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[int(share * len(distribution.choices))]
    low, high = _range(distribution).low, _range(distribution).high
    return low * (high / low) ** share if _range(distribution).log else low + (high - low) * share


def _tidy(distribution: BaseDistribution, value: Any) -> Any:
    """To about a hundredth of the range, since it names a folder."""
    if isinstance(distribution, CategoricalDistribution):
        return value
    if isinstance(distribution, IntDistribution):
        return round(value)
    low, high = _range(distribution).low, _range(distribution).high
    digits = 2 - math.ceil(math.log10(value if _range(distribution).log else high - low))
    return float(min(max(round(value, digits), low), high))


def _range(distribution: BaseDistribution) -> FloatDistribution | IntDistribution:
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return distribution
