"""Many walks at once. Those that reach the same state share one forward pass."""

from collections.abc import Iterator, Sequence

import torch

from mdlm.backbones.denoiser import Denoiser
from mdlm.diffusion.canvas import Canvas, Framer
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.hints import Lattice
from mdlm.diffusion.orders import Order
from mdlm.diffusion.walk import Lattices, Walk

# Tokens in a pass, padding included. Each masked one costs a few float32 copies of the vocabulary.
_PASS_TOKENS = {"cpu": 1024, "cuda": 4096}


def decode(
    denoiser: Denoiser,
    framer: Framer,
    canvases: Sequence[Canvas],
    orders: Sequence[Order],
    config: DecodeConfig,
    pass_tokens: int | None = None,
) -> list[list[Walk]]:
    """The finished walks: [canvas][order]."""
    walks = []
    for canvas in canvases:
        limits = lattices(canvas, framer, config)
        walks.append([Walk(canvas, order, config, framer.special, limits) for order in orders])
    finish(denoiser, [walk for each in walks for walk in each], pass_tokens)
    return walks


def lattices(canvas: Canvas, framer: Framer, config: DecodeConfig) -> Lattices:
    hints = canvas.hints if config.hints else ()
    return {(start, end): Lattice(characters, framer.spelling) for start, end, characters in hints}


@torch.inference_mode()
def finish(denoiser: Denoiser, walks: Sequence[Walk], pass_tokens: int | None = None) -> None:
    """Walks of one canvas must have one config."""
    budget = pass_tokens or _PASS_TOKENS.get(denoiser.model.device.type, _PASS_TOKENS["cpu"])
    while walks := [walk for walk in walks if len(walk.masked)]:
        alike: dict[tuple[int, bytes], list[Walk]] = {}
        for walk in walks:
            alike.setdefault((id(walk.canvas), walk.ids.tobytes()), []).append(walk)
        for batch in _batches(list(alike.values()), budget):
            positions = [group[0].open_positions() for group in batch]
            logits = denoiser.logits([group[0].ids for group in batch], positions)
            for group, places, own in zip(batch, positions, logits.split([len(e) for e in positions]), strict=True):
                prediction = group[0].predict(own, places)
                for walk in group:
                    walk.advance(prediction, places)


def _batches(groups: list[list[Walk]], budget: int) -> Iterator[list[list[Walk]]]:
    """Longest first, so that there is little padding."""
    groups.sort(key=lambda group: -len(group[0].ids))
    first = 0
    while first < len(groups):
        size = max(budget // len(groups[first][0].ids), 1)
        yield groups[first : first + size]
        first += size
