"""Faster linear layers on a CPU, through torch's oneDNN.

torch multiplies float32 matrices with Intel's MKL, which on an AMD CPU can have half oneDNN's speed. And many CPUs
multiply bfloat16 twice as fast again.
"""

import functools
from typing import Any

import torch
import torch.nn.functional as F

_FEWEST_WEIGHTS = 1 << 16  # oneDNN takes a millisecond to prepare each new shape
_USUAL_TOKENS = 256
_FEW_TOKENS = 32


def is_faster() -> bool:
    return "AMD" in _capabilities().get("cpu_name", "") and torch.backends.mkl.is_available()


def has_bf16() -> bool:
    return any(_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def use_if_faster(model: torch.nn.Module, may_round: bool) -> None:
    if (bf16 := may_round and has_bf16()) or is_faster():
        use_in(model, bf16)


def use_in(model: torch.nn.Module, bf16: bool = False) -> None:
    """For its linear layers, whenever their own weights need no gradient. All else stays float32."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.numel() >= _FEWEST_WEIGHTS:
            product = _Bf16Product(layer) if bf16 else _Product(layer)
            layer.forward = functools.partial(_forward, product)  # type: ignore[method-assign]


def rounds(model: torch.nn.Module) -> bool:
    return any(isinstance(getattr(each.forward, "args", [None])[0], _Bf16Product) for each in model.modules())


def _capabilities() -> Any:
    is_there = hasattr(torch.cpu, "get_capabilities") and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return torch.cpu.get_capabilities() if is_there else {}


class _Product:
    def __init__(self, layer: torch.nn.Linear) -> None:
        self.layer, self._has_avx512 = layer, _capabilities().get("avx512_f")

    def __call__(self, inputs: torch.Tensor, is_backward: bool) -> torch.Tensor:
        weight, bias = self.layer.weight, self.layer.bias
        # Where oneDNN has no wider registers than MKL, it is the slower with transposed weights, or with few tokens.
        if not self._has_avx512 and (is_backward or len(inputs) < _FEW_TOKENS):
            return inputs @ weight if is_backward else F.linear(inputs, weight, bias)
        return _linear(inputs, weight.t(), None) if is_backward else _linear(inputs, weight, bias)


class _Bf16Product(_Product):
    """It keeps the weights again for each direction, rounded and laid out for the CPU."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__(layer)
        self._packed: dict[bool, tuple[int, torch.Tensor]] = {}

    def __call__(self, inputs: torch.Tensor, is_backward: bool) -> torch.Tensor:
        weight, bias = self.layer.weight, self.layer.bias
        if self._packed.get(is_backward, (None,))[0] != weight._version:
            rounded = (weight.t() if is_backward else weight).detach().bfloat16().contiguous()
            self._packed[is_backward] = weight._version, torch.ops.mkldnn._reorder_linear_weight(rounded, _USUAL_TOKENS)
        product = _linear(inputs.bfloat16(), self._packed[is_backward][1], None).float()
        return product if is_backward or bias is None else product + bias


def _forward(product: _Product, inputs: torch.Tensor) -> torch.Tensor:
    layer = product.layer
    is_trained = torch.is_grad_enabled() and any(each.requires_grad for each in layer.parameters())
    is_plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if is_trained or not is_plain or not inputs.numel():
        return F.linear(inputs, layer.weight, layer.bias)
    if inputs.ndim == 2:  # changing a view in place would cost a copy of its gradient
        return _Frozen.apply(inputs, product)
    # Reshaped out here, since a view that a Function makes cannot be changed in place.
    return _Frozen.apply(inputs.reshape(-1, layer.in_features), product).view(*inputs.shape[:-1], -1)


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, product: _Product) -> torch.Tensor:
        context.product = product
        return product(inputs, is_backward=False)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.product(gradients[0], is_backward=True), None


def _linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
