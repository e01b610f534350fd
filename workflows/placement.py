"""What a model's workers ask of the cluster, checked first so that no command waits for what can never come."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ray
from ray._private import state

from datagen.errors import UserError
from workflows.configs import WorkerOptions
from workflows.terminal import say

Nodes = Sequence[tuple[Mapping[str, float], int]]  # the resources of a node, and how many such nodes there can be


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int  # for each worker
    gpu: bool
    copies: int  # how many such groups of workers fit the cluster at once

    def __str__(self) -> str:
        return f"{self.workers} × {'1 GPU' if self.gpu else f'{self.cpus} CPU'}"


def place(config: WorkerOptions) -> Placement:
    free = [(resources, 1) for resources in state.available_resources_per_node().values()]
    placement = choose(config, _possible_nodes(), free)
    if _room(free, placement.cpus, placement.gpu) < placement.workers:
        say(
            f"waiting until {placement} is free; what this job's own --entrypoint-num-cpus or -gpus holds never will be"
        )
    return placement


def most_cpus() -> int:
    return _room(_possible_nodes(), 1, gpu=False)


def choose(config: WorkerOptions, possible: Nodes, free: Nodes) -> Placement:
    gpu = config.device == "gpu" or (config.device == "auto" and _room(possible, 1, gpu=True) > 0)
    cpus = config.cpus_per_worker or 1
    room = _room(possible, cpus, gpu)
    if room < config.workers:
        each, mend = ("a GPU", "use --device cpu") if gpu else (f"{cpus} CPU", "--cpus-per-worker")
        raise UserError(
            f"--workers {config.workers} with {each} each is more than this cluster can ever give ({room}); "
            f"lower --workers or {mend}"
        )
    if not gpu and not config.cpus_per_worker:
        # Free CPUs only: the job's own entry point may hold some for as long as we run.
        while _room(free, cpus + 1, gpu) >= config.workers:
            cpus += 1
    return Placement(config.workers, cpus, gpu, max(_room(possible, cpus, gpu) // config.workers, 1))


def _room(nodes: Nodes, cpus: int, gpu: bool) -> int:
    """How many workers fit."""
    return sum(
        count * int(min(resources.get("CPU", 0) // cpus, resources.get("GPU", 0) if gpu else sys.maxsize))
        for resources, count in nodes
    )


def _possible_nodes() -> Nodes:
    """The nodes that are up or, if that is more, those that the autoscaler may start."""
    alive = [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]
    scaling = state.state.get_cluster_config()
    groups = scaling.node_group_configs if scaling else []
    planned = [(dict(group.resources), 10**6 if group.max_count < 0 else group.max_count) for group in groups]
    return max(alive, planned, key=lambda nodes: (_room(nodes, 1, gpu=True), _room(nodes, 1, gpu=False)))
