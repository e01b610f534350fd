"""A model reads the passages of the few spans that the rules cannot choose between."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from datagen.answering.ranking import Shortlist
from datagen.tasks import in_view
from mdlm.backbones.lora import folded
from mdlm.backbones.text import Unencodable
from mdlm.causal.choices import require_numbers
from mdlm.causal.rendering import Example
from workflows.configs import AskCommand
from workflows.models import ref
from workflows.models.loaded import LoadedModel
from workflows.runtime.placement import uses_gpu_here

# A model that would really reply with a span lifts it by up to 3, in log-odds. A weak model's likelihoods are far below
# that floor and mostly noise, so they count a tenth.
_FLOOR, _WEAK_WEIGHT = 0.05, 0.1


def read(model: LoadedModel, lists: Sequence[Shortlist]) -> list[list[float]]:
    """What the model adds to each candidate's score; nothing where it cannot read one of a question's passages."""
    encoded = [_examples(model.ref, each) for each in lists]
    likelihoods = iter(model.ref.likelihoods(model, list(filter(None, encoded)), True) if any(encoded) else ())
    return [
        votes(next(likelihoods)) if examples else [0.0] * len(each.candidates)
        for each, examples in zip(lists, encoded, strict=True)
    ]


def votes(log_likelihoods: Sequence[float]) -> list[float]:
    require_numbers(log_likelihoods)
    return [_WEAK_WEIGHT * each + float(np.logaddexp(np.log(_FLOOR), each)) for each in log_likelihoods]


def _examples(model: ref.ModelRef, found: Shortlist) -> list[Example]:
    try:
        examples = [
            model.renderer.example(in_view.prompt(found.question, each.passage.text), each.text)
            for each in found.candidates
        ]
    except Unencodable:
        return []
    return examples if not model.context or max(map(len, examples)) <= model.context else []


@dataclass
class LocalReader:
    """Loads its model in this process, at the first question that needs it."""

    ref: ref.ModelRef
    device: torch.device

    @classmethod
    def of(cls, config: AskCommand) -> "LocalReader":
        return cls(ref.find(config, "causal"), torch.device("cuda" if uses_gpu_here(config) else "cpu"))

    @functools.cached_property
    def _model(self) -> LoadedModel:
        return LoadedModel(self.ref, folded(self.ref.load(self.device)))

    def __call__(self, lists: Sequence[Shortlist]) -> list[list[float]]:
        return read(self._model, lists)
