"""--previous: which files, passages and amounts are new, changed or gone since an earlier dataset.

What is gone may have been withdrawn, so its text is only counted.
"""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from datagen.corpus.changes import COUNTS, MOST_SHOWN, Changes, Text, compare, summary
from datagen.corpus.document import file_of
from datagen.corpus.editions import marks
from datagen.corpus.editions.profiles import Profiler
from datagen.errors import UserError
from workflows import runtime
from workflows.configs import TasksCommand
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import TasksManifest

MOST_COMPARED = 100_000  # passages of each dataset that the other lacks; any more are counted as new or gone
_MOST_SAID = 20
_MAY_IDENTIFY = re.compile(r"\d")


class Since(NamedTuple):
    counts: dict[str, int]  # for the manifest
    files: dict[str, list[str]]  # by state
    changes: Changes

    @property
    def stored_files(self) -> dict[str, list[str]]:
        """For the report. A file that is gone may have been one person's, and named after them or their number."""
        from datagen.personal.masking import Masker

        def is_safe(name: str) -> bool:
            stem = posixpath.splitext(name)[0]
            return not _MAY_IDENTIFY.search("".join(marks.of_name(stem)[0])) and Masker().path(stem) == stem

        files = {state: names[:MOST_SHOWN] for state, names in self.files.items()}
        return files | {"gone": [name for name in files["gone"] if "〔" not in name and is_safe(name)]}

    def lines(self, samples: bool) -> Iterator[str]:
        """For the terminal."""
        yield f"since --previous: {summary(self.counts)}"
        for state, names in self.files.items():
            if names:
                more = f" and {len(names) - _MOST_SAID:,} more" if len(names) > _MOST_SAID else ""
                yield f"  {state}: {', '.join(names[:_MOST_SAID])}{more}"
        for each in self.changes.amounts[:_MOST_SAID] if samples else ():
            yield f"  {', '.join(' → '.join(pair) for pair in each['values'])} in {each['source']}: {each['text']}"
        if self.counts["passages_gone"] or self.counts["passages_changed"]:
            yield "  an adapter that was trained on the earlier dataset has what changed or went; train it again"


class Previous(NamedTuple):
    folder: Location
    manifest: TasksManifest
    files: dict[str, str | None]  # the fingerprint of each

    @classmethod
    def find(cls, path: str | None) -> "Previous | None":
        """A dataset, or a sweep that made one."""
        if not path:
            return None
        folder = Location.of(path)
        try:
            folder = folder / "tasks" if folders.run_of(folder / "tasks") else folder
            manifest, run = folders.read_manifest(folder, TasksManifest), folders.run_of(folder)
        except UserError as error:
            raise UserError(f"--previous: {error}") from None
        present = folder.files()
        if lost := [name for name in manifest.passage_parts or manifest.parts if name not in present]:
            raise UserError(f"--previous: {folder} has lost {lost[0]}, so it cannot be compared")
        return cls(folder, manifest, files_among(run.inputs if run else {}))

    def since(self, config: TasksCommand, output: Output, manifest: TasksManifest) -> Since:
        """What the dataset in `output` has changed. Large datasets are compared on a worker."""
        inputs = {name: each.value for name, each in output.inputs.items()}
        is_large = self.manifest.counts["passages"] + manifest.counts["passages"] > MOST_COMPARED
        return runtime.planned(functools.partial(self._compare, output.folder, manifest, inputs), is_large, config)

    def _compare(self, dataset: Location, manifest: TasksManifest, inputs: Mapping[str, Any]) -> Since:
        """It holds 8 bytes for each passage, and the text only of those that differ."""
        old, new = Passages.of(self.folder, self.manifest), Passages.of(dataset, manifest)
        files, renamed = files_among(inputs), {each["old"]: each["new"] for each in manifest.editions}
        only_old, only_new = np.setdiff1d(old.ids, new.ids), np.setdiff1d(new.ids, old.ids)
        documents: dict[str, tuple[list[Text], list[Text]]] = {}
        for side, (passages, ids) in enumerate(((old, only_old), (new, only_new))):
            for text in passages.texts(ids[:MOST_COMPARED]):
                documents.setdefault(_document(renamed.get(text.source, text.source)), ([], []))[side].append(text)
        changes, emptied, continued = Changes(), set(), set()
        for _, (before, after) in sorted(documents.items()):
            found, gone = compare(before, after)
            changes.add(found)
            emptied |= {each.doc_id for each in gone}
            continued |= {each.doc_id for each in set(before) - set(gone)}
        changes.counts.update(passages_gone=len(only_old[MOST_COMPARED:]), passages_new=len(only_new[MOST_COMPARED:]))
        by_state = {
            "new": sorted(files.keys() - self.files.keys()),
            "changed": sorted(name for name in files if self.files.get(name) not in (None, files[name])),
            "gone": sorted(self.files.keys() - files.keys()),
        }
        counts = changes.counts + Counter({f"files_{state}": len(names) for state, names in by_state.items()})
        totals = {name: counts[name] for name in COUNTS}
        withdrawn = old.without_passages(emptied - continued, only_old)
        return Since(totals | {"records_withdrawn": len(withdrawn)}, by_state, changes)


class Passages:
    """Those of a stored dataset. One of format 1 has them only in its rows."""

    def __init__(self, parts: list[Location]) -> None:
        self._parts = parts

    @classmethod
    def of(cls, folder: Location, manifest: TasksManifest) -> "Passages":
        return cls([folder / name for name in manifest.passage_parts or manifest.parts])

    @functools.cached_property
    def ids(self) -> np.ndarray:
        return np.unique(np.concatenate([_ids(part.read_table(["passage_id"])) for part in self._parts]))

    def texts(self, ids: np.ndarray) -> list[Text]:
        found = {}
        for part in self._parts if len(ids) else ():
            table = part.read_table(["passage_id", "source", "doc_id", "text", "sentence_starts"], if_present=True)
            for row in table.filter(np.isin(_ids(table), ids)).to_pylist():
                start = (row.get("sentence_starts") or [0])[0]
                found[row["passage_id"]] = Text(file_of(row["source"]), row["doc_id"], row["text"], start)
        return list(found.values())

    def without_passages(self, doc_ids: set[str], gone: np.ndarray) -> set[str]:
        """Those of the records that have no passage but these."""
        for part in self._parts if doc_ids else ():
            table = part.read_table(["passage_id", "doc_id"])
            doc_ids = doc_ids.difference(table.filter(~np.isin(_ids(table), gone))["doc_id"].to_pylist())
        return doc_ids


def _ids(table: pa.Table) -> np.ndarray:
    return np.array([int(each[:16], 16) for each in table["passage_id"].to_pylist()], np.uint64)


def files_among(inputs: Mapping[str, Any]) -> dict[str, str | None]:
    return {name.removeprefix("file "): each for name, each in inputs.items() if name.startswith("file ")}


@functools.lru_cache(1 << 12)
def _document(source: str) -> str:
    """The same for a file and for its next edition under another name, but not for two months' minutes."""
    if Profiler().profile(source, source).kind == "record":
        return source
    return "".join(marks.of_name(posixpath.splitext(source)[0].replace("/", "\n"))[0])
