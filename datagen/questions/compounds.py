"""Words of everyday prose that MeCab cuts apart or mistakes: 高さ, 霧ヶ峰, 12時半, 内線218, and invented names."""

import re
from collections.abc import Iterator

from datagen.questions.tokens import AMOUNT, NAME, Token, tagged

_NOUN = "名詞,普通名詞,一般"
_DIGITS = "[0-9０-９]+"
_WHOLE = {
    re.compile(
        rf"{_DIGITS}時半(?:以[降前]|ごろ|頃)?|(?:午[前後])?[一-九十0-9０-９]+時半|午[前後][1１]時|(?:マイナス|零下|氷点下){_DIGITS}(?:度|℃)"
        rf"|[1１一][一-鿿](?=だけ|まで|のみ|ずつ)|[1１一][人名](?=で)|(?<=[週月年日に])[1１][回度]|半[年日](?![一-鿿])"
        rf"|(?:(?<=内線)|(?<=[はがを])){_DIGITS}(?:[-－.]{_DIGITS})*(?![^ぁ-ん、])"
    ): AMOUNT,
    re.compile("[一-鿿]+[ヶヵ][一-鿿]|[0-9]+(?:[.][0-9]+){2,}"): NAME,
}
_KANJI_NUMBER = re.compile("[一二三四五六七八九十][重課部係]")
_KANA = re.compile("[ぁ-んァ-ヺー]{3,}")
_KATAKANA = re.compile("[ァ-ヺー]{6,}")


def mended(sentence: str, tokens: list[Token]) -> list[Token]:
    whole = {match.start(): (match.end(), tag) for each, tag in _WHOLE.items() for match in each.finditer(sentence)}
    stems = (each for each in tokens if each.is_a("形容詞") and sentence.startswith("さ", each.end))
    whole |= {each.start: (each.end + 1, _NOUN) for each in stems if each.form.startswith("語幹")}
    ends, joined = {each.end for each in tokens}, list[Token]()
    for token in tokens:
        if not joined or token.start >= joined[-1].end:
            end, tag = whole.get(token.start, (0, ""))
            joined.append(Token(sentence[token.start : end], token.start, tag) if end in ends else token)
    return list(_retagged(joined))


def _retagged(tokens: list[Token]) -> Iterator[Token]:
    nothing = Token("", 0, "")
    for last, token, following in zip([nothing, *tokens], tokens, [*tokens[1:], nothing], strict=False):
        is_in_a_word = last.is_a("名詞") or following.is_a("名詞")
        if token.tag == AMOUNT and is_in_a_word and _KANJI_NUMBER.fullmatch(token.text):  # 二重線 and 総務二課
            yield token._replace(tag=_NOUN)
        elif token.tag == NAME and _KATAKANA.fullmatch(token.text) and _is_of_known_words(token.text):
            yield token._replace(tag=_NOUN, is_loan=True)
        elif token.is_a("副詞", "感動詞") and last.is_a("名詞", "接尾辞") and _KANA.fullmatch(token.text):
            is_a_name = following.is_a("名詞", "接尾辞") or following.text in ("に", "を", "へ", "で", "は", "が")
            yield token._replace(tag=NAME) if is_a_name and last.tag != AMOUNT and "副詞" not in last.tag else token
        else:
            yield token


def _is_of_known_words(text: str) -> bool:
    """マネジメントシステム is no name."""
    return all(each.is_loan and len(each.text) > 2 for each in tagged(text))
