"""The held-back forms: a fact as someone asks for it at a help desk.

Each ends in でしょうか, っけ or 教えてもらえますか, as no trained form does, so no task row can equal one.
"""

import random
import re
from collections.abc import Iterator, Sequence

from datagen.questions import wording
from datagen.questions.everyday import Everyday
from datagen.questions.facts import Cue, Fact, Part

Known = tuple[Fact, list[Cue]]  # a fact with its clear cues

_LEAD_INS = ("のことでお聞きします。", "のことなんですが、", "の件で質問です。", "について確認させてください。")
_IS_IT = ("でしょうか。", "でしたっけ？", "になるんでしょうか。", "なのか教えてもらえますか。")
_DOES_IT = ("んでしょうか。", "んでしたっけ？", "のか教えてもらえますか。")
_MUST_ONE = ("ことになっているんでしょうか。", "決まりでしたっけ？")
_HEARD = ("と聞きました。", "そうですね。", "と伺ったのですが、")
_ONE_WHO = re.compile("(.+[るうくぐすつむぶただ])人")
_NO_THING = re.compile("(?:[の時際後前中]|とき|場合|ため|もの|こと)$")
_LONGEST_DESCRIPTION, _LONGEST_HEARSAY = 20, 30
_SHARE_WITH_HEARSAY = 0.7
_TRIES = 9


def is_worth_asking(fact: Fact, cues: list[Cue], facts: Sequence[Known]) -> bool:
    """Nobody asks for the topic of a later sentence, such as 希望者. A description is asked by the term in it."""
    if fact.predicate:
        is_a_topic = fact.gap.particle == "は" and wording.is_bare(fact) and all(cue.subject for cue in cues)
        return fact.is_strict or not is_a_topic
    return not any(
        other.gap.before + other.answer + other.gap.after == fact.answer != other.answer for other, _ in facts
    )


def asked(ways: Sequence[Known], facts: Sequence[Known], everyday: Everyday, draws: random.Random) -> Iterator[str]:
    """Questions for a fact that can be put in these `ways`. The `facts` are all those of its passage."""
    answer = ways[0][0].answer
    fullest = [(other, cues[-1]) for other, cues in facts if not cues[-1].fallback]
    others = [each for each in fullest if _can_be_heard(*each, ways[0][0])]
    for _ in range(_TRIES):
        fact, cues = draws.choice(ways)
        cue, heard = draws.choice(cues), ""
        if answer in wording.said(cue, cue.parts):  # in other words it would still be given away
            continue
        if others and draws.random() < _SHARE_WITH_HEARSAY:
            heard = _hearsay(*everyday.reworded(*draws.choice(others)), draws)
        else:
            cue = _described(fact, cue, facts, draws)
        if question := _enquiry(*everyday.reworded(fact, cue), heard, draws):
            yield question


def _can_be_heard(other: Fact, cue: Cue, fact: Fact) -> bool:
    """It is short, stands alone, comes from another clause, and does not hold the answer."""
    words = wording.said(cue, cue.parts) + other.gap.before + other.answer + other.gap.after
    is_apart = other.predicate != fact.predicate and fact.answer not in words and other.answer not in fact.answer
    is_plain = not (other.is_strict or cue.subject or words.endswith("の"))
    return is_apart and is_plain and len(words) <= _LONGEST_HEARSAY


def _hearsay(fact: Fact, cue: Cue, draws: random.Random) -> str:
    """What the asker knows already: 受診票は総務課が配ると聞きました。"""
    filled = fact.gap.before + fact.answer + fact.gap.after
    if not fact.predicate:
        return f"{wording.said(cue, cue.parts)}{filled}だ{draws.choice(_HEARD)}"
    own = Part(filled, fact.gap.particle, frozenset(), place=fact.gap.place)
    parts = sorted([*cue.parts, own], key=lambda each: each.place)
    return wording.said(cue, parts) + fact.predicate.plain + draws.choice(_HEARD)


def _described(fact: Fact, cue: Cue, facts: Sequence[Known], draws: random.Random) -> Cue:
    """The asker may not know the subject's name, and say 自宅修繕のための休み for 星砂休暇."""
    if not cue.subject or cue.fallback or fact.is_strict:
        return cue
    for other, cues in facts:
        if other.answer == cue.subject.name and not cues[0].subject and (other.is_name or other.asking.kinds):
            noun = wording.noun_phrase(other, cues[0], draws)
            if noun and len(noun) <= _LONGEST_DESCRIPTION and fact.answer not in noun:
                return cue._replace(subject=cue.subject._replace(name=noun, can_own=False))
    return cue


def _enquiry(fact: Fact, cue: Cue, heard: str, draws: random.Random) -> str | None:
    """None where the form that is drawn does not suit the fact."""
    if heard:
        is_named = cue.subject and not cue.fallback and cue.subject.name in heard
        lead_in, rest = heard, cue._replace(subject=None) if is_named else cue
    else:
        lead_in, rest = _lead_in(fact, cue, draws)
    if rest.parts == cue.parts and draws.random() < 0.5 and (question := _for_a_noun(fact, rest, draws)):
        return lead_in + question
    question = _in_place(fact, rest, draws)
    return lead_in + question if question else _for_a_noun(fact, cue, draws)


def _lead_in(fact: Fact, cue: Cue, draws: random.Random) -> tuple[str, Cue]:
    """What the asker is doing or asking about comes first, and leaves the question."""
    if cue.subject:
        if cue.subject.link != "について、":
            return "", cue
        return cue.subject.name + draws.choice(_LEAD_INS), cue._replace(subject=None)
    if fact.is_strict or not cue.parts:
        return "", cue
    first, rest = cue.parts[0], cue._replace(parts=cue.parts[1:])
    if first.particle != "は" or first.case not in ("が", "を") or _NO_THING.search(first.text):
        return "", cue
    if situation := _ONE_WHO.fullmatch(first.text):
        is_told = fact.predicate and fact.predicate.is_an_act and first.case == "が"
        return (situation[1] + "んですが、", rest) if is_told else ("", cue)
    if (fact.predicate and fact.gap.case not in ("が", "を")) or (
        not fact.predicate and first.is_plain and fact.gap.after
    ):
        return first.text + draws.choice(_LEAD_INS), rest
    return "", cue


def _in_place(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接はどちらでやることになっているんでしょうか。"""
    if not fact.predicate:
        if wording.is_a_defined_term(fact) or fact.is_name:
            noun = wording.noun_phrase(fact, cue, draws)
            return noun and f"{noun}のことは、何と呼ぶ{draws.choice(_DOES_IT)}"
        endings = _IS_IT[:2] if fact.gap.after else _IS_IT
        return wording.said(cue, cue.parts) + wording.asked_gap(fact, draws) + draws.choice(endings)
    if (clause := wording.open_clause(fact, cue, draws)) is None:
        return None
    is_a_rule = fact.predicate.is_an_act and not fact.is_strict
    return clause + fact.predicate.attributive + draws.choice(_DOES_IT + _MUST_ONE * is_a_rule)


def _for_a_noun(fact: Fact, cue: Cue, draws: random.Random) -> str | None:
    """採用面接をやる部屋って、どこでしたっけ？"""
    if (noun := wording.noun_phrase(fact, cue, draws)) is not None and not wording.is_a_defined_term(fact):
        return f"{noun}って、{fact.asking.words[0]}{draws.choice(_IS_IT)}"
    if wording.asks_to_whom(fact) or (clause := wording.relative(fact, cue, draws)) is None:
        return None
    return f"{clause}のって、{wording.last_gap(fact, draws)}{draws.choice(_IS_IT[:2])}"
