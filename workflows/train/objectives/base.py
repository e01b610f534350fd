"""What an objective must tell a training run."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import torch

from datagen.errors import UserError
from mdlm.backbones.loading import Model, recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.training.loop import Objective
from workflows.configs import TrainCommand
from workflows.models import ref as models
from workflows.terminal import listed
from workflows.train.tokens import EncodedRows

Encoder = Callable[[Mapping[str, Any]], dict[str, Any]]
Drawer = Callable[[int, Sequence[int]], Sequence[Sized]]  # from a step and its rows


@dataclass(frozen=True)
class Lesson:
    config: TrainCommand
    base: Any
    one_row_a_passage: ClassVar[bool] = False

    @property
    def token_limit(self) -> int:
        return self.base.token_limit(self.config.max_tokens)

    def facts(self) -> dict[str, Any]:
        """For the manifest."""
        return self.base.facts()

    def encoder(self) -> Encoder:
        """How a row becomes tokens."""
        raise NotImplementedError

    def planned(self, rows: EncodedRows, steps: int) -> "Lesson":
        """This lesson, with whatever it needs to know of the whole run."""
        return self

    def mean_tokens(self, sample: Sequence[dict[str, Any]], steps: int, rows: float) -> float:
        """Of an example in a run of this size, from some encoded rows."""
        return sum(len(each["input_ids"]) for each in sample) / len(sample)

    def nothing_fits(self, rows: EncodedRows) -> UserError:
        return UserError(f"no training row suits this model in {self.token_limit} tokens ({listed(rows.drops)})")

    def drawer(self, rows: EncodedRows) -> Drawer:
        """How stored rows become a step's examples."""
        raise NotImplementedError

    def objective(self, device: torch.device) -> Objective:
        raise NotImplementedError

    def _pack_tokens(self, device: torch.device) -> int | None:
        """A model that is to be sharded is still on the CPU, and would take the CPU's default."""
        return self.config.pack_tokens or (2048 if self.config.shard and device.type == "cuda" else None)

    def _model(self, device: torch.device) -> Model:
        config = self.config
        torch.manual_seed(config.seed)
        model = models.load(replace(self.base.backbone, via_cpu=config.shard), None, device)
        if config.gradient_checkpointing:
            recompute_layers(model)
        if config.trains_all_weights:
            return model.float()  # small updates vanish in bf16
        torch.manual_seed(config.seed)
        return add_lora(model, config.lora_targets, config.lora_rank, config.lora_alpha, config.lora_dropout)
