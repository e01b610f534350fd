"""An input is identified by all its content. A large file is hashed once, and its digest remembered."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from datagen import keyed
from workflows.store.location import Location

_REMEMBERED_BYTES = 1 << 20  # a smaller file is hashed as quickly as it is looked up
_SETTLED_NS = 2 * 10**9  # within one tick of its clock, a file can change again and keep its date


@dataclass(frozen=True)
class Fingerprint:
    value: str
    files: Mapping[str, str] = field(default_factory=dict)  # their digests, by which a change is named
    # What anaume stored for this input when it did not yet hash all of it. Such folders must still open.
    earlier: Callable[[], Iterable[str]] = tuple

    @classmethod
    def of(cls, folder: Location, names: Iterable[str], earlier: Callable[[], Iterable[str]]) -> "Fingerprint":
        files = digests(folder, names)
        return cls(keyed.digest(*sorted(files.items())), files, earlier)

    def matches(self, stored: str | None) -> bool:
        return stored == self.value or stored in set(self.earlier())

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


def digests(folder: Location, names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    with ThreadPoolExecutor(8) as pool:
        return dict(zip(names, pool.map(digest, (folder / name for name in names)), strict=True))


def of_source(file: Location) -> str:
    """Of a corpus, which can be far too large to download: every write to an object store gives a new date."""
    if file.scheme:
        info = file.info()
        return keyed.digest(info.size, info.mtime_ns)
    return digest(file)


def digest(file: Location) -> str:
    info = file.info()
    if not info.is_file or info.size < _REMEMBERED_BYTES:
        return file.digest()
    stamp, changed = (file.whole_name, info.size, info.mtime_ns), info.mtime_ns
    note = keyed.digest(*stamp)
    if not file.scheme:
        status = os.stat(file.path)  # cp -p and rsync keep a file's date, but nothing keeps its ctime
        note, changed = keyed.digest(*stamp, status.st_ino, status.st_ctime_ns), status.st_ctime_ns
    memo = _memory() / note
    with contextlib.suppress(OSError):
        if len(known := memo.read_text("ascii")) == len(note):  # not one that is half written
            return known
    is_settled = time.time_ns() - changed > _SETTLED_NS
    found = file.digest()
    if is_settled:
        with contextlib.suppress(OSError):  # without a cache, it is only slower
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(found, "ascii")
    return found


def _memory() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "anaume", "digests")
