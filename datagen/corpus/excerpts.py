"""A sentence that no passage can hold, as excerpts that each repeat its subject and mark what they leave out.

Long brackets are taken out first, so that the subject stays with its predicate. What is still too long is cut at its
clauses. An excerpt is a set of positions in the sentence, so it can have no word and no order of its own.
"""

import functools
import operator
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from datagen.tally import size

OMISSION = "〔…〕"
_CLOSES = {"（": "）)", "(": "）)", "「": "」", "『": "』"}
_BRACKET = re.compile("[（(「『）)」』]")
_DIGIT = "[0-9０-９〇一二三四五六七八九十]"
_NOT_IN_A_NUMBER = f"(?!(?<={_DIGIT}[、，]){_DIGIT})"  # as the comma of 一、〇〇〇円 is
# Where to cut, the best first: after a sentence, after a clause, after any comma or an item's term, before "and".
# These patterns begin with one set of characters where they can, which lets `re` skip ahead.
_CUTS = [
    re.compile("。"),
    re.compile(
        "[、，](?:(?<=[しきりずてでがばに].)|(?<=は.)(?<!とあるのは.)|(?<=(?:[」』]と|場合|ほか).))(?!かつ|又は|若しくは)"
    ),
    re.compile(f"[、，　](?<!とあるのは[、，])(?<![ァ-ン]　){_NOT_IN_A_NUMBER}"),
    re.compile(".(?=並びに|又は|及び|若しくは|その他)|とあるのは[、，]?"),
]
# What holds for the clauses after it: a topic, a condition, a column's name, or the article whose words are replaced.
_TOPIC = re.compile("は(?<!とあるのは)(?<![又若]は)(?<!若しくは)[、，]|中(?=「)|：(?<!\\d：)")
_CONDITION = re.compile(r"(?:ときは|ときには|場合に?は|場合においては|にあ[つっ]ては)[、，]\Z|中\Z")
_CLAUSE_END = re.compile(f"[、，。　]{_NOT_IN_A_NUMBER}")
_PHRASE_END = re.compile(
    f"(?:[はがるたび]|並びに|(?<!そ)の(?!{_DIGIT}|規定))(?![ぁ-ん、，（(）)]|及び|又は|並びに|若しくは)"
)
_ITEM_NUMBER = re.compile(r"\S{1,8}　")
# After a list of provisions, what is said of each: その改正規定は、四月一日から施行する。
_OF_EACH = re.compile("の?(?:改正)?規定(?:は、|　)[^　「」（）]+$")
_RESTRICTS = re.compile("(?:を除く|に限る)。(?=[^。（）]*。?）$)")
_SPACE, _RUN = re.compile(r"\s"), re.compile("(1+)|0+")
_SHORTEST_ASIDE, _DEEPEST, _LONGEST_SENTENCE = 16, 8, 20_000

Positions = int  # with a bit for each character of the sentence


class Excerpt(NamedTuple):
    text: str
    added: int  # characters that are marks, or that an earlier excerpt has


class _NoCut(Exception):
    """A stretch has no place to cut within the room."""


class _Level(NamedTuple):
    """The sentence, or what a bracket holds."""

    span: range
    depth: int
    outer: Positions  # outside the brackets within it, and those brackets themselves
    asides: list[int]  # where those of them open that are long enough to be emptied
    clause_ends: list[int]
    topic_ends: list[int]


def excerpts(sentence: str, room: int) -> list[Excerpt]:
    """Each has up to `room` characters, and together they have the whole sentence. Empty if it cannot be cut."""
    if len(sentence) > _LONGEST_SENTENCE:
        return []
    cutter = _Cutter(sentence, room)
    try:
        parts = list(cutter.parts(range(len(sentence)), cutter.frame()))
    except _NoCut:
        return []
    found, seen = [], sum(1 << each.start() for each in _SPACE.finditer(sentence))
    for part in parts:
        text = cutter.written(part)
        found.append(Excerpt(text, size(text) - (part & ~seen).bit_count()))
        seen |= part
    return found


def _between(start: int, stop: int) -> Positions:
    return (1 << stop) - (1 << start)


