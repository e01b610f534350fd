"""Batched greedy generation."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from transformers import GenerationConfig, StoppingCriteriaList

from datagen.answers import most_tokens
from datagen.errors import UserError
from mdlm.backbones.loading import Model, context_length
from mdlm.causal import stepping
from mdlm.causal.rendering import Renderer

_BATCH_TOKENS = 16_384  # this bounds the key-value cache, though few replies come near their limits
_CPU_PROMPT_TOKENS = 8192  # a CPU gains nothing by more


class Reply(NamedTuple):
    text: str
    tokens: int  # written, with the end token if it came


def generate(model: Model, renderer: Renderer, prompts: Sequence[Sequence[int]], limits: Sequence[int]) -> list[str]:
    return [reply.text for reply in replies_to(model, renderer, prompts, limits)]


def short_replies(
    model: Model, renderer: Renderer, prompts: Sequence[Sequence[int]], characters: Sequence[int]
) -> list[str]:
    """A reply to each prompt, which is stopped once it has more than its number of characters."""
    limits = list(map(most_tokens, characters))
    return [reply.text for reply in replies_to(model, renderer, prompts, limits, characters)]


@torch.no_grad()
def replies_to(
    model: Model,
    renderer: Renderer,
    prompts: Sequence[Sequence[int]],
    limits: Sequence[int],
    characters: Sequence[int] | None = None,
) -> list[Reply]:
    """A reply to each prompt, of at most its limit in tokens."""
    context = context_length(model.config) or _BATCH_TOKENS
    if (longest := max(map(len, prompts), default=0)) >= context:
        raise UserError(f"the prompt has {longest} tokens and the model reads {context}; shorten it")
    limits = [min(limit, context - len(prompt)) for prompt, limit in zip(prompts, limits, strict=True)]
    stops = sorted({renderer.end_id, renderer.tokenizer.eos_token_id} - {None})

    def is_done(batch: list[int], line: int, tokens: list[int]) -> bool:
        row = batch[line]
        if tokens[-1] in stops or len(tokens) >= limits[row]:
            return True
        # The last character may lack some of its bytes.
        return characters is not None and len(renderer.decode(tokens).rstrip("\ufffd")) > characters[row]

    replies = [Reply("", 0)] * len(prompts)
    prompt_budget = _CPU_PROMPT_TOKENS if model.device.type == "cpu" else _BATCH_TOKENS
    for batch in _batches([len(prompt) for prompt in prompts], limits, context, prompt_budget):
        own, ends = [prompts[row] for row in batch], functools.partial(is_done, batch)
        limit = max(limits[row] for row in batch)
        if len(prompts) > 1 and stepping.can_step(model, max(map(len, own)) + limit):
            written = stepping.written(model, own, ends)
        else:
            written = by_transformers(model, own, ends, stops, limit)
        for row, tokens in zip(batch, written, strict=True):
            replies[row] = Reply(renderer.decode(tokens[:-1] if tokens[-1] in stops else tokens), len(tokens))
    return replies


def by_transformers(
    model: Model, prompts: Sequence[Sequence[int]], is_done: stepping.IsDone, stops: list[int], limit: int
) -> list[list[int]]:
    """What `stepping.written` gives, for any model. Every row is computed until the last one is done."""
    # Replaced, not overridden: a checkpoint's own sampling or penalties would change the scores.
    base = model.get_base_model() if hasattr(model, "get_base_model") else model
    base.generation_config = GenerationConfig(do_sample=False, eos_token_id=stops, pad_token_id=stops[0])
    width = max(map(len, prompts))
    ids = torch.full((len(prompts), width), stops[0])
    mask = torch.zeros_like(ids)
    for line, prompt in enumerate(prompts):
        ids[line, -len(prompt) :] = torch.tensor(prompt)
        mask[line, -len(prompt) :] = 1
    done: dict[int, list[int]] = {}

    def are_done(sequences: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        for line, tokens in enumerate(sequences[:, width:].tolist()):
            if line not in done and is_done(line, tokens):
                done[line] = tokens
        return torch.tensor([line in done for line in range(len(prompts))], device=sequences.device)

    inputs = {"input_ids": ids.to(model.device), "attention_mask": mask.to(model.device)}
    written = model.generate(**inputs, max_new_tokens=limit, stopping_criteria=StoppingCriteriaList([are_done]))
    return [done.get(line, tokens) for line, tokens in enumerate(written[:, width:].tolist())]


def _batches(lengths: list[int], limits: Sequence[int], context: int, prompt_budget: int) -> Iterator[list[int]]:
    """Rows of like length, such that the widest prompt and the longest reply together fit the context."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        width = lengths[row] + max(limits[each] for each in [*batch, row])
        rows = len(batch) + 1
        if batch and (width > context or width * rows > _BATCH_TOKENS or lengths[row] * rows > prompt_budget):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
