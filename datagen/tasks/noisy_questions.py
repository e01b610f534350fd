"""Training questions with phrases left out, added and reworded, as in people's.

The rules word a fact in few ways, and a small model learns those ways. Under noise it learns the words that matter.
"""

import functools
import random
import re
from collections.abc import Iterable, Mapping
from typing import Any

from datagen import keyed
from datagen.answering.words import synonym_lines
from datagen.answers import holds
from datagen.personal.placeholders import has_placeholder

_FULL_NOISE_AT = 30  # of a passage's draws. Training takes them in order, and noise hinders it until facts are learned
_LONGEST_FILLER, _UNQUOTED = 6, 0.85
_KANA_QUESTION_WORDS = "どこ|いつ|いくら|いくつ|どの|どれ|どんな|どう|どちら"
_QUESTION_WORD = re.compile(f"何|なん|誰|だれ|どなた|{_KANA_QUESTION_WORDS}")
_BETWEEN_PHRASES = re.compile(f"(?<=[ぁ-ん、])(?=[^ぁ-ん、？。」])|(?={_KANA_QUESTION_WORDS})")
_KANA, _PARTICLE, _COPULA = re.compile("[ぁ-ん、]"), re.compile("[ぁ-ん、]+$"), re.compile("(ですか|か)?[？。]?$")
# To add or take away a negation, a bound, an amount or a table's cell would change the right answer.
_DECISIVE = re.compile(r"ない|な[くけ]|なかっ|ません|ず|いけ|ならな|禁|不可|除|限[りる]|超|未満|以[外上下]|[\d：:〇]")
_WORD = re.compile("[^ぁ-ん、？。]{2,}")
_CLOZE = re.compile("([^「]*)「(.*)〇〇(.*)」の〇〇は(.+?)(?:？|か。|ですか？)")
_PARTICLES = ("って", "って", "の", "は", "を", "で", "のときは", "したら、", "なんだけど、", "ですが、")
_COPULAS = (
    *("？", "ですか？", "でしょうか。", "だっけ？", "なの？", "でしたっけ？", "になりますか？"),
    *("か教えて。", "か教えてください。"),
)
_VERBS = (
    *("するの？", "しますか？", "するんだっけ？", "すればいい？", "すればいいですか？", "しなきゃいけないの？"),
    *("やればいいの？", "使えばいいですか？", "出せばよいでしょうか。", "入れればいい？"),
    *("ある？", "なっていますか？", "必要ですか？", "できますか？"),
)


class QuestionNoise:
    def __init__(self, strength: float, general_texts: Iterable[str]) -> None:
        """Phrases of the `general_texts` stand for all that people say around a question."""
        found = (each for text in general_texts if not text.isascii() for each in _phrases(text.rstrip("。？")))
        short = (each for each in found if len(each) <= _LONGEST_FILLER)
        self._fillers = [each for each in short if not _QUESTION_WORD.search(each) and not _DECISIVE.search(each)]
        self._strength = strength

    def __call__(self, row: Mapping[str, Any]) -> str:
        """A question row's prompt. It keeps its question word and decisive phrases, and never gains its answer."""
        draws, answer = keyed.generator("question noise", row["id"]), row["completion"]
        strength = self._strength * min(row["draw"] / _FULL_NOISE_AT, 1)
        # People put the question word in the gap, and a model would take the quotation's frame for a part of the fact.
        cloze = _CLOZE.fullmatch(row["prompt"])
        prompt = cloze.expand(r"\1\2\4\3？") if cloze and draws.random() < _UNQUOTED else row["prompt"]
        phrases = _phrases(prompt)
        if not strength or len(phrases) < 2:
            return prompt

        def chance(at_full_strength: float) -> bool:
            return draws.random() < at_full_strength * strength

        def changes(phrase: str, at_full_strength: float) -> bool:
            return chance(at_full_strength) and not _DECISIVE.search(phrase)

        at = next((at for at, each in enumerate(phrases) if _QUESTION_WORD.search(each)), len(phrases) - 1)
        before, asking, after, verb = phrases[:at], phrases[at], phrases[at + 1 : -1], phrases[at + 1 :][-1:]
        if changes(phrases[-1], 0.5):
            if verb:
                verb = [draws.choice(_VERBS)]
            elif _QUESTION_WORD.search(asking):
                asking = _COPULA.sub(draws.choice(_COPULAS), asking, count=1)
        if any(kept := [[each for each in side if not changes(each, 0.3)] for side in (before, after)]):
            before, after = kept
        if chance(0.4) and (topics := _unsaid(row)):
            before.insert(0, draws.choice(topics))
        before = [
            _listed_noun().sub(lambda noun: _synonym(noun[0], draws, changes(noun[0], 0.3)), each) for each in before
        ]
        if changes("".join(before), 0.3):
            draws.shuffle(before)
        before = [_PARTICLE.sub(draws.choice(_PARTICLES), each) if changes(each, 0.3) else each for each in before]
        for _ in range(chance(0.4) + chance(0.4)):
            before.insert(draws.randint(0, len(before)), draws.choice(self._fillers))
        noisy = "".join([*before, asking, *after, *verb])
        return prompt if holds(noisy, answer) else noisy


def _phrases(text: str) -> list[str]:
    """Each ends with its kana. No MeCab is needed, so that a machine without it can train."""
    return [each for each in _BETWEEN_PHRASES.split(text) if each]


def _unsaid(row: Mapping[str, Any]) -> list[str]:
    """The passage's phrases that are not in the question, and give away no part of the answer."""
    if any(row["text"].count(word) > 1 for word in _WORD.findall(row["prompt"])):
        return []  # of two like facts, as a fee at the counter and at an ATM, a phrase might name the other
    answer = set(row["completion"])
    found = (each for sentence in re.split("[。\n]", row["text"]) for each in _phrases(sentence))
    new = (each for each in found if each[:2] not in row["prompt"] and not _DECISIVE.search(each))
    return [each for each in new if answer.isdisjoint(_KANA.sub("", each)) and not has_placeholder(each)]


def _synonym(noun: str, draws: random.Random, is_wanted: bool) -> str:
    return draws.choice(_synonyms()[noun]) if is_wanted else noun


@functools.cache
def _synonyms() -> dict[str, list[str]]:
    """Of the nouns that can be found without parsing."""
    found: dict[str, list[str]] = {}
    for line in synonym_lines():
        for noun in (each for each in line if len(each) > 1 and not _KANA.search(each) and not each.isascii()):
            found.setdefault(noun, []).extend(each for each in line if each != noun)
    return found


@functools.cache
def _listed_noun() -> re.Pattern[str]:
    return re.compile("|".join(sorted(_synonyms(), key=len, reverse=True)))
