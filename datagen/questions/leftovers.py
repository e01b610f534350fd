"""The answers that no clause's facts have. Each is asked where it stands, with the rest of its clause as written.

This needs only the order of the phrases, so a wrong guess at what depends on what leaves the question grammatical.
"""

import re
from collections.abc import Iterator, Sequence

from datagen.questions.actions import as_people_ask
from datagen.questions.answers import Answer, answers_of
from datagen.questions.clauses import is_specific, is_topic, modifiers, noun_phrase, predicate_at, terms_of
from datagen.questions.cues import standing_alone
from datagen.questions.facts import DESCRIPTION_CHARS, IS, Fact, Gap, Part, Sentence
from datagen.questions.lexicon import POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import COPULA, Predicate
from datagen.questions.tokens import AMOUNT

_CASE = re.compile("[がをにへでと]|から|まで[に]?|より|にて|によって|として")
_OF_A_FRAGMENT = ("へ", "で", "まで")
_ADDED = re.compile("(?<=.)[はも]$")
_MOST_BEFORE, _MOST_AFTER = 12, 28  # characters of the answer's own phrase, and up to the predicate
_LABELS = ("が", "に", "", "ば", "につき")
_LAST = 1000  # a place after all others


def facts_of(sentence: Sentence, phrases: list[Phrase], asked: Sequence[Fact]) -> Iterator[Fact]:
    taken = [(each.start, each.start + len(each.answer)) for each in asked if len(each.answer) < DESCRIPTION_CHARS]
    for at, phrase in enumerate(phrases):
        is_a_measure = phrase.particle == "の" and any(each.tag == AMOUNT for each in phrase.noun)
        if not (phrase.role in (Role.MAIN, Role.ARGUMENT) or is_a_measure):
            continue
        for answer in answers_of(sentence, phrase, is_root=True):
            if any(answer.start < stop and start < answer.end for start, stop in taken):
                continue
            end = _end(phrases[at:])
            if _is_worth_asking(answer, end) and (fact := _fact(sentence, phrases, answer, end)):
                yield fact


def _end(phrases: list[Phrase]) -> Phrase:
    """The predicate of the first one's clause. In a long clause, an earlier verb will do if it says what happened."""
    main = next(each for each in phrases if each.role is Role.MAIN)
    verb = next(each for each in phrases if each.is_predicate or each is main)
    has_happened = verb.words[-1].conjugation == "助動詞-タ" and not verb.words[-1].form.startswith("仮定形")
    is_a_condition = verb.head and verb.head.name in ("場合", "とき", "時", "際")
    is_far = main.start - phrases[0].end > _MOST_AFTER
    return verb if is_far and has_happened and not is_a_condition and phrases[0].head is verb else main


def _is_worth_asking(answer: Answer, end: Phrase) -> bool:
    phrase, is_a_thing = answer.phrase, answer.asking.words[0] == "何"
    if answer.is_amount:
        return True
    if phrase is end:  # 色は紫, but not 5度が限度だ or 手袋は必須
        others = [each for each in end.children if each not in modifiers(end)]
        if not end.is_predicate and end.particle in _OF_A_FRAGMENT:  # 火災の際は屋上へ
            return any(each.particle.endswith("は") for each in others)
        has_a_topic = bool(others) and others[-1].particle in ("は", "のは")
        return has_a_topic and phrase.noun[-1].is_a("名詞,普通名詞,一般", "名詞,固有名詞")
    if not _CASE.fullmatch(_ADDED.sub("", phrase.particle)) or phrase.is_circumstance:
        return False
    asks_why = phrase.particle == "で" and end.words[-1].text in ("ない", "ん")  # 何で受け付けない
    if is_a_thing and (asks_why or phrase.particle in ("では", "から", "まで")):
        return False
    verb = phrase.head or end
    if phrase.particle in ("に", "と") and verb.words[0].base in ("する", "なる"):  # 半額にする
        return is_specific(phrase) and verb is end
    if not is_a_thing or any(each.is_a("名詞,固有名詞") for each in phrase.noun):
        return True
    # The words of a condition or a description are what people know, and not what they ask.
    is_a_step = verb is end or (verb.head is end and verb.particle in ("て", "で", "てから"))
    return is_a_step and phrase.particle != "と" and (phrase.particle != "が" or is_specific(phrase))


