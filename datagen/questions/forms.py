"""The forms of question. Each puts a fact in words, or gives None where it does not suit the fact."""

import random
import re
from collections.abc import Callable

from datagen.questions import wording
from datagen.questions.facts import Cue, Fact

Form = Callable[[Fact, Cue, random.Random], str | None]

_STOPS = ("？", "？", "？", "。", "")
_NO_NAME = re.compile("^[全各]|の")
_ACTION = re.compile("([一-鿿]{2})(?:する|した|される|された)")


def in_place(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどこで行いますか？ 日当額はいくら？"""
    if not fact.predicate:
        return None if wording.is_a_defined_term(fact) else wording.what_it_is(fact, cue, draws)
    if (clause := wording.open_clause(fact, cue, draws)) is None:
        return None
    plain, polite, attributive = fact.predicate.plain, fact.predicate.polite, fact.predicate.attributive
    plain, short = plain.removesuffix("である"), f"{plain.removesuffix('である')}？"  # 何が必要か
    casual = (short, f"{attributive}の？", f"{attributive}んですか")
    formal = (f"{attributive}のか", f"{attributive}のですか")  # …しなければならない？ jars with a statute's words
    ending = draws.choice((f"{plain}か", f"{polite}か", f"{polite}か", *(formal if fact.is_strict else casual)))
    return clause + ending + ("" if ending.endswith("？") else draws.choice(_STOPS))


def cleft(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのはどこですか？"""
    if wording.asks_to_whom(fact) or (clause := wording.relative(fact, cue, draws)) is None:
        return None
    is_a_goal = fact.gap.case == "へ" and wording.is_bare(fact)  # 送るのはどこ would ask who sends
    return f"{clause}{'先' if is_a_goal else 'の'}は{wording.last_gap(fact, draws)}{wording.copula(draws)}"


def trailing(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行うのは？ 日当額は？"""
    if not wording.is_bare(fact) or wording.needs_a_question_word(fact, cue):
        return None
    if not fact.predicate:
        return wording.said(cue, cue.parts) + "？" if cue.parts[-1].particle.endswith("は") else None
    # Without a question word, only a missing subject or object shows what is asked.
    clause = wording.relative(fact, cue, draws) if fact.gap.case in ("が", "を") else None
    return None if clause is None else clause + "のは？"


def by_kind(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋は？"""
    if (noun := wording.noun_phrase(fact, cue, draws)) is None or not fact.predicate:
        return None
    word = "何" if fact.asking.words[0].startswith(("どの", "何という")) else fact.asking.words[0]
    if fact.is_strict and word == "どこ":  # a statute names a kind of company, and not one that is somewhere
        word = "何"
    if word == "何" and not fact.is_strict and not _NO_NAME.search(fact.answer) and draws.random() < 0.4:
        return noun + draws.choice(("の名前は？", "の名称は？", "は何といいますか。"))
    return noun + draws.choice(("は？", f"は{word}{wording.copula(draws)}"))


def by_action(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """鷹ノ巣橋の完成はいつ？"""
    action = _ACTION.fullmatch(fact.predicate.plain) if fact.predicate else None
    if not action or not wording.is_bare(fact) or fact.asking.words[0] != "いつ" or len(cue.parts) != 1:
        return None
    [part] = cue.parts
    if part.case not in ("が", "を") or action[1] in part.text:
        return None
    owner = wording.said(cue, [part._replace(particle="の")])
    return f"{owner}{action[1]}は{wording.asked_gap(fact, draws)}{wording.copula(draws)}"


def should(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """申請書はどこへ出せばよいですか？ 鍵をなくしたときは、誰に知らせればいい？"""
    has_an_agent = fact.gap.case == "が" or any(each.particle == "が" for each in cue.parts)
    if (
        not fact.predicate
        or not fact.predicate.is_an_act
        or fact.is_strict
        or has_an_agent
        or (wording.asks_to_whom(fact) and not wording.is_bare(fact))
    ):
        return None
    clause = wording.open_clause(fact, cue._replace(parts=tuple(map(wording.as_a_situation, cue.parts))), draws)
    return None if clause is None else clause + fact.predicate.conditional + wording.is_it_right(draws)


def wanting(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """会議室を予約したいときは、何を使えばよいですか？"""
    if (
        not fact.predicate
        or not fact.predicate.is_an_act
        or fact.is_strict
        or fact.gap.case != "で"
        or not wording.is_bare(fact)
    ):
        return None
    if [each.case for each in cue.parts] != ["を"] or fact.asking.words[0] != "何":
        return None
    wish = wording.said(cue, [cue.parts[0]._replace(particle="を")]) + fact.predicate.wish
    link = draws.choice(("ときは", "のですが、"))
    return f"{wish}{link}{wording.asked_gap(fact, draws)}を使えば{wording.is_it_right(draws)}"


def request(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋を教えて。"""
    if wording.needs_a_question_word(fact, cue) or (noun := wording.noun_phrase(fact, cue, draws)) is None:
        return None
    about = "の意味を" if cue.parts[0].particle == "とは" and not fact.predicate else "を"
    if about != "を" and not fact.is_strict:  # there it may be a name, which has no meaning
        about = "について"
    return noun + about + draws.choice(("教えて", "教えて。", "教えてください。"))


def naming(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """勤怠入力に使う仕組みを何という？"""
    if not fact.is_name or (noun := wording.noun_phrase(fact, cue, draws)) is None:
        return None
    names = ("を何というか。",) if fact.is_strict else ("の名前は？", "の名称は何か")  # a defined term is no name
    return noun + draws.choice(("を何という？", "を何と呼ぶか。", "を何といいますか？", *names))


def indirect(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどこで行うのか知りたいです。"""
    ending = draws.choice(("のか知りたいです。", "のか、答えなさい。"))
    if not fact.predicate:
        return f"{wording.said(cue, cue.parts)}{wording.asked_gap(fact, draws)}な{ending}"
    clause = wording.open_clause(fact, cue, draws)
    return None if clause is None else clause + fact.predicate.attributive + ending


def speaking_of(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接を行う部屋といえば、どこでしょうか。"""
    if (noun := wording.noun_phrase(fact, cue, draws)) is not None:
        return f"{noun}といえば、{fact.asking.words[0]}でしょうか。"
    if wording.asks_to_whom(fact) or (clause := wording.relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のは、{wording.last_gap(fact, draws)}でしょうか。"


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
