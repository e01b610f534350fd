"""From a question to a short list of spans, by two linear models: one ranks, and one says whether to answer at all."""

import functools
import math
import re
import tomllib
from collections.abc import Callable, Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np

from datagen.answering import declining, spans, words
from datagen.answering import question as questions
from datagen.answering.features import Asked, Evidence, Features, Match
from datagen.answering.retrieval import Retriever
from datagen.answers import normalized

_PASSAGES, _SENTENCES = 8, 6  # that are read, and of all theirs, that are searched for spans


class Passage(NamedTuple):
    passage_id: str
    source: str  # the file, with its page, slide or sheet
    text: str
    sentence_starts: tuple[int, ...] = ()  # what stands before the first is headings


class Index(NamedTuple):
    retriever: Retriever
    passage_at: Callable[[int], Passage]

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> "Index":
        return cls(Retriever.of([each.text for each in passages]), passages.__getitem__)


class Candidate(NamedTuple):
    text: str  # word for word from the passage
    sentence: str
    passage: Passage
    score: float  # the log of its probability by the rules, given that there is an answer


class Shortlist(NamedTuple):
    question: str
    candidates: list[Candidate]  # the best first
    confidence: float  # log-odds that the documents answer it, shifted so that below 0 it is declined


class Option(NamedTuple):
    """A span that is not yet weighed."""

    text: str
    features: Features
    passage: Passage
    evidence: Evidence
    match: Match


def shortlist(index: Index, question: str, most: int = 5) -> Shortlist:
    if not (found := options(index, question)):
        return Shortlist(question, [], -math.inf)
    scores = [weighed(each.features, weights()["rank"]) for each in found]
    best = merged(found, scores)
    candidates = [Candidate(found[at].text, _support(found[at]), found[at].passage, score) for at, score in best[:most]]
    at, score = best[0]
    return Shortlist(question, candidates, weighed(doubts(found[at], scores[at], score), weights()["answer"]))


def options(index: Index, text: str) -> list[Option]:
    question = questions.parse(text)
    synonyms = (each for word in question.words for each in words.synonyms(word) if not re.search("[ぁ-ん]{2}", each))
    hits = index.retriever.closest(_query(question), _PASSAGES, " ".join(synonyms))
    asked, read = Asked.of(question, index.retriever), []
    for hit in hits:
        passage = index.passage_at(hit.at)
        reading = spans.read(passage.text, passage.sentence_starts)
        rival = next((each.score for each in hits if each != hit), 0)
        evidence = Evidence(asked, reading, passage.text, hit.score / hits[0].score, max(1 - rival / hit.score, 0))
        read += [(passage, evidence, match) for match in evidence.sentences if any(evidence.found)]
        if reading.reply and normalized(reading.headings[-1].text) == normalized(text):  # a FAQ's very question
            match = evidence.sentences[0]
            return [Option(*each, passage, evidence, match) for each in evidence.of_whole(match)]
    if any(match.holds > 0 for *_, match in read):
        read = [each for each in read if each[2].holds >= 0]
    shares = {evidence: asked.share(evidence.found) for _, evidence, _ in read}
    for evidence in shares:
        evidence.rival = max((share for other, share in shares.items() if other is not evidence), default=0)
    found, seen = [], set()
    for passage, evidence, match in sorted(read, key=lambda each: -each[1].promise(each[2]))[:_SENTENCES]:
        own = list(evidence.of_spans(match))
        own += [] if passage in seen else evidence.of_whole(match)
        seen.add(passage)
        found += [Option(span, features, passage, evidence, match) for span, features in own]
    return found


def merged(found: Sequence[Option], scores: Sequence[float]) -> list[tuple[int, float]]:
    """The best place of each wording, with the log of the probability of all its places. The best comes first."""
    shares = np.array(scores) - np.logaddexp.reduce(scores)
    best: dict[str, tuple[int, float]] = {}
    for at in np.argsort(-shares, kind="stable").tolist():
        wording = normalized(found[at].text) or found[at].text
        first, share = best.get(wording, (at, -math.inf))
        best[wording] = first, float(np.logaddexp(share, shares[at]))
    return sorted(best.values(), key=lambda each: -each[1])


def doubts(best: Option, score: float, log_probability: float) -> Features:
    own = {"score": score / 5, "lead": math.exp(log_probability), "bias": 1}
    return declining.of_passage(best.evidence, best.match) | declining.of_span(best.evidence, best.features) | own


def weighed(features: Features, table: dict[str, float]) -> float:
    return sum(table.get(name, 0) * value for name, value in features.items())


@functools.cache
def weights() -> dict[str, dict[str, float]]:
    return tomllib.loads((resources.files(__package__) / "weights.toml").read_text("utf-8"))


def _query(question: questions.Question) -> str:
    """Its words, with compounds kept whole."""
    said, end = "", 0
    for word in sorted(question.words, key=lambda each: each.token.start):
        said += " " * (word.token.start != end) + word.token.text
        end = word.token.end
    return said


def _support(option: Option) -> str:
    """A FAQ's reply is shown whole, since its conditions are part of it."""
    return option.evidence.reading.reply or option.match.sentence.text
