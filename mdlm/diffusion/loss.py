"""The objective of masked diffusion and of BERT: weighted cross-entropy at the noised positions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import Model
from mdlm.backbones.lora import save_adapter
from mdlm.backbones.masked import save_whole
from mdlm.diffusion import stepping
from mdlm.diffusion.noise import Noised, after_ranking
from mdlm.diffusion.orders import margins
from mdlm.training.loop import Objective

_PACK_TOKENS = {"cpu": 512, "cuda": 4096}


class DenoisingLoss(Objective):
    def __init__(self, model: Model, pack_tokens: int | None = None, next_sentence: bool = False) -> None:
        super().__init__()
        self.model, self._denoiser = model, Denoiser(model)
        self.pack_tokens = pack_tokens or _PACK_TOKENS[model.device.type]
        self.next_sentence = None
        if next_sentence:
            width = model.config.hidden_size
            layers = torch.nn.Linear(width, width), torch.nn.Tanh(), torch.nn.Linear(width, 2)
            self.next_sentence = torch.nn.Sequential(*layers).to(model.device)

    def forward(self, examples: Sequence[Noised]) -> torch.Tensor:
        rows, positions = [each.input_ids for each in examples], [each.positions for each in examples]
        device, second = self.model.device, torch.zeros(len(examples), device=self.model.device)
        if self.next_sentence is None:
            logits = self._denoiser.logits(rows, positions)
        else:
            logits, _, summary = self._denoiser.read(rows, positions)
            is_next = torch.tensor([each.is_next for each in examples], dtype=torch.long, device=device)
            second = F.cross_entropy(self.next_sentence(summary.float()).float(), is_next, reduction="none")
        labels = torch.from_numpy(np.concatenate([each.labels for each in examples])).to(device)
        owners = torch.from_numpy(np.repeat(np.arange(len(examples)), list(map(len, positions)))).to(device)
        sums = torch.zeros_like(second).index_add(0, owners, F.cross_entropy(logits.float(), labels, reduction="none"))
        losses = sums * sums.new_tensor([each.weight for each in examples]) + second
        if not (ranked := [at for at, each in enumerate(examples) if each.left]):
            return losses
        # The pass that was just made ranks the masks, so the order costs no pass of its own.
        own = torch.isin(owners, places := owners.new_tensor(ranked))
        scores = margins(logits.detach()[own].float().softmax(-1))
        by_example = stepping.split(scores, [positions[at] for at in ranked])
        states = [after_ranking(examples[at], each) for at, each in zip(ranked, by_example, strict=True)]
        return losses.index_add(0, places, self.forward(states))

    def make_passes_alike(self) -> None:
        if not self._denoiser.can_pad:  # it would make a pass for each length
            self.pack_tokens = 1

    def save(self, folder: Path) -> None:
        (save_adapter if hasattr(self.model, "peft_config") else save_whole)(self.model, folder)
        if self.next_sentence is not None:
            save_file(self.next_sentence.state_dict(), folder / "next_sentence.safetensors")
