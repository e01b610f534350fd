"""Every use of what Ray does not promise to keep. Look here first after upgrading Ray.

Those of Ray Train are imported when called, since few processes need it.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants, state
from ray.core.generated.common_pb2 import NodeDeathInfo
from ray.core.generated.gcs_pb2 import PlacementGroupTableData
from ray.experimental import internal_kv
from ray.util.placement_group import PlacementGroup

HEAD = "node:__internal_head__"  # the resource that marks it
ON_THE_HEAD = {HEAD: 0.001}  # for what must outlive any worker node
_NAMESPACE = "anaume"


@contextlib.contextmanager
def starting_quietly() -> Iterator[None]:
    ray_constants.ENABLE_RAY_CLUSTER = False  # Ray read the variable when it was imported
    with (
        # Even without a dashboard, this server asks cloud metadata addresses who hosts it. No setting stops that.
        mock.patch("ray._private.node.Node.start_api_server"),
        # The node's agent is then started without its servers, one of which takes jobs.
        mock.patch("ray._private.utils.get_dashboard_dependency_error", return_value=ImportError()),
    ):
        yield


@contextlib.contextmanager
def leaving_sigterm_alone() -> Iterator[None]:
    """`ray.init` installs two handlers: one exits in silence, and the other prints a native stack or crashes."""
    with (
        mock.patch("ray._private.utils.set_sigterm_handler"),
        mock.patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
    ):
        yield


def free_resources() -> dict[str, Mapping[str, float]]:
    """By the node's id. A node that is being drained takes no more work."""
    leaving = state.state.get_draining_nodes()
    return {node: each for node, each in state.available_resources_per_node().items() if node not in leaving}


def free_abandoned_groups() -> None:
    """Remove the placement groups of dead training controllers and trials, which Ray keeps until the job ends."""
    job = ray.JobID.from_hex(ray.get_runtime_context().get_job_id())
    dead = state.actors(job_id=job, actor_state_name="DEAD")
    ours = {key for key, actor in dead.items() if actor["ActorClassName"] in ("TrainController", "ImplicitFunc")}
    for stored in state.state._connect_and_get_accessor().get_placement_group_table():
        group = PlacementGroupTableData.FromString(stored)
        if group.creator_actor_id.hex() in ours and group.state != PlacementGroupTableData.REMOVED:
            ray.util.remove_placement_group(PlacementGroup(ray.PlacementGroupID(group.placement_group_id)))


def preempted_nodes() -> set[str]:
    """Those that were given notice, whether they are gone yet or not."""
    gone = (node["NodeID"] for node in ray.nodes() if node["DeathReason"] == NodeDeathInfo.AUTOSCALER_DRAIN_PREEMPTED)
    return {*state.state.get_draining_nodes(), *gone}


def node_groups() -> list[tuple[dict[str, float], int]]:
    """The resources of each kind of node that the autoscaler may start, and how many, where a platform publishes it."""
    scaling = state.state.get_cluster_config()
    groups = scaling.node_group_configs if scaling else []
    return [(dict(group.resources), 10**6 if group.max_count < 0 else group.max_count) for group in groups]


def kuberay_config(name: str, namespace: str) -> dict[str, Any]:
    """What the autoscaler makes of this RayCluster, which it reads with the pod's own service account."""
    from ray.autoscaler._private.kuberay import autoscaling_config, node_provider

    described = node_provider.KubernetesHttpApiClient(namespace=namespace).get(f"rayclusters/{name}")
    is_scaled = described["spec"].get("enableInTreeAutoscaling")
    return autoscaling_config._derive_autoscaling_config_from_ray_cr(described) if is_scaled else {}


def note(key: str, value: bytes) -> None:
    """For every process of the cluster to see."""
    internal_kv._internal_kv_put(key, value, namespace=_NAMESPACE)


def noted(key: str) -> bytes | None:
    return internal_kv._internal_kv_get(key, namespace=_NAMESPACE)


def forget(key: str) -> None:
    internal_kv._internal_kv_del(key, namespace=_NAMESPACE)


def trainer_class() -> Any:
    """Ray Train's trainer without the helper process that frees the resources of a dead controller.

    Without a dashboard, the helper frees nothing and delays the end of each run by twelve seconds.
    `free_abandoned_groups` does its work.
    """
    from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    class Trainer(DataParallelTrainer):
        def _create_default_callbacks(self) -> list[Any]:
            callbacks = super()._create_default_callbacks()
            return [each for each in callbacks if not isinstance(each, PlacementGroupCleanerCallback)]

    return Trainer


def torch_backend() -> Any:
    from ray.train.torch.config import _TorchBackend

    return _TorchBackend


def set_torch_variables() -> None:
    from ray.train.torch.config import _set_torch_distributed_env_vars

    _set_torch_distributed_env_vars()


def was_preempted(error: BaseException) -> bool:
    from ray.train.v2._internal.execution.failure_handling.default import _is_preemption_failure

    return _is_preemption_failure(error)


def cause_of(failure: BaseException) -> BaseException | None:
    """What a training worker raised; None if it died."""
    from ray.train.v2._internal.exceptions import WorkerHealthCheckFailedError

    cause = getattr(failure, "_base_exc", failure)
    return None if isinstance(cause, WorkerHealthCheckFailedError) else cause
