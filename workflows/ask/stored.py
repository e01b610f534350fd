"""A dataset's index. It is made at the first question, and stored under the fingerprint of the dataset's files.

So an edited dataset never meets its old index, which is then deleted. Text always comes from the dataset itself.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pyarrow as pa

from datagen import keyed
from datagen.answering import retrieval
from datagen.answering.ranking import Index, Passage
from datagen.answering.retrieval import Retriever
from datagen.errors import UserError
from workflows.data.dataset import Dataset
from workflows.store.folders import run_of
from workflows.store.kinds import INDEX
from workflows.store.location import Location


def dataset_of(path: str) -> Dataset:
    """The folder itself, or the dataset that a sweep or another run made or was given."""
    folder = Location.of(path)
    if not (run := run_of(folder)) or run.kind == "tasks":
        return Dataset(folder)
    if run_of(folder / "tasks"):
        return Dataset(folder / "tasks")
    if not (data := run.config.get("data")):
        return Dataset(folder)  # which refuses it by its kind
    if not Location.of(data).is_folder():
        raise UserError(f"{folder} was made from the dataset {data}, which is not there now; name that dataset")
    dataset = Dataset(data)
    if run.inputs.get("the dataset") not in (None, dataset.fingerprint.value):
        raise UserError(f"the dataset {data} has changed since {folder} was made from it; name that dataset itself")
    return dataset


def index_of(dataset: Dataset, stores: bool = True) -> Index:
    parts = [piece.passages(columns=Passage._fields) for piece in dataset.pieces()]
    if not sum(map(len, parts)):
        raise UserError(f"{dataset.folder} has no passages; make it again with `anaume tasks`")
    table = pa.concat_tables(parts)

    def passage_at(at: int) -> Passage:
        [row] = table.slice(at, 1).to_pylist()
        return Passage(**row | {"sentence_starts": tuple(row["sentence_starts"] or ())})

    folder = _home(dataset.folder) / keyed.digest(dataset.fingerprint.value, retrieval.VERSION)
    with contextlib.suppress(OSError, ValueError, EOFError):  # not made yet, or damaged
        return Index(Retriever.load(folder), passage_at)
    retriever = Retriever.of(table["text"].to_pylist())
    if stores:
        with contextlib.suppress(OSError):  # unstored, it is only slower
            _store(retriever, folder)
    return Index(retriever, passage_at)


def _home(dataset: Location) -> Path:
    """Within the dataset, or for one at a URI or that cannot be written to, in this machine's cache."""
    if not dataset.scheme:
        own = Path(dataset.path, INDEX)
        if os.access(own if own.exists() else own.parent, os.W_OK):
            return own
    from huggingface_hub import constants  # slow, and most runs never need it

    return Path(constants.HF_ASSETS_CACHE, "anaume", "indexes", keyed.digest(dataset.whole_name))


def _store(retriever: Retriever, folder: Path) -> None:
    """It appears whole or not at all, and takes the place of all earlier ones."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for old in folder.parent.iterdir():
        shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        retriever.save(Path(scratch, "new"))
        Path(scratch, "new").rename(folder)
