"""The answers within one argument of a clause: its amounts, its terms and its short phrases."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datagen.questions.clauses import is_specific, modifiers, noun_phrase
from datagen.questions.facts import Sentence
from datagen.questions.lexicon import COLOUR, LIGHT_NOUN, PERSON, POINTER, SPOT, TOO_GENERAL
from datagen.questions.names import named
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import Asking, for_amount, for_noun
from datagen.questions.tokens import AMOUNT

_LONGEST_PHRASE, _LONGEST_TERM = 14, 28
_NO_TERM = re.compile("[ぁ-ん]+|.*(?:ごと|済み|なし|あり|由来|両方|双方)")
_MANNER = re.compile("自動|手動|無料|有料|無償|有償|代理|単独|共同|連名")  # with で, which 何で does not ask for
_NUMBERED = re.compile("内線|電話|番号")
_IS_A_COLOUR = re.compile("[赤青黄緑白黒紫橙紺朱]{1,2}色?|オレンジ|ピンク|グレー")
_COLOURED = re.compile(f"(?:(?:{_IS_A_COLOUR.pattern}|{COLOUR.pattern})の|[赤青白黒]い|[黄茶]色い)([^の]+)")
_ONE_KANJI = re.compile("[一-鿿]")
_QUALITY = re.compile("(?:(?<!取)扱い|あて|宛て?|向け)$")  # 何の振込 would ask what it is for
_PER = re.compile("[1１一][年月週日]間?に[0-9０-９]")  # 1年に5回
_BOUND = re.compile("(?:以[上下]|未満|超)$")
_HAS_OTHERS = re.compile("[もや]|.+も$|ほど|さえ|しか")  # such a particle says that there are other answers
_NO_END_OF_A_TERM = ("形状詞", "接尾辞,形状詞的", "名詞,数詞", "接頭辞", "代名詞")


class Answer(NamedTuple):
    text: str
    start: int
    end: int
    asking: Asking
    phrase: Phrase  # its last
    is_amount: bool = False


def answers_in(sentence: Sentence, root: Phrase) -> Iterator[Answer]:
    """In a strict sentence, only amounts are taken from the phrases that depend on the root."""
    for phrase in noun_phrase(root) if root.noun else root.subtree():
        yield from answers_of(sentence, phrase, phrase is root)


def answers_of(sentence: Sentence, phrase: Phrase, is_root: bool) -> Iterator[Answer]:
    """Those that end in this phrase."""
    if not phrase.noun or phrase.role is Role.ADVERB or _is_listed(phrase):
        return
    amounts = [each for each in phrase.noun if each.tag == AMOUNT]
    if not sentence.is_strict and amounts and amounts[-1].text.endswith("円"):  # 50分3300円
        amounts = amounts[-1:]
    if len(amounts) == 1 and all(each.role is not Role.CONJUNCT for each in phrase.children):
        [amount] = amounts
        is_numbered = amount.text[-1].isdecimal() and _NUMBERED.search(sentence.text, 0, amount.start)
        if amount.end < phrase.noun[-1].end - 2:  # the start of a name: 3次元計測器
            yield from () if sentence.is_strict or not is_root else _term(sentence, phrase, is_root)
        elif not _PER.match(sentence.text, amount.start):
            asking = Asking(("何番",)) if is_numbered else for_amount(amount.text)
            yield Answer(amount.text, amount.start, amount.end, asking, phrase, True)
    elif sentence.is_strict:
        yield from _term(sentence, phrase, is_root) if is_root else ()
    elif (is_root or is_specific(phrase) or _is_whose(phrase)) and not TOO_GENERAL.fullmatch(phrase.name):
        whole = _with_a_light_noun(sentence.text, phrase) or _name(phrase)
        yield from [whole] if whole else _term(sentence, phrase, is_root)


def unquoted(text: str) -> str:
    return text[1:-1] if text[0] in "「『" and text[-1] in "」』" and text.count(text[0]) == 1 else text


def _is_whose(phrase: Phrase) -> bool:
    """班長の and 緑色の are short, but 誰の and 何色の ask for them."""
    return phrase.particle == "の" and bool(PERSON.search(phrase.name) or COLOUR.fullmatch(phrase.name))


def _with_a_light_noun(sentence: str, phrase: Phrase) -> Answer | None:
    """夜勤をした者 and 卒業式の後, whose last noun says nothing alone."""
    own, end = modifiers(phrase), phrase.noun[-1].end
    if len(own) != 1 or _HAS_OTHERS.match(phrase.particle):
        return None
    [modifier] = own
    if len(text := sentence[modifier.first : end]) > _LONGEST_PHRASE or POINTER.search(text):
        return None
    if phrase.name in ("者", "人") and modifier.role is Role.RELATIVE and modifier.children:
        return Answer(text, modifier.first, end, Asking(("どのような人", "どんな人")), phrase)
    is_a_thing = modifier.noun and not modifier.is_amount and "サ変" not in modifier.noun[-1].tag
    is_a_spot = SPOT.search(modifier.name) or (modifier.noun and for_noun(modifier.noun, "に").words[0] == "どこ")
    if phrase.particle in ("に", "で", "へ", "") and modifier.particle == "の" and is_a_thing:
        is_abstract = phrase.particle == "で" and not is_a_spot  # 合意の上で
        if (phrase.name in ("上", "下", "中") and not is_abstract) or (phrase.name == "前" and is_a_spot):
            return Answer(text, modifier.first, end, Asking(("どこ",), ("場所",)), phrase)
    if phrase.name in ("前", "後") and phrase.particle == "に" and modifier.noun and not modifier.is_amount:
        return Answer(text, modifier.first, end, Asking(("いつ",)), phrase)
    return None


def _name(phrase: Phrase) -> Answer | None:
    """ユノック in 発行機ユノック. Its gap takes the whole, and its question word says the kind."""
    is_listed = any(each.role is Role.CONJUNCT for each in phrase.children)
    if is_listed or _HAS_OTHERS.match(phrase.particle) or not (found := named(phrase)):
        return None
    kind, name, start = found
    words = ("誰", f"{kind}の誰") if PERSON.search(kind) else (f"何という{kind}", f"どの{kind}", "何")
    return Answer(unquoted(name), start, phrase.noun[-1].end, Asking(words, (kind,)), phrase)


def _is_listed(phrase: Phrase) -> bool:
    """One of a list is not the only answer, and nor is what modifies it."""
    while phrase.role is Role.MODIFIER and phrase.head:
        if any(each.role is Role.CONJUNCT for each in phrase.children):
            return False
        phrase = phrase.head
    return phrase.role is Role.CONJUNCT


def _term(sentence: Sentence, phrase: Phrase, is_root: bool) -> Iterator[Answer]:
    name, last = phrase.name, phrase.noun[-1]
    is_a_word = (
        not sentence.is_strict and len(phrase.noun) == 1 and last.is_a("名詞,普通名詞,一般", "名詞,普通名詞,助数詞可能")
    )
    is_a_thing = (
        is_a_word and phrase.particle in ("で", "を", "に", "へ") and not phrase.is_circumstance
    )  # ひもで, 鍵を
    if LIGHT_NOUN.fullmatch(name) or (_NO_TERM.fullmatch(name) and not is_a_thing) or last.is_a(*_NO_END_OF_A_TERM):
        return
    if (phrase.is_predicate and phrase.role is not Role.MAIN) or _HAS_OTHERS.match(phrase.particle):
        return
    if (phrase.particle == "で" and _MANNER.fullmatch(name)) or (not is_root and _is_named_by_its_head(phrase)):
        return
    start = _start(phrase)
    if not sentence.is_strict and start is not None and phrase.start - start > 3 and _is_a_name(phrase):
        start = phrase.start
    if sentence.is_strict and start is not None:  # there it is the only answer with all that modifies it
        start = noun_phrase(phrase)[0].start
    shortest = 1 if is_root and (is_a_thing or (not sentence.is_strict and _IS_A_COLOUR.fullmatch(name))) else 2
    if (
        start is None
        or not shortest <= last.end - start <= _LONGEST_TERM
        or POINTER.search(sentence.text, start, last.end)
    ):
        return
    if sentence.text.startswith(("以後", "以降"), start):  # which needs the sentence before it
        return
    if "して" in sentence.text[start : last.end].replace("として", ""):  # such a clause goes with the main verb
        return
    words, kinds = for_noun(phrase.noun, "に" if phrase.is_circumstance else phrase.particle)
    is_a_list = any(each.role is Role.CONJUNCT for each in noun_phrase(phrase) if each.start >= start)
    is_modified = start < phrase.start
    if sentence.is_strict and any(each.tag == AMOUNT and each.text.endswith("回") for each in phrase.noun):
        return  # 毎年一回総会 is an adverb and a noun
    if not sentence.is_strict and len(phrase.noun) == 1 and last.is_a("名詞,固有名詞,人名") and _ONE_KANJI.match(name):
        words, kinds = ("誰",), ("人",)
    if phrase.role is Role.MAIN and _IS_A_COLOUR.fullmatch(name):
        words, kinds = ("何色",), ()
    elif not sentence.is_strict and (colour := _COLOURED.fullmatch(sentence.text, start, last.end)):
        words, kinds = (words[0], f"何色の{colour[1]}", f"何色の{colour[1]}"), ()
    elif is_a_list or (is_modified and (sentence.is_strict or not is_specific(phrase))):
        is_described = "が" in sentence.text[start : phrase.start] and not is_a_list and not sentence.is_strict
        words, kinds = (f"どのような{name}",) if is_described and words[0] == "何" else words[:1], ()
    elif not is_root and phrase.particle == "の" and _QUALITY.search(name):
        words, kinds = ("どのような",), ()
    elif not is_root and phrase.particle == "の" and words[0] == "何" and _says_little(phrase):
        return
    elif not is_root:  # 何の前 is natural, and どんな出張の前 is not
        words = tuple(each for each in words if not each.startswith(("どんな", "どの場所")))
    yield Answer(unquoted(sentence.text[start : last.end]), start, last.end, Asking(words, kinds), phrase)


def _is_a_name(phrase: Phrase) -> bool:
    """Of a place or a person, which is whole without what modifies it: 冷凍区画の氷柱蔵, 獣医の鳴瀬先生."""
    is_proper = phrase.noun and phrase.noun[0].is_a("名詞,固有名詞,人名")
    is_a_spot = len(phrase.noun) > 1 and len(phrase.name) > 2 and SPOT.search(phrase.name)
    return bool(is_proper or is_a_spot) and all(each.role is not Role.CONJUNCT for each in noun_phrase(phrase))


def _says_little(modifier: Phrase) -> bool:
    """Nobody asks 何の車いす for 貸出用, nor 何の充電棚ピコラス."""
    head = modifier.head
    return modifier.noun[-1].text == "用" or bool(head and (_is_a_name(head) or named(head)))


def _is_named_by_its_head(phrase: Phrase) -> bool:
    """合言葉 in 合言葉のオルテミ."""
    names = phrase.head.noun if phrase.head and phrase.particle == "の" else []
    if phrase.head and (found := named(phrase.head)) and found.start == phrase.start:
        return True
    return len(names) == 1 and names[0].is_a("名詞,固有名詞") and not phrase.noun[-1].is_a("名詞,固有名詞")


def _start(phrase: Phrase) -> int | None:
    """Where the answer begins: at its noun, or at what modifies that, as in 敵性資産の保護."""
    own, chain, end = modifiers(phrase), _chain(phrase), phrase.noun[-1].end
    alone = phrase.start if is_specific(phrase) else None
    if not own:
        return phrase.start
    if not chain:  # 道路に囲まれた区画 says more than 区画
        return own[0].first if alone is None and end - own[0].first <= _LONGEST_PHRASE else alone
    if any(each.role is Role.CONJUNCT for each in chain):
        is_clear = not chain[0].children and not any(each.particle[:1] in ("に", "を", "で") for each in chain)
        return chain[0].start if is_clear else None
    if any(each.particle == "という" for each in chain):
        return None
    is_apposed = len(chain) == 1 and len(phrase.noun) == 1 and phrase.noun[0].is_a("名詞,固有名詞")  # 合言葉のオルテミ
    has_amount = any(word.tag == AMOUNT for each in chain for word in each.noun)  # which is asked by itself
    if any(each.is_amount and _BOUND.search(each.name) for each in chain) and not chain[0].children:
        return chain[0].start  # 1万円以上の過不足 is not every 過不足
    if has_amount and re.search("[ぁ-ん]", phrase.name):  # 2名の立会い
        return None
    return alone if is_apposed or has_amount or end - chain[0].start > _LONGEST_PHRASE else chain[0].start


def _chain(phrase: Phrase) -> list[Phrase]:
    """The nouns and adjectives that stand right before it and modify it."""
    chain: list[Phrase] = []
    for each in reversed(noun_phrase(phrase)[:-1]):
        is_adjective = each.role is Role.RELATIVE and each.words[0].is_a("形容詞") and not each.children
        has_a_clause = each.children and each.children[-1].role not in (Role.MODIFIER, Role.CONJUNCT)
        if not (each.role is Role.CONJUNCT or is_adjective or (each.role is Role.MODIFIER and not has_a_clause)):
            break
        chain.insert(0, each)
    return chain
