"""The facts of a clause with a verb: who does what, where, when and how much."""

import re
from collections.abc import Iterator

from datagen.questions.answers import Answer, answers_in
from datagen.questions.clauses import Clause, is_specific, is_topic, terms_of
from datagen.questions.cues import cues_for
from datagen.questions.facts import Fact, Gap, Sentence
from datagen.questions.lexicon import BODY, MONEY, NEEDS_ITS_NOUN, PERSON, POINTER, SPOT
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import Predicate
from datagen.questions.question_words import Asking, is_a_time, names_an_activity

_MOST_BEFORE, _MOST_AFTER = 12, 18  # characters of the question word's own phrase
_CORE = ("は", "が", "を", "とは", "だけを", "だけが")
_OBLIQUE = ("に", "で", "へ", "から", "まで", "には", "では", "までに", "")
_HAPPENS = ("成立する", "解散する", "消滅する", "開かれる", "行われる", "始まる", "終わる", "ある")
_KANJI = re.compile("[一-鿿]")
_IS_DONE = re.compile("(?:施行|実施|作成|造設|投与|処方|開始)される")  # 手術を施行された is asked with 何が
_PLACES = re.compile("置く|置ける|しまう|入れる|ある|捨てる|貼る|並ぶ|差す|戻す|保管する|設置する|保存する")  # with に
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
                yield Fact(
                    answer.text,
                    _asking(sentence, clause, answer, gap),
                    gap,
                    _predicate(sentence, clause),
                    cues,
                    answer.start,
                )


def _predicate(sentence: Sentence, clause: Clause) -> Predicate:
    """A manual's 顧客に渡さない forbids, which 誰に渡さないか does not convey."""
    predicate = clause.predicate
    is_told = not sentence.is_strict and predicate.is_negative and predicate._replace(is_negative=False).is_an_act
    has_a_receiver = any(each.particle in ("に", "には") and PERSON.search(each.name) for each in clause.arguments)
    return predicate.forbidden if is_told and has_a_receiver else predicate


