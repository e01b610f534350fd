"""For a dry run: a small dataset of tasks that stands in for the real one. It is held in memory."""

import uuid
import weakref
from collections import Counter, defaultdict
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
from fsspec.implementations.memory import MemoryFileSystem
from pyarrow import fs

from datagen.corpus.passages import SPLITS
from datagen.errors import UserError
from workflows.configs import TasksCommand
from workflows.data.dataset import Dataset
from workflows.store.location import Location
from workflows.store.records import DatasetManifest

FEWEST_OF_A_TASK = 20
_ROWS, _PASSAGES = 4000, 150  # it grows until it has both
_PARTS = 4  # that are read of each split


class SampleDataset(Dataset):
    """Some passages with all their rows, or all of a small dataset."""

    def __init__(self, tables: Mapping[str, pa.Table], passages: Mapping[str, float]) -> None:
        """`tables` are rows to choose from, and `passages` counts the real dataset's. Both are by split."""
        memory = fs.PyFileSystem(fs.FSSpecHandler(MemoryFileSystem()))
        self.kind, self.folder = "tasks", Location(memory, f"/sample-{uuid.uuid4().hex}", "memory")
        weakref.finalize(self, self.folder.delete)
        self.passages = passages
        self.read_share = 1.0  # of a corpus, that was made into tasks
        self.scale = dict.fromkeys(SPLITS, 1.0)  # the real passages for each of its own
        counts, parts, kept = Counter[str](), [], _first_passages(tables)
        for split, table in tables.items():
            if rows := table.filter(pc.field("passage_id").isin(kept)):
                parts.append(f"{split}/part-00000.parquet")
                (self.folder / parts[-1]).write_table(rows)
                self.scale[split] = passages[split] / (own := len(rows["passage_id"].unique()))
                counts += Counter(f"{split}_{task}" for task in rows["task"].to_pylist()) + Counter(passages=own)
        self.manifest = DatasetManifest(counts=counts, drops={}, parts=parts)

    @property
    def is_large(self) -> bool:
        return False

    @classmethod
    def of_corpus(cls, config: TasksCommand) -> "SampleDataset":
        from workflows.tasks import preview  # a GPU host may lack its libraries

        found = preview.sample(config)
        if not len(found.table):
            raise UserError("the corpus gives no task; `anaume tasks --preview` says what is dropped")
        ids = {split: [each.passage_id for each in found.passages if each.split == split] for split in SPLITS}
        tables = {
            split: found.table.filter(pc.field("passage_id").isin(pa.array(ids[split], pa.string())))
            for split in SPLITS
        }
        scale = found.all_passages / len(found.passages)
        sample = cls(tables, {split: len(each["passage_id"].unique()) * scale for split, each in tables.items()})
        sample.read_share = 1 / scale
        return sample

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> "SampleDataset":
        parts = {split: dataset.parts(split) for split in SPLITS if split == "train" or dataset.has(split)}
        tables = {split: pa.concat_tables(each.read_table() for each in own[:_PARTS]) for split, own in parts.items()}
        return cls(tables, {split: count_distinct(own, "passage_id") for split, own in parts.items()})


def count_distinct(parts: list[Location], column: str) -> int:
    return sum(len(part.read_table([column])[column].unique()) for part in parts)


def _first_passages(tables: Mapping[str, pa.Table]) -> list[str]:
    """By id, which is a shuffle. A few rows of every task are added, since most passages may have no questions."""
    tasks: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for split, table in tables.items():
        for passage, task in zip(table["passage_id"].to_pylist(), table["task"].to_pylist(), strict=True):
            tasks[passage].append((split, task))
    kept, counts = list[str](), Counter[tuple[str, str]]()
    for passage, own in sorted(tasks.items()):
        if len(kept) < _PASSAGES or counts.total() < _ROWS or any(counts[each] < FEWEST_OF_A_TASK for each in own):
            kept.append(passage)
            counts.update(own)
    return kept
