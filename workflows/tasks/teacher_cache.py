"""A teacher's replies, stored by content in the dataset's folder .teacher/.

Each reply gets a file of its own as it comes, since an object store cannot append. A part's files are then packed into
one. The folder is no result of a run, so --overwrite leaves it, and a staged replacement writes to the same one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from datagen import keyed
from datagen.endpoint import CUT, Reply
from datagen.errors import UserError
from datagen.teacher import prompt
from datagen.teacher.config import TeacherConfig
from workflows.store.location import Location, final_name

_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("key", "passage", "text", "fault")]
    + [(name, pa.int64()) for name in ("prompt_tokens", "tokens")]
)
_NAME = re.compile(r"(reply|replies)-[0-9a-f]+\.parquet")
_THREADS = 16


def folder_of(dataset: Location) -> Location:
    return dataset.at(final_name(dataset.path)) / ".teacher"


class ReplyCache:
    """Only the keys are held in memory. Passages are given by their text."""

    def __init__(self, config: TeacherConfig, dataset: Location, earlier: Sequence[Location] = ()) -> None:
        """The replies of `earlier` datasets are used too. Those that are needed get copied."""
        self._config, self._folder = config, folder_of(dataset)
        files = [file for each in (*earlier, dataset) for file in _files(folder_of(each))]
        with ThreadPoolExecutor(_THREADS) as pool:
            keys = pool.map(lambda file: _column(file, "key"), files)
            self._files = {key: file for file, own in zip(files, keys, strict=True) for key in own}

    def __contains__(self, passage: str) -> bool:
        return self._stored_key(passage) is not None

    def read(self, passages: Iterable[str]) -> dict[str, Reply]:
        """Of those that have one."""
        keys = {key: each for each in passages if (key := self._stored_key(each))}
        return {keys[row["key"]]: Reply(*(row[name] for name in Reply._fields)) for row in self._rows(keys)}

    def add(self, passage: str, reply: Reply) -> None:
        key = self._keys(passage)[reply.fault == CUT]
        row = {"key": key, "passage": keyed.digest(passage), **reply._asdict()}
        self._single(key).write_table(pa.Table.from_pylist([row], _SCHEMA))
        self._files[key] = self._single(key)

    def discard(self, passage: str) -> None:
        """One that has just been added."""
        if key := self._stored_key(passage):
            self._single(key).delete()

    def pack(self, passages: Iterable[str]) -> None:
        """Their replies that lie alone, or in another dataset, go into one file."""
        stored = {key: self._files[key] for key in map(self._stored_key, passages) if key}
        single = {key for key, file in stored.items() if file.path == self._single(key).path}
        if keys := single | {key for key, file in stored.items() if file.parent != self._folder}:
            self._files |= dict.fromkeys(keys, _write(self._folder, self._rows(keys)))
            with ThreadPoolExecutor(_THREADS) as pool:
                list(pool.map(Location.delete, map(self._single, single)))

    def _keys(self, passage: str) -> tuple[str, str]:
        """A whole reply serves any limit of tokens, and a cut one only its own."""
        key = prompt.key_of(self._config.teacher_model or "", passage)
        return key, keyed.digest(key, self._config.teacher_max_tokens)

    def _stored_key(self, passage: str) -> str | None:
        return next((key for key in self._keys(passage) if key in self._files), None)

    def _single(self, key: str) -> Location:
        return self._folder / f"reply-{key}.parquet"

    def _rows(self, keys: Iterable[str]) -> list[dict[str, Any]]:
        wanted = defaultdict(list)
        for key in keys:
            wanted[self._files[key].whole_name].append(key)

        def read(own: list[str]) -> list[dict[str, Any]]:
            return _having(self._files[own[0]].read_table(), "key", set(own))

        with ThreadPoolExecutor(_THREADS) as pool:
            return [row for rows in pool.map(read, wanted.values()) for row in rows]


def prune(dataset: Location) -> None:
    """Keep only the replies about the dataset's own passages, by whichever model."""
    folder, parts = folder_of(dataset), (dataset / "passages").parts()
    own = {keyed.digest(text) for part in parts for text in part.read_table(["text"])["text"].to_pylist()}
    for file in _files(folder):
        passages = _column(file, "passage")
        if passages and own.issuperset(passages):
            continue
        if not own.isdisjoint(passages):
            _write(folder, _having(file.read_table(), "passage", own))
        file.delete()
    folder.delete_files(name for name in folder.files() if name.endswith(".partial"))  # which a kill left
    if not folder.files():
        folder.delete()


def _files(folder: Location) -> list[Location]:
    """Single ones last, so that one which a kill left beside its pack is packed and deleted again."""
    return [folder / name for name in folder.files() if _NAME.fullmatch(name)]


def _column(file: Location, name: str) -> list[str]:
    try:
        return file.read_table([name])[name].to_pylist()
    except UserError:  # damaged, as by a power failure; its passages are asked about again
        return []


def _having(table: pa.Table, column: str, values: set[str]) -> list[dict[str, Any]]:
    return table.filter(pa.array([each in values for each in table[column].to_pylist()], pa.bool_())).to_pylist()


def _write(folder: Location, rows: list[dict[str, Any]]) -> Location:
    rows = sorted(rows, key=lambda row: row["key"])
    file = folder / f"replies-{keyed.digest(*(row['key'] for row in rows))}.parquet"
    file.write_table(pa.Table.from_pylist(rows, _SCHEMA))
    return file
