"""What a way of scoring models must give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from datagen import keyed
from workflows.data.dataset import Dataset
from workflows.models.loaded import LoadedModel

Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluator:
    """Its rows are chosen once, so that all models meet the same ones."""

    name: str  # its predictions go to predictions/NAME/TRIAL/
    parts: Sequence[list[Row]]  # each becomes one file, and is the unit of work and of resuming
    facts: dict[str, Any]  # for the manifest. With a `digest` of the rows, other rows are scored anew

    def is_for(self, trial: str) -> bool:
        return True

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        """A table of predictions for each trial. There are several only where trials share forward passes."""
        raise NotImplementedError


def in_parts(rows: list[Row], size: int) -> list[list[Row]]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def facts_of_rows(dataset: Dataset, split: str, rows: Sequence[Row], drops: dict[str, int]) -> dict[str, Any]:
    """For a run with one evaluator."""
    digest = keyed.digest(*(row["id"] for row in rows))
    return {"dataset": dataset.subject, "split": split, "rows": digest, "counts": {"rows": len(rows)}, "drops": drops}


def combined_facts(evaluators: Sequence[Evaluator]) -> dict[str, Any]:
    """For a run with several."""
    return {
        "counts": {name: count for each in evaluators for name, count in each.facts["counts"].items()},
        "drops": {each.name: each.facts["drops"] for each in evaluators if each.facts["drops"]},
        "benchmarks": [each.facts["benchmark"] for each in evaluators if "benchmark" in each.facts],
        "open_book": [each.facts["open_book"] for each in evaluators if "open_book" in each.facts],
        "quiz": next((each.facts["quiz"] for each in evaluators if "quiz" in each.facts), None),
    }
