"""What each kind of report hands to `publish`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workflows.report.tables import Table


@dataclass(frozen=True, kw_only=True)
class Content:
    verdict: Sequence[str]  # the first sentence is the headline
    warnings: Sequence[str]
    summary: Sequence[dict[str, Any]]
    best: dict[str, Any] | None = None  # best.json
    files: Mapping[str, bytes | None] = field(default_factory=dict)  # None removes one
    printed: Sequence[Table]
    footnotes: Sequence[str] = ()  # of the printed tables
    template: str
    page: Mapping[str, Any]  # the template's values, beside the verdict and the warnings
