"""Every use of what Ray does not promise to keep. Look here first after upgrading Ray.

Those of Ray Train are imported when called, since they bring in torch.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

from ray._private import ray_constants, state
from ray.experimental import internal_kv

ON_THE_HEAD = {"node:__internal_head__": 0.001}  # for what must outlive any worker node
_NAMESPACE = "anaume"


@contextlib.contextmanager
def starting_quietly() -> Iterator[None]:
    ray_constants.ENABLE_RAY_CLUSTER = False  # Ray read the variable when it was imported
    # Even without a dashboard, this server asks cloud metadata addresses who hosts it. No setting stops that,
    # and nothing here needs the server.
    unstarted = ["start_api_server"]
    # One node has nothing to scale, and no log goes to the driver. Each of these costs a second of CPU.
    unstarted += ["start_monitor", "start_log_monitor"]
    with mock.patch.multiple("ray._private.node.Node", **dict.fromkeys(unstarted, mock.DEFAULT)):
        yield


def free_resources() -> dict[str, Mapping[str, float]]:
    """By the node's id."""
    return state.available_resources_per_node()


def node_groups() -> list[tuple[dict[str, float], int]]:
    """The resources of each kind of node that the autoscaler may start, and how many."""
    scaling = state.state.get_cluster_config()
    groups = scaling.node_group_configs if scaling else []
    return [(dict(group.resources), 10**6 if group.max_count < 0 else group.max_count) for group in groups]


def note(key: str, value: bytes) -> None:
    """For every process of the cluster to see."""
    internal_kv._internal_kv_put(key, value, namespace=_NAMESPACE)


def noted(key: str) -> bytes | None:
    return internal_kv._internal_kv_get(key, namespace=_NAMESPACE)


def forget(key: str) -> None:
    internal_kv._internal_kv_del(key, namespace=_NAMESPACE)


def torch_backend() -> Any:
    from ray.train.torch.config import _TorchBackend

    return _TorchBackend


def set_torch_variables() -> None:
    from ray.train.torch.config import _set_torch_distributed_env_vars

    _set_torch_distributed_env_vars()


def cause_of(failure: BaseException) -> BaseException | None:
    """What a training worker raised; None if it died."""
    from ray.train.v2._internal.exceptions import WorkerHealthCheckFailedError

    cause = getattr(failure, "_base_exc", failure)
    return None if isinstance(cause, WorkerHealthCheckFailedError) else cause
