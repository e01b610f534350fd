"""How --overwrite keeps the old result until the new one is whole.

The new run is made in a hidden folder within --out. When it has finished, one file lists what is to go and what is to
take its place. From then on whoever opens the folder completes the change, so a kill at any moment loses neither.
"""

import contextlib
import posixpath
from collections.abc import Collection

from workflows.store.kinds import MANIFEST, RUN
from workflows.store.location import STAGING, Location
from workflows.terminal import say

_PLAN = f"{STAGING}/.replacing.json"


def commit(folder: Location, new: Collection[str], old: Collection[str], kept: dict[str, str]) -> None:
    """`new` are the staged files. `kept` has another name for each old file that must not be lost."""
    (folder / _PLAN).write_json({"kept": kept, "gone": sorted({*old} - {*new}), "new": sorted(new)})


def complete(folder: Location) -> None:
    """Each step can be taken again after an interruption."""
    if not (folder / _PLAN).is_file():
        return
    plan, staged = (folder / _PLAN).read_json(), folder / STAGING
    if (staged / MANIFEST).is_file():  # which moves last
        (folder / MANIFEST).delete()
        set_aside(folder, plan["kept"])
        folder.delete_files(plan["gone"])
        for name in sorted(
            plan["new"], key=lambda name: (name == MANIFEST, posixpath.basename(name) in (RUN, MANIFEST))
        ):
            with contextlib.suppress(FileNotFoundError):
                (staged / name).move_to(folder / name)
    staged.delete()


def complete_around(folder: Location) -> None:
    """Before a folder is read, which may be one of the runs within a sweep."""
    if STAGING in folder.path:
        return
    complete(folder)
    if (is_adapter := folder.parent.name in ("adapters", "rankings", "planners")) or folder.name == "tasks":
        with contextlib.suppress(OSError):  # it may be no sweep's, and closed to this user
            complete(folder.parent.parent if is_adapter else folder.parent)


def set_aside(folder: Location, kept: dict[str, str]) -> None:
    for name, other in kept.items():
        if not (folder / other).is_file():
            (folder / name).move_to(folder / other)
            say(
                f"warning: {folder / name} may have been edited, so it is kept as {folder / other}, with any text in it"
            )
