"""A passage is a copy when it shares a key with an earlier one: its digest, or a band of its MinHash."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from datagen import keyed

_SHINGLE_CHARS, _PERMUTATIONS = 5, 128


def near_keys(texts: Sequence[str], similarity: float) -> Iterator[list[str]]:
    """Keys for each text. Two texts whose shingles have about this Jaccard similarity, or more, share one."""
    from datasketch import MinHash, MinHashLSH  # slow, and most runs never need it

    bands = list(enumerate(MinHashLSH(similarity, _PERMUTATIONS).hashranges))
    for signature in MinHash.generator(map(_shingles, texts), num_perm=_PERMUTATIONS, hashfunc=zlib.crc32):
        yield [keyed.digest(band, signature.hashvalues[start:end].tobytes().hex()) for band, (start, end) in bands]


def later_copies(keys: pa.Table) -> pa.Table:
    """The rows whose `key` already stands in an earlier row."""
    numbered = pa.table({"key": keys["key"], "number": np.arange(len(keys))})
    first = numbered.group_by("key", use_threads=False).aggregate([("number", "min")])["number_min"]
    is_copy = np.ones(len(keys), dtype=bool)
    is_copy[first.to_numpy()] = False
    return keys.filter(is_copy)


def _shingles(text: str) -> list[bytes]:
    return [text[at : at + _SHINGLE_CHARS].encode() for at in range(max(len(text) - _SHINGLE_CHARS, 0) + 1)]
