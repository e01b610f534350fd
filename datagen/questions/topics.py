"""What a passage without a heading is about."""

from datagen.questions.clauses import is_specific, is_topic
from datagen.questions.facts import Subject
from datagen.questions.lexicon import BODY, LIGHT_NOUN, PERSON, POINTER, TOO_GENERAL
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import for_noun
from datagen.questions.tokens import AMOUNT

_LONGEST = 12


def key_terms(opening: list[Phrase]) -> tuple[Subject, ...]:
    """The terms of its first sentence, best first: the one in its topic, and then things before people and places."""
    topic = next(filter(is_topic, opening), None)
    of_the_topic = topic.subtree() if topic else []
    terms = [each for each in opening if _is_a_term(each)]
    names = [each.name for each in terms if each in of_the_topic][:1]
    whole = "".join(each.name + each.particle for each in of_the_topic).removesuffix("は")
    if not names and topic and all(each.noun for each in of_the_topic) and 3 < len(whole) <= _LONGEST:
        names = [whole]  # 経費の精算
    others = [each for each in terms if each not in of_the_topic]
    things = [each for each in others if for_noun(each.noun, "").words[0] == "何"]
    names += [each.name for each in (things if names or things else others)]
    if topic and not topic.children and topic.name not in names and _is_a_word(topic) and not PERSON.search(topic.name):
        names.insert(0, topic.name)  # 返品
    if not names:  # 雨 or 農薬 is better than none
        names = [each.name for each in opening if _is_a_word(each)][:1]
    of_a_kind = {each.name for each in terms if for_noun(each.noun, "").kinds}  # 北斗賞
    # Any other short one is seldom what the passage is about.
    names[1:] = [name for name in names[1:] if len(name) > 3 or name in of_a_kind]
    return tuple(
        Subject(name, can_own="の" not in name and not BODY.search(name)) for name in names if not POINTER.search(name)
    )


def _is_a_term(phrase: Phrase) -> bool:
    has_amount = any(each.tag == AMOUNT for each in phrase.noun)
    is_aside = phrase.role is Role.ADVERB or phrase.is_circumstance or phrase.particle == "とは別に"
    return is_specific(phrase) and not (is_aside or has_amount or TOO_GENERAL.fullmatch(phrase.name))


def _is_a_word(phrase: Phrase) -> bool:
    is_light = LIGHT_NOUN.fullmatch(phrase.name) or TOO_GENERAL.fullmatch(phrase.name)
    return phrase.particle in ("は", "が", "を", "の", "には") and bool(phrase.noun) and not (is_light or phrase.is_amount or phrase.is_circumstance)
