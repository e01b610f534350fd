"""An adapter's folder: finding it, identifying it, and whether its base is still the one that it was trained on."""

import tempfile
from pathlib import Path

from datagen.errors import UserError
from mdlm.backbones.loading import Model
from mdlm.backbones.lora import ADAPTER_FILES, load_adapter
from mdlm.coconut.config import MARKS_FILE
from workflows.store import folders
from workflows.store.fingerprints import Fingerprint
from workflows.store.location import Location
from workflows.store.records import TrainingManifest
from workflows.terminal import say


def find(path: str) -> Location:
    folder = Location.of(path)
    if folders.run_of(folder) and folders.read_manifest(folder, TrainingManifest, "adapter", "model").kind == "model":
        raise UserError(f"--adapter {folder} is a whole model; name it with --model")
    for name in ADAPTER_FILES:
        if not (folder / name).is_file():
            raise UserError(f"--adapter {folder} has no {name}; name a folder that `anaume train` or PEFT wrote")
    return folder


def is_adapter(folder: Location) -> bool:
    return (folder / ADAPTER_FILES[0]).is_file()


def fingerprint(adapter: Location) -> Fingerprint:
    return Fingerprint.of(adapter, [*ADAPTER_FILES, MARKS_FILE] if (adapter / MARKS_FILE).is_file() else ADAPTER_FILES)


def require_its_base(adapter: Location, name: str, base: Fingerprint, is_named: bool) -> None:
    """`is_named` if --model gave the base, which is how an adapter is tried on another one on purpose."""
    manifest, run = folders.manifest_of(adapter), folders.run_of(adapter)
    if not isinstance(manifest, TrainingManifest) or base.value == (trained_on := manifest.model).revision:
        return
    if run and run.inputs["the model"] is None:
        say(f"warning: it cannot be checked that {name} is the model that {adapter} was trained on")
        return
    files = run.input_files.get("the model") if run and base.folder else None
    if is_named and not (files and name == trained_on.name):
        say(f"warning: --model is not what {adapter} was trained on: {trained_on.name}, {trained_on.revision}")
        return
    mend = "put it back, name a copy of it with --model, or train again" if files else "to use it, give --model"
    raise UserError(f"{name} has changed since {adapter} was trained on it ({base.change('the model', files)}); {mend}")


def apply(model: Model, adapter: Location) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        for name in ADAPTER_FILES:
            (adapter / name).copy_to(Path(folder, name))
        return load_adapter(model, Path(folder))
