"""What a model's workers ask of the cluster, checked first so that no command waits for what can never come."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import ray
from ray._private import state

from datagen.errors import UserError
from workflows.configs import WorkerOptions
from workflows.terminal import say

Nodes = Sequence[tuple[Mapping[str, float], int]]  # the resources of a node, and how many such nodes there can be
_LOOKS = 10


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

    def for_inference(self, config: WorkerOptions) -> "Placement":
        return replace(self, gpu_share=config.gpus_per_worker)


def place(config: WorkerOptions, trains: bool = False) -> Placement:
    for _ in range(_LOOKS):  # the workers of the stage before take a moment to leave
        free = [(resources, 1) for resources in state.available_resources_per_node().values()]
        placement = choose(config, _possible_nodes(), free, 1 if trains else config.gpus_per_worker)
        if _room(free, placement.cpus, placement.gpus) >= placement.workers:
            return placement
        time.sleep(0.3)
    say(f"waiting until {placement} is free; what this job's own --entrypoint-num-cpus or -gpus holds never will be")
    return placement


def most_cpus() -> int:
    return _room(_possible_nodes(), 1, 0)


def choose(config: WorkerOptions, possible: Nodes, free: Nodes, gpu_share: float = 1) -> Placement:
    gpu = config.device == "gpu" or (config.device == "auto" and _room(possible, 1, 1) > 0)
    cpus, gpus = config.cpus_per_worker or 1, gpu_share * gpu
    room = _room(possible, cpus, gpus)
    if room < config.workers:
        each, mend = (
            (f"{gpus:g} GPU and {cpus} CPU", "use --device cpu") if gpu else (f"{cpus} CPU", "--cpus-per-worker")
        )
        raise UserError(
            f"--workers {config.workers} with {each} each is more than this cluster can ever give ({room}); "
            f"lower --workers or {mend}"
        )
    if not gpu and not config.cpus_per_worker:
        # Free CPUs only: the job's own entry point may hold some for as long as we run.
        while _room(free, cpus + 1, 0) >= config.workers:
            cpus += 1
    return Placement(config.workers, cpus, gpu, max(_room(possible, cpus, gpus) // config.workers, 1), gpu_share)


def _room(nodes: Nodes, cpus: int, gpus: float) -> int:
    """How many workers fit. A share of a GPU cannot straddle two."""
    room = 0
    for resources, count in nodes:
        on_gpus = int(resources.get("GPU", 0)) * int(1 / gpus + 1e-9) if gpus else sys.maxsize
        room += count * min(int(resources.get("CPU", 0) // cpus), on_gpus)
    return room


def _possible_nodes() -> Nodes:
    """The nodes that are up or, if that is more, those that the autoscaler may start."""
    alive = [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]
    scaling = state.state.get_cluster_config()
    groups = scaling.node_group_configs if scaling else []
    planned = [(dict(group.resources), 10**6 if group.max_count < 0 else group.max_count) for group in groups]
    return max(alive, planned, key=lambda nodes: (_room(nodes, 1, 1), _room(nodes, 1, 0)))
