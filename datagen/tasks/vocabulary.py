"""A domain's own words: a MeCab dictionary, and terms that are blanked before other words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from datagen.corpus.cleaning import clean
from datagen.tasks.tagging import Dictionary

# リスク is no word of アスタリスク, nor ALT of HALT.
_WITHIN_A_RUN = re.compile("(?<=[ァ-ヺー])[ァ-ヺー]|(?<=[0-9A-Za-z０-９Ａ-Ｚａ-ｚ])[0-9A-Za-z０-９Ａ-Ｚａ-ｚ]")
_FIRST_CELL = re.compile(r'"([^"]*)"|((?:[^\t,;]|(?<=\d),(?=\d))*)')  # the comma of 2,3-DPG is its own
_PREFIX_CHARS = 2


@dataclass(frozen=True)
class Vocabulary:
    dictionary: Dictionary = field(default_factory=Dictionary)
    terms: frozenset[str] = frozenset()

    def find_terms(self, text: str) -> Iterator[tuple[int, int]]:
        """The longest term at each place, from the left and without overlap."""
        free = 0
        for start in range(len(text) if self.terms else 0):
            for length in self._lengths.get(text[start : start + _PREFIX_CHARS], ()) if start >= free else ():
                end = start + length
                is_term = end <= len(text) and text[start:end] in self.terms
                if is_term and not _WITHIN_A_RUN.match(text, start) and not _WITHIN_A_RUN.match(text, end):
                    yield start, end
                    free = end
                    break

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        lengths = defaultdict(set)
        for term in self.terms:
            lengths[term[:_PREFIX_CHARS]].add(len(term))
        return {prefix: sorted(each, reverse=True) for prefix, each in lengths.items()}


def terms_of(text: str) -> frozenset[str]:
    """One a line. Anything after a tab, comma or semicolon, such as a reading, is ignored."""
    cells = (_FIRST_CELL.match(line.strip()) for line in text.splitlines())
    return frozenset(filter(None, (clean(cell[1] or cell[2] or "") for cell in cells if cell)))
