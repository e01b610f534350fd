"""All that changes as training goes on. Dropout, noise and the place in the data follow from the step's number."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from mdlm.training.config import TrainingConfig
from mdlm.training.muon import Muon
from mdlm.training.sharding import sliced_like, whole

Step = dict[str, Any]  # step, loss, grad_norm, lr, tokens, and whatever figures the objective adds
_OPTIMIZER_STATE = ("step", "exp_avg", "exp_avg_sq", "momentum")  # AdamW's three, and Muon's one


class TrainState:
    def __init__(self, objective: torch.nn.Module, config: TrainingConfig) -> None:
        self.weights = {name: each for name, each in objective.named_parameters() if each.requires_grad}
        # With initial_lr, a schedule can start at any step.
        group = {"params": list(self.weights.values()), "initial_lr": config.lr}
        kind = Muon if config.optimizer == "muon" else torch.optim.AdamW
        self.optimizer = kind([group], lr=config.lr, weight_decay=config.weight_decay)
        self.steps: list[Step] = []

    @torch.no_grad()
    def tensors(self, keep: bool = True) -> dict[str, torch.Tensor]:
        """What a checkpoint holds. If the weights are sharded, every worker must ask, though only one keeps it."""
        # Not as metadata: safetensors limits its header, which a million steps would pass.
        tensors = {"steps": torch.frombuffer(bytearray(json.dumps(self.steps), "ascii"), dtype=torch.uint8)}
        for name, weight in self.weights.items():
            for kind, each in {"weight": weight.detach(), **self.optimizer.state.get(weight, {})}.items():
                full = whole(each)
                if keep:
                    tensors[f"{kind}/{name}"] = full.cpu().contiguous()
        return tensors

    @torch.no_grad()
    def restore(self, file: Path) -> None:
        with safe_open(file, "pt") as stored:
            keys, moments = set(stored.keys()), {}
            for index, (name, weight) in enumerate(self.weights.items()):
                weight.copy_(sliced_like(stored.get_tensor(f"weight/{name}"), weight))
                # A weight that never had a gradient has no moments.
                if kinds := [kind for kind in _OPTIMIZER_STATE if f"{kind}/{name}" in keys]:
                    moments[index] = {
                        kind: sliced_like(stored.get_tensor(f"{kind}/{name}").clone(), weight) for kind in kinds
                    }
            self.steps = json.loads(stored.get_tensor("steps").numpy().tobytes())
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
