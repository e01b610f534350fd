"""An adapter's folder: finding it, identifying it, and whether its base is still the one that it was trained on."""

import functools
import tempfile
from pathlib import Path
from typing import Any

from datagen.errors import UserError
from mdlm.backbones.loading import Model
from mdlm.backbones.lora import ADAPTER_FILES, load_adapter
from mdlm.coconut.reasoner import MARKS_FILE
from workflows.store import fingerprints
from workflows.store.fingerprints import Fingerprint
from workflows.store.kinds import MANIFEST, RUN
from workflows.store.location import Location
from workflows.store.output import read_manifest
from workflows.terminal import say


def find(path: str) -> Location:
    folder = Location.of(path)
    if (folder / RUN).is_file() and read_manifest(folder, "adapter", "model")["kind"] == "model":
        raise UserError(f"--adapter {folder} is a whole model; name it with --model")
    for name in ADAPTER_FILES:
        if not (folder / name).is_file():
            raise UserError(f"--adapter {folder} has no {name}; name a folder that `anaume train` or PEFT wrote")
    return folder


def is_adapter(folder: Location) -> bool:
    return (folder / ADAPTER_FILES[0]).is_file()


def manifest_of(folder: Location) -> dict[str, Any]:
    """Empty for what another trainer wrote."""
    manifest = (folder / MANIFEST).read_json() if (folder / MANIFEST).is_file() else None
    return manifest if isinstance(manifest, dict) and manifest.get("made_by") == "anaume" else {}


def fingerprint(adapter: Location) -> Fingerprint:
    names = [*ADAPTER_FILES, *[MARKS_FILE] * (adapter / MARKS_FILE).is_file()]
    return Fingerprint.of(adapter, names, functools.partial(_earlier_fingerprints, adapter))


def require_its_base(adapter: Location, name: str, base: Fingerprint, is_named: bool) -> None:
    """`is_named` if --model gave the base, which is how an adapter is tried on another one on purpose."""
    trained_on = manifest_of(adapter).get("model")
    if not trained_on or base.matches(trained_on["revision"]):
        return
    files = (adapter / RUN).read_json().get("input_files", {}).get("the model") if (adapter / RUN).is_file() else None
    # Without the digests nothing is proven: a hub's commit moves with its README, and an earlier fingerprint too.
    if is_named and not (files and name == trained_on["name"]):
        say(f"warning: --model is not what {adapter} was trained on: {trained_on['name']}, {trained_on['revision']}")
        return
    mend = "put it back, name a copy of it with --model, or train again" if files else "to use it, give --model"
    raise UserError(f"{name} has changed since {adapter} was trained on it ({base.change('the model', files)}); {mend}")


def apply(model: Model, adapter: Location) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        for name in ADAPTER_FILES:
            (adapter / name).copy_to(Path(folder, name))
        return load_adapter(model, Path(folder))


def _earlier_fingerprints(adapter: Location) -> list[str]:
    kinds = (fingerprints.of_source, fingerprints.digest)
    return [" ".join(kind(adapter / name) for name in ADAPTER_FILES) for kind in kinds]
