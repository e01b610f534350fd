"""The model that Coconut starts from, and the one that it leaves. Checked before any work starts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc
import torch

from datagen.errors import UserError
from mdlm.backbones.loading import Backbone, Tokenizer, context_length
from mdlm.backbones.scratch import ScratchBackbone, causal_character_tokenizer
from mdlm.backbones.text import Unencodable
from mdlm.coconut.framing import ANSWER_MARK, Framer
from mdlm.coconut.reasoner import MARKS_FILE, Habit, read_marks
from mdlm.coconut.thinker import Thinker, require_one_width
from workflows.configs import AdaptedModelOptions, ObjectiveOptions
from workflows.data.dataset import Dataset
from workflows.models import ref as models
from workflows.models import scratch as from_scratch
from workflows.store.location import Location

_FEW_STEPS = 256


@dataclass(frozen=True)
class Trained:
    """An adapter on a base, or a whole model."""

    base: Backbone
    folder: Location

    @classmethod
    def find(cls, config: AdaptedModelOptions, base: models.Found) -> "Trained":
        trained = cls(base.backbone, folder_of(config))
        trained.habit()
        return trained

    def habit(self) -> Habit:
        return self._marks()[1]

    def load(self, device: torch.device) -> Thinker:
        return Thinker(models.load_trained(self.base, self.folder, device), self._marks()[0]).eval()

    def _marks(self) -> tuple[torch.Tensor, Habit]:
        if not (self.folder / MARKS_FILE).is_file():
            raise UserError(
                f"{self.folder} lacks Coconut's three new tokens ({MARKS_FILE}); "
                "name what `anaume train --objective coconut` wrote, whole"
            )
        return read_marks((self.folder / MARKS_FILE).read_bytes())


def folder_of(config: AdaptedModelOptions) -> Location:
    return models.find_adapter(config.adapter) if config.adapter else Location.of(config.model)


def is_coconut(config: AdaptedModelOptions) -> bool:
    """Also if it has lost its new tokens, which is then refused."""
    folder = folder_of(config)
    made_by = (folder / "manifest.json").read_json() if (folder / "manifest.json").is_file() else {}
    return (folder / MARKS_FILE).is_file() or made_by.get("objective") == "coconut"


def identity(config: ObjectiveOptions) -> str:
    return from_scratch.identity(config) if config.from_scratch else models.find_base(config).revision


def to_train(config: ObjectiveOptions, dataset: Dataset) -> models.Found:
    if not config.from_scratch:
        base: models.Found = models.find_base(config)
    else:
        tokenizer = from_scratch.lent_tokenizer(config) or _new_tokenizer(dataset)
        settings = from_scratch.architecture(config)
        backbone = ScratchBackbone(from_scratch.NAME, settings=settings, given_tokenizer=tokenizer, masked=False)
        from_scratch.require_its_tokenizer_reloads(backbone)
        base = models.Found(backbone, identity(config), context_length(backbone.config()))
    require_one_width(base.backbone.skeleton())
    return base


def _new_tokenizer(dataset: Dataset) -> Tokenizer:
    """Where steps are few, each is one token. A thought then takes its place, and moves no later position."""
    characters = set("\n").union(*dataset.training_texts("question", "completion"))  # the second has steps and answer
    steps: set[str] = set()
    for part in dataset.parts("train"):
        if len(steps) <= _FEW_STEPS:
            steps.update(pc.list_flatten(part.read_table(["steps"])["steps"]).unique().to_pylist())
    words = sorted(f"{step}\n" for step in steps) if len(steps) <= _FEW_STEPS else []
    return causal_character_tokenizer(characters, [ANSWER_MARK, *words])


def usable(
    rows: Iterable[dict[str, Any]], framer: Framer, most_tokens: int, drops: Counter[str] | None = None
) -> Iterator[dict[str, Any]]:
    drops = Counter() if drops is None else drops
    for row in rows:
        try:
            if len(framer.problem(row)) <= most_tokens:
                yield row
            else:
                drops["too_many_tokens"] += 1
        except Unencodable as error:
            drops[error.reason] += 1
