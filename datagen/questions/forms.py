"""The forms of question. Each puts a fact in words, or gives None where it does not suit the fact."""

import random
import re
from collections.abc import Callable, Sequence

from datagen.questions.facts import IS, Cue, Fact, Part
from datagen.questions.lexicon import PERSON

Form = Callable[[Fact, Cue, random.Random], str | None]

_STOPS = ("？", "？", "？", "。", "")
_ACTION = re.compile("([一-鿿]{2})(?:する|した|される|された)")
_IS_A_TIME = re.compile("(?:以内|[日月年]中|ごと|おき|[前後])$")
_TERM = re.compile("[一-鿿ァ-ヺー]{3,12}")
_ONE_WHO = re.compile("(.+[るうくぐすつむぶただ])[者人]")
_KEPT_AT_THE_END = {"から": "から", "まで": "まで", "までに": "まで"}


def in_place(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどこで行いますか？ 日当額はいくら？"""
    if not fact.predicate:
        return None if _is_a_defined_term(fact) else _what_it_is(fact, cue, draws)
    if (clause := _clause(fact, cue, draws)) is None:
        return None
    plain, polite, attributive = fact.predicate.plain, fact.predicate.polite, fact.predicate.attributive
    short = f"{plain}か" if plain.endswith("である") else f"{plain}？"
    ending = draws.choice(
        (short, f"{plain}か", f"{polite}か", f"{polite}か", f"{attributive}の？", f"{attributive}んですか")
    )
    return clause + ending + ("" if ending.endswith("？") else draws.choice(_STOPS))


def cleft(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのはどこですか？"""
    if _asks_to_whom(fact) or (clause := _relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のは{_last_gap(fact, draws)}{_copula(draws)}"


def trailing(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのは？ 日当額は？"""
    if not _is_bare(fact) or _is_a_defined_term(fact):
        return None
    if not fact.predicate:
        return _said(cue, cue.parts) + "？" if cue.parts[-1].particle.endswith("は") else None
    # Without a question word, only a missing subject or object shows what is asked.
    clause = _relative(fact, cue, draws) if fact.gap.case in ("が", "を") else None
    return None if clause is None else clause + "のは？"


def by_kind(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋は？"""
    if (noun := _noun_phrase(fact, cue, draws)) is None or not fact.predicate:
        return None
    word = "何" if fact.asking.words[0].startswith("どの") else fact.asking.words[0]
    if word == "何" and draws.random() < 0.4:
        return noun + draws.choice(("の名前は？", "はどれ？", "はどれか。"))
    return noun + draws.choice(("は？", f"は{word}{_copula(draws)}"))


def by_action(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """鷹ノ巣橋の完成はいつ？"""
    action = _ACTION.fullmatch(fact.predicate.plain) if fact.predicate else None
    if not action or not _is_bare(fact) or fact.asking.words[0] != "いつ" or len(cue.parts) != 1:
        return None
    [part] = cue.parts
    if part.case not in ("が", "を") or action[1] in part.text:
        return None
    return f"{_said(cue, [part._replace(particle='の')])}{action[1]}は{_gap(fact, draws)}{_copula(draws)}"


def should(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """申請書はどこへ出せばよいですか？ 鍵をなくしたときは、誰に知らせればいい？"""
    has_an_agent = fact.gap.case == "が" or any(each.particle == "が" for each in cue.parts)
    if (
        not fact.predicate
        or not fact.predicate.is_an_act
        or fact.is_strict
        or has_an_agent
        or (_asks_to_whom(fact) and not _is_bare(fact))
    ):
        return None
    clause = _clause(fact, cue._replace(parts=tuple(map(_as_a_situation, cue.parts))), draws)
    return None if clause is None else clause + fact.predicate.conditional + _is_it_right(draws)


def wanting(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """会議室を予約したいときは、何を使えばよいですか？"""
    if (
        not fact.predicate
        or not fact.predicate.is_an_act
        or fact.is_strict
        or fact.gap.case != "で"
        or not _is_bare(fact)
    ):
        return None
    if [each.case for each in cue.parts] != ["を"] or fact.asking.words[0] != "何" or "会議" in fact.asking.kinds:
        return None
    wish = _said(cue, [cue.parts[0]._replace(particle="を")]) + fact.predicate.wish
    return f"{wish}{draws.choice(('ときは', 'のですが、'))}{_gap(fact, draws)}を使えば{_is_it_right(draws)}"


def request(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋を教えて。"""
    if _is_a_defined_term(fact) or (noun := _noun_phrase(fact, cue, draws)) is None:
        return None
    about = "について" if cue.parts[0].particle == "とは" and not fact.predicate else "を"
    return noun + about + draws.choice(("教えて", "教えて。", "教えてください。"))


def naming(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """勤怠入力に使う仕組みを何という？"""
    if not fact.is_name or (noun := _noun_phrase(fact, cue, draws)) is None:
        return None
    return noun + draws.choice(("を何という？", "を何と呼ぶか。", "を何といいますか？", "の名前は？", "の名称は何か"))


def indirect(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどこで行うのか知りたいです。"""
    ending = draws.choice(("のか知りたいです。", "のか、答えなさい。"))
    if not fact.predicate:
        return f"{_said(cue, cue.parts)}{_gap(fact, draws)}な{ending}"
    clause = _clause(fact, cue, draws)
    return None if clause is None else clause + fact.predicate.attributive + ending


def speaking_of(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋といえば、どこでしょうか。"""
    if (noun := _noun_phrase(fact, cue, draws)) is not None:
        return f"{noun}といえば、{fact.asking.words[0]}でしょうか。"
    if _asks_to_whom(fact) or (clause := _relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のは、{_last_gap(fact, draws)}でしょうか。"


# In the order of use, and as often as they should come.
TRAINED: tuple[Form, ...] = (
    in_place,
    by_kind,
    should,
    cleft,
    naming,
    wanting,
    trailing,
    by_action,
    in_place,
    should,
    by_kind,
    cleft,
    in_place,
    naming,
    request,
)
# For a fact that is put as an attribute.
BRIEF: tuple[Form, ...] = (trailing, in_place, in_place, request)
# No trained form has their endings, so no task row can equal one of these.
HELD_BACK: tuple[Form, ...] = (indirect, speaking_of)


def _is_it_right(draws: random.Random) -> str:
    return draws.choice(("いい？", "いいの？", "いいですか。", "よいですか？"))


def _as_a_situation(part: Part) -> Part:
    """鍵をなくした者は becomes 鍵をなくしたときは、"""
    match = _ONE_WHO.fullmatch(part.text) if part.particle == "は" and part.case == "が" else None
    return part._replace(text=f"{match[1]}とき", particle="は、") if match else part


def _what_it_is(fact: Fact, cue: Cue, draws: random.Random) -> str:
    if len(cue.parts) == 1 and cue.parts[0].particle in ("は", "とは") and not fact.is_strict and draws.random() < 0.2:
        topic = _said(cue, [cue.parts[0]._replace(particle="って")])
        return topic + _gap(fact, draws) + draws.choice(("？", "ですか？"))
    return _said(cue, cue.parts) + _gap(fact, draws) + _copula(draws)


def _is_a_defined_term(fact: Fact) -> bool:
    """One can only ask what its description is called."""
    return fact.is_name and fact.is_strict


def _asks_to_whom(fact: Fact) -> bool:
    """…渡すのは誰 would ask for the giver."""
    return fact.gap.case in ("に", "へ", "から") and bool(PERSON.search(fact.answer + fact.gap.after))


def _copula(draws: random.Random) -> str:
    return draws.choice(("？", "？", "か？", "か。", "か", "ですか？", "ですか？", "ですか。", "ですか"))


def _gap(fact: Fact, draws: random.Random) -> str:
    words = fact.asking.words
    word = draws.choice((words[0], *words))
    is_in_a_clause = word == "いつ" and not fact.gap.after.startswith(("につ", "にお", "にか", "にわ"))
    return fact.gap.before + word + (fact.gap.after.removeprefix("に") if is_in_a_clause else fact.gap.after)


def _last_gap(fact: Fact, draws: random.Random) -> str:
    """After のは. There 何 asks for the subject or the object, so other gaps take a word such as どの部屋."""
    if fact.gap.case in ("に", "で", "へ") and _is_bare(fact):
        words = tuple(each for each in fact.asking.words if each != "何") or fact.asking.words
        fact = fact._replace(asking=fact.asking._replace(words=words))
    return _gap(fact, draws) + _KEPT_AT_THE_END.get(fact.gap.particle, "")


def _is_bare(fact: Fact) -> bool:
    return not (fact.gap.before or fact.gap.after or fact.gap.particle in _KEPT_AT_THE_END)


def _said(cue: Cue, parts: Sequence[Part]) -> str:
    """The parts in a row, after the subject."""
    text = "".join(each.text + each.particle for each in parts)
    if not cue.subject:
        return text
    return cue.subject.name + ("の" if cue.subject.can_own and parts and parts[0].is_plain else cue.subject.link) + text


def _clause(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """All but the predicate, with the question word in it. That word cannot take は."""
    gap = fact.gap
    if gap.case is None:
        return None
    word = _gap(fact, draws)
    particle = "" if word == "いつ" and gap.case == "に" else gap.case
    place = gap.place
    if gap.particle == "は":  # as the first word, 何を or 誰が would be read with the verb of the next phrase
        before = (each for each in cue.parts if each.particle.endswith(("は", "、")) or particle in each.text)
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
    return _said(cue, _reordered(parts, draws))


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


def _relative(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """The clause without its gap, to stand before の or a noun."""
    if not fact.predicate or not fact.gap.can_end or not cue.parts or any(each.case is None for each in cue.parts):
        return None
    parts = [each._replace(particle=each.case or "") for each in cue.parts]
    return _said(cue, _reordered(parts, draws)) + fact.predicate.attributive


def _noun_phrase(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """A phrase that stands for the answer."""
    if not _is_bare(fact) and not (fact.gap.particle == "までに" and not fact.gap.before + fact.gap.after):
        return None
    if fact.gap.particle == IS:
        is_simple = len(cue.parts) == 1 and not cue.parts[0].text.endswith("の") and cue.parts[0].particle != "のは"
        return _said(cue, [cue.parts[0]._replace(particle="")]) if is_simple else None
    clause = _relative(fact, cue, draws) if fact.asking.kinds else None
    return None if clause is None else clause + draws.choice(fact.asking.kinds)
