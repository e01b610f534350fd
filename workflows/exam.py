"""The held-out rows on which models are scored: chosen once, so that all models meet the same ones."""

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import torch

from datagen.errors import UserError
from datagen.tasks.schema import TASKS
from mdlm.backbones.loading import Backbone, Model
from mdlm.causal.rendering import Renderer, Unencodable
from mdlm.causal.scoring import score
from workflows import models
from workflows.dataset import Dataset, shuffled_rows
from workflows.parallel import run_parts
from workflows.placement import Placement
from workflows.progress import Say
from workflows.storage import Location

_ROWS_A_PART = 32

Part = tuple[str, list[dict[str, Any]]]  # a file's name and its rows


@dataclass(frozen=True)
class Exam:
    backbone: Backbone
    parts: list[Part]
    facts: dict[str, Any]

    @classmethod
    def choose(
        cls, dataset: Dataset, split: str, base: models.Base, max_tokens: int, limit: int | None, seed: int
    ) -> "Exam":
        drops: Counter[str] = Counter()
        counts = {}
        chunks = []
        for task in TASKS:
            usable = []
            for row in shuffled_rows(dataset.parts(split), seed, task):
                try:
                    tokens = len(base.renderer.example(row["prompt"], row["completion"]))
                except Unencodable as error:
                    drops[error.reason] += 1
                    continue
                if tokens > base.token_limit(max_tokens):
                    drops["too_many_tokens"] += 1
                    continue
                usable.append((tokens, row))
                if len(usable) == limit:
                    break
            counts[task] = len(usable)
            rows = [row for _, row in sorted(usable, key=lambda each: each[0])]  # like lengths generate together
            chunks += [rows[first : first + _ROWS_A_PART] for first in range(0, len(rows), _ROWS_A_PART)]
        if not chunks:
            mend = "raise --max-tokens, or make shorter passages with --max-chars"
            raise UserError(f"no {split} row suits this model ({', '.join(drops)}); {mend}")
        parts = [(f"part-{number:05d}.parquet", rows) for number, rows in enumerate(chunks)]
        return cls(base.backbone, parts, base.facts() | {"split": split, "counts": counts, "drops": dict(drops)})

    def missing(self, folder: Location) -> list[Part]:
        done = folder.files()
        return [part for part in self.parts if part[0] not in done]

    def sit(self, name: str, adapter: Location | None, folder: Location, placement: Placement, say: Say) -> None:
        """Write the predictions that `folder` lacks. `name` goes into their `trial` column."""
        scorer = _Scorer(name, self.backbone, adapter, folder, placement)
        run_parts("scoring part", scorer, self.missing(folder), say, placement)


@dataclass
class _Scorer:
    name: str
    backbone: Backbone
    adapter: Location | None
    folder: Location
    placement: Placement

    @functools.cached_property
    def _loaded(self) -> tuple[Model, Renderer]:
        torch.set_num_threads(self.placement.cpus)
        device = torch.device("cuda" if self.placement.gpu else "cpu")
        return models.load(self.backbone, self.adapter, device), Renderer(self.backbone.tokenizer())

    def __call__(self, part: Part) -> None:
        file, rows = part
        table = score(*self._loaded, rows)
        (self.folder / file).write_table(table.add_column(0, "trial", pa.array([self.name] * len(table))))
