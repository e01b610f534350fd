"""Attention over a row of sequences, in which each reads only the places on its own path.

A GPU waits for each kernel to be launched, so there the number of calls does not grow with the number of sequences.
"""

import functools
import itertools
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint
from transformers import AttentionInterface

from mdlm.backbones.loading import uses_bf16
from mdlm.causal import probes
from mdlm.notes import note

_STRIP = 64
_MOST_SCORES = 1 << 21  # of one head in a padded group, which eager attention holds all at once


def joined(parts: Sequence[Any], device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.concatenate(parts)).to(device, torch.long)


class Cache:
    """The keys and values at each place of a row that goes through the model in several passes."""

    def __init__(self, size: int) -> None:
        self._size, self._kept = size, dict[int, torch.Tensor]()

    def extended(self, number: int, start: int, new: torch.Tensor) -> torch.Tensor:
        end = start + len(new)
        if number not in self._kept:
            self._kept[number] = new.new_empty(self._size, *new.shape[1:])
        if end > len(self._kept[number]):
            self._kept[number] = torch.cat([self._kept[number], new.new_empty(end // 4 + len(new), *new.shape[1:])])
        self._kept[number][start:end] = new
        return self._kept[number][:end]


class _Group(NamedTuple):
    """Sequences of like length. Each is padded with its last token."""

    queries: torch.Tensor  # [sequences, queries], numbered within the pass
    positions: torch.Tensor  # of those queries in their sequence
    places: torch.Tensor  # [sequences, keys]


class Layout:
    """One pass, which has the last `counts` tokens of each path. What all its layers need is worked out once."""

    def __init__(
        self, paths: Sequence[np.ndarray], counts: Sequence[int], device: torch.device, cache: Cache | None = None
    ) -> None:
        self.paths, self.counts, self.lengths = paths, counts, [len(each) for each in paths]
        self.has_seen_window = False
        self._device, self._cache, self._calls = device, cache, itertools.count()

    def with_earlier(self, new: torch.Tensor) -> torch.Tensor:
        """A layer's keys or values, after those of the passes before."""
        start = int(self.paths[0][-self.counts[0]])
        return self._cache.extended(next(self._calls), start, new) if self._cache else new

    @functools.cached_property
    def places(self) -> torch.Tensor:
        return joined(self.paths, self._device)

    @functools.cached_property
    def bounds(self) -> tuple[torch.Tensor, ...]:
        """Between one sequence and the next, among the queries and among `places`."""
        return tuple(joined([[0], np.cumsum(each)], self._device).int() for each in (self.counts, self.lengths))

    @functools.cached_property
    def groups(self) -> tuple[list[_Group], torch.Tensor]:
        """And where each token of the pass lies among the groups' queries."""
        counts, lengths, every = np.array(self.counts), np.array(self.lengths), np.concatenate(self.paths)
        firsts, starts = counts.cumsum() - counts, lengths.cumsum() - lengths
        groups, shifts, size = [], np.zeros_like(counts), 0
        for members in self._alike():
            count, length = counts[members, None], lengths[members, None]
            own, seen = (np.minimum(np.arange(each.max()), each - 1) for each in (count, length))
            parts = firsts[members, None] + own, length - count + own, every[starts[members, None] + seen]
            groups.append(_Group(*(joined([each], self._device) for each in parts)))
            shifts[members] = size + own.shape[1] * np.arange(len(members)) - firsts[members]
            size += own.size
        return groups, joined([np.arange(counts.sum()) + shifts.repeat(counts)], self._device)

    def _alike(self) -> Iterator[list[int]]:
        classes, a_doubling = defaultdict(list), 3 if _is_cpu(self._device) else 1  # padding costs a CPU more
        for at, length in enumerate(self.lengths):
            classes[math.ceil(a_doubling * math.log2(length))].append(at)
        for members in classes.values():
            scores = max(self.counts[at] for at in members) * max(self.lengths[at] for at in members)
            most = max(_MOST_SCORES // scores, 1)
            yield from (members[at : at + most] for at in range(0, len(members), most))


def attend(
    usual: str,
    module: torch.nn.Module,
    query: torch.Tensor,  # [1, heads, tokens, width], as are the next two
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    packed_row: Layout | None = None,
    **options: Any,
) -> tuple[torch.Tensor, Any]:
    """For transformers, in place of the attention that is called `usual`. Gives [1, tokens, heads, width]."""
    is_eager = usual == "eager"
    own = sys.modules[type(module).__module__].eager_attention_forward if is_eager else AttentionInterface()[usual]
    if packed_row is None:
        return own(module, query, key, value, attention_mask, **options)
    window, is_plain = options.get("sliding_window"), not is_eager and not options.get("dropout")
    packed_row.has_seen_window |= bool(window)
    query, key, value = (each.squeeze(0).transpose(0, 1) for each in (query, key, value))
    given = packed_row, window, query, packed_row.with_earlier(key), packed_row.with_earlier(value)
    if is_plain and _has_flash(key, value):
        return _flash(options.get("scaling"), *given)[None], None
    if is_plain and _is_cpu(query.device) and max(packed_row.counts) > 1:
        return _strips(options.get("scaling"), *given), None
    padded = functools.partial(_padded, functools.partial(own, module, **options), *given[:2])
    if torch.is_grad_enabled():  # it would keep the padding, and if eager a matrix of scores for each head
        padded = functools.partial(checkpoint, padded, use_reentrant=False)
    return padded(*given[2:])[None], None


def _flash(scale: float | None, layout: Layout, window: int | None, *parts: torch.Tensor) -> torch.Tensor:
    """One call, without padding. Given fewer queries than keys, the kernel takes them for the last ones."""
    query, key, value = (each.to(parts[2].dtype) for each in parts)  # autocast passes this kernel by
    key, value = (_taken(each, layout.places) for each in (key, value))
    # Told of one query each, it would take a short cut that is meant for inference.
    longest = max(*layout.counts, 2), max(*layout.lengths, 2)
    reach = {"window_size_left": window - 1, "window_size_right": 0} if window else {}
    no_dropout, is_causal, gives_scores = 0.0, True, False
    return _flash_kernel(
        query, key, value, *layout.bounds, *longest, no_dropout, is_causal, gives_scores, scale=scale, **reach
    )[0]


def _flash_kernel(*given: Any, **options: Any) -> Any:
    return torch.ops.aten._flash_attention_forward(*given, **options)  # as under torch.nn.attention.varlen


def _padded(own: Callable[..., Any], layout: Layout, window: int | None, *parts: torch.Tensor) -> torch.Tensor:
    """The model's own function under a mask, for each group."""
    (groups, order), results, lowest = layout.groups, [], torch.finfo(parts[0].dtype).min
    for queries, positions, places in groups:
        back = positions[:, None, :, None] - torch.arange(places.shape[1], device=places.device)
        hidden = (back < 0) | (back >= window) if window else back < 0
        mask = torch.zeros_like(hidden, dtype=parts[0].dtype).masked_fill_(hidden, lowest)
        taken = (_taken(each, at).transpose(1, 2) for each, at in zip(parts, (queries, places, places), strict=True))
        results.append(own(*taken, mask)[0].flatten(0, 1))
    return _taken(torch.cat(results), order)


def _strips(scale: float | None, layout: Layout, window: int | None, *parts: torch.Tensor) -> torch.Tensor:
    """A few queries at a time. A CPU's kernel would compute most of the half that a causal mask hides."""
    keys, values = (_taken(each, layout.places).transpose(0, 1)[None].split(layout.lengths, 2) for each in parts[1:])
    strips = []
    for query, key, value in zip(parts[0].transpose(0, 1)[None].split(layout.counts, 2), keys, values, strict=True):
        end = key.shape[2] - query.shape[2]
        for strip in query.split(_STRIP, 2):
            end += strip.shape[2]
            seen = key[:, :, :end], value[:, :, :end], _mask(strip, end, window)
            strips.append(F.scaled_dot_product_attention(strip, *seen, scale=scale, enable_gqa=True).transpose(1, 2))
    return torch.cat(strips, 1)


def _mask(query: torch.Tensor, length: int, window: int | None) -> torch.Tensor:
    before = length - query.shape[2]
    hidden = query.new_full((1, 1, query.shape[2], length), torch.finfo(query.dtype).min)
    return hidden.triu(before + 1) + hidden.tril(before - window) if window else hidden.triu_(before + 1)


def _taken(tokens: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """tokens[places]. On a GPU, this sums a shared token's gradients in float32."""
    return F.embedding(places, tokens.flatten(1)).unflatten(-1, tokens.shape[1:])


def _is_cpu(device: torch.device) -> bool:
    return device.type == "cpu"


def _has_flash(key: torch.Tensor, value: torch.Tensor) -> bool:
    width = value.shape[-1]
    fits = value.dtype.itemsize == 2 and key.shape[-1] == width and width % 8 == 0 and width <= 256
    return fits and _card_has_flash(value.device) and _flash_works(value.device, value.dtype, width)


@functools.cache
def _card_has_flash(device: torch.device) -> bool:
    return uses_bf16(device) and torch.backends.cuda.is_flash_attention_available()


@functools.cache
def _flash_works(device: torch.device, dtype: torch.dtype, width: int) -> bool:
    """The call is private to torch, and some cards lack its backward pass for wide heads."""

    def of_a_row(way: Callable[..., torch.Tensor], *parts: torch.Tensor) -> torch.Tensor:
        # The second sequence shares a beginning, and the third has one token of its own, as in decoding.
        layout = Layout([np.arange(5), np.array([0, 1, 5, 6, 7]), np.array([0, 1, 5, 8])], [5, 3, 1], device)
        return torch.stack([way(0.5 / width**0.5, layout, window, *parts).flatten() for window in (None, 3)])

    def in_float32(scale: float, layout: Layout, window: int | None, *parts: torch.Tensor) -> torch.Tensor:
        with sdpa_kernel(SDPBackend.MATH):
            return _strips(scale, layout, window, *(each.float() for each in parts))

    kernel, plain = (functools.partial(of_a_row, each) for each in (_flash, in_float32))
    like, shapes = torch.empty(0, dtype=dtype, device=device), [(9, heads, width) for heads in (4, 2, 2)]
    if not (works := probes.can_replace(kernel, plain, like, *shapes)):
        note("torch's flash attention failed a check on this GPU, so a slower kernel is used")
    return works
