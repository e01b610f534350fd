"""The facts of a sentence."""

from collections.abc import Iterator

from datagen.questions.clauses import Clause, clauses_of, is_topic, modifiers, terms_of
from datagen.questions.cues import Needs, cues_for
from datagen.questions.facts import IS, Cue, Fact, Gap, Part
from datagen.questions.gaps import Answer, answers_in, is_specific
from datagen.questions.lexicon import LIGHT_NOUN, PERSON, POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import Asking, for_noun, is_a_time
from datagen.questions.tokens import AMOUNT

_LONGEST_QUESTION, _LONGEST_IN_LAW, _LONGEST_DESCRIPTION, _MOST_AFTER = 50, 64, 30, 16
_CAN_END = ("は", "が", "を", "に", "で", "へ", "から", "まで", "には", "では", "とは", "までに", "だけを", "のみを")
_NEEDS_ITS_NOUN = ("なる", "する", "ある", "よる", "かける", "基づく", "当たる", "あたる")  # with に


def facts_of_sentence(sentence: str, phrases: list[Phrase], needs: Needs, skips_past: bool) -> Iterator[Fact]:
    for clause in clauses_of(phrases, needs.is_legal):
        if (skips_past and clause.predicate.is_past) or POINTER.search(clause.predicate.plain):
            continue
        if clause.complement:
            yield from _of_a_complement(sentence, clause, clause.complement, needs)
        else:
            yield from _of_a_verb(sentence, clause, needs)


def _of_a_verb(sentence: str, clause: Clause, needs: Needs) -> Iterator[Fact]:
    predicate = clause.predicate
    for argument in clause.arguments[clause.inherited :]:
        if argument.role not in (Role.ARGUMENT, Role.SUBORDINATE):
            continue
        others = [each for each in clause.arguments if each is not argument]
        for answer in answers_in(sentence, argument, not needs.is_legal):
            is_object = answer.phrase is argument and argument.particle == "を"
            if is_object and predicate.verb == "する" and not is_specific(argument):
                continue
            if gap := _gap(sentence, clause, argument, answer, needs):
                said = _said(argument, gap)
                room = _room(needs) - len(gap.before + gap.after + predicate.plain)
                if cues := cues_for(sentence, clause, others, said, room, needs):
                    yield Fact(_text(sentence, answer), _asking(answer, gap), gap, predicate, cues)


def _of_a_complement(sentence: str, clause: Clause, complement: Phrase, needs: Needs) -> Iterator[Fact]:
    """X is Y. Asks for Y and what is in it, and then for X."""
    topic, own = clause.topic, modifiers(complement)
    assert topic
    start, end = own[0].first if own else complement.start, complement.noun[-1].end
    description = sentence[start:end]
    limit = "まで" if complement.particle.startswith("まで") else ""
    describes = any(each.is_predicate or LIGHT_NOUN.fullmatch(each.name) for child in own for each in child.subtree())
    answers = list(answers_in(sentence, complement, not needs.is_legal))
    if describes:
        answers = [each for each in answers if each.phrase is not complement or each.is_amount]
        if len(description) <= _LONGEST_DESCRIPTION and not POINTER.search(description):
            answers.append(Answer(start, end, Asking(("何",)), complement))
    for answer in answers:
        gap = Gap(sentence[start : answer.start], sentence[answer.end : end] + limit, IS)
        if POINTER.search(f"{gap.before} {gap.after}") or len(gap.after) > 2 * _MOST_AFTER:
            continue
        room = _room(needs) - len(gap.before + gap.after)
        if cues := cues_for(sentence, clause, clause.arguments, _said(complement, gap), room, needs):
            if (
                describes
                and answer.start == start
                and answer.end == end
                and topic.particle == "は"
                and not topic.children
            ):
                cues = tuple(
                    cue._replace(parts=(*cue.parts[:-1], cue.parts[-1]._replace(particle="とは")))
                    for cue in cues
                    if len(cue.parts) == 1
                )
            yield Fact(_text(sentence, answer), _asking(answer, gap), gap, None, cues)
    if POINTER.search(description) or len(description) > _room(needs) + 10:
        return
    terms = terms_of([*(each for child in own for each in child.subtree()), complement])
    name = sentence[topic.first : topic.words[-1].end]
    if topic.is_predicate:  # 撮影に使えるのはXである, so Xは何に使えるの？
        for answer in answers_in(sentence, topic, not needs.is_legal):
            gap = Gap(sentence[topic.first : answer.start], sentence[answer.end : topic.words[-1].end] + "の", IS)
            if not POINTER.search(name) and len(name + description) < _room(needs) and not needs.is_legal:
                cue = Cue((Part(description, "は", terms, "が"),))
                yield Fact(_text(sentence, answer), answer.asking, gap, None, (cue,))
    elif own and not topic.children and not LIGHT_NOUN.fullmatch(name) and complement.noun[-1].tag != AMOUNT:
        if describes or (is_specific(topic) and any(map(is_specific, own))):
            part = Part(description.removesuffix("のこと"), "は", terms, "が")
            subject = needs.subjects[0] if needs.is_legal else None
            asking = for_noun(topic.noun, "は")
            yield Fact(
                name.strip("「」"), Asking(asking.words[:1]), Gap("", "", IS), None, (Cue((part,), subject),), True
            )
    elif not own and is_specific(complement) and complement.noun[-1].tag != AMOUNT and not needs.is_legal:
        part = Part(description, "は", terms, "が")
        for answer in answers_in(sentence, topic, True):
            gap = Gap(sentence[topic.first : answer.start], sentence[answer.end : topic.noun[-1].end], IS)
            if (
                gap.after
                and not POINTER.search(f"{gap.before} {gap.after}")
                and len(gap.before + gap.after) < _MOST_AFTER
            ):
                yield Fact(_text(sentence, answer), answer.asking, gap, None, (Cue((part,)),))


