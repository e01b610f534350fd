"""Which of a folder's files anaume wrote. They are all that --overwrite may delete."""

import posixpath
import re
from collections.abc import Collection

from workflows.store import folders, integrity
from workflows.store.kinds import CHECKPOINT, MANIFEST, NESTED, NOT_RESULTS, RESULTS
from workflows.store.location import STAGING, Location
from workflows.store.records import RunRecord


def holds_work(run: RunRecord, names: Collection[str]) -> bool:
    """Whether the folder has a result or a checkpoint."""
    is_work = re.compile(rf"{RESULTS[run.kind]}|(.*/)?{CHECKPOINT}|{re.escape(MANIFEST)}").fullmatch
    return any(is_work(name) for name in names if not name.startswith(STAGING))


def ours(folder: Location, run: RunRecord, names: Collection[str]) -> list[str]:
    is_named_so = re.compile(f"{RESULTS[run.kind]}|{NOT_RESULTS}").fullmatch
    by_run: dict[str, list[str]] = {}
    for name in (name for name in names if is_named_so(name) and not name.startswith(STAGING)):
        inner = re.split(f"^{NESTED}", name)[1] or ""
        by_run.setdefault(inner, []).append(name.removeprefix(inner))
    found = [inner + name for inner, own in by_run.items() for name in _of_one_run(folder, inner.rstrip("/"), own)]
    within = {each for each in set(map(posixpath.dirname, found)) if folder.holds(folder / each)}  # not behind a link
    return [name for name in found if posixpath.dirname(name) in within]


def _of_one_run(folder: Location, inner: str, names: list[str]) -> list[str]:
    run = folders.run_of(folder / inner) if inner else None
    if run and not re.search(rf"(^|/){re.escape(inner)}(\?|$)", run.config["out"]):
        return []  # the user's copy of a trial
    if (manifest := folders.manifest_of(folder / inner)) and manifest.digests:
        return [name for name in names if name in manifest.digests or not integrity.is_digested(manifest.kind, name)]
    return names
