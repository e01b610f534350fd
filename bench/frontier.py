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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=200)
    count, draws = parser.parse_args().sweeps, np.random.default_rng(0)
    print("rows  the cheaper 8 of 10 lose  one of them is named  the cheapest is  its loss exceeds the bound")
    for rows, loss in ((100, 0.05), (500, 0.0), (500, 0.02), (500, 0.05), (500, 0.1)):
        truth, tally = [_ACCURACY - loss] * 8 + [_ACCURACY] * 2, np.zeros(3)
        for _ in range(count):
            saving = frontier.saving(sweep(truth, rows, draws))
            assert saving
            named, best = (each.setting["steps"] for each in (saving.cheapest, saving.best))
            low = saving.gap.low if saving.gap else None
            tally += [named < 8, named == 0, low is not None and truth[named] - truth[best] < low]
        print(f"{rows:4}  {loss:24.2f}", *(f"{each:20.3f}" for each in tally / count))


if __name__ == "__main__":
    main()
