"""Reading and writing a folder's records. Every run.json and manifest.json is read here, and so migrated."""

import functools
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TypeVar, cast

from datagen.errors import UserError
from workflows.store import migration, replacing
from workflows.store.kinds import MANIFEST, RUN
from workflows.store.location import Location, final_name
from workflows.store.records import FORMAT_VERSION, MANIFESTS, Manifest, Record, RunRecord

RecordT = TypeVar("RecordT", bound=Record)
ManifestT = TypeVar("ManifestT", bound=Manifest)


def run_of(folder: Location) -> RunRecord | None:
    """None if anaume did not write this folder."""
    stored = _read(folder, RUN)
    return _typed(RunRecord, migration.run, stored, folder / RUN) if stored else None


def manifest_of(folder: Location) -> Manifest | None:
    """None if the folder is unfinished, or anaume did not write it."""
    stored = _read(folder, MANIFEST)
    best = folder / "best.json"
    migrate = functools.partial(migration.manifest, best=lambda: best.read_json() if best.is_file() else {})
    return _typed(MANIFESTS[stored["kind"]], migrate, stored, folder / MANIFEST) if stored else None


def read_manifest(folder: Location, record: type[ManifestT], *kinds: str) -> ManifestT:
    """The manifest of a finished folder: of one of these kinds, or else of any that has this record."""
    if not folder.is_folder():
        raise UserError(f"there is no folder {folder}")
    if not (manifest := manifest_of(folder)):
        if run_of(folder):
            raise UserError(f"{folder} is unfinished; run the command that began it again")
        raise UserError(f"anaume did not write {folder}; `anaume tasks` makes a dataset from text")
    kinds = kinds or tuple(kind for kind, each in MANIFESTS.items() if issubclass(each, record))
    if manifest.kind not in kinds:
        inside = f"; its dataset is {folder / 'tasks'}" if "tasks" in kinds and (folder / "tasks").is_folder() else ""
        raise UserError(f"{folder} is of the kind {manifest.kind}, not {' or '.join(kinds)}{inside}")
    assert isinstance(manifest, record)
    return manifest


def write(file: Location, record: Record) -> None:
    file.write_json(json.loads(final_name(json.dumps(asdict(record)))))


def _read(folder: Location, name: str) -> dict[str, Any] | None:
    replacing.complete_around(folder)
    stored = (folder / name).read_json() if (folder / name).is_file() else None
    if not isinstance(stored, dict) or stored.get("made_by") != "anaume":
        return None
    if stored.get("format_version", 0) > FORMAT_VERSION or stored.get("kind") not in MANIFESTS:
        raise UserError(f"a newer anaume wrote {folder} (format {stored.get('format_version')}); upgrade to open it")
    return stored


def _typed(record: type[RecordT], migrate: Callable[[Any], Any], stored: dict[str, Any], file: Location) -> RecordT:
    try:
        return _checker(cast(type, record))(migrate(stored))
    except (KeyError, TypeError, ValueError):
        raise UserError(f"{file} is not as anaume wrote it; copy it again, or name a new --out") from None


@functools.cache
def _checker(record: type) -> Callable[[Any], Any]:
    import pydantic  # which most workers never need

    return pydantic.TypeAdapter(record).validate_python
