"""One question of the quiz, and the ways of putting it."""

from typing import NamedTuple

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
    sentence_starts: tuple[int, ...] = (0,)

    @property
    def context(self) -> str:
        """The headings and lead-ins above its body."""
        return self.text[: self.sentence_starts[0]]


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
        return self._between(len(self.passage.context), len(self.passage.text))

    @property
    def in_sentence(self) -> Cloze:
        """With its context, and an item with the list above it."""
        text, starts = self.passage.text, self.passage.sentence_starts
        start = max(each for each in starts if each <= self.term.start)
        end = min((each for each in starts if each >= self.term.end), default=len(text))
        is_listed = text[start - 1 : start] in ("\n", "、")
        return self._between(starts[0] if is_listed else start, end - text.endswith("\n", 0, end))

    @property
    def question(self) -> str:
        return GAP.join(self.in_sentence).strip()

    @property
    def source_text(self) -> str:
        """As much of the passage as is ever shown."""
        return self.term.text.join(self.in_passage)

    def _between(self, start: int, end: int) -> Cloze:
        text, term = self.passage.text, self.term
        before = self.passage.context + text[start : term.start][-_CHARS_AROUND:]
        return Cloze(before, text[term.end : end][:_CHARS_AROUND])


def asked(question: str) -> str:
    return _INSTRUCTION + question


def is_early(passage: Passage, term: Term) -> bool:
    return term.start + term.end < len(passage.context) + len(passage.text)
