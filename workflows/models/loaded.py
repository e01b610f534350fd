"""A model in memory."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from mdlm.backbones.loading import Model
from mdlm.backbones.lora import folded
from workflows.runtime.placement import Placement, require_kernels

if TYPE_CHECKING:
    from workflows.models.ref import ModelRef

T = TypeVar("T")


@dataclass
class LoadedModel:
    ref: "ModelRef"
    module: Model
    wrappers: dict[object, Any] = field(default_factory=dict)


def kept(make: Callable[[LoadedModel], T]) -> Callable[[LoadedModel], T]:
    """Decorates a function that wraps the module, so that it runs once for each model. Wrapping may probe it."""

    @functools.wraps(make)
    def wrapper_of(model: LoadedModel) -> T:
        if make not in model.wrappers:
            model.wrappers[make] = make(model)
        return model.wrappers[make]

    return wrapper_of


@dataclass
class ModelWorker:
    """Loads the model when its first part comes, and keeps it."""

    ref: "ModelRef"
    placement: Placement

    @functools.cached_property
    def model(self) -> LoadedModel:
        torch.set_num_threads(self.placement.cpus)
        if self.placement.gpu:
            require_kernels()
        return LoadedModel(self.ref, folded(self.ref.load(torch.device(self.placement.device))))
