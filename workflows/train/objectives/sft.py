"""`--objective sft`: a causal model learns each row's completion."""

import torch

from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from mdlm.training.loop import Objective
from workflows.train.objectives.base import Collator, Encoder, TrainingSetup
from workflows.train.tokens import TokenCache


class SftSetup(TrainingSetup):
    def encoder(self) -> Encoder:
        renderer = self.base.renderer
        return lambda row: vars(renderer.example(row["prompt"], row["completion"]))

    def collator(self, rows: TokenCache) -> Collator:
        return lambda _, indexes: [Example(rows.value("input_ids", at), rows.prompt_length(at)) for at in indexes]

    def objective(self, device: torch.device) -> Objective:
        return CompletionLoss(self._model(device), self._pack_tokens(device))
