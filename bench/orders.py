"""Decoding against LLaDA's public `generate`; the table of orders and the rankings against plain loops.

python -m bench.orders DATASET [--llada CLONE_OF_LLADA/generate.py]
"""

import functools
import itertools
import runpy
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from bench import harness
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.masked import MaskedBackbone
from mdlm.diffusion import decoding, ranking
from mdlm.diffusion.canvas import Canvas, Framer
from mdlm.diffusion.config import DecodeConfig, RankConfig
from mdlm.diffusion.orders import ORDERS, State
from mdlm.diffusion.walk import Walk
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.research.diffusion.model import unmaskable

SEVEN = [order for name, order in ORDERS.items() if name != "entropy"]
CONFIG = DecodeConfig()


def loaded(backbone: MaskedBackbone, work: Callable[[Any], Any]) -> harness.Work:
    model = backbone.model(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    with torch.no_grad():
        model(torch.arange(5, 20, device=model.device)[None])  # which reads the weights in
    return functools.partial(work, model)


@torch.no_grad()
def plain_states(model: Any, framer: Framer, canvas: Canvas, ids: np.ndarray) -> Iterator[State]:
    """One item at a time, with the head at every position. The caller writes a token into `ids` between states."""
    mask, lattices = framer.special.mask, decoding.lattices(canvas, framer, CONFIG)
    noise = torch.tensor(Walk(canvas, ORDERS["random"], CONFIG, framer.special, lattices).noise)
    while len(positions := np.flatnonzero(ids == mask)):
        logits = model(torch.tensor(ids[None], device=model.device)).logits[0].float().cpu()
        for (start, end), lattice in lattices.items():
            for at, allowed in enumerate(lattice.allowed([None if e == mask else e for e in ids[start:end]]), start):
                logits[at] = torch.full_like(logits[at], -torch.inf).index_copy(
                    0, torch.tensor(allowed), logits[at, allowed]
                )
        probs = logits[positions].softmax(-1)
        yield State(
            torch.tensor(ids),
            torch.tensor(positions),
            probs,
            noise[positions],
            torch.tensor(canvas.input_ids[positions]),
        )


def masked(canvas: Canvas, framer: Framer) -> np.ndarray:
    return np.where(np.isin(np.arange(len(canvas)), canvas.slots), framer.special.mask, canvas.input_ids)


def plain_table(framer: Framer, canvases: list[Canvas], model: Any) -> list[list[int]]:
    replies = []
    for canvas, order in itertools.product(canvases, SEVEN):
        for state in plain_states(model, framer, canvas, ids := masked(canvas, framer)):
            best = order(state).argmax()
            ids[state.positions[best]] = state.probs[best].argmax()
        replies.append(ids.tolist())
    return replies


def plain_rankings(framer: Framer, canvases: list[Canvas], model: Any) -> list[list[int]]:
    rankings = []
    for canvas in canvases:
        for state in plain_states(model, framer, canvas, ids := masked(canvas, framer)):
            rankings.append(state.positions[ORDERS["gt-margin"](state).argsort(descending=True, stable=True)].tolist())
            ids[rankings[-1][0]] = canvas.input_ids[rankings[-1][0]]
    return rankings


def our_replies(framer: Framer, canvases: list[Canvas], orders: list[Any], config: DecodeConfig, model: Any) -> Any:
    return [
        walk.ids.tolist()
        for each in decoding.decode(Denoiser(model), framer, canvases, orders, config)
        for walk in each
    ]


def our_rankings(framer: Framer, canvases: list[Canvas], model: Any) -> list[list[int]]:
    return ranking.rank(Denoiser(model), framer, canvases, RankConfig(max_states=0))["positions"].to_pylist()


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--trust-remote-code", action="store_true")
    parser.add_argument("--items", type=int, default=6, help="for the table; the rankings take three times as many")
    parser.add_argument("--llada", help="LLaDA's generate.py, which is run as Python")
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--steps", type=int, help="default: one for each token")
    parser.add_argument("--block", type=int, help="default: no blocks")
    options = parser.parse_args()
    backbone = MaskedBackbone(options.model, options.trust_remote_code)
    framer = Framer(backbone.config(), backbone.tokenizer())
    rows = shuffled_rows(Dataset(options.dataset).parts("train"), 0)
    usable = unmaskable(rows, framer, [CONFIG], 512, Counter())
    canvases = [framer.canvas(row) for row in itertools.islice(usable, 3 * options.items)]

    def compare(title: str, ours: Callable[[Any], Any], name: str, peer: Callable[[Any], Any]) -> None:
        contenders = {
            "anaume": functools.partial(loaded, backbone, ours),
            **harness.peer(name, functools.partial(loaded, backbone, peer)),
        }
        harness.compare(title, contenders, options)

    if options.llada:
        length, generate = options.length, runpy.run_path(options.llada)["generate"]
        steps, block = options.steps or length, options.block or length
        canvas = framer.question("Two crates hold 600 pears each. How many pears?", length)

        def llada(model: Any) -> list[list[int]]:
            prompt = torch.tensor(canvas.input_ids[None, :-length], device=model.device)
            return generate(
                model, prompt, steps=steps, gen_length=length, block_length=block, mask_id=framer.special.mask
            ).tolist()

        ours = functools.partial(
            our_replies, framer, [canvas], [ORDERS["top-prob"]], DecodeConfig(steps=steps, block=block)
        )
        compare(f"One order, {length} new tokens", ours, "LLaDA's generate", llada)
    if options.items:
        few = canvases[: options.items]
        ours, plain = (
            functools.partial(our_replies, framer, few, SEVEN, CONFIG),
            functools.partial(plain_table, framer, few),
        )
        compare(f"Seven orders, {len(few)} rows of hinted blanks", ours, "a plain loop", plain)
        ours, plain = (functools.partial(each, framer, canvases) for each in (our_rankings, plain_rankings))
        compare(f"Rankings, {len(canvases)} rows of hinted blanks", ours, "a plain loop", plain)


if __name__ == "__main__":
    main()
