"""The executor on Ray. Data, Train and Tune are imported on first use, since few commands need all three."""

import functools
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import ray

from datagen.errors import UserError
from datagen.options import Options
from workflows import terminal
from workflows.configs import WorkerOptions
from workflows.runtime.executor import SAVE_MEMORY, Fit, Job, T
from workflows.runtime.placement import Placement, choose, require_kernels, room
from workflows.runtime.ray import cluster, nodes, sharing
from workflows.runtime.ray.relay import relay
from workflows.store.location import Location
from workflows.terminal import Say

_LOOKS = 10
_ONE_CPU = Placement(1, 1, False, 1)


@dataclass(frozen=True)
class RayExecutor:
    shared: Sequence[tuple[str, Location]] = ()  # what every node must see, with what to call it

    @classmethod
    def connected(cls, config: Options) -> "RayExecutor":
        cluster.connect()
        sharing.require_seen(shared := sharing.named_by(config))
        return cls(shared)

    def require_readable(self, inputs: Iterable[Location]) -> None:
        one_a_folder = {os.path.dirname(each.path): each for each in inputs}
        self.ask_for(_ONE_CPU)
        sharing.require_seen(("the input", each) for each in one_a_folder.values())

    def place(self, config: WorkerOptions, trains: bool = False) -> Placement:
        share = 1 if trains else config.gpus_per_worker
        if is_open := nodes.may_be_joined():
            has_gpus = config.device == "gpu" or (config.device == "auto" and room(nodes.up(for_torch=True), 1, 1) > 0)
            self.ask_for(Placement(config.workers, config.cpus_per_worker or 1, has_gpus, 1, share))
        for _ in range(_LOOKS):  # the workers of the stage before take a moment to leave
            free = nodes.free()
            placement = choose(config, nodes.possible(for_torch=True), nodes.scalable() or free, share)
            if nodes.scalable() or room(free, placement.cpus, placement.gpus) >= placement.workers:
                break
            time.sleep(0.3)
        if is_open and config.device == "auto" and not placement.gpu:
            terminal.say("warning: this runs on CPUs, since no GPU node has joined; --device gpu would wait for one")
        if placement.gpu and cluster.is_one_machine():  # elsewhere, each worker looks at its own
            require_kernels()
        return placement

    def ask_for(self, placement: Placement, say: Say = terminal.say) -> None:
        if room(nodes.up(), placement.cpus, placement.gpus) < placement.workers:
            self._wait_for(placement, say)

    def copies(self, placement: Placement) -> int:
        return placement.copies_in(nodes.possible(for_torch=True))

    def most_cpus(self) -> int:
        return sys.maxsize if nodes.may_be_joined() else room(nodes.possible(), 1, 0)

    def share(self, value: T) -> Callable[[], T]:
        return functools.partial(_fetch, ray.put(value))

    def relay(self) -> AbstractContextManager[Say]:
        return relay()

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
            if isinstance(workers, Placement):
                self._wait_for(workers, say)
            else:
                self.ask_for(_ONE_CPU, say)
            data.run_parts(label, work, parts, say, workers, room(nodes.possible(), 1, 0))

    def collect(self, calls: Sequence[Callable[[], T]]) -> list[T]:
        self.ask_for(_ONE_CPU)
        outcome = ray.remote(_outcome)
        try:
            outcomes = ray.get([outcome.remote(call) for call in calls])
        except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
            raise UserError(f"several workers died in a row, most often for lack of memory; {SAVE_MEMORY}") from None
        if mistake := next((each for each in outcomes if isinstance(each, UserError)), None):
            raise mistake
        return outcomes

    def fit(self, run: Fit, say: Say) -> Sequence[BaseException]:
        from workflows.runtime.ray import train

        cluster.quieten_libraries()
        self._wait_for(run.placement, say)
        return train.fit(run, say)

    def tune(self, jobs: Sequence[Job], folder: Location, at_once: Callable[[], int]) -> dict[str, str]:
        from workflows.runtime.ray import tune

        cluster.quieten_libraries()
        with relay() as say:
            return tune.run_trials(jobs, folder, at_once, say)

    def record(self, jobs: Sequence[Job], folder: Location) -> None:
        from workflows.runtime.ray import tune

        cluster.quieten_libraries()
        tune.run_trials(jobs, folder, lambda: 1, lambda _: None)

    def _wait_for(self, placement: Placement, say: Say) -> None:
        if nodes.wait_for(placement.workers, placement.cpus, placement.gpus, say):
            sharing.require_seen(self.shared)  # on the nodes that have come


def _fetch(reference: Any) -> Any:
    return ray.get(reference)


def _outcome(call: Callable[[], T]) -> T | UserError:
    """A mistake comes back as data, since Ray would wrap an exception in pages of traceback."""
    try:
        return call()
    except (UserError, OSError) as error:
        return UserError(str(error))
