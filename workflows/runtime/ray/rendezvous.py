"""How training workers find each other.

torch's usual meeting point is a server that listens on every interface, whatever address it is given. On a private
Ray the workers meet in a file instead.
"""

import contextlib
import datetime
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ray.train
import torch.distributed
from ray.train.torch import TorchConfig

from workflows.runtime.ray import cluster, internals

# Workers wait while the first uploads a checkpoint. A lost one is noticed by Ray, and not by this.
_PATIENCE = datetime.timedelta(hours=3)


@contextlib.contextmanager
def torch_config() -> Iterator[TorchConfig]:
    if not cluster.is_one_machine():
        yield TorchConfig(timeout_s=int(_PATIENCE.total_seconds()))
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _FileConfig(init_method=Path(folder, "rendezvous").as_uri())


class _FileBackend(internals.torch_backend()):  # type: ignore[misc]
    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        backend = "nccl" if worker_group.get_resources_per_worker().get("GPU") else "gloo"
        worker_group.execute(_join, backend=backend, url=backend_config.init_method)


class _FileConfig(TorchConfig):
    @property
    def backend_cls(self) -> type:
        return _FileBackend


def _join(backend: str, url: str) -> None:
    internals.set_torch_variables()
    context = ray.train.get_context()
    torch.distributed.init_process_group(
        backend, url, _PATIENCE, rank=context.get_world_rank(), world_size=context.get_world_size()
    )
