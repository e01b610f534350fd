"""A set of words to search a text for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from datagen.personal.view import View

_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class Words:
    """Found whatever their width, case and spaces, in a time that does not grow with their number."""

    spellings: frozenset[str] = field(default=frozenset(), repr=False)
    lengths: dict[str, set[int]] = field(default_factory=dict, repr=False)  # by first character

    @classmethod
    def of(cls, words: Iterable[str]) -> "Words":
        spellings = frozenset(filter(None, (folded(View.of(each).text) for each in words)))
        lengths: dict[str, set[int]] = {}
        for each in spellings:
            lengths.setdefault(each[0], set()).add(len(each))
        return cls(spellings, lengths)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        if not self.spellings:
            return
        letters, places = folded(text), list[int]()
        for at, first in enumerate(letters):
            for length in self.lengths.get(first, ()):
                if at + length <= len(letters) and letters[at : at + length] in self.spellings:
                    places = places or [each.start() for each in _NOT_SPACE.finditer(text)]
                    start, end = places[at], places[at + length - 1] + 1
                    if not (_joins(text, start) or _joins(text, end)):
                        yield start, end


def folded(text: str) -> str:
    """One character for each that is no space; İ alone would become two."""
    return "".join(text.split()).replace("İ", "i").lower()


def _joins(text: str, at: int) -> bool:
    """Ito is not in Monitor, nor 123 in 1234."""
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdecimal())
