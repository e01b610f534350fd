"""Everything printed goes through here, so that no text can drive the terminal."""

import re
import sys
from collections.abc import Mapping

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def show(text: str) -> None:
    """A result, on standard output."""
    print(_escaped(text), flush=True)


def say(text: str) -> None:
    """Progress, a warning or an error, on standard error."""
    print(_escaped(text), file=sys.stderr, flush=True)


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
