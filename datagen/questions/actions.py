"""The facts of a clause with a verb: who does what, where, when and how much."""

import re
from collections.abc import Iterator

from datagen.questions.answers import Answer, answers_in
from datagen.questions.clauses import Clause, is_specific, is_topic, terms_of
from datagen.questions.cues import cues_for
from datagen.questions.facts import Fact, Gap, Sentence
from datagen.questions.lexicon import MONEY, POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import Asking, is_a_time

_MOST_BEFORE, _MOST_AFTER = 12, 18  # characters of the question word's own phrase
_CORE = ("は", "が", "を", "とは", "だけを", "だけが")
_OBLIQUE = ("に", "で", "へ", "から", "まで", "には", "では", "までに", "")
_NEEDS_ITS_NOUN = ("なる", "する", "ある", "よる", "かける", "基づく", "当たる", "あたる", "すぎる")  # with に
_KANJI = re.compile("[一-鿿]")
_IDIOM = re.compile("供する|任ずる|報いる")  # with に


def facts_of(sentence: Sentence, clause: Clause) -> Iterator[Fact]:
    for argument in clause.arguments[clause.inherited :]:
        if argument.role not in (Role.ARGUMENT, Role.SUBORDINATE):
            continue
        if argument.particle == "を" and clause.predicate.verb == "する" and not is_specific(argument):
            continue
        for answer in answers_in(sentence, argument):
            if not _can_be_asked(sentence, clause, argument, answer):
                continue
            if not (gap := _gap(sentence, clause, argument, answer)):
                continue
            said = frozenset(term for term in terms_of(argument.subtree()) if term in gap.before or term in gap.after)
            used = len(gap.before + gap.after + clause.predicate.plain)
            is_telling = answer.phrase is argument and answer.asking.words[0] != "何" and clause.predicate.is_an_act
            if cues := cues_for(sentence, clause, argument, said, used, is_telling):
                yield Fact(answer.text, _asking(answer, gap), gap, clause.predicate, cues, answer.start)


def _can_be_asked(sentence: Sentence, clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """False where a question word in its place would be misread, or lost."""
    particle, predicate = argument.particle, clause.predicate
    if answer.is_amount:
        return not (sentence.is_strict and answer.asking.words[0].startswith("いくつ以"))  # いくつ以上の会社
    if sentence.is_strict and _KANJI.fullmatch(sentence.text[answer.start - 1 : answer.start]):  # 通常何を開く
        return False
    if predicate.verb == "限る" or (sentence.is_strict and not _has_a_fitting_word(clause, argument, answer)):
        return False
    if answer.phrase is not argument:
        verbs = [each for each in argument.subtree() if each.is_predicate and each.start > answer.start]
        return len(verbs) < 2 and not (verbs and verbs[0].words[0].base == "なる")
    if particle == "と":
        return not (sentence.is_strict and predicate.verb in ("する", "なる", "みなす"))
    if particle in ("で", "では") and predicate.is_negative:  # 何で受け付けない asks why
        return answer.asking.words[0] != "何"
    if particle == "につき":
        return False
    if particle in ("まで", "のみで") or argument.name.endswith("中"):
        return answer.asking.words[0] != "何"
    return particle != "に" or not _IDIOM.fullmatch(predicate.verb)


def _has_a_fitting_word(clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """In formal writing, 何 suits an object or a means. 何に, 何について, どこを and a thing that acts are misread."""
    word, case = answer.asking.words[0], clause.case_of(argument)
    if answer.text.startswith(("他の", "特定の", "一の", "後の", "必要な", "他人")):
        return False
    if word == "誰":
        return case not in ("で", "について", "として")
    if word == "どこ":
        return case != "を" and not (case == "に" and clause.predicate.verb == "なる")
    if word != "何" or "検査" in answer.asking.kinds:
        return True
    if case == "が":
        return all(each.particle != "を" for each in clause.arguments)
    return case in (None, "を", "と", "により", "によって", "をもって", "として")


def _gap(sentence: Sentence, clause: Clause, argument: Phrase, answer: Answer) -> Gap | None:
    text = sentence.text
    before, after = text[argument.first : answer.start], text[answer.end : argument.words[-1].end]
    if not sentence.is_strict and (len(before) > _MOST_BEFORE or POINTER.search(before)):
        if not is_specific(answer.phrase):
            return None
        before = text[answer.phrase.start : answer.start]
    if len(after) > _MOST_AFTER or POINTER.search(f"{before} {after}"):
        return None
    particle, case = argument.particle, clause.case_of(argument)
    case = "で" if case == "にて" else case
    if answer.is_amount and case == "を" and MONEY.search(before):  # 費用500円を is asked as 費用をいくら
        return Gap(before + "を", after, "", "", 2 * len(clause.arguments), False)
    if argument.has_comma and not is_topic(argument) and (argument.is_predicate or not particle):
        particle = case = particle + "、"
    return Gap(before, after, particle, case, 2 * clause.arguments.index(argument), _can_end(clause, argument, answer))


def _can_end(clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """Whether …するのは, followed by the phrase without its particle, still asks the same."""
    particle = argument.particle
    has_a_clause = any(each.role is Role.RELATIVE and each.start < answer.start for each in argument.children)
    if not argument.noun or (has_a_clause and answer.phrase is argument):  # …するのは常務に従事する誰
        return False
    if particle in _CORE:
        return True
    if particle not in _OBLIQUE:
        return False
    if answer.phrase is not argument:
        return False
    if answer.is_amount:
        return is_a_time(answer.text)
    is_bound = particle == "に" and clause.predicate.verb in _NEEDS_ITS_NOUN and "どこ" not in answer.asking.words
    return not is_bound and answer.asking != Asking(("何",))


def _asking(answer: Answer, gap: Gap) -> Asking:
    words, kinds = answer.asking
    if answer.is_amount and (gap.particle in ("", "を") or gap.before or gap.after):
        words = tuple(each for each in words if each != "どれくらい") or words
    if gap.case == "までに":
        kinds = ("期限",)
    if kinds == ("人",) and gap.case != "が":
        kinds = ("相手",) if gap.case in ("に", "へ") else ()
    if gap.case == "で" and words[0] == "何" and "検査" in kinds:
        words = words[1:]
    return Asking(words, kinds)
