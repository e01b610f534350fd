"""The pieces that forms of question share: a clause with its gap, a noun phrase, an ending."""

import random
import re
from collections.abc import Sequence

from datagen.questions.facts import IS, Cue, Fact, Part
from datagen.questions.lexicon import PERSON

_IS_A_TIME = re.compile("(?:以内|[日月年]中|ごと|おき|[前後])$")
_TERM = re.compile("[一-鿿ァ-ヺー]{3,12}")
_ONE_WHO = re.compile("(.+[るうくぐすつむぶただ])[者人]")
_KEPT_AT_THE_END = {"から": "から", "まで": "まで", "までに": "まで"}


def is_it_right(draws: random.Random) -> str:
    return draws.choice(("いい？", "いいの？", "いいですか。", "よいですか？"))


def as_a_situation(part: Part) -> Part:
    """鍵をなくした者は becomes 鍵をなくしたときは、"""
    match = _ONE_WHO.fullmatch(part.text) if part.particle == "は" and part.case == "が" else None
    return part._replace(text=f"{match[1]}とき", particle="は、") if match else part


def what_it_is(fact: Fact, cue: Cue, draws: random.Random) -> str:
    if len(cue.parts) == 1 and cue.parts[0].particle in ("は", "とは") and not fact.is_strict and draws.random() < 0.2:
        topic = said(cue, [cue.parts[0]._replace(particle="って")])
        return topic + asked_gap(fact, draws) + draws.choice(("？", "ですか？"))
    return said(cue, cue.parts) + asked_gap(fact, draws) + copula(draws)


def is_a_defined_term(fact: Fact) -> bool:
    """One can only ask what its description is called."""
    return fact.is_name and fact.is_strict


def needs_a_question_word(fact: Fact, cue: Cue) -> bool:
    """胸部操作は？ does not say that a duration is wanted."""
    return is_a_defined_term(fact) or (fact.is_strict and not fact.predicate and cue.parts[-1].particle != "とは")


def asks_to_whom(fact: Fact) -> bool:
    """…渡すのは誰 would ask for the giver."""
    return fact.gap.case in ("に", "へ", "から") and bool(PERSON.search(fact.answer + fact.gap.after))


def copula(draws: random.Random) -> str:
    return draws.choice(("？", "？", "か？", "か。", "か", "ですか？", "ですか？", "ですか。", "ですか"))


def asked_gap(fact: Fact, draws: random.Random) -> str:
    words = fact.asking.words
    word = draws.choice((words[0], *words))
    is_a_goal = fact.gap.case == "へ" or (fact.gap.case in ("に", "から") and "書類" in fact.asking.kinds)
    if word == "何" and is_a_goal and not fact.gap.before + fact.gap.after:
        return "どこ"
    if word == "どのような":
        return fact.gap.before + word + fact.gap.after.removeprefix("の")
    is_in_a_clause = word == "いつ" and not fact.gap.after.startswith(("につ", "にお", "にか", "にわ"))
    return fact.gap.before + word + (fact.gap.after.removeprefix("に") if is_in_a_clause else fact.gap.after)


def last_gap(fact: Fact, draws: random.Random) -> str:
    """After のは. There 何 asks for the subject or the object, so other gaps take a word such as どの部屋."""
    if fact.gap.case in ("に", "で", "へ") and is_bare(fact):
        words = tuple(each for each in fact.asking.words if each != "何") or fact.asking.words
        fact = fact._replace(asking=fact.asking._replace(words=words))
    return asked_gap(fact, draws) + _KEPT_AT_THE_END.get(fact.gap.particle, "")


def is_bare(fact: Fact) -> bool:
    return not (fact.gap.before or fact.gap.after or fact.gap.particle in _KEPT_AT_THE_END)


def said(cue: Cue, parts: Sequence[Part]) -> str:
    """The parts in a row, after the subject."""
    text = "".join(each.text + each.particle for each in parts)
    if not cue.subject:
        return text
    return cue.subject.name + ("の" if cue.subject.can_own and parts and parts[0].is_plain else cue.subject.link) + text


def open_clause(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """All but the predicate, with the question word in it. That word cannot take は."""
    gap = fact.gap
    if gap.case is None:
        return None
    word = asked_gap(fact, draws)
    particle = "" if word == "いつ" and gap.case == "に" else gap.case
    place = gap.place
    if gap.particle == "は":  # as the first word, 何を or 誰が would be read with the verb of the next phrase
        before = (
            each
            for each in cue.parts
            if each.particle.endswith(("は", "、"))
            or particle in each.text
            or (particle == "を" and each.particle.endswith(("が", "で", "て", "より")))
        )
        place = max([place, *(each.place + 1 for each in before)])
    parts = sorted([*cue.parts, Part(word, particle, frozenset(), place=place)], key=lambda each: each.place)
    known = [each for each in cue.parts if each.particle in ("で", "に", "へ") and len(each.text) < 12]
    known = [each for each in known if not _IS_A_TIME.search(each.text)]
    has_a_topic = cue.subject or any(each.particle.endswith(("は", "、")) for each in parts)
    if gap.particle == "は" and known and not has_a_topic and draws.random() < 0.6:  # people begin with what they know
        parts.remove(known[0])
        parts.insert(0, known[0]._replace(particle=known[0].particle + "は"))
    elif not (fact.is_strict or any(each.particle.endswith(("は", "、")) for each in parts)) and draws.random() < 0.5:
        parts = _with_the_object_first(parts, cue)
    return said(cue, _reordered(parts, draws))


def _with_the_object_first(parts: list[Part], cue: Cue) -> list[Part]:
    """何で名札を作る becomes 名札は何で作る."""
    known = next((each for each in cue.parts if each.particle == "を" and _TERM.fullmatch(each.text)), None)
    if not known:
        return parts
    return [known._replace(particle="は", is_plain=True), *(each for each in parts if each != known)]


def _reordered(parts: list[Part], draws: random.Random) -> list[Part]:
    """Sometimes two neighbours change places. A topic stays first, and a verb keeps what it is bound to."""
    movable = [
        at for at, each in enumerate(parts) if each.particle in ("が", "を", "で", "へ", "に") and len(each.text) < 12
    ]
    pairs = [at for at in movable if at + 1 in movable and (at + 2 < len(parts) or parts[-1].particle in ("で", "へ"))]
    if not pairs or draws.random() < 0.6:
        return parts
    at = draws.choice(pairs)
    return [*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]]


def relative(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """The clause without its gap, to stand before の or a noun."""
    if not fact.predicate or not fact.gap.can_end or not cue.parts or any(each.case is None for each in cue.parts):
        return None
    parts = [each._replace(particle=each.case or "") for each in cue.parts]
    return said(cue, _reordered(parts, draws)) + fact.predicate.attributive


def noun_phrase(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """A phrase that stands for the answer."""
    if not is_bare(fact) and not (fact.gap.particle == "までに" and not fact.gap.before + fact.gap.after):
        return None
    if fact.gap.particle == IS:
        is_simple = len(cue.parts) == 1 and not cue.parts[0].text.endswith("の") and cue.parts[0].particle != "のは"
        return said(cue, [cue.parts[0]._replace(particle="")]) if is_simple else None
    clause = relative(fact, cue, draws) if fact.asking.kinds else None
    return None if clause is None else clause + draws.choice(fact.asking.kinds)
