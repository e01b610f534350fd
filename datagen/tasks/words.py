"""Noun compounds, found with fugashi.

MeCab prints two numbers a token. NumPy turns them into one letter a character, and a regular expression over those
letters finds the compounds, so there is no Python object for each token.
"""

import functools
import itertools
import re
import shlex
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import fugashi
import numpy as np
import unidic_lite

from datagen.tasks.characters import characters

PREFIX, NOUN, SUFFIX, NUMERAL, COUNTER, ADVERBIAL, OTHER = b"pnsdca."
_KIND_BY_PART_OF_SPEECH = {
    "名詞,数詞": NUMERAL,
    "名詞,普通名詞,副詞可能": ADVERBIAL,
    "名詞,普通名詞": NOUN,
    "名詞,固有名詞": NOUN,
    "形状詞,一般": NOUN,  # 可能 in 可能性
    "接頭辞,*": PREFIX,
    "接尾辞,名詞的": SUFFIX,
    "接尾辞,形状詞的": SUFFIX,
}
# UniDic cuts 保険契約者 in three; this joins it again. A run that follows a bare numeral is the tail of a word.
_COMPOUND = re.compile(rb"(?<![pnsd])p*n(?:[pns]*[ns])?")
# MeCab drops these spaces and stops at NUL. With full-width spaces in their place, the tokens cover the text.
_SKIPPED_BY_MECAB = re.compile("[\x00-\x20\xd0]")
_RARE_KANJI = re.compile("[\U00020000-\U0003ffff]")  # such as 𠮷, which UniDic takes for a symbol
# UniDic can read these as nouns, which would glue them to the term beside them.
_NO_PART_OF_A_TERM = re.compile(
    "当該|並びに|ならびに|それぞれ|同じ|その[後他]|の際|限り|(?<=歳)[代台時]"
    "|第[一二三四五六七八九十百千]+[条項号]中?|同[条項号]中"
)
_BYTES_OF_A_KANJI = 3


class Word(NamedTuple):
    start: int  # code points
    end: int
    position: int  # user-perceived characters
    length: int


def find_words(texts: Sequence[str]) -> list[list[Word]]:
    """The compounds of each text, without punctuation, symbols or numbers. Fastest on hundreds of texts at once."""
    if not texts:
        return []
    segmented = [characters(text) for text in texts]
    bases = [each if isinstance(each, str) else "".join(character[0] for character in each) for each in segmented]
    kinds = _kinds([_for_mecab(base) for base in bases])
    found = []
    origin = 0
    for each in segmented:
        offsets = range(len(each) + 1) if isinstance(each, str) else [0, *itertools.accumulate(map(len, each))]
        spans = (match.span() for match in _COMPOUND.finditer(kinds[origin : origin + len(each)]))
        found.append([Word(offsets[first], offsets[last], first, last - first) for first, last in spans])
        origin += len(each) + 1
    return found


def _for_mecab(text: str) -> str:
    """Stand-ins of the same length for what MeCab misreads, and a space that parts this text from the next."""
    text = _NO_PART_OF_A_TERM.sub(lambda match: "、" * len(match[0]), text)
    return _RARE_KANJI.sub("吉", _SKIPPED_BY_MECAB.sub("\u3000", text)) + "\u3000"


def _kinds(texts: list[str]) -> bytes:
    """One letter for each character of the joined texts."""
    tokens = np.fromstring(" ".join(map(_tagger().parse, texts)), dtype=np.int32, sep=" ").reshape(-1, 2)
    kinds, sizes = _kind_by_context_id()[tokens[:, 0]], tokens[:, 1]

    # 第二十一条 is a number with its prefix and counter: no context can tell the order of its characters.
    numeral = kinds == NUMERAL
    counter_like = (kinds == SUFFIX) | (((kinds == NOUN) | (kinds == ADVERBIAL)) & (sizes == _BYTES_OF_A_KANJI))
    kinds[np.roll(numeral, 1) & counter_like] = COUNTER

    joined = "".join(texts)
    code_points = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32)
    starts_a_character = np.frombuffer(joined.encode(), dtype=np.uint8) & 0xC0 != 0x80
    # In hiragana, a noun that can be an adverb joins clauses (ため, うち). In kanji it is part of terms (検査結果).
    first = code_points[np.cumsum(starts_a_character)[np.cumsum(sizes) - sizes] - 1]
    adverbial = kinds == ADVERBIAL
    kinds[adverbial] = np.where((first[adverbial] >= ord("ぁ")) & (first[adverbial] <= ord("ん")), OTHER, NOUN)

    kinds = np.repeat(kinds, sizes)[starts_a_character]
    # UniDic calls some symbols nouns, such as the － of ＰＤ－Ｌ１.
    kinds[~_is_letter()[np.minimum(code_points, 0xFFFF)] & (kinds != NUMERAL)] = OTHER
    return kinds.tobytes()


@functools.cache
def _tagger() -> fugashi.GenericTagger:
    folder = Path(unidic_lite.DICDIR)
    token = "%phl %pl "  # context id, length in bytes
    arguments = ["-r", str(folder / "mecabrc"), "-d", str(folder), "-O", "", "-F", token, "-U", token, "-E", ""]
    return fugashi.GenericTagger(shlex.join(arguments))


@functools.cache
def _kind_by_context_id() -> np.ndarray:
    lines = Path(unidic_lite.DICDIR, "left-id.def").read_text(encoding="utf-8").splitlines()
    kinds = np.full(len(lines), OTHER, dtype=np.uint8)
    for line in lines:
        number, features = line.split(" ", 1)
        fitting = (kind for name, kind in _KIND_BY_PART_OF_SPEECH.items() if features.startswith(f"{name},"))
        kinds[int(number)] = next(fitting, OTHER)
    return kinds


@functools.cache
def _is_letter() -> np.ndarray:
    return np.array([unicodedata.category(chr(point))[0] == "L" for point in range(0x10000)])
