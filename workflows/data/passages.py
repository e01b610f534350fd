"""A dataset's passages, and the set of them that a run trains on."""

from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from datagen.quiz.items import Passage
from datagen.tasks.names import BLANK, CONTINUATION
from workflows.data.dataset import Dataset
from workflows.store.kinds import PASSAGES
from workflows.store.location import Location


def ranked(dataset: Dataset, split: str = "train") -> list[str]:
    """The passages' ids, in an order that no method or seed changes. A set of n is the first n.

    Ids are digests, so their order is a shuffle. Passages that serve every m, with both tasks, come first.
    """
    if not dataset.has(split):
        return []
    rows = pa.concat_tables(part.read_table(["passage_id", "task"]) for part in dataset.parts(split))
    rows = rows.append_column(
        "mixed", pc.if_else(pc.is_in(rows["task"], pa.array([BLANK, CONTINUATION])), rows["task"], None)
    )
    tasks = rows.group_by("passage_id").aggregate([("mixed", "count_distinct")])
    return tasks.sort_by([("mixed_count_distinct", "descending"), ("passage_id", "ascending")])[
        "passage_id"
    ].to_pylist()


def read(dataset: Dataset, ids: Collection[str] | None = None) -> Iterator[Passage]:
    """Of both splits, each once."""
    for split in filter(dataset.has, ("train", "validation")):
        for part in dataset.parts(split):
            table = part.read_table(list(Passage._fields))
            table = (
                table if ids is None else table.filter(pc.is_in(table["passage_id"], pa.array(list(ids), pa.string())))
            )
            yield from {row["passage_id"]: Passage(**row) for row in table.to_pylist()}.values()


def store(folder: Location, ids: Iterable[str]) -> None:
    (folder / PASSAGES).write_table(pa.table({"passage_id": pa.array(sorted(ids), pa.string())}))


def stored_in(folder: Location) -> list[str] | None:
    return (folder / PASSAGES).read_table()["passage_id"].to_pylist() if (folder / PASSAGES).is_file() else None
