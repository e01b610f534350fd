"""A dataset's training rows in the order, and at the share m, in which `train` would meet them."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from datagen.tasks.schema import TASK_SCHEMA
from mdlm.training.mixture import Mixture, RowKey, hidden_chars
from workflows.configs import ExportCommand
from workflows.data import cards
from workflows.data.dataset import Dataset
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.terminal import show

_ROWS_A_PART = 50_000
_CHAT_COLUMNS = ["id", "task", "messages"]


def export(config: ExportCommand) -> None:
    dataset = Dataset(config.folder)
    output = Output("export", config, {"the dataset": dataset.fingerprint})
    output.refuse_inputs_inside([dataset.folder])
    train = _read(dataset, "train")
    examples = config.examples or pc.count_distinct(train["passage_id"]).as_py()
    columns = ["id", "task", "draw", *["blanks"] * config.blank_curriculum]
    rows = (row for batch in train.select(columns).to_batches() for row in batch.to_pylist())
    keys = (RowKey(row["id"], row["task"], row["draw"], hidden_chars(row)) for row in rows)
    mixture = Mixture(keys, mix := config.mix(config.m), config.seed, examples)
    splits = {"train": (train, mixture.batch(0, examples))}
    if dataset.has("validation"):  # whole, so that exports at any m are judged on the same rows
        validation = _read(dataset, "validation")
        splits["validation"] = (validation, list(range(len(validation))))

    output.begin()
    suffix = "jsonl" if config.format == "chat" else "parquet"
    for split, (table, order) in splits.items():
        for number, first in enumerate(range(0, len(order), _ROWS_A_PART)):
            file = output.folder / f"{split}/part-{number:05d}.{suffix}"
            _write(file, _taken(table, order[first : first + _ROWS_A_PART]), config.format)

    usage = mixture.usage()
    counts = {split: len(order) for split, (_, order) in splits.items()}
    card = cards.dataset_card(
        "Made by anaume. Each task's share of the training rows: "
        + ", ".join(f"{task} {weight:g}" for task, weight in mix.weights.items())
        + ".",
        {split: f"{split}/*.{suffix}" for split in splits},
        _CHAT_COLUMNS if config.format == "chat" else TASK_SCHEMA.names,
        counts | {f"train_{task}": use["examples"] for task, use in usage.items()},
        dataset.manifest["settings"] | mix._asdict() | {"mixture_seed": config.seed},
        sorted({source for table, _ in splits.values() for source in pc.unique(table["source"]).to_pylist()}),
    )
    (output.folder / cards.CARD).write_bytes(card)
    output.finish(counts=counts, usage=usage, m=config.m)
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in usage.items())
    show(f"{output.folder}: train {' + '.join(used)}; validation {counts.get('validation', 0):,}")


def _read(dataset: Dataset, split: str) -> pa.Table:
    return pa.concat_tables(part.read_table() for part in dataset.parts(split))


def _taken(table: pa.Table, places: list[int]) -> pa.Table:
    # Table.take joins each column into one array first, and a string array ends at 2 GB.
    return pa.concat_tables(table.slice(at, 1) for at in places).combine_chunks()


def _write(file: Location, rows: pa.Table, form: str) -> None:
    if form == "parquet":
        file.write_table(rows)
        return
    lines = []
    for row in rows.select(["id", "task", "prompt", "completion"]).to_pylist():
        turns = [
            {"role": "user", "content": row.pop("prompt")},
            {"role": "assistant", "content": row.pop("completion")},
        ]
        lines.append(json.dumps(row | {"messages": turns}, ensure_ascii=False) + "\n")
    file.write_bytes("".join(lines).encode())
