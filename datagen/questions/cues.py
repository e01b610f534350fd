"""Which of a clause's other phrases a question keeps, and when it must name its subject."""

import itertools
import re
from collections.abc import Iterable, Iterator

from datagen.questions.clauses import Clause, is_specific, is_topic, terms_of
from datagen.questions.facts import Cue, Part, Sentence, Subject
from datagen.questions.lexicon import PERSON, POINTER
from datagen.questions.phrases import Phrase, Role

_MOST_CHOICES, _MOST_CUES = 200, 6
_SHORT_PHRASE, _TRIMMED_PHRASE = 11, 18
_SLACK = 14  # characters by which a cue may be longer than the shortest
_ENOUGH_WITHOUT_A_TOPIC = 16  # characters of terms, where the topic is the answer
_LIMIT = re.compile("(?:以[上下]の|未満の|を)$")  # 10万円を超える, which a phrase must keep
_LABELS = re.compile("では(?!な|あり|いけ)"), re.compile("(?:時|とき|場合|際)に?は")
_FORMULA = re.compile(".{1,6}令で定めるところにより|第.*の規定により|遅滞なく|あらかじめ|速やかに|直ちに|いつでも")


def cues_for(
    sentence: Sentence, clause: Clause, asked: Phrase | None, said: frozenset[str], used: int, is_telling: bool = False
) -> tuple[Cue, ...]:
    """The shortest few, for a gap in the argument `asked`. The gap has the terms `said`, and `used` characters.

    A question word such as 何日以内 or どこ `is_telling`: with the subject and the verb, it needs no other fact.
    """
    is_telling = is_telling and not sentence.is_strict
    if asked and is_topic(asked) and sentence.title and all(asked.name not in each.name for each in sentence.subjects):
        sentence = sentence._replace(enough=max(sentence.enough, _ENOUGH_WITHOUT_A_TOPIC))
    choices = [_choices(sentence, clause, each, is_telling) for each in clause.arguments if each is not asked]
    if asked and _is_contrasted(sentence, asked):  # only the rest of its clause tells it from the other case
        choices = [[part for part in each if part] or each for each in choices]
    kept = [tuple(filter(None, each)) for each in itertools.islice(itertools.product(*choices), _MOST_CHOICES)]
    terms = {parts: said | Cue(parts).terms for parts in kept if Cue(parts).length + used <= sentence.room}
    weights = {parts: sum(map(len, each)) for parts, each in terms.items()}
    least = min(max(weights.values(), default=0) / 2, 7)
    # Of 何が廃止された, the verb says enough.
    is_a_term = len(clause.predicate.verb) > 3 and clause.predicate.verb.endswith(("する", "される"))
    is_a_cleft = clause.topic and clause.topic.is_predicate  # 借りられるのは何分まで
    verb = 2 if (is_a_term or is_a_cleft or clause.predicate.lead == "必要") and not sentence.is_strict else 0
    named = (
        _named(sentence, parts, terms[parts], weight + verb) for parts, weight in weights.items() if weight >= least
    )
    bare = (
        _once(Cue(parts, subject))
        for parts, weight in weights.items()
        if is_telling and (weight < least or weight + verb < 2) and (parts or _needs_no_part(clause))
        for subject in sentence.subjects or ([None] if weight > max(sentence.enough, 2) else [])
    )
    cues = sorted(dict.fromkeys(itertools.chain(*named, bare)), key=lambda cue: cue.length)
    if not cues and asked and _is_an_instruction(sentence, clause, asked):
        cues = [_once(Cue(parts, subject)) for parts in list(weights)[-1:] for subject in sentence.subjects]
    if not cues:
        return ()
    short, fullest = _varied(sentence, cues), cues[-1]
    fallbacks = [] if fullest in short else [fullest._replace(fallback=1)]
    if title := sentence.title:
        own = next(
            (each for each in (fullest.subject, *sentence.subjects) if each and each.name not in title.name), None
        )
        fallbacks += [Cue(fullest.parts, own, 2)] if own else []
        both = Subject(f"{title.name}の{own.name}", can_own=False) if own and fullest.subject else title
        fallbacks.append(Cue(fullest.parts, both, 3))
    return (*short, *fallbacks)


