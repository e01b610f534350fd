"""A user's own list: words to mask, patterns to mask, and words to leave. No message quotes it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import regex

from datagen import keyed
from datagen.errors import UserError
from datagen.personal.placeholders import Found
from datagen.personal.surnames import Surnames
from datagen.personal.words import Words

_PATTERN, _KEEP = "re:", "keep:"
_SECONDS = 5.0  # for one pattern on one stretch of text


@dataclass(frozen=True)
class OwnList:
    masked: Words = Words()
    kept: Words = Words()
    patterns: tuple[tuple[int, regex.Pattern[str]], ...] = field(default=(), repr=False)  # each with its line
    surnames: Surnames = Surnames()

    @classmethod
    def of(cls, lines: Iterable[str]) -> "OwnList":
        masked, kept, patterns = [], [], []
        for number, line in enumerate(map(str.strip, lines), 1):
            if line.startswith(_PATTERN):
                patterns.append((number, _checked(line.removeprefix(_PATTERN).strip(), number)))
            elif line.startswith(_KEEP):
                kept.append(line.removeprefix(_KEEP))
            else:  # a sheet's row may have a name, its reading and numbers; 1,000 stays whole
                masked += [
                    each.strip('" ') for each in regex.split(r"\t|(?<!\d),|(?<=\d{4}),|,(?!\d{3}(?![-\d]))", line)
                ]
        return cls(Words.of(masked), Words.of(kept), tuple(patterns), Surnames.of(masked))

    @property
    def fingerprint(self) -> str:
        patterns = sorted(pattern.pattern for _, pattern in self.patterns)
        entries = sorted(self.masked.spellings), sorted(self.kept.spellings), patterns
        return keyed.digest(*entries) if any(entries) else ""

    def matches(self, text: str) -> Iterator[Found]:
        for number, pattern in self.patterns:
            try:
                spans = [each.span() for each in pattern.finditer(text, timeout=_SECONDS)]
            except TimeoutError:
                raise UserError(f"the pattern in line {number} of --personal-list is too slow; simplify it") from None
            yield from (Found(start, end, "listed") for start, end in spans if start < end)


NO_LIST = OwnList()


def _checked(pattern: str, number: int) -> regex.Pattern[str]:
    try:
        if not (compiled := regex.compile(pattern)).fullmatch(""):
            return compiled
    except (regex.error, RecursionError):
        raise UserError(f"line {number} of --personal-list is no regular expression; mend it") from None
    raise UserError(f"the pattern in line {number} of --personal-list matches where there is no text; mend it")
