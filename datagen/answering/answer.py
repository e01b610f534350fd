"""Questions in, answers with their sources out. An answer is always a span of the passage that it cites."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from datagen.answering.ranking import Candidate, Index, Shortlist, shortlist

_MOST_BEHIND = 3  # in log-odds, that a reader can make up

# For each candidate of each list, what a model adds to its score.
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
    return choose([shortlist(index, each) for each in questions], reader)


def choose(lists: Sequence[Shortlist], reader: Reader | None = None) -> list[Answer]:
    """The rules alone decide whether to answer. A reader is asked only where they leave a choice."""
    rivals = {each.question: _rivals(each) for each in lists if each.confidence >= 0}
    best = {question: each.candidates[0] for question, each in rivals.items()}
    if reader and (in_doubt := [each for each in rivals.values() if len(each.candidates) > 1]):
        for each, more in zip(in_doubt, reader(in_doubt), strict=True):
            best[each.question] = _best(each.candidates, more)
    return [
        _cited(each.question, best[each.question]) if each.question in best else Answer(each.question) for each in lists
    ]


def _rivals(found: Shortlist) -> Shortlist:
    least = found.candidates[0].score - _MOST_BEHIND
    return found._replace(candidates=[each for each in found.candidates if each.score > least])


def _best(candidates: Sequence[Candidate], more: Sequence[float]) -> Candidate:
    return max(zip(candidates, more, strict=True), key=lambda each: each[0].score + each[1])[0]


def _cited(question: str, best: Candidate) -> Answer:
    return Answer(question, best.text, best.sentence, best.passage.source, best.passage.text, best.passage.passage_id)
