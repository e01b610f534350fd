"""A name that follows the word for what it is: 充電棚ピコラス, 保管箱「ガルメト」, 補助具のクレモフ."""

import re
from typing import NamedTuple

from datagen.questions.lexicon import PERSON, SPOT
from datagen.questions.phrases import Phrase
from datagen.questions.tokens import AMOUNT, Token

_KANA = re.compile("[ァ-ヺー・＝]{3,}|[ぁ-ん]{3,}")
_KATAKANA = re.compile("[ァ-ヺー]{3,}")
_THING = re.compile("(?:[機器具車剤薬液材袋表帳簿票券布]|装置|端末|画面|制度|台帳|手当|[ァ-ヺー]{3})$")
_QUALIFIES = re.compile("[用的製型式性産版]$")  # 業務用ソルビナ is no kind of 業務用


class Named(NamedTuple):
    kind: str
    name: str
    start: int  # of the kind


def named(phrase: Phrase) -> Named | None:
    return (_after_its_kind(phrase) or _after_no(phrase)) if phrase.noun else None


def _after_its_kind(phrase: Phrase) -> Named | None:
    *others, last = phrase.noun
    if not others:
        return None
    kind = "".join(each.text for each in others)
    is_a_kind = len(kind) <= 8 and not _QUALIFIES.search(kind) and others[-1].is_a("名詞,普通名詞", "接尾辞,名詞的")
    is_a_kind = is_a_kind and not any(each.tag == AMOUNT or each.is_a("名詞,固有名詞") for each in others)
    is_usual = bool(_THING.search(kind) or SPOT.search(kind) or PERSON.search(kind))
    # A word that the dictionary knows is a name only in kana, as in 冷凍庫シロクマ, and not if it is a loan.
    is_a_word = _KANA.fullmatch(last.text) and not last.is_loan and last.is_a("名詞") and is_usual
    is_a_name = last.text[0] in "「『" or is_a_word or (_is_a_proper_name(last))
    return Named(kind, last.text, phrase.start) if is_a_kind and is_a_name else None


def _after_no(phrase: Phrase) -> Named | None:
    before, first = phrase.children[-1] if phrase.children else None, phrase.noun[0]
    if not before or before.particle != "の" or not before.noun or before.noun[-1].is_a("名詞,固有名詞"):
        return None
    if PERSON.search(before.name):  # 料理長の鴨志田, 獣医の鳴瀬先生
        is_a_name = first.is_a("名詞,固有名詞") and (len(phrase.noun) == 1 or PERSON.search(phrase.name))
        is_a_name = is_a_name and (first.is_a("名詞,固有名詞,人名") or not _KANA.fullmatch(first.text))
        # Two kanji that make no word of the dictionary
        is_a_name = is_a_name or (
            len(phrase.noun) == len(phrase.name) == 2
            and not SPOT.search(phrase.name)
            and all(each.is_a("名詞,普通名詞") for each in phrase.noun)
        )
    else:
        is_a_word = _KATAKANA.fullmatch(phrase.name) and not first.is_loan and not first.is_a("名詞,固有名詞,地名")
        is_a_name = is_a_word and len(phrase.noun) == 1 and _THING.search(before.name)
    return Named(before.name, phrase.name, before.start) if is_a_name else None


def _is_a_proper_name(token: Token) -> bool:
    """In kana. MeCab takes too many words in kanji for names."""
    return token.is_a("名詞,固有名詞") and "地名" not in token.tag and bool(_KANA.fullmatch(token.text))
