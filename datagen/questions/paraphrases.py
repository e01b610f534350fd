"""A fact in the words of someone who has not read its passage: other verbs, and the receiver's point of view."""

import random
import re

from datagen.questions.facts import Cue, Fact
from datagen.questions.lexicon import PERSON
from datagen.questions.predicates import Predicate, plain_verb

# Only those that mean the same, and take the same particles, in nearly any sentence of a manual.
SYNONYMS = {
    "行う": ("する", "実施する"),
    "実施する": ("行う", "する"),
    "済ませる": ("行う", "終える"),
    "用いる": ("使う", "使用する"),
    "使用する": ("使う",),
    "利用する": ("使う",),
    "使う": ("利用する",),
    "充てる": ("使う",),
    "知らせる": ("連絡する", "伝える"),
    "伝える": ("連絡する", "知らせる"),
    "申し出る": ("連絡する", "言う"),
    "連絡する": ("知らせる",),
    "通知する": ("知らせる",),
    "届ける": ("提出する", "出す"),
    "提出する": ("出す",),
    "送る": ("送付する",),
    "送付する": ("送る",),
    "郵送する": ("送る",),
    "戻す": ("返す",),
    "返す": ("返却する",),
    "返却する": ("返す",),
    "記す": ("記録する", "書く"),
    "記入する": ("書く",),
    "記載する": ("書く",),
    "添える": ("添付する", "付ける"),
    "添付する": ("付ける",),
    "作る": ("作成する",),
    "作成する": ("作る",),
    "配る": ("配布する",),
    "配布する": ("配る",),
    "決める": ("決定する",),
    "決定する": ("決める",),
    "変更する": ("変える",),
    "確認する": ("確かめる",),
    "受け持つ": ("担当する",),
    "預かる": ("保管する",),
    "学ぶ": ("習う", "勉強する"),
    "訪ねる": ("訪問する",),
    "手渡す": ("渡す",),
    "交付する": ("渡す",),
    "入れ替える": ("交換する",),
}
_GIVING = ("与える", "授ける", "贈る", "支給する")
_GIVING_TO_A_PERSON = ("支払う", "渡す")
_RECEIVING = Predicate("", "もらえる", "下一段", verb="もらえる", is_potential=True)
_ONE_WHO = re.compile("(?<=[るうくすつむぶただい])者")
_SHARE = 0.45


def varied(fact: Fact, cue: Cue, draws: random.Random) -> tuple[Fact, Cue]:
    """Often they stay as they are."""
    if fact.is_strict or draws.random() > _SHARE:
        return fact, cue
    fact = fact._replace(gap=fact.gap._replace(after=_ONE_WHO.sub("人", fact.gap.after)))
    cue = cue._replace(parts=tuple(each._replace(text=_ONE_WHO.sub("人", each.text)) for each in cue.parts))
    if not fact.predicate:
        return fact, cue
    follows_a_verb = "て" in (fact.gap.particle, *(each.particle for each in cue.parts))  # 受けてする
    is_vague = follows_a_verb or fact.gap.case == "を"  # 総務課がするのは？
    if verbs := [each for each in SYNONYMS.get(fact.predicate.plain, ()) if each != "する" or not is_vague]:
        return fact._replace(predicate=plain_verb(draws.choice(verbs))), cue
    return _received(fact, cue, fact.predicate.plain)


def _received(fact: Fact, cue: Cue, verb: str) -> tuple[Fact, Cue]:
    """夜勤をした人に支給する becomes 夜勤をした人がもらえる."""
    gap = fact.gap
    receivers = [each for each in cue.parts if each.case == "に" and PERSON.search(each.text)]
    asks_who = gap.case == "に" and bool(PERSON.search(fact.answer + gap.after))
    is_given = verb in _GIVING or (verb in _GIVING_TO_A_PERSON and (receivers or asks_who))
    others = [each.case for each in cue.parts if each not in receivers] + ([] if asks_who else [gap.case])
    if not is_given or {"が", "に", None} & set(others):
        return fact, cue
    if receivers and any(each.particle == "は" for each in cue.parts):
        return fact, cue
    parts = tuple(each._replace(particle="は", case="が") if each in receivers else each for each in cue.parts)
    if asks_who:
        fact = fact._replace(gap=gap._replace(particle="が", case="が"), asking=fact.asking._replace(kinds=()))
    return fact._replace(predicate=_RECEIVING), cue._replace(parts=parts)
