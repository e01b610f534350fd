"""A hint is its answer's characters in another order, unless they would give the answer away."""

from collections.abc import Sequence

WITHHELD = "_"  # stands for one character; no answer has an underscore, which would run into the marker


def is_withheld(hint: Sequence[str]) -> bool:
    """Such a hint tells the answer's length and nothing else."""
    return set(hint) == {WITHHELD}


def shown(hint: Sequence[str], separator: str = ", ") -> str:
    """者, 約, 契 for a word, and ??? for an amount or an acronym."""
    return "?" * len(hint) if is_withheld(hint) else separator.join(hint)
