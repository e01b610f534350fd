"""A dataset's passages, and the set of them that a run trains on. Each function reads one part at a time.

A passage's rank orders them in a way that no method or seed changes, and a set of n is the first n. Training passages
come first, among them those with questions, and then those that serve every m, with both a blank and a continuation.
The rest of the rank is the id, which is a digest and so a shuffle.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datagen.corpus.passages import SPLITS
from datagen.quiz.items import Passage
from datagen.tasks.names import BLANK, CONTINUATION, QUESTION
from workflows.data.dataset import Dataset
from workflows.store.kinds import PASSAGES
from workflows.store.location import Location

Holds = Callable[[pa.Array], np.ndarray]  # a set of passages, as a test of their ranks
RANKED_BY = ("passage_id", "tasks")
_AFTER_EVERY_RANK = str(len(SPLITS))
_GRADES = pa.array(list("210/.-"))  # each sorts before the last
_BEFORE_THE_ID = 2  # characters of a rank


class PassageSet(NamedTuple):
    size: int
    out_of: int  # the training passages
    last: str  # its highest rank

    def holds(self, ranks: pa.Array) -> np.ndarray:
        return np.asarray(pc.less_equal(ranks, self.last))

    @property
    def splits(self) -> tuple[str, ...]:
        return SPLITS if self.last == _AFTER_EVERY_RANK else SPLITS[:1]


def is_of_training(ranks: pa.Array) -> np.ndarray:
    return np.asarray(pc.starts_with(ranks, "0"))


def among(ids: Iterable[str]) -> Holds:
    known = np.sort(np.array(["", *ids], bytes))

    def holds(ranks: pa.Array) -> np.ndarray:
        asked = np.array(_ids(ranks).to_pylist(), bytes)
        return known[np.searchsorted(known, asked, "right") - 1] == asked

    return holds


def ranks_of(passages: pa.Table, split: str = "train") -> pa.Array:
    ids, tasks = (passages[name].combine_chunks() for name in RANKED_BY)

    def given(*kinds: str) -> np.ndarray:
        is_one = pc.is_in(pc.list_flatten(tasks), pa.array(kinds))
        return np.bincount(np.asarray(pc.list_parent_indices(tasks).filter(is_one)), minlength=len(ids))

    grades = _GRADES.take(3 * given(QUESTION) + given(BLANK, CONTINUATION))
    return pc.binary_join_element_wise(str(SPLITS.index(split)), grades, ids, "")


def count(dataset: Dataset, split: str = "train", holds: Holds | None = None) -> int:
    return sum(map(len, _ranks(dataset, split, holds)))


def ranked(
    dataset: Dataset, split: str = "train", most: int | None = None, holds: Holds | None = None, from_end: bool = False
) -> list[str]:
    """The ids of the first `most`."""
    return _ids(first_ranks(dataset, split, most, holds, from_end)).to_pylist()


def first_ranks(
    dataset: Dataset, split: str, most: int | None, holds: Holds | None = None, from_end: bool = False
) -> pa.Array:
    def first(some: list[pa.Array]) -> pa.Array:
        return pa.chunked_array(some, pa.string()).sort("descending" if from_end else "ascending")[:most]

    kept, size = [], 0
    for ranks in _ranks(dataset, split, holds):
        kept.append(ranks)
        size += len(ranks)
        if most is not None and size > 2 * most:
            kept, size = [pa.concat_arrays(first(kept).chunks)] if most else [], most
    return first(kept)


def set_of(dataset: Dataset, size: int) -> PassageSet:
    """The first `size` training passages, or all if there are fewer."""
    size = min(size, every := count(dataset))
    from_end = size > every // 2
    ranks = first_ranks(dataset, "train", every - size + 1 if from_end else size, from_end=from_end)
    return PassageSet(size, every, ranks[-1].as_py() if len(ranks) else "")


def whole_set(dataset: Dataset) -> PassageSet:
    """Every passage, held-out ones too."""
    size = sum(count(dataset, split) for split in SPLITS)
    return PassageSet(size, size, _AFTER_EVERY_RANK)


def read(dataset: Dataset, ids: Collection[str] | None = None) -> Iterator[Passage]:
    """Of both splits."""
    wanted = None if ids is None else pc.field("passage_id").isin(pa.array(list(ids), pa.string()))
    for piece in dataset.pieces():
        if wanted is None or piece.passages(columns=["passage_id"]).filter(wanted):
            table = piece.passages(columns=Passage._fields)
            for row in (table if wanted is None else table.filter(wanted)).to_pylist():
                yield Passage(**row | {"sentence_starts": tuple(row["sentence_starts"])})


def store(folder: Location, ids: Iterable[str] | pa.ChunkedArray) -> None:
    ids = ids if isinstance(ids, pa.ChunkedArray) else pa.array(ids, pa.string())
    (folder / PASSAGES).write_table(pa.table({"passage_id": ids.sort()}))


def store_set(folder: Location, dataset: Dataset, chosen: PassageSet) -> None:
    store(folder, pa.chunked_array(map(_ids, _ranks(dataset, "train", chosen.holds)), pa.string()))


def stored_in(folder: Location) -> list[str] | None:
    return (folder / PASSAGES).read_table()["passage_id"].to_pylist() if (folder / PASSAGES).is_file() else None


def count_stored_in(folder: Location) -> int | None:
    return (folder / PASSAGES).rows() if (folder / PASSAGES).is_file() else None


def _ranks(dataset: Dataset, split: str, holds: Holds | None) -> Iterator[pa.Array]:
    for piece in dataset.pieces():
        ranks = ranks_of(piece.passages(split, RANKED_BY), split)
        yield ranks.filter(holds(ranks)) if holds and len(ranks) else ranks


def _ids(ranks: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(ranks, _BEFORE_THE_ID)
