"""The passages that are closest to a question, by BM25 on MeCab's words."""

import unicodedata
from collections.abc import Sequence

import bm25s
import numpy as np

from datagen.answers import holds
from datagen.benchmarks.items import Item
from datagen.tasks.tagging import Dictionary, surfaces

_CANDIDATES = 10  # A passage that matches worse than these holds the answer by chance.


class Library:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._index = texts, bm25s.BM25()
        self._index.index([_words(each) for each in texts], show_progress=False)

    def closest(self, item: Item, most: int) -> list[str]:
        """The closest comes last, next to the question. A passage that shares no word with it never comes."""
        ranked = self._ranked(" ".join([item.question, item.context, *item.options]), most)
        return [self._texts[at] for at in reversed(ranked)]

    def source_of(self, item: Item) -> int | None:
        """The place of the text that holds an answer to a free item, and matches its question best."""
        ranked = self._ranked(" ".join([item.question, *item.references]), _CANDIDATES)
        return next((at for at in ranked if any(holds(self._texts[at], each) for each in item.references)), None)

    def _ranked(self, query: str, most: int) -> list[int]:
        words = _words(query)
        scores = self._index.get_scores(words) if words else np.zeros(0)
        return [at for at in np.argsort(-scores, kind="stable")[:most].tolist() if scores[at] > 0]


def _words(text: str) -> list[str]:
    found = surfaces(unicodedata.normalize("NFKC", text).casefold(), Dictionary())
    return [word for word in found if any(map(str.isalnum, word))]