class _Cutter:
    def __init__(self, sentence: str, room: int) -> None:
        self.sentence, self.room, self.all = sentence, room, _between(0, len(sentence))
        self.closing: dict[int, int] = {}  # for each bracket that opens and is closed
        opened: list[int] = []
        for bracket in _BRACKET.finditer(sentence):
            if bracket[0] in _CLOSES:
                opened.append(bracket.start())
            elif opened and bracket[0] in _CLOSES[sentence[opened[-1]]]:
                self.closing[opened.pop()] = bracket.start()
        self.openings = sorted(self.closing)

    def frame(self) -> Positions:
        """What every excerpt shows: the item's number, and the predicate of a subject that is one long list."""
        number = _ITEM_NUMBER.match(self.sentence)
        ending = _OF_EACH.search(self.sentence, len(self.sentence) - self.room // 4)
        is_of_all = ending and "は、" not in self.sentence[: ending.start()]
        return _between(0, number.end() if number else 0) | (_between(*ending.span()) if ending and is_of_all else 0)

    def written(self, positions: Positions) -> str:
        bits = f"{positions:0{len(self.sentence)}b}"[::-1]
        return "".join([self.sentence[slice(*run.span())] if run[1] else OMISSION for run in _RUN.finditer(bits)])

    def fits(self, positions: Positions) -> bool:
        missing = self.all ^ positions
        return positions.bit_count() + len(OMISSION) * (missing & ~(missing << 1)).bit_count() <= self.room

    def parts(self, span: range, context: Positions, depth: int = 0) -> Iterator[Positions]:
        """Those of the sentence, or of what a bracket holds. Each also shows the `context`."""
        if depth > _DEEPEST:
            raise _NoCut
        level, start = self._level(span, depth), span.start
        ranks = {at: rank for rank, cut in reversed([*enumerate(_CUTS)]) for at in self._ends(cut, span, level.outer)}
        ranks[span.stop] = -1
        while start < span.stop:
            shown = context | self._subject(start, level)
            end, (own, asides) = self._next_part(start, level, ranks, shown)
            yield shown | own
            for at in asides:
                lead = self._subject(at, level) | self._phrase(at, level, self.room // 8)
                inside = range(at + 1, self.closing[at])
                brackets = _between(at, inside.stop + 1) & ~self._contents(at)
                yield from self.parts(inside, context | lead | brackets, depth + 1)
            start = end

    def _level(self, span: range, depth: int) -> _Level:
        outer, asides, free = _between(span.start, span.stop), [], span.start
        for at in _within(self.openings, span.start, span.stop):
            if at >= free:
                free = self.closing[at]
                outer ^= _between(at + 1, free)
                if free - at > _SHORTEST_ASIDE:
                    asides.append(at)
        return _Level(span, depth, outer, asides, self._ends(_CLAUSE_END, span, outer), self._ends(_TOPIC, span, outer))

    def _next_part(
        self, start: int, level: _Level, ranks: dict[int, int], shown: Positions
    ) -> tuple[int, tuple[Positions, list[int]]]:
        """Where it ends, its positions, and the brackets that were emptied to make it fit."""
        stop = level.span.stop
        if rest := self._fitted(start, stop, level, shown):
            return stop, rest
        ends = _within(sorted(ranks), start + 1, stop)
        # Neither this part nor the last should be a scrap.
        ample = _within(ends, start + self.room // 3, min(start + self.room, stop - self.room // 6) + 1)
        for end in sorted(ample, key=lambda at: (ranks[at], -at)):
            if ranks[end] < len(_CUTS) - 1 and self.fits(shown | _between(start, end)):
                return end, (_between(start, end), [])
        fitted = {}
        for at in ends:
            if not (part := self._fitted(start, at, level, shown)):
                break
            fitted[at] = part
        if not fitted:
            raise _NoCut
        end = min(fitted, key=lambda at: (fitted[at][0].bit_count() < self.room // 3, ranks[at], -at))
        return end, fitted[end]

    def _fitted(self, start: int, stop: int, level: _Level, shown: Positions) -> tuple[Positions, list[int]] | None:
        """With as few of its brackets emptied as will do, asides before quotations and the longest first."""
        own = _between(start, stop)
        if self.fits(shown | own):
            return own, []
        if (own & level.outer).bit_count() > self.room:
            return None
        brackets, emptied = _within(level.asides, start, stop), []
        brackets.sort(key=lambda at: (self.sentence[at] in "（(", self.closing[at] - at, at), reverse=True)
        for at in brackets:
            # Quotations are the matter of their sentence, so it is cut between them if that is possible.
            if self.sentence[at] in "「『" and _within(level.clause_ends, start + 1, stop):
                break
            emptied.append(at)
            own &= ~self._contents(at)
            if self.fits(shown | own):
                return own, sorted(emptied)
        return None

    def _contents(self, bracket: int) -> Positions:
        """Without a closing を除く or に限る, which stays to show that the sentence has an exception."""
        end = self.closing[bracket]
        kept = _RESTRICTS.search(self.sentence, bracket, end + 1)
        return _between(bracket + 1, end) & ~(_between(*kept.span()) if kept else 0)

    def _subject(self, before: int, level: _Level) -> Positions:
        """The first subject and the nearest, and any condition after that. Within brackets, only the nearest."""
        if not (ends := _within(level.topic_ends, 0, before + 1)):
            return 0
        # 第三条中 holds only for quotations.
        if self.sentence[self._start_of_clause(before, level)] != "「" and self.sentence[before] != "「":
            ends = [at for at in ends if self.sentence[at - 1] != "中"]
        subjects = [] if level.depth else [at for at in ends if not _CONDITION.search(self.sentence, at - 8, at)]
        chosen = {*subjects[:1], *subjects[-1:], *ends[-1:]}
        longest = self.room // max(5 + 3 * level.depth, 3 * len(chosen))
        return functools.reduce(operator.or_, [self._phrase(at, level, longest) for at in chosen], 0)

    def _phrase(self, end: int, level: _Level, longest: int) -> Positions:
        """The clause that ends here, or its last phrases. It never begins within a word or a number."""
        clause = range(self._start_of_clause(end - 1, level), end)
        own = _between(clause.start, end)
        for at in _within(level.asides, clause.start, end):
            own &= ~self._contents(at)
        for start in self._ends(_PHRASE_END, clause, level.outer) if own.bit_count() > longest else ():
            if start >= end - 4 or own.bit_count() <= longest:
                break
            own = own >> start << start
        return own if own.bit_count() <= 2 * longest else 0

    def _start_of_clause(self, at: int, level: _Level) -> int:
        """Going only by the text before this position, so that a comma there ends a clause even before a digit."""
        first = level.span.start
        if at > first and self._ends(_CLAUSE_END, range(at - 1, at), level.outer):
            return at
        return max(_within(level.clause_ends, 0, at), default=first)

    def _ends(self, pattern: re.Pattern[str], span: range, outer: Positions) -> list[int]:
        ends = map(re.Match.end, pattern.finditer(self.sentence, span.start, span.stop))
        return [end for end in ends if outer >> (end - 1) & 1 and end - 1 not in self.closing]


def _within(ascending: list[int], start: int, stop: int) -> list[int]:
    return ascending[bisect_left(ascending, start) : bisect_left(ascending, stop)]
