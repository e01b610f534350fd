"""Whether a finished dataset or model is still as anaume wrote it."""

import re

from workflows.store import fingerprints
from workflows.store.kinds import PRODUCTS, RESULTS
from workflows.store.location import Location
from workflows.store.records import Manifest

_DESCRIPTIONS = ("README.md", "report.html", "steps.json", "passages.parquet", "Modelfile")


def digests(folder: Location, kind: str) -> dict[str, str]:
    """Of the data and weight files, for the manifest."""
    names = folder.files() if kind in PRODUCTS else {}
    own = (name for name in names if re.fullmatch(RESULTS[kind], name) and name not in _DESCRIPTIONS)
    return fingerprints.digests(folder, own)


def is_whole(folder: Location, manifest: Manifest) -> bool:
    return manifest.digests.keys() <= folder.files().keys()


def altered(folder: Location, manifest: Manifest) -> Location | None:
    """The first file that is still there, but has changed."""
    now = fingerprints.digests(folder, sorted(manifest.digests.keys() & folder.files().keys()))
    return next((folder / name for name in now if now[name] != manifest.digests[name]), None)
