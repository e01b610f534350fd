"""A causal model that can take its own last hidden state as its next input, for a batch at once and with a cache."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import DynamicCache

from datagen.errors import UserError
from mdlm.backbones.loading import Model
from mdlm.coconut.framing import THOUGHT

PADDING = -9


@dataclass
class Context:
    """What a batch has read so far."""

    mask: torch.Tensor  # [rows, read]; padding may lie anywhere, since positions count only tokens
    cache: Any  # None if the model's cannot be used
    inputs: torch.Tensor | None = None  # [rows, read, hidden]; kept in place of a cache
    last: torch.Tensor | None = None  # [rows, hidden]

    def fork(self) -> "Context":
        return replace(self, cache=copy.deepcopy(self.cache))

    def keep(self, rows: torch.Tensor) -> None:
        self.mask = self.mask[rows]
        self.inputs, self.last = (each if each is None else each[rows] for each in (self.inputs, self.last))
        if self.cache is not None:
            self.cache.reorder_cache(rows)


class Thinker(torch.nn.Module):
    def __init__(self, model: Model, marks: torch.Tensor | None = None, recomputes: bool = False) -> None:
        """`marks` are the embeddings of the three new tokens: [3, hidden]. `recomputes` is gradient checkpointing."""
        super().__init__()
        self.model = model
        bare = model.get_base_model() if hasattr(model, "get_base_model") else model
        require_one_width(bare)
        words = bare.get_input_embeddings()(
            torch.arange(min(bare.config.get_text_config().vocab_size, 4096)).to(bare.device)
        )
        if marks is None:
            marks = words.float().mean(0) + words.float().std(0) * torch.randn(3, words.shape[1]).to(bare.device)
        if marks.shape != (3, words.shape[1]):
            raise UserError("the new tokens do not fit --model; name the base that they were trained on")
        self.marks = torch.nn.Parameter(marks.detach().to(bare.device, torch.float32))
        takes = inspect.signature(bare.forward).parameters
        self._cache_name = "cache" if "cache" in takes else "past_key_values"  # transformers renamed it
        self._takes_positions = "position_ids" in takes
        self.can_pad = self._agrees(pads=True, caches=False)
        self._recomputes, self._can_cache = recomputes, self._agrees(self.can_pad, caches=True)

    @property
    def caches(self) -> bool:
        """A layer that is computed twice would write to the cache twice."""
        return self._can_cache and not (self._recomputes and self.training)

    def start(self, rows: int, caches: bool | None = None) -> Context:
        cache = DynamicCache(config=self.model.config) if (self.caches if caches is None else caches) else None
        return Context(torch.zeros(rows, 0, dtype=torch.long, device=self.marks.device), cache)

    def read(self, context: Context, ids: np.ndarray, wanted: np.ndarray) -> torch.Tensor:
        """Go on with [rows, n] ids. Returns the logits at the wanted places, row by row: [wanted, vocabulary].

        A thought needs the pass before it, so there is a pass for each column in which some row has one.
        """
        starts = sorted({0, *np.flatnonzero((ids == THOUGHT).any(0)).tolist()})
        spans = list(map(slice, starts, [*starts[1:], None]))
        on_device = sent(ids, self.marks.device)
        embedded, mask = self._embed(on_device), (on_device != PADDING).long()
        logits, places = [], np.arange(ids.size).reshape(ids.shape)
        for span in spans:
            inputs = embedded[:, span]
            if context.last is not None and (ids[:, span.start] == THOUGHT).any():
                first = torch.where(
                    on_device[:, span.start, None] == THOUGHT, context.last.to(inputs.dtype), inputs[:, 0]
                )
                inputs = torch.cat([first[:, None], inputs[:, 1:]], 1)
            logits.append(self._pass(context, inputs, mask[:, span], wanted[:, span]))
        order = np.concatenate([places[:, span][wanted[:, span]] for span in spans]).argsort()
        return torch.cat(logits) if (np.diff(order) > 0).all() else torch.cat(logits)[sent(order, mask.device)]

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        words = self.model.get_input_embeddings()(ids.clamp(min=0))
        return torch.where(ids[..., None] < 0, F.embedding((-1 - ids).clamp(0, 2), self.marks).to(words.dtype), words)

    def _pass(self, context: Context, inputs: torch.Tensor, mask: torch.Tensor, wanted: np.ndarray) -> torch.Tensor:
        context.mask = torch.cat([context.mask, mask], 1)
        if context.cache is None:
            inputs = context.inputs = inputs if context.inputs is None else torch.cat([context.inputs, inputs], 1)
        given = {"inputs_embeds": inputs, "attention_mask": context.mask, "use_cache": context.cache is not None}
        if context.cache is not None:
            given[self._cache_name] = context.cache
        if self._takes_positions:
            given["position_ids"] = (context.mask.cumsum(1) - 1).clamp(min=0)[:, -inputs.shape[1] :]
        rows, columns = np.nonzero(wanted)
        places = sent((rows + 1) * inputs.shape[1] - wanted.shape[1] + columns, inputs.device)
        context.last = None

        # A hook, so that whatever the model does around its head (scaling, soft caps) still happens.
        def keep_places(_head: Any, arguments: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
            context.last = arguments[0][:, -1]
            return (arguments[0].flatten(0, 1).index_select(0, places)[None],)

        with self.model.get_output_embeddings().register_forward_pre_hook(keep_places):
            logits = self.model(**given).logits[0]
        if context.last is None:
            raise UserError(f"a {self.model.config.model_type} model does not show its last hidden state to its head")
        return logits

    def _agrees(self, pads: bool, caches: bool) -> bool:
        """With the slow, plain way. Recurrent models read their padding, and overwrite what a gradient needs."""
        short = np.array([[2, 3, THOUGHT, 4, 5]])
        padded = np.array([[PADDING, PADDING, 2, 3, THOUGHT, PADDING, 4, 5], [5, 4, 3, 2, THOUGHT, 1, 2, 3]])
        was_training = self.model.training
        self.model.eval()
        try:
            with torch.inference_mode(False), torch.enable_grad():
                plain = self.read(self.start(1, caches=False), short, short == 5).float()
                ids = padded if pads else short
                found = self.read(self.start(len(ids), caches), ids, ids == 5).float()[:1]
                if caches:
                    torch.autograd.grad(found.sum(), self.marks)
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            return False
        finally:
            self.model.train(was_training)
        # GPT-2's logits share an offset of tens, at which bf16's own steps are coarse.
        rounding = max(1e-3 * plain.std(), 2 * torch.finfo(self.model.dtype).eps * plain.abs().max())
        gaps = found - plain
        return bool((gaps - gaps.mean()).abs().mean() <= rounding)


def require_one_width(model: Model) -> None:
    hidden, embedding = model.config.get_text_config().hidden_size, model.get_input_embeddings().weight.shape[1]
    if hidden != embedding:
        raise UserError(
            f"--model has hidden states of {hidden} and embeddings of {embedding}, so a thought cannot be an input; "
            "use a model in which they are equal"
        )


def sent(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Without waiting for the GPU to finish what it has been given."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def padded(rows: Sequence[Sequence[int] | np.ndarray], on_left: bool) -> np.ndarray:
    ids = np.full((len(rows), max(map(len, rows))), PADDING)
    for line, row in zip(ids, rows, strict=True):
        line[slice(len(line) - len(row), None) if on_left else slice(len(row))] = row
    return ids
