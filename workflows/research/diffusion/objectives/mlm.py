"""`--objective mlm`: BERT's masked words, on whole passages."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.text import Unencodable
from mdlm.diffusion import noise
from mdlm.diffusion.canvas import Framer, Row
from workflows.research.diffusion.model import masked
from workflows.research.diffusion.objectives.denoising import DiffusionSetup, canvas_at, stored
from workflows.train.setup import Collator, Encoder
from workflows.train.tokens import TokenCache


class MlmSetup(DiffusionSetup):
    one_row_a_passage = True

    def encoder(self) -> Encoder:
        framer = masked(self.base).framer
        if self.config.next_sentence:
            return functools.partial(_two_halves, framer)
        return lambda row: stored(framer.passage(row["id"], row["text"]))

    def collator(self, rows: TokenCache) -> Collator:
        framer, limit = masked(self.base).framer, self.token_limit
        words = np.setdiff1d(np.arange(len(framer.tokenizer)), [*framer.controls])
        if self.config.next_sentence and len(rows) < 2:
            raise UserError("--next-sentence needs two or more passages of two sentences; add text")

        def example(at: int, draws: np.random.Generator) -> noise.Noised:
            canvas, is_next = canvas_at(rows, at), bool(draws.integers(2)) if self.config.next_sentence else None
            if is_next is False:
                other = (at + int(draws.integers(1, len(rows)))) % len(rows)
                canvas = noise.splice(
                    canvas, rows.prompt_length(at), canvas_at(rows, other), rows.prompt_length(other), limit
                )
            return replace(noise.corrupt(canvas, framer.special.mask, words, draws), is_next=is_next)

        def draw(step: int, indexes: Sequence[int]) -> list[noise.Noised]:
            draws = keyed.numbers(self.config.seed, "noise", step)
            return [example(at, draws) for at in indexes]

        return draw


def _two_halves(framer: Framer, row: Row) -> dict[str, Any]:
    if len(starts := row["sentence_starts"]) < 2:
        raise Unencodable("one_sentence")
    first, second = row["text"][: (middle := starts[len(starts) // 2])], row["text"][middle:]
    return stored(framer.passage(row["id"], first, second)) | {"prompt_length": len(framer.passage("", first))}
