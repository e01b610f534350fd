"""The three stages of `tasks`. Each part of a stage ends by writing a file that marks it done.

read             a shard of files  -> passages/PART.parquet, keys/PART.parquet, read/SHARD.json
find_duplicates  a range of keys   -> duplicates/RANGE.parquet
make_tasks       a part            -> the dataset's part-PART.parquet, made/PART.json
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import ray

from datagen.benchmarks.overlap import overlapping
from datagen.corpus.duplicates import later_copies
from datagen.corpus.passages import PASSAGE_SCHEMA, SPLITS, Passage, Tally, make_passages
from datagen.corpus.readers import read_records
from datagen.tasks.rows import make_tasks
from workflows.configs import TasksCommand
from workflows.corpus_files import CorpusFile
from workflows.storage import Location

ROWS_A_PART = 20_000  # roughly; bounds a worker's memory and spreads a huge file over the workers
KEYS_A_RANGE = 2_000_000


@dataclass(frozen=True)
class Stages:
    config: TasksCommand
    dataset: Location
    work: Location
    forbidden: ray.ObjectRef | None = None  # the benchmarks' runs of characters, which a node's workers share

    def unread(self, shards: list[list[CorpusFile]]) -> list[tuple[str, list[CorpusFile]]]:
        done = self._names("read")
        return [(name, files) for number, files in enumerate(shards) if (name := f"{number:05d}") not in done]

    def read(self, shard: tuple[str, list[CorpusFile]]) -> None:
        name, files = shard
        tally = Tally()
        passages = self._passages(files, tally)
        size = max(ROWS_A_PART // self.config.draws, 1)
        for number in itertools.count():
            chunk = list(itertools.islice(passages, size))
            if not chunk:
                break
            part = f"{name}-{number:05d}"
            table = pa.table(list(zip(*chunk, strict=True)), schema=PASSAGE_SCHEMA)
            (self.work / f"passages/{part}.parquet").write_table(table)
            keys = pa.table({"passage_id": table["passage_id"], "part": [part] * len(chunk), "row": range(len(chunk))})
            # Sorted, in small groups, so that the search of a range reads little else.
            (self.work / f"keys/{part}.parquet").write_table(keys.sort_by("passage_id"), row_group_size=1024)
            tally.counts["passages_with_duplicates"] += len(chunk)
        self._save(f"read/{name}.json", tally)

    def unsearched(self) -> list[tuple[int, int]]:
        ranges = math.ceil(self.tally().counts["passages_with_duplicates"] / KEYS_A_RANGE)
        done = self._names("duplicates")
        return [(number, ranges) for number in range(ranges) if f"{number:05d}" not in done]

    def find_duplicates(self, key_range: tuple[int, int]) -> None:
        number, ranges = key_range
        low, high = (f"{edge * 16**8 // ranges:08x}" if edge < ranges else "g" for edge in (number, number + 1))
        keys = self._scan("keys", (pc.field("passage_id") >= low) & (pc.field("passage_id") < high))
        copies = later_copies(keys.sort_by([("part", "ascending"), ("row", "ascending")]))
        (self.work / f"duplicates/{number:05d}.parquet").write_table(copies.select(["part", "row"]))

    def unmade(self) -> list[str]:
        return sorted(self._names("passages") - self._names("made"))

    def make_tasks(self, part: str) -> None:
        table = (self.work / f"passages/{part}.parquet").read_table()
        copies = self._scan("duplicates", pc.field("part") == part)["row"].to_numpy()
        table = table.filter(~np.isin(np.arange(len(table)), copies))
        tally = Tally()
        tally.drops["duplicate_passage"] += len(copies)
        if self.forbidden is not None:
            shared = overlapping(table["text"].to_pylist(), ray.get(self.forbidden), self.config.overlap_chars)
            tally.drops["benchmark_overlap"] += int(shared.sum())
            table = table.filter(~shared)
        for split in SPLITS:
            passages = [Passage(**row) for row in table.filter(pc.field("split") == split).to_pylist()]
            if rows := make_tasks(passages, self.config, tally):  # `datasets` refuses an empty file
                (self.dataset / f"{split}/part-{part}.parquet").write_table(rows)
        self._save(f"made/{part}.json", tally)

    def tally(self) -> Tally:
        files = [self.work / f"{stage}/{name}.json" for stage in ("read", "made") for name in self._names(stage)]
        total = Tally()
        with ThreadPoolExecutor(16) as pool:
            for saved in pool.map(Location.read_json, files):
                total.add(Tally(Counter(saved["counts"]), +Counter(saved["drops"])))
        return total

    def _passages(self, files: list[CorpusFile], tally: Tally) -> Iterator[Passage]:
        for file in files:
            with file.location.open() as stream:
                for record in read_records(stream, str(file.location), self.config):
                    yield from make_passages(record, file.source, self.config, tally)

    def _names(self, stage: str) -> set[str]:
        return {name.partition(".")[0] for name in (self.work / stage).files() if not name.startswith(".")}

    def _scan(self, stage: str, condition: pc.Expression) -> pa.Table:
        folder = self.work / stage
        return pyarrow.dataset.dataset(folder.path, filesystem=folder.filesystem).to_table(filter=condition)

    def _save(self, name: str, tally: Tally) -> None:
        (self.work / name).write_json({"counts": tally.counts, "drops": tally.drops})
