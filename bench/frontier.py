"""How the decode report's rule for the cheapest setting behaves on made-up sweeps, whose truth is known."""

import argparse

import numpy as np

from workflows.research.diffusion import frontier
from workflows.research.diffusion.scores import Score
from workflows.store.records import DecodeTrialRecord

_ACCURACY, _REDRAWN = 0.8, 0.2  # a setting shares its other rows' luck with the rest


def sweep(accuracies: list[float], rows: int, draws: np.random.Generator) -> list[Score]:
    """Each setting takes twice the passes of the one before."""
    shared, scores = draws.random(rows), []
    for number, accuracy in enumerate(accuracies):
        right = np.where(draws.random(rows) < _REDRAWN, draws.random(rows), shared) < accuracy
        answers = [{"group": str(at), "correct": right[at], "blanks": [], "passes": 2**number} for at in range(rows)]
        trial = DecodeTrialRecord("", {}, uses_truth=False, decoding={"length": 1})
        scores.append(Score(trial, {"order": "margin", "steps": number}, "made up", [], answers))
    return scores


def named(accuracies: list[float], rows: int, sweeps: int, draws: np.random.Generator) -> np.ndarray:
    """The share of sweeps in which each setting is named as the cheapest."""
    counts = np.zeros(len(accuracies))
    for _ in range(sweeps):
        if (saving := frontier.saving(sweep(accuracies, rows, draws))) and saving.cheapest:
            counts[saving.cheapest.setting["steps"]] += 1
    return counts / sweeps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=200)
    count, draws = parser.parse_args().sweeps, np.random.default_rng(0)
    print("rows  cheaper settings  points that they lose  one of them is named")
    for rows, loss in ((100, 0.05), (500, 0.05), (2000, 0.05), (2000, 0.02), (500, 0.0), (2000, 0.0)):
        for cheaper, best in ((1, 1), (8, 2)):
            shares = named([_ACCURACY - loss] * cheaper + [_ACCURACY] * best, rows, count, draws)
            print(f"{rows:4}  {cheaper:10} of {cheaper + best:2}  {100 * loss:21.0f}  {shares[:cheaper].sum():20.3f}")


if __name__ == "__main__":
    main()
