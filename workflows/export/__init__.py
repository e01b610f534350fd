"""`anaume export`: a dataset mixed at m, or an adapter merged into its base, for use without anaume."""

from datagen.errors import UserError
from datagen.options import flag
from mdlm.training.config import MixtureConfig
from workflows.configs import ExportCommand, names_of, refuse_changed
from workflows.store import locks
from workflows.store.folders import read_manifest
from workflows.store.kinds import RUN
from workflows.store.location import Location, below
from workflows.store.records import Manifest
from workflows.terminal import say

_DATASET_OPTIONS = ("m", *names_of(MixtureConfig), "examples", "seed")
_GGUF_OPTIONS = ("gguf_type", "llama_cpp")
_MODEL_OPTIONS = ("model", "dtype", "trust_remote_code", "quiz_passages", "device", *_GGUF_OPTIONS)


def run(config: ExportCommand) -> None:
    with locks.held(config.out):
        _run(config)


def _run(config: ExportCommand) -> None:
    folder = Location.of(config.folder)
    is_plain_peft = (folder / "adapter_config.json").is_file() and not (folder / RUN).is_file()
    kind = "adapter" if is_plain_peft else read_manifest(folder, Manifest, "tasks", "adapter", "sweep").kind
    is_gguf = config.format == "gguf"
    foreign = _MODEL_OPTIONS if kind == "tasks" else _DATASET_OPTIONS
    for name in (*["format"] * (is_gguf == (kind == "tasks")), *foreign):
        if getattr(config, name) != getattr(ExportCommand, name):
            hint = f"; its dataset is {folder / 'tasks'}" if (folder / "tasks").is_folder() else ""
            raise UserError(f"{flag(name)} has no meaning for {folder}, which is of the kind {kind}{hint}")
    if is_gguf:
        refuse_changed(config, ["dtype"], "is for safetensors; a GGUF file has --gguf-type")
    else:
        refuse_changed(config, _GGUF_OPTIONS, "needs --format gguf")
    if kind == "tasks":
        from workflows.export import mixed

        mixed.export(config)
    else:
        from workflows.export import merged  # only this one needs torch

        merged.export(config, below(config.folder, _winner(folder)) if kind == "sweep" else config.folder)


def _winner(sweep: Location) -> str:
    mend = f"to export one all the same, name its folder in {sweep / 'adapters'}"
    if not (sweep / "best.json").is_file():
        raise UserError(f"{sweep} names no winner, and its report says why; {mend}")
    best = (sweep / "best.json").read_json()
    if best["adapter"] is None:
        raise UserError(f"{sweep} recommends the untuned base, and so no adapter; {mend}")
    for warning in best.get("warnings", ()):
        say(f"warning: {warning}")
    return best["adapter"]
