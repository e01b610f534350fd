"""`--objective planner`: a dataset of rankings teaches an order to the frozen model that it was made with."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from datagen.errors import UserError
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.text import Unencodable
from mdlm.diffusion.canvas import Canvas, Hint, Row
from mdlm.diffusion.planner_loss import PlannerLoss, Ranked
from mdlm.training.loop import Objective
from workflows.configs import TrainCommand
from workflows.data.dataset import Dataset
from workflows.models import masked as masked_models
from workflows.models import ref as models
from workflows.store.location import Location
from workflows.store.output import RUN
from workflows.train.objectives.base import Drawer, Encoder, Lesson
from workflows.train.tokens import EncodedRows


@dataclass(frozen=True)
class Planning(Lesson):
    adapter: Location | None

    @classmethod
    def of(cls, config: TrainCommand, rankings: Dataset) -> "Planning":
        adapter = models.find_adapter(config.adapter) if config.adapter else None
        base = masked_models.find(config, chat=False)
        if not masked_models.made_with(rankings.folder, base, adapter):
            raise UserError(
                f"{rankings.folder} was ranked with another model or adapter; name those, or rank again with these"
            )
        return cls(config, base, adapter)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"adapter_digest": models.adapter_digest(self.adapter)}

    def encoder(self) -> Encoder:
        return _stored

    def drawer(self, rows: EncodedRows) -> Drawer:
        def example(at: int) -> Ranked:
            [row] = rows.table.slice(at, 1).select(["id", "input_ids", "slots", "scores", "hints"]).to_pylist()
            hints = tuple(Hint(each["positions"][0], each["positions"][-1] + 1, each["hint"]) for each in row["hints"])
            return Ranked(Canvas(row["id"], np.array(row["input_ids"]), np.array(row["slots"]), hints), row["scores"])

        return lambda _, indexes: list(map(example, indexes))

    def objective(self, device: torch.device) -> Objective:
        denoiser = Denoiser(models.load(self.base.backbone, self.adapter, device))
        torch.manual_seed(self.config.seed)
        return PlannerLoss(denoiser, self.base.framer(), self.config.pack_tokens)


def with_its_model(config: TrainCommand) -> TrainCommand:
    """A planner that names no model takes the one that ranked."""
    if config.objective != "planner" or config.model or config.adapter:
        return config
    rankings = Dataset(config.data or "", ["rankings"])
    adapter = (rankings.folder / RUN).read_json()["config"]["adapter"]
    return replace(config, model=rankings.manifest["model"]["name"], adapter=adapter)


def _stored(row: Row) -> dict[str, Any]:
    if len(row["positions"]) < 2:
        raise Unencodable("one_position")
    slots, scores = zip(*sorted(zip(row["positions"], row["scores"], strict=True)), strict=True)
    return {"input_ids": row["input_ids"], "slots": slots, "scores": scores}