def _gap(sentence: str, clause: Clause, argument: Phrase, answer: Answer, needs: Needs) -> Gap | None:
    before, after = sentence[argument.first : answer.start], sentence[answer.end : argument.words[-1].end]
    if not needs.is_legal and (len(before) > _MOST_AFTER or POINTER.search(before)):
        if answer.phrase is not argument or answer.is_amount or not is_specific(argument):
            return None
        before = ""  # a long relative clause, which the rest of the clause can do without
    if len(after) > _MOST_AFTER or POINTER.search(f"{before} {after}"):
        return None
    particle = argument.particle
    is_bound = (
        particle == "に"
        and clause.predicate.verb in _NEEDS_ITS_NOUN
        and not (answer.is_amount or "どこ" in answer.asking.words)
    )
    can_end = bool(argument.noun) and (particle in _CAN_END or not particle) and not is_bound
    if answer.is_amount and not is_a_time(sentence[answer.start : answer.end]) and particle in ("に", ""):
        can_end = False
    if (
        answer.phrase is not argument
        and particle not in ("は", "が", "を", "には")
        and not PERSON.search(argument.name)
    ):
        can_end = False
    if (
        particle in ("に", "で", "へ", "では", "には")
        and answer.asking == Asking(("何",))
        and answer.phrase is argument
    ):
        can_end = False  # 配るのは何 would ask for the object
    if argument.has_comma and not is_topic(argument) and (argument.is_predicate or not particle):
        particle += "、"
    case = clause.case_of(argument) if particle == argument.particle else particle
    return Gap(before, after, particle, case, argument.start, can_end)


def _asking(answer: Answer, gap: Gap) -> Asking:
    words, kinds = answer.asking
    if answer.is_amount and (gap.particle in ("", "を") or gap.after.startswith("まで")):
        words = tuple(each for each in words if each != "どれくらい") or words
    if kinds == ("人",) and gap.case != "が":
        kinds = ("相手",) if gap.case in ("に", "へ") else ()
    return Asking(words, kinds)


def _said(argument: Phrase, gap: Gap) -> frozenset[str]:
    return frozenset(term for term in terms_of(argument.subtree()) if term in gap.before or term in gap.after)


def _text(sentence: str, answer: Answer) -> str:
    text = sentence[answer.start : answer.end]
    return text[1:-1] if text[0] in "「『" and text[-1] in "」』" and text.count(text[0]) == 1 else text


def _room(needs: Needs) -> int:
    return _LONGEST_IN_LAW if needs.is_legal else _LONGEST_QUESTION
