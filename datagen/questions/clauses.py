"""The clauses of a parsed sentence that could each be a sentence, with the topic that they share."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datagen.questions.lexicon import LIGHT_NOUN, PERSON
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import COPULA, Predicate, predicate_of

_OF_A_NOUN = (Role.MODIFIER, Role.CONJUNCT, Role.RELATIVE)
_QUALITY = re.compile("形状詞")
_NAMING = ("いう", "言う", "指す", "意味する")


class Clause(NamedTuple):
    arguments: list[Phrase]
    predicate: Predicate
    complement: Phrase | None = None  # the noun that the topic is said to be
    inherited: int = 0  # how many of the first arguments come from an earlier clause

    @property
    def topic(self) -> Phrase | None:
        """The last, since 洪水時は may stand before it."""
        return next(filter(is_topic, reversed(self.arguments)), None)

    def case_of(self, argument: Phrase) -> str | None:
        """The particle that は hides, or None where the rules cannot tell."""
        particle = argument.particle
        if particle not in ("は", "も", "とは"):
            if argument.is_predicate:
                return None if particle.endswith("は") else particle
            return particle.removesuffix("は").removesuffix("も")
        if argument.is_circumstance:
            return "に"
        others = {each.particle for each in self.arguments if each is not argument}
        if "は" in others or (self.predicate.takes_an_object and {"が", "を"} <= others):
            return None
        if not self.predicate.takes_an_object or self.predicate.plain.endswith("てある"):
            return None if "が" in others else "が"
        is_person = bool(PERSON.search(argument.name))
        if "を" in others:
            return "が" if is_person else None
        return "が" if is_person and "が" not in others else "を"


def is_topic(phrase: Phrase) -> bool:
    if phrase.is_predicate:
        return phrase.particle == "のは"
    return phrase.particle in ("は", "とは") and phrase.role is Role.ARGUMENT and not phrase.is_circumstance


def modifiers(phrase: Phrase) -> list[Phrase]:
    """What belongs to its noun. A noun with a copula also has the arguments of a clause."""
    own = phrase.children
    last = max((at for at, each in enumerate(own) if each.role not in _OF_A_NOUN), default=-1)
    return own[last + 1 :]


def clauses_of(phrases: list[Phrase], is_legal: bool) -> Iterator[Clause]:
    """In a statute, a verb before a comma is as often part of a condition, so the whole sentence is one clause."""
    mains = [each for each in phrases if each.role is Role.MAIN and each.is_predicate][-1 if is_legal else 0 :]
    final = predicate_of(phrases[-1].words)
    shared: list[Phrase] = []
    owner: Clause | None = None
    for main in mains:
        arguments = [each for each in main.children if is_legal or each.role is not Role.MAIN]
        predicate = predicate_of(main.words)
        own = [each for each in arguments if each.particle.endswith("は") and each.role is Role.ARGUMENT]
        if predicate:
            if final and final.is_past and main.particle != "が":  # the last verb has the tense for all
                predicate = predicate._replace(is_past=True)
            inherited = _inherited(shared, arguments, predicate, owner)
            clause = _clause(main, [*inherited, *arguments], predicate)._replace(inherited=len(inherited))
            yield clause
        if not shared or any(map(is_topic, own)):
            shared, owner = own, clause if predicate else None


def _inherited(
    shared: list[Phrase], arguments: list[Phrase], predicate: Predicate, owner: Clause | None
) -> list[Phrase]:
    """The topic of the `owner`, an earlier clause, if this one has a place for it."""
    particles = {each.particle for each in arguments}
    if owner and owner.topic and "を" in particles:
        is_a_value = owner.complement and not modifiers(owner.complement)
        if is_a_value or owner.case_of(owner.topic) == "を":
            return []
    has_subject = "が" in particles and ("を" in particles or not predicate.takes_an_object)
    return [] if has_subject or "も" in particles or any(map(is_topic, arguments)) else shared


def _clause(main: Phrase, arguments: list[Phrase], predicate: Predicate) -> Clause:
    """Xは800円とする and Xとは…をいう say what X is, as Xは800円である does."""
    has_topic = any(map(is_topic, arguments))
    if main.noun and predicate.base == COPULA:
        if has_topic and not predicate.is_negative and not _QUALITY.search(main.noun[-1].tag):
            return Clause([each for each in arguments if each not in modifiers(main)], predicate, main)
    elif has_topic and arguments[-1].noun and not predicate.is_negative:
        *others, last = arguments
        particles = {each.particle for each in others}
        is_set = predicate.plain in ("する", "される") and last.particle in ("と", "までと") and "を" not in particles
        if is_set or (predicate.verb in _NAMING and last.particle == "を"):
            return Clause(others, predicate, last)
    return Clause(arguments, predicate)


def terms_of(phrases: list[Phrase]) -> frozenset[str]:
    """The nouns that say what these phrases are about."""
    names = (each.name for each in phrases if each.role is not Role.ADVERB)
    return frozenset(name for name in names if name and not LIGHT_NOUN.fullmatch(name))
