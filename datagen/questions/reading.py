"""The facts of a passage, sentence by sentence and row by row."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from datagen.corpus.sentences import split_sentences
from datagen.personal.placeholders import has_placeholder
from datagen.questions import actions, aliases, case_reports, definitions, pointers, statutes, steps, tables
from datagen.questions.clauses import Clause, inner_clauses, is_specific, is_topic, main_clauses
from datagen.questions.facts import Fact, Sentence, Subject
from datagen.questions.lexicon import ASKS, POINTER
from datagen.questions.parsing import parse
from datagen.questions.phrases import Phrase, Role
from datagen.questions.refusals import NO_SUBJECT, NOTHING_TO_ASK, REFERS_ELSEWHERE, TOO_LONG
from datagen.questions.setting import Genre, Setting, without_asides
from datagen.questions.tokens import AMOUNT

_LONGEST_SENTENCE, _LONGEST_IN_LAW = 240, 120
_MARK = re.compile(
    r"^(?:[0-9０-９]+[.．)）\s]|[・●○■□◆※*-]|[①-⑳]|[（(][0-9０-９]+[)）]|[【＜][^】＞]*[】＞]|[一-鿿ァ-ヺー]{1,8}：)\s*"
)
_CONNECTIVE = re.compile(
    "^(?:(?:しかし|ただし|また|なお|そして|そこで|さらに|例えば|たとえば|特に|一方で?|つまり|したがって|とはいえ|または|同様に|[そこ]のため)[、，]?)+"
)
_QUOTED_SENTENCE = re.compile("^[^「]*「([^「」]{10,})。」[^「]*$")
_ALWAYS = 1000  # as `enough`, so that every question names its subject
_SHORT_QUESTION = 22


class Reading(NamedTuple):
    facts: list[Fact]
    refusal: str  # the reason to count, should the passage get no question


def read(context: str, body: str, setting: Setting) -> Reading:
    if setting.genre is Genre.STATUTE and not setting.subject:
        return Reading([], NO_SUBJECT)
    rows, sentences = [], []
    for line in body.splitlines():
        if setting.genre is Genre.PROSE and (row := tables.row_of(line)):
            rows.append(row)
        else:
            sentences += [each for each in split_sentences(line) if not ASKS.search(each.strip())]
    tidied = [_tidied(each, setting.genre) for each in sentences]
    longest = _LONGEST_IN_LAW if setting.genre is Genre.STATUTE else _LONGEST_SENTENCE
    facts = [*_of_sentences([each if len(each) <= longest else "" for each in tidied], setting)]
    facts += [fact for row in rows for fact in tables.facts_of(row, setting)]
    if setting.genre is Genre.PROSE:
        facts += [fact for sentence in sentences for fact in aliases.facts_of(sentence)]
        facts += steps.facts_of(context, body, setting.subject) if setting.subject else ()
    if setting.genre is Genre.CASE_REPORT and not setting.subject:
        refusal = NO_SUBJECT
    elif any(map(POINTER.search, tidied)) or not any(tidied):
        refusal = REFERS_ELSEWHERE
    else:
        refusal = TOO_LONG if any(len(each) > longest // 2 for each in tidied) else NOTHING_TO_ASK
    return Reading([each for each in facts if not has_placeholder(each.answer)], refusal)


def _tidied(written: str, genre: Genre) -> str:
    text = without_asides(_MARK.sub("", written.strip())).strip()
    if genre is Genre.STATUTE:
        text = statutes.reworded(text)
    text = _CONNECTIVE.sub("", _QUOTED_SENTENCE.sub(r"\1", text)).rstrip("。．.！!")
    return re.sub("(?<=[るたい])(?:の|から)(?:である|だ|です)$", "", text)


def _of_sentences(texts: list[str], setting: Setting) -> Iterator[Fact]:
    opening: list[Phrase] = []
    for number, text in enumerate(texts):
        if setting.genre is Genre.PROSE:
            text = pointers.resolved(text, "。".join(texts[:number]), opening if number == 1 else [])
        if not (phrases := parse(text)):
            continue
        subjects = (setting.subject,) if setting.subject else ()
        if setting.genre is Genre.STATUTE:
            yield from _of_clauses(Sentence(text, subjects, _ALWAYS, is_strict=True), statutes.clauses(phrases))
        elif setting.genre is Genre.CASE_REPORT:
            events = _of_clauses(Sentence(text, subjects, _ALWAYS, is_strict=True), case_reports.events(phrases))
            yield from filter(case_reports.is_worth_asking, events)
            yield from _of_clauses(Sentence(text, (), 6, is_strict=True), case_reports.statements(phrases))
        else:
            if subjects:
                enough = 12 if number and setting.is_section else 7
            elif setting.is_an_answer:
                enough = 7
            else:
                subjects, enough = _key_terms(opening)[: 2 if number == 1 else 1], 12 if number else 3
            sentence = Sentence(text, subjects, enough, setting.title)
            yield from _shortest(_of_clauses(sentence, [*main_clauses(phrases), *inner_clauses(phrases)]))
        opening = opening if number else phrases


def _of_clauses(sentence: Sentence, clauses: Iterable[Clause]) -> Iterator[Fact]:
    for clause in clauses:
        if not clause.is_sound or POINTER.search(clause.predicate.plain):
            continue
        if clause.complement and clause.topic:
            yield from definitions.facts_of(sentence, clause, clause.topic, clause.complement)
        else:
            yield from actions.facts_of(sentence, clause)


def _shortest(facts: Iterable[Fact]) -> Iterable[Fact]:
    """One fact for each answer in a sentence: the first, unless its questions are long and another's are shorter."""
    chosen: dict[tuple[int, str], Fact] = {}
    for fact in facts:
        key = fact.start, fact.answer
        if key not in chosen or chosen[key].length > max(fact.length, _SHORT_QUESTION):
            chosen[key] = fact
    return chosen.values()


def _key_terms(opening: list[Phrase]) -> tuple[Subject, ...]:
    """What a passage without a heading is about: its first sentence's topic, and then that sentence's first terms."""
    usable = [
        each
        for each in opening
        if is_specific(each)
        and not (each.role is Role.ADVERB or each.is_circumstance or POINTER.search(each.name))
        and all(word.tag != AMOUNT for word in each.noun)
    ]
    usable.sort(key=lambda each: not is_topic(each))
    return tuple(Subject(each.name) for each in usable)
