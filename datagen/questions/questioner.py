"""Questions and answers for a set of passages."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping

from datagen import keyed
from datagen.personal.placeholders import has_placeholder
from datagen.questions import forms
from datagen.questions.clashes import Clashes, folded
from datagen.questions.facts import Cue, Fact
from datagen.questions.reading import read
from datagen.questions.refusals import TWO_ANSWERS
from datagen.questions.setting import settings_of
from datagen.questions.tokens import tagger

Pair = tuple[str, str]  # a question and its answer

_TRIES_A_QUESTION = 6


class Questioner:
    """Reads all the passages first, so that it asks nothing which another of them answers otherwise."""

    def __init__(self, passages: Mapping[str, tuple[str, int, str]]) -> None:
        """Each passage is given by its id, as its text, the start of its body and its source."""
        tagger()  # a missing MeCab is refused whatever the passages are
        settings = dict(zip(passages, settings_of(list(passages.values())), strict=True))
        self._readings = {
            key: read(text[:start], text[start:], settings[key]) for key, (text, start, _) in passages.items()
        }
        self._clashes = Clashes(fact for each in self._readings.values() for fact in each.facts)

    def trained(self, key: str, count: int, seed: int) -> list[Pair]:
        """Up to `count` for each fact. Every fact has its first question before any has its second."""
        each_fact = []
        for number, (fact, cues) in enumerate(self._facts(key)):
            tried = itertools.islice(itertools.cycle(forms.TRAINED), len(forms.TRAINED) + count * _TRIES_A_QUESTION)
            found = _worded(fact, cues, tried, keyed.generator(seed, key, "question", number))
            each_fact.append(list(itertools.islice(found, count)))
        # Else the first draws of all passages would be about their first sentences.
        keyed.generator(seed, key, "facts").shuffle(each_fact)
        return list(dict.fromkeys(pair for turn in itertools.zip_longest(*each_fact) for pair in turn if pair))

    def held_back(self, key: str, seed: int) -> list[Pair]:
        pairs: list[Pair] = []
        for number, (fact, cues) in enumerate(self._facts(key)):
            draws = keyed.generator(seed, key, "held back", number)
            pairs += itertools.islice(_worded(fact, cues, draws.sample(forms.HELD_BACK, 2) * 3, draws), 1)
        return list(dict.fromkeys(pairs))

    def refusal(self, key: str) -> str:
        """Why a passage has no question."""
        facts, refusal = self._readings[key]
        return TWO_ANSWERS if facts and not any(map(self._clashes.clear_cues, facts)) else refusal

    def _facts(self, key: str) -> Iterator[tuple[Fact, list[Cue]]]:
        for fact in self._readings[key].facts:
            if cues := self._clashes.clear_cues(fact):
                yield fact, cues


def _worded(fact: Fact, cues: list[Cue], tried: Iterable[forms.Form], draws: random.Random) -> Iterator[Pair]:
    """Different questions that do not give the answer away. Short cues come more often."""
    answer = folded(fact.answer)
    seen: dict[str, dict[str, None]] = {}  # the questions that differ only in their last mark
    weights = list(itertools.accumulate(1 / (cue.length + 8) ** 3 for cue in cues))
    for form in tried:
        question = form(fact, draws.choices(cues, cum_weights=weights)[0], draws)
        if question and answer not in folded(question) and not has_placeholder(question):
            if (words := question.rstrip("？。")) not in seen:
                yield question, fact.answer
            seen.setdefault(words, {})[question] = None
    yield from ((question, fact.answer) for alike in seen.values() for question in [*alike][1:])
