"""Batched greedy generation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from transformers import GenerationConfig

from datagen.errors import UserError
from mdlm.backbones.loading import Model, context_length
from mdlm.causal.rendering import Renderer

# These bound the key-value cache. A CPU spends a large batch's time copying it.
_CPU_BATCH_TOKENS, _BATCH_TOKENS = 4096, 16_384


class Reply(NamedTuple):
    text: str
    tokens: int  # written, with the end token if it came


def generate(model: Model, renderer: Renderer, prompts: Sequence[Sequence[int]], limits: Sequence[int]) -> list[str]:
    return [reply.text for reply in replies_to(model, renderer, prompts, limits)]


@torch.no_grad()
def replies_to(
    model: Model, renderer: Renderer, prompts: Sequence[Sequence[int]], limits: Sequence[int]
) -> list[Reply]:
    """A reply to each prompt, of at most its limit in tokens."""
    context = context_length(model.config) or _BATCH_TOKENS
    if (longest := max(map(len, prompts), default=0)) >= context:
        raise UserError(f"the prompt has {longest} tokens and the model reads {context}; shorten it")
    limits = [min(limit, context - len(prompt)) for prompt, limit in zip(prompts, limits, strict=True)]
    stops = sorted({renderer.end_id, renderer.tokenizer.eos_token_id} - {None})
    # Replaced, not overridden: a checkpoint's own sampling or penalties would change the scores.
    base = model.get_base_model() if hasattr(model, "get_base_model") else model
    base.generation_config = GenerationConfig(do_sample=False, eos_token_id=stops, pad_token_id=renderer.end_id)

    replies = [Reply("", 0)] * len(prompts)
    budget = _CPU_BATCH_TOKENS if model.device.type == "cpu" else _BATCH_TOKENS
    for batch in _batches([len(prompt) for prompt in prompts], limits, context, budget):
        width = max(len(prompts[row]) for row in batch)
        ids = torch.full((len(batch), width), renderer.end_id)
        mask = torch.zeros_like(ids)
        for line, row in enumerate(batch):
            ids[line, -len(prompts[row]) :] = torch.tensor(prompts[row])
            mask[line, -len(prompts[row]) :] = 1
        written = model.generate(
            input_ids=ids.to(model.device),
            attention_mask=mask.to(model.device),
            max_new_tokens=max(limits[row] for row in batch),
        )
        for row, tokens in zip(batch, written[:, width:].tolist(), strict=True):
            end = next((at for at, token in enumerate(tokens) if token in stops), len(tokens))
            replies[row] = Reply(renderer.decode(tokens[: min(end, limits[row])]), min(end + 1, limits[row]))
    return replies


def _batches(lengths: list[int], limits: Sequence[int], context: int, budget: int) -> Iterator[list[int]]:
    """Rows of like length, such that the widest prompt and the longest reply together fit the context."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        width = lengths[row] + max(limits[each] for each in [*batch, row])
        if batch and (width > context or width * (len(batch) + 1) > budget):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
