"""Of two answers of which one holds the other, the one that people would ask for."""

import re
from collections.abc import Iterable

from datagen.questions.facts import Fact
from datagen.questions.question_words import Asking

_OF_A_NOUN = re.compile("の[^ぁ-ん]+[ぁ-ん]?")
_ADDS_LITTLE = re.compile("の(?:管理|対応|実施|利用|使用|[^ぁ-ん]?[ぁ-ん]+)$")
_AMOUNT = re.compile("[^の]{0,3}[0-9０-９][^の]*")


def without_nested(facts: Iterable[Fact]) -> list[Fact]:
    """The facts are those of one sentence. An amount and a definition are asked apart from what holds or is in them."""
    kept = list(facts)
    terms = [each for each in kept if not _AMOUNT.fullmatch(each.answer) and not _is_a_definition(each)]
    dropped = []
    for outer in terms:
        inner = [each for each in terms if _holds(outer, each) and not _are_apart(outer, each)]
        # 裏門の脇 and 電気代の領収書 are whole answers, whereas 暗号鍵の管理 adds little to 暗号鍵.
        is_whole = outer.asking.kinds or all(each.asking.words[0] != "何" for each in inner)
        is_the_subject = outer.start == 0 and outer.asking == Asking(("何",)) and not _ADDS_LITTLE.search(outer.answer)
        dropped += inner if is_whole or is_the_subject else [outer]
    return [each for each in kept if each not in dropped]


def _are_apart(outer: Fact, inner: Fact) -> bool:
    """People ask both 誰の許可が要る and 何が要る."""
    word, other = outer.asking.words[0], inner.asking.words[0]
    if word == "どのような人" or (word == "いつ" and outer.answer.endswith(("の前", "の後"))):
        return True
    if not _OF_A_NOUN.fullmatch(inner.gap.after):
        return False
    is_telling = other in ("誰", "何色") or (other == "どこ" and bool(inner.asking.kinds))
    return is_telling and word != other


def _holds(outer: Fact, inner: Fact) -> bool:
    is_within = outer.start <= inner.start and inner.start + len(inner.answer) <= outer.start + len(outer.answer)
    return is_within and inner.answer != outer.answer


def _is_a_definition(fact: Fact) -> bool:
    return not fact.predicate and any(each.particle == "とは" for each in fact.cues[0].parts)
