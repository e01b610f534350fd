"""Greedy decoding of a batch that computes the prompts' common opening once, and drops each row as it finishes.

A row is the opening, then padding, then the rest of its prompt. Only a model with full attention in every layer, which
takes its positions from `position_ids`, reads that as it would read the plain prompt.
"""

import inspect
from collections.abc import Callable, Sequence

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from mdlm.backbones.loading import Model
from mdlm.causal import probes
from mdlm.causal.packing import shared_length

IsDone = Callable[[int, list[int]], bool]  # of a row, and the tokens that it has written


def can_step(model: Model) -> bool:
    """Whether `written` gives this model's own greedy replies."""
    config = model.config.get_text_config()
    if _cache_name(model) is None or getattr(config, "window_size", None):
        return False
    try:
        if any(type(layer) is not DynamicLayer for layer in DynamicCache(config=model.config).layers):
            return False
        padded = _Batch(model, [[5, 6, 7], [5, *range(8, 16)]]).logits[0]
        plain = model(input_ids=torch.tensor([[5, 6, 7]], device=model.device), use_cache=False).logits[0, -1]
    except (*probes.REFUSALS, AttributeError, KeyError):
        return False
    return probes.agree(model, plain, padded, same_shapes=False)


def written(model: Model, prompts: Sequence[Sequence[int]], is_done: IsDone) -> list[list[int]]:
    """The tokens that follow each prompt, up to the one at which `is_done` holds."""
    batch, rows = _Batch(model, prompts), list(range(len(prompts)))
    replies: list[list[int]] = [[] for _ in prompts]
    while True:
        tokens = batch.logits.argmax(-1)
        for row, token in zip(rows, tokens.tolist(), strict=True):
            replies[row].append(token)
        going = [line for line, row in enumerate(rows) if not is_done(row, replies[row])]
        if not going:
            return replies
        if len(going) < len(rows):
            batch.keep(going)
            rows, tokens = [rows[line] for line in going], tokens[going]
        batch.feed(tokens[:, None], torch.ones_like(tokens[:, None]))


class _Batch:
    """The cache of some rows, and the logits of each one's next token."""

    def __init__(self, model: Model, prompts: Sequence[Sequence[int]]) -> None:
        self._model, self._cache_name = model, str(_cache_name(model))
        self._cache = DynamicCache(config=model.config)
        self._mask = torch.zeros((1, 0), dtype=torch.long, device=model.device)
        if shared := _common_length(prompts):
            opening = torch.tensor([list(prompts[0][:shared])], device=model.device)
            self.feed(opening, torch.ones_like(opening))
            self._cache.batch_repeat_interleave(len(prompts))
        self._mask = self._mask.repeat(len(prompts), 1)
        ids = torch.zeros((len(prompts), max(map(len, prompts)) - shared), dtype=torch.long)
        mask = torch.zeros_like(ids)
        for line, prompt in enumerate(prompts):
            ids[line, shared - len(prompt) :] = torch.tensor(prompt[shared:])
            mask[line, shared - len(prompt) :] = 1
        self.feed(ids.to(model.device), mask.to(model.device))

    def feed(self, ids: torch.Tensor, mask: torch.Tensor) -> None:
        self._mask = torch.cat([self._mask, mask], 1)
        positions = (self._mask.cumsum(1)[:, -ids.shape[1] :] - 1).clamp(min=0)
        inputs = {"attention_mask": self._mask, "position_ids": positions, self._cache_name: self._cache}
        # The output head is needed at the last position only.
        with self._model.get_output_embeddings().register_forward_pre_hook(lambda _, given: (given[0][:, -1:],)):
            self.logits: torch.Tensor = self._model(input_ids=ids, use_cache=True, **inputs).logits[:, -1]

    def keep(self, lines: list[int]) -> None:
        self._cache.batch_select_indices(torch.tensor(lines, device=self._model.device))
        self._mask = self._mask[lines]


def _common_length(prompts: Sequence[Sequence[int]]) -> int:
    """Each prompt keeps at least its last token."""
    return min(shared_length(prompts[0], each[:-1]) for each in prompts)


def _cache_name(model: Model) -> str | None:
    """transformers renamed the argument."""
    base = model.get_base_model() if hasattr(model, "get_base_model") else model
    takes = inspect.signature(base.forward).parameters
    return next((name for name in ("cache", "past_key_values") if name in takes), None)
