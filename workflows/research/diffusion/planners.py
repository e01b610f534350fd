"""The planner that a command names, checked before any work starts."""

import torch
from safetensors import SafetensorError

from datagen.errors import UserError, first_line
from mdlm.diffusion.planner import FILE, Planner
from workflows.models.loaded import LoadedModel, kept
from workflows.models.ref import ModelRef
from workflows.research.diffusion.model import masked
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import TrainingManifest
from workflows.terminal import say


def find(path: str | None, is_needed: bool, model: ModelRef) -> Location | None:
    if is_needed and not path:
        raise UserError("the order planner needs --planner, a folder from `anaume train --objective planner`")
    if not path:
        return None
    if not is_needed:
        raise UserError("--planner is for the order planner; add that to the orders")
    folders.read_manifest(folder := Location.of(path), TrainingManifest, "planner")
    if not is_made_with(model, folder):
        raise UserError(f"--planner {folder} learned from another model or adapter; name those, or train one for these")
    _load(folder, torch.device("cpu"))
    return folder


def is_made_with(model: ModelRef, folder: Location) -> bool:
    """Whether rankings or a planner come from this model and adapter."""
    run, now = folders.run_of(folder), model.inputs()
    stored = run.inputs if run else {}
    if None in stored.values():
        say(f"warning: it cannot be checked that {folder} was made with this model")
    is_same = all(stored.get(name, "") in (None, each.value) for name, each in now.items())
    return is_same and ("the adapter" in stored) == ("the adapter" in now)


@kept
def planner_of(model: LoadedModel) -> Planner | None:
    folder = masked(model.ref).planner
    return _load(folder, model.module.device) if folder else None


def _load(folder: Location, device: torch.device) -> Planner:
    try:
        return Planner.load((folder / FILE).read_bytes()).to(device)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise UserError(f"--planner has a damaged {FILE}; copy it again ({first_line(error)})") from None
