"""Questions and answers for a set of passages."""

import itertools
import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from datagen import keyed
from datagen.personal.placeholders import has_placeholder
from datagen.questions import cloze, forms
from datagen.questions.attributes import brief_of
from datagen.questions.clashes import Clashes, folded
from datagen.questions.facts import Cue, Fact
from datagen.questions.paraphrases import varied
from datagen.questions.reading import read
from datagen.questions.refusals import TWO_ANSWERS
from datagen.questions.setting import settings_of
from datagen.questions.tokens import tagger

Pair = tuple[str, str]  # a question and its answer
Worded = tuple[str, Cue]  # a question, and the cue that it was made from

_TRIES_A_QUESTION = 9
_CANDIDATES_A_QUESTION = 2
_OF_A_CLOZE = 0.5  # the share of a fact's questions that it gets, since they differ less
_SLACK = 11  # characters by which a question may be longer than the shortest of its fact, and still come early
_GIST = re.compile("いくら|いつ|どこ|ど[れの]くらい|ば|もらえ|[^ぁ-ん、？。]")


class Questioner:
    """Reads all the passages first, so that it asks nothing which another of them answers otherwise."""

    def __init__(self, passages: Mapping[str, tuple[str, int, str]]) -> None:
        """Each passage is given by its id, as its text, the start of its body and its source."""
        tagger()  # a missing MeCab is refused whatever the passages are
        settings = dict(zip(passages, settings_of(list(passages.values())), strict=True))
        self._readings = {
            key: read(text[:start], text[start:], settings[key]) for key, (text, start, _) in passages.items()
        }
        self._texts = {key: text for key, (text, *_) in passages.items()}
        facts = [fact for each in self._readings.values() for fact in each.facts]
        briefs = (brief_of(fact, self._texts[key]) for key, each in self._readings.items() for fact in each.facts)
        self._clashes, self._brief_clashes = Clashes(facts), Clashes([*facts, *filter(None, briefs)])
        self._ambiguous = cloze.ambiguous_places(each for own in self._readings.values() for each in own.clozes)

    def trained(self, key: str, count: int, seed: int) -> list[Pair]:
        """Up to `count` for each fact. Every fact has its first question before any has its second."""
        each_fact = []
        for number, (fact, cues) in enumerate(self._facts(key)):
            tried = itertools.islice(itertools.cycle(forms.TRAINED), (count + 4) * _TRIES_A_QUESTION)
            draws = keyed.generator(seed, key, "question", number)
            full, brief = _worded(fact, cues, tried, draws), self._briefly(key, fact, count, draws)
            mixed = itertools.chain.from_iterable(itertools.zip_longest(full, brief, full, full))
            found = itertools.islice(filter(None, mixed), _CANDIDATES_A_QUESTION * count + 4)
            each_fact.append([(question, fact.answer) for question in _most_different(found, count)])
        answers = [answer for pairs in each_fact for _, answer in pairs[:1]]
        for number, gap in enumerate(cloze.unasked(self._readings[key].clozes, answers)):
            if gap.place not in self._ambiguous:
                quoted = gap.questions(keyed.generator(seed, key, "cloze", number))
                each_fact.append([(question, gap.answer) for question in quoted[: math.ceil(count * _OF_A_CLOZE)]])
        # Else the first draws of all passages would be about their first sentences.
        keyed.generator(seed, key, "facts").shuffle(each_fact)
        return list(dict.fromkeys(pair for turn in itertools.zip_longest(*each_fact) for pair in turn if pair))

    def held_back(self, key: str, seed: int) -> list[Pair]:
        pairs: list[Pair] = []
        for number, (fact, cues) in enumerate(self._facts(key)):
            draws = keyed.generator(seed, key, "held back", number)
            found = _worded(fact, cues, draws.sample(forms.HELD_BACK, 2) * 3, draws)
            pairs += [(question, fact.answer) for question, _ in itertools.islice(found, 1)]
        return list(dict.fromkeys(pairs))

    def refusal(self, key: str) -> str:
        """Why a passage has no question."""
        facts, refusal, _ = self._readings[key]
        return TWO_ANSWERS if facts and not any(map(self._clashes.clear_cues, facts)) else refusal

    def _briefly(self, key: str, fact: Fact, count: int, draws: random.Random) -> Iterator[Worded]:
        brief = brief_of(fact, self._texts[key])
        if brief and (cues := [cue for cue in self._brief_clashes.clear_cues(brief) if not cue.fallback]):
            yield from _worded(brief, cues, itertools.islice(itertools.cycle(forms.BRIEF), count // 2), draws)

    def _facts(self, key: str) -> Iterator[tuple[Fact, list[Cue]]]:
        for fact in self._readings[key].facts:
            if cues := self._clashes.clear_cues(fact):
                yield fact, cues


def _worded(fact: Fact, cues: list[Cue], tried: Iterable[forms.Form], draws: random.Random) -> Iterator[Worded]:
    """Questions that do not give the answer away. Every cue has a turn, and then short ones come more often."""
    answer = folded(fact.answer)
    weights = list(itertools.accumulate(1 / (cue.length + 8) ** 4 for cue in cues))
    unused = cues[::-1]
    for at, form in enumerate(tried):
        is_due = unused and at % 2 and form not in forms.HELD_BACK
        cue = unused[-1] if is_due else draws.choices(cues, cum_weights=weights)[0]
        question = form(*((fact, cue) if form in forms.HELD_BACK else varied(fact, cue, draws)), draws)
        if question and answer not in folded(question) and not has_placeholder(question):
            unused = [each for each in unused if each is not cue]
            yield question, cue


def _most_different(questions: Iterable[Worded], count: int) -> list[str]:
    """The cues take turns, so that the questions differ in their terms. Those that only end otherwise come last."""
    distinct = dict(questions)
    longest = min(map(len, distinct), default=0) + _SLACK
    seen: Counter[str | frozenset[str]] = Counter()
    ranks = {}
    for question, cue in distinct.items():
        gist, words, terms = "".join(_GIST.findall(question)), question.rstrip("？。") + "。", cue.terms
        turn = seen[terms] + 3 * seen[gist] + 2 * (len(question) > longest)
        ranks[question] = seen[words], turn, len(question)
        seen.update((gist, words, terms))
    return sorted(distinct, key=ranks.__getitem__)[:count]
