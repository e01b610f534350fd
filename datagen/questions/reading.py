"""The facts of a passage, sentence by sentence and row by row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from datagen.corpus.excerpts import OMISSION
from datagen.corpus.sentences import split_sentences
from datagen.personal.placeholders import has_placeholder
from datagen.questions import (
    actions,
    aliases,
    bans,
    case_reports,
    cloze,
    contrasts,
    definitions,
    leftovers,
    pointers,
    statutes,
    steps,
    styles,
    tables,
)
from datagen.questions.clauses import Clause, inner_clauses, is_topic, main_clauses
from datagen.questions.facts import Fact, Sentence, Subject
from datagen.questions.lexicon import ASKS, POINTER
from datagen.questions.nesting import without_nested
from datagen.questions.parsing import parse
from datagen.questions.phrases import Phrase
from datagen.questions.refusals import NO_SUBJECT, NOTHING_TO_ASK, REFERS_ELSEWHERE, TOO_LONG
from datagen.questions.setting import Genre, Setting, without_asides
from datagen.questions.topics import key_terms

_LONGEST_SENTENCE, _LONGEST_IN_LAW = 240, 120
_MARK = re.compile(
    r"^(?:[0-9０-９]+[.．)）\s]|[・●○■□◆※*-]|[①-⑳]|[（(][0-9０-９]+[)）]|[【＜][^】＞]*[】＞]|[一-鿿ァ-ヺー]{1,8}：)\s*"
)
_CONNECTIVE = re.compile(
    "^(?:(?:しかし|ただし|また|なお|そして|そこで|さらに|例えば|たとえば|特に|一方で?|つまり|したがって|とはいえ|または|同様に|すると|[そこ]のため)[、，]?)+"
)
_QUOTED_SENTENCE = re.compile("^[^「]*「([^「」]{10,})。」[^「]*$")
_CONTROL = re.compile("[\\x00-\\x08\\x7f\\ud800-\\udfff]")
_LISTS_STEPS = re.compile("①.*②")
_ALWAYS = 1000  # as `enough`, so that every question names its subject
_SHORT_QUESTION = 22
_MOST_BACK = 20  # sentences in which to look for what a word points at


class Reading(NamedTuple):
    facts: list[Fact]
    refusal: str  # the reason to count, should the passage get no question
    clozes: Sequence[cloze.Cloze] = ()  # all, also those whose answers a fact has


def read(context: str, body: str, setting: Setting) -> Reading:
    if OMISSION in body:  # what is left out of a long sentence may be a condition
        return Reading([], TOO_LONG)
    if setting.genre is Genre.STATUTE and not setting.subject:
        return Reading([], NO_SUBJECT)
    rows, sentences = list[tables.Row](), list[str]()
    for line in _CONTROL.sub(" ", body).splitlines():
        if setting.genre is Genre.PROSE and (row := tables.row_of(line)):
            rows += tables.apart(row, line)
        else:
            sentences += [each for each in split_sentences(line) if not ASKS.search(each.strip())]
    if setting.genre is Genre.PROSE:
        sentences = bans.without_misdeeds(context, sentences)
    quotable = [_tidied(each, setting.genre) for each in sentences]
    tidied = [*map(styles.plain, quotable)] if setting.genre is Genre.PROSE else quotable
    longest = _LONGEST_IN_LAW if setting.genre is Genre.STATUTE else _LONGEST_SENTENCE
    facts = [*_of_sentences([each if len(each) <= longest else "" for each in tidied], setting)]
    labelled = setting
    if rows and tidied and not (setting.subject or setting.is_an_answer):  # a notice's 日時：… after its first sentence
        labelled = setting._replace(subject=next(iter(key_terms(parse(tidied[0]))), None))
    facts += [fact for row in rows for fact in tables.facts_of(row, labelled if len(row) == 1 else setting)]
    if setting.genre is Genre.PROSE:
        facts += [fact for sentence in sentences for fact in aliases.facts_of(sentence)]
        facts += steps.facts_of(context, body, setting.subject, setting.title) if setting.subject else ()
    if setting.genre is Genre.CASE_REPORT and not setting.subject:
        refusal = NO_SUBJECT
    elif any(map(POINTER.search, tidied)) or not any(tidied):
        refusal = REFERS_ELSEWHERE
    else:
        refusal = TOO_LONG if any(len(each) > longest // 2 for each in tidied) else NOTHING_TO_ASK
    # A quotation could stop short of a ban, and so read as advice.
    allowed = (each for each, plain in zip(quotable, tidied, strict=True) if not bans.FORBIDS.search(plain))
    clozes = [*cloze.clozes_of(allowed, setting, bool(facts))] if setting.genre is Genre.PROSE else []
    return Reading([each for each in facts if not has_placeholder(each.answer)], refusal, clozes)


def _tidied(written: str, genre: Genre) -> str:
    text = without_asides(_MARK.sub("", written.strip())).strip()
    if genre is Genre.STATUTE:
        text = statutes.reworded(text)
    text = _CONNECTIVE.sub("", _QUOTED_SENTENCE.sub(r"\1", text)).rstrip("。．.！!")
    return re.sub("(?<=[るたい])(?:の|から)(?:である|だ|です)$", "", text)


def _of_sentences(texts: list[str], setting: Setting) -> Iterator[Fact]:
    subjects = (setting.subject,) if setting.subject else ()
    opening: list[Phrase] = []
    for number, text in enumerate(texts):
        if setting.genre is Genre.PROSE:
            text = pointers.resolved(
                text, "。".join(texts[max(number - _MOST_BACK, 0) : number]), opening if number == 1 else []
            )
        if not text or _LISTS_STEPS.search(text) or not (phrases := parse(text, setting.genre is Genre.PROSE)):
            continue
        opening = opening or phrases
        strict = Sentence(text, subjects, _ALWAYS, is_strict=True)
        if setting.genre is Genre.STATUTE:
            yield from _of_clauses(strict, statutes.clauses(phrases))
        elif setting.genre is Genre.CASE_REPORT:
            events = _of_clauses(strict, case_reports.events(phrases))
            yield from (each for each in events if case_reports.is_worth_asking(each, "。".join(texts)))
            general = _of_clauses(Sentence(text, (), 6, is_strict=True), case_reports.statements(phrases))
            for fact in general:
                if fact.gap.particle != "は":  # which other illnesses fit too
                    yield fact._replace(gap=fact.gap._replace(can_end=False))  # its は is no が
        else:
            yield from _of_prose(text, phrases, number, opening, setting)


def _of_prose(text: str, phrases: list[Phrase], number: int, opening: list[Phrase], setting: Setting) -> list[Fact]:
    terms, facts = () if setting.subject else key_terms(opening), list[Fact]()

    def sentence(topic: Phrase | None, is_first: bool) -> Sentence:
        rivals = contrasts.rivals_of(topic, opening) if topic else set()
        own = tuple(each for each in terms if each.name not in rivals)
        stands_alone = bool(terms) and terms[0].name in rivals  # as much as the clause that it is set against
        if stands_alone:
            return _sentence(text, 0, setting, (), True, True)
        return _sentence(text, number, setting, own, is_first, bool(topic))

    for at, clause in enumerate([*main_clauses(phrases), *inner_clauses(phrases)]):
        facts += _of_clauses(sentence(clause.topic, not at), [clause])
    facts = without_nested(_shortest(facts))
    facts += [*leftovers.facts_of(sentence(next(filter(is_topic, reversed(phrases)), None), False), phrases, facts)]
    doubtful = bans.in_doubt(text, phrases)
    return [each for each in facts if each.start not in doubtful]


def _sentence(
    text: str, number: int, setting: Setting, terms: tuple[Subject, ...], is_first: bool, has_a_topic: bool
) -> Sentence:
    """The further a clause is from the start of its passage, the more it must say to do without a subject."""
    if setting.subject and setting.is_an_answer:
        return Sentence(text, (setting.subject,), _ALWAYS)
    if subject := setting.subject:
        enough = 16 if number or not has_a_topic else 7  # without a topic of its own, a clause leans on its heading
        if number and setting.heading and setting.heading not in text:
            subject = Subject(f"{subject.name}の{setting.heading}", can_own=False)
        return Sentence(text, (subject,), enough if setting.is_section else 7, setting.title)
    if setting.is_an_answer:
        return Sentence(text, (), 7)
    if number:
        return Sentence(text, terms[: 3 if number == 1 else 2], 12 if terms else 4)
    return Sentence(text, (), 2) if is_first else Sentence(text, terms[:1], 6)


def _of_clauses(sentence: Sentence, clauses: Iterable[Clause]) -> Iterator[Fact]:
    for clause in clauses:
        if not clause.is_sound or POINTER.search(clause.predicate.plain):
            continue
        if clause.complement and clause.topic:
            facts = definitions.facts_of(sentence, clause, clause.topic, clause.complement)
        else:
            facts = actions.facts_of(sentence, clause)
        yield from (each._replace(is_strict=sentence.is_strict) for each in facts)


def _shortest(facts: Iterable[Fact]) -> Iterable[Fact]:
    """One fact for each answer in a sentence: the first, unless its questions are long and another's are shorter."""
    chosen: dict[tuple[int, str], Fact] = {}
    for fact in facts:
        key = fact.start, fact.answer
        if key not in chosen or chosen[key].length > max(fact.length, _SHORT_QUESTION):
            chosen[key] = fact
    return chosen.values()
