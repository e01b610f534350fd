"""A sentence that no passage can hold, as excerpts that each repeat its subject and mark what they leave out.

Long brackets are taken out first, so that the subject stays with its predicate. What is still too long is cut at its
clauses. An excerpt is a set of positions in the sentence, so it can have no word and no order of its own.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datagen.tally import size

OMISSION = "〔…〕"
_CLOSES = {"（": "）)", "(": "）)", "「": "」", "『": "』"}
_BRACKET = re.compile("[（(「『）)」』]")
_DIGIT = "[0-9０-９〇一二三四五六七八九十]"
_COMMA = f"(?:(?<!{_DIGIT})[、，]|[、，](?!{_DIGIT}))"  # and not that of 一、〇〇〇円
# Where to cut, the best first: after a sentence, after a clause, after any comma or an item's term, before "and".
_CUTS = [
    re.compile("。"),
    re.compile("(?:[」』]と|[しきりずてでがばに]|(?<!とあるの)は|場合|ほか)[、，](?!かつ|又は|若しくは)"),
    re.compile(f"(?<!とあるのは){_COMMA}|(?<![ァ-ン])　"),
    re.compile(".(?=並びに|又は|及び|若しくは|その他)|とあるのは[、，]?"),
]
# What holds for the clauses after it: a topic, a condition, a column's name, or the article whose words are replaced.
_TOPIC = re.compile("(?<!とあるの)(?<![又若])(?<!若しく)は[、，]|中(?=「)|(?<!\\d)：")
_CONDITION = re.compile("(?:ときは|ときには|場合に?は|場合においては|にあ[つっ]ては)[、，]|中")
_CLAUSE_END = re.compile(f"{_COMMA}|[。　]")
_PHRASE_END = re.compile(
    f"(?:[はがるたび]|並びに|(?<!そ)の(?!{_DIGIT}|規定))(?![ぁ-ん、，（(）)]|及び|又は|並びに|若しくは)"
)
_ITEM_NUMBER = re.compile(r"\S{1,8}　")
# After a list of provisions, what is said of each: その改正規定は、四月一日から施行する。
_OF_EACH = re.compile("の?(?:改正)?規定(?:は、|　)[^　「」（）]+$")
_RESTRICTS = re.compile("(?:を除く|に限る)。(?=[^。（）]*。?）$)")
_SHORTEST_ASIDE, _DEEPEST, _LONGEST_SENTENCE = 16, 8, 20_000

Positions = set[int]


class Excerpt(NamedTuple):
    text: str
    added: int  # characters that are marks, or that an earlier excerpt has


class _NoCut(Exception):
    """A stretch has no place to cut within the room."""


def excerpts(sentence: str, room: int) -> list[Excerpt]:
    """Each has up to `room` characters, and together they have the whole sentence. Empty if it cannot be cut."""
    if len(sentence) > _LONGEST_SENTENCE:
        return []
    cutter = _Cutter(sentence, room)
    try:
        parts = list(cutter.parts(range(len(sentence)), cutter.frame()))
    except _NoCut:
        return []
    found, seen = [], Positions()
    for part in parts:
        text = cutter.written(part)
        found.append(Excerpt(text, size(text) - sum(not sentence[at].isspace() for at in part - seen)))
        seen |= part
    return found


class _Cutter:
    def __init__(self, sentence: str, room: int) -> None:
        self.sentence, self.room = sentence, room
        self.closing: dict[int, int] = {}  # for each bracket that opens and is closed
        opened: list[int] = []
        for bracket in _BRACKET.finditer(sentence):
            if bracket[0] in _CLOSES:
                opened.append(bracket.start())
            elif opened and bracket[0] in _CLOSES[sentence[opened[-1]]]:
                self.closing[opened.pop()] = bracket.start()

    def frame(self) -> Positions:
        """What every excerpt shows: the item's number, and the predicate of a subject that is one long list."""
        number = _ITEM_NUMBER.match(self.sentence)
        ending = _OF_EACH.search(self.sentence, len(self.sentence) - self.room // 4)
        is_of_all = ending and "は、" not in self.sentence[: ending.start()]
        return {*range(number.end() if number else 0), *(range(*ending.span()) if ending and is_of_all else ())}

    def written(self, positions: Positions) -> str:
        text, expected = [], 0
        for at in sorted(positions):
            text.append(self.sentence[at] if at == expected else OMISSION + self.sentence[at])
            expected = at + 1
        return "".join(text) + ("" if expected == len(self.sentence) else OMISSION)

    def fits(self, positions: Positions) -> bool:
        return len(positions) <= self.room and len(self.written(positions)) <= self.room

    def parts(self, span: range, context: Positions, depth: int = 0) -> Iterator[Positions]:
        """Those of the sentence, or of what a bracket holds. Each also shows the `context`."""
        if depth > _DEEPEST:
            raise _NoCut
        outer = self._outside_brackets(span)
        ranks = {at: rank for rank, cut in reversed([*enumerate(_CUTS)]) for at in self._ends(cut, span, outer)}
        ranks[span.stop] = -1
        topics, start = self._ends(_TOPIC, span, outer), span.start
        while start < span.stop:
            shown = context | self._subject(topics, start, span, outer, depth)
            end, (own, asides) = self._next_part(start, span, ranks, outer, shown)
            yield shown | own
            for at in asides:
                lead = self._subject(topics, at, span, outer, depth) | self._phrase(at, span, outer, self.room // 8)
                inside = range(at + 1, self.closing[at])
                brackets = {*range(at, inside.stop + 1)} - self._contents(at)
                yield from self.parts(inside, context | lead | brackets, depth + 1)
            start = end

    def _next_part(
        self, start: int, span: range, ranks: dict[int, int], outer: Positions, shown: Positions
    ) -> tuple[int, tuple[Positions, list[int]]]:
        """Where it ends, its positions, and the brackets that were emptied to make it fit."""
        if rest := self._fitted(range(start, span.stop), outer, shown):
            return span.stop, rest
        ends = sorted(at for at in ranks if start < at < span.stop)
        whole = [at for at in ends if at - start <= self.room and self.fits(shown | {*range(start, at)})]
        # Neither this part nor the last should be a scrap.
        ample = [at for at in whole if at - start >= self.room // 3 and span.stop - at >= self.room // 6]
        if ample and ranks[end := min(ample, key=lambda at: (ranks[at], -at))] < len(_CUTS) - 1:
            return end, ({*range(start, end)}, [])
        fitted = {}
        for at in ends:
            if not (part := self._fitted(range(start, at), outer, shown)):
                break
            fitted[at] = part
        if not fitted:
            raise _NoCut
        end = min(fitted, key=lambda at: (len(fitted[at][0]) < self.room // 3, ranks[at], -at))
        return end, fitted[end]

    def _fitted(self, span: range, outer: Positions, shown: Positions) -> tuple[Positions, list[int]] | None:
        """The span with as few of its brackets emptied as will do, asides before quotations and the longest first."""
        if len(own := outer.intersection(span)) > self.room:
            return None
        brackets = [at for at in own if self.closing.get(at, 0) - at > _SHORTEST_ASIDE]
        brackets.sort(key=lambda at: (self.sentence[at] in "（(", self.closing[at] - at, at))
        own, emptied = set(span), []
        while not self.fits(shown | own):
            # Quotations are the matter of their sentence, so it is cut between them if that is possible.
            if not brackets or (self.sentence[brackets[-1]] in "「『" and self._has_a_comma(span, outer)):
                return None
            emptied.append(at := brackets.pop())
            own -= self._contents(at)
        return own, sorted(emptied)

    def _has_a_comma(self, span: range, outer: Positions) -> bool:
        return any(at < span.stop for at in self._ends(_CLAUSE_END, span, outer))

    def _contents(self, bracket: int) -> Positions:
        """Without a closing を除く or に限る, which stays to show that the sentence has an exception."""
        end = self.closing[bracket]
        kept = _RESTRICTS.search(self.sentence, bracket, end + 1)
        return {*range(bracket + 1, end)} - {*range(*kept.span() if kept else (0,))}

    def _subject(self, topics: list[int], before: int, span: range, outer: Positions, depth: int) -> Positions:
        """The first subject and the nearest, and any condition after that. Within brackets, only the nearest."""
        ends = [at for at in topics if at <= before]
        clause = max(self._ends(_CLAUSE_END, range(span.start, before), outer), default=span.start)
        if self.sentence[clause] != "「" and self.sentence[before] != "「":  # 第三条中 holds only for quotations
            ends = [at for at in ends if self.sentence[at - 1] != "中"]
        subjects = [at for at in ends if not self._is_a_condition(at)]
        chosen = set(ends[-1:] if depth else [*subjects[:1], *subjects[-1:], *ends[-1:]])
        longest = self.room // max(5 + 3 * depth, 3 * len(chosen))
        return Positions().union(*(self._phrase(at, span, outer, longest) for at in chosen))

    def _is_a_condition(self, end: int) -> bool:
        return any(_CONDITION.fullmatch(self.sentence, at, end) for at in range(max(end - 8, 0), end))

    def _phrase(self, end: int, span: range, outer: Positions, longest: int) -> Positions:
        """The clause that ends here, or its last phrases. It never begins within a word or a number."""
        before = range(span.start, end - 1)
        clause = range(max(self._ends(_CLAUSE_END, before, outer), default=span.start), end)
        own = set(clause)
        for at in outer.intersection(clause):
            if self.closing.get(at, 0) - at > _SHORTEST_ASIDE:
                own -= self._contents(at)
        for start in (clause.start, *(at for at in self._ends(_PHRASE_END, clause, outer) if at < end - 4)):
            own = {at for at in own if at >= start}
            if len(own) <= longest:
                break
        return own if len(own) <= 2 * longest else Positions()

    def _outside_brackets(self, span: range) -> Positions:
        """The outermost brackets themselves count as outside."""
        outer, at = Positions(), span.start
        while at < span.stop:
            outer.add(at)
            at = self.closing.get(at, at + 1)
        return outer

    def _ends(self, pattern: re.Pattern[str], span: range, outer: Positions) -> list[int]:
        found = pattern.finditer(self.sentence, span.start, span.stop)
        return [each.end() for each in found if each.end() - 1 in outer and each.end() - 1 not in self.closing]
