"""One question of the quiz, and the ways of putting it."""

import itertools
from typing import NamedTuple

from datagen.corpus.sentences import split_sentences
from datagen.quiz.terms import Term

RECALL, ASKED = FORMATS = ("recall", "asked")
TRAINED, HELD_OUT = "trained", "held_out"
FEWEST_HELD_OUT = 16  # passages that can serve as the control
GAP = "（　）"
_INSTRUCTION = f"次の文の{GAP}に入る語句は何ですか。\n"  # no method trains on it
_CHARS_AROUND = 150  # on either side of a gap, so that a question fits any model


class Passage(NamedTuple):
    passage_id: str
    doc_id: str
    source: str
    text: str


class Cloze(NamedTuple):
    before: str
    after: str


class Item(NamedTuple):
    passage: Passage
    term: Term
    choices: tuple[str, ...]  # the terms of its quartet
    quartet: str
    block: str

    @property
    def answer(self) -> int:
        return self.choices.index(self.term.text)

    @property
    def in_passage(self) -> Cloze:
        return self._between(0, len(self.passage.text))

    @property
    def in_sentence(self) -> Cloze:
        text, ends = self.passage.text, [0]
        for sentence in split_sentences(text):
            at = text.find(sentence, ends[-1])
            ends += [at + len(sentence)] * (at >= 0)  # lines that were joined are not found
        for start, end in itertools.pairwise(ends):
            if start <= self.term.start and self.term.end <= end:
                return self._between(start, end)
        return self._between(ends[-1], len(text)) if ends[-1] <= self.term.start else self.in_passage

    @property
    def question(self) -> str:
        return GAP.join(self.in_sentence).strip()

    @property
    def source_text(self) -> str:
        """As much of the passage as is ever shown."""
        return self.term.text.join(self.in_passage)

    def _between(self, start: int, end: int) -> Cloze:
        text, term = self.passage.text, self.term
        return Cloze(text[start : term.start][-_CHARS_AROUND:], text[term.end : end][:_CHARS_AROUND])


def asked(question: str) -> str:
    return _INSTRUCTION + question


def is_early(passage: Passage, term: Term) -> bool:
    return term.start + term.end < len(passage.text)
