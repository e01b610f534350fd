"""The planner that a command names, checked before any work starts."""

import torch
from safetensors import SafetensorError

from datagen.errors import UserError, first_line
from mdlm.diffusion.planner import FILE, Planner
from workflows.models.ref import ModelRef
from workflows.store.location import Location
from workflows.store.output import read_manifest


def find(path: str | None, is_needed: bool, model: ModelRef) -> Location | None:
    if is_needed and not path:
        raise UserError("the order planner needs --planner, a folder from `anaume train --objective planner`")
    if not path:
        return None
    if not is_needed:
        raise UserError("--planner is for the order planner; add that to the orders")
    read_manifest(folder := Location.of(path), "planner")
    if not model.made(folder):
        raise UserError(f"--planner {folder} learned from another model or adapter; name those, or train one for these")
    load(folder, torch.device("cpu"))
    return folder


def load(folder: Location, device: torch.device) -> Planner:
    try:
        return Planner.load((folder / FILE).read_bytes()).to(device)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise UserError(f"--planner has a damaged {FILE}; copy it again ({first_line(error)})") from None
