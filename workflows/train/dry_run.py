"""`--dry-run`: what training would cost, from a sample of its rows. Nothing is written."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import yaml

from datagen.errors import UserError, is_out_of_memory
from mdlm.backbones.loading import Model
from mdlm.backbones.text import Unencodable
from mdlm.causal.cost import GIB
from workflows import runtime
from workflows.configs import TrainCommand, flags
from workflows.configs.objectives import LORA, foreign_options
from workflows.configs.sweeps import Sweep
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.models.start import Start
from workflows.report.tables import Cell, Table, as_text
from workflows.runtime.placement import Placement
from workflows.terminal import duration, say, show
from workflows.train import forecast, objectives, probe
from workflows.train.sample import FEWEST_OF_A_TASK, SampleDataset, count_distinct
from workflows.train.setup import TrainingSetup
from workflows.train.sft import SftSetup
from workflows.train.source import tasks_config

_SAMPLE_ROWS = 400
_ANY = "training"  # stands for the task where rows are not mixed
# Trials that agree in these are as fast as each other.
_OF_THE_SPEED = ("batch_size", "optimizer", "lora_targets", "lora_rank", "lora_depth", "lora_dropout")
_PROBING_SECONDS = 45  # after which the other settings take the speed of the first


class Cost(NamedTuple):
    steps: int
    examples: int
    tokens: int


def rehearse(config: TrainCommand | Sweep, trainings: Mapping[str, TrainCommand]) -> Placement:
    run = Rehearsal(config, trainings)
    run.show_costs()
    run.show_times()
    return run.placement


class Rehearsal:
    """Some training runs, as far as they can be known without running them."""

    def __init__(self, config: TrainCommand | Sweep, trainings: Mapping[str, TrainCommand]) -> None:
        start, given = probe.clock(), objectives.dataset_of(config)
        self.sample = None if given else SampleDataset.of_corpus(tasks_config(config))
        making = (probe.clock() - start) / self.sample.read_share if self.sample else 0
        if given and trainings and given.kind == "tasks":
            self.sample = SampleDataset.of_dataset(given)
        dataset = given or self.sample
        assert dataset
        self._config, self._dataset, self._rows = config, dataset, list[dict[str, Any]]()
        self.costs, setups, samples = dict[str, Cost](), {}, {}
        if trainings:
            if not given and not dataset.has("train"):
                raise UserError("the corpus gives no task to train on; add text, or lower --validation-share")
            self.base = Start.find(config).model(dataset)
            self._rows, passages = _rows_of(self.sample or dataset)
            setups = {name: self.setup_of(each) for name, each in trainings.items()}
            samples = {name: _encoded(each, dataset, self._rows) for name, each in setups.items()}
            self.costs = {name: _cost(each, samples[name], passages) for name, each in setups.items()}

        start = probe.clock()
        if config.card:  # which this machine need not have
            self.placement = Placement(config.workers, config.cpus_per_worker or 1, gpu=True, copies=1)
        else:
            executor = runtime.executor_of(config)
            self.placement = executor.place(config, trains=bool(trainings))
            making /= max(executor.most_cpus(), 1)
        self.preparing = probe.clock() - start + making  # seconds to start Ray and to make the tasks
        self.room = min(self.placement.copies, getattr(config, "concurrent_trials", None) or self.placement.copies)

        self.forecasts, self.timings = dict[str, forecast.Forecast](), dict[str, probe.Timing]()
        if fitted := {name: each for name, each in setups.items() if isinstance(each, SftSetup)}:
            device = forecast.device_of(next(iter(fitted.values())), self.placement)
            for name, each in fitted.items():
                self.forecasts[name] = forecast.of(each, device, samples[name], self.costs[name].tokens)
        obstacles = (probe.obstacle(each, self.placement) for each in self.forecasts.values())
        self.obstacle = next(filter(None, obstacles), None)  # to timing the runs here

    def setup_of(self, config: TrainCommand) -> TrainingSetup:
        return objectives.setup_of(config, self._dataset, self.base)

    def seconds(self, name: str) -> float:
        """Of a run's steps: as timed, or else as calculated."""
        return self.forecasts[name].flops * (self.timings.get(name) or self.forecasts[name]).seconds_a_flop

    def show_costs(self) -> None:
        config, costs = self._config, self.costs
        options = _options(config, bool(costs))
        show(yaml.safe_dump(options, allow_unicode=True, default_flow_style=None, sort_keys=False))
        if costs:
            lines = {name: [Cell(str(self.placement)), *map(_number, cost)] for name, cost in costs.items()}
            lines["in all"] = [Cell(""), *(_number(sum(each)) for each in zip(*costs.values(), strict=True))]
            show(as_text(Table("Training", list(map(Cell, ("workers", *Cost._fields))), lines)))
            is_exact = config.examples or (config.data and not config.tokens)
            show(f"{'Tokens are' if is_exact else 'Steps and tokens are'} estimated from {len(self._rows):,} rows.")

    def show_times(self, then: Callable[[Model], None] | None = None) -> None:
        """It probes, unless there is an obstacle. `then` is given the first model that is timed."""
        if not self.forecasts:
            return
        if not self.obstacle:
            self._probe(then)
        lines = {
            name: [
                _number(each.fit.pack_tokens),
                *map(Cell, ("yes" if each.fit.recomputes else "no", f"{each.memory / GIB:.2f}")),
                Cell(duration(self.seconds(name))),
            ]
            for name, each in self.forecasts.items()
        }
        lines["in all"] = [*[Cell("")] * 3, Cell(duration(sum(map(self.seconds, self.forecasts))))]
        fits = [each.fit for each in self.forecasts.values()]
        title = f"\nOn each worker's {fits[0].device.name}, with {fits[0].device.memory / GIB:.1f} GiB"
        show(as_text(Table(title, list(map(Cell, ("tokens a pass", "recomputes", "peak GiB", "time"))), lines)))
        if self.obstacle:
            show(f"The times are calculated, and leave out start-up and scoring. Nothing was timed: {self.obstacle}.")
        else:
            show("The times are from a few real steps. --card asks about another GPU.")
        for shortfall in dict.fromkeys(each.shortfall() for each in fits if not each.fits):
            show(f"warning: {shortfall}")

    def _probe(self, then: Callable[[Model], None] | None) -> None:
        say("timing the model on this machine")
        start, at_once = probe.clock(), min(self.room, len(self.forecasts))
        timed: dict[tuple[Any, ...], probe.Timing] = {}
        try:
            for name, each in self.forecasts.items():
                key = tuple(getattr(each.setup.config, option) for option in _OF_THE_SPEED)
                if not timed or (key not in timed and probe.clock() - start < _PROBING_SECONDS):
                    timed[key] = probe.training(each, self.placement, at_once, None if timed else then)
                self.timings[name] = timed.get(key) or next(iter(timed.values()))
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            self.timings, self.obstacle = {}, "memory ran out"


