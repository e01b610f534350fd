"""RMSNorm in torch's one GPU kernel. transformers spells it out in eight, over copies in float32."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from mdlm.causal import probes


@torch.no_grad()
def fuse(model: torch.nn.Module) -> None:
    """For each norm that is seen to compute just that. Gemma's, for one, adds 1 to its weights."""
    norm: Any
    for norm in model.modules():
        weight = getattr(norm, "weight", None)
        is_known = type(norm).__name__.endswith("RMSNorm") and hasattr(norm, "variance_epsilon")
        if is_known and weight is not None and weight.ndim == 1 and "forward" not in vars(norm):
            probe = torch.linspace(-1, 3, len(weight), device=weight.device)[None, None].to(weight.dtype)
            fused = functools.partial(_forward, norm, norm.forward)
            runs = probes.can_replace(fused, norm.forward, weight, (1, 3, len(weight)))
            if runs and torch.allclose(fused(probe), norm(probe).to(weight.dtype), rtol=0.02, atol=1e-4):
                norm.forward = fused


def _forward(norm: Any, usual: Callable[..., Any], inputs: torch.Tensor, *more: Any, **options: Any) -> torch.Tensor:
    if more or options or inputs.dtype != norm.weight.dtype:
        return usual(inputs, *more, **options)
    with torch.autocast(inputs.device.type, enabled=False):
        return F.rms_norm(inputs, norm.weight.shape, norm.weight, norm.variance_epsilon)