def standing_alone(sentence: Sentence, choices: Iterable[tuple[Part, ...]], used: int) -> tuple[Cue, ...]:
    """Of these choices of parts, those that fit, with a subject where they say too little."""
    cues: list[Cue] = []
    for parts in choices:
        if Cue(parts).length + used <= sentence.room and not any(POINTER.search(each.text) for each in parts):
            terms = Cue(parts).terms
            cues += _named(sentence, parts, terms, sum(map(len, terms)) + 2 * bool(parts))
    cues.sort(key=lambda cue: cue.length)
    return tuple(_varied(sentence, cues)) if cues else ()


def _varied(sentence: Sentence, cues: list[Cue]) -> list[Cue]:
    """The shortest few. People name any one word of a passage, so each term also gets its shortest cue."""
    short = [cue for cue in cues[:_MOST_CUES] if cue.length <= cues[0].length + _SLACK]
    if sentence.is_strict:
        return short
    bare = [cue for cue in cues[:2] if not cue.subject]
    about = [_once(Cue(cue.parts, each)) for cue in bare for each in sentence.subjects]
    said = frozenset[str]().union(*(cue.terms for cue in short))
    for cue in [*cues, *about]:
        if not cue.terms <= said and cue.length <= cues[0].length + 2 * _SLACK:
            short.append(cue)
            said |= cue.terms
    return short


def _is_an_instruction(sentence: Sentence, clause: Clause, asked: Phrase) -> bool:
    """見積書を添える and 結果を点検簿に記す have one term. The subject and the verb are enough to ask for it."""
    particles = sorted(each.particle for each in clause.arguments if each.role is not Role.ADVERB)
    is_short = particles == ["を"] or (particles == ["に", "を"] and asked.particle == "に")
    is_a_term = is_specific(asked) if not asked.children else all(each.role is Role.MODIFIER for each in asked.children)
    is_told = clause.predicate.is_an_act or clause.predicate.plain.endswith("させる")
    return is_short and is_a_term and is_told and not sentence.is_strict


def _needs_no_part(clause: Clause) -> bool:
    """It has no object and no condition."""
    return all(clause.case_of(each) != "を" and each.role is not Role.SUBORDINATE for each in clause.arguments)


def _once(cue: Cue) -> Cue:
    """Without its subject, if its parts name that."""
    return Cue(cue.parts) if cue.subject and any(cue.subject.name in each.text for each in cue.parts) else cue


def _named(sentence: Sentence, parts: tuple[Part, ...], terms: frozenset[str], weight: int) -> Iterator[Cue]:
    text = " ".join([*terms, *(each.text for each in parts)])
    if weight >= sentence.enough or any(each.name in text for each in sentence.subjects):
        yield Cue(parts)
    elif weight >= (4 if sentence.is_strict else 2):
        yield from (Cue(parts, each) for each in sentence.subjects)


