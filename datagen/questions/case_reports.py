"""Case reports. What happened in one is true of its patient alone, and much of it is written as notes."""

import re
from collections.abc import Iterator

from datagen.questions.clauses import Clause, is_specific, main_clauses
from datagen.questions.facts import Fact, Subject
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import COPULA

_PATIENT = re.compile("([0-9０-９]{1,3}[歳才]代?)[、，,の\\s]*([男女][性児子])")
_SURE_SIGN = re.compile(f"症例|当[科院]|主訴|[既現][往病]歴|【考察】|自験|本[例症]|{_PATIENT.pattern}")
_MEDICAL = re.compile(
    "[来入転退]院|受診|術[前後中]|手術|所見|病変|投与|診断|治療|患[者児]|疾患|症|生検|造影|切除|細胞|血[清中管]|看護|呼吸|栄養"
    "|[癌腫疹膿菌肝腎胆膵]"
)
_ACADEMIC = re.compile("[ぁ-ん]，|[Ａ-Ｚａ-ｚ]{2}|[Ａ-Ｚ]氏|考えられた|認められ|と思われる")
_PAST = re.compile("た[。．，、がたの]")
_SEVERAL = re.compile("症例[0-9０-９]|(?:[2-9２-９]|[0-9０-９]{2})症?例")
_ILLNESS = re.compile(
    "((?:[軽中高低][〜～~])?[一-鿿ァ-ヺーＡ-ＺA-Z]{2,14}"
    "(?:癌|炎|[^発]症|腫|[一-鿿]腫瘍|病|症候群|梗塞|脈瘤|骨折|不全|結石|膿瘍|潰瘍|ヘルニア|イレウス))(?=[とのをにで])"
)
_BEFORE_AN_ILLNESS = re.compile("^.*(?:今回|以上|以前|[年月日][前後]?|[術加療]後|結果)")
_MISREAD = re.compile("[1１][gｇ][A-ZＡ-Ｚ]|[1１][UＵ]")  # IgG and IU, as scanned pages often have them
_TEST = re.compile("[A-ZＡ-Ｚ]{2,}|内視鏡|超音波|エコー|造影")
_ADVICE = re.compile("コンサルト|相談|協議|カンファレンス")  # where a treatment is chosen, and not given
_PARTICLES = (
    "は",
    "が",
    "を",
    "に",
    "で",
    "と",
    "にて",
    "では",
    "には",
    "から",
    "より",
    "により",
    "に対して",
    "に対し",
    "として",
)
_LONGEST_PHRASE = 22


def is_one(text: str, has_heading: bool) -> bool:
    """By its words. A guideline has the same ones, but it has headings and is not in the past tense."""
    medical, is_past, is_sure = len(_MEDICAL.findall(text)), bool(_PAST.search(text)), bool(_SURE_SIGN.search(text))
    if has_heading:
        return is_past and medical > 0 and (is_sure or len(_ACADEMIC.findall(text)) > 3)
    return (medical > 0 and (is_sure or bool(_ACADEMIC.search(text)))) or (is_past and medical > 2)


def patient(text: str) -> Subject | None:
    """Such as 胆嚢炎の81歳男性, if the passage has one patient and names an illness."""
    patients = set(_PATIENT.findall(text))
    illnesses = [name for each in _ILLNESS.findall(text) if len(name := _BEFORE_AN_ILLNESS.sub("", each)) > 2]
    if len(patients) != 1 or not illnesses or _SEVERAL.search(text):
        return None
    illness = max(illnesses, key=lambda each: (text.count(each), len(each)))
    return Subject(f"{illness}の{''.join(patients.pop())}", "の症例で、", False)


def events(phrases: list[Phrase]) -> Iterator[Clause]:
    """What was found or done, in clauses that are written out."""
    for clause in _written_out(phrases):
        particles = {each.particle for each in clause.arguments}
        is_whole = "を" in particles or not clause.predicate.takes_an_object or clause.predicate.verb == "診断する"
        is_garbled = "を" in particles and (
            clause.predicate.verb == "される" or "が" in particles
        )  # 運動が阻害をされた
        if (
            clause.predicate.is_past
            and is_whole
            and not clause.predicate.is_negative
            and not is_garbled
            and clause.predicate.base not in ("ない", "みる", "見る")  # 何をみた asks what the patient saw
        ):
            yield clause


def statements(phrases: list[Phrase]) -> Iterator[Clause]:
    """What opens a sentence and is said of an illness in general."""
    for clause in _written_out(phrases):
        topic = clause.topic
        is_named = topic and topic.first == 0 and is_specific(topic) and _ILLNESS.search(f"{topic.name}の")
        if is_named and not clause.predicate.is_past:
            yield clause


def _written_out(phrases: list[Phrase]) -> Iterator[Clause]:
    if phrases[-1].words[-1].is_a("名詞", "接尾辞") or any(_SURE_SIGN.search(each.name) for each in phrases):
        return
    for clause in main_clauses(phrases):
        is_a_note = clause.predicate.base == COPULA and not clause.complement
        if not clause.inherited and not is_a_note and all(map(_is_simple, clause.arguments)):
            yield clause


def _is_simple(argument: Phrase) -> bool:
    """Notes leave out particles and put commas between anything, which misleads the parser."""
    *inner, _ = members = argument.subtree()
    if argument.role is not Role.ARGUMENT or argument.end - argument.first > _LONGEST_PHRASE:
        return False
    if argument.particle in ("で", "にて") and _ADVICE.search(argument.name):
        return False
    if any(each.has_comma or each.role is Role.ADVERB or (each.is_amount and each.particle == "と") for each in inner):
        return False
    is_run_on = any(word.text in ("後", "時", "前", "中") for each in members for word in each.noun[:-1])
    return argument.particle in _PARTICLES and not is_run_on


def is_worth_asking(fact: Fact, passage: str) -> bool:
    """A finding, a treatment, a test or a number. A site or a manner has no question word that the rules can pick."""
    is_amount = fact.answer[0].isdigit() and fact.gap.after[:1] in ("", "の") and not re.search("[のと]", fact.answer)
    is_amount = is_amount and fact.asking.words[0] != "何"  # 75gOGTT
    is_a_test = fact.gap.particle in ("で", "にて", "では") and fact.asking.kinds[:1] == ("検査",)
    is_core = fact.gap.particle in ("を", "が", "と") and len(fact.answer) > 2
    if fact.gap.particle == "と" and fact.predicate and not fact.predicate.verb.startswith("診断"):  # 入院となった
        return False
    subject = fact.cues[0].subject
    if subject and subject.name.partition("の")[0] in fact.answer:  # the illness that names the case
        return False
    if is_amount and _MISREAD.search(fact.answer):
        return False
    if is_core and not is_amount and not _is_one_occasion(fact, passage):
        return False
    return not fact.gap.before and (is_amount or is_a_test or is_core)


def _is_one_occasion(fact: Fact, passage: str) -> bool:
    """A test or a site that the passage names again has other findings too, and a bare verb has many."""
    marks = [(_TEST.findall(term) or [term])[-1] for part in fact.cues[0].parts for term in part.terms]
    return any(passage.count(each) == 1 for each in marks)
