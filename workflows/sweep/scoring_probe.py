"""For a dry run: how long a model's scoring takes, from timing each evaluator on a few of its rows.

Most evaluators only read, in a time that follows the size of their rows. A reply is written token by token in a batch,
and a few rows would say little of that. So its prompt and its tokens are timed apart.
"""

import functools
import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from datagen.answers import longest_reply
from datagen.tasks.names import BLANK, CONTINUATION, QUESTION
from mdlm.causal.generation import replies_to
from workflows.evaluate.evaluator import Evaluator, Row
from workflows.evaluate.free import FreeEvaluator
from workflows.evaluate.held_out import HeldOutEvaluator
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.train import probe

T = TypeVar("T")
_SECONDS = 1.5  # that a timed call should reach
_ALL_SECONDS = 12  # after which the smaller evaluators take the rate of the last
_TOKENS_WRITTEN = 6
_BATCH = {"cpu": 16, "cuda": 64}  # rows, about as many as write together


class _Reply(NamedTuple):
    prompt: Sequence[int]
    task: str
    taught: float  # tokens from a model that trained on such rows
    untaught: float  # and from any other, which goes on until it is stopped


class ScoringTimes:
    def __init__(self, model: LoadedModel, evaluators: Sequence[Evaluator]) -> None:
        self._reading: dict[str, float] = {}
        rate, start = 0.0, probe.clock()
        for each in sorted(evaluators, key=lambda each: -_size(_rows(each))):
            if each.parts and not isinstance(each, FreeEvaluator):
                if probe.clock() - start < _ALL_SECONDS:
                    rate = _rate(functools.partial(_read, model, each), each.parts[0], _size)
                self._reading[each.name] = rate * _size(_rows(each))
        self._replies = {each.name: [_replies(model.ref, each, part) for part in each.parts] for each in evaluators}
        self._batch = _BATCH[model.module.device.type]
        self._a_prompt_token = self._a_step = self._a_token = 0.0
        if most := max((part for parts in self._replies.values() for part in parts), key=len, default=None):
            self._time_writing(model, [each.prompt for each in most])

    def seconds(self, evaluator: Evaluator, taught: Collection[str]) -> float:
        """For a model that has been trained on these tasks."""
        seconds = self._reading.get(evaluator.name, 0)
        for part in self._replies[evaluator.name]:
            lengths = [each.taught if each.task in taught else each.untaught for each in part]
            steps = sum(max(lengths[at : at + self._batch]) for at in range(0, len(lengths), self._batch))
            seconds += self._a_prompt_token * sum(len(each.prompt) for each in part)
            seconds += self._a_step * steps + self._a_token * sum(lengths)
        return seconds

    def _time_writing(self, model: LoadedModel, prompts: list[Sequence[int]]) -> None:
        def write(some: Sequence[Sequence[int]], tokens: int = 1) -> int:
            replies = replies_to(model.module, model.ref.renderer, some, [tokens] * len(some))
            return max(each.tokens for each in replies)

        def step(rows: int) -> float:
            # They differ only at their ends, so that reading them takes next to no time.
            alike = [[*prompts[0][:-1], at + 1, prompts[0][-1]] for at in range(rows)]
            reading, _ = _timed(lambda: write(alike))
            both, tokens = _timed(lambda: write(alike, _TOKENS_WRITTEN))
            return max(both - reading, 0) / max(tokens - 1, 1)

        few, many = step(2), step(self._batch)
        self._a_token = max(many - few, 0) / (self._batch - 2)
        self._a_step = many - self._batch * self._a_token
        self._a_prompt_token = _rate(write, prompts, lambda some: sum(map(len, some)), self._batch // 2)


def _rate(work: Callable[[list[T]], object], rows: list[T], size: Callable[[list[T]], int], count: int = 1) -> float:
    """Seconds for a unit of size, on more and more rows until the time tells."""
    while True:
        seconds, _ = _timed(functools.partial(work, rows[:count]))
        # One row alone bears all that a call costs in any case.
        if seconds >= _SECONDS * (3 if count == 1 else 1) or count >= len(rows):
            return seconds / size(rows[:count])
        count = max(math.ceil(count * min(2 * _SECONDS / seconds, 4)), 4)


def _timed(work: Callable[[], T]) -> tuple[float, T]:
    start, result = probe.clock(), work()
    return max(probe.clock() - start, 1e-6), result


def _read(model: LoadedModel, evaluator: Evaluator, rows: list[Row]) -> None:
    if isinstance(evaluator, HeldOutEvaluator):
        rows = [row | {"task": CONTINUATION} for row in rows]  # which has a loss, and no reply
    evaluator.score(model, rows, ["probe"])


def _replies(model: ModelRef, evaluator: Evaluator, rows: list[Row]) -> list[_Reply]:
    def tokens(text: str) -> int:
        return len(model.tokenizer(text, add_special_tokens=False)["input_ids"])

    replies = []
    for row in rows:
        if isinstance(evaluator, FreeEvaluator):
            most = longest_reply(row["answers"], row["prompt"]) * tokens(row["prompt"]) / len(row["prompt"])
            taught = tokens(row["answers"][0]) + 1 if row["answers"] else most
            replies.append(_Reply(model.renderer.prompt_ids(row["prompt"]), QUESTION, taught, most))
        elif isinstance(evaluator, HeldOutEvaluator) and row["task"] == BLANK:
            right = tokens(row["completion"]) + 1
            replies.append(_Reply(model.renderer.prompt_ids(row["prompt"]), BLANK, right, 1.5 * right + 8))
    return replies


def _rows(evaluator: Evaluator) -> list[Row]:
    return [row for part in evaluator.parts for row in part]


def _size(rows: list[Row]) -> int:
    return sum(len(str(row)) for row in rows)
