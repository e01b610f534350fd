"""Which cues fit more than one answer, among the facts of many passages."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from datagen.questions.facts import Cue, Fact


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class Clashes:
    """A cue is ambiguous if a fact with the same slot and another answer has all of its terms.

    Comparing terms, and not questions, makes this independent of the wordings that are drawn.
    """

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._having: dict[tuple[tuple[str, ...], str], set[tuple[str, frozenset[str]]]] = defaultdict(set)
        for fact in facts:
            terms = frozenset[str]().union(*(cue.terms for cue in fact.cues))
            entry, slot = (folded(fact.answer), terms), fact.slot
            for term in ("", *terms):
                self._having[slot, term].add(entry)

    def clear_cues(self, fact: Fact) -> list[Cue]:
        clear = [cue for cue in fact.cues if not self._is_ambiguous(fact, cue)]
        lowest = min((cue.fallback for cue in clear), default=0)
        return [cue for cue in clear if cue.fallback == lowest]

    def _is_ambiguous(self, fact: Fact, cue: Cue) -> bool:
        terms, slot, own = cue.terms, fact.slot, folded(fact.answer)
        rivals = min((self._having[slot, term] for term in terms or [""]), key=len)
        return any(answer != own and terms <= theirs for answer, theirs in rivals)
