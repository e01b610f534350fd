"""The training loop for an objective of your own, in this process. Needs neither Ray nor fugashi."""

from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any

from datagen.errors import UserError
from mdlm.training import loop
from mdlm.training.config import TrainingConfig
from mdlm.training.loop import Objective
from mdlm.training.mixture import Mixture, RowKey

__all__ = ["Objective", "UserError", "train"]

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
    mixture = Mixture((RowKey(row["id"], row["task"], row["draw"]) for row in rows), m, config.seed)
    steps = loop.train(
        objective,
        lambda step: [encode(rows[at]) for at in mixture.batch(step, config.batch_size)],
        config.steps(len({row["passage_id"] for row in rows})),
        config,
        loop.make_accelerator(next(objective.parameters()).is_cuda, workers=1),
    )
    return [dict(step) for step in steps]
