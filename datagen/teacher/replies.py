"""A teacher's reply becomes questions and answers. What its passage does not bear out is counted, by reason."""

import itertools
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from datagen import keyed
from datagen.answers import holds, normalized
from datagen.corpus.excerpts import OMISSION
from datagen.endpoint import CUT, FAILED, Reply
from datagen.personal.placeholders import PLACEHOLDER
from datagen.tally import Tally

Pair = tuple[str, str]  # a question and its answer

_LONGEST_ANSWER, _SHORTEST_QUESTION, _LONGEST_QUESTION = 40, 4, 150
_TAG = r"(?:think|thinking|thought|reasoning)"
_REASONING = re.compile(rf"</{_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_MARKUP = re.compile(rf"</?{_TAG}>|\[/?(?:THINK|INST)\]|<[|｜]", re.IGNORECASE)
_FENCE = re.compile(r"^```(?:json)?|```$", re.IGNORECASE)
_POINTS_ELSEWHERE = re.compile(
    "(?<![どそこ])この(?!前|間|あいだ|たび|度|頃|ごろ|まま)|^(?:その|それ|これ(?!から|まで))"
    "|上記|前述|[前同][項条]|(?<![一-鿿ァ-ー])(?:本文|文章|文中|一節)(?:中|で|に|の)|passage"
)
_KANA, _JAPANESE = re.compile("[ぁ-ゖァ-ヺ]"), re.compile("[ぁ-ゖァ-ヺ一-鿿]")
_NO_ANSWER = re.compile("[ぁ-ん]{0,2}|いいえ")  # these stand in any text, as parts of other words
_GAP = re.compile(f"{PLACEHOLDER.pattern}|{OMISSION}")  # what was masked, or left out of a long sentence
_TWO_LETTERS = re.compile(r"(?=([^\Wぁ-ん]{2}))")


class Fact(NamedTuple):
    answer: str
    questions: list[str]


class Checked(NamedTuple):
    facts: list[Fact]  # with the questions that are kept
    share_kept: float  # of its questions; 0 for a reply that has none


def checked(passage: str, reply: Reply, tally: Tally) -> Checked:
    written, facts = _facts(reply, tally), []
    for answer, questions in written:
        own = []
        of_the_fact = _fault_of_fact(passage, answer, questions)
        for question in questions:
            if fault := of_the_fact or _fault_of_question(passage, answer, question):
                tally.note(f"teacher_{fault}", f"{question} → {answer}")
            else:
                own.append(question)
        if own:
            facts.append(Fact(answer, own))
    kept, total = (sum(len(each.questions) for each in these) for these in (facts, written))
    return Checked(facts, kept / max(total, 1))


def pairs_of(
    passages: Mapping[str, str], replies: Mapping[str, Reply], seed: int, tally: Tally
) -> dict[str, list[Pair]]:
    """By passage id. Every fact has its first question before any has its second."""
    facts = {key: checked(text, replies[key], tally).facts for key, text in passages.items() if key in replies}
    answers = defaultdict(set)
    for fact in itertools.chain(*facts.values()):
        for question in fact.questions:
            answers[normalized(question)].add(fact.answer)
    pairs: dict[str, list[Pair]] = {}
    for key, own in facts.items():
        draws = keyed.generator(seed, key, "teacher")  # a teacher begins with the first sentence and the plainest words
        each_fact = [[(each, answer) for each in draws.sample(asked, len(asked))] for answer, asked in own]
        draws.shuffle(each_fact)
        pairs[key] = []
        for question, answer in filter(None, itertools.chain(*itertools.zip_longest(*each_fact))):
            if agree(*answers[normalized(question)]):
                pairs[key].append((question, answer))
            else:
                tally.note("teacher_question_has_two_answers", f"{question} → {answer}")
    return pairs


def agree(*answers: str) -> bool:
    """Whether they are one answer, as 5日 and 5日以内 are."""
    longest = max(answers, key=lambda each: (len(each), each))
    return all(each == longest or holds(longest, each) for each in answers)


def _facts(reply: Reply, tally: Tally) -> list[Fact]:
    text = reply.text.strip()
    if not text.startswith(("{", "```")) and len(pieces := _REASONING.split(text, 1)) > 1:
        tally.note("teacher_reasoning_removed", "")
        text = pieces[1].strip()
    if reply.fault or not text:
        reason = {CUT: "teacher_reply_cut", FAILED: "teacher_request_failed", "": "teacher_reply_empty"}[reply.fault]
        tally.note(reason, text)
        return []
    try:
        facts = [_fact(each["answer"], each["questions"]) for each in json.loads(_FENCE.sub("", text))["facts"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        tally.note("teacher_reply_malformed", text)
        return []
    if not any(each.questions for each in facts):
        tally.note("teacher_reply_has_no_question", text)
    return facts


def _fact(answer: object, questions: object) -> Fact:
    if not isinstance(questions, list):
        raise TypeError
    return Fact(_line(answer).rstrip("。"), list(map(_line, questions)))


def _line(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError
    return " ".join(unicodedata.normalize("NFC", text).split())


def _fault_of_fact(passage: str, answer: str, questions: list[str]) -> str | None:
    if fault := _fault_of_text(answer):
        return fault
    if len(answer) > _LONGEST_ANSWER:
        return "answer_too_long"
    if _NO_ANSWER.fullmatch(answer) or not any(holds(each, answer) for each in _GAP.split(passage)):
        return "answer_not_in_passage"
    # One is enough, since a good paraphrase may share no word with the passage.
    asked, written = (set(_TWO_LETTERS.findall(_folded(each))) for each in (" ".join(questions), passage))
    return None if asked & written else "question_off_topic"


def _fault_of_question(passage: str, answer: str, question: str) -> str | None:
    if fault := _fault_of_text(question):
        return fault
    if not _SHORTEST_QUESTION <= len(question) <= _LONGEST_QUESTION:
        return "question_too_short_or_long"
    if _JAPANESE.search(passage) and not _KANA.search(question):
        return "question_not_japanese"
    if _POINTS_ELSEWHERE.search(question):
        return "question_refers_elsewhere"
    if holds(question, answer):
        return "question_holds_answer"
    new = _numbers(question) - _numbers(passage) - {"1"}  # as in 1日あたり
    return None if all(holds(passage, each) for each in new) else "number_not_in_passage"


def _fault_of_text(text: str) -> str | None:
    if _MARKUP.search(text) or not text.isprintable():
        return "text_has_markup"
    return "text_has_placeholder" if _GAP.search(text) else None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _numbers(text: str) -> set[str]:
    return set(re.findall("[0-9]+", _folded(text).replace(",", "")))
