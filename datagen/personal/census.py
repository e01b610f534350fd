"""How much personal data a corpus has, from a sample of its passages."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from datagen.personal.placeholders import PLACEHOLDERS
from datagen.tally import size

# Searching is slower than making tasks, so it gets a small share of the text.
_SHARE, _FEWEST_CHARS, _MOST_CHARS = 1 / 500, 10_000, 500_000


def census(texts: Iterable[str], characters: int, kinds: Iterable[str] = PLACEHOLDERS) -> dict[str, Any]:
    """`texts` come in a random order, from passages of so many `characters` in all."""
    from datagen.personal.finding import find  # slow to compile, and a finished run never needs it

    budget = min(max(characters * _SHARE, _FEWEST_CHARS), _MOST_CHARS)
    sample, searched = [], 0
    for text in texts:
        if searched >= budget:
            break
        sample.append(text)
        searched += size(text)
    found = Counter(each.kind for each in find("。\n".join(sample), across_breaks=False))
    counts = {kind: found[kind] for kind in kinds if found[kind]}
    scale = characters / max(searched, 1)
    return {"masked": False, "counts": counts} | (
        {"sampled_characters": searched, "estimate": round(sum(counts.values()) * scale)} if scale > 1 else {}
    )
