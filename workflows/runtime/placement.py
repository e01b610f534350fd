"""What a model's workers ask for, checked first so that no command waits for what can never come."""

import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from datagen.errors import UserError
from workflows.configs import ModelOptions, WorkerOptions

Nodes = Sequence[tuple[Mapping[str, float], int]]  # the resources of a node, and how many such nodes there can be


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int  # for each worker
    gpu: bool
    copies: int  # how many such groups of workers fit the cluster at once

    gpu_share: float = 1.0

    def __str__(self) -> str:
        return f"{self.workers} × {f'{self.gpus:g} GPU' if self.gpu else f'{self.cpus} CPU'}"

    @property
    def gpus(self) -> float:
        """For each worker."""
        return self.gpu_share if self.gpu else 0

    @property
    def device(self) -> str:
        return "cuda" if self.gpu else "cpu"

    def copies_in(self, nodes: Nodes) -> int:
        return max(room(_suited(nodes, self.cpus, self.gpus, self.workers), self.cpus, self.gpus) // self.workers, 1)

    def for_inference(self, config: WorkerOptions) -> "Placement":
        return replace(self, gpu_share=config.gpus_per_worker)


def uses_gpu_here(config: ModelOptions) -> bool:
    """For work in this process."""
    import torch

    if config.device == "gpu" and not torch.cuda.is_available():
        raise UserError("--device gpu: this machine has no GPU that torch can use")
    if uses_gpu := config.device != "cpu" and torch.cuda.is_available():
        require_kernels()
    return uses_gpu


def require_kernels() -> None:
    """Refuse a GPU of this process that torch was not built for. torch would take it, and fail at its first use."""
    import torch

    if not (torch.version.cuda and torch.cuda.is_available()):
        return
    with warnings.catch_warnings(action="ignore"):  # its own warning of the same fills a page
        name, (major, minor) = torch.cuda.get_device_name(), torch.cuda.get_device_capability()
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # Machine code runs on later GPUs of its generation, and PTX on all later ones.
    usable = [kind == "compute" or int(a) == major for kind, a, b in built if (int(a), int(b)) <= (major, minor)]
    if built and not any(usable):
        build = "12.6 (cu126)" if (major, minor) < (7, 5) else "13.0 (cu130) or later"
        raise UserError(
            f"torch {torch.__version__} has no kernels for the {name} (compute capability {major}.{minor}); "
            f"install torch's build for CUDA {build}, or use --device cpu"
        )


def choose(config: WorkerOptions, possible: Nodes, free: Nodes, gpu_share: float = 1) -> Placement:
    gpu = config.device == "gpu" or (config.device == "auto" and room(possible, 1, 1) > 0)
    cpus, gpus = config.cpus_per_worker or 1, gpu_share * gpu
    fitting = room(possible, cpus, gpus)
    if fitting < config.workers:
        each, mend = (
            (f"{gpus:g} GPU and {cpus} CPU", "use --device cpu") if gpu else (f"{cpus} CPU", "--cpus-per-worker")
        )
        raise UserError(
            f"--workers {config.workers} with {each} each is more than this cluster can ever give ({fitting}); "
            f"lower --workers or {mend}"
        )
    if not gpu and not config.cpus_per_worker:
        # Free CPUs only: the job's own entry point may hold some for as long as we run.
        while room(_suited(free, 1, 0, config.workers), cpus + 1, 0) >= config.workers:
            cpus += 1
    placement = Placement(config.workers, cpus, gpu, 1, gpu_share)
    return replace(placement, copies=placement.copies_in(possible))


def _suited(nodes: Nodes, cpus: int, gpus: float, workers: int) -> Nodes:
    """Work on CPUs is not sized for the nodes with GPUs, which cost more, while others can do it."""
    plain = [(resources, count) for resources, count in nodes if not resources.get("GPU")]
    return plain if not gpus and room(plain, cpus, 0) >= workers else nodes


def room(nodes: Nodes, cpus: int, gpus: float) -> int:
    """How many workers fit. A share of a GPU cannot straddle two."""
    room = 0
    for resources, count in nodes:
        on_gpus = int(resources.get("GPU", 0)) * int(1 / gpus + 1e-9) if gpus else sys.maxsize
        room += count * min(int(resources.get("CPU", 0) // cpus), on_gpus)
    return room
