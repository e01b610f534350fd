"""For each objective: how a row becomes tokens, which module learns, and how stored rows become a step's examples."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from datagen import keyed
from datagen.corpus.sentences import split_sentences
from datagen.errors import UserError
from mdlm.backbones.text import Unencodable
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example, Renderer
from mdlm.diffusion import noise
from mdlm.diffusion.canvas import Canvas, Framer, Row
from mdlm.diffusion.loss import DenoisingLoss
from mdlm.diffusion.schedule import SCHEDULES
from mdlm.training.config import MixtureConfig
from mdlm.training.loop import Objective
from workflows.configs import SweepCommand, TrainCommand, names_of, objective_defaults, refuse_changed
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.models import coconut as coconut_models
from workflows.models import masked as masked_models
from workflows.models import ref as models
from workflows.train import tracking
from workflows.train.objectives.base import Drawer, Encoder, Lesson
from workflows.train.objectives.coconut import Thoughts
from workflows.train.objectives.planner import Planning
from workflows.train.tokens import EncodedRows


class Completions(Lesson):
    def encoder(self) -> Encoder:
        renderer = Renderer(self.base.backbone.tokenizer())
        return lambda row: vars(renderer.example(row["prompt"], row["completion"]))

    def drawer(self, rows: EncodedRows) -> Drawer:
        return lambda _, indexes: [Example(rows.value("input_ids", at), rows.prompt_length(at)) for at in indexes]

    def objective(self, device: torch.device) -> Objective:
        return CompletionLoss(self._model(device), self._pack_tokens(device))


class Diffusion(Lesson):
    def encoder(self) -> Encoder:
        framer = self.base.framer()
        return lambda row: _stored(framer.training_canvas(row, self.config.pad_to))

    def drawer(self, rows: EncodedRows) -> Drawer:
        mask, schedule = self.base.framer().special.mask, SCHEDULES[self.config.schedule]

        def draw(step: int, indexes: Sequence[int]) -> list[noise.Noised]:
            draws = keyed.numbers(self.config.seed, "noise", step)
            return [noise.diffuse(_canvas(rows, at), mask, schedule, draws) for at in indexes]

        return draw

    def objective(self, device: torch.device) -> Objective:
        return DenoisingLoss(self._model(device), self._pack_tokens(device), self.config.next_sentence)


class MaskedWords(Diffusion):
    one_row_a_passage = True

    def encoder(self) -> Encoder:
        framer = self.base.framer()
        if self.config.next_sentence:
            return functools.partial(_two_halves, framer)
        return lambda row: _stored(framer.passage(row["id"], row["text"]))

    def drawer(self, rows: EncodedRows) -> Drawer:
        framer, limit = self.base.framer(), self.token_limit
        words = np.setdiff1d(np.arange(len(framer.tokenizer)), [*framer.controls])
        if self.config.next_sentence and len(rows) < 2:
            raise UserError("--next-sentence needs two or more passages of two sentences; add text")

        def example(at: int, draws: np.random.Generator) -> noise.Noised:
            canvas, is_next = _canvas(rows, at), bool(draws.integers(2)) if self.config.next_sentence else None
            if is_next is False:
                other = (at + int(draws.integers(1, len(rows)))) % len(rows)
                canvas = noise.splice(
                    canvas, rows.prompt_length(at), _canvas(rows, other), rows.prompt_length(other), limit
                )
            return replace(noise.corrupt(canvas, framer.special.mask, words, draws), is_next=is_next)

        def draw(step: int, indexes: Sequence[int]) -> list[noise.Noised]:
            draws = keyed.numbers(self.config.seed, "noise", step)
            return [example(at, draws) for at in indexes]

        return draw


def of(config: TrainCommand, dataset: Dataset, base: models.Found | None = None) -> Lesson:
    tracking.require(config.trackers)
    if config.objective == "planner":
        return Planning.of(config, dataset)
    if dataset.kind == "problems" and config.objective == "mlm":
        raise UserError(f"--objective mlm learns from passages, and {dataset.folder} holds problems; use diffusion")
    if dataset.kind == "problems":
        why = f"mixes blanks with continuations, and {dataset.folder} holds problems"
        refuse_changed(config, ("m", *names_of(MixtureConfig)), why, objective_defaults("train", config.objective))
    if config.pad_to and dataset.fills_in_place and config.m == 1 and config.m_end in (None, 1):
        raise UserError(f"--pad-to is for responses, and the rows of {dataset.folder} are filled in place")
    if config.objective == "coconut":
        return Thoughts.of(config, dataset, base)
    if config.objective == "sft":
        return Completions(config, base or models.find_base(config))
    base = base or masked_models.to_train(config, dataset, config.chat_template)
    return (Diffusion if config.objective == "diffusion" else MaskedWords)(config, base)


def dataset_of(config: TrainCommand | SweepCommand) -> Dataset | None:
    return Dataset(config.data, ["rankings"] if config.objective == "planner" else TRAINABLE) if config.data else None


def model_inputs(config: TrainCommand) -> dict[str, str]:
    """The fingerprints of what training starts from. They need no dataset."""
    if config.objective == "planner":
        adapter = models.find_adapter(config.adapter) if config.adapter else None
        return masked_models.fingerprints(masked_models.find(config, chat=False), adapter)
    return {"the model": (coconut_models if config.objective in ("sft", "coconut") else masked_models).identity(config)}


def _stored(canvas: Canvas) -> dict[str, Any]:
    return {"input_ids": canvas.input_ids, "slots": canvas.slots}


def _canvas(rows: EncodedRows, at: int) -> Canvas:
    return Canvas("", rows.value("input_ids", at), rows.value("slots", at))


def _two_halves(framer: Framer, row: Row) -> dict[str, Any]:
    sentences = split_sentences(row["text"])
    if len(sentences) < 2:
        raise Unencodable("one_sentence")
    first, second = "".join(sentences[: len(sentences) // 2]), "".join(sentences[len(sentences) // 2 :])
    return _stored(framer.passage(row["id"], first, second)) | {"prompt_length": len(framer.passage("", first))}
