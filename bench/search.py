"""How near six trials come to the best m of a made-up noisy curve: the search, an even grid, and random values.

python -m bench.search
"""

import numpy as np

from workflows import cli
from workflows.sweep.search import Search

SEEDS, TRIALS = 100, 6


def distances(seed: int, noise: float) -> list[float]:
    draws = np.random.default_rng(seed)
    best = draws.uniform(0.05, 0.95)

    def score(m: float) -> float:
        """An m that is 0.4 from the best costs 4 points, as m=0 does in the paper."""
        return -0.25 * (m - best) ** 2 + draws.normal(0, noise)

    words = ["sweep", "--model", "-", "--data", "-", "--out", "-", "--search", "m=0..1", "--seed", str(seed)]
    words += ["--metric", "blank_loss"]
    search, tried = Search.of(cli.parse(words)[1].sweep), []
    while points := search.next_points(tried, 1):
        tried += [(point, score(point["m"])) for point in points]
    found = max(tried, key=lambda each: each[1])[0]["m"]
    others = (max(each, key=score) for each in (np.linspace(0, 1, TRIALS), draws.random(TRIALS)))
    return [abs(each - best) for each in (found, *others)]


def main() -> None:
    print("noise    share within 0.1, and mean distance: search, grid, random")
    for noise in (0.002, 0.005, 0.01):
        found = np.array([distances(seed, noise) for seed in range(SEEDS)])
        print(f"{noise:<9}{(found <= 0.1).mean(0)}  {found.mean(0).round(3)}", flush=True)


if __name__ == "__main__":
    main()
