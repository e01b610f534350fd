"""`--objective sft`: a causal model learns each row's completion. Its `--method` decides what the rows are."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from datagen import keyed
from datagen.tasks import in_view, methods
from datagen.tasks.names import QUESTION, TEXT
from datagen.tasks.noisy_questions import QuestionNoise
from mdlm.backbones.text import Unencodable
from mdlm.causal.loss import PACK_TOKENS, CompletionLoss
from mdlm.causal.passage_loss import PassageLoss, Question
from mdlm.causal.rendering import Example
from mdlm.notes import note, told_to
from mdlm.training.loop import Objective
from mdlm.training.mix import REPLAY
from mdlm.training.muon import Muon
from mdlm.training.state import TrainState
from mdlm.training.whitening import whiten
from workflows import recipes
from workflows.train import fitting
from workflows.train.setup import Collator, Encoder, TrainingSetup
from workflows.train.tokens import Row, TokenCache

_WHITENING_TOKENS = 2500


class SftSetup(TrainingSetup):
    @property
    def cache_key(self) -> str:
        config, replayed = self.config, self.replay_rows()
        return keyed.digest(super().cache_key, config.method, bool(config.text_share), config.question_noise, *replayed)

    def rows(self, passages: Sequence[Row], tasks: Sequence[Row]) -> list[Row]:
        texts = methods.texts(passages, tasks) if self.config.text_share else ()
        return [*methods.METHODS[self.config.method].rows(passages, tasks), *texts]

    def replay_rows(self) -> list[Row]:
        rows = recipes.replay_rows() if self.config.mixture.weights.get(REPLAY) else []
        return [row | {"id": keyed.digest(row), "task": REPLAY, "passage_id": "", "rank": ""} for row in rows]

    def encoder(self) -> Encoder:
        renderer, noisy = self.base.renderer, None
        if strength := self.config.question_noise:
            noisy = QuestionNoise(strength, (row.get("text") or row["prompt"] for row in recipes.replay_rows()))

        def encode(row: Mapping[str, Any]) -> dict[str, Any]:
            if row.get("task") == TEXT or "prompt" not in row:
                return vars(renderer.plain(row["text"]))
            if noisy and row.get("task") == QUESTION:
                row = {**row, "prompt": noisy(row)}
            return vars(renderer.example(in_view.trained_prompt(row), row["completion"]))

        return encode

    def example(self, input_ids: Sequence[int], prompt_length: int) -> Example:
        latest = max(self.base.renderer.template_opening, 1) if self.config.prompt_loss else prompt_length
        return Example(input_ids, min(prompt_length, latest))

    def collator(self, rows: TokenCache) -> Collator:
        opening = self.base.renderer.template_opening

        def example_at(at: int) -> Example:
            keys, example = rows.keys, self.example(rows.value("input_ids", at), rows.prompt_length(at))
            if not self.config.passage_loss or keys.tasks[keys.task[at]] != QUESTION:
                return example
            places = range(min(opening + 2, rows.prompt_length(at) - 1), rows.prompt_length(at))  # from its first word
            return Question(example.input_ids, example.prompt_length, places, int(keys.passage[at]))

        return lambda _, indexes: list(map(example_at, indexes))

    def objective(self, device: torch.device) -> Objective:
        fit, config = fitting.on_this_worker(self.config, self.base, device), self.config
        model = replace(self, config=replace(config, gradient_checkpointing=fit.recomputes))._model(device)
        # A model that is to be sharded is still on the CPU, and would take the CPU's packs.
        given = model, config.pack_tokens, fit.pack_tokens, device
        loss = PassageLoss(config.passage_loss, *given) if config.passage_loss else CompletionLoss(*given)
        note(f"the {fit.device.name} takes {fit._replace(pack_tokens=loss.pack_tokens)}")
        if not fit.fits:
            note(fit.shortfall())
        return loss

    def start(self, objective: Any, batches: Iterable[Sequence[Example]]) -> TrainState:
        state = super().start(objective, batches)
        objective.anchor([*self._encoded(row for row in self.replay_rows() if "text" in row)])
        if isinstance(state.optimizer, Muon):
            with torch.no_grad(), told_to(lambda _: None):  # packs of a fixed size, which no device changes
                loss = CompletionLoss(objective.model, PACK_TOKENS["cpu"])
            samples = map(_sample, (itertools.chain.from_iterable(batches), self._english()))
            passes = ([[each[at] for at in group] for group in loss.packs(each)] for each in samples)
            state.optimizer.whiteners = whiten(loss, *passes)
        return state

    def _english(self) -> Iterator[Example]:
        """Of all that a model knows, the furthest from what it trains on."""
        return self._encoded(row for row in recipes.replay_rows() if "".join(row.values()).isascii())

    def _encoded(self, rows: Iterable[Row]) -> Iterator[Example]:
        encode, limit = self.encoder(), self.token_limit
        for row in rows:
            with contextlib.suppress(Unencodable):
                if len(example := Example(**encode(row))) <= limit:
                    yield example


def _sample(examples: Iterable[Example]) -> list[Example]:
    taken: list[Example] = []
    for example in examples:
        taken.append(example)
        if sum(map(len, taken)) >= _WHITENING_TOKENS:
            break
    return taken
