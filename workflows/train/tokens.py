"""The training rows are tokenized once; every worker of every trial reads the result."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdlm.backbones.text import Unencodable
from mdlm.diffusion import ranking
from mdlm.training.mixture import Mix, RowKey, hidden_chars
from workflows.data.dataset import Dataset
from workflows.runtime.executor import Executor
from workflows.store.location import Location
from workflows.terminal import say

_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "passage_id", "task", "drop")),
        *((name, pa.int32()) for name in ("draw", "prompt_length", "hidden_chars")),
        *((name, pa.large_list(pa.int32())) for name in ("input_ids", "slots")),
        *(ranking.SCHEMA.field(name) for name in ("scores", "hints")),
    ]
)


class Encodes(Protocol):
    def rows(self, stored: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]: ...

    def encoder(self) -> Callable[[Mapping[str, Any]], dict[str, Any]]: ...


@dataclass(frozen=True)
class TokenCache:
    """The training rows that fit a token limit."""

    table: pa.Table
    drops: dict[str, int]

    @classmethod
    def read(cls, folder: Location, max_tokens: int, mix: Mix | None = None) -> "TokenCache":
        """Drops count only rows that this mix would use."""
        table = pa.concat_tables(part.read_table() for part in folder.parts())
        too_long = pc.greater(pc.list_value_length(table["input_ids"]), max_tokens)
        reasons = pc.if_else(pc.fill_null(too_long, False), "too_many_tokens", table["drop"])
        used = mix and pa.array([task for task, weight in mix.weights.items() if weight])
        counted = reasons.filter(pc.is_in(table["task"], used)) if mix else reasons
        return cls(table.filter(pc.is_null(reasons)), dict(Counter(counted.drop_null().to_pylist())))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def passages(self) -> int:
        return pc.count_distinct(self.table["passage_id"]).as_py()

    def of_passages(self, passages: Collection[str]) -> "TokenCache":
        return TokenCache(self.table.filter(pc.field("passage_id").isin(list(passages))), self.drops)

    def mean_tokens(self, mix: Mix | None) -> float:
        """Of an example."""
        lengths = pc.list_value_length(self.table["input_ids"])
        if not mix:
            return pc.mean(lengths).as_py() or 1
        means = {task: pc.mean(lengths.filter(pc.equal(self.table["task"], task))).as_py() for task in mix.weights}
        return sum(weight * (means[task] or 1) for task, weight in mix.weights.items())

    def keys(self) -> list[RowKey]:
        return list(map(RowKey, *(self.table[name].to_pylist() for name in RowKey._fields)))

    def value(self, column: str, index: int) -> Any:
        return self.table[column][index].values.to_numpy().astype(np.int64)

    def prompt_length(self, index: int) -> int:
        return self.table["prompt_length"][index].as_py()


def encode(
    dataset: Dataset, setup: Encodes, folder: Location, executor: Executor, passages: Collection[str] | None = None
) -> None:
    """Only the rows of `passages`, if any are named."""
    done = folder.files()
    parts = [part for part in dataset.parts("train") if part.name not in done]
    executor.map("tokenizing part", functools.partial(_encode_part, setup, folder, passages), parts, say)


def _encode_part(setup: Encodes, folder: Location, passages: Collection[str] | None, part: Location) -> None:
    encoder, table = setup.encoder(), part.read_table()
    if passages is not None:
        table = table.filter(pc.field("passage_id").isin(list(passages)))
    encoded = []
    for row in setup.rows(table.to_pylist()):
        keys = {"passage_id": row["id"], "draw": 0, **row}  # a problem stands alone
        keys["hidden_chars"] = hidden_chars(row)
        try:
            encoded.append(keys | encoder(row))
        except Unencodable as error:
            encoded.append(keys | {"drop": error.reason})
    (folder / part.name).write_table(pa.Table.from_pylist(encoded, schema=_SCHEMA))
