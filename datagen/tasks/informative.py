"""The stretches of a text that name something: amounts, acronyms, and compounds without their grammar.

Like the paper's words, compounds are found by a regular expression over one letter a character; see `tagging`.
"""

import functools
import re
from collections.abc import Sequence

from datagen.tasks.acronyms import find_acronyms
from datagen.tasks.amounts import find_amounts

WORD, AMOUNT, ACRONYM = range(3)
Span = tuple[int, int, int]  # start, end, and one of the above

# Closed classes of words that UniDic tags as it does any noun. The first point at a part of the text, or at a limit.
_POINTER = re.compile(
    "以[上下前後内外降来]|未満|各号|[前後]段|ただし書き?|但し?書|[前次同本各][条項号章節款表]|附則|別[表紙]"
)
# These say when, where, which or how many: the 後 of 終了後, the 等 of 子会社等, the 各 of 各部署.
_TRAILING = re.compile(
    "[前後中内外時間上下等毎頃目末際]|ごと|ら|たち|達|さま|さん|様|ごろ|自体|全体|程度|前後|当初|直[前後]|必要"
)
_LEADING = re.compile("[各同本当両約計翌毎おご御]")
_KATAKANA = re.compile("[ァ-ヺ][ァ-ヺー]{2,}")
_OTHER_RUNS = {"verb": rb"v+", "adjective": rb"j+", "adverb": rb"b+"}


def find_spans(text: str, kinds: bytes, starts: bytes, parts_of_speech: Sequence[str], shortest: int) -> list[Span]:
    """`kinds` and `starts` have each character's part of speech, and 1 where a token starts; and one place more."""
    left = bytearray(kinds)
    for match in _KATAKANA.finditer(text):  # MeCab finds particles in a name that it does not know: スピロ/ノ/ラクトン
        if b"." in kinds[match.start() : match.end()]:
            left[match.start() : match.end()] = b"n" * len(match[0])
    kinds = bytes(left)
    amounts = list(find_amounts(text, kinds, starts))
    acronyms = [(a, b) for a, b in find_acronyms(text) if not any(a < end and start < b for start, end in amounts)]
    for start, end in (*amounts, *acronyms, *map(re.Match.span, _POINTER.finditer(text))):
        if starts[end] or text[start].isascii() or not starts[start]:  # 本条約 points at nothing
            left[start:end] = b"." * (end - start)
    spans: list[Span] = []
    if nouns := "noun" in parts_of_speech:
        spans += [(start, end, AMOUNT) for start, end in amounts]
    if nouns or "proper_noun" in parts_of_speech:
        spans += [(start, end, ACRONYM) for start, end in acronyms]
        for match in _compounds(shortest).finditer(left):
            start, end = _trimmed(text, kinds, starts, *match.span(1))
            if end - start >= shortest and (b"o" in kinds[start:end] or (nouns and b"n" in kinds[start:end])):
                spans.append((start, end, WORD))
    for name in _OTHER_RUNS.keys() & parts_of_speech:
        spans += [(*match.span(), WORD) for match in re.finditer(_OTHER_RUNS[name], left)]
    return sorted(spans)


@functools.cache
def _compounds(shortest: int) -> re.Pattern[bytes]:
    """A run that follows a bare numeral is the tail of a word."""
    return re.compile(rb"(?=[^.]{%d})(?<![pnosaqtukd])[tsk]*(p*[noaqu][pnosaqtuk]*)" % shortest)


def _trimmed(text: str, kinds: bytes, starts: bytes, start: int, end: int) -> tuple[int, int]:
    while start < end:
        last = max(starts.rfind(1, start, end), start)
        if kinds[last] not in b"pqt" and not _TRAILING.fullmatch(text, last, end):
            break
        end = last
    while start < end:
        second = starts.index(1, start + 1)
        is_adverb = kinds[start] == ord("a") and second - start > 1 and kinds[second] in b"pno"  # 今回手術
        if not is_adverb and not (_LEADING.fullmatch(text, start, second) and kinds[second] in b"pnoaqu"):
            break
        start = second
    return start, end
