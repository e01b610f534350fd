"""Which passages share a long run of characters with a benchmark."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from datagen.benchmarks.items import LETTERS, Item, letters_only

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_LABELS = ("", LETTERS, "123456789", "アイウエオカキクケコ")


def runs_of(items: Iterable[Item], length: int) -> np.ndarray:
    """The hash of every run of `length` characters in an item, however it is printed, sorted."""
    return np.unique(_hashes([text for item in items for text in _as_printed(item)], length)[0])


def too_short(item: Item, length: int) -> bool:
    """Whether a plain copy of it would pass unnoticed."""
    return len(letters_only(_as_printed(item)[0])) < length


def overlapping(texts: Sequence[str], runs: np.ndarray, length: int) -> np.ndarray:
    """For each text, whether one of `runs` is in it."""
    found = np.zeros(len(texts), dtype=bool)
    if len(runs):
        hashes, owners = _hashes(texts, length)
        found[owners[runs[np.searchsorted(runs, hashes) % len(runs)] == hashes]] = True
    return found


def _as_printed(item: Item) -> list[str]:
    if item.document:  # its question and options are not part of the published text
        return [item.context]
    stem = item.question + item.context
    if item.is_free:
        return [item.question + each for each in item.references or [""]]
    lists = (zip(itertools.chain(labels, itertools.repeat("")), item.options, strict=False) for labels in _LABELS)
    return [*(stem + "".join(map("".join, each)) for each in lists), stem + item.options[item.answer]]


def _hashes(texts: Sequence[str], length: int) -> tuple[np.ndarray, np.ndarray]:
    """A 64-bit hash of each run that lies within one text, and that text's index."""
    texts = [letters_only(text) for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    count = max(len(codes) - length + 1, 0)
    hashes = np.zeros(count, dtype=np.uint64)
    for offset in range(length):
        hashes *= _MULTIPLIER
        hashes += codes[offset : offset + count]
    within = owners[:count] == owners[length - 1 : length - 1 + count]
    return hashes[within], owners[:count][within]
