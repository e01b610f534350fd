"""Tokenizing the rows that a run may need, once for all trials that agree in them."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from datagen.tasks.schema import TASK_SCHEMA
from mdlm.backbones.text import Unencodable
from mdlm.training.keys import hidden_chars, lots
from mdlm.training.mix import REPLAY
from workflows.data import passages
from workflows.data.dataset import Dataset, Piece
from workflows.data.passages import PassageSet
from workflows.runtime.executor import Executor
from workflows.store.location import Location
from workflows.terminal import say
from workflows.train.tokens import KEYS, Row, lines_of

_REPLAY_PART = "part-0.parquet"  # no part of a dataset has so short a name
_STORED = ("id", "input_ids", "slots", "prompt_length", "scores", "hints")


class Encodes(Protocol):
    def rows(self, passages: Sequence[Row], tasks: Sequence[Row]) -> list[Row]: ...

    def replay_rows(self) -> list[Row]: ...

    def encoder(self) -> Callable[[Row], dict[str, Any]]: ...


class Sample(NamedTuple):
    """The rows that come first in a seed's shuffle. A run that needs no others has the batches of the whole dataset."""

    seed: int
    halvings: int  # of the dataset


def encode(
    dataset: Dataset, setup: Encodes, folder: Location, executor: Executor, only: PassageSet | Sample | None = None
) -> None:
    done = folder.files()
    dataset.parts("train")
    splits = _splits(only)
    parts = [
        piece
        for piece in dataset.pieces()
        if piece.name not in done and (piece.stored_passages or any(split in piece.rows for split in splits))
    ]
    work = functools.partial(_encode_part, setup, folder, only, dataset.kind == "tasks")
    executor.map("tokenizing part", work, parts, say)
    if _REPLAY_PART not in done and (rows := setup.replay_rows()):
        _store(setup, rows, folder / _REPLAY_PART, {REPLAY: len(rows)} if isinstance(only, Sample) else {})


def _splits(only: PassageSet | Sample | None) -> Sequence[str]:
    return only.splits if isinstance(only, PassageSet) else ("train",)


def _encode_part(
    setup: Encodes, folder: Location, only: PassageSet | Sample | None, has_passages: bool, part: Piece
) -> None:
    unsampled: dict[str, int] = {}
    if isinstance(only, Sample):
        rows, unsampled = _sampled(setup, part, only)
    else:
        rows = (
            _within(setup, part, only) if has_passages else setup.rows([], part.rows["train"].read_table().to_pylist())
        )
    _store(setup, rows, folder / part.name, unsampled)


def _store(setup: Encodes, rows: Sequence[Row], file: Location, unsampled: dict[str, int]) -> None:
    encoder, keys, lines = setup.encoder() if rows else dict, [], []
    for row in rows:
        row = {"passage_id": row["id"], "draw": 0, **row, "hidden_chars": hidden_chars(row)}  # a problem stands alone
        try:
            row |= encoder(row)
            row["tokens"] = len(row["input_ids"])
            stored = {name: row.get(name) for name in _STORED}
            lines.append(json.dumps(stored, separators=(",", ":"), default=lambda array: array.tolist()) + "\n")
        except Unencodable as error:
            row["drop"] = error.reason
            lines.append("")
        keys.append(row)
    for row, line, start in zip(keys, lines, itertools.accumulate(map(len, lines), initial=0), strict=False):
        row |= {"start": start, "size": len(line)}
    lines_of(file).write_bytes("".join(lines).encode("ascii"))
    schema = KEYS.with_metadata({"unsampled": json.dumps(unsampled)})
    file.write_table(pa.Table.from_pylist(keys, schema=schema))


def _within(setup: Encodes, part: Piece, chosen: PassageSet | None) -> list[Row]:
    rows: list[Row] = []
    for split in _splits(chosen):
        keys = part.passages(split, passages.RANKED_BY)
        ranked = passages.ranks_of(keys, split)
        ranks = dict(zip(keys["passage_id"].to_pylist(), ranked.to_pylist(), strict=True))
        wanted = (keys.filter(chosen.holds(ranked)) if chosen and keys else keys)["passage_id"].to_pylist()
        rows += ({**row, "rank": ranks[row["passage_id"]]} for row in _rows_of(setup, part, wanted, split))
    return rows


def _sampled(setup: Encodes, part: Piece, sample: Sample) -> tuple[list[Row], dict[str, int]]:
    """Which rows a method makes depends on the stored keys alone, so the sample is drawn without any text."""
    stored = (
        part.passages("train", ["passage_id"]).to_pylist(),
        _tasks(part, "train", ["id", "passage_id", "task", "draw"]).to_pylist(),
    )
    every = setup.rows(*([row | {"text": "", "blanks": []} for row in each] for each in stored))
    unsampled = Counter(row["task"] for row in every) + Counter(passages=len({row["passage_id"] for row in every}))
    first = [row for row in every if not row["draw"]]
    is_drawn = lots(pa.array([row["id"] for row in first], pa.string()), sample.seed, 0) < 2 ** (64 - sample.halvings)
    drawn = {row["id"]: row["passage_id"] for row in itertools.compress(first, is_drawn)}
    return [row for row in _rows_of(setup, part, list(drawn.values())) if row["id"] in drawn], unsampled


def _rows_of(setup: Encodes, part: Piece, passage_ids: list[str], split: str = "train") -> list[Row]:
    if not passage_ids:
        return []
    wanted = pc.field("passage_id").isin(passage_ids)
    return setup.rows(part.passages(split).filter(wanted).to_pylist(), _tasks(part, split).filter(wanted).to_pylist())


def _tasks(part: Piece, split: str, columns: list[str] | None = None) -> pa.Table:
    return part.rows[split].read_table(columns) if split in part.rows else TASK_SCHEMA.empty_table()
