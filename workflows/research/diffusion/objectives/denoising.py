"""`--objective diffusion`: a masked model learns to undo any share of masks."""

from collections.abc import Sequence
from typing import Any

import torch

from datagen import keyed
from mdlm.diffusion import noise
from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.loss import DenoisingLoss
from mdlm.diffusion.schedule import SCHEDULES
from mdlm.training.loop import Objective
from workflows.research.diffusion.model import masked
from workflows.train.setup import Collator, Encoder, TrainingSetup
from workflows.train.tokens import TokenCache


class DiffusionSetup(TrainingSetup):
    def encoder(self) -> Encoder:
        framer = masked(self.base).framer
        return lambda row: stored(framer.training_canvas(row, self.config.pad_to))

    def collator(self, rows: TokenCache) -> Collator:
        special, schedule = masked(self.base).framer.special, SCHEDULES[self.config.schedule]

        def draw(step: int, indexes: Sequence[int]) -> list[noise.Noised]:
            draws = keyed.numbers(self.config.seed, "noise", step)
            canvases = [canvas_at(rows, at) for at in indexes]
            if self.config.vary_length:
                canvases = [noise.cut_response(each, special.end, draws) for each in canvases]
            # Every step gets its share, give or take one, so that steps cost alike.
            each_step = self.config.ranked_share * len(canvases)
            count = round((step + 1) * each_step) - round(step * each_step)
            is_ranked = keyed.numbers(self.config.seed, "ranked", step).permutation(len(canvases)) < count
            return [
                noise.to_be_ranked(each, special.mask) if ranked else noise.diffuse(each, special.mask, schedule, draws)
                for each, ranked in zip(canvases, is_ranked, strict=True)
            ]

        return draw

    def objective(self, device: torch.device) -> Objective:
        return DenoisingLoss(self._model(device), self._pack_tokens(device), self.config.next_sentence)


def stored(canvas: Canvas) -> dict[str, Any]:
    return {"input_ids": canvas.input_ids, "slots": canvas.slots}


def canvas_at(rows: TokenCache, at: int) -> Canvas:
    return Canvas("", rows.value("input_ids", at), rows.value("slots", at))
