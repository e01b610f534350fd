"""A name that follows the word for what it is: 充電棚ピコラス, 保管箱「ガルメト」, 補助具のクレモフ."""

import re
from typing import NamedTuple

from datagen.questions.lexicon import PERSON, SPOT
from datagen.questions.phrases import Phrase, Role
from datagen.questions.tokens import AMOUNT, Token

_KANA = re.compile("[ァ-ヺー・＝]{3,}|[ぁ-ん]{3,}")
_THING = re.compile("(?:[機器具車剤薬液材袋表帳簿票券布]|装置|端末|画面|制度|台帳|手当|[ァ-ヺー]{3})$")
_QUALIFIES = re.compile("[用的製型式性産版]$")  # 業務用ソルビナ is no kind of 業務用


class Named(NamedTuple):
    kind: str
    name: Token
    start: int  # of the kind


def named(phrase: Phrase) -> Named | None:
    *others, last = phrase.noun
    if others:
        kind = "".join(each.text for each in others)
        is_a_kind = len(kind) <= 8 and not _QUALIFIES.search(kind) and others[-1].is_a("名詞,普通名詞", "接尾辞,名詞的")
        is_a_kind = is_a_kind and not any(each.tag == AMOUNT or each.is_a("名詞,固有名詞") for each in others)
        is_usual = bool(_THING.search(kind) or SPOT.search(kind) or PERSON.search(kind))
        # A word that the dictionary knows is a name only in kana, as in 冷凍庫シロクマ, and not if it is a loan.
        is_a_word = _KANA.fullmatch(last.text) and not last.is_loan and last.is_a("名詞") and is_usual
        is_a_name = last.text[0] in "「『" or is_a_word or (is_a_proper_name(last) and not last.is_a("名詞,固有名詞,地名"))
        return Named(kind, last, phrase.start) if is_a_kind and is_a_name else None
    before = phrase.children[-1] if phrase.children else None
    if before and before.role is Role.MODIFIER and before.particle == "の" and not before.children:
        is_a_name = is_a_proper_name(last) and not last.is_a("名詞,固有名詞,地名")
        if is_a_name and _THING.search(before.name) and not before.noun[-1].is_a("名詞,固有名詞"):
            return Named(before.name, last, before.start)
    return None


def is_a_proper_name(token: Token) -> bool:
    """In kana. MeCab takes too many words in kanji for names."""
    return token.is_a("名詞,固有名詞") and bool(_KANA.fullmatch(token.text))
