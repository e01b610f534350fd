"""The facts of a clause that says what its topic is: a value, a name or a description. It is asked both ways."""

from collections.abc import Iterator

from datagen.questions.answers import Answer, answers_in, unquoted
from datagen.questions.clauses import Clause, is_specific, noun_phrase, terms_of
from datagen.questions.cues import cues_for
from datagen.questions.facts import IS, Cue, Fact, Gap, Part, Sentence
from datagen.questions.lexicon import LIGHT_NOUN, POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import Asking, for_noun
from datagen.questions.tokens import AMOUNT

_LONGEST_ANSWER, _MOST_AROUND = 30, 30
_LONG_DESCRIPTION = 32  # characters, above which its first words may go


def facts_of(sentence: Sentence, clause: Clause, topic: Phrase, complement: Phrase) -> Iterator[Fact]:
    is_a_value = any(word.tag == AMOUNT for word in complement.noun)
    if _is_a_remark(complement) or (
        sentence.is_strict and not is_a_value and not _has_a_verb(complement) and topic.particle == "は"
    ):
        return
    if sentence.is_strict and any(each.is_predicate and each.particle == "て" for each in clause.arguments):
        return  # in Xとは、AであってBをいう, B is half of the answer
    yield from _from_the_topic(sentence, clause, topic, complement)
    if complement.is_amount or (sentence.is_strict and clause.arguments[-1] is not topic):
        return
    is_described = not topic.is_predicate and len(noun_phrase(complement)) > 1
    named = list(_for_the_topic(sentence, topic, complement)) if is_described else []
    yield from named or _within_the_topic(sentence, topic, complement)


def _is_a_remark(complement: Phrase) -> bool:
    """比較的稀な疾患 is true of many things, and nobody can tell that it is what Xは何 asks for."""
    *others, _ = noun_phrase(complement)
    return bool(others) and all(each.role is Role.ADVERB or each.words[-1].text == "な" for each in others)


def _has_a_verb(complement: Phrase) -> bool:
    return any(each.role is Role.RELATIVE and each.children for each in noun_phrase(complement)[:-1])


def _describes(members: list[Phrase]) -> bool:
    return any(each.is_predicate or LIGHT_NOUN.fullmatch(each.name) for each in members[:-1])


def _from_the_topic(sentence: Sentence, clause: Clause, topic: Phrase, complement: Phrase) -> Iterator[Fact]:
    """日当額はいくら？ 白樺票は何のときに使う書類？ 白樺票とは？"""
    text, members = sentence.text, noun_phrase(complement)
    start, end = members[0].start, complement.noun[-1].end
    answers, whole = list(answers_in(sentence, complement)), None
    if _describes(members):
        answers = [each for each in answers if each.phrase is not complement or each.is_amount or topic.is_predicate]
        if end - start <= _LONGEST_ANSWER and not POINTER.search(text, start, end) and not complement.is_amount:
            answers.append(whole := Answer(text[start:end], start, end, Asking(("何",)), complement))
    for answer in answers:
        before, after = text[start : answer.start], text[answer.end : end]
        if not sentence.is_strict and len(before + after) > _MOST_AROUND:
            before = text[answer.phrase.start : answer.start]
        if POINTER.search(f"{before} {after}") or len(after) > _MOST_AROUND:
            continue
        words = (
            ("何",) if topic.particle == "とは" and not before + after and not answer.is_amount else answer.asking.words
        )
        if sentence.is_strict:  # どれくらい does not say what is measured
            words = words[:1]
        if text.startswith("まで", end):
            after, words = after + "まで", words[:1]
        said = frozenset(term for term in terms_of(members) if term in before or term in after)
        cues = cues_for(sentence, clause, None, said, len(before + after))
        if answer is whole and not topic.children and not topic.is_predicate:
            cues = tuple(
                cue._replace(parts=(cue.parts[0]._replace(particle="とは"),)) for cue in cues if len(cue.parts) == 1
            )
        if cues:
            yield Fact(answer.text, Asking(words), Gap(before, after, IS), None, cues, answer.start)


def _for_the_topic(sentence: Sentence, topic: Phrase, complement: Phrase) -> Iterator[Fact]:
    """備品廃棄のときに使う書類を何という？"""
    members, name = noun_phrase(complement), sentence.text[topic.first : topic.noun[-1].end]
    is_named = len(name) <= 16 and not any(each.is_predicate for each in topic.subtree())
    is_an_attribute = sentence.is_strict and topic.children and topic.particle == "は"  # 役員の任期 is no name
    if not is_named or is_an_attribute or LIGHT_NOUN.fullmatch(topic.name) or POINTER.search(name):
        return
    if not _describes(members) and not (
        is_specific(topic) and not topic.children and any(map(is_specific, members[:-1]))
    ):
        return
    is_one_of_many = complement.name in ("一つ", "一種", "一例") and not _describes(members)
    if is_one_of_many or sum(map(len, terms_of(members))) < 4:
        return
    end, starts = complement.noun[-1].end, [0]
    if not sentence.is_strict and end - members[0].start > _LONG_DESCRIPTION:
        starts += [
            at
            for at, each in enumerate(members)
            if at and is_specific(each) and members[at - 1].role is not Role.CONJUNCT and end - each.start > 14
        ][-2:]
    subject, cues = sentence.subjects[0] if sentence.is_strict and sentence.subjects else None, []
    for at in starts:
        description = sentence.text[members[at].start : end].removesuffix("のこと")
        if len(description) <= sentence.room + 10 and not POINTER.search(description):
            cues.append(Cue((Part(description, "は", terms_of(members[at:]), "が"),), subject))
    if cues:
        asking = Asking(for_noun(topic.noun, "は").words[:1])
        yield Fact(unquoted(name), asking, Gap("", "", IS), None, tuple(cues), topic.first, not topic.is_amount)


def _within_the_topic(sentence: Sentence, topic: Phrase, complement: Phrase) -> Iterator[Fact]:
    """図面読解は何の主題？ From 撮影に使えるのは水鳥室である, 水鳥室は何に使えるの？"""
    text, members = sentence.text, noun_phrase(complement)
    value = text[members[0].start : complement.noun[-1].end]
    if sentence.is_strict or not any(map(is_specific, members)) or POINTER.search(value) or len(value) > _MOST_AROUND:
        return
    cue = Cue((Part(value, "は", terms_of(members), "が"),))
    for answer in answers_in(sentence, topic):
        before, after = text[topic.first : answer.start], text[answer.end : topic.words[-1].end]
        if after and not POINTER.search(f"{before} {after}") and len(before + after + value) <= _MOST_AROUND:
            gap = Gap(before, after + ("の" if topic.is_predicate else ""), IS)
            yield Fact(answer.text, answer.asking, gap, None, (cue,), answer.start)
