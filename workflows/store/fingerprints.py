"""An input is identified by all its content. Much text is hashed once, by workers, and its digest remembered."""

import contextlib
import contextvars
import functools
import math
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from datagen import keyed
from workflows.store import hub
from workflows.store.location import Location

T = TypeVar("T")
Collect = Callable[[Sequence[Callable[[], list[str]]]], list[list[str]]]
_collect = contextvars.ContextVar[Collect | None]("collect", default=None)
BYTES_A_CALL = 1 << 28
_DIGEST_CHARS = 24
_REMEMBERED_BYTES = 1 << 20  # less is hashed as quickly as it is looked up
_SETTLED_NS = 2 * 10**9  # within one tick of its clock, a file can change again and keep its date


@dataclass(frozen=True)
class Fingerprint:
    value: str
    files: Mapping[str, str] = field(default_factory=dict)  # their digests, by which a change is named
    folder: Location | None = field(default=None, compare=False)  # where they lie

    @classmethod
    def of(cls, folder: Location, names: Iterable[str]) -> "Fingerprint":
        files = digests(folder, names)
        return cls(keyed.digest(*sorted(files.items())), files, folder)

    def change(self, what: str, stored_files: Mapping[str, str] | None) -> str:
        """In words, for an input that does not match."""
        changes = differences(stored_files, self.files) if stored_files and self.files else []
        if not changes:
            return f"{what} differs"
        return f"{what}'s {changes[0]}" + f", with {len(changes) - 1:,} more" * (len(changes) > 1)


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {'is new' if name not in before else 'is gone' if name not in now else 'differs'}"
        for name in sorted(before.keys() | now.keys())
        if before.get(name) != now.get(name)
    ]


@contextlib.contextmanager
def hashing_by(collect: Collect) -> Iterator[None]:
    """Within this, what is too much to hash in this process goes to `collect`."""
    token = _collect.set(collect)
    try:
        yield
    finally:
        _collect.reset(token)


def digests(folder: Location, names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    return dict(zip(names, _digests([folder / name for name in names]), strict=True))


def digest(file: Location) -> str:
    return _digests([file])[0]


def of_sources(files: Sequence[Location]) -> list[str]:
    """Of a corpus, which can be far too large to download: every write to an object store gives a new date."""
    hashed = iter(_digests([file for file in files if not file.scheme]))
    marks = iter(_each(_mark, [file for file in files if file.scheme]))
    return [next(marks if file.scheme else hashed) for file in files]


def of_source(file: Location) -> str:
    return of_sources([file])[0]


def _mark(file: Location) -> str:
    if file.scheme == hub.SCHEME:
        return hub.digest(file)
    info = file.info()
    return keyed.digest(info.size, info.mtime_ns)


class _Stamp(NamedTuple):
    size: int
    note: str  # differs once the file has changed
    is_settled: bool


def _stamp(file: Location) -> _Stamp:
    info = file.info()
    stamp, changed = [file.whole_name, info.size, info.mtime_ns], info.mtime_ns or 0
    if info.is_file and not file.scheme:
        status = os.stat(file.path)  # cp -p and rsync keep a file's date, but nothing keeps its ctime
        stamp, changed = [*stamp, status.st_ino, status.st_ctime_ns], status.st_ctime_ns
    return _Stamp(info.size or 0, keyed.digest(*stamp), time.time_ns() - changed > _SETTLED_NS)


def _digests(files: Sequence[Location]) -> list[str]:
    """Each large file has a memo of its own, and the small ones have one together."""
    stamps = _each(_stamp, files)
    groups = [[at] for at, each in enumerate(stamps) if each.size >= _REMEMBERED_BYTES]
    groups += [[at for at, each in enumerate(stamps) if each.size < _REMEMBERED_BYTES]]
    found: dict[int, str] = {}
    memos = []
    for group in groups:
        if sum(stamps[at].size for at in group) >= _REMEMBERED_BYTES:
            memo = _memory() / (
                stamps[group[0]].note if len(group) == 1 else keyed.digest(*(stamps[at].note for at in group))
            )
            with contextlib.suppress(OSError):
                if len(known := memo.read_text("ascii")) == _DIGEST_CHARS * len(group):  # not one that is half written
                    found |= zip(group, re.findall("." * _DIGEST_CHARS, known), strict=True)
                    continue
            memos += [(memo, group)] if all(stamps[at].is_settled for at in group) else []
    unknown = [at for at in range(len(files)) if at not in found]
    found |= zip(unknown, _hashed([files[at] for at in unknown], sum(stamps[at].size for at in unknown)), strict=True)
    for memo, group in memos:
        with contextlib.suppress(OSError):  # without a cache, it is only slower
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text("".join(found[at] for at in group), "ascii")
    return [found[at] for at in range(len(files))]


def _hashed(files: Sequence[Location], size: int) -> list[str]:
    if size <= BYTES_A_CALL or not (collect := _collect.get()):
        return _each(Location.digest, files)
    step = math.ceil(len(files) * BYTES_A_CALL / size)
    calls = [functools.partial(_each, _if_seen, files[at : at + step]) for at in range(0, len(files), step)]
    found = (each for some in collect(calls) for each in some)
    return [each or file.digest() for each, file in zip(found, files, strict=True)]


def _if_seen(file: Location) -> str:
    """Nothing for a file that only the head has. A command whose workers need it refuses it later, with the mend."""
    return file.digest() if file.is_file() else ""


def _each(work: Callable[[Location], T], files: Sequence[Location]) -> list[T]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, files))


def _memory() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "anaume", "digests")
