"""Identities and random draws that depend on their key alone, never on the order of work."""

import hashlib
import random
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def digest(*key: object) -> str:
    """96 bits as hex: a billion keys collide with a chance below 1e-11."""
    return hashlib.blake2b("\x1f".join(map(str, key)).encode(), digest_size=12).hexdigest()


def uniform(*key: object) -> float:
    return int(digest(*key)[:13], 16) / 16**13


def generator(*key: object) -> random.Random:
    return random.Random(int(digest(*key), 16))


def numbers(*key: object) -> "np.random.Generator":
    import numpy as np  # not at the top, so that --help stays quick

    return np.random.default_rng(int(digest(*key), 16))
