"""Many walks at once. Those that reach the same state share one forward pass."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from mdlm.backbones.denoiser import Denoiser, Reading
from mdlm.backbones.masked import SpecialTokens
from mdlm.diffusion import shortcuts, stepping
from mdlm.diffusion.beam import Beam, BeamSearch
from mdlm.diffusion.canvas import Canvas, Framer
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.hints import Lattice, Lattices
from mdlm.diffusion.orders import Order
from mdlm.diffusion.predictions import Predictions
from mdlm.diffusion.remasking import RemaskingWalk
from mdlm.diffusion.walk import Walk

_PASS_TOKENS = {"cpu": 1024, "cuda": 4096}  # padding included
# Logits that are worked on at once, each in a few float32 copies. A CPU is quicker with what fits its cache.
_LOGITS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 27}

Step = Callable[[Predictions, Sequence[Sequence[Any]]], None]  # with the walks that are in each state


def decode(
    denoiser: Denoiser,
    framer: Framer,
    canvases: Sequence[Canvas],
    orders: Sequence[Order | Beam],
    config: DecodeConfig,
    pass_tokens: int | None = None,
) -> list[list[Walk]]:
    """The finished walks: [canvas][order]."""
    walks = []
    for canvas in canvases:
        rest = config, framer.special, lattices(canvas, framer, config)
        walks.append([_walk(canvas, order, *rest) for order in orders])
    finish(denoiser, [walk for each in walks for walk in each], pass_tokens)
    return walks


def _walk(
    canvas: Canvas, order: Order | Beam, config: DecodeConfig, special: SpecialTokens, lattices: Lattices
) -> Walk:
    if isinstance(order, Beam):
        return BeamSearch(canvas, order, config, special, lattices)
    return (RemaskingWalk if config.remask else Walk)(canvas, order, config, special, lattices)


def lattices(canvas: Canvas, framer: Framer, config: DecodeConfig) -> Lattices:
    hints = canvas.limiting_hints if config.hints else ()
    return {(start, end): Lattice(characters, framer.spelling) for start, end, characters in hints}


@torch.inference_mode()
def finish(
    denoiser: Denoiser, walks: Sequence[Walk], pass_tokens: int | None = None, step: Step = stepping.advance
) -> None:
    """Walks of one canvas must have one config."""
    budget = pass_tokens or usual_pass_tokens(denoiser)
    while waiting := [each for walk in walks for each in walk.waiting()]:
        alike: dict[tuple[int, bytes], list[Walk]] = {}
        for walk in waiting:
            alike.setdefault((id(walk.canvas), walk.ids.tobytes()), []).append(walk)
        for batch in _batches(list(alike.values()), budget):
            positions = [group[0].open_positions() for group in batch]
            with shortcuts.taken(denoiser, batch, positions):
                reading = denoiser.read([group[0].ids for group in batch], positions)
            _advance(step, batch, positions, reading)


def usual_pass_tokens(denoiser: Denoiser) -> int:
    return _PASS_TOKENS.get(denoiser.model.device.type, _PASS_TOKENS["cpu"])


def _advance(step: Step, batch: list[list[Walk]], positions: list[np.ndarray], reading: Reading) -> None:
    most = _LOGITS_AT_ONCE.get(reading.logits.device.type, _LOGITS_AT_ONCE["cpu"]) // reading.logits.shape[1]
    starts, first = np.cumsum([0, *map(len, positions)]), 0
    while first < len(batch):
        last = max(int(np.searchsorted(starts, starts[first] + most, side="right")) - 1, first + 1)
        groups, own = batch[first:last], slice(starts[first], starts[last])
        walks = [group[0] for group in groups]
        step(Predictions(walks, positions[first:last], reading.logits[own], reading.hidden[own]), groups)
        first = last


def _batches(groups: list[list[Walk]], budget: int) -> Iterator[list[list[Walk]]]:
    """Longest first, so that there is little padding."""
    groups.sort(key=lambda group: -len(group[0].ids))
    first = 0
    while first < len(groups):
        size = max(budget // len(groups[first][0].ids), 1)
        yield groups[first : first + size]
        first += size
