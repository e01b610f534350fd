"""What an objective must tell a training run."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import torch

from datagen import keyed
from datagen.errors import UserError
from datagen.tasks.names import TEXT
from mdlm.backbones.loading import Model, recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.training.loop import Objective
from mdlm.training.state import TrainState
from workflows.configs import TrainCommand
from workflows.data.dataset import Dataset
from workflows.models.ref import ModelRef
from workflows.terminal import listed
from workflows.train.tokens import Row, TokenCache

Encoder = Callable[[Mapping[str, Any]], dict[str, Any]]
Collator = Callable[[int, Sequence[int]], Sequence[Sized]]  # from a step and its rows


@dataclass(frozen=True)
class TrainingSetup:
    config: TrainCommand
    base: ModelRef
    one_row_a_passage: ClassVar[bool] = False

    @classmethod
    def completed(cls, config: TrainCommand) -> TrainCommand:
        """The command, with whatever this objective can fill in for the user."""
        return config

    @classmethod
    def of(cls, config: TrainCommand, dataset: Dataset, base: ModelRef) -> "TrainingSetup":
        """The place to refuse what this objective cannot learn from."""
        return cls(config, base)

    @property
    def cache_key(self) -> str:
        """The trials of a sweep that agree in this share their tokens."""
        return keyed.digest(
            self.config.objective,
            self.base.fingerprint.value,
            self.base.chat,
            self.config.pad_to,
            self.config.next_sentence,
        )

    @property
    def token_limit(self) -> int:
        return self.base.token_limit(self.config.max_tokens)

    def rows(self, passages: Sequence[Row], tasks: Sequence[Row]) -> list[Row]:
        """What to learn from, given some stored passages and all their rows. Other datasets have no passages."""
        if self.one_row_a_passage:
            return [{**each, "id": each["passage_id"], "task": TEXT, "draw": 0} for each in passages]
        return list(tasks)

    def replay_rows(self) -> list[Row]:
        """What to learn from beside the dataset."""
        return []

    def encoder(self) -> Encoder:
        """How a row becomes tokens."""
        raise NotImplementedError

    def planned(self, rows: TokenCache, steps: int) -> "TrainingSetup":
        """This setup, with whatever it needs to know of the whole run."""
        return self

    def mean_tokens(self, sample: Sequence[dict[str, Any]], steps: int, rows: float) -> float:
        """Of an example in a run of this size, from some encoded rows."""
        return sum(len(each["input_ids"]) for each in sample) / len(sample) * self.config.passes_an_example

    def nothing_fits(self, rows: TokenCache) -> UserError:
        return UserError(f"no training row suits this model in {self.token_limit} tokens ({listed(rows.drops())})")

    def collator(self, rows: TokenCache) -> Collator:
        """How stored rows become a step's examples."""
        raise NotImplementedError

    def objective(self, device: torch.device) -> Objective:
        raise NotImplementedError

    def start(self, objective: Objective, batches: Iterable[Sequence[Any]]) -> TrainState:
        """The state before the first step. A resumed run makes it again, and restores its checkpoint into it."""
        return TrainState(objective, self.config)

    def trained_model(self, objective: Any) -> Model:
        return objective.model

    def _pack_tokens(self, device: torch.device) -> int | None:
        """A model that is to be sharded is still on the CPU, and would take the CPU's default."""
        return self.config.pack_tokens or (2048 if self.config.shard and device.type == "cuda" else None)

    def _model(self, device: torch.device) -> Model:
        config = self.config
        torch.manual_seed(config.seed)
        fp16 = False if config.trains_all_weights else config.fp16
        model = replace(self.base, backbone=replace(self.base.backbone, via_cpu=config.shard, fp16=fp16)).load(device)
        if config.gradient_checkpointing:
            recompute_layers(model)
        if config.trains_all_weights:
            return model.float()  # small updates vanish in bf16
        torch.manual_seed(config.seed)
        sizes = config.lora_rank, config.lora_alpha, config.lora_dropout, config.lora_depth
        # The last MLP writes straight into the logits, and Muon's steps there would skew them for every text.
        return add_lora(model, config.lora_targets, *sizes, last_mlp=config.optimizer != "muon")
