"""The pieces that forms of question share: a clause with its gap, a noun phrase, an ending."""

import random
import re
from collections.abc import Sequence

from datagen.questions.facts import IS, Cue, Fact, Part
from datagen.questions.lexicon import NEEDS_ITS_NOUN, PERSON

_IS_A_TIME = re.compile("(?:以内|[日月年]中|ごと|おき|[前後時日])$")
_TERM = re.compile("[一-鿿ァ-ヺー]{3,12}")
_ONE_WHO = re.compile("(.+[るうくぐすつむぶただ])[者人]")
_COUNT = re.compile("何[台枚個通本冊部名人回件]")
_OKURIGANA = re.compile("[ぁ-ん]$")
_OCCASION = re.compile("の(?:際|場合|とき)")
_PUTS = re.compile("(?:入力|記[録入載]|保管|設定|登録)する|置く|書く|記す|残す|載せる|貼る|掛ける|掲げる|戻す|しまう")
# By a question word's particle, those of the phrases that it moves past on the way to its verb.
_PASSED = {
    "を": ("に", "へ", "で", "から", "までに"),
    "へ": ("で", "までに"),
    "に": ("で", "までに"),
    "で": ("を", "までに"),
}
_KEPT_AT_THE_END = {"から": "から", "まで": "まで", "までに": "まで"}


def is_it_right(draws: random.Random) -> str:
    return draws.choice(("いい？", "いいの？", "いいですか。", "よいですか？"))


def as_a_situation(part: Part) -> Part:
    """鍵をなくした者は becomes 鍵をなくしたときは、"""
    match = _ONE_WHO.fullmatch(part.text) if part.particle == "は" and part.case == "が" else None
    return part._replace(text=f"{match[1]}とき", particle="は、") if match else part


def what_it_is(fact: Fact, cue: Cue, draws: random.Random) -> str:
    if fact.gap.after in ("へ", "で"):  # a fragment, which no copula suits
        return said(cue, cue.parts) + asked_gap(fact, draws) + "？"
    if len(cue.parts) == 1 and cue.parts[0].particle in ("は", "とは") and not fact.is_strict and draws.random() < 0.2:
        topic = said(cue, [cue.parts[0]._replace(particle="って")])
        return topic + asked_gap(fact, draws) + draws.choice(("？", "ですか？"))
    return said(cue, cue.parts) + asked_gap(fact, draws) + copula(draws)


def is_a_defined_term(fact: Fact) -> bool:
    """One can only ask what its description is called."""
    return fact.is_name and fact.is_strict


def needs_a_question_word(fact: Fact, cue: Cue) -> bool:
    """胸部操作は？ does not say that a duration is wanted."""
    if fact.asking.words[0] in ("どのような人", "どのような扱い"):
        return True
    return is_a_defined_term(fact) or (fact.is_strict and not fact.predicate and cue.parts[-1].particle != "とは")


def asks_to_whom(fact: Fact) -> bool:
    """…渡すのは誰 would ask for the giver."""
    return fact.gap.case in ("に", "へ", "から") and bool(PERSON.search(fact.answer + fact.gap.after))


def copula(draws: random.Random) -> str:
    return draws.choice(("？", "？", "か？", "か。", "か", "ですか？", "ですか？", "ですか。", "ですか"))


def asked_gap(fact: Fact, draws: random.Random) -> str:
    words = fact.asking.words
    word = draws.choice((words[0], *words))
    is_put = "書類" in fact.asking.kinds or (fact.predicate and _PUTS.fullmatch(fact.predicate.verb))
    is_taken = "書類" in fact.asking.kinds or (
        fact.predicate and fact.predicate.is_an_act and "作" not in fact.predicate.verb
    )
    is_a_goal = fact.gap.case == "へ" or (fact.gap.case == "に" and is_put) or (fact.gap.case == "から" and is_taken)
    if word == "何" and is_a_goal and not fact.gap.before + fact.gap.after:
        return "どこ"
    if word == "どのような" or (word == "何" and fact.predicate and _OCCASION.fullmatch(fact.gap.after)):
        return (
            fact.gap.before
            + "どのような"
            + fact.gap.after.removeprefix("の").replace("際", "とき", fact.gap.after == "の際")
        )
    if word == "いつ" and fact.gap.before.endswith("年"):  # 翌年のいつ
        word = "のいつ"
    if word == "いつ" and fact.gap.after[:1] in tuple("春夏秋冬"):  # 何年春
        word = words[-1]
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
    text = "".join(each.text + each.particle + _pause(each, parts[at + 1 :]) for at, each in enumerate(parts))
    if not cue.subject:
        return text
    name, link, can_own = cue.subject
    if can_own and parts and parts[0].is_plain:
        stem = _OKURIGANA.sub("", name)
        if len(stem) > 1 and stem != name and parts[0].text.startswith(stem):  # 払戻しの払戻手数料
            return text
        if not (any(each in name for each in parts[0].terms) or PERSON.search(parts[0].text)):  # 接客作法の新入社員
            return f"{name}の{text}"
    if link == "の症例で、" and (illness := name.rpartition("の")[0]) in text:
        name = name.removeprefix(f"{illness}の")
    if link.endswith("で、") and parts and parts[0].particle in ("で", "では"):  # …で、…で
        link = link.removesuffix("で、") + "において、"
    return name + link + text


