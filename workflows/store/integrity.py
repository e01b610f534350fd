"""Whether a finished dataset or model is still as anaume wrote it."""

import re

from workflows.store import fingerprints
from workflows.store.kinds import PRODUCTS, RESULTS
from workflows.store.location import Location
from workflows.store.records import Manifest

_DESCRIPTIONS = ("README.md", "report.html", "steps.json", "passages.parquet", "Modelfile")


def is_digested(kind: str, name: str) -> bool:
    """Whether it is a data or weight file of a folder that other runs read."""
    return kind in PRODUCTS and bool(re.fullmatch(RESULTS[kind], name)) and name not in _DESCRIPTIONS


def digests(folder: Location, kind: str) -> dict[str, str]:
    """For the manifest."""
    return fingerprints.digests(folder, (name for name in folder.files() if is_digested(kind, name)))


def is_whole(folder: Location, manifest: Manifest) -> bool:
    return manifest.digests.keys() <= folder.files().keys()


def altered(folder: Location, manifest: Manifest) -> Location | None:
    """The first file that is still there, but has changed."""
    now = fingerprints.digests(folder, sorted(manifest.digests.keys() & folder.files().keys()))
    return next((folder / name for name in now if now[name] != manifest.digests[name]), None)
