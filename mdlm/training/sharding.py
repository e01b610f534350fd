"""torch's FSDP: each worker holds a slice of every weight. Accelerate offers it on GPUs only, where no test can run."""

from collections.abc import Iterator

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor


def shard(module: torch.nn.Module, device: torch.device) -> None:
    """The module may be on the CPU: it moves to the device a layer at a time, so it need not fit there."""
    mesh = init_device_mesh(device.type, (torch.distributed.get_world_size(),))
    for each in (*_layers(module), module):
        fully_shard(each, mesh=mesh)


def gathered_weights(module: torch.nn.Module) -> tuple[int, int]:
    """How many weights every worker holds whole: those outside the layers for a whole pass, and a layer's in turn."""
    layers = [sum(each.numel() for each in layer.parameters()) for layer in set(_layers(module))]
    return sum(each.numel() for each in module.parameters()) - sum(layers), max(layers, default=0)


def whole(tensor: torch.Tensor) -> torch.Tensor:
    """Of a sharded tensor, every worker must ask together."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def sliced_like(tensor: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    if not isinstance(other, DTensor) or not tensor.ndim:
        return tensor
    return distribute_tensor(tensor, other.device_mesh, other.placements, src_data_rank=None)


@torch.no_grad()
def gather_trained(module: torch.nn.Module, keep: bool) -> None:
    """Put whole trained weights back into the module of the worker that keeps them. It can then only be saved."""
    gathered = {}
    for weight in filter(lambda each: each.requires_grad, module.parameters()):
        full = whole(weight)
        if keep:
            gathered[weight] = torch.nn.Parameter(full.cpu())
    for layer in module.modules():
        for name, weight in list(layer.named_parameters(recurse=False)):
            setattr(layer, name, gathered.get(weight, weight))


def _layers(module: torch.nn.Module) -> Iterator[torch.nn.Module]:
    if isinstance(module, torch.nn.ModuleList):
        yield from module
    else:
        for child in module.children():
            yield from _layers(child)
