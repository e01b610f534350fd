"""What a passage without a heading is about."""

import re

from datagen.questions.clauses import is_specific, is_topic, terms_of
from datagen.questions.facts import Subject
from datagen.questions.lexicon import BODY, LIGHT_NOUN, POINTER, SPOT, TOO_GENERAL
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import for_noun
from datagen.questions.tokens import AMOUNT

_LONGEST = 12
_QUALITY = re.compile("(?:済み|原産|用|全体|向け|明け)$")  # 貸出用の車いす is about 車いす


def key_terms(opening: list[Phrase]) -> tuple[Subject, ...]:
    """The terms of its first sentence, best first: the one in its topic, and then things before people and places."""
    topic = next(filter(is_topic, opening), None)
    of_the_topic = topic.subtree() if topic else []
    terms = [each for each in opening if _is_a_term(each)]
    names = [each.name for each in terms if each in of_the_topic][:2]
    whole = "".join(each.name + each.particle for each in of_the_topic).removesuffix("は")
    if not names and topic and all(each.noun for each in of_the_topic) and 3 < len(whole) <= _LONGEST:
        names = [whole]  # 経費の精算
    others = [each for each in terms if each not in of_the_topic]
    things = [each.name for each in others if for_noun(each.noun, "").words[0] == "何" and not _is_a_surname(each)]
    words = sorted(filter(_is_a_word, opening), key=lambda each: each.is_predicate)
    # The first word counts however short it is: 返品は…, 試薬をこぼしたら…
    leading = [
        each.name
        for each in words
        if each.start == 0 and each.particle != "の" and (len(each.name) > 1 or each is topic)
    ]
    # A short word, such as 苦情, says more than a person or a place does.
    names = [*leading, *names, *things] or [*terms_of(words[:1]), *(each.name for each in others)]
    of_a_kind = {each.name for each in terms if for_noun(each.noun, "").kinds}  # 北斗賞
    # Any other short one is seldom what the passage is about.
    names[1:] = [name for name in names[1:] if len(name) > 3 or name in of_a_kind]
    # 北斗賞の賞金, but not 北講堂の名札
    owners = {*names[:1], *(name for name in things if name in of_a_kind and not SPOT.search(name))}
    return tuple(
        Subject(name, can_own=name in owners and "の" not in name and not BODY.search(name))
        for name in dict.fromkeys(names)
        if not POINTER.search(name)
    )


def _is_a_surname(phrase: Phrase) -> bool:
    return phrase.noun[-1].is_a("名詞,固有名詞,人名") and bool(re.match("[一-鿿]", phrase.name))


def _is_a_term(phrase: Phrase) -> bool:
    if not is_specific(phrase) or phrase.role is Role.ADVERB or phrase.particle == "とは別に":
        return False
    is_a_quality = phrase.particle == "の" and _QUALITY.search(phrase.name)
    return _is_a_thing(phrase) and not is_a_quality


def _is_a_thing(phrase: Phrase) -> bool:
    """No amount, time, pronoun or word of every passage."""
    if phrase.is_circumstance or TOO_GENERAL.fullmatch(phrase.name) or any(each.tag == AMOUNT for each in phrase.noun):
        return False
    return not (phrase.noun[-1].text.endswith(("曜", "曜日")) or phrase.noun[-1].is_a("代名詞"))


def _is_a_word(phrase: Phrase) -> bool:
    """However short. The noun of a verb counts: 運転 in 運転できる."""
    if phrase.is_predicate:
        return bool(terms_of([phrase])) and not phrase.noun
    is_a_party = phrase.particle in ("は", "が", "を", "の", "や", "には", "では")
    return is_a_party and bool(phrase.noun) and not LIGHT_NOUN.fullmatch(phrase.name) and _is_a_thing(phrase)
