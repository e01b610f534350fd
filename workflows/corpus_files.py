"""From the paths that a user names to the files of a corpus, and from those to shards."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fsspec.utils import glob_translate

from datagen.corpus.readers import READERS, is_readable
from datagen.errors import UserError
from workflows.outputs import RUN
from workflows.storage import Location

_SHARD_BYTES = 1 << 20
_MOST_SHARDS = 4096


class CorpusFile(NamedTuple):
    source: str  # the name below the folder that was given, so rows do not depend on where that lay
    fingerprint: str
    size: int
    location: Location


class Corpus(NamedTuple):
    files: list[CorpusFile]
    skipped: list[str]

    def fingerprints(self) -> dict[str, str]:
        by_name: dict[str, list[str]] = {}
        for file in self.files:
            by_name.setdefault(f"file {file.source}", []).append(file.fingerprint)
        return {name: " ".join(each) for name, each in by_name.items()}

    def shards(self) -> list[list[CorpusFile]]:
        """Runs of files. They depend on the corpus alone, never on the number of workers."""
        target = max(_SHARD_BYTES, sum(file.size for file in self.files) // _MOST_SHARDS)
        shards: list[list[CorpusFile]] = []
        size = target
        for file in self.files:
            if size >= target:
                shards.append([])
                size = 0
            shards[-1].append(file)
            size += file.size
        return shards


def find_corpus(paths: Sequence[str]) -> Corpus:
    found = {location.path: (name, size, location) for path in sorted(paths) for name, size, location in _expand(path)}
    readable = [each for each in found.values() if is_readable(each[0])]
    skipped = sorted(name for name, _, _ in found.values() if not is_readable(name))
    if not readable:
        seen = f"only {', '.join(skipped[:3])}" if skipped else "no file"
        raise UserError(f"the corpus is empty: {' '.join(paths)} has {seen}; anaume reads {', '.join(READERS)}")
    with ThreadPoolExecutor(8) as pool:
        fingerprints = pool.map(Location.fingerprint, (location for _, _, location in readable))
        files = [
            CorpusFile(name, mark, size, at) for (name, size, at), mark in zip(readable, fingerprints, strict=True)
        ]
    return Corpus(sorted(files, key=lambda file: file[:2]), skipped)


def _expand(path: str) -> Iterator[tuple[str, int, Location]]:
    location = root = Location.of(path)
    if location.is_file():
        yield location.name, location.info().size, location
        return
    pattern = "**"
    if not location.is_folder():
        wildcard = re.search(r"[^/]*[*?\[]", location.path)
        if not wildcard:
            raise UserError(f"there is no file or folder {path}")
        root, pattern = location.at(location.path[: wildcard.start() - 1] or "/"), location.path[wildcard.start() :]
    if re.search(r"[^/]\*\*|\*\*[^/]", pattern):
        raise UserError(f"in {path}, ** must stand alone between slashes, as in **/*.txt")
    # A pattern that names a folder takes all that is in it.
    matches = re.compile(f"{glob_translate(pattern)}|{glob_translate(pattern + '/**')}").match
    every = root.files()
    files = {name: info for name, info in every.items() if matches(name)}
    if not files and root is not location:
        raise UserError(f"no file matches {path}")
    ours = tuple(posixpath.dirname(name) + "/" for name in every if name.endswith(f"/{RUN}") and _is_ours(root / name))
    for name, info in files.items():
        if not name.startswith(ours) and not re.search(r"(^|/)(\.|__MACOSX/)", name):
            yield name, info.size, root / name


def _is_ours(run: Location) -> bool:
    """An earlier output inside the corpus folder is not corpus."""
    return b'"made_by": "anaume"' in run.read_bytes()[:64]
