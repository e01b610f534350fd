"""The model and adapter that a command names, checked before any work starts."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers.utils import CONFIG_NAME, cached_file, logging

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import Backbone, Model, Tokenizer, context_length
from mdlm.backbones.lora import ADAPTER_FILES, load_adapter
from mdlm.backbones.masked import MaskedBackbone, is_masked
from mdlm.causal.rendering import Renderer
from workflows.configs import ModelOptions
from workflows.store import local_copies
from workflows.store.location import Location
from workflows.store.output import RUN, read_manifest

BackboneT = TypeVar("BackboneT", bound=Backbone)
_SAMPLED_BYTES = 1 << 20  # of each end of a model's file: hashing 16 GB at every start is too slow


@dataclass(frozen=True)
class Found:
    backbone: Backbone
    revision: str  # the hub's commit, or a fingerprint of the folder
    context: int | None

    def token_limit(self, max_tokens: int) -> int:
        return min(max_tokens, self.context or max_tokens)

    def facts(self) -> dict[str, Any]:
        return {"model": {"name": self.backbone.name, "revision": self.revision}}


@dataclass(frozen=True)
class Base(Found):
    renderer: Renderer

    def facts(self) -> dict[str, Any]:
        tokenizer = self.renderer.tokenizer
        described = {"class": type(tokenizer).__name__, "size": len(tokenizer), "chat": bool(tokenizer.chat_template)}
        return super().facts() | {"tokenizer": described}


def find_base(config: ModelOptions) -> Base:
    backbone = named(Backbone, locate(config), config.trust_remote_code)
    context = context_length(backbone.config())
    return Base(backbone, revision_of(backbone.name), context, Renderer(backbone.tokenizer()))


def named(kind: type[BackboneT], name: str, trust_remote_code: bool) -> BackboneT:
    place = Location.of(name)
    return kind(name, trust_remote_code, functools.partial(local_copies.of_model, place) if place.scheme else None)


def locate(config: ModelOptions) -> str:
    """The model's hub id, its URI, or its folder's whole path."""
    name = config.model
    if not name and (adapter := getattr(config, "adapter", None)):
        name = (find_adapter(adapter) / ADAPTER_FILES[0]).read_json().get("base_model_name_or_path")
        if not name:
            raise UserError(f"--adapter {adapter} does not name its base; give --model")
    folder = Location.of(name)
    files = folder.files(recursive=False) if folder.is_folder() else None
    if files is None and folder.scheme:
        raise UserError(f"--model {folder} is no folder")
    if files is None:
        return name
    if ADAPTER_FILES[0] in files:
        raise UserError(f"--model {name} is an adapter; name its base with --model and itself with --adapter")
    if RUN in files:
        read_manifest(folder, "model", "export")
    if not any(each.endswith(".safetensors") for each in files):
        raise UserError(f"--model {name} has no .safetensors weights; pickled ones (.bin, .pt) are never loaded")
    return name if folder.scheme else folder.path  # workers may start in another folder


def revision_of(name: str) -> str:
    if (place := Location.of(name)).scheme:
        return local_copies.revision(place)
    # The hub's cache names a snapshot's folder after its commit.
    return (
        _fingerprint(Path(name))
        if os.path.isdir(name)
        else f"{name}@{Path(cached_file(name, CONFIG_NAME)).parent.name}"
    )


def adapter_fingerprint(adapter: Location) -> str:
    return " ".join((adapter / name).fingerprint() for name in ADAPTER_FILES)


def adapter_digest(adapter: Location | None) -> str | None:
    """It survives a copy to or from an object store, which a fingerprint does not."""
    return " ".join((adapter / name).digest() for name in ADAPTER_FILES) if adapter else None


def find_adapter(path: str) -> Location:
    folder = Location.of(path)
    if (folder / RUN).is_file() and read_manifest(folder, "adapter", "model")["kind"] == "model":
        raise UserError(f"--adapter {folder} is a whole model; name it with --model")
    for name in ADAPTER_FILES:
        if not (folder / name).is_file():
            raise UserError(f"--adapter {folder} has no {name}; name a folder that `anaume train` or PEFT wrote")
    return folder


def load(backbone: Backbone, adapter: Location | None, device: torch.device) -> Model:
    logging.disable_progress_bar()
    model = backbone.model(device)
    if adapter is None:
        return model
    with _local_copy(adapter) as folder:
        return load_adapter(model, folder)


def load_trained(base: Backbone, trained: Location | None, device: torch.device) -> Model:
    """`trained` is an adapter of the base, or a whole model."""
    if trained is None or (trained / ADAPTER_FILES[0]).is_file():
        return load(base, trained, device)
    kind = MaskedBackbone if is_masked(base.config()) else Backbone
    return load(named(kind, trained.whole_name, base.trust_remote_code), None, device)


def vocabulary_fingerprint(tokenizer: Tokenizer) -> str:
    return keyed.digest(*sorted(tokenizer.get_vocab().items()))


@contextlib.contextmanager
def _local_copy(adapter: Location) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ADAPTER_FILES:
            Path(folder, name).write_bytes((adapter / name).read_bytes())
        yield Path(folder)


def _fingerprint(folder: Path) -> str:
    marks: list[object] = []
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".json", ".jinja", ".model"):
            with path.open("rb") as file:
                head, size = file.read(_SAMPLED_BYTES), file.seek(0, os.SEEK_END)
                file.seek(max(size - _SAMPLED_BYTES, 0))
                marks += [path.name, size, (head + file.read()).hex()]
    return keyed.digest(*marks)
