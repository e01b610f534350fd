"""margin, a planner and the oracle on held-out blanks whose answers stand in no ranked passage.

python -m bench.new_answers DATASET PLANNER [--adapter ADAPTER] [--skip 200] [--rows 500]

It gives the figures of `anaume decode` for those blanks in far fewer passes: it leaves out the seen answers, and stops
a walk once its result is certain. Each row must have one blank.
"""

import argparse
import itertools
import re
import time
from collections import Counter
from typing import Any

import torch
from peft import PeftModel

from bench.encoders import spoken
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.masked import MaskedBackbone
from mdlm.backbones.quantized import hidden_from_peft
from mdlm.diffusion import answers, decoding
from mdlm.diffusion.beam import Beam, BeamSearch
from mdlm.diffusion.canvas import Framer
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.planner import FILE, Planner
from mdlm.diffusion.walk import Walk
from workflows.analysis import intervals
from workflows.analysis.intervals import Sample
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.research.diffusion import ranked
from workflows.research.diffusion.model import unmaskable
from workflows.research.diffusion.orders import NamedOrder
from workflows.store.location import Location

CONFIG = DecodeConfig()
NO_HEAD = "phrases with margin"  # planner-beam-1 without the head, and so without any score of the oracle


class ShortWalk(Walk):
    def waiting(self) -> list[Walk]:
        waiting = super().waiting() if self.is_right() is None else []  # in which a beam takes its step
        return waiting if self.is_right() is None else []

    def is_right(self) -> bool | None:
        """None while a pass could still change it."""
        [((start, end), lattice)] = self.lattices.items()
        spell, mask = lattice.spelling.of, self.special.mask
        pattern = b"".join(b".+" if each == mask else re.escape(spell([each])) for each in self.ids[start:end])
        if not re.fullmatch(pattern, spell(self.canvas.input_ids[start:end]), re.DOTALL):
            return False
        ways = [{spell([token]) for token in self.allowed()[at]} for at in self.masked]
        return True if sum(map(len, ways)) <= 1 else None


class ShortBeam(ShortWalk, BeamSearch):
    """Of one path."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("planner", type=Location.of)
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--adapter")
    parser.add_argument("--order", choices=("planner-beam-1", "planner"), default="planner-beam-1")
    parser.add_argument("--skip", type=int, default=200, help="new answers that are kept for choosing a method")
    parser.add_argument("--rows", type=int, default=500)
    options = parser.parse_args()
    backbone = MaskedBackbone(options.model)
    framer = Framer(backbone.config(), backbone.tokenizer())
    planner, rankings = Planner.load((options.planner / FILE).read_bytes()), ranked.rankings_behind(options.planner)
    assert rankings and planner.phrases
    held_out = shuffled_rows(Dataset(options.dataset).parts("validation"), 0)
    usable = list(unmaskable(held_out, framer, [CONFIG], 512, Counter()))
    seen = ranked.seen_answers(rankings, ranked.answers_of(usable), framer, usable)
    new = (row for row in usable if not ranked.answers_of([row]) & seen and framer.canvas(row).limiting_hints)
    rows = list(itertools.islice(new, options.skip, options.skip + options.rows))

    model: Any = backbone.model(torch.device("cpu"))
    if options.adapter:
        with hidden_from_peft():
            model = PeftModel.from_pretrained(model, options.adapter).merge_and_unload().eval()
    canvases, walks = list(map(framer.canvas, rows)), dict[str, list[ShortWalk]]()
    lattices = [decoding.lattices(each, framer, CONFIG) for each in canvases]
    orders = {name: NamedOrder(name, name).function(planner) for name in ("margin", options.order, "gt-margin")}
    for name, order in (orders | {NO_HEAD: Beam(1, phrases=planner.phrases)}).items():
        kind: Any = ShortBeam if isinstance(order, Beam) else ShortWalk
        walks[name] = [
            kind(each, order, CONFIG, framer.special, own) for each, own in zip(canvases, lattices, strict=True)
        ]
    decoding.finish(Denoiser(model), [walk for each in walks.values() for walk in each])

    right = {name: [bool(walk.is_right()) for walk in each] for name, each in walks.items()}
    right["phrases alone"] = [
        answers.by_phrases(row, canvas, framer, planner.phrases)[0] for row, canvas in zip(rows, canvases, strict=True)
    ]
    # An answer that recurs is one piece of evidence.
    samples = {
        name: Sample.of([each], [row["blanks"][0]["answer"] for row in rows], True) for name, each in right.items()
    }
    for name, sample in samples.items():
        print(f"{name}: {spoken(intervals.estimate(sample))}")
    for other in ("margin", NO_HEAD):
        print(f"{options.order} less {other}: {spoken(intervals.difference(samples[options.order], samples[other]))}")
    if closed := intervals.share_of_gap(samples[options.order], samples["margin"], samples["gt-margin"]):
        print(f"gap closed: {spoken(closed)}")
    print(f"{samples['margin'].group_count} different answers; {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
