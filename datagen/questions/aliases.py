"""Other names that a sentence gives in brackets, as in FIFA（国際サッカー連盟） and 基礎番号（フロンテージ）."""

import re
from collections.abc import Iterator

from datagen.questions.facts import IS, Cue, Fact, Gap, Part
from datagen.questions.question_words import Asking

_TERM = "(?=[ァ-ヺー]*[一-鿿])[一-鿿ァ-ヺー]{3,20}"
_ACRONYM = "[A-ZＡ-Ｚ]{2,8}"
# Each with what the words outside and inside the brackets are to each other.
_PATTERNS = {
    re.compile(rf"(?<![一-鿿ァ-ヺー\w])({_ACRONYM}) ?[（(]({_TERM})[）)]", re.ASCII): ("略称", "正式名称"),
    re.compile(rf"(?<![一-鿿ァ-ヺー\d])({_TERM}) ?[（(]({_ACRONYM})[）)]"): ("正式名称", "略称"),
    re.compile(r"(?<![一-鿿ァ-ヺー\d])([一-鿿]{3,12})[（(]([ァ-ヺー]{4,16})[）)]"): (None, "別名"),
    re.compile(rf"(?<![一-鿿ァ-ヺー\d])({_TERM}) ?[（(]([A-Z]?[a-z]+(?: [A-Za-z]+){{0,3}})[）)]"): (None, "英語名"),
}
_LABELLED = re.compile(
    r"(?<![一-鿿ァ-ヺー\d])([一-鿿ァ-ヺー]{2,20})[（(](通称|愛称|略称|旧称|別名|内線|電話|携帯)"
    r"(?:番号)?[は：: ]?「?([^、。「」（）()]{2,16})」?[）)]"
)


def facts_of(sentence: str) -> Iterator[Fact]:
    for name, label, value in _LABELLED.findall(sentence):  # 給与係（内線218）
        if label[-1] in "称名":
            yield _fact(name, label, value)
        elif value[0].isdecimal():
            yield _fact(name, f"{label}番号", value)._replace(asking=Asking(("何番",)))
    for pattern, (outer, inner) in _PATTERNS.items():
        for match in pattern.finditer(sentence):
            yield _fact(match[1], inner, match[2])
            if outer:
                yield _fact(match[2], outer, match[1])


def _fact(name: str, relation: str, answer: str) -> Fact:
    part = Part(f"{name}の{relation}", "は", frozenset([name, relation]), "が")
    return Fact(answer, Asking(("何",)), Gap("", "", IS), None, (Cue((part,)),))
