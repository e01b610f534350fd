"""Examples in one row, in which the beginning that some of them share stands once.

Every layer but attention treats each token alone. So only attention is told of the row, and no mask spans it.
"""

import functools
import sys
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface

from mdlm.backbones.loading import Model
from mdlm.causal import norms, probes
from mdlm.causal.attention import Cache, Layout, attend, joined
from mdlm.causal.head import logits_at

Tokens = Sequence[int]
MOST_REUSE = 2  # the sequences of a row, each taken whole, have at most this many times its budget
_OURS = "packed_"  # before the name of the attention that it calls
_longest: weakref.WeakKeyDictionary[Model, int] = weakref.WeakKeyDictionary()


def shared_length(one: Tokens, other: Tokens) -> int:
    size = min(len(one), len(other))
    differing = np.flatnonzero(np.asarray(one[:size]) != np.asarray(other[:size]))
    return int(differing[0]) if len(differing) else size


def packs(sequences: Sequence[Tokens], budget: int) -> list[list[int]]:
    """Indexes in rows of at most `budget` tokens, like beside like. A longer sequence goes alone."""
    groups: list[list[int]] = []
    size = unshared = 0
    for at in sorted(range(len(sequences)), key=lambda at: list(sequences[at])):
        length = len(sequences[at])
        own = length - (shared_length(sequences[groups[-1][-1]], sequences[at]) if groups else 0)
        # Attention holds each example's keys whole, so their number is bounded too.
        if not groups or size + own > budget or unshared + length > MOST_REUSE * budget:
            groups.append([])
            size, unshared, own = 0, 0, length
        groups[-1].append(at)
        size, unshared = size + own, unshared + length
    return groups


@dataclass
class Row:
    tokens: list[np.ndarray] = field(default_factory=list)  # those that each sequence adds
    paths: list[np.ndarray] = field(default_factory=list)  # the places of all of each sequence's tokens

    @classmethod
    def of(cls, sequences: Sequence[Tokens], shares: bool = True) -> "Row":
        """Each sequence shares what it can with the one before."""
        row, size = cls(), 0
        for at, sequence in enumerate(sequences):
            shared = min(shared_length(sequences[at - 1], sequence), len(sequence) - 1) if at and shares else 0
            own = np.arange(size, size := size + len(sequence) - shared)
            row.paths.append(np.concatenate([row.paths[-1][:shared], own]) if shared else own)
            row.tokens.append(np.asarray(sequence[shared:]))
        return row

    def inputs(self, model: Model, cache: Cache | None = None) -> dict[str, Any]:
        """With a cache, the paths may lead through the places of earlier passes."""
        positions = [np.arange(len(path))[-len(own) :] for path, own in zip(self.paths, self.tokens, strict=True)]
        return {
            "input_ids": joined(self.tokens, model.device)[None],
            "position_ids": joined(positions, model.device)[None],
            # Given a mask of four dimensions, transformers makes none.
            "attention_mask": torch.zeros((1, 1, 1, 1), dtype=model.dtype, device=model.device),
            "packed_row": Layout(self.paths, [len(each) for each in self.tokens], model.device, cache),
        }


def longest_in_a_row(model: Model) -> int:
    """Readies the model for rows, and gives the longest sequence that it takes in one: 0 if it takes no row."""
    if model not in _longest:
        if model.device.type == "cuda":
            norms.fuse(model)
            torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a kernel for each new length
        config = model.config.get_text_config()
        usual = str(config._attn_implementation).removeprefix(_OURS)
        if usual in ("sdpa", "eager"):
            AttentionInterface.register(_OURS + usual, functools.partial(attend, usual))
            AttentionMaskInterface.register(_OURS + usual, AttentionMaskInterface()[usual])
            config._attn_implementation = _OURS + usual
            _longest[model] = _probed(model)
            config._attn_implementation = _OURS + usual if _longest[model] else usual
    return _longest.get(model, 0)


@torch.no_grad()
def _probed(model: Model) -> int:
    """Recurrent layers read the row from end to end, and some models have attention code of their own."""
    probe, last = [5, 6, 10, 11, 12], torch.tensor([-3, -2, -1], device=model.device)
    row, other = Row.of([[5, 6, 7, 8, 9], probe]), Row.of([[5, 6, 13, 14, 15], probe])
    moved = row.inputs(model)
    moved["position_ids"][0, -1] += 3
    try:
        packed, beside_other, shifted, alone = (
            logits_at(model, each, last)
            for each in (
                row.inputs(model),
                other.inputs(model),
                moved,
                {"input_ids": joined([probe], model.device)[None]},
            )
        )
    except probes.REFUSALS:
        return 0
    is_apart = probes.agree(model, packed, beside_other, same_shapes=True) and not torch.equal(packed, shifted)
    if not is_apart or not probes.agree(model, packed, alone, same_shapes=False):
        return 0
    # Such limits lie in the mask that is left out, unless attention is told of them.
    config, limits = (
        model.config.get_text_config(),
        ["attention_chunk_size", *["sliding_window"] * (not moved["packed_row"].has_seen_window)],
    )
    return min((size for name in limits if (size := getattr(config, name, None))), default=sys.maxsize)