def _pause(part: Part, later: Sequence[Part]) -> str:
    """A comma keeps a topic out of a long condition that follows it."""
    is_long = later and len(later[0].text) > 12 and later[0].particle.endswith("、")
    return "、" if part.particle == "は" and is_long else ""


def open_clause(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """All but the predicate, with the question word in it. That word cannot take は."""
    gap = fact.gap
    if gap.case is None or not fact.predicate:
        return None
    word = asked_gap(fact, draws)
    particle = "" if word.endswith("いつ") and gap.case == "に" else gap.case
    place = _place(fact, cue)
    is_last = all(each.place < place for each in cue.parts)
    if (word, particle) == ("何", "で") and fact.predicate.is_an_act and not (is_last and draws.random() < 0.3):
        particle = "を使って"  # 何で may ask why, most of all far from its verb
    if particle == "を" and is_last and _COUNT.fullmatch(word) and fact.predicate.is_an_act:
        particle = ""  # 何台備える
    asked = Part(word, particle, frozenset(), place=place)
    parts = sorted([*cue.parts, asked], key=lambda each: each.place)
    known = [each for each in cue.parts if each.particle in ("で", "に", "へ") and len(each.text) < 12]
    known = [each for each in known if not _IS_A_TIME.search(each.text) and len(each.text) > 2]
    has_a_topic = any(each.particle.endswith(("は", "、")) for each in parts)
    agent = next((each for each in cue.parts if each.particle == "が"), None)
    if agent and fact.predicate.is_an_act and all(each.particle != "は" for each in parts):  # 借主は何を負担するか
        parts.remove(agent)
        at = min(parts.index(asked), sum(each.place < agent.place for each in parts))
        parts.insert(at, agent._replace(particle="は"))
    elif gap.particle == "は" and known and not (has_a_topic or cue.subject) and draws.random() < 0.6:
        parts.remove(known[0])  # people begin with what they know
        parts.insert(0, known[0]._replace(particle=known[0].particle + "は"))
    elif not (fact.is_strict or has_a_topic) and draws.random() < 0.5:
        parts = _with_the_object_first(parts, cue)
    return said(cue, _reordered(parts, draws, asked))


def _place(fact: Fact, cue: Cue) -> int:
    """Where the question word goes: after what is known, and for an object, a goal or a means, next to its verb."""
    gap, place = fact.gap, fact.gap.place
    if gap.particle == "は":  # as the first word, 何を or 誰が would be read with the verb of the next phrase
        before = (
            each
            for each in cue.parts
            if each.particle.endswith(("は", "、"))
            or (gap.case or "") in each.text
            or (gap.case == "を" and each.particle.endswith(("が", "で", "て", "より")))
        )
        place = max([place, *(each.place + 1 for each in before)])
    if (fact.is_strict and gap.particle != "は") or _OCCASION.fullmatch(gap.after):
        return place
    is_bound = fact.predicate and (fact.predicate.verb in NEEDS_ITS_NOUN or not fact.predicate.takes_an_object)
    for part in cue.parts:
        if part.place > place:
            is_a_time = part.particle == "に" and _IS_A_TIME.search(part.text)
            passed = _PASSED.get(gap.case or "", ())
            if not passed or not (is_a_time or (part.particle in passed and not (is_bound and part.particle == "に"))):
                break
            place = part.place + 1
    return place


def _with_the_object_first(parts: list[Part], cue: Cue) -> list[Part]:
    """何で名札を作る becomes 名札は何で作る."""
    known = next((each for each in cue.parts if each.particle == "を" and _TERM.fullmatch(each.text)), None)
    if not known:
        return parts
    return [known._replace(particle="は", is_plain=True), *(each for each in parts if each != known)]


def _reordered(parts: list[Part], draws: random.Random, asked: Part | None = None) -> list[Part]:
    """Sometimes two neighbours change places. A topic stays first, and a verb keeps what it is bound to."""
    movable = [
        at for at, each in enumerate(parts) if each.particle in ("が", "を", "で", "へ", "に") and len(each.text) < 12
    ]
    movable = [at for at in movable if not parts[at].text.endswith(("とき", "場合", "際"))]  # a condition stays first
    pairs = [at for at in movable if at + 1 in movable and (at + 2 < len(parts) or parts[-1].particle in ("で", "へ"))]
    pairs = [at for at in pairs if parts[at + 1] is not asked]  # a question word never moves from its verb
    if not pairs or draws.random() < 0.6:
        return parts
    at = draws.choice(pairs)
    return [*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]]


def relative(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """The clause without its gap, to stand before の or a noun."""
    if not fact.predicate or not fact.gap.can_end or not cue.parts or any(each.case is None for each in cue.parts):
        return None
    # Without its は, a subject would be read with the verb of a condition, so it goes after that.
    last = max((each.place for each in cue.parts if (each.case or "").endswith("、")), default=0)
    moved = [
        each._replace(place=max(each.place, last + 1)) if each.particle == "は" and each.case == "が" else each
        for each in cue.parts
    ]
    parts = [each._replace(particle=each.case or "") for each in sorted(moved, key=lambda each: each.place)]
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
