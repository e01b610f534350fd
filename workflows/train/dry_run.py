"""`--dry-run`: what a training or a sweep would do, from a sample of its rows. Nothing is written."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import yaml

from datagen.errors import UserError
from mdlm.backbones.text import Unencodable
from workflows.configs import SweepCommand, TasksCommand, TrainCommand, flags
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.report.tables import Cell, Table, as_text
from workflows.runtime.placement import place
from workflows.runtime.ray import cluster
from workflows.store.location import Location
from workflows.sweep.search import Search
from workflows.tasks import preview
from workflows.terminal import show
from workflows.train import objectives
from workflows.train.objectives import planner as planner_lesson
from workflows.trials import decoding as decode_trials
from workflows.trials import training as trials

_SAMPLE_ROWS = 400
_ANY = "training"  # stands for the task where rows are not mixed


@dataclass
class _Sample(Dataset):
    """Stands in for the dataset that a corpus would give."""

    rows: list[dict[str, Any]]
    passages: float
    kind: str = "tasks"

    def __post_init__(self) -> None:
        self.manifest, self.folder = {}, Location.of("--corpus")

    def training_texts(self, *columns: str) -> Iterator[str]:
        return (row[name] for row in self.rows for name in columns)


def run(config: TrainCommand | SweepCommand) -> None:
    trainings, decodings = _planned(config)
    dataset = objectives.dataset_of(config) or _of_corpus(config)
    cluster.connect()
    placement = place(config, trains=bool(trainings))
    show(yaml.safe_dump(_plain(asdict(config)), allow_unicode=True, default_flow_style=None))
    if trainings:
        rows, passages = (dataset.rows, dataset.passages) if isinstance(dataset, _Sample) else _of_dataset(dataset)
        costs = {name: _cost(each, dataset, rows, passages) for name, each in trainings.items()}
        lines = {name: [Cell(str(placement)), *map(_number, cost)] for name, cost in costs.items()}
        lines["in all"] = [Cell(""), *(_number(sum(each)) for each in zip(*costs.values(), strict=True))]
        show(as_text(Table("Training", list(map(Cell, ("workers", "steps", "examples", "tokens"))), lines)))
        estimated = "Tokens are" if config.examples or config.data else "Steps and tokens are"
        show(f"{estimated} estimated from {len(rows):,} rows.")
    if decodings:
        show(f"Decoding on {placement.for_inference(config)}: {', '.join(decodings)}")
    if isinstance(config, SweepCommand):
        if config.search:
            show(f"--search goes on from their scores, to {config.search_trials} settings; those are not counted.")
        if any(name.startswith("order-planner") for name in decodings) and not config.planner:
            show("Before decoding, each model ranks --planner-rows rows and trains its planner; that is not counted.")
        show(f"Trials at a time: up to {min(placement.copies, config.concurrent_trials or placement.copies)}")


def _planned(config: TrainCommand | SweepCommand) -> tuple[dict[str, TrainCommand], list[str]]:
    if isinstance(config, TrainCommand):
        return {"train": planner_lesson.with_its_model(config)}, []
    if not config.decodes:
        search = Search.of(config) if config.search else None
        first = trials.plan(config) or (search.next_trials([], lambda _: None) if search else [])
        return {trial.name: trial.config for trial in first}, []
    planned = decode_trials.plan(config)
    return {each.training.name: each.training.config for each in planned if each.training}, [e.name for e in planned]


def _of_corpus(config: TrainCommand | SweepCommand) -> _Sample:
    own = {"paths": config.corpus, "workers": None} | (
        {"validation_share": 0, "fim": bool(config.fim_share)} if type(config) is TrainCommand else {}
    )
    making = flags.convert(config, TasksCommand, **own)
    found = preview.sample(making)
    if not len(found.table):
        raise UserError("the corpus gives no task; `anaume tasks --preview` says what is dropped")
    rows = sorted(found.table.to_pylist(), key=lambda row: row["id"])
    scale = sum(found.sizes.values()) / len(rows) * (1 - making.validation_share)
    return _Sample(rows[:_SAMPLE_ROWS], len({row["passage_id"] for row in rows}) * scale)


def _of_dataset(dataset: Dataset) -> tuple[list[dict[str, Any]], float]:
    key = "passage_id" if dataset.kind == "tasks" else "id"
    passages = sum(len(part.read_table([key])[key].unique()) for part in dataset.parts("train"))
    return list(itertools.islice(shuffled_rows(dataset.parts("train")[:4], 0), _SAMPLE_ROWS)), passages


def _cost(config: TrainCommand, dataset: Dataset, rows: list[dict[str, Any]], passages: float) -> tuple[int, int, int]:
    """Steps, examples and tokens."""
    lesson = objectives.of(config, dataset)
    encoder, limit = lesson.encoder(), lesson.token_limit
    is_mixed = dataset.kind == "tasks" and not lesson.one_row_a_passage
    shares = config.mix(config.m).weights if is_mixed else {_ANY: 1}
    stored: dict[str, list[dict[str, Any]]] = {task: [] for task in shares}
    for row in rows:
        with contextlib.suppress(Unencodable):
            if len((encoded := encoder(row))["input_ids"]) <= limit:
                stored.get(row["task"] if is_mixed else _ANY, []).append(encoded)
    if lacking := [task for task, share in shares.items() if share and not stored[task]]:
        raise UserError(f"no {lacking[0]} row of the sample suits this model in {limit} tokens")
    steps = config.steps_for(round(passages))
    mean = sum(share * lesson.mean_tokens(stored[task], steps, passages) for task, share in shares.items() if share)
    return steps, steps * config.batch_size, round(steps * config.batch_size * mean)


def _number(value: int) -> Cell:
    return Cell(f"{value:,}")


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items() if name != "dry_run"}
