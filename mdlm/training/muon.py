"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

AdamW's updates of a LoRA matrix lie mostly in a few directions. Muon moves in all of them alike, which suits many rare
facts. torch has it too, but works on one matrix at a time in bfloat16, which most CPUs only emulate.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch

from mdlm.training.whitening import Whitener

MOMENTUM = 0.8  # short, since a run may have only a few hundred steps
_POLYNOMIAL, _ITERATIONS = (3.4445, -4.775, 2.0315), 5
_ADAMW_SIZE = 0.2  # of an update's entries, so that a learning rate means much the same (Liu et al. 2025)


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, weight_decay: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})
        # A matrix that has one moves as if its layer's inputs were multiplied by it.
        self.whiteners: dict[torch.Tensor, Whitener] = {}

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    alike[weight.shape].append(weight)
            for shape, weights in alike.items():
                updates = self._whitened(weights, orthogonalized(self._look_ahead(weights)).contiguous())
                if group["weight_decay"]:
                    torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(weights, updates, alpha=-group["lr"] * _ADAMW_SIZE * math.sqrt(max(shape)))

    def _look_ahead(self, weights: list[Any]) -> torch.Tensor:
        """Nesterov's momentum, in a stack."""
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta = [self.state[each]["momentum"] for each in weights]
        gradients = self._whitened(weights, [each.grad for each in weights])
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        return torch.stack(gradients).lerp_(torch.stack(momenta), MOMENTUM)

    def _whitened(self, weights: list[Any], matrices: Iterable[torch.Tensor]) -> list[torch.Tensor]:
        pairs = zip(weights, matrices, strict=True)
        return [self.whiteners[weight](each) if weight in self.whiteners else each for weight, each in pairs]


def orthogonalized(matrices: torch.Tensor) -> torch.Tensor:
    """Newton-Schulz steps on a stack of thin matrices. They are taken on the small Gram matrix, and applied once."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    scaled = matrices.float() / torch.linalg.matrix_norm(matrices.float(), keepdim=True).clamp(min=1e-9)
    gram, (first, third, fifth) = scaled @ scaled.mT, _POLYNOMIAL
    product = identity = torch.eye(gram.shape[1], device=gram.device)
    for _ in range(_ITERATIONS):
        factor = first * identity + third * gram + fifth * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return (product @ scaled).to(matrices.dtype)
