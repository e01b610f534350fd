"""The masked model that a command names, checked before any work starts."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import Backbone, auto_config
from mdlm.backbones.masked import MaskedBackbone, is_masked, longest_input
from mdlm.backbones.scratch import ScratchBackbone, character_tokenizer
from mdlm.diffusion.canvas import Framer
from workflows.configs import ModelOptions, ObjectiveOptions
from workflows.data.dataset import Dataset
from workflows.models import ref as models
from workflows.models import scratch as from_scratch
from workflows.store.location import Location
from workflows.store.output import MANIFEST, RUN

if TYPE_CHECKING:  # `generate` runs without Ray
    from workflows.runtime.placement import Placement


@dataclass(frozen=True)
class MaskedBase(models.Found):
    chat: bool

    def framer(self) -> Framer:
        return Framer(self.backbone.config(), self.backbone.tokenizer(), self.chat)

    def facts(self) -> dict[str, Any]:
        tokenizer = self.backbone.tokenizer()
        described = {"class": type(tokenizer).__name__, "size": len(tokenizer), "chat": self.chat}
        return super().facts() | {"tokenizer": described | {"fingerprint": models.vocabulary_fingerprint(tokenizer)}}


@dataclass
class Worker:
    """Loads the model when its first part comes, and keeps it."""

    base: MaskedBase
    trained: Location | None  # an adapter, or a whole model
    placement: "Placement"

    @functools.cached_property
    def loaded(self) -> tuple[Denoiser, Framer]:
        torch.set_num_threads(self.placement.cpus)
        device = torch.device("cuda" if self.placement.gpu else "cpu")
        return Denoiser(models.load_trained(self.base.backbone, self.trained, device)), self.base.framer()


def names_one(config: ModelOptions) -> bool:
    return is_masked(auto_config(models.named(Backbone, models.locate(config), config.trust_remote_code)))


def find(config: ModelOptions, chat: bool) -> MaskedBase:
    name = models.locate(config)
    backbone = models.named(MaskedBackbone, name, config.trust_remote_code)
    context = longest_input(backbone.config())
    return _checked(MaskedBase(backbone, models.revision_of(name), context, chat))


def to_train(config: ObjectiveOptions, dataset: Dataset, chat: bool) -> MaskedBase:
    if not config.from_scratch:
        return find(config, chat)
    tokenizer = from_scratch.lent_tokenizer(config) or character_tokenizer(
        set("\n").union(*dataset.training_texts("prompt", "completion"))
    )
    backbone = ScratchBackbone(from_scratch.NAME, settings=from_scratch.architecture(config), given_tokenizer=tokenizer)
    return _checked(MaskedBase(backbone, identity(config), longest_input(backbone.config()), chat))


def identity(config: ObjectiveOptions) -> str:
    return from_scratch.identity(config) if config.from_scratch else find(config, chat=False).revision


def fingerprints(base: MaskedBase, adapter: Location | None) -> dict[str, str]:
    return {"the model": base.revision} | ({"the adapter": models.adapter_fingerprint(adapter)} if adapter else {})


def made_with(folder: Location, base: MaskedBase, adapter: Location | None) -> bool:
    """Whether rankings or a planner come from this model and adapter."""
    inputs, manifest = (folder / RUN).read_json()["inputs"], (folder / MANIFEST).read_json()
    stored = manifest.get("adapter_digest", inputs.get("the adapter"))
    is_same = stored == models.adapter_digest(adapter) or stored == fingerprints(base, adapter).get("the adapter")
    return is_same and inputs["the model"] == base.revision


def _checked(base: MaskedBase) -> MaskedBase:
    base.framer()  # refuses a tokenizer without a mask token
    return base
