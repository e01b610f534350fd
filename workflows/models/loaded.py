"""A model in memory."""

import functools
from dataclasses import dataclass

import torch

from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import Model
from mdlm.backbones.lora import folded
from mdlm.coconut.thinker import Thinker
from mdlm.diffusion.planner import Planner
from workflows.models import coconut, planners
from workflows.models.ref import ModelRef
from workflows.runtime.placement import Placement


@dataclass
class LoadedModel:
    """What wraps the module is made on first use and then kept, since making it probes the model."""

    ref: ModelRef
    module: Model

    @functools.cached_property
    def denoiser(self) -> Denoiser:
        return Denoiser(self.module)

    @functools.cached_property
    def thinker(self) -> Thinker:
        return Thinker(self.module, coconut.marks_of(self.ref)[0]).eval()

    @functools.cached_property
    def planner(self) -> Planner | None:
        return planners.load(self.ref.planner, self.module.device) if self.ref.planner else None


@dataclass
class ModelWorker:
    """Loads the model when its first part comes, and keeps it."""

    ref: ModelRef
    placement: Placement

    @functools.cached_property
    def model(self) -> LoadedModel:
        torch.set_num_threads(self.placement.cpus)
        return LoadedModel(self.ref, folded(self.ref.load(torch.device(self.placement.device))))
