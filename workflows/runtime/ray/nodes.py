"""The nodes that a cluster has, and those that it can come to have."""

import contextlib
import functools
import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
import ray
import yaml

from workflows.runtime.placement import Nodes, room
from workflows.runtime.ray import cluster, internals
from workflows.terminal import Say

_FIRST_WORD_SECONDS, _NEXT_WORD_SECONDS = 5, 60
_CONFIG_FLAG = "--autoscaling-config="


def up(for_torch: bool = False) -> Nodes:
    alive = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    return _usable_by_torch(alive) if for_torch else [(resources, 1) for resources in alive.values()]


def free() -> Nodes:
    return _usable_by_torch(internals.free_resources())


def possible(for_torch: bool = False) -> Nodes:
    """The nodes that are up or, if that is more, those that the autoscaler may start."""
    return max(up(for_torch), scalable(), key=lambda nodes: (room(nodes, 1, 1), room(nodes, 1, 0)))


def may_be_joined() -> bool:
    """A head without CPUs lives on workers. Where no autoscaler names them, any may be on its way, as under Slurm."""
    heads = (resources for resources, _ in up() if internals.HEAD in resources)
    return not scalable() and not any(resources.get("CPU") for resources in heads)


@functools.cache
def scalable() -> Nodes:
    """Open-source Ray does not publish its node types, so they are read from where its autoscaler reads them."""
    if cluster.is_private():
        return []
    return internals.node_groups() or node_types(_autoscaler_config())


def node_types(config: Mapping[str, Any]) -> Nodes:
    """Where the cluster's own limit binds, the types with the most GPUs come first."""
    left, found = config.get("max_workers", 10**6), []
    types = [(each.get("resources") or {}, name, each) for name, each in config.get("available_node_types", {}).items()]
    for resources, name, each in sorted(types, key=lambda each: -each[0].get("GPU", 0)):
        workers = min(each.get("max_workers", 0 if name == config.get("head_node_type") else left), left)
        found.append((resources, workers + (name == config.get("head_node_type"))))
        left -= workers
    return found


def wait_for(workers: int, cpus: int, gpus: float, say: Say) -> bool:
    """Asks the cluster for these workers until it has room for them. Returns whether it had none at first."""
    if room([(each, 1) for each in internals.free_resources().values()], cpus, gpus) >= workers:
        return False
    asked = ray.util.placement_group([{"CPU": cpus} | ({"GPU": gpus} if gpus else {})] * workers)
    try:
        for minutes in itertools.count():
            if asked.wait(_NEXT_WORD_SECONDS if minutes else _FIRST_WORD_SECONDS):
                break
            internals.free_abandoned_groups()  # in case Ray learnt of a death late
            since = f" ({minutes} min)" if minutes else ""
            wanted = f"{workers} × " + (f"{gpus:g} GPU" if gpus else f"{cpus} CPU")
            say(f"waiting for {wanted}{since}: {_why(workers, cpus, gpus)}")
    finally:
        ray.util.remove_placement_group(asked)
    return True


def _why(workers: int, cpus: int, gpus: float) -> str:
    if room(up(), cpus, gpus) >= workers:
        return "other work holds them; what this job's own --entrypoint-num-cpus or -gpus holds is never freed"
    if scalable():
        return "the autoscaler has been asked for nodes, and `ray status` shows how they are coming on"
    return "too few such nodes have joined this cluster"


def _autoscaler_config() -> Mapping[str, Any]:
    if (name := os.environ.get("RAY_CLUSTER_NAME")) and (namespace := os.environ.get("RAY_CLUSTER_NAMESPACE")):
        with contextlib.suppress(OSError):  # only a head that autoscales may read its RayCluster
            return internals.kuberay_config(name, namespace)
    # The autoscaler is a process on the head, which is where a job's driver runs.
    ours = f"--gcs-address={ray.get_runtime_context().gcs_address}"
    for words in (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])):
        for word in words if ours in words else ():
            if word.startswith(_CONFIG_FLAG):
                with contextlib.suppress(OSError):
                    return yaml.safe_load(Path(word.removeprefix(_CONFIG_FLAG)).expanduser().read_bytes()) or {}
    return {}


def _usable_by_torch(nodes: Mapping[str, Mapping[str, float]]) -> Nodes:
    """Ray counts Apple's GPU, and an NVIDIA card beside a torch without CUDA. Only this node's torch can be asked."""
    import torch

    # On a cluster, a job's driver may be kept from GPUs that its workers get.
    is_blind = not torch.backends.cuda.is_built() or (cluster.is_one_machine() and not torch.cuda.is_available())
    here = ray.get_runtime_context().get_node_id()
    return [({**each, "GPU": 0} if is_blind and node == here else each, 1) for node, each in nodes.items()]
