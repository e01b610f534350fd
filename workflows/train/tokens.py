"""The tokenized training rows. A worker keeps their keys in memory, and reads the tokens of each step when it comes.

Each part of the dataset gives a file with a line of JSON for each row, and then a table of their keys and places.
"""

import bisect
import functools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdlm.training.keys import RowKeys
from mdlm.training.mix import REPLAY, Mix
from workflows.data.passages import PassageSet
from workflows.store.location import Location

Row = Mapping[str, Any]
KEYS = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "passage_id", "task", "drop", "rank")),
        *((name, pa.int32()) for name in ("draw", "hidden_chars", "tokens", "size")),
        ("start", pa.int64()),  # with `size`, the bytes of its line
    ]
)
_HELD_BYTES = 1 << 24  # a smaller cache is kept in memory
_READS_AT_ONCE = 16


@dataclass(frozen=True)
class TokenCache:
    """The training rows that fit a token limit. It is small until it is used."""

    folder: Location
    max_tokens: int
    within: PassageSet | None = None

    def __len__(self) -> int:
        return self._totals["rows"].total()

    @property
    def counts(self) -> Counter[str]:
        """Of each task's rows."""
        return self._totals["rows"]

    @property
    def unsampled(self) -> Counter[str]:
        """Of each task's rows and of the `passages`, before a sample was taken; empty if none was."""
        return self._totals["unsampled"]

    @property
    def passages(self) -> int:
        return self.unsampled["passages"] or self.keys.passages - bool(self.counts[REPLAY])

    def drops(self, mix: Mix | None = None) -> dict[str, int]:
        """Of the rows that this mix would use."""
        found = Counter[str]()
        for (task, reason), count in self._totals["drops"].items():
            found[reason] += count if not mix or mix.weights.get(task) else 0
        return dict(+found)

    def mean_tokens(self, mix: Mix | None) -> float:
        """Of an example."""
        tokens, rows = self._totals["tokens"], self.counts
        if not mix:
            return tokens.total() / max(rows.total(), 1) or 1
        return sum(weight * (tokens[task] / max(rows[task], 1) or 1) for task, weight in mix.weights.items())

    @functools.cached_property
    def keys(self) -> RowKeys:
        return RowKeys(self._fitting, len(self))

    def fetch(self, indexes: Sequence[int]) -> None:
        """A step's rows, all at once, since an object store takes a while over each."""
        self._fetched.clear()
        if self._is_small or not self.folder.scheme:
            return
        _ = self._places
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            list(pool.map(self.row, indexes))

    def row(self, index: int) -> Row:
        if index not in self._fetched:
            ends, starts, sizes = self._places
            lines, start, size = self._lines[bisect.bisect(ends, index)], int(starts[index]), int(sizes[index])
            with pa.BufferReader(lines) if isinstance(lines, bytes) else lines.open() as file:
                self._fetched[index] = json.loads(file.read_at(size, start))
        return self._fetched[index]

    def value(self, column: str, index: int) -> Any:
        return np.array(self.row(index)[column], np.int64)

    def prompt_length(self, index: int) -> int:
        return self.row(index)["prompt_length"]

    def values(self, column: str) -> Iterator[Any]:
        """Of every row."""
        for part, table in zip(self._parts, self._fitting(), strict=True):
            lines = lines_of(part).read_bytes()
            places = zip(table["start"].to_pylist(), table["size"].to_pylist(), strict=True)
            yield from (json.loads(lines[start : start + size])[column] for start, size in places)

    @functools.cached_property
    def _fetched(self) -> dict[int, Row]:
        return {}

    @functools.cached_property
    def _parts(self) -> list[Location]:
        return self.folder.parts()

    @functools.cached_property
    def _is_small(self) -> bool:
        return sum(each.size for each in self.folder.files().values()) <= _HELD_BYTES

    @functools.cached_property
    def _held(self) -> list[pa.Table]:
        return [part.read_table() for part in self._parts]

    @functools.cached_property
    def _lines(self) -> list[Any]:
        return [lines_of(part).read_bytes() if self._is_small else lines_of(part) for part in self._parts]

    def _tables(self) -> Iterator[pa.Table]:
        for table in self._held if self._is_small else map(Location.read_table, self._parts):
            too_long = pc.fill_null(pc.greater(table["tokens"], self.max_tokens), False)
            reasons = pc.if_else(too_long, "too_many_tokens", table["drop"])
            table = table.set_column(KEYS.get_field_index("drop"), "drop", reasons)
            yield table.filter(self.within.holds(table["rank"])) if self.within and table else table

    def _fitting(self) -> Iterator[pa.Table]:
        return (table.filter(pc.is_null(table["drop"])) for table in self._tables())

    @functools.cached_property
    def _totals(self) -> dict[str, Counter[Any]]:
        totals: dict[str, Counter[Any]] = {name: Counter() for name in ("rows", "tokens", "drops", "unsampled")}
        for table in self._tables():
            totals["unsampled"].update(json.loads(table.schema.metadata[b"unsampled"]))
            groups = table.group_by(["task", "drop"], use_threads=False)
            for each in groups.aggregate([("tokens", "sum"), ([], "count_all")]).to_pylist():
                if each["drop"]:
                    totals["drops"][each["task"], each["drop"]] += each["count_all"]
                else:
                    totals["rows"][each["task"]] += each["count_all"]
                    totals["tokens"][each["task"]] += each["tokens_sum"]
        return totals

    @functools.cached_property
    def _places(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """Where each part's rows end, and each row's place in its part's lines."""
        ends, starts, sizes = [0], np.empty(len(self), np.int64), np.empty(len(self), np.int32)
        for table in self._fitting():
            ends.append(ends[-1] + len(table))
            starts[ends[-2] : ends[-1]], sizes[ends[-2] : ends[-1]] = table["start"], table["size"]
        return ends[1:], starts, sizes


def lines_of(part: Location) -> Location:
    return part.at(part.path.removesuffix(".parquet") + ".jsonl")