def _can_be_asked(sentence: Sentence, clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """False where a question word in its place would be misread, or lost."""
    particle, predicate = argument.particle, clause.predicate
    if answer.is_amount:
        return not (sentence.is_strict and answer.asking.words[0].startswith("いくつ以"))  # いくつ以上の会社
    if sentence.is_strict and _KANJI.fullmatch(sentence.text[answer.start - 1 : answer.start]):  # 通常何を開く
        return False
    if sentence.is_strict and not _has_a_fitting_word(clause, argument, answer):
        return False
    if predicate.verb == "限る":  # 撮影はどこに限るか
        return not sentence.is_strict and particle == "に" and answer.phrase is argument
    if _is_the_setting(clause, argument, answer):
        return False
    if argument.name == "ほか" or particle == "とは別に":  # 誰のほか
        return False
    is_a_deed = len(answer.text) == 2 and "サ変" in answer.phrase.noun[-1].tag
    if is_a_deed and particle in ("は", "では") and sentence.subjects and not (sentence.is_strict or sentence.title):
        return False  # 回収は木曜に来る: people know that, and ask when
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


def _is_the_setting(clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """北浜製菓では, before a clause that is whole without it, says whose rule this is. It is no means."""
    is_first = argument.particle == "では" and argument.start == 0 and len(clause.arguments) > 2
    is_a_name = bool(_KANJI.fullmatch(argument.name[-1:])) and not names_an_activity(argument.name)
    is_a_name = is_a_name and not SPOT.search(argument.name)
    return is_first and is_a_name and answer.asking.words[0] == "何" and clause.predicate.is_an_act


def _has_a_fitting_word(clause: Clause, argument: Phrase, answer: Answer) -> bool:
    """In formal writing, 何 suits an object or a means. 何に, 何について, どこを and a thing that acts are misread."""
    word, case = answer.asking.words[0], clause.case_of(argument)
    if answer.text.startswith(("他の", "特定の", "一の", "後の", "必要な", "所要の", "他人")):
        return False
    if case == "をもって" and clause.predicate.plain.endswith("てはならない"):  # which gives a manner, and no means
        return False
    if case == "により" and answer.text.endswith(("請求", "申立て")):  # an occasion
        return False
    if (
        argument.particle == "は" and clause.predicate.plain in ("する", "ある") and len(clause.arguments) == 2
    ):  # 書面によって何をするか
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
    if not (sentence.is_strict or after) and answer.asking.words == ("何",) and is_specific(answer.phrase):
        before = ""  # 1万円以上の何
    if len(after) > _MOST_AFTER or POINTER.search(f"{before} {after}"):
        return None
    particle, case = argument.particle, clause.case_of(argument)
    case = "で" if case == "にて" else case
    if answer.is_amount and case == "を" and MONEY.search(before):  # 費用500円を is asked as 費用をいくら
        return Gap(before + "を", after, "", "", 2 * len(clause.arguments), False)
    if argument.has_comma and not is_topic(argument) and (argument.is_predicate or not particle):
        particle = case = particle + "、"
    # In a long sentence, …するのはどこ is read as its subject, and …するのは何mmの腫瘍 as asking for more than a size.
    is_misread = (case in ("に", "へ") and answer.asking.words[0] == "どこ") or (answer.is_amount and after)
    can_end = _can_end(clause, argument, answer) and not (sentence.is_strict and is_misread)
    if (
        case == "を"
        and _IS_DONE.fullmatch(clause.predicate.verb)
        and all(each.particle != "が" for each in clause.arguments)
    ):
        case = "が"
    return Gap(before, after, particle, case, 2 * clause.arguments.index(argument), can_end)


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
    is_bound = particle == "に" and clause.predicate.verb in NEEDS_ITS_NOUN and "どこ" not in answer.asking.words
    return not is_bound and answer.asking != Asking(("何",))


def as_people_ask(answer: Answer, gap: Gap, verb: str) -> Asking:
    """どこ for where something is done or put, whatever its name."""
    words, kinds = answer.asking
    case = (gap.case or "").removesuffix("しか")
    is_a_spot = SPOT.search(answer.text) or (kinds and SPOT.search(kinds[0]))
    is_a_place = (is_a_spot and case in ("で", "に", "へ", "から", "まで")) or (
        case == "に" and _PLACES.fullmatch(verb)
    )
    if is_a_place and not (gap.after or answer.is_amount) and "何" in words:
        return Asking(("どこ", *(each for each in words if each != "何")), kinds)
    return answer.asking


def _asking(sentence: Sentence, clause: Clause, answer: Answer, gap: Gap) -> Asking:
    words, kinds = answer.asking if sentence.is_strict else as_people_ask(answer, gap, clause.predicate.verb)
    predicate, is_whole = clause.predicate, not gap.after and not answer.is_amount
    is_subject = gap.case == "が" or (gap.case is None and clause.has_an_object)
    is_a_party = gap.case in ("で", "に", "へ") or (is_subject and predicate.verb not in _HAPPENS)
    if is_whole and words[0] == "何" and is_a_party and BODY.search(answer.text):
        words = ("どこ", *words[1:])
    elif is_whole and words[0] == "どこ" and gap.case == "を" and answer.text.endswith("会"):  # which is held, or named
        words = ("何", *words[1:])
    elif is_whole and gap.case == "を" and predicate.verb in ("務める", "兼ねる"):  # a post
        words = ("何",)
    if sentence.is_strict and is_whole and is_subject and words[0] == "どこ":
        # A statute means any company of a kind, so it is never どの会社.
        words, kinds = ("誰", "どこ") if is_a_party else ("何",), ()
    elif sentence.is_strict and words[0] == "どこ" and gap.case in ("に対し", "に対して"):
        words = ("誰",)
    if gap.before and is_whole and words[0] == "何":  # 汚れたどの制服 reads better than 汚れた何
        words = words[1:] or words
    elif gap.before and is_whole and not sentence.is_strict:
        words = tuple(each for each in words if each != "何")
    if answer.is_amount and (gap.particle in ("", "を", "ほど", "まで") or gap.before or gap.after):
        words = tuple(each for each in words if each != "どれくらい") or words
    if gap.case == "までに":
        kinds = ("期限",)
    if kinds == ("人",) and gap.case == "が" and sentence.is_strict:  # which may be a company
        kinds = ("者",)
    elif kinds == ("人",) and gap.case != "が":
        kinds = ("相手",) if gap.case in ("に", "へ") else ()
    if gap.case == "で" and words[0] == "何" and "検査" in kinds:
        words = words[1:]
    return Asking(words, kinds)
