"""The texts that are closest to a query, by BM25 on kanji and pairs of characters.

Such terms need no tagger, so they are counted in arrays, many times faster than words, and 備品 is found in 備品廃棄
however a tagger would cut it. They are hashed, so an index holds no text.
"""

import functools
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import bm25s
import numpy as np
from scipy import sparse

VERSION = 1  # raised whenever the same texts come to give another index
_KANA, _KANJI, _LETTER = 1, 2, 3
_TEXTS_AT_ONCE = 500
_SYNONYM_WEIGHT = 0.2
_FEWEST_BITS, _MOST_BITS = 18, 22  # of a term's hash
_UNSEEN_TEXTS = 10  # among a few texts, a word that several have may still be a rare one


class Hit(NamedTuple):
    at: int
    score: float


class Retriever:
    def __init__(self, bm25: bm25s.BM25) -> None:
        self._bm25, self._starts = bm25, np.asarray(bm25.scores["indptr"])
        self._size, self._bits = bm25.scores["num_docs"], (len(self._starts) - 1).bit_length() - 1

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Retriever":
        counts, lengths = _counted(texts)
        bm25 = bm25s.BM25(k1=1.2, b=0.5)
        # bm25s would count each text in Python. These are the weights of its method `lucene`.
        having = np.diff(counts.indptr)
        damping = (bm25.k1 * (1 - bm25.b + bm25.b * lengths / max(lengths.sum(), 1) * len(texts))).astype(np.float32)
        weights = counts.data / (counts.data + damping[counts.indices])
        weights *= np.repeat(np.log((len(texts) + 1) / (having + 0.5)).astype(np.float32), having)
        bm25.scores = {"data": weights, "indices": counts.indices, "indptr": counts.indptr, "num_docs": len(texts)}
        bm25.vocab_dict, bm25.nonoccurrence_array = {}, None
        return cls(bm25)

    @classmethod
    def load(cls, folder: Path) -> "Retriever":
        return cls(bm25s.BM25.load(folder, mmap=True, allow_pickle=False, load_vocab=False))

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, allow_pickle=False)

    def closest(self, query: str, most: int, synonyms: str = "") -> list[Hit]:
        """The best comes first. A text that shares no term with the query never comes."""
        terms = np.unique(_terms([query], self._bits)[0])
        if not len(terms) or not self._size:
            return []
        scores = self._bm25.get_scores_from_ids(terms.tolist())
        if len(others := np.setdiff1d(_terms([synonyms], self._bits)[0], terms)):
            scores += _SYNONYM_WEIGHT * self._bm25.get_scores_from_ids(others.tolist())
        least = np.partition(scores, -most)[-most] if most < len(scores) else 0
        found = np.flatnonzero((scores >= least) & (scores > 0))
        return [Hit(int(at), float(scores[at])) for at in found[np.argsort(-scores[found], kind="stable")[:most]]]

    def having(self, word: str) -> int:
        """How many texts at most hold this word."""
        terms = _terms([word], self._bits)[0]
        return int((self._starts[terms + 1] - self._starts[terms]).min()) if len(terms) else self._size

    def rarity(self, word: str) -> float:
        """Its idf, scaled so that a word of one text has 1 in a corpus of any size."""
        size = self._size + _UNSEEN_TEXTS
        return math.log(size / max(self.having(word), 1)) / math.log(size)


def _counted(texts: Sequence[str]) -> tuple[sparse.csc_array, np.ndarray]:
    """How often each text has each term, and how many terms it has."""
    bits = min(max(len(texts).bit_length() + 10, _FEWEST_BITS), _MOST_BITS)
    parts = [_terms(texts[at : at + _TEXTS_AT_ONCE], bits) for at in range(0, len(texts) or 1, _TEXTS_AT_ONCE)]
    terms, lengths = map(np.concatenate, zip(*parts, strict=True))
    del parts
    starts: np.ndarray = np.append(0, lengths.cumsum()).astype(np.int32 if len(terms) < 2**31 else np.int64)
    counts = sparse.csr_array((np.ones(len(terms), np.uint16), terms, starts), (len(texts), 1 << bits)).tocsc()
    counts.sum_duplicates()
    return counts, lengths


def _terms(texts: Sequence[str], bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The terms of all texts in turn, and how many each has. A pair never joins hiragana to another script."""
    folded, scripts = _characters()
    codes = np.frombuffer("\n".join([*texts, "\n"]).encode("utf-32-le", "replace"), np.uint32).clip(max=0xFFFF)
    codes, script = folded.take(codes), scripts.take(codes)
    one, other = script[:-1], script[1:]
    is_a_pair = (one > 0) & (other > 0) & ((one == _KANA) == (other == _KANA))
    is_a_term = np.column_stack([one == _KANJI, is_a_pair]).ravel()
    places = np.flatnonzero(is_a_term)
    keys = np.column_stack([codes[:-1], codes[:-1] << 16 | codes[1:]]).ravel().take(places)
    ends = 2 * np.cumsum([0, *(len(each) + 1 for each in texts)])
    return (keys * np.uint32(2654435761) >> 32 - bits).astype(np.int32), np.diff(places.searchsorted(ends))


@functools.cache
def _characters() -> tuple[np.ndarray, np.ndarray]:
    """For each code point, the one that stands for it in any width and case, and its script."""
    folded: np.ndarray = np.arange(0x10000, dtype=np.uint32)
    scripts: np.ndarray = np.zeros(0x10000, np.uint8)
    for code in (*range(0x500), *range(0x3005, 0x3100), *range(0xFF00, 0xFFA0)):
        plain = unicodedata.normalize("NFKC", chr(code)).casefold()[0]
        folded[code], scripts[code] = ord(plain), _KANA if "ぁ" <= plain <= "ゟ" else _LETTER * plain.isalnum()
    scripts[0x3400:0xA000] = scripts[0xF900:0xFB00] = _KANJI
    return folded, scripts
