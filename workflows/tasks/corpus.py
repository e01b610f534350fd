"""From the paths that a user names to the files of a corpus, and from those to shards."""

import fnmatch
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fsspec.utils import glob_translate

from datagen.corpus.config import CorpusConfig
from datagen.corpus.encodings import folded, matches
from datagen.corpus.readers import READERS, has_pieces, is_readable
from datagen.corpus.readers.pieces import Piece
from datagen.errors import UserError
from workflows.runtime.executor import cluster_address
from workflows.store import hub
from workflows.store.fingerprints import of_sources
from workflows.store.kinds import RUN
from workflows.store.location import Location
from workflows.tasks.advice import other_formats
from workflows.terminal import say

if TYPE_CHECKING:
    from datagen.personal.masking import Masker

_SHARD_BYTES = 1 << 20
_PIECE_BYTES = 1 << 23
_MOST_SHARDS = 4096
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX/|(~[^/]*\.tmp|thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
# A folder's own description, and what Hugging Face keeps beside a dataset's rows.
_ABOUT_THE_CORPUS = re.compile(
    r"(^|/)(readme\.md|(state|dataset_(dict|infos?))\.json|cache-\w+\.arrow)$", re.IGNORECASE
)


class CorpusFile(NamedTuple):
    source: str  # the name below the folder that was given, so rows do not depend on where that lay
    size: int
    location: Location
    masker: "Masker | None" = None


class Shard(NamedTuple):
    name: str
    files: list[CorpusFile]
    piece: Piece | None = None  # of its one file
    is_long: bool = False  # a huge file that cannot be read in pieces


class Corpus(NamedTuple):
    files: list[CorpusFile]
    skipped: list[str]
    excluded: int = 0  # files

    @property
    def root(self) -> str:
        """The deepest folder that holds every file, without a slash at either end."""
        return posixpath.commonpath({f"/{posixpath.dirname(file.location.path)}" for file in self.files}).lstrip("/")

    def without(self, patterns: Sequence[str]) -> "Corpus":
        """For --exclude. A pattern may name a file as it is, or by its masked name."""
        files, skipped = self.files, self.skipped
        for pattern in patterns:
            if not any(_is_excluded(file, pattern) for file in self.files) and not any(
                matches(name, pattern) for name in self.skipped
            ):
                say(f"warning: --exclude {pattern} matches no file")
            files = [file for file in files if not _is_excluded(file, pattern)]
            skipped = [name for name in skipped if not matches(name, pattern)]
        if not files:
            raise UserError("the corpus is empty: --exclude leaves out every file")
        return Corpus(files, skipped, len(self.files) + len(self.skipped) - len(files) - len(skipped))

    def fingerprints(self) -> dict[str, str]:
        # One that this user may not read is named later, with the other files' problems.
        files = [file for file in self.files if file.location.scheme or os.access(file.location.path, os.R_OK)]
        marks = of_sources([file.location for file in files])
        return {f"file {file.source}": mark for file, mark in zip(files, marks, strict=True)}

    def by_source(self, lines: Iterable[str], files: Sequence[CorpusFile] = ()) -> list[str]:
        """Messages about its files, or about these, without the folders that they lay in."""
        folders = {str(file.location).removesuffix(file.source) for file in files or self.files}
        anywhere = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        return sorted(re.sub(f"^(cannot read )?(?:{anywhere})", r"\1", line) for line in lines)

    def shards(self, config: CorpusConfig) -> list[Shard]:
        """Runs of small files, and pieces of large ones. They never depend on the number of workers."""
        target = max(_SHARD_BYTES, sum(file.size for file in self.files) // _MOST_SHARDS)
        shards: list[Shard] = []
        size, step = target, max(_PIECE_BYTES, target)
        for file in self.files:
            if file.size <= step:
                if size >= target:
                    shards.append(Shard("", []))
                    size = 0
                shards[-1].files.append(file)
            elif has_pieces(str(file.location), config):
                shards += [Shard("", [file], Piece(number, step)) for number in range(-(-file.size // step))]
            else:
                shards.append(Shard("", [file], is_long=True))
            size += file.size
        return [shard._replace(name=f"{number:05d}") for number, shard in enumerate(shards)]


def find_corpus(paths: Sequence[str]) -> Corpus:
    found = {file.location.path: (file, wanted) for path in sorted(paths) for file, wanted in _expand(path)}
    found = _named_apart(found)
    files = [file for file, wanted in found.values() if wanted and is_readable(file.source)]
    skipped = sorted(file.source for file, wanted in found.values() if not (wanted and is_readable(file.source)))
    if not files:
        if causes := other_formats(skipped):
            raise UserError(f"the corpus is empty: {'; '.join(causes[:3])}")
        seen = f"only {', '.join(skipped[:3])}" if skipped else "no file"
        raise UserError(f"the corpus is empty: {' '.join(paths)} has {seen}; anaume reads {', '.join(READERS)}")
    return Corpus(sorted(files, key=lambda file: file.source), skipped)


def _named_apart(found: dict[str, tuple[CorpusFile, bool]]) -> dict[str, tuple[CorpusFile, bool]]:
    """Files of one name, from several of the given folders, gain as many of their own folders as tell them apart."""
    while True:
        names = Counter(file.source for file, _ in found.values())
        longer = {
            path: (file._replace(source=source), wanted)
            for path, (file, wanted) in found.items()
            if names[file.source] > 1 and (source := _end_of(path, file.source.count("/") + 2)) != file.source
        }
        if not longer:
            return found
        found = found | longer


def _end_of(path: str, names: int) -> str:
    return "/".join(path.strip("/").split("/")[-names:])


def _is_excluded(file: CorpusFile, pattern: str) -> bool:
    """By its name below the folder that was given, or by its path as the shell would complete it."""
    path = file.location.path
    if "://" not in pattern and not pattern.startswith("/"):
        if matches(file.source, pattern) or matches(_end_of(path, file.source.count("/") + 1), pattern):
            return True
        if "/" not in pattern and re.search(r"[*?]", pattern):  # which must not match the folders above the corpus
            return False
    whole = pattern.rpartition("://")[2] if file.location.scheme else os.path.abspath(os.path.expanduser(pattern))
    path, whole = f"{folded(path)}/", folded(whole).rstrip("/").replace("**/", "*")
    return path.startswith(f"{whole}/") or fnmatch.fnmatchcase(path, f"{whole}/*")


def _on_the_hub(path: str) -> Location:
    """hf://datasets/OWNER/NAME, and perhaps a file, folder or glob within it."""
    owner, _, rest = path.removeprefix(hub.PREFIX).partition("/")
    name, _, within = rest.strip("/").partition("/")
    if cluster_address():  # whose workers could not see a download
        root = hub.remote_dataset(f"{hub.PREFIX}{owner}/{name}")
        return root / within if within else root
    patterns = [within, f"{within}/*", within.replace("**/", "")] if within else None
    return Location.of(posixpath.join(hub.download_dataset(f"{hub.PREFIX}{owner}/{name}", patterns), within))


def _expand(path: str) -> Iterator[tuple[CorpusFile, bool]]:
    """Each file, and whether it may be corpus."""
    location = root = _on_the_hub(path) if path.startswith(hub.PREFIX) else Location.of(path)
    if location.is_file():
        yield CorpusFile(location.name, location.info().size, location), True
        return
    pattern = "**"
    if not location.is_folder():
        # The deepest folder that exists is no pattern, even if its name has brackets.
        while not root.is_folder() and root.path != (parent := posixpath.dirname(root.path)) and parent:
            root = root.at(parent)
        pattern = location.path.removeprefix(root.path).lstrip("/")
        if not re.search(r"[*?\[]", pattern):
            raise UserError(f"there is no file or folder {path}")
    if re.search(r"[^/]\*\*|\*\*[^/]", pattern):
        raise UserError(f"in {path}, ** must stand alone between slashes, as in **/*.txt")
    # A pattern that names a folder takes all that is in it.
    is_wanted = re.compile(f"{glob_translate(pattern)}|{glob_translate(pattern + '/**')}").match
    first = pattern.partition("/")[0]
    every = root.files() if re.search(r"[*?\[]", first) else {}  # a missing folder: do not list all beside it
    files = {name: info for name, info in every.items() if is_wanted(name)}
    if not files and root is not location:
        raise UserError(f"no file matches {path}")
    ours = tuple(posixpath.dirname(name) + "/" for name in every if name.endswith(f"/{RUN}") and _is_ours(root / name))
    for name, info in files.items():
        if not name.startswith(ours) and not _HIDDEN.search(name):
            yield CorpusFile(name, info.size, root / name), not _ABOUT_THE_CORPUS.search(name)


def _is_ours(run: Location) -> bool:
    """An earlier output inside the corpus folder is not corpus."""
    return b'"made_by": "anaume"' in run.read_bytes()[:64]