def _choices(sentence: Sentence, clause: Clause, phrase: Phrase, is_telling: bool) -> list[Part | None]:
    """The phrase whole, trimmed, or left out. Empty if it is needed and cannot be used."""
    is_loose = phrase.role is Role.ADVERB and not phrase.children and phrase is not clause.arguments[-1]
    if is_loose or phrase.words[0].is_a("接続詞") or _FORMULA.fullmatch(sentence.text, phrase.first, phrase.end):
        return [None]
    members = phrase.subtree()
    is_binding = phrase.is_a_proviso or _is_contrasted(sentence, phrase)
    starts = [0] if sentence.is_strict or phrase.is_a_proviso else [0, *_later_starts(members)]
    parts = [_part(sentence.text, clause, members[start:]) for start in starts]
    usable: list[Part | None] = [each for each in parts if not POINTER.search(each.text + each.particle)]
    if sentence.is_strict or is_binding:
        return usable
    # Japanese can do without a subject, which is better than no question.
    is_unwieldy = all(each and len(each.text) > _TRIMMED_PHRASE for each in usable)
    may_go = is_unwieldy and phrase.particle not in ("を", "と") and not clause.complement
    is_another_fact = phrase.is_amount or (phrase.particle == "へ" and phrase is not clause.arguments[0])
    may_go = may_go or (is_telling and is_another_fact and phrase.particle in ("に", "へ", "までに"))
    return [None, *usable] if may_go or not _is_needed(clause, phrase) else usable


def _is_contrasted(sentence: Sentence, phrase: Phrase) -> bool:
    """窓口では beside ATMでは, or 緊急時は beside 通常時は, says which of two cases is meant."""
    written = sentence.text[phrase.start : phrase.end]
    return any(each.search(written) and len(each.findall(sentence.text)) > 1 for each in _LABELS)


def _later_starts(members: list[Phrase]) -> list[int]:
    """Japanese stays grammatical when a phrase loses its first words. What is left must begin with a term."""
    end = members[-1].words[-1].end
    if end - members[0].start <= _SHORT_PHRASE and members[0].noun:
        return []
    starts = [
        at for at, each in enumerate(members) if at and is_specific(each) and members[at - 1].role is not Role.CONJUNCT
    ]
    limits = [at for at, each in enumerate(members[:-1]) if each.is_amount and _LIMIT.search(each.name + each.particle)]
    starts = [at for at in starts if at <= min(limits, default=at)]
    fitting = [at for at in starts if end - members[at].start <= _TRIMMED_PHRASE]
    return sorted({*fitting[:1], *starts[-1:]})


def _part(text: str, clause: Clause, members: list[Phrase]) -> Part:
    root = members[-1]
    written = text[members[0].start : root.words[-1].end]
    is_short = len(members) < 3 and all(each.noun and not each.is_predicate for each in members)
    is_plain = is_short and root.particle in ("は", "には") and not root.is_circumstance
    is_plain = is_plain and not (root.particle == "には" and PERSON.search(root.name))  # 故障の顧客には
    has_a_topic = any(each.particle.endswith("は") for each in members[:-1])  # which no relative clause can have
    case = None if has_a_topic else clause.case_of(root)
    keeps_comma = root.has_comma and (not root.particle or root.is_predicate or root.is_circumstance)
    comma = "、" if keeps_comma and not is_topic(root) else ""
    if root.particle == "は" and case is None and clause.predicate.lead == "必要":  # 振込には何が必要
        return Part(written, "には", terms_of(members), "に", 2 * clause.arguments.index(root))
    place = 2 * clause.arguments.index(root)
    particle, case = ("で", "で") if root.particle == "にて" else (root.particle, case)
    case = None if case is None else case + comma
    return Part(written, particle + comma, terms_of(members), case, place, is_plain, root.is_a_proviso)


def _is_needed(clause: Clause, phrase: Phrase) -> bool:
    """The clause would be ungrammatical without it, or say something else."""
    if phrase.particle in ("を", "と", "も", "をも"):
        return True
    if is_topic(phrase) or phrase.particle == "が":
        is_agent = PERSON.search(phrase.name) and (not phrase.children or (is_topic(phrase) and clause.has_an_object))
        return not (is_agent and clause.predicate.takes_an_object)
    if phrase is clause.arguments[-1] and not clause.complement:
        return phrase.particle in ("に", "へ", "には", "から", "として", "") or phrase.role is Role.ADVERB
    return phrase.role is Role.SUBORDINATE and phrase.particle not in ("て", "てから", "ば", "ても", "")
