"""`--dry-run`: what training would cost, from a sample of its rows. Nothing is written."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from datagen.errors import UserError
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
from workflows.store.location import Location
from workflows.store.records import DatasetManifest
from workflows.terminal import show
from workflows.train import forecast, objectives
from workflows.train.setup import TrainingSetup
from workflows.train.source import tasks_config

_SAMPLE_ROWS, _FEWEST_OF_A_TASK = 400, 20
_ANY = "training"  # stands for the task where rows are not mixed


@dataclass
class _Sample(Dataset):
    """Stands in for the dataset that a corpus would give."""

    rows: list[dict[str, Any]]
    passages: float
    kind: str = "tasks"

    def __post_init__(self) -> None:
        self.manifest, self.folder = DatasetManifest(counts={}, drops={}, parts=[]), Location.of("--corpus")

    def training_texts(self, *columns: str) -> Iterator[str]:
        return (row[name] for row in self.rows for name in columns)


def rehearse(config: TrainCommand | Sweep, trainings: Mapping[str, TrainCommand]) -> Placement:
    dataset = objectives.dataset_of(config) or _of_corpus(config)
    costs, rows, setups, samples = {}, list[dict[str, Any]](), {}, {}
    if trainings:
        base = Start.find(config).model(dataset)
        rows, passages = (dataset.rows, dataset.passages) if isinstance(dataset, _Sample) else _of_dataset(dataset)
        setups = {name: objectives.setup_of(each, dataset, base) for name, each in trainings.items()}
        samples = {name: _encoded(each, dataset, rows) for name, each in setups.items()}
        costs = {name: _cost(each, samples[name], passages) for name, each in setups.items()}
    if config.card:  # which this machine need not have
        placement = Placement(config.workers, config.cpus_per_worker or 1, gpu=True, copies=1)
    else:
        placement = runtime.executor_of(config).place(config, trains=bool(costs))
    show(yaml.safe_dump(_options(config, bool(costs)), allow_unicode=True, default_flow_style=None, sort_keys=False))
    if costs:
        lines = {name: [Cell(str(placement)), *map(_number, cost)] for name, cost in costs.items()}
        lines["in all"] = [Cell(""), *(_number(sum(each)) for each in zip(*costs.values(), strict=True))]
        show(as_text(Table("Training", list(map(Cell, ("workers", "steps", "examples", "tokens"))), lines)))
        estimated = "Tokens are" if config.examples or (config.data and not config.tokens) else "Steps and tokens are"
        show(f"{estimated} estimated from {len(rows):,} rows.")
    if fitted := {name: each for name, each in setups.items() if each.is_fitted}:
        device = forecast.device_of(next(iter(fitted.values())), placement)
        _show_forecasts(
            {name: forecast.of(each, device, samples[name], costs[name][0]) for name, each in fitted.items()}
        )
    return placement


def _show_forecasts(forecasts: Mapping[str, forecast.Forecast]) -> None:
    lines = {
        name: [
            _number(fit.pack_tokens),
            *map(Cell, ("yes" if fit.recomputes else "no", f"{memory / GIB:.2f}", _time(seconds))),
        ]
        for name, (fit, memory, seconds) in forecasts.items()
    }
    lines["in all"] = [*[Cell("")] * 3, Cell(_time(sum(each.seconds for each in forecasts.values())))]
    fits = [each.fit for each in forecasts.values()]
    title = f"\nOn each worker's {fits[0].device.name}, with {fits[0].device.memory / GIB:.1f} GiB"
    show(as_text(Table(title, list(map(Cell, ("tokens a pass", "recomputes", "peak GiB", "time"))), lines)))
    show("These are estimates, and leave out start-up and scoring. --card asks about another GPU.")
    for shortfall in dict.fromkeys(each.shortfall() for each in fits if not each.fits):
        show(f"warning: {shortfall}")


def _time(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:,.1f} h"
    )


def _options(config: TrainCommand | Sweep, trains: bool) -> dict[str, Any]:
    """Those that were changed, and the few defaults that most shape this training."""
    main = ["objective", "batch_size", "lr", "max_tokens", *(() if config.trains_all_weights else LORA)] * trains
    values = {name: getattr(config, name) for name in main if name not in foreign_options(config.spec)}
    values = flags.changed(config, {}) | values
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items() if name != "dry_run"}


def _of_corpus(config: TrainCommand | Sweep) -> _Sample:
    from workflows.tasks import preview

    making = tasks_config(config)
    found = preview.sample(making)
    if not len(found.table):
        raise UserError("the corpus gives no task; `anaume tasks --preview` says what is dropped")
    rows = sorted(found.table.to_pylist(), key=lambda row: row["id"])
    scale = sum(found.sizes.values()) / len(rows) * (1 - making.validation_share)
    return _Sample(_first_rows(rows), len({row["passage_id"] for row in rows}) * scale)


def _first_rows(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """With a few of every task, since the first passages may have no questions, or little else."""
    kept, counts = list[dict[str, Any]](), Counter[str]()
    for row in rows:
        if len(kept) < _SAMPLE_ROWS or counts[row["task"]] < _FEWEST_OF_A_TASK:
            kept.append(row)
            counts[row["task"]] += 1
    return kept


def _of_dataset(dataset: Dataset) -> tuple[list[dict[str, Any]], float]:
    key = "passage_id" if dataset.kind == "tasks" else "id"
    passages = sum(len(part.read_table([key])[key].unique()) for part in dataset.parts("train"))
    return list(itertools.islice(shuffled_rows(dataset.parts("train")[:4], 0), _SAMPLE_ROWS)), passages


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


def _cost(setup: TrainingSetup, sample: forecast.Sample, passages: float) -> tuple[int, int, int]:
    """Steps, examples and tokens."""
    config = setup.config
    passages = min(passages, config.passages or passages)

    def mean_in(steps: int) -> float:
        return sum(share * setup.mean_tokens(rows, steps, passages) for share, rows in sample)

    steps = config.steps_for(round(passages), mean_in(1) if config.tokens else 1)
    mean = mean_in(steps)
    return steps, steps * config.batch_size, round(steps * config.batch_size * mean)


def _number(value: int) -> Cell:
    return Cell(f"{value:,}")
