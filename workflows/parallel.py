"""Parts of work on Ray Data. Each part writes its own file, which is what makes a run resumable."""

import pickle
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import ray
import ray.data

from datagen.errors import UserError
from workflows import cluster
from workflows.placement import Placement
from workflows.progress import Counter, Say


def run_parts(
    label: str,
    work: Callable[[Any], None],
    parts: Sequence[Any],
    say: Say,
    workers: Placement | int | None = None,
) -> None:
    """Call `work` on each part. With a `Placement`, each worker keeps one copy of it, and so of its model."""
    if not parts:
        return
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    # A block for each part; and no read task, which workers that hold every CPU would starve.
    dataset = ray.data.from_items([{"part": pickle.dumps(part)} for part in parts], override_num_blocks=len(parts))
    call = _Call(work)
    if isinstance(workers, Placement):
        size = min(workers.workers, len(parts))
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=size, initial_size=size)
        resources = {"num_cpus": workers.cpus, "num_gpus": int(workers.gpu)}
        if cluster.is_one_machine():  # where a worker dies for lack of memory, and would die again
            resources["max_restarts"] = 0
        dataset = dataset.map(_Call, fn_constructor_args=[work], compute=pool, **resources)
    else:
        dataset = dataset.map(lambda row: call(row), compute=ray.data.TaskPoolStrategy(size=workers))

    warnings.filterwarnings("ignore", "The maximum number of concurrent tasks")  # fewer workers were asked for
    counter = Counter(label, len(parts), say)
    for row in dataset.iter_rows():
        if row["mistake"]:
            raise UserError(row["mistake"])
        counter.advance()


class _Call:
    def __init__(self, work: Callable[[Any], None]) -> None:
        self._work = work

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        try:
            self._work(pickle.loads(row["part"]))  # pickled above; never a user's file
        except (UserError, OSError) as error:
            # As data, since Ray would wrap the exception in pages of traceback.
            return {"mistake": str(error)}
        return {"mistake": ""}
