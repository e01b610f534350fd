"""A masked model, and the rows that it can take."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from datagen.errors import UserError
from datagen.tasks.names import BLANK
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import Backbone
from mdlm.backbones.masked import MaskedBackbone, longest_input
from mdlm.diffusion import length, likelihood
from mdlm.diffusion.canvas import Canvas, Framer, Row
from mdlm.diffusion.choices import canvases
from mdlm.diffusion.config import DecodeConfig, PaceConfig
from workflows.configs.objectives import Family
from workflows.data.dataset import Dataset
from workflows.models import sources
from workflows.models.loaded import LoadedModel, kept
from workflows.models.ref import ModelRef
from workflows.models.rows import RowT, usable
from workflows.store.fingerprints import Fingerprint
from workflows.store.location import Location
from workflows.terminal import listed

_MENDS = {
    "too_many_tokens": "lower --length, raise --max-tokens, or make shorter passages with --max-chars",
    "hint_too_long": "pass --no-hints, or make tasks with a lower --max-blank-chars",
}


@dataclass(frozen=True)
class MaskedRef(ModelRef):
    planner: Location | None = None
    family: ClassVar[Family] = "masked"
    backbone_type: ClassVar[type[Backbone]] = MaskedBackbone

    @classmethod
    def of(cls, backbone: Backbone, fingerprint: Fingerprint, chat: bool = False) -> Self:
        model = cls(backbone, fingerprint, longest_input(backbone.config()), chat)
        _ = model.framer  # refuses a tokenizer without a mask token
        return model

    @functools.cached_property
    def framer(self) -> Framer:
        return Framer(self.backbone.config(), self.tokenizer, self.chat)

    def described(self) -> dict[str, Any]:
        described = super().described()
        described["tokenizer"] |= {"chat": self.chat, "fingerprint": sources.vocabulary_fingerprint(self.tokenizer)}
        return described

    def after_prompt(self, key: str, prompt: str, choices: Sequence[str], chat: bool) -> list[Any]:
        return canvases(self.framer, key, prompt, choices, chat)

    def in_gap(self, key: str, before: str, choices: Sequence[str], after: str) -> list[Any]:
        blanks = ({"start": len(before), "end": len(before + each), "answer": each, "hint": each} for each in choices)
        rows = ({"id": key, "text": f"{before}{each['answer']}{after}", "blanks": [each]} for each in blanks)
        return [self.framer.canvas(row, hinted=False) for row in rows]

    def likelihoods(self, loaded: LoadedModel, questions: list[list[Any]], shares_little: bool = False) -> Any:
        return likelihood.of_choices(denoiser_of(loaded), self.framer.special.mask, questions)


def masked(model: ModelRef) -> MaskedRef:
    """For a model that was found as a masked one."""
    assert isinstance(model, MaskedRef)
    return model


@kept
def denoiser_of(model: LoadedModel) -> Denoiser:
    return Denoiser(model.module)


def unmaskable(
    rows: Iterable[RowT], framer: Framer, paces: Sequence[PaceConfig], most_tokens: int, drops: Counter[str]
) -> Iterator[RowT]:
    """Those that fit at every pace, so that all settings meet the same rows."""
    shapes = {(pace.length, pace.hints, _is_free(pace)): pace for pace in paces}.values()

    def longest(row: Row) -> int:
        return max(len(canvas_of(row, framer, pace, most_tokens)) for pace in shapes)

    blanks = (row for row in rows if row.get("task", BLANK) == BLANK)
    return usable(blanks, longest, most_tokens, drops)


def canvas_of(row: Row, framer: Framer, pace: PaceConfig, most_tokens: int) -> Canvas:
    """At a free length, it is the longest that the search may find."""
    size = length.cap(framer, row["prompt"], pace.length, most_tokens) if _is_free(pace) else pace.length
    return framer.canvas(row, size, pace.hints)


def check_paces(dataset: Dataset, split: str, paces: Iterable[PaceConfig]) -> None:
    dataset.parts(split)
    for pace in paces:
        if (pace.length or _is_free(pace)) and dataset.fills_in_place:
            given = "--free-length" if _is_free(pace) else "--length"
            raise UserError(f"{given} is for responses, and the rows of {dataset.folder} are filled in place")


def _is_free(pace: PaceConfig) -> bool:
    return isinstance(pace, DecodeConfig) and pace.free_length


def nothing_unmaskable(split: str, most_tokens: int, drops: Counter[str]) -> UserError:
    if not drops:
        return UserError(f"the {split} split has no blank tasks; make it from more text")
    mend = _MENDS.get(drops.most_common(1)[0][0], "use a model whose tokenizer can spell this text")
    return UserError(f"no {split} row suits this model in {most_tokens} tokens ({listed(drops)}); {mend}")
