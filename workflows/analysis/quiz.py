"""The quiz's answers as samples. Its two formats are never averaged, and its two groups of passages never pooled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from datagen.quiz.items import HELD_OUT, TRAINED
from workflows.analysis.intervals import Sample
from workflows.analysis.measures import Rows

RECALL, ASKED = "quiz_recall", "quiz_asked"
METRICS = (RECALL, ASKED)
PICKING, JUDGING = "picking", "judging"
GAPS = ("early", "late")
CHANCE = 0.25


class Slice(NamedTuple):
    """Some of the quiz's items, in one format."""

    metric: str
    passages: str = TRAINED
    half: str | None = None
    gap: str | None = None

    @property
    def setting(self) -> dict[str, Any]:
        """Early and late gaps are of trained passages unless it says otherwise."""
        if not self.gap:
            return {"passages": self.passages}
        return {"gap": self.gap} if self.passages == TRAINED else {"passages": self.passages, "gap": self.gap}


def of_runs(runs: Sequence[Rows]) -> dict[Slice, Sample]:
    """Every slice that has items. `runs` has the rows of each training seed, in one order."""
    alike = defaultdict(list)
    for at, row in enumerate(runs[0]):
        alike[row["format"], row["passages"], row["half"], row["gap"]].append(at)
    places: dict[Slice, list[int]] = defaultdict(list)
    for (form, passages, half, gap), chosen in alike.items():
        metric = f"quiz_{form}"
        for each in {Slice(metric, passages), Slice(metric, passages, half), Slice(metric, passages, gap=gap)}:
            places[each] += chosen
    correct = np.array([[row["correct"] for row in rows] for rows in runs], float)
    blocks = np.array([row["block"] for row in runs[0]])
    return {each: Sample(correct[:, at], blocks[at], np.ones(len(at)) / len(at), True) for each, at in places.items()}


def main_group(samples: dict[Slice, Sample]) -> str:
    """Trained passages, where the quiz has any."""
    return TRAINED if any(each.passages == TRAINED for each in samples) else HELD_OUT
