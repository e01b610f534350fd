"""Whether the ranking matters in `sudoku-ranked`: its two arms, and the second again with cells opened at random.

python -m bench.ranked_control PUZZLES --out runs/control
"""

import argparse
from pathlib import Path
from unittest import mock

import torch

from workflows import api


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("puzzles")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    draws = torch.Generator().manual_seed(7)
    shared = {"config": "sudoku-ranked", "data": options.puzzles, "split": "validation", "local": True}
    for seed in options.seeds:
        api.sweep(**shared, seed=seed, out=options.out / f"ranked-{seed}")
        with mock.patch("mdlm.diffusion.loss.margins", lambda probs: torch.rand(len(probs), generator=draws)):
            control = {"ranked_share": 1, "batch_size": 16}
            api.sweep(**shared, seed=seed, trials=[control], out=options.out / f"random-{seed}")


if __name__ == "__main__":
    main()
