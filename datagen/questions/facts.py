"""A fact: an answer, the gap that it leaves in its clause, and the ways to say which fact is meant."""

from typing import NamedTuple

from datagen.questions.predicates import Predicate
from datagen.questions.question_words import Asking

IS = "="  # in place of a particle, where the gap is what the topic is
DESCRIPTION_CHARS = 15  # from which an answer does not stand for the terms in it


class Part(NamedTuple):
    """An argument of a clause, with all that depends on it."""

    text: str
    particle: str
    terms: frozenset[str]
    case: str | None = None  # the particle that it has inside another clause, where は cannot stand
    place: int = 0  # in its clause; the numbers are even, so that a gap can move between two
    is_plain: bool = False  # only nouns, so that a subject and の can stand before it
    is_a_proviso: bool = False  # so no question may leave it out


class Gap(NamedTuple):
    """The argument that holds the answer."""

    before: str
    after: str
    particle: str
    case: str | None = None
    place: int = 0
    can_end: bool = True  # a question, as in …するのはどこ


class Subject(NamedTuple):
    """What a passage is about, and the words that join it to a question."""

    name: str
    link: str = "について、"
    can_own: bool = True  # as in 青嵐票の日当額


class Sentence(NamedTuple):
    """A sentence, and what its questions need in order to stand alone."""

    text: str
    subjects: tuple[Subject, ...]
    enough: int  # with terms of so many characters, a question needs no subject
    title: Subject | None = None
    is_strict: bool = False  # its questions keep every phrase, and ask only for whole arguments and amounts

    @property
    def room(self) -> int:
        """The most characters of it that a question may hold."""
        return 64 if self.is_strict else 48


class Cue(NamedTuple):
    """One choice of what to say beside the question word."""

    parts: tuple[Part, ...]
    subject: Subject | None = None
    fallback: int = 0  # it is used only where every cue with a lower number fits two answers

    @property
    def terms(self) -> frozenset[str]:
        return frozenset([self.subject.name] if self.subject else []).union(*(each.terms for each in self.parts))

    @property
    def length(self) -> int:
        subject = len(self.subject.name) + 2 if self.subject else 0
        return subject + sum(len(each.text) + len(each.particle) for each in self.parts)


class Fact(NamedTuple):
    answer: str
    asking: Asking
    gap: Gap
    predicate: Predicate | None  # None where the gap is the predicate
    cues: tuple[Cue, ...]
    start: int = 0  # of the answer in its sentence
    is_name: bool = False  # the cue describes it, so one can ask what it is called
    is_strict: bool = False  # as its sentence is, so its questions keep the words that it has

    @property
    def length(self) -> int:
        """Of its shortest question, without the question word and the ending."""
        predicate = self.predicate.plain if self.predicate else ""
        return min(each.length for each in self.cues) + len(self.gap.before + self.gap.after + predicate)

    @property
    def slot(self) -> tuple[str, ...]:
        """Facts with one slot can be taken for each other, unless their cues tell them apart."""
        if self.predicate:
            verb = self.predicate.verb or self.predicate.lead + self.predicate.base
        else:  # the end of the topic says what is asked of it, as 額 does in 日当額
            verb = "".join(each.text[-1] for each in self.cues[0].parts[-1:])
        particle = self.gap.case or self.gap.particle
        return verb, self.gap.before, self.gap.after, "を" if particle in ("は", "が") else particle
