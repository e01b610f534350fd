"""Progress as plain lines, which read as well in a job's log as in a terminal."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from ray.util.queue import Queue

from workflows import terminal
from workflows.runtime.ray import cluster

Say = Callable[[str], None]
_SECONDS_BETWEEN_LINES = 10


class Counter:
    def __init__(self, label: str, total: int, say: Say, done: int = 0) -> None:
        self._label, self._total, self._say = label, total, say
        self._done = done
        self._start = self._last_line = time.monotonic()

    def advance(self, note: str = "") -> None:
        self._done += 1
        now = time.monotonic()
        if self._done == self._total or now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._say(f"{self._label} {self._done}/{self._total}{note} ({now - self._start:.0f} s)")


@contextlib.contextmanager
def relay() -> Iterator[Say]:
    """A `say` that any process of the cluster can call, and that prints here."""
    queue = Queue(actor_options={"num_cpus": 0, "resources": cluster.ON_THE_HEAD})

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
