"""The merged weights, in the type that was asked for."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME

from datagen.errors import UserError
from mdlm.backbones import shards
from mdlm.backbones.loading import Backbone
from mdlm.backbones.lora import ADAPTER_FILES
from mdlm.backbones.merging import merge
from mdlm.notes import note
from workflows.models import adapters
from workflows.models.ref import ModelRef

_LITTLE_LOST = 0.95  # of the adapter's change is kept


class Weights:
    def __init__(self, model: ModelRef, dtype: str) -> None:
        self._model, self._merge = model, _plan(model)
        self.config: dict[str, Any] | None = None  # once written, if the base's own no longer describes them
        self.unties = bool(self._merge and self._merge.unties)
        own = self._merge.base_dtype if self._merge else torch.float32
        self.own = _name(own)
        self.auto = _name(own if self._merge and self._merge.kept_in(own) >= _LITTLE_LOST else torch.float32)
        self.dtype = self.auto if dtype == "auto" else dtype
        self.kept = self._merge.kept_in(getattr(torch, self.dtype)) if self._merge else None

    def write(self, folder: Path) -> Iterator[Path]:
        """Gives each file as soon as it is whole."""
        if self._merge:
            yield from self._merge.write(folder, getattr(torch, self.dtype))
            return
        note("this adapter cannot be merged a shard at a time, so the whole model is loaded, at 4 bytes a weight")
        merge(self._model.load(torch.device("cpu"))).to(getattr(torch, self.dtype)).save_pretrained(folder)
        self.config = json.loads((folder / "config.json").read_bytes())
        yield from sorted(folder.glob("model*.safetensors*"))


def _plan(model: ModelRef) -> shards.Merge | None:
    assert model.trained
    if not shards.is_plain((model.trained / ADAPTER_FILES[0]).read_json()) or not (
        skeleton := model.backbone.skeleton()
    ):
        return None
    try:
        adapted = adapters.apply(shards.hollow(skeleton), model.trained)
    except UserError:  # it brings some of the base's weights along, or else the whole model will refuse it too
        return None
    return shards.plan(adapted, _files(model.backbone))


def _files(base: Backbone) -> list[Path]:
    files = [base.file(SAFE_WEIGHTS_NAME, with_weights=True)]
    if not files[0] and (index := base.file(SAFE_WEIGHTS_INDEX_NAME)):
        names = sorted(set(json.loads(Path(index).read_bytes())["weight_map"].values()))
        files = [base.file(name, with_weights=True) for name in names]
    if not all(files):
        raise UserError(f"cannot get the .safetensors weights of {base.name}; name a folder that has them with --model")
    return [Path(each) for each in files if each]


def _name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
