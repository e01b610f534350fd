"""Questions in, answers with their sources out. An answer is always a span of the passage that it cites."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from datagen.answering.ranking import Candidate, Index, Shortlist, shortlist

# For each candidate of each list, a model's log-likelihood. It is added to the candidate's score.
Reader = Callable[[Sequence[Shortlist]], Sequence[Sequence[float]]]


class Answer(NamedTuple):
    """All but the question are None where the documents do not say."""

    question: str
    answer: str | None = None
    sentence: str | None = None
    source: str | None = None
    passage: str | None = None
    passage_id: str | None = None


def answer(index: Index, questions: Sequence[str], reader: Reader | None = None) -> list[Answer]:
    lists = [shortlist(index, each) for each in questions]
    answerable = [each for each in lists if each.confidence >= 0]
    read = reader(answerable) if reader and answerable else [[0.0] * len(each.candidates) for each in answerable]
    best = {each.question: _best(each.candidates, more) for each, more in zip(answerable, read, strict=True)}
    return [_cited(each, best[each]) if each in best else Answer(each) for each in questions]


def _best(candidates: Sequence[Candidate], more: Sequence[float]) -> Candidate:
    return max(zip(candidates, more, strict=True), key=lambda each: each[0].score + each[1])[0]


def _cited(question: str, best: Candidate) -> Answer:
    return Answer(question, best.text, best.sentence, best.passage.source, best.passage.text, best.passage.passage_id)
