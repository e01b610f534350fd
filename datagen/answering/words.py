"""The words that carry a sentence's meaning, and how alike two of them are."""

import functools
import re
import unicodedata
from importlib import resources
from typing import NamedTuple

from datagen.answers import normalized
from datagen.questions.tokens import AMOUNT, Token

SYNONYM = 0.8
_KANJI = re.compile("[一-鿿]")
_EMPTY = re.compile(
    "する|できる|出来る|ある|有る|いる|居る|なる|成る|いう|言う|いい|よい|良い|ない|無い|やる|行[うえ]る?|おこなう|おく|しまう|みる|くる|来る"
    "|くださる|下さる|いただ[くけ]る?|くれる|いたす|ござる|おる|いける|つく|よる|おける|対する|関する|しれる|思う|呼ぶ|お?願[いう]|ほしい"
    "|こと|もの|物|とき|時|際|場合|ところ|ため|よう|ほう|方|ほか|うち|あいだ|名前|名称|必要|質問|すむ|すみません|わかる|分かる|ごと|おき"
)


class Word(NamedTuple):
    text: str  # in its dictionary form, and in one width and case
    lemma: str  # the same for 使う and 使える
    characters: frozenset[str]
    kanji: frozenset[str]
    senses: frozenset[int]  # the lines of synonyms.txt that have it
    token: Token


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def word_of(token: Token) -> Word | None:
    """None for a particle, a mark, or a word that any sentence may have."""
    is_inflected = token.is_a("動詞", "形容詞")
    text = folded(token.base if is_inflected and token.base else token.text).strip("「」『』")
    if not (is_inflected or token.is_a("名詞", "形状詞,一般", "接尾辞,名詞的", "副詞")) or _EMPTY.fullmatch(text):
        return None
    text = normalized(text) if token.tag == AMOUNT else text
    if len(text) < 2 and not _KANJI.match(text):
        return None
    lemma = text[0] + token.reading if is_inflected else text
    return Word(text, lemma, frozenset(text), frozenset(_KANJI.findall(text)), _senses().get(text, frozenset()), token)


def is_a_noun(word: Word) -> bool:
    return word.token.is_a("名詞", "接尾辞")


def likeness(asked: Word, said: Word) -> float:
    """From 0 to 1. Words that share kanji are often kin, as 遅れる and 遅延 are."""
    if asked.lemma == said.lemma or asked.text == said.text:
        return 1.0
    if AMOUNT in (asked.token.tag, said.token.tag):
        short, long = sorted((asked.text, said.text), key=len)
        return 0.9 if asked.token.tag == said.token.tag and long.startswith(short) else 0.0
    if asked.token.reading == said.token.reading and asked.token.reading[2:] and not (asked.kanji and said.kanji):
        return 0.9  # はかる and 測る
    if asked.characters.isdisjoint(said.characters):  # as most are
        return 0.0 if asked.senses.isdisjoint(said.senses) else SYNONYM
    if len(asked.text) > 1 and asked.text in said.text:
        return 0.9
    if len(asked.kanji) > 1 and asked.kanji == said.kanji:  # 申し込み and 申込
        return 0.9
    if asked.senses & said.senses or _abbreviates(asked.text, said.text) or _abbreviates(said.text, asked.text):
        return SYNONYM
    if len(said.text) > 2 and said.text in asked.text:
        return 0.6
    shared = len(asked.kanji & said.kanji)
    return 0.3 * shared / len(asked.kanji) + 0.4 * shared / max(len(asked.kanji), len(said.kanji)) if shared else 0.0


def _abbreviates(short: str, long: str) -> bool:
    """As パソコン does パーソナルコンピューター."""
    if len(short) < 3 or len(long) < len(short) + 3 or short[0] != long[0]:
        return False
    rest = iter(long)
    return all(each in rest for each in short)


def synonyms(word: Word) -> list[str]:
    return [each for sense in sorted(word.senses) for each in synonym_lines()[sense]]


@functools.cache
def synonym_lines() -> list[list[str]]:
    text = (resources.files(__package__) / "synonyms.txt").read_text("utf-8")
    return [folded(line).split() for line in text.splitlines() if not line.startswith("#")]


@functools.cache
def _senses() -> dict[str, frozenset[int]]:
    senses: dict[str, frozenset[int]] = {}
    for number, line in enumerate(synonym_lines()):
        senses |= {each: senses.get(each, frozenset()) | {number} for each in line}
    return senses
