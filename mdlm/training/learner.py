"""All that changes as training goes on. Dropout, noise and the place in the data follow from the step's number."""

import json
from pathlib import Path
from typing import TypedDict

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from mdlm.training.config import TrainingConfig


class Step(TypedDict):
    step: int
    loss: float
    grad_norm: float
    lr: float
    tokens: int


class Learner:
    def __init__(self, objective: torch.nn.Module, config: TrainingConfig) -> None:
        self.weights = {name: each for name, each in objective.named_parameters() if each.requires_grad}
        # With initial_lr, a schedule can start at any step.
        group = {"params": list(self.weights.values()), "initial_lr": config.lr}
        self.optimizer = torch.optim.AdamW([group], lr=config.lr, weight_decay=config.weight_decay)
        self.steps: list[Step] = []

    def save(self, file: Path) -> None:
        # Not as metadata: safetensors limits its header, which a million steps would pass.
        tensors = {"steps": torch.frombuffer(bytearray(json.dumps(self.steps), "ascii"), dtype=torch.uint8)}
        for name, weight in self.weights.items():
            kept = {"weight": weight.detach(), **self.optimizer.state.get(weight, {})}
            tensors |= {f"{kind}/{name}": each.contiguous() for kind, each in kept.items()}
        save_file(tensors, file)

    @torch.no_grad()
    def restore(self, file: Path) -> None:
        with safe_open(file, "pt") as stored:
            keys, moments = set(stored.keys()), {}
            for index, (name, weight) in enumerate(self.weights.items()):
                weight.copy_(stored.get_tensor(f"weight/{name}"))
                if f"step/{name}" in keys:  # a weight that never had a gradient has no moments
                    kinds = ("step", "exp_avg", "exp_avg_sq")
                    moments[index] = {kind: stored.get_tensor(f"{kind}/{name}").clone() for kind in kinds}
            self.steps = json.loads(stored.get_tensor("steps").numpy().tobytes())
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
