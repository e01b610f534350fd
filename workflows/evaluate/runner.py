"""A model sits all its papers in one Ray Data job, so that each worker loads it once."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import torch

from mdlm.backbones.loading import Backbone, Model
from mdlm.causal.rendering import Renderer
from workflows.evaluate.multiple_choice import Paper, Row
from workflows.models import ref as models
from workflows.runtime.placement import Placement
from workflows.runtime.ray.data import run_parts
from workflows.runtime.ray.relay import Say
from workflows.store.location import Location


class _Part(NamedTuple):
    file: Location
    rows: list[Row]
    score: Callable[[Model, Renderer, list[Row]], pa.Table]


@dataclass(frozen=True)
class Exam:
    backbone: Backbone
    papers: list[Paper]
    folder: Location  # of the run

    def facts(self) -> dict[str, Any]:
        return {
            "counts": {name: count for paper in self.papers for name, count in paper.counts.items()},
            "drops": {paper.name: paper.drops for paper in self.papers if paper.drops},
            "benchmarks": [paper.benchmark for paper in self.papers if paper.benchmark],
        }

    def missing(self, trial: str) -> list[_Part]:
        parts = []
        for paper in self.papers:
            folder = self.folder / f"predictions/{paper.name}/{trial}"
            done = folder.files()
            for number, rows in enumerate(paper.parts):
                if (file := f"part-{number:05d}.parquet") not in done:
                    parts.append(_Part(folder / file, rows, paper.score))
        return parts

    def scorer(self, trial: str, model: Model) -> Callable[[_Part], None]:
        return functools.partial(_score, trial, model, Renderer(self.backbone.tokenizer()))

    def sit(self, trial: str, adapter: Location | None, placement: Placement, say: Say) -> None:
        """Write the predictions that the trial lacks."""
        run_parts(
            "scoring part", _Scorer(trial, self.backbone, adapter, placement), self.missing(trial), say, placement
        )


@dataclass
class _Scorer:
    trial: str
    backbone: Backbone
    adapter: Location | None
    placement: Placement

    @functools.cached_property
    def _loaded(self) -> tuple[Model, Renderer]:
        torch.set_num_threads(self.placement.cpus)
        device = torch.device("cuda" if self.placement.gpu else "cpu")
        return models.load(self.backbone, self.adapter, device), Renderer(self.backbone.tokenizer())

    def __call__(self, part: _Part) -> None:
        _score(self.trial, *self._loaded, part)


def _score(trial: str, model: Model, renderer: Renderer, part: _Part) -> None:
    table = part.score(model, renderer, part.rows)
    part.file.write_table(table.add_column(0, "trial", pa.array([trial] * len(table))))
