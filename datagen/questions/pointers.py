"""Words that point back, such as これ and 同年, replaced by what they stand for where that is clear."""

import re

from datagen.questions.clauses import is_specific, is_topic
from datagen.questions.phrases import Phrase

_ITS = re.compile("^([^、，を]*?)(?:その(?![後他際場結中間上たうまよ])|これ(?=[をはに]))")
_SAME_YEAR = re.compile("同年")
_YEAR = re.compile("(?:明治|大正|昭和|平成|令和)[0-9０-９元]+年|[12１２][0-9０-９]{3}年")
_THIS_KIND = re.compile("(?:この|(?<![一-鿿])同)(法(?![一-鿿])|[一-鿿]{2}(?![一-鿿]))")
_TERM = re.compile("[一-鿿ァ-ヺー]+")


def resolved(sentence: str, earlier: str, previous: list[Phrase]) -> str:
    """`earlier` is the passage before the sentence, and `previous` the one before it, if that is the first."""

    def year(match: re.Match[str]) -> str:
        return [match[0], *_YEAR.findall(earlier + sentence[: match.start()])][-1]

    def term(match: re.Match[str]) -> str:
        """この制度 is the only earlier term that ends in 制度."""
        terms = {each for each in _TERM.findall(earlier) if each.endswith(match[1]) and len(each) > len(match[1]) + 1}
        return terms.pop() if len(terms) == 1 else match[0]

    text = _THIS_KIND.sub(term, _SAME_YEAR.sub(year, sentence))
    topic = next(filter(is_topic, previous), None)
    if not topic or topic.children or not is_specific(topic):
        return text
    return _ITS.sub(lambda match: match[1] + topic.name + ("の" if match[0].endswith("その") else ""), text)
