"""What each kind of report hands to `publish`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from datagen.tasks.kinds import KINDS
from datagen.tasks.names import BLANK

if TYPE_CHECKING:  # the data report does without SciPy
    from workflows.report.tables import Table


@dataclass(frozen=True, kw_only=True)
class Content:
    verdict: Sequence[str]  # the first sentence is the headline
    warnings: Sequence[str]
    summary: Sequence[dict[str, Any]]
    best: dict[str, Any] | None = None  # best.json
    files: Mapping[str, bytes | None] = field(default_factory=dict)  # None removes one
    printed: "Sequence[Table]"
    footnotes: Sequence[str] = ()  # of the printed tables
    examples: Sequence[str] = ()  # lines that are printed after the verdict
    template: str
    page: Mapping[str, Any]  # the template's values, beside the verdict and the warnings


def sample_rows(rows: Sequence[Mapping[str, Any]], order: Sequence[int]) -> list[int]:
    """The places of the first few rows of each task."""
    return [
        at for task in KINDS for at in [at for at in order if rows[at]["task"] == task][: 5 if task == BLANK else 2]
    ]
