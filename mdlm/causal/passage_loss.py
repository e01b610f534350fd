"""The supervised objective, with a second loss: at each token of a question, telling which passage it is about.

An answer's loss says little about which words of the question mattered. This one comes after every word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F

from datagen.errors import UserError
from mdlm.causal import packing
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example

CLASSES = 128  # beyond this number, passages share them
_DEPTH = 0.77  # of the blocks; those above are left to turn a passage into an answer
_LOGIT_SCALE = 48  # so that the head keeps pace at LoRA's learning rate


@dataclass(frozen=True)
class Question(Example):
    places: range  # of the tokens that are to tell its passage
    passage: int


class PassageLoss(CompletionLoss):
    """Its head is for training alone, and is not saved with the adapter."""

    def __init__(self, weight: float, *args: Any) -> None:
        super().__init__(*args)
        config, self._weight = self.model.config.get_text_config(), weight
        lists = (each for each in self.model.get_decoder().modules() if isinstance(each, torch.nn.ModuleList))
        if not (blocks := next((each for each in lists if len(each) == config.num_hidden_layers), None)):
            raise UserError(f"--passage-loss cannot find the blocks of a {config.model_type} model; set it to 0")
        adapted = (at for at, block in enumerate(blocks) if any(each.requires_grad for each in block.parameters()))
        if (at := max(int(_DEPTH * len(blocks)) - 1, next(adapted, len(blocks)))) == len(blocks):
            raise UserError("--passage-loss needs LoRA in the model's blocks; add qkv to --lora-targets")
        self._block = [blocks[at]]  # in a list, or its weights would have two names
        self.head = torch.nn.Parameter(torch.zeros(CLASSES, config.hidden_size, device=self.model.device))

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        states: list[torch.Tensor] = []

        def keep(_: Any, __: Any, output: Any) -> None:
            states.append((output[0] if isinstance(output, tuple) else output)[0])

        with self._block[0].register_forward_hook(keep):
            losses = super().forward(examples)
        asked = {at: each for at, each in enumerate(examples) if isinstance(each, Question)}
        if not asked:
            return losses + 0 * self.head.sum()  # DDP waits for a gradient of every weight
        paths, device = self._row(examples, self._fit_a_row(examples)).paths, losses.device
        places = packing.joined([paths[at][each.places] for at, each in asked.items()], device)
        labels = packing.joined([[each.passage % CLASSES] * len(each.places) for each in asked.values()], device)
        counts = packing.joined([[len(each.places) for each in asked.values()]], device)
        logits = F.linear(F.normalize(states[0][places].float()), _LOGIT_SCALE * self.head)
        by_token = F.cross_entropy(logits.float(), labels, reduction="none")
        own = torch.segment_reduce(by_token, "mean", lengths=counts, unsafe=True)
        return losses.index_add(0, packing.joined([list(asked)], device), self._weight * own)
