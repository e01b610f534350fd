"""A sentence's tokens. An amount, a quotation or a name in Latin letters is one token, however MeCab cuts it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from datagen.personal.placeholders import PLACEHOLDER
from datagen.tasks import tagging
from datagen.tasks.amounts import find_amounts

AMOUNT, NAME = "名詞,数量,*", "名詞,固有名詞,一般"
_LETTER = "A-Za-zＡ-Ｚａ-ｚ0-9０-９α-ω"
_WHOLE = re.compile(
    rf"「[^「」]{{1,60}}」|『[^『』]{{1,60}}』|{PLACEHOLDER.pattern}"
    rf"|(?<![{_LETTER}])[A-Za-zＡ-Ｚａ-ｚ][{_LETTER}]*(?:[-－‐/／_.．:： 　&][{_LETTER}]+)*"
    r"|[ァ-ヺ][ァ-ヺー]*(?:[・＝][ァ-ヺ][ァ-ヺー]*)+|[ァ-ヺ][ァ-ヺー]{2,}"
    r"|(?<![一-鿿\d])[軽中高低上下左右前後][〜～~][一-鿿]+"  # 中～低分化腺癌 is no 低分化腺癌
)
_BEFORE_AN_AMOUNT = re.compile(r"(?:約|およそ|毎年|毎月|明治|大正|昭和|平成|令和|紀元前|午前|午後|[\d.．]+[〜～~])+$")
_AFTER_AN_AMOUNT = re.compile(
    r"(?:(?<=年)[代度]|(?<=[日年月週分])間|半ば|[前後]半|目(?![的標安])|以[内上下降後前来]|未満|程度|前後|ごと|おき|ごろ|頃"
    r"|(?<=[日月年間分])[前後末](?![一-鿿])|超(?![え一-鿿]))*"
)
_THINGS = re.compile("(?<![0-9０-９])[2-9２-９二三四五六七八九]つ")  # which is no amount for a blank
_IS_CUT = re.compile(r"[0-9０-９]$|[.．]\s?$")
_LONG_UNIT = re.compile("[A-ZＡ-Ｚ]{3}")  # 75gOGTT is a name
_RANGE = re.compile("から|[〜～~]")
_SKIPPED_BY_MECAB = re.compile("[\x00-\x20\xa0]")


class Token(NamedTuple):
    text: str
    start: int
    tag: str  # UniDic's first three levels, such as 名詞,普通名詞,一般
    conjugation: str = ""  # such as 五段-カ行
    form: str = ""  # such as 連用形-一般
    base: str = ""
    reading: str = ""  # of its lemma, which is ツカウ for 使える
    is_loan: bool = False  # from a Western language

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def is_a(self, *tags: str) -> bool:
        return self.tag.startswith(tags)


def tokens_of(sentence: str) -> list[Token]:
    found = list(tagged(sentence))
    whole = {match.start(): (match.end(), NAME) for match in _WHOLE.finditer(sentence)}
    whole |= {match.start(): (match.end(), AMOUNT) for match in _THINGS.finditer(sentence)}
    whole |= {start: (end, AMOUNT) for start, end in _amounts(sentence, found)}
    ends, merged, free = {each.end for each in found}, [], 0
    for token in found:
        if token.start < free or token.text.isspace():
            continue
        end, tag = whole.get(token.start, (0, ""))
        # A word that the dictionary knows keeps its tag, so that システム is no name.
        if end in ends and (end > token.end or tag == AMOUNT or not token.base):
            token = Token(sentence[token.start : end], token.start, tag)
        merged.append(token)
        free = token.end
    return merged


def tagger() -> Any:
    """Always unidic-lite, so that a passage has the same facts whichever dictionary chose its blanks."""
    return tagging.tagger_of(tagging.Dictionary(), "%m\\t%H\\n")


def tagged(sentence: str) -> Iterator[Token]:
    printed, start = tagger().parse(_SKIPPED_BY_MECAB.sub("　", sentence)), 0
    for line in printed.split("\n"):
        surface, _, features = line.rpartition("\t")
        if surface:
            fields = features.split(",", 13)
            base = fields[10] if len(fields) > 10 else ""  # an unknown word has six
            text = sentence[start : start + len(surface)]
            reading, is_loan = (fields[6], fields[12] == "外") if base else ("", False)
            yield Token(text, start, ",".join(fields[:3]), fields[4], fields[5], base, reading, is_loan)
            start += len(surface)


def _amounts(sentence: str, tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """With the words that qualify them, as in 約100項目 and 17日以内. A range is one amount."""
    kinds = b"".join(bytes([tagging.kind_of(each.tag)]) * len(each.text) for each in tokens).ljust(len(sentence) + 1)
    starts = b"".join(b"\1".ljust(len(each.text), b"\0") for each in tokens).ljust(len(sentence) + 1, b"\1")
    last = 0, 0
    for start, end in find_amounts(sentence, kinds, starts):
        if last[1] and _RANGE.fullmatch(sentence, last[1], start):
            start = last[0]
        elif (before := _BEFORE_AN_AMOUNT.search(sentence, max(start - 10, 0), start)) and starts[before.start()]:
            start = before.start()
        if _IS_CUT.search(sentence, max(start - 2, 0), start) or _LONG_UNIT.search(sentence, start, end):
            continue
        after = _AFTER_AN_AMOUNT.match(sentence, end)
        yield (last := (start, after.end() if after and starts[after.end()] else end))
