"""Training with an objective of your own and decoding in an order of your own, in this process.

Needs neither Ray nor fugashi.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any

from datagen.errors import UserError
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.masked import longest_input
from mdlm.diffusion import decoding, infill
from mdlm.diffusion.canvas import Framer
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.orders import ORDERS, Order, State
from mdlm.training import loop
from mdlm.training.config import MixtureConfig, TrainingConfig
from mdlm.training.keys import RowKey
from mdlm.training.loop import Objective
from mdlm.training.mixture import Mixture

__all__ = ["Objective", "State", "UserError", "decode", "train"]

_DECODE_OPTIONS = (
    *("seed", "steps", "schedule", "sampler", "block", "threshold", "temperature", "postpone_end"),
    *("entropy_bound", "remask"),
)
_LOOP_OPTIONS = ("seed", "examples", "epochs", "batch_size", "lr", "warmup", "weight_decay", "max_grad_norm")


def train(
    objective: Objective,
    rows: Sequence[Mapping[str, Any]],
    *,
    encode: Callable[[Mapping[str, Any]], Sized],
    m: float = 0.5,
    **options: Any,
) -> list[dict[str, Any]]:
    """Train on task rows mixed at `m`, on the device that holds the objective. Returns each step's figures.

    `encode` turns a row into what the objective takes; its `len` is its number of tokens.
    """
    if unknown := [name for name in options if name not in _LOOP_OPTIONS]:
        raise TypeError(f"train() has no option '{unknown[0]}'; it has: {', '.join(_LOOP_OPTIONS)}")
    if not 0 <= m <= 1:
        raise UserError(f"m must be between 0 and 1, not {m}")
    config = TrainingConfig(**options)
    count = config.steps_for(len({row["passage_id"] for row in rows}))
    keys = (RowKey(row["id"], row["task"], row["draw"]) for row in rows)
    mixture = Mixture(keys, MixtureConfig().mix(m), config.seed, count * config.batch_size)
    steps = loop.train(
        objective,
        lambda step: [encode(rows[at]) for at in mixture.batch(step, config.batch_size)],
        count,
        config,
        loop.make_accelerator(next(objective.parameters()).is_cuda, workers=1),
    )
    return [dict(step) for step in steps]


def decode(
    model: Any, tokenizer: Any, texts: Sequence[str], *, order: str | Order = "margin", **options: Any
) -> list[str]:
    """Fill each [MASK] or [MASK*5] of the texts with a masked model. `order` is a name, or a function of a State."""
    if unknown := [name for name in options if name not in _DECODE_OPTIONS]:
        raise TypeError(f"decode() has no option '{unknown[0]}'; it has: {', '.join(_DECODE_OPTIONS)}")
    if isinstance(texts, str):
        raise TypeError("decode() takes a list of texts")
    if isinstance(order, str) and order not in ORDERS:
        raise UserError(f"there is no order '{order}'; there are: {', '.join(ORDERS)}")
    framer = Framer(model.config, tokenizer)
    canvases = [infill.canvas_of(text, framer) for text in texts]
    longest = max(map(len, canvases), default=0)
    if longest > (limit := longest_input(model.config) or longest):
        raise UserError(f"a text is {longest:,} tokens, masks included, and the model reads {limit:,}")
    orders = [ORDERS[order] if isinstance(order, str) else order]
    walks = decoding.decode(Denoiser(model), framer, canvases, orders, DecodeConfig(**options))
    pairs = zip(texts, walks, strict=True)
    return [infill.filled(text, walk.ids[walk.canvas.slots].tolist(), framer) for text, [walk] in pairs]
