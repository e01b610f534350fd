"""What the commands ask of a place to run in. An executor never changes, so that a job can take it along."""

import os
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

from datagen.errors import UserError, first_line
from workflows.configs import WorkerOptions
from workflows.runtime.placement import Placement
from workflows.store.location import Location
from workflows.terminal import Say

T = TypeVar("T")
Metrics = Mapping[str, float]
# All workers of a run must call it together. It answers whether one of their nodes is about to be taken away.
Report = Callable[[Metrics], bool]
SAVE_MEMORY = "lower whichever this command has of --workers, --pack-tokens, --max-tokens and --shots"


class Job(NamedTuple):
    """One trial of a sweep."""

    name: str
    params: Mapping[str, Any]
    run: Callable[[Say], Metrics]


class Fit(NamedTuple):
    """One training run."""

    name: str
    params: Mapping[str, Any]
    work: Callable[[Say, Report], None]  # what each worker does
    placement: Placement
    scratch: Location


class WorkerLost(Exception):
    """Its process or its node is gone."""


class Evicted(Exception):
    """Its node is being drained or pre-empted, through no fault of the work."""


class Executor(Protocol):
    def require_readable(self, inputs: Iterable[Location]) -> None:
        """Refuse files that a worker could not see."""

    def place(self, config: WorkerOptions, trains: bool = False) -> Placement:
        """Refuses workers that can never be had."""

    def ask_for(self, placement: Placement) -> None:
        """Returns once the cluster has grown to hold these workers."""

    def copies(self, placement: Placement) -> int:
        """How many such groups of workers the cluster can come to hold, as far as it is known by now."""

    def most_cpus(self) -> int: ...

    def share(self, value: T) -> Callable[[], T]:
        """A large value, of which a node's workers keep one copy. They call the result to get it."""

    def relay(self) -> AbstractContextManager[Say]:
        """A `say` that a worker can call, and that prints here."""

    def map(
        self,
        label: str,
        work: Callable[[Any], None],
        parts: Sequence[Any],
        say: Say,
        workers: Placement | int | None = None,
    ) -> None:
        """Call `work` on each part. With a `Placement`, each worker keeps one copy of it, and so of its model."""

    def collect(self, calls: Sequence[Callable[[], T]]) -> list[T]:
        """What each call returns, on a worker. The results must be small."""

    def fit(self, run: Fit, say: Say) -> Sequence[BaseException]:
        """Returns what ended each worker that failed."""

    def tune(self, jobs: Sequence[Job], folder: Location, at_once: Callable[[], int]) -> dict[str, str]:
        """Returns the error of each job that failed. One that fails does not sink the others."""

    def record(self, jobs: Sequence[Job], folder: Location) -> None:
        """Leave these jobs, which only tell what was scored before, as one experiment."""


def cluster_address() -> str | None:
    """Of the Ray that a command is to join. `ray job submit` sets it."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address == "local" else address or None


def attempt(job: Job, say: Say) -> tuple[Metrics, str | None]:
    """The job's metrics, or else its error."""

    def say_as_trial(line: str) -> None:
        say(f"{job.name}: {line}")

    try:
        return job.run(say_as_trial), None
    except (UserError, OSError) as error:
        say_as_trial(f"failed: {error}")
        return {}, str(error)
    except Exception as error:  # one trial's failure, of whatever kind, must not sink the others
        say_as_trial(f"failed:\n{traceback.format_exc()}")
        return {}, f"{type(error).__name__}: {first_line(error)}"
