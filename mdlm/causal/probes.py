"""Whether two runs of a model or a kernel on a few tokens differ by more than rounding."""

from collections.abc import Callable

import torch

from mdlm.backbones import onednn
from mdlm.backbones.loading import Model

REFUSALS = (TypeError, ValueError, RuntimeError, IndexError)  # of a model that cannot take what a probe gives it
_FINE, _COARSE = 1e-4, 0.05  # of the logits' spread. One text that leaks into another moves them by about all of it


def agree(model: Model, one: torch.Tensor, other: torch.Tensor, same_shapes: bool) -> bool:
    """Inputs of the same shape round alike, unless they are shared out among experts."""
    weight = model.get_input_embeddings().weight
    is_coarse = weight.dtype.itemsize < 4 or onednn.rounds(model) or torch.is_autocast_enabled(weight.device.type)
    may_round = is_coarse and (not same_shapes or any("experts" in name for name, _ in model.named_modules()))
    one, other = one.float(), other.float()
    return bool((one - other).norm() <= (_COARSE if may_round else _FINE) * (one - one.mean(-1, keepdim=True)).norm())


def can_replace(
    kernel: Callable[..., torch.Tensor],
    plain: Callable[..., torch.Tensor],
    like: torch.Tensor,
    *shapes: tuple[int, ...],
) -> bool:
    """Whether a kernel runs on the device and type of `like`, and gives the plain code's values and gradients."""

    def results(function: Callable[..., torch.Tensor]) -> list[torch.Tensor]:
        draws = torch.Generator().manual_seed(0)  # which leaves the run's own draws alone
        inputs = [torch.randn(shape, generator=draws).to(like).requires_grad_() for shape in shapes]
        output = function(*inputs)
        gradients = torch.autograd.grad(output, inputs, torch.randn(output.shape, generator=draws).to(output))
        return [each.detach().float() for each in (output, *gradients)]

    # A layer that is to be computed again must not take the probe's tensors for its own.
    apart = torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lambda each: each)
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(like.device.type, enabled=False), apart:
        try:
            pairs = zip(results(kernel), results(plain), strict=True)
            return all((ours - theirs).norm() <= _COARSE * theirs.norm() for ours, theirs in pairs)
        except (*REFUSALS, AttributeError):  # the last from a torch that lacks the kernel
            return False
