"""The supervised objective: each example's mean cross-entropy over its completion."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch.distributed.fsdp import FSDPModule

from mdlm.backbones.loading import Model
from mdlm.backbones.lora import save_adapter
from mdlm.causal import packing, probes
from mdlm.causal.anchors import Anchors
from mdlm.causal.head import logits_at
from mdlm.causal.rendering import Example
from mdlm.notes import note
from mdlm.training.loop import Objective

PACK_TOKENS = {"cuda": 8192, "cpu": 1024}
_ROOM = 2048  # tokens, where nobody has worked out the memory, as for a mask that spans the row
_ANCHORS_A_PASS = 8


class CompletionLoss(Objective):
    """Examples lie in one row, so there is no padding, and the head runs only where there is a label."""

    def __init__(
        self, model: Model, pack_tokens: int | None = None, room: int | None = None, device: torch.device | None = None
    ) -> None:
        """Where `pack_tokens` is left open, `room` is the most tokens that fit on the `device` where it will run."""
        super().__init__()
        has_dropout = torch.is_grad_enabled() and _drops_out(model)
        self.model, self._anchors = model.eval(), Anchors()
        self._longest_in_a_row = packing.longest_in_a_row(model)
        self._shares = bool(self._longest_in_a_row) and not has_dropout  # each example draws its own
        runs_on = (device or model.device).type
        usual = min(PACK_TOKENS.get(runs_on, 1), _ROOM if self._longest_in_a_row < sys.maxsize else sys.maxsize)
        gains = self._shares or runs_on == "cuda"  # a CPU gains only by what is shared
        self.pack_tokens = pack_tokens or (min(usual, room or _ROOM) if gains else 1)
        self._takes_positions = self._longest_in_a_row < sys.maxsize and self._keeps_examples_apart()
        kind = model.config.model_type
        if not self._longest_in_a_row and not self._takes_positions:
            self.pack_tokens = 1
            note(f"a {kind} model cannot keep packed examples apart, so each takes a pass of its own")
        elif not self._longest_in_a_row:
            note(f"a {kind} model cannot compute a shared prompt once, and packs only under a dense mask")
        elif has_dropout:
            note("under dropout, examples cannot share the work on a prompt that they have in common")

    def packs(self, examples: Sequence[Example]) -> list[list[int]]:
        if self.pack_tokens == 1 or not (self._fit_a_row(examples) or self._takes_positions):
            return [[at] for at in range(len(examples))]
        if self._shares and self._fit_a_row(examples):
            return packing.packs([each.input_ids[:-1] for each in examples], self.pack_tokens)
        return super().packs(examples)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        labels = packing.joined([each.input_ids[each.prompt_length :] for each in examples], self.model.device)
        counts = packing.joined([[len(each) - each.prompt_length for each in examples]], self.model.device)
        logits = self._logits(examples, self._fit_a_row(examples)).float()
        losses = self._anchors.losses(examples, logits, F.cross_entropy(logits, labels, reduction="none"))
        return torch.segment_reduce(losses, "mean", lengths=counts, unsafe=True)  # its check would wait for a GPU

    @torch.no_grad()
    def anchor(self, examples: Sequence[Example]) -> None:
        """From now on, the loss of each of these is for diverging from what the model predicts now."""
        self._anchors = Anchors(examples)
        size = 1 if self.pack_tokens == 1 else _ANCHORS_A_PASS  # whatever the device, as sharded workers need
        for start in range(0, len(examples), size):
            self.eval()(examples[start : start + size])
        if isinstance(self, FSDPModule):  # else its gathered weights would hide those of a checkpoint
            self.reshard()

    def save(self, folder: Path) -> None:
        save_adapter(self.model, folder)

    def _fit_a_row(self, examples: Sequence[Example]) -> bool:
        return all(len(each) <= self._longest_in_a_row for each in examples)

    def _row(self, examples: Sequence[Example], is_row: bool) -> packing.Row:
        # The end token predicts nothing, so it is no input.
        return packing.Row.of([each.input_ids[:-1] for each in examples], shares=is_row and self._shares)

    def _logits(self, examples: Sequence[Example], is_row: bool) -> torch.Tensor:
        row = self._row(examples, is_row)
        inputs = row.inputs(self.model)
        if not is_row:  # transformers takes each restart of the positions for the boundary of an example
            inputs = {name: inputs[name] for name in ("input_ids", "position_ids")[: len(examples)]}
        places: list[np.ndarray] = [path[e.prompt_length - 1 :] for path, e in zip(row.paths, examples, strict=True)]
        return logits_at(self.model, inputs, packing.joined(places, self.model.device))

    @torch.no_grad()
    def _keeps_examples_apart(self) -> bool:
        """Whether its own mask makes a packed example blind to the one before it. Recurrent and older ones do not."""
        probe = Example([5, 6, 7, 8], 1)
        try:
            one, other = (self._logits([Example(ids, 3), probe], False)[1:] for ids in ([1, 2, 3, 4], [9, 4, 2, 1]))
        except probes.REFUSALS:  # it takes no position_ids
            return False
        return probes.agree(self.model, one, other, same_shapes=True)


def _drops_out(model: Model) -> bool:
    return any(
        isinstance(share, float) and share > 0
        for layer in model.modules()
        for share in (layer.p if isinstance(layer, torch.nn.Dropout) else 0, getattr(layer, "attention_dropout", 0))
    )
