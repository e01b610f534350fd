"""A file that anaume wrote and the user has edited is never deleted or replaced. It moves to edited/ instead.

A manifest has the digests of data and weights. Those of reports and cards, which may be written again, are in a ledger.
"""

import itertools
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from workflows.store import fingerprints, folders, replacing
from workflows.store.kinds import LEDGER, MANIFEST, SHEET
from workflows.store.location import Location

EDITED = "edited"
UNTOUCHED = b"as anaume wrote it"  # the comment of the quiz's workbook, which no editor keeps
_REPORT = re.compile(r"(summary|best)\.json|.*\.(html|csv|md|tex)")


def write_documents(folder: Location, documents: Mapping[str, bytes | None]) -> None:
    """Writes reports, tables and cards. None removes one."""
    present = folder.files(recursive=False).keys() & documents.keys()
    replacing.set_aside(folder, kept_names(folder, among(folder, present)))
    ledger = _ledger(folder)
    for name, content in documents.items():
        ledger.pop(name, None)
        if content is None:
            (folder / name).delete()
        else:
            (folder / name).write_bytes(content)
            ledger[name] = (folder / name).digest()
    (folder / LEDGER).write_json(ledger)


def has_edited_sheet(folder: Location) -> bool:
    """It stays where it is, since it may be somebody's benchmark."""
    return (folder / SHEET).is_file() and not (folder / SHEET).read_bytes().endswith(UNTOUCHED)


def among(folder: Location, names: Collection[str]) -> list[str]:
    """The edited ones of these files. Data and weights are checked where their manifest is among them."""
    written: dict[str, str] = {}
    for inner in {"", *(posixpath.dirname(name) for name in names if posixpath.basename(name) == LEDGER)}:
        written |= {posixpath.join(inner, name): each for name, each in _ledger(folder / inner).items()}
    for inner in (posixpath.dirname(name) for name in names if posixpath.basename(name) == MANIFEST):
        if manifest := folders.manifest_of(folder / inner):
            written |= {posixpath.join(inner, name): each for name, each in manifest.digests.items()}
    now = fingerprints.digests(folder, sorted(written.keys() & set(names)))
    unknown = (name for name in names if name not in written and _is_somebody_elses(folder / name))
    return [*(name for name in now if now[name] != written[name]), *unknown]


def kept_names(folder: Location, edited: Iterable[str]) -> dict[str, str]:
    """A free name in edited/ for each."""
    kept = {}
    for name in edited:
        names = (f"{EDITED}/{number}/{name}" if number > 1 else f"{EDITED}/{name}" for number in itertools.count(1))
        kept[name] = next(each for each in names if not (folder / each).is_file())
    return kept


def _is_somebody_elses(unlisted: Location) -> bool:
    """Without a ledger nobody can tell, so only what is meant for editing is kept."""
    if unlisted.name in ("README.md", "Modelfile"):
        return True
    return bool(_REPORT.fullmatch(unlisted.name)) and (unlisted.parent / LEDGER).is_file()


def _ledger(folder: Location) -> dict[str, str]:
    return (folder / LEDGER).read_json() if (folder / LEDGER).is_file() else {}
