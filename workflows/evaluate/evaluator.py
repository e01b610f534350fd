"""What a way of scoring models must give, and what it is given. `workflows.registry` lists them."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import pyarrow as pa

from datagen import keyed
from workflows import registry
from workflows.configs.inference import MeasureOptions
from workflows.data.dataset import Dataset
from workflows.data.passages import Holds
from workflows.runtime.executor import T
from workflows.store.location import Location
from workflows.store.records import Metric, RunRecord, Scoring

if TYPE_CHECKING:  # a served model is scored without torch
    from workflows.models.loaded import LoadedModel
    from workflows.models.ref import ModelRef

Row = dict[str, Any]


class Data(Protocol):
    """The task dataset of a run, which a sweep makes only when it is first asked for."""

    @property
    def dataset(self) -> Dataset: ...

    @property
    def split(self) -> str | None:
        """The held-out rows to score, if there are any."""

    def planned(self, work: Callable[[], T]) -> T:
        """The result of `work`, which looks through the dataset. A large one is left to a worker."""

    def trained_passages(self) -> Callable[[], Holds | None]:
        """To call within `planned`. It gives None if nobody knows which passages the models trained on."""


@dataclass(frozen=True)
class Request:
    """What is to be scored."""

    config: MeasureOptions
    model: "ModelRef"
    max_tokens: int
    data: Data | None
    folder: Location  # of the run
    previous: RunRecord | None  # if the run goes on from one


@dataclass(frozen=True)
class Evaluator:
    """Scores a model on a fixed set of rows, so that trials can be compared. It holds no model."""

    name: str  # its predictions go to predictions/NAME/TRIAL/
    parts: Sequence[list[Row]]  # each becomes one file, and is the unit of work and of resuming
    _: KW_ONLY
    drops: dict[str, int] = field(default_factory=dict)  # the rows that it left out, by reason
    digest: str = ""  # of the rows (default: of all that the parts hold); when it changes, they are scored anew
    metrics: ClassVar[Sequence[Metric]] = ()
    scores_base_too: ClassVar[bool] = False  # when `evaluate` is given an adapter

    @classmethod
    def plan(cls, request: Request) -> Sequence["Evaluator"]:
        """Chooses the rows. There is no evaluator where this kind does not apply."""
        raise NotImplementedError

    def score(self, model: "LoadedModel", rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        """A table of predictions for each trial. There are several only where trials share forward passes."""
        raise NotImplementedError

    def is_for(self, trial: str) -> bool:
        return True

    def added_to(self, scoring: Scoring) -> Scoring:
        """The manifest's account of the scoring, with this evaluator in it."""
        rows = [row for part in self.parts for row in part]
        metrics = [each for each in self.metrics if any(each.where.items() <= row.items() for row in rows)]
        drops = scoring.drops | ({self.name: self.drops} if self.drops else {})
        return replace(
            scoring, counts=scoring.counts | {self.name: len(rows)}, drops=drops, metrics=scoring.metrics + metrics
        )


def kinds() -> list[type[Evaluator]]:
    return [registry.load(each) for each in registry.EVALUATORS]


def plan_all(request: Request) -> list[Evaluator]:
    return [evaluator for kind in kinds() for evaluator in kind.plan(request)]


def scoring_of(evaluators: Sequence[Evaluator]) -> Scoring:
    """For the manifest. It has no trials yet."""
    scoring = Scoring()
    for evaluator in evaluators:
        scoring = evaluator.added_to(scoring)
    return scoring


def in_parts(rows: list[Row], size: int) -> list[list[Row]]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def described_rows(evaluator: Evaluator, dataset: Dataset, split: str) -> dict[str, Any]:
    """The fields of a `RowsManifest`, for a run that has this one evaluator."""
    ids = [row["id"] for part in evaluator.parts for row in part]
    counted = {"counts": {"rows": len(ids)}, "drops": dict(evaluator.drops)}
    return {"dataset": dataset.subject, "split": split, "rows": keyed.digest(*ids)} | counted
