"""The terms of a long sentence that no other question asks for, each as a gap in a quotation of the words around it.

The rules misread long sentences, and so pass over much of them. A quotation needs no parse, and says nothing untrue.
"""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from datagen.personal.placeholders import has_placeholder
from datagen.questions.answers import unquoted
from datagen.questions.clashes import folded
from datagen.questions.facts import DESCRIPTION_CHARS
from datagen.questions.lexicon import LIGHT_NOUN, POINTER, TOO_GENERAL
from datagen.questions.phrases import JOINS_NOUNS
from datagen.questions.question_words import for_noun
from datagen.questions.setting import Setting
from datagen.questions.tokens import AMOUNT, Token, tokens_of

_LONG_SENTENCE = 30
_SHORTEST_TERM, _LONGEST_TERM = 3, 20
_REACH = 26  # characters of the quotation on each side of the gap
_FEWEST_QUOTED = 12
_GAP, _LIKE_A_GAP = "〇〇", re.compile("[〇○◯]{2}")
_ENDINGS = ("？", "か。", "ですか？")
_MAKES_A_PREDICATE, _HIRAGANA = re.compile("[しすさ的]|でき"), re.compile("[ぁ-ん]+")
_NOUN = ("名詞", "接頭辞", "接尾辞,名詞的")
_OPENS_A_PHRASE = ("名詞", "接頭辞", "副詞", "連体詞", "形容詞,一般", "形状詞,一般")


class Cloze(NamedTuple):
    answer: str
    word: str  # that asks for it
    lefts: tuple[str, ...]  # what a quotation may have before the gap, the shortest first
    rights: tuple[str, ...]
    subject: str

    @property
    def place(self) -> tuple[str, str]:
        """What all of its quotations have."""
        return self.lefts[0], self.rights[0]

    def questions(self, draws: random.Random) -> list[str]:
        quoted = [(left, right) for left in self.lefts for right in self.rights]
        found = []
        for left, right in draws.sample(quoted, len(quoted)):
            is_named = not self.subject or self.subject in left + right or folded(self.answer) in folded(self.subject)
            about = "" if is_named else f"{self.subject}で、"
            question = f"{about}「{left}{_GAP}{right}」の{_GAP}は{self.word}{draws.choice(_ENDINGS)}"
            if len(left + right) >= _FEWEST_QUOTED and _is_whole(question, self.answer):
                found.append(question)
        return found


def clozes_of(sentences: Iterable[str], setting: Setting, has_facts: bool) -> Iterator[Cloze]:
    """A passage without facts has nothing better, so its short sentences serve too."""
    if setting.is_an_answer:
        return
    shortest = _LONG_SENTENCE if has_facts else 0
    for sentence in sentences:
        if len(sentence) >= shortest and not _LIKE_A_GAP.search(sentence):
            yield from _clozes(sentence, setting.subject.name if setting.subject else "")


def ambiguous_places(clozes: Iterable[Cloze]) -> set[tuple[str, str]]:
    answers = defaultdict(set)
    for each in clozes:
        answers[each.place].add(folded(each.answer))
    return {place for place, own in answers.items() if len(own) > 1}


def unasked(clozes: Iterable[Cloze], answers: Iterable[str]) -> Iterator[Cloze]:
    asked = [each for each in answers if 1 < len(each) < DESCRIPTION_CHARS]
    return (gap for gap in clozes if not any(gap.answer in each or each in gap.answer for each in asked))


def _clozes(sentence: str, subject: str) -> Iterator[Cloze]:
    tokens = tokens_of(sentence)
    edges = [0, *(each.start for last, each in itertools.pairwise(tokens) if _is_an_edge(last, each)), len(sentence)]
    for term in _terms(tokens):
        start, end = term[0].start, term[-1].end
        if _MAKES_A_PREDICATE.match(sentence, end):
            continue
        lefts = [sentence[at:start] for at in reversed(edges) if 0 < start - at <= _REACH]
        rights = [sentence[end:at].rstrip("、， ") for at in edges if 0 < at - end <= _REACH]
        rights = [each for each in rights[1:] if not each.endswith(("の", "と", "や"))] or rights[:1]
        word = for_noun(term, sentence[end : end + 1]).words[0]
        yield Cloze(unquoted(sentence[start:end]), word, tuple(lefts or [""]), tuple(rights or [""]), subject)


def _is_an_edge(last: Token, token: Token) -> bool:
    """A phrase begins there, which can do without the one before it."""
    is_inside = last.is_a(*_NOUN, "連体詞", "補助記号,括弧開") or LIGHT_NOUN.fullmatch(token.text)
    return token.is_a(*_OPENS_A_PHRASE) and not is_inside and last.text not in "-－‐/／.．:："


def _terms(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Amounts, and the runs of nouns between them."""

    def kind(token: Token) -> tuple[bool, bool]:
        return token.is_a(*_NOUN) and not JOINS_NOUNS.match(f"{token.text}に"), token.tag == AMOUNT

    for (is_a_noun, is_an_amount), group in itertools.groupby(tokens, kind):
        run = list(group)
        name = "".join(each.text for each in run)
        is_telling = len(name) >= _SHORTEST_TERM or is_an_amount or (run[0].is_a("名詞,固有名詞") and len(name) > 1)
        is_vague = LIGHT_NOUN.fullmatch(name) or TOO_GENERAL.fullmatch(name) or _HIRAGANA.fullmatch(name)
        is_cut = run[0].is_a("接尾辞") or run[-1].is_a("接頭辞")
        if is_a_noun and is_telling and not (is_vague or is_cut) and len(name) <= _LONGEST_TERM and _is_whole(name):
            yield run


def _is_whole(text: str, answer: str = "") -> bool:
    gives_it_away = answer and folded(answer) in folded(text)
    is_open = any(text.count(left) != text.count(right) for left, right in ("「」", "『』"))
    return not (gives_it_away or is_open or POINTER.search(text) or has_placeholder(text))