def _fact(sentence: Sentence, phrases: list[Phrase], answer: Answer, end: Phrase) -> Fact | None:
    text, phrase, predicate = sentence.text, answer.phrase, predicate_at(end, phrases)
    first = min(answer.start, noun_phrase(phrase)[0].start)
    keeps_modifiers = answer.start - first <= _MOST_BEFORE and answer.asking.words[0] != "何"
    before, after = (
        text[first if keeps_modifiers else phrase.start : answer.start],
        text[answer.end : phrase.noun[-1].end],
    )
    earlier = _earlier(text, phrases, first)
    if phrase is end:
        if predicate and predicate.is_negative:
            return None
        bound = next((each for each in ("から", "まで") if text.startswith(each, phrase.noun[-1].end)), "")
        bound = phrase.particle if not end.is_predicate and phrase.particle in _OF_A_FRAGMENT else bound
        gap, predicate = Gap(before, after + bound, IS), None
        choices = [each for each in _choices(earlier) if each]
    else:
        case = _ADDED.sub("", phrase.particle).replace("にて", "で")
        if case in ("は", "も") or not predicate or not (rest := _rest(text, phrases, answer, end, predicate)):
            return None
        gap = Gap(before, after, case, case, _LAST, can_end=False)
        choices = [(*each, rest) for each in _choices(earlier)]
    said = before + after + (predicate.plain if predicate else "")
    if POINTER.search(said) or not (cues := standing_alone(sentence, choices, len(said))):
        return None
    asking = as_people_ask(answer, gap, (phrase.head or end).words[0].base)
    if gap.after == "へ" and asking.words[0] == "何":
        asking = asking._replace(words=("どこ", *asking.words[1:]))
    return Fact(answer.text, asking, gap, predicate, cues, answer.start)


def _rest(text: str, phrases: list[Phrase], answer: Answer, end: Phrase, predicate: Predicate) -> Part | None:
    """All between the answer's phrase and the predicate. None where that is long, or is of several clauses."""
    phrase = answer.phrase
    later = phrases[phrases.index(phrase) + 1 : phrases.index(end)]
    between = text[phrase.end : end.start]
    has_two_objects = phrase.head and sum(each.particle == "を" for each in phrase.head.children) > 1
    is_of_a_noun = predicate.base == COPULA and phrase.head is end and not answer.is_amount
    if (
        not end.is_predicate
        or len(between) > _MOST_AFTER
        or has_two_objects
        or is_of_a_noun
        or any(map(is_topic, later))
    ):
        return None
    return Part(between.lstrip("、") if phrase.particle else between, "", terms_of(later), place=_LAST + 2)


def _earlier(text: str, phrases: list[Phrase], stop: int) -> list[Part]:
    """The whole arguments between the start of the clause and `stop`, after an earlier clause's topic."""
    before = [each for each in phrases if each.end <= stop]
    start = max((each.end for each in before if each.role is Role.MAIN), default=0)
    roots = [each for each in before if each.start >= start and each.head and each.head.end > stop]
    topics = [at for at, each in enumerate(roots) if is_topic(each)]
    if len(topics) > 1:  # the earlier ones belong to a clause that lacks its verb
        roots = roots[topics[-1] :]
    elif not any(each.particle.endswith("は") for each in roots):
        roots = [each for each in before if each.end <= start and is_topic(each)][-1:] + roots
    return [
        Part(
            text[each.first : each.words[-1].end],
            each.particle + "、" * (each.has_comma and not is_topic(each)),
            terms_of(each.subtree()),
            place=2 * at,
            is_plain=is_topic(each) and not each.children and not each.is_predicate,
            is_a_proviso=each.is_a_proviso,
        )
        for at, each in enumerate(roots)
        if each.role is not Role.ADVERB or each.children
    ]


def _choices(parts: list[Part]) -> list[tuple[Part, ...]]:
    """A clause stays grammatical without its first parts, so long as it keeps its topic and its object."""
    needed = [each for each in parts if each.particle in ("は", "のは", "を") or each.is_a_proviso]
    tails = range(len(parts) + 1)
    kept = (tuple(each for at, each in enumerate(parts) if at >= start or each in needed) for start in tails)
    # A value needs the phrase that says of what it is: 大人が, 採用されれば
    return [each for each in dict.fromkeys(kept) if not parts or parts[-1] in each or parts[-1].particle not in _LABELS]
