"""A fact as an attribute of its subject, with no verb: 申請書の提出期限は？ 点検の頻度は？ 夜勤手当はいくら？"""

import re

from datagen.questions.facts import IS, Cue, Fact, Gap, Part
from datagen.questions.lexicon import MONEY, PERSON
from datagen.questions.paraphrases import SYNONYMS
from datagen.questions.question_words import Asking

_DOING = ("行う", "する", "実施する", "済ませる", "受け持つ", "担当する", "扱う")
_USING = ("使う", "用いる", "使用する", "利用する", "充てる")
_ACTION = re.compile("([一-鿿]{2})する")
_HAS_A_RECEIVER = re.compile("提出|連絡|報告|通報|通知|依頼|返却|送付|郵送|申請|相談|請求")
_SUM = re.compile("[0-9０-９十百千万億](?:円|ドル|ユーロ)")
_LONGEST_OWNER = 14


def brief_of(fact: Fact, passage: str) -> Fact | None:
    """Its last cue has all the terms of the fact. That one is never asked: it makes other facts' cues ambiguous."""
    gap = fact.gap
    if gap.after or gap.before or fact.is_strict or any(each.is_a_proviso for each in fact.cues[0].parts):
        return None
    if fact.asking.words[0] == "いくら" and len(_SUM.findall(passage)) == 1:
        names = dict.fromkeys(cue.subject.name for cue in fact.cues if cue.subject and not cue.fallback)
        attribute, cues = "金額", [Cue((_part(name, {name, "金額"}),)) for name in names if MONEY.search(name)]
    elif attribute := _attribute(fact):
        cues = [brief for cue in fact.cues if not cue.fallback and (brief := _owned(cue, attribute))]
    else:
        return None
    terms = {attribute}.union(*(cue.terms for cue in fact.cues))
    whole = Cue((_part(cues[0].parts[0].text if cues else attribute, terms),), fallback=1)
    words = (
        ("いつまで", "いつ") if attribute.endswith("期限") else ("どのくらい",) if attribute.endswith("頻度") else ()
    )
    return Fact(fact.answer, Asking((fact.asking.words[0], *words)), Gap("", "", IS), None, (*cues, whole))


def _attribute(fact: Fact) -> str:
    if not fact.predicate or not fact.predicate.is_an_act:
        return ""
    verb, case, (words, kinds) = fact.predicate.verb, fact.gap.case, fact.asking
    if verb in _USING and case == "に" and words[0] == "何":
        return "用途"
    found = (match[1] for each in (verb, *SYNONYMS.get(verb, ())) if (match := _ACTION.fullmatch(each)))
    if (action := "" if verb in _DOING else next(found, None)) is None:
        return ""
    if case == "までに" or (case in ("に", "") and "期限" in kinds):
        return f"{action}期限"
    if case in ("に", "") and "頻度" in kinds:
        return f"{action}頻度"
    if case in ("に", "へ") and words[0] in ("どこ", "誰") and _HAS_A_RECEIVER.fullmatch(action):
        return f"{action}先"
    if case == "で" and words[0] == "どこ":
        return f"{action}場所"
    if case == "が" and ((words[0] == "誰" and not action) or "部署" in kinds):
        return (f"{action}の" if action else "") + ("担当者" if words[0] == "誰" else "担当部署")
    return ""


def _owned(cue: Cue, attribute: str) -> Cue | None:
    """The attribute is that of the clause's object. A clause without one is about the passage's subject."""
    parts = [each for each in cue.parts if not (each.case == "が" and PERSON.search(each.text) and each.is_plain)]
    if not parts and cue.subject and cue.subject.can_own and len(attribute) > 2 and attribute[:2] != "担当":
        return Cue((_part(attribute, {attribute}),), cue.subject)
    if len(parts) != 1 or parts[0].case != "を" or len(parts[0].text) > _LONGEST_OWNER:
        return None
    [owner] = parts
    is_plain = owner.is_plain or not re.search("[ぁ-ん]", owner.text)
    return Cue((_part(f"{owner.text}の{attribute}", {*owner.terms, attribute}, is_plain),), cue.subject)


def _part(text: str, terms: set[str], is_plain: bool = True) -> Part:
    return Part(text, "は", frozenset(terms), "が", is_plain=is_plain)