def _options(config: TrainCommand | Sweep, trains: bool) -> dict[str, Any]:
    """Those that were changed, and the few defaults that most shape this training."""
    main = ["objective", "batch_size", "lr", "max_tokens", *(() if config.trains_all_weights else LORA)] * trains
    values = {name: getattr(config, name) for name in main if name not in foreign_options(config.spec)}
    values = flags.changed(config, {}) | values
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items() if name != "dry_run"}


def _rows_of(dataset: Dataset) -> tuple[list[dict[str, Any]], float]:
    """Some training rows, and the passages or problems that there are to train on."""
    parts = dataset.parts("train")
    if isinstance(dataset, SampleDataset):
        return _first_rows(parts[0].read_table().sort_by("id").to_pylist()), dataset.passages["train"]
    return list(itertools.islice(shuffled_rows(parts[:4], 0), _SAMPLE_ROWS)), count_distinct(parts, "id")


def _first_rows(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """With a few of every task, since the first passages may have no questions, or little else."""
    kept, counts = list[dict[str, Any]](), Counter[str]()
    for row in rows:
        if len(kept) < _SAMPLE_ROWS or counts[row["task"]] < FEWEST_OF_A_TASK:
            kept.append(row)
            counts[row["task"]] += 1
    return kept


def _encoded(setup: TrainingSetup, dataset: Dataset, rows: list[dict[str, Any]]) -> forecast.Sample:
    config = setup.config
    encoder, limit = setup.encoder(), setup.token_limit
    is_mixed = dataset.kind == "tasks" and not setup.one_row_a_passage
    shares = config.mixture.weights if is_mixed else {_ANY: 1}
    stored: dict[str, list[dict[str, Any]]] = {task: [] for task in shares}
    passages = (
        {row["passage_id"]: row for row in rows} if dataset.kind == "tasks" else {}
    )  # a task's row holds its passage
    for row in (*setup.rows(list(passages.values()), rows), *setup.replay_rows()):
        with contextlib.suppress(Unencodable):
            if len((encoded := encoder(row))["input_ids"]) <= limit:
                stored.get(row["task"] if is_mixed else _ANY, []).append(encoded)
    if lacking := [task for task, share in shares.items() if share and not stored[task]]:
        raise UserError(f"no {lacking[0]} row of the sample suits this model in {limit} tokens")
    return [(share, stored[task]) for task, share in shares.items() if share]


def _cost(setup: TrainingSetup, sample: forecast.Sample, passages: float) -> Cost:
    config = setup.config
    passages = min(passages, config.passages or passages)

    def mean_in(steps: int) -> float:
        return sum(share * setup.mean_tokens(rows, steps, passages) for share, rows in sample)

    steps = config.steps_for(round(passages), mean_in(1) if config.tokens else 1)
    mean = mean_in(steps)
    return Cost(steps, steps * config.batch_size, round(steps * config.batch_size * mean))


def _number(value: int) -> Cell:
    return Cell(f"{value:,}")
