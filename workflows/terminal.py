"""Everything printed goes through here, so that no text can drive the terminal."""

import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence

Say = Callable[[str], None]
_SECONDS_BETWEEN_LINES = 10
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def show(text: str) -> None:
    """A result, on standard output."""
    print(escaped(text), flush=True)


def say(text: str) -> None:
    """Progress, a warning or an error, on standard error."""
    print(escaped(text), file=sys.stderr, flush=True)


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


class Progress:
    """How far a stage is and the time left, in plain lines, which read as well in a job's log as in a terminal."""

    def __init__(self, label: str, total: int, say: Say, done: int = 0, efforts: Sequence[float] = ()) -> None:
        """`done` were done by an earlier run. `efforts` are those of the others in turn, unless all are alike."""
        self._label, self._total, self._say, self._efforts = label, total, say, efforts
        self._done = self._resumed = done
        self._start = self._last_line = time.monotonic()

    @classmethod
    def of_parts(cls, label: str, parts: Sequence[object], say: Say) -> "Progress":
        """Parts that differ in size tell it by their `effort`."""
        return cls(label, len(parts), say, efforts=[getattr(part, "effort", 1) for part in parts])

    def advance(self, note: str = "") -> None:
        self._done += 1
        now = time.monotonic()
        if self._done == self._total or now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line, taken = now, now - self._start
            left = f", about {duration(taken * self._left_for_each_done())} left" if self._done < self._total else ""
            self._say(f"{self._label} {self._done}/{self._total}{note} ({duration(taken)}{left})")

    def _left_for_each_done(self) -> float:
        count = self._done - self._resumed
        if self._efforts:
            return sum(self._efforts[count:]) / (sum(self._efforts[:count]) or 1)
        return (self._total - self._done) / count


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
