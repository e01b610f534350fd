"""Which of a clause's other phrases a question keeps, and when it must name its subject."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datagen.questions.clauses import Clause, is_topic, modifiers, terms_of
from datagen.questions.facts import Cue, Part, Subject
from datagen.questions.gaps import is_specific
from datagen.questions.lexicon import LIGHT_NOUN, PERSON, POINTER
from datagen.questions.phrases import Phrase, Role

_MOST_CHOICES, _MOST_CUES = 200, 8
_LEGAL_FORMULA = re.compile(".{1,6}令で定めるところにより|遅滞なく|あらかじめ|速やかに|直ちに")


class Needs(NamedTuple):
    """What a sentence's questions need in order to stand alone."""

    subjects: tuple[Subject, ...]
    title: Subject | None
    enough: int  # characters of terms that need no subject
    is_legal: bool


def cues_for(
    sentence: str, clause: Clause, others: Sequence[Phrase], said: frozenset[str], room: int, needs: Needs
) -> tuple[Cue, ...]:
    """The shortest few. `said` are the terms that the gap and the predicate have, and `room` the characters left."""
    choices = [_choices(sentence, clause, each, needs.is_legal) for each in others]
    kept = [tuple(filter(None, each)) for each in itertools.islice(itertools.product(*choices), _MOST_CHOICES)]
    kept = [parts for parts in kept if Cue(parts).length <= room]
    weights = [_weight(said | Cue(parts).terms) for parts in kept]
    least = min(max(weights, default=0) / 2, 8)
    cues = [
        cue
        for parts, weight in zip(kept, weights, strict=True)
        if weight >= least
        for cue in _named(parts, said, weight, needs)
    ]
    cues = sorted(dict.fromkeys(cues), key=lambda cue: cue.length)
    # The fullest stays too, since it is the last to fit a second answer.
    cues = cues[: _MOST_CUES - 1] + cues[_MOST_CUES - 1 :][-1:]
    if cues and needs.title and needs.title != cues[-1].subject:
        fullest = cues[-1]
        both = f"{needs.title.name}の{fullest.subject.name}" if fullest.subject else ""
        cues.append(Cue(fullest.parts, Subject(both, can_own=False) if both else needs.title, True))
    return tuple(cues)


def _named(parts: tuple[Part, ...], said: frozenset[str], weight: int, needs: Needs) -> Iterator[Cue]:
    text = "".join([*said, *(each.text for each in parts)])
    if weight >= needs.enough or any(each.name in text for each in needs.subjects):
        yield Cue(parts)
    elif weight >= (4 if needs.is_legal else 2):
        yield from (Cue(parts, each) for each in needs.subjects)


def _weight(terms: frozenset[str]) -> int:
    return sum(map(len, terms))


def _choices(sentence: str, clause: Clause, phrase: Phrase, is_legal: bool) -> list[Part | None]:
    """The phrase whole, without its relative clause, or left out. Empty if it is needed and cannot be used."""
    whole = sentence[phrase.first : phrase.end]
    if phrase.role is Role.ADVERB and not phrase.children and phrase is not clause.arguments[-1]:
        return [None]
    if phrase.words[0].is_a("接続詞") or (is_legal and _LEGAL_FORMULA.fullmatch(whole)):
        return [None]
    members = phrase.subtree()
    while (
        len(members) > 1
        and members[0].role is Role.ADVERB
        and members[0].head
        and not members[0].noun
        and members[0].has_comma
    ):
        members = members[1:]
    starts = [0] if is_legal else [0, *_shorter(members)]
    found: list[Part | None] = [_part(sentence, clause, members[start:]) for start in starts]
    found = [each for each in found if each and not POINTER.search(each.text + each.particle)]
    return found if is_legal or _is_needed(clause, phrase) else [None, *found]


def _shorter(members: list[Phrase]) -> list[int]:
    """Where the phrase can start without a relative clause, if what is left still says something."""
    root = members[-1]
    if not root.noun or root.is_predicate:
        return []
    last = max((at for at, each in enumerate(members) if each.role is Role.RELATIVE), default=-1)
    rest = members[last + 1 :]
    is_whole = all(each.role in (Role.MODIFIER, Role.CONJUNCT) for each in rest[:-1])
    says_enough = any(map(is_specific, rest)) and not LIGHT_NOUN.fullmatch(rest[0].name)
    return [last + 1] if last >= 0 and is_whole and says_enough else []


def _part(sentence: str, clause: Clause, members: list[Phrase]) -> Part:
    root = members[-1]
    text = sentence[members[0].start : root.words[-1].end]
    is_plain = not any(each.is_predicate for each in members) and all(each.noun for each in members)
    is_plain = is_plain and len(members) < 3 and root.particle in ("は", "には") and not root.is_circumstance
    particle, case = root.particle, clause.case_of(root)
    if root.has_comma and (not particle or root.is_predicate or root.is_circumstance or len(text) > 12):
        particle, case = (
            (particle + "、", None if case is None else case + "、") if not is_topic(root) else (particle, case)
        )
    return Part(text, particle, terms_of(members), case, root.start, is_plain)


def _is_needed(clause: Clause, phrase: Phrase) -> bool:
    """The clause would be ungrammatical without it, or say something else."""
    if phrase.role in (Role.MODIFIER, Role.CONJUNCT, Role.RELATIVE) or phrase.particle in ("を", "と", "も", "をも"):
        return True
    if is_topic(phrase) or phrase.particle == "が":
        is_agent = PERSON.search(phrase.name) and not modifiers(phrase)
        return not (is_agent and clause.predicate.takes_an_object)
    if phrase is clause.arguments[-1] and not clause.complement:
        return phrase.particle in ("に", "へ", "には", "から", "として", "") or phrase.role is Role.ADVERB
    return phrase.role is Role.SUBORDINATE and phrase.particle not in ("て", "ば", "")
