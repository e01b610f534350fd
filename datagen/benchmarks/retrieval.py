"""The passages that --open-book shows, by BM25 on MeCab's words.

They are part of each prompt, so another retrieval would change the scores of a stored sweep when it is extended.
"""

import unicodedata
from collections.abc import Sequence

import bm25s
import numpy as np

from datagen.benchmarks.items import Item
from datagen.tasks.tagging import Dictionary, surfaces


class Library:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._index = texts, bm25s.BM25()
        self._index.index([_words(each) for each in texts], show_progress=False)

    def closest(self, item: Item, most: int) -> list[str]:
        """The closest comes last, next to the question. A passage that shares no word with it never comes."""
        words = _words(" ".join([item.question, item.context, *item.options]))
        scores = self._index.get_scores(words) if words else np.zeros(0)
        ranked = [at for at in np.argsort(-scores, kind="stable")[:most].tolist() if scores[at] > 0]
        return [self._texts[at] for at in reversed(ranked)]


def _words(text: str) -> list[str]:
    found = surfaces(unicodedata.normalize("NFKC", text).casefold(), Dictionary())
    return [word for word in found if any(map(str.isalnum, word))]
