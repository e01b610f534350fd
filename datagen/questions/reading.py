"""The facts of a passage, sentence by sentence and row by row."""

import re
from typing import NamedTuple

from datagen.corpus.sentences import split_sentences
from datagen.personal.placeholders import has_placeholder
from datagen.questions.clauses import is_topic
from datagen.questions.cues import Needs
from datagen.questions.facts import Fact, Subject
from datagen.questions.gaps import is_specific
from datagen.questions.lexicon import POINTER
from datagen.questions.phrases import Phrase, Role, parse
from datagen.questions.prose import facts_of_sentence
from datagen.questions.setting import Setting, setting_of, without_asides
from datagen.questions.tables import facts_of_rows, row_of
from datagen.questions.tokens import AMOUNT

_LONGEST_SENTENCE, _LONGEST_IN_LAW = 200, 110
_MARK = re.compile(r"^(?:[0-9０-９]+[.．)）\s]|[・●○■□◆※*-]|[①-⑳]|【[^】]*】|ただし、)\s*")
_LEGAL_ITEM = re.compile(r"(?:[一二三四五六七八九十の]+|[イロハニホヘト])\s")
_OLD_SPELLING = re.compile("(?<=[あなよも行失従伴扱払負わか至])つ(?=て|た(?!め))")  # statutes write 行つた
_ASKS = re.compile("(?:[？?]|か[。．]?)$")
_ITS = re.compile("^([^、，を]*?)(?:その(?![後他際場結中間上たうまよ])|これ(?=[をはに]))")
_NEVER = 1000  # characters of terms, so a question always names its subject


class Reading(NamedTuple):
    facts: list[Fact]
    refusal: str  # the reason to count, should the passage get no question


def read(text: str, body_start: int) -> Reading:
    setting = setting_of(text, body_start)
    if setting.refusal:
        return Reading([], setting.refusal)
    facts: list[Fact] = []
    rows, sentences = [], []
    for line in text[body_start:].splitlines():
        if not (setting.is_legal or setting.is_clinical) and (row := row_of(line)):
            rows.append(row)
        elif not (setting.is_legal and _LEGAL_ITEM.match(line)):
            sentences += split_sentences(line)
    opening: list[Phrase] = []
    refusals = []
    for number, written in enumerate(sentences):
        sentence = _tidied(written)
        if len(sentence) > (_LONGEST_IN_LAW if setting.is_legal else _LONGEST_SENTENCE):
            refusals.append("question_would_be_too_long")
            continue
        if _ASKS.search(written.strip()) or (
            setting.is_legal and (number and written.startswith(("ただし", "この場合")))
        ):
            continue
        if number == 1 and not setting.is_legal:
            sentence = _resolved(sentence, opening)
        phrases = parse(sentence)
        opening = opening if number else phrases
        if phrases:
            needs = _needs(setting, opening if number else [], number)
            facts += facts_of_sentence(sentence, phrases, needs, setting.is_clinical and not setting.subject)
        if POINTER.search(sentence):
            refusals.append("question_would_refer_elsewhere")
    facts += facts_of_rows(rows, setting)
    if setting.is_clinical and not setting.subject:
        refusals = ["question_has_no_subject"]
    usable = [each for each in facts if not has_placeholder(each.answer)]
    return Reading(usable, refusals[0] if refusals else "nothing_to_ask")


def _tidied(sentence: str) -> str:
    return _OLD_SPELLING.sub("っ", without_asides(_MARK.sub("", sentence.strip()))).strip().rstrip("。．.！!")


def _resolved(sentence: str, opening: list[Phrase]) -> str:
    """A passage's second sentence, with the topic of its first in place of これ or その."""
    topic = next(filter(is_topic, opening), None)
    if not topic or topic.children or not is_specific(topic):
        return sentence
    return _ITS.sub(lambda match: match[1] + topic.name + ("の" if match[0].endswith("その") else ""), sentence)


def _needs(setting: Setting, opening: list[Phrase], number: int) -> Needs:
    if setting.is_legal:
        return Needs((setting.subject,) if setting.subject else (), None, _NEVER, True)
    if setting.is_clinical:
        return Needs((setting.subject,), None, _NEVER, False) if setting.subject else Needs((), None, 12, False)
    if setting.subject:
        return Needs((setting.subject,), setting.title, 12 if number and setting.is_section else 8, False)
    return Needs(_key_terms(opening)[: 2 if number == 1 else 1], None, 12 if number else 3, False)


def _key_terms(opening: list[Phrase]) -> tuple[Subject, ...]:
    """What a passage without a heading is about: its first sentence's topic, and then that sentence's first terms."""
    usable = [
        each
        for each in opening
        if each.role is not Role.ADVERB
        and is_specific(each)
        and not each.is_circumstance
        and not POINTER.search(each.name)
        and all(word.tag != AMOUNT for word in each.noun)
    ]
    usable.sort(key=lambda each: not is_topic(each))
    return tuple(Subject(each.name) for each in usable[:2])
