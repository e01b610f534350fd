"""--local: every stage in this process, one part and one trial at a time."""

import contextlib
import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from unittest import mock

from datagen.errors import UserError, is_out_of_memory
from workflows import terminal
from workflows.configs import WorkerOptions
from workflows.runtime.executor import SAVE_MEMORY, Fit, Job, T, attempt
from workflows.runtime.placement import Placement, uses_gpu_here
from workflows.store.location import Location
from workflows.terminal import Progress, Say


class LocalExecutor:
    def require_readable(self, inputs: Iterable[Location]) -> None:
        """This process found them."""

    def place(self, config: WorkerOptions, trains: bool = False) -> Placement:
        import torch

        return Placement(1, config.cpus_per_worker or torch.get_num_threads(), uses_gpu_here(config), copies=1)

    def ask_for(self, placement: Placement) -> None:
        """This process is the worker."""

    def copies(self, placement: Placement) -> int:
        return 1

    def most_cpus(self) -> int:
        return 1

    def share(self, value: T) -> Callable[[], T]:
        return lambda: value

    def relay(self) -> contextlib.AbstractContextManager[Say]:
        return contextlib.nullcontext(terminal.say)

    def map(
        self,
        label: str,
        work: Callable[[Any], None],
        parts: Sequence[Any],
        say: Say,
        workers: Placement | int | None = None,
    ) -> None:
        progress = Progress.of_parts(label, parts, say)
        with _as_a_worker() if parts and isinstance(workers, Placement) else contextlib.nullcontext():
            for part in parts:
                try:
                    work(part)
                except Exception as error:
                    if not is_out_of_memory(error):
                        raise
                    raise UserError(f"out of memory; {SAVE_MEMORY}") from error
                progress.advance()

    def collect(self, calls: Sequence[Callable[[], T]]) -> list[T]:
        return [call() for call in calls]

    def fit(self, run: Fit, say: Say) -> Sequence[BaseException]:
        with as_a_trainer():
            try:
                run.work(say, lambda _: False)
            except Exception as error:
                return [error]
        return []

    def tune(self, jobs: Sequence[Job], folder: Location, at_once: Callable[[], int]) -> dict[str, str]:
        return {job.name: error for job in jobs if (error := attempt(job, terminal.say)[1])}

    def record(self, jobs: Sequence[Job], folder: Location) -> None:
        if folder.files():
            terminal.say(f"warning: {folder} is from an earlier run on Ray, and lacks what ran with --local")


@contextlib.contextmanager
def as_a_trainer() -> Iterator[None]:
    """Also leaves Accelerate as the caller had it."""
    from accelerate.state import AcceleratorState, GradientState, PartialState

    with _as_a_worker(), contextlib.ExitStack() as stack:
        for each in (AcceleratorState, GradientState, PartialState):  # one for a process, perhaps the caller's own
            stack.enter_context(mock.patch.dict(each._shared_state, clear=True))
        yield


@contextlib.contextmanager
def _as_a_worker() -> Iterator[None]:
    """Leaves torch as the caller had it, and makes room for a model."""
    import torch

    gc.collect()  # the model before may live on in a cycle
    threads = torch.get_num_threads()
    try:
        with (
            torch.random.fork_rng(range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)),
            torch.enable_grad(),
        ):
            yield
    finally:
        torch.set_num_threads(threads)
