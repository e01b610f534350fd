"""The forms of question. Each puts a fact in words, or gives None where it does not suit the fact."""

import random
from collections.abc import Callable, Sequence

from datagen.questions.facts import IS, Cue, Fact, Part

Form = Callable[[Fact, Cue, random.Random], str | None]

_STOPS = ("？", "？", "？", "。", "")
_KEPT_AT_THE_END = {"から": "から", "まで": "まで", "までに": "まで"}


def in_place(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどこで行いますか？ 日当額はいくら？"""
    if not fact.predicate:
        return _said(cue, cue.parts) + _gap(fact, draws) + _copula(draws)
    if (clause := _clause(fact, cue, draws)) is None:
        return None
    plain, polite, attributive = fact.predicate.plain, fact.predicate.polite, fact.predicate.attributive
    ending = draws.choice(
        (f"{plain}？", f"{plain}か", f"{plain}か", f"{polite}か", f"{polite}か", f"{attributive}のか")
    )
    return clause + ending + ("" if ending.endswith("？") else draws.choice(_STOPS))


def cleft(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのはどこですか？"""
    if (clause := _relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のは{_last_gap(fact, draws)}{_copula(draws)}"


def trailing(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのは？ 日当額は？"""
    if not _is_bare(fact):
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
    word = fact.asking.words[0]
    if word == "何" and draws.random() < 0.4:
        return noun + draws.choice(("の名前は？", "はどれ？", "はどれか。"))
    return noun + draws.choice(("は？", f"は{word}{_copula(draws)}"))


def request(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋を教えて。"""
    noun = _noun_phrase(fact, cue, draws)
    return None if noun is None else noun + draws.choice(("を教えて", "を教えて。", "を教えてください。"))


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
    if (clause := _relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のは、{_last_gap(fact, draws)}でしょうか。"


# In the order of use, and as often as they should come.
TRAINED: tuple[Form, ...] = (
    in_place,
    by_kind,
    cleft,
    naming,
    trailing,
    in_place,
    cleft,
    by_kind,
    in_place,
    naming,
    request,
)
# No trained form has their endings, so no task row can equal one of these.
HELD_BACK: tuple[Form, ...] = (indirect, speaking_of)


def _copula(draws: random.Random) -> str:
    return draws.choice(("？", "？", "か？", "か。", "か", "ですか？", "ですか？", "ですか。", "ですか"))


def _gap(fact: Fact, draws: random.Random) -> str:
    words = fact.asking.words
    return fact.gap.before + draws.choice((words[0], *words)) + fact.gap.after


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
    return _said(cue, _reordered(parts, draws))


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
    if not _is_bare(fact):
        return None
    if fact.gap.particle == IS:
        is_simple = len(cue.parts) == 1 and not cue.parts[0].text.endswith("の")
        return _said(cue, [cue.parts[0]._replace(particle="")]) if is_simple else None
    clause = _relative(fact, cue, draws) if fact.asking.kinds else None
    return None if clause is None else clause + draws.choice(fact.asking.kinds)
