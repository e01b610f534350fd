"""Reading a finished dataset."""

import functools
import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from datagen import keyed
from datagen.errors import UserError
from datagen.problems.schema import SUDOKU
from datagen.tasks.schema import PASSAGES_SCHEMA
from workflows.store import migration
from workflows.store.fingerprints import Fingerprint
from workflows.store.folders import read_manifest
from workflows.store.location import Location
from workflows.store.records import DatasetManifest, ProblemsManifest, TasksManifest
from workflows.terminal import say

BLANKS, _PASSAGES = "blanks", "passages"
TRAINABLE = ("tasks", "problems")
DATASETS = (*TRAINABLE, "rankings")
LARGE_ROWS = 50_000
_FIRST_ROUND = 1024


class Piece(NamedTuple):
    """The files of a dataset that come from one run of passages."""

    name: str
    rows: dict[str, Location]  # by split
    stored_passages: Location | None
    edited: frozenset[str]  # the dataset's folders in which the user has changed a file

    def passages(self, split: str | None = None, columns: Sequence[str] = PASSAGES_SCHEMA.names) -> pa.Table:
        if self.stored_passages:
            table = self.stored_passages.read_table(list({*columns, "passage_id", "split", "tasks"}))
            table = table.filter(pc.field("split") == split) if split else table
            table = self._not_withdrawn(table) if self.edited - {_PASSAGES} else table
            return table.select(columns).cast(pa.schema(map(PASSAGES_SCHEMA.field, columns)))
        read, tables = list({*columns, "passage_id", "task"}), [PASSAGES_SCHEMA.empty_table()]
        own = {each: part for each, part in self.rows.items() if split in (None, each)}
        tables += [migration.passages(part.read_table(read, if_present=True), each) for each, part in own.items()]
        return pa.concat_tables(tables).select(columns)

    def _not_withdrawn(self, passages: pa.Table) -> pa.Table:
        """A passage goes with its rows. One that had none stays only if the user has seen to passages/ too."""
        ids = [
            each for part in self.rows.values() for each in part.read_table(["passage_id"])["passage_id"].to_pylist()
        ]
        has_rows = pc.field("passage_id").isin(pa.array(ids, pa.string()))
        had_none = pc.list_value_length(pc.field("tasks")) == 0
        return passages.filter(has_rows | had_none if _PASSAGES in self.edited else has_rows)


class Dataset:
    def __init__(self, path: str | Location, kinds: Sequence[str] = ("tasks",)) -> None:
        self.folder = Location.of(path) if isinstance(path, str) else path
        self.manifest = read_manifest(self.folder, DatasetManifest, *kinds)
        self.kind = self.manifest.kind

    @functools.cached_property
    def fingerprint(self) -> Fingerprint:
        present = self.folder.files()
        found = Fingerprint.of(self.folder, (name for name in self._covered if name in present))
        if self._passage_parts and (edited := self._edited(found)) and _PASSAGES not in edited:
            say(
                f"warning: rows of {self.folder} were edited and its passages/ was not, so passages without a row are "
                "left out; remove the same records there"
            )
        return found

    def _edited(self, now: Fingerprint) -> frozenset[str]:
        written = {name: self.manifest.digests[name] for name in self._covered & self.manifest.digests.keys()}
        return frozenset(name.partition("/")[0] for name in written if now.files.get(name) != written[name])

    @property
    def is_large(self) -> bool:
        """Then only workers look through it, and a short run tokenizes a sample."""
        counted, counts = ("train", "validation", "test", "states"), self.manifest.counts
        return sum(counts[name] for name in counts if name.partition("_")[0] in counted) > LARGE_ROWS

    @property
    def subject(self) -> str:
        """Such as gsm8k or sudoku."""
        return self.manifest.problem if isinstance(self.manifest, ProblemsManifest) else BLANKS

    @property
    def _passage_parts(self) -> list[str]:
        return self.manifest.passage_parts if isinstance(self.manifest, TasksManifest) else []

    @property
    def _covered(self) -> list[str]:
        """The files that make its fingerprint."""
        return [*self.manifest.parts, *self._passage_parts]

    def pieces(self) -> list["Piece"]:
        """The files that it has, with those of one name together."""
        files: dict[str, dict[str, Location]] = {}
        for name in self.fingerprint.files:
            folder, _, part = name.partition("/")
            files.setdefault(part, {})[folder] = self.folder / name
        stored, edited = (
            {part: each.pop(_PASSAGES, None) for part, each in files.items()},
            self._edited(self.fingerprint),
        )
        # A part of passages/ that is gone takes its rows along. Only if all are gone do the rows stand in for them.
        has_any = any(stored.values())
        return [Piece(part, files[part], stored[part], edited) for part in sorted(files) if stored[part] or not has_any]

    @property
    def fills_in_place(self) -> bool:
        return self.subject in (BLANKS, SUDOKU)

    def held_out_split(self) -> str:
        return "test" if self.has("test") else "validation"

    def choosing_split(self) -> str:
        """What a sweep compares its trials on."""
        return "test" if self.has("test") and not self.has("validation") else "validation"

    def has(self, split: str) -> bool:
        return any(name.startswith(f"{split}/") for name in self.manifest.parts)

    def parts(self, split: str) -> list[Location]:
        if not self.has(split):
            mend = "; make it with more text or another --validation-share" if split != "test" else ""
            mend = f"; rank again with --split {split}" if self.kind == "rankings" else mend
            raise UserError(f"{self.folder} has no {split} rows{mend}")
        present = (self.folder / split).files()
        names = [name.removeprefix(f"{split}/") for name in self.manifest.parts if name.startswith(f"{split}/")]
        if lost := [name for name in names if name not in present]:
            raise UserError(f"{self.folder} has lost {split}/{lost[0]}; copy it whole, or make it again")
        return [self.folder / split / name for name in names]

    def training_texts(self, *columns: str) -> Iterator[str]:
        for part in self.parts("train"):
            for column in part.read_table(list(columns)).columns:
                yield from column.to_pylist()


def shuffled_rows(parts: list[Location], seed: int, task: str | None = None) -> Iterator[dict[str, Any]]:
    """Rows in an order that depends on the seed and their ids alone. A passage's later draws come last."""

    def keys() -> Iterator[tuple[int, str, int, int]]:
        for number, part in enumerate(parts):
            table = part.read_table(["id", "draw", "task"], if_present=True)
            for at, row in enumerate(table.to_pylist()):
                if not task or row.get("task", task) == task:
                    yield row.get("draw", 0), keyed.digest(seed, "sample", row["id"]), number, at

    # Most callers want a few, so the parts are looked through again when a caller wants more.
    most, last = _FIRST_ROUND, (-1, "", 0, 0)
    while True:
        chosen = heapq.nsmallest(most, filter(last.__lt__, keys()))
        rows: dict[tuple[int, int], dict[str, Any]] = {}
        for number, places in itertools.groupby(sorted(key[2:] for key in chosen), key=lambda place: place[0]):
            wanted = list(places)
            rows |= zip(wanted, parts[number].read_table().take([at for _, at in wanted]).to_pylist(), strict=True)
        yield from (rows[key[2:]] for key in chosen)
        if len(chosen) < most:
            return
        most, last = 8 * most, chosen[-1]
