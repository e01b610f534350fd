"""Greedy decoding in one growing row, where what prompts share stands once and a finished reply costs nothing more."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from mdlm.backbones.loading import Model
from mdlm.causal.attention import Cache, joined
from mdlm.causal.head import logits_at
from mdlm.causal.packing import Row, longest_in_a_row

IsDone = Callable[[int, list[int]], bool]  # of a row, and the tokens that it has written
_CPU_PASS_TOKENS, _PASS_TOKENS = 512, 8192  # of the prompts; these bound the activations
_USUAL_REPLY = 16  # tokens; the cache grows for more


def can_step(model: Model, length: int = 1) -> bool:
    """Whether `written` gives this model's own greedy replies, where a prompt and its reply come to this length."""
    return length <= longest_in_a_row(model)


@torch.no_grad()
def written(model: Model, prompts: Sequence[Sequence[int]], is_done: IsDone) -> list[list[int]]:
    """The tokens that follow each prompt, up to the one at which `is_done` holds. Ask `can_step` first."""
    going = sorted(range(len(prompts)), key=lambda at: list(prompts[at]))  # like beside like
    row, replies = Row.of([prompts[at] for at in going]), [list[int]() for _ in prompts]
    size = sum(map(len, row.tokens))
    cache = Cache(size + _USUAL_REPLY * len(prompts))
    while going:
        tokens = (token for part in _passes(row, model) for token in _next_tokens(model, part, cache))
        paths = dict(zip(going, row.paths, strict=True))
        for at, token in zip(going, tokens, strict=True):
            replies[at].append(token)
        going = [at for at in going if not is_done(at, replies[at])]
        row = Row(
            [np.array(replies[at][-1:]) for at in going],
            [np.append(paths[at], place) for place, at in enumerate(going, size)],
        )
        size += len(going)
    return replies


def _passes(row: Row, model: Model) -> Iterator[Row]:
    most = _CPU_PASS_TOKENS if model.device.type == "cpu" else _PASS_TOKENS
    first = size = 0
    for last, own in enumerate(row.tokens, 1):
        if (size := size + len(own)) >= most or last == len(row.tokens):
            yield Row(row.tokens[first:last], row.paths[first:last])
            first, size = last, 0


def _next_tokens(model: Model, row: Row, cache: Cache) -> list[int]:
    ends = joined([np.cumsum([len(each) for each in row.tokens]) - 1], model.device)
    return logits_at(model, row.inputs(model, cache), ends).argmax(-1).tolist()
