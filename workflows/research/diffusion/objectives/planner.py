"""`--objective planner`: a dataset of rankings teaches an order to the frozen model that it was made with."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from datagen.errors import UserError
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.text import Unencodable
from mdlm.diffusion.canvas import Canvas, Hint, Row
from mdlm.diffusion.planner_loss import PlannerLoss, Ranked
from mdlm.diffusion.ranking import passage_of
from mdlm.training.loop import Objective
from workflows.configs import TrainCommand
from workflows.data.dataset import Dataset
from workflows.models.ref import ModelRef
from workflows.research.diffusion.model import masked
from workflows.research.diffusion.planners import is_made_with
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import RankingsManifest
from workflows.train.setup import Collator, Encoder, TrainingSetup
from workflows.train.tokens import TokenCache

_MOST_CHARACTERS = 1_000_000  # whose phrases are counted; Japanese text has one to three for each


@dataclass(frozen=True)
class PlannerSetup(TrainingSetup):
    counted: tuple[Location, ...] = ()  # the parts of the rankings whose text gives the phrases

    @classmethod
    def completed(cls, config: TrainCommand) -> TrainCommand:
        """A planner that names no model takes the one that ranked."""
        if config.model or config.adapter:
            return config
        manifest = folders.read_manifest(rankings := Location.of(config.data or ""), RankingsManifest)
        run = folders.run_of(rankings)
        return replace(config, model=manifest.model.name, adapter=run.config["adapter"] if run else None)

    @classmethod
    def of(cls, config: TrainCommand, dataset: Dataset, base: ModelRef) -> "PlannerSetup":
        if not is_made_with(base, dataset.folder):
            raise UserError(
                f"{dataset.folder} was ranked with another model or adapter; name those, or rank again with these"
            )
        return cls(config, base, tuple(dataset.parts("train")) if config.phrases else ())

    def encoder(self) -> Encoder:
        return _stored

    def collator(self, rows: TokenCache) -> Collator:
        def example(at: int) -> Ranked:
            row = rows.row(at)
            hints = tuple(Hint(each["positions"][0], each["positions"][-1] + 1, each["hint"]) for each in row["hints"])
            canvas = Canvas(row["id"], np.array(row["input_ids"]), np.array(row["slots"]), hints)
            return Ranked(canvas, row["scores"], self._texts.get(passage_of(row["id"]), ""))

        return lambda _, indexes: list(map(example, indexes))

    def objective(self, device: torch.device) -> Objective:
        denoiser = Denoiser(self.base.load(device))
        torch.manual_seed(self.config.seed)
        return PlannerLoss(denoiser, masked(self.base).framer, self.config.pack_tokens, set(self._texts.values()))

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        """Of the first passages with hints, with the true tokens put in. By passage, so that no draw meets its own."""
        texts, room = {}, _MOST_CHARACTERS
        for part in self.counted:
            for row in part.read_table(["id", "input_ids", "positions", "gold_ids", "hints"]).to_pylist():
                if row["hints"] and (passage := passage_of(row["id"])) not in texts:
                    ids = np.array(row["input_ids"])
                    ids[row["positions"]] = row["gold_ids"]
                    texts[passage] = text = masked(self.base).framer.word(ids.tolist())
                    if (room := room - len(text)) <= 0:
                        return texts
        return texts


def _stored(row: Row) -> dict[str, Any]:
    if len(row["positions"]) < 2:
        raise Unencodable("one_position")
    slots, scores = zip(*sorted(zip(row["positions"], row["scores"], strict=True)), strict=True)
    return {"input_ids": row["input_ids"], "slots": slots, "scores": scores}
