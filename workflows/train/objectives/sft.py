"""`--objective sft`: a causal model learns each row's completion. Its `--method` decides what the rows are."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from datagen import keyed
from datagen.tasks import methods
from datagen.tasks.names import TEXT
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from mdlm.training.loop import Objective
from workflows.train.objectives.base import Collator, Encoder, TrainingSetup
from workflows.train.tokens import TokenCache


class SftSetup(TrainingSetup):
    @property
    def cache_key(self) -> str:
        return keyed.digest(super().cache_key, self.config.method, bool(self.config.text_share))

    def rows(self, stored: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        texts = methods.texts(stored) if self.config.text_share else ()
        return [*methods.METHODS[self.config.method].rows(stored), *texts]

    def encoder(self) -> Encoder:
        renderer = self.base.renderer

        def encode(row: Mapping[str, Any]) -> dict[str, Any]:
            is_plain = row.get("task") == TEXT
            return vars(renderer.plain(row["text"]) if is_plain else renderer.example(row["prompt"], row["completion"]))

        return encode

    def collator(self, rows: TokenCache) -> Collator:
        latest = max(self.base.renderer.template_opening, 1) if self.config.prompt_loss else self.token_limit
        return lambda _, indexes: [
            Example(rows.value("input_ids", at), min(rows.prompt_length(at), latest)) for at in indexes
        ]

    def objective(self, device: torch.device) -> Objective:
        return CompletionLoss(self._model(device), self._pack_tokens(device))
