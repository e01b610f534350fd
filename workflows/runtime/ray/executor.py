"""The executor on Ray. Train and Tune are imported on first use, since `tasks` needs neither."""

import functools
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ray

from datagen.options import Options
from workflows import terminal
from workflows.configs import WorkerOptions
from workflows.runtime.executor import Fit, Job, T
from workflows.runtime.placement import Placement, choose, room
from workflows.runtime.ray import cluster, sharing
from workflows.runtime.ray.relay import relay
from workflows.store.location import Location
from workflows.terminal import Say

_LOOKS = 10


class RayExecutor:
    @classmethod
    def connected(cls, config: Options) -> "RayExecutor":
        cluster.connect()
        sharing.require_seen(sharing.named_by(config))
        return cls()

    def require_readable(self, inputs: Iterable[Location]) -> None:
        one_a_folder = {os.path.dirname(each.path): each for each in inputs}
        sharing.require_seen(("the input", each) for each in one_a_folder.values())

    def place(self, config: WorkerOptions, trains: bool = False) -> Placement:
        for _ in range(_LOOKS):  # the workers of the stage before take a moment to leave
            free, share = cluster.free_nodes(), 1 if trains else config.gpus_per_worker
            placement = choose(config, cluster.possible_nodes(for_torch=True), free, share)
            if room(free, placement.cpus, placement.gpus) >= placement.workers:
                return placement
            time.sleep(0.3)
        terminal.say(
            f"waiting until {placement} is free; what this job's own --entrypoint-num-cpus or -gpus holds never will be"
        )
        return placement

    def most_cpus(self) -> int:
        return room(cluster.possible_nodes(), 1, 0)

    def share(self, value: T) -> Callable[[], T]:
        return functools.partial(_fetch, ray.put(value))

    def map(
        self,
        label: str,
        work: Callable[[Any], None],
        parts: Sequence[Any],
        say: Say,
        workers: Placement | int | None = None,
    ) -> None:
        if parts:
            from workflows.runtime.ray import data

            cluster.quieten_libraries()
            data.run_parts(label, work, parts, say, workers, self.most_cpus())

    def fit(self, run: Fit, say: Say) -> Sequence[BaseException]:
        from workflows.runtime.ray import train

        cluster.quieten_libraries()
        return train.fit(run, say)

    def tune(self, jobs: Sequence[Job], folder: Location, at_once: int) -> dict[str, str]:
        from workflows.runtime.ray import tune

        cluster.quieten_libraries()
        with relay() as say:
            return tune.run_trials(jobs, folder, at_once, say)

    def record(self, jobs: Sequence[Job], folder: Location) -> None:
        from workflows.runtime.ray import tune

        cluster.quieten_libraries()
        tune.run_trials(jobs, folder, 1, lambda _: None)


def _fetch(reference: Any) -> Any:
    return ray.get(reference)
