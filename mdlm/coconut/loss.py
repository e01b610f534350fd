"""The objective of all eight arms: each example's mean cross-entropy over the steps that are left, and the answer."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from datagen import keyed
from mdlm.backbones.loading import Model
from mdlm.backbones.lora import save_adapter
from mdlm.coconut.config import ACCURACY
from mdlm.coconut.curriculum import Curriculum
from mdlm.coconut.framing import Problem, Staged
from mdlm.coconut.reasoner import InferenceConfig, save_marks
from mdlm.coconut.thinker import PADDING, Thinker, padded, sent
from mdlm.training.config import TrainingConfig
from mdlm.training.loop import Objective
from mdlm.training.state import Step

_PACK_TOKENS = {"cpu": 2048, "cuda": 8192}
# Below this, a GPU waits on launches, so autocast's casts only add some, and round the gradients of every thought.
_FEW_WEIGHTS = 10_000_000
Validation = Callable[[Thinker, InferenceConfig], float]


class ThoughtLoss(Objective):
    def __init__(self, model: Model, curriculum: Curriculum, config: TrainingConfig, validation: Validation) -> None:
        super().__init__()
        self.thinker = Thinker(model, recomputes=config.gradient_checkpointing)
        self._curriculum, self._seed, self._validation = curriculum, config.seed, validation
        self.pack_tokens = (config.pack_tokens or _PACK_TOKENS[model.device.type]) if self.thinker.can_pad else 1
        self._stage, self._taken = curriculum.after(None)
        self._start = 0  # the steps before this stage
        self._keeps_float32 = model.dtype == torch.float32 and model.num_parameters() < _FEW_WEIGHTS

    @property
    def inference(self) -> InferenceConfig:
        """At the end of training."""
        return self._inference_at(self._curriculum.final)

    def begin_step(self, batch: Sequence[Problem], history: Sequence[Step]) -> tuple[Sequence[Staged], bool]:
        curriculum = self._curriculum
        self._stage, self._taken = curriculum.after(history[-1] if history else None)
        self._start = len(history) - self._taken
        stages = curriculum.drawn(self._stage, keyed.numbers(self._seed, "replay", len(history)), len(batch))
        return list(map(curriculum.shown, batch, stages)), curriculum.config.reset_optimizer and not self._taken

    def forward(self, examples: Sequence[Staged]) -> torch.Tensor:
        # With the leads ending in one column, the batch needs only as many passes as its longest has thoughts.
        given, labels = padded([e.given for e in examples], on_left=True), padded([e.labels for e in examples], False)
        is_label = labels != PADDING
        ids = np.concatenate([given, np.where(is_label[:, 1:], labels[:, :-1], PADDING)], 1)
        wanted = np.pad(is_label, ((0, 0), (given.shape[1] - 1, 0)))
        device = self.thinker.marks.device
        with torch.autocast(device.type, enabled=False) if self._keeps_float32 else contextlib.nullcontext():
            logits = self.thinker.read(self.thinker.start(len(examples)), ids, wanted).float()
        targets, owners = sent(labels[is_label], device), sent(np.nonzero(is_label)[0], device)
        sums = logits.new_zeros(len(examples)).index_add(0, owners, F.cross_entropy(logits, targets, reduction="none"))
        return sums / sent(is_label.sum(1), device)

    def end_step(self) -> dict[str, float]:
        figures: dict[str, float] = {"stage": self._stage, "steps_in_stage": self._taken + 1}
        if self._curriculum.validates(self._stage, self._start, self._taken + 1):
            figures[ACCURACY] = self._validation(self.thinker.eval(), self._inference_at(self._stage))
            self.thinker.train()
        return figures

    def save(self, folder: Path) -> None:
        model = self.thinker.model
        save_adapter(model, folder) if hasattr(model, "peft_config") else model.save_pretrained(str(folder))
        save_marks(self.thinker, self.inference, folder)

    def _inference_at(self, stage: int) -> InferenceConfig:
        curriculum = self._curriculum
        return InferenceConfig(curriculum.arm_name, curriculum.thoughts(stage), curriculum.config.thoughts_per_step)
