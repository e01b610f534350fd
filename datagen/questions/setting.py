"""What a passage is about, as its headings say, and what kind of text it is."""

import re
from typing import NamedTuple

from datagen.questions.facts import Subject
from datagen.questions.lexicon import POINTER

_NUMERAL = "[0-9０-９一二三四五六七八九十百千]+"
_NUMBERING = re.compile(
    rf"^(?:第{_NUMERAL}[編章節款目条](?:の{_NUMERAL})*|[0-9０-９]+(?:[.．-][0-9０-９]+)*[.．)）\s]|[■□●○◆◇▼#・])\s*"
)
_ASIDE = re.compile("（[^（）]*）|\\([^()]*\\)|〈[^〈〉]*〉|\\[[^\\[\\]]*\\]|［[^［］]*］")
_SAYS_NOTHING = re.compile(
    "概要|はじめに|目的|総則|通則|雑則|その他|定義|まとめ|注意|備考|歴史|背景|趣旨|附.?則|Sheet.*|シート.*|FAQ|よくある.*"
)
_LAW = re.compile("(?:法|法律|施行令|施行規則|政令|省令|府令|条例)$")
_ARTICLE = re.compile("^第[一二三四五六七八九十百千]+条|^附.?則", re.MULTILINE)
_LEGAL_WORDING = re.compile("前[条項]|同[条項]|第[一二三四五六七八九十百]+条第|[政府省]令で定める")
_CLINICAL = re.compile(
    "症例|[0-9０-９]歳.{0,3}[男女]|当[科院]|主訴|[来入転]院し|受診し|施行(?:した|し[、，]|[。．])|認め(?:た|られた|ず)|術後[0-9０-９]|自験|本[例症]"
)
_PATIENT = re.compile("([0-9０-９]+歳代?)[、，,の\\s]*([男女][性児子])")
_ILLNESS = re.compile("([一-鿿ァ-ヺー]{2,14}(?:癌|炎|[^発]症|腫|腫瘍|病|症候群|梗塞|瘤))(?=[とのをにで])")
_LONGEST_HEADING = 24


class Setting(NamedTuple):
    subject: Subject | None = None  # the nearest heading that says something
    title: Subject | None = None  # the whole title, which tells two editions apart
    is_section: bool = False  # the subject is narrower than the document
    is_legal: bool = False  # every condition counts, so no phrase may be dropped
    is_clinical: bool = False  # what happened is about one patient
    refusal: str = ""


def setting_of(text: str, body_start: int) -> Setting:
    context = text[:body_start]
    lines = context.splitlines()
    names = [name for line in lines if (name := _name(line))]
    if _ARTICLE.search(context) or _LEGAL_WORDING.search(text):
        if re.search("^附.?則", context, re.MULTILINE):  # these belong to an amending act, which they do not name
            return Setting(refusal="question_has_no_subject")
        if names and _LAW.search(names[0]):
            return Setting(Subject(names[0], "で、", False), is_legal=True)
        if not names or _NUMBERING.match(lines[0]):
            return Setting(refusal="question_has_no_subject")
    if _CLINICAL.search(text):
        return Setting(_patient(text), is_clinical=True)
    if not names:
        return Setting()
    title = Subject(lines[0], "で、", False) if _name(lines[0]) else None
    if len(names) > 1 and len(names[-1]) <= 3:  # 金庫 or 停電 says little without its document
        return Setting(Subject(f"{names[0]}の{names[-1]}" if len(names[0]) < 9 else names[-1]), title, True)
    return Setting(Subject(names[-1]), title, len(names) > 1)


def without_asides(text: str) -> str:
    while (shorter := _ASIDE.sub("", text)) != text:
        text = shorter
    return text


def _name(heading: str) -> str:
    """Empty for a number, a lead-in or a question."""
    name = _NUMBERING.sub("", heading).strip()
    name = without_asides(name[1:-1] if re.fullmatch("[（【].*[）】]", name) else name).strip().removesuffix("について")
    is_sentence = re.search("[。．？?、：:〔]|[るたすいか]$", name) and not re.search("[払扱違]い$", name)
    is_bad = is_sentence or POINTER.search(name) or _SAYS_NOTHING.fullmatch(name)
    return name if 2 <= len(name) <= _LONGEST_HEADING and not is_bad else ""


def _patient(text: str) -> Subject | None:
    """Such as 胆嚢炎の81歳男性, if the passage has one patient and names an illness."""
    patients, illnesses = set(_PATIENT.findall(text)), _ILLNESS.findall(text)
    if len(patients) != 1 or not illnesses or re.search("症例[0-9０-９]", text):
        return None
    illness = re.sub(
        "^(?:今回|以上|以前|[年月日][前後]?)", "", max(illnesses, key=lambda each: (text.count(each), len(each)))
    )
    return Subject(f"{illness}の{''.join(patients.pop())}", "の症例で、", False)
