"""Lines of progress from the cluster's processes to the driver's terminal."""

import contextlib
import threading
from collections.abc import Iterator

from ray.util.queue import Queue

from workflows import terminal
from workflows.runtime.ray.internals import ON_THE_HEAD
from workflows.terminal import Say


@contextlib.contextmanager
def relay() -> Iterator[Say]:
    """A `say` that any process of the cluster can call, and that prints here."""
    queue = Queue(actor_options={"num_cpus": 0, "resources": ON_THE_HEAD})

    def forward() -> None:
        while (line := queue.get()) is not None:
            terminal.say(line)

    thread = threading.Thread(target=forward, daemon=True)
    thread.start()
    try:
        yield queue.put
    finally:
        queue.put(None)
        thread.join()
        queue.shutdown(force=True)
