"""The answers that no clause's facts have. Each is asked where it stands, with the rest of its clause as written.

This needs only the order of the phrases, so a wrong guess at what depends on what leaves the question grammatical.
"""

import re
from collections.abc import Iterator, Sequence

from datagen.questions.actions import as_people_ask
from datagen.questions.answers import Answer, answers_of
from datagen.questions.clauses import is_specific, is_topic, predicate_at, terms_of
from datagen.questions.cues import standing_alone
from datagen.questions.facts import IS, Fact, Gap, Part, Sentence
from datagen.questions.lexicon import POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import COPULA

_CASE = re.compile("[がをにへでと]|から|まで[に]?|より|にて|によって|として")
_ADDED = re.compile("(?<=.)[はも]$")
_MOST_BEFORE, _MOST_AFTER = 12, 28  # characters of the answer's own phrase, and up to the predicate
_LAST = 1000  # a place after all others


def facts_of(sentence: Sentence, phrases: list[Phrase], asked: Sequence[Fact]) -> Iterator[Fact]:
    taken = [(each.start, each.start + len(each.answer)) for each in asked if len(each.answer) < 15]
    for at, phrase in enumerate(phrases):
        end = next(each for each in phrases[at:] if each.role is Role.MAIN)
        if not phrase.noun or not (phrase is end or phrase.role is Role.ARGUMENT):
            continue
        for answer in answers_of(sentence, phrase, is_root=True):
            is_new = all(stop <= answer.start or answer.end <= start for start, stop in taken)
            if is_new and _is_worth_asking(answer, end) and (fact := _fact(sentence, phrases, answer, end)):
                yield fact


def _is_worth_asking(answer: Answer, end: Phrase) -> bool:
    phrase = answer.phrase
    if answer.is_amount:
        return True
    if phrase is end:  # 色は紫, but not 5度が限度だ
        return any(each.particle in ("は", "のは", "なら", "が") and not each.is_amount for each in end.children[-2:])
    if not _CASE.fullmatch(_ADDED.sub("", phrase.particle)) or phrase.is_circumstance:
        return False
    verb = phrase.head or end
    if phrase.particle in ("に", "と") and verb.words[0].base in ("する", "なる"):  # 満タンにする
        return is_specific(phrase) and verb is end
    is_a_name = any(each.is_a("名詞,固有名詞") for each in phrase.noun) or answer.asking.words[0] != "何"
    is_a_step = verb is end or (verb.head is end and verb.particle in ("て", "で", "てから"))
    # The words of a condition or a description are what people know, and not what they ask.
    return is_a_name or (is_a_step and (phrase.particle != "が" or is_specific(phrase)) and phrase.particle != "と")


def _fact(sentence: Sentence, phrases: list[Phrase], answer: Answer, end: Phrase) -> Fact | None:
    text, phrase = sentence.text, answer.phrase
    own = [each for each in phrase.subtree() if each.end <= answer.start and (phrase is not end or each.role is Role.MODIFIER and each.head is end)]
    first = min([answer.start, phrase.start, *(each.first for each in own)])
    if answer.start - first > _MOST_BEFORE or (answer.asking.words[0] == "何" and not answer.is_amount):
        before = text[phrase.start : answer.start]
    else:
        before = text[first : answer.start]
    later = phrases[phrases.index(phrase) + 1 : phrases.index(end) + 1]
    if phrase is end:
        after = text[answer.end : phrase.noun[-1].end] + "".join(re.findall("から|まで", text[phrase.noun[-1].end : phrase.end]))
        gap, predicate, rest = Gap(before, after, IS), None, []
        if (own_predicate := predicate_at(end, phrases)) and own_predicate.is_negative:
            return None
    else:
        predicate, between = predicate_at(end, phrases), text[phrase.end : end.start]
        if not predicate or not end.is_predicate or len(between) > _MOST_AFTER or POINTER.search(between + predicate.plain):
            return None
        if any(map(is_topic, later)) or (predicate.base == COPULA and not answer.is_amount and phrase.head is end):
            return None
        case = _ADDED.sub("", phrase.particle).replace("にて", "で")
        if case in ("は", "も"):
            return None
        gap = Gap(before, text[answer.end : phrase.words[-1].end], case, case, _LAST, can_end=False)
        rest = [Part(between if not case else between.lstrip("、"), "", terms_of(later[:-1]), place=_LAST + 2)]
    earlier = _earlier(text, phrases, first)
    kept = [earlier[start:] for start in range(len(earlier) + 1)]
    kept += [[each, *earlier[-1:]] for each in earlier[:-2] if each.particle.endswith("は")]
    # Its topic, its object and the phrase before a value say what is asked.
    needed = [each for each in earlier if each.particle in ("は", "のは", "を", "なら")][-2:] + (earlier[-1:] if phrase is end else [])
    choices = [(*each, *rest) for each in kept if all(part in each for part in needed) and (each or predicate)]
    used = len(gap.before + gap.after + (predicate.plain if predicate else ""))
    if POINTER.search(f"{gap.before} {gap.after}") or not (cues := standing_alone(sentence, choices, used)):
        return None
    asking = as_people_ask(answer, gap, phrase.head.words[0].base if phrase.head else "")
    return Fact(answer.text, asking, gap, predicate, cues, answer.start)


def _earlier(text: str, phrases: list[Phrase], stop: int) -> list[Part]:
    """The whole arguments between the start of the clause and `stop`, after an earlier clause's topic."""
    before = [each for each in phrases if each.end <= stop]
    start = max((each.end for each in before if each.role is Role.MAIN), default=0)
    roots = [each for each in before if each.start >= start and each.head and each.head.end > stop]
    if not any(map(is_topic, roots)):
        roots = [each for each in before if each.end <= start and is_topic(each)][-1:] + roots
    parts = [
        Part(
            text[each.first : each.words[-1].end],
            each.particle + "、" * (each.has_comma and not is_topic(each)),
            terms_of(each.subtree()),
            place=2 * at,
            is_plain=is_topic(each) and not each.children and not each.is_predicate,
        )
        for at, each in enumerate(roots)
        if each.role is not Role.ADVERB or each.children
    ]
    return [each for each in parts if each.particle in ("は", "を") or not POINTER.search(each.text)]
