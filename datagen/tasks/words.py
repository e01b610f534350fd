"""The words that may be blanked.

NumPy turns MeCab's tokens into one letter a character, and a regular expression over those letters finds the
compounds, so there is no Python object for each token.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datagen.tasks import tagging
from datagen.tasks.characters import characters
from datagen.tasks.informative import AMOUNT, WORD, Span, find_spans
from datagen.tasks.tagging import ADVERBIAL, COUNTER, NAME, NOUN, NUMERAL, OTHER, SUFFIX, Dictionary
from datagen.tasks.vocabulary import Vocabulary

# UniDic cuts 保険契約者 in three; this joins it again. A run that follows a bare numeral is the tail of a word.
_COMPOUND = rb"(?<![pnosd])p*[no](?:[pnos]*[nos])?"
_RUNS = {
    "noun": _COMPOUND,
    "proper_noun": rb"(?=[pns]*o)" + _COMPOUND,
    "verb": rb"v+",
    "adjective": rb"j+",
    "adverb": rb"b+",
}
# MeCab drops these spaces and stops at NUL. With full-width spaces in their place, the tokens cover the text.
_SKIPPED_BY_MECAB = re.compile("[\x00-\x20\xd0]")
_RARE_KANJI = re.compile("[\U00020000-\U0003ffff]")  # such as 𠮷, which UniDic takes for a symbol
# UniDic can read these as nouns, which would glue them to the term beside them. Each choice begins with a
# plain character, which lets `re` skip ahead.
_NO_PART_OF_A_TERM = re.compile(
    "当該|並びに|ならびに|それぞれ|同じ|その[後他]|の際|限り|代(?<=歳.)|台(?<=歳.)|時(?<=歳.)"
    "|第[一二三四五六七八九十百千]+[条項号]中?|同[条項号]中"
)
_BYTES_OF_A_KANJI = 3
_COARSE = bytes.maketrans(b"uqkt", b"nnss")


class Word(NamedTuple):
    start: int  # code points
    end: int
    position: int  # user-perceived characters
    length: int
    is_term: bool = False
    kind: int = WORD


_word = functools.partial(tuple.__new__, Word)  # a third of the time that Word(…) takes


def find_words(
    texts: Sequence[str],
    parts_of_speech: Sequence[str] = ("noun",),
    vocabulary: Vocabulary = Vocabulary(),
    shortest: int = 1,
    informative: bool = False,
) -> list[list[Word]]:
    """The words of each text: the paper's, or the informative ones. Fastest on hundreds of texts at once."""
    if not texts:
        return []
    # Looking ahead passes over most short runs, which halves the time of the search.
    runs = re.compile(b"(?=[^.]{%d})(?:%b)" % (shortest, b"|".join(_RUNS[each] for each in parts_of_speech)))
    segmented = [characters(text) for text in texts]
    bases = [each if isinstance(each, str) else "".join(character[0] for character in each) for each in segmented]
    kinds, starts = _kinds([_for_mecab(base) for base in bases], vocabulary.dictionary, informative)
    found = []
    origin = 0
    for text, base, each in zip(texts, bases, segmented, strict=True):
        stop = origin + len(each)
        if informative:
            spans = find_spans(base, kinds[origin:stop] + b".", starts[origin:stop] + b"\1", parts_of_speech, shortest)
        else:
            here = map(re.Match.span, runs.finditer(kinds[origin:stop]))
            spans = [(a, b, WORD) for a, b in here if b - a >= shortest]
        origin = stop + 1
        if isinstance(each, str) and not vocabulary.terms:
            found.append([_word((a, b, a, b - a, False, kind)) for a, b, kind in spans])
            continue
        offsets = range(len(each) + 1) if isinstance(each, str) else [0, *itertools.accumulate(map(len, each))]
        whole = [span for span in vocabulary.find_terms(text) if span[0] in offsets and span[1] in offsets]
        terms = [(offsets.index(start), offsets.index(end)) for start, end in whole]
        kind_of = {term: _kind_of_a_term(*term, spans) for term in terms} | {(a, b): kind for a, b, kind in spans}
        found.append(
            [Word(offsets[a], offsets[b], a, b - a, (a, b) in terms, kind) for (a, b), kind in kind_of.items()]
        )
    return found


def part_of_speech(text: str, end: int, dictionary: Dictionary) -> str:
    """Of the token that ends a word, such as 名詞,普通名詞,一般."""
    text = _for_mecab(text)
    tokens = tagging.tokens(text, dictionary)
    edges = itertools.accumulate(size for _, size in tokens)
    return next(name for (name, _), edge in zip(tokens, edges, strict=True) if edge >= len(text[:end].encode()))


def _kind_of_a_term(start: int, end: int, spans: Sequence[Span]) -> int:
    """The hint of the term 月880円 would give its figures away."""
    return AMOUNT if any(kind == AMOUNT and a < end and start < b for a, b, kind in spans) else WORD


def _for_mecab(text: str) -> str:
    """Stand-ins of the same length for what MeCab misreads, and a space that parts this text from the next."""
    text = _NO_PART_OF_A_TERM.sub(lambda match: "、" * len(match[0]), text)
    return _RARE_KANJI.sub("吉", _SKIPPED_BY_MECAB.sub("\u3000", text)) + "\u3000"


def _kinds(texts: list[str], dictionary: Dictionary, fine: bool) -> tuple[bytes, bytes]:
    """One letter for each character of the joined texts; and if `fine`, 1 for each that starts a token."""
    kinds, sizes = tagging.kinds_and_sizes(texts, dictionary)
    if not fine:
        kinds = np.frombuffer(kinds.tobytes().translate(_COARSE), dtype=np.uint8).copy()
        # 第二十一条 is a number with its prefix and counter: no context can tell the order of its characters.
        counter_like = (kinds == SUFFIX) | (np.isin(kinds, (NOUN, NAME, ADVERBIAL)) & (sizes == _BYTES_OF_A_KANJI))
        kinds[np.roll(kinds == NUMERAL, 1) & counter_like] = COUNTER

    joined = "".join(texts)
    code_points = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32)
    starts_a_character = np.frombuffer(joined.encode(), dtype=np.uint8) & 0xC0 != 0x80
    token_starts = np.cumsum(starts_a_character)[np.cumsum(sizes) - sizes] - 1
    # In hiragana, a noun that can be an adverb joins clauses (ため, うち). In kanji it is part of terms (検査結果).
    adverbial = kinds == ADVERBIAL
    first = code_points[token_starts[adverbial]]
    kinds[adverbial] = np.where((first >= ord("ぁ")) & (first <= ord("ん")), OTHER, ADVERBIAL if fine else NOUN)

    kinds = np.repeat(kinds, sizes)[starts_a_character]
    # UniDic calls some symbols nouns, such as the － of ＰＤ－Ｌ１.
    kinds[~_is_letter()[np.minimum(code_points, 0xFFFF)] & (kinds != NUMERAL)] = OTHER
    if not fine:
        return kinds.tobytes(), b""
    starts = np.zeros_like(kinds)
    starts[token_starts] = 1
    return kinds.tobytes(), starts.tobytes()


@functools.cache
def _is_letter() -> np.ndarray:
    return np.array([unicodedata.category(chr(point))[0] == "L" for point in range(0x10000)])
