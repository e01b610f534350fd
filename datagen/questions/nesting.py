"""Of two answers of which one holds the other, the one that people would ask for."""

import re
from collections.abc import Iterable

from datagen.questions.facts import Fact

_AMOUNT = re.compile("[^の]{0,3}[0-9０-９][^の]*")


def without_nested(facts: Iterable[Fact]) -> list[Fact]:
    """The facts are those of one sentence. An amount and a definition are asked apart from what holds or is in them."""
    kept = list(facts)
    terms = [each for each in kept if not _AMOUNT.fullmatch(each.answer) and not _is_a_definition(each)]
    dropped = []
    for outer in terms:
        inner = [each for each in terms if _holds(outer, each)]
        # 裏門の脇 and 電気代の領収書 are whole answers, whereas 暗号鍵の管理 adds little to 暗号鍵.
        is_whole = outer.asking.kinds or all(each.asking.words[0] != "何" for each in inner)
        dropped += inner if is_whole else [outer]
    return [each for each in kept if each not in dropped]


def _holds(outer: Fact, inner: Fact) -> bool:
    is_within = outer.start <= inner.start and inner.start + len(inner.answer) <= outer.start + len(outer.answer)
    return is_within and inner.answer != outer.answer


def _is_a_definition(fact: Fact) -> bool:
    return not fact.predicate and any(each.particle == "とは" for each in fact.cues[0].parts)
