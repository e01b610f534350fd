"""The answers within one argument of a clause: its amounts, its terms and its short phrases."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datagen.questions.clauses import modifiers
from datagen.questions.lexicon import LIGHT_NOUN, POINTER
from datagen.questions.phrases import Phrase, Role
from datagen.questions.question_words import Asking, for_amount, for_noun
from datagen.questions.tokens import AMOUNT

_LONGEST_PHRASE, _LONGEST_LIST, _LONGEST_TERM = 14, 28, 24
_KANA = re.compile("[ぁ-ん]+")
_NOT_ASKED = re.compile("[もや]|[なほ]ど|さえ|しか")  # these say that there are other answers


class Answer(NamedTuple):
    start: int
    end: int
    asking: Asking
    phrase: Phrase
    is_amount: bool = False


def answers_in(sentence: str, root: Phrase, goes_deep: bool) -> Iterator[Answer]:
    """Unless it `goes_deep`, only amounts are taken from the phrases that depend on the root."""
    own = [*(each for child in modifiers(root) for each in child.subtree()), root] if root.noun else root.subtree()
    for phrase in own:
        if not phrase.noun or phrase.role is Role.ADVERB or _is_listed(phrase):
            continue
        amounts = [each for each in phrase.noun if each.tag == AMOUNT]
        if len(amounts) == 1 and not any(each.role is Role.CONJUNCT for each in phrase.children):
            [amount] = amounts
            if amount.end >= phrase.noun[-1].end - 2:  # and not the start of a name, as in 3次元計測器
                yield Answer(amount.start, amount.end, for_amount(amount.text), phrase, True)
        elif (phrase is root or (goes_deep and is_specific(phrase))) and (answer := _term(sentence, phrase)):
            yield answer


def is_specific(phrase: Phrase) -> bool:
    is_name = any(each.is_a("名詞,固有名詞") for each in phrase.noun)
    return is_name or (len(phrase.name) > 2 and not LIGHT_NOUN.fullmatch(phrase.name))


def _is_listed(phrase: Phrase) -> bool:
    """One of a list is not the only answer, and nor is what modifies it."""
    while phrase.role is Role.MODIFIER and phrase.head:
        if any(each.role is Role.CONJUNCT for each in phrase.children):
            return False
        phrase = phrase.head
    return phrase.role is Role.CONJUNCT


def _term(sentence: str, phrase: Phrase) -> Answer | None:
    name, last = phrase.name, phrase.noun[-1]
    if (
        LIGHT_NOUN.fullmatch(name)
        or _KANA.fullmatch(name)
        or last.is_a("形状詞", "接尾辞,形状詞的", "名詞,数詞", "接頭辞")
    ):
        return None
    if phrase.is_predicate and phrase.role is not Role.MAIN:
        return None
    chain = _chain(phrase)
    is_list = any(each.role is Role.CONJUNCT for each in chain)
    if _NOT_ASKED.match(phrase.particle) and not is_list:
        return None
    start, end, asking = phrase.start, last.end, for_noun(phrase.noun, phrase.particle)
    if phrase.role is Role.MODIFIER or (phrase.head and phrase.head.role is not Role.MAIN):
        asking = Asking(tuple(each for each in asking.words if not each.startswith("どんな")))
    if any(word.tag == AMOUNT for each in chain for word in each.noun) and not is_list:  # which is asked by itself
        return Answer(start, end, asking, phrase) if is_specific(phrase) and len(chain) == 1 else None
    if not chain and modifiers(phrase) and not is_specific(phrase):  # 道路に囲まれた区画 says more than 区画
        start = modifiers(phrase)[0].first
        is_short = end - start <= _LONGEST_PHRASE and not POINTER.search(sentence, start, end)
        return Answer(start, end, Asking(asking.words[:1]), phrase) if is_short else None
    is_named = len(chain) == 1 and (
        chain[0].particle == "という" or (len(phrase.noun) == 1 and last.is_a("名詞,固有名詞"))
    )
    if chain and not is_named:
        if end - chain[0].start <= (_LONGEST_LIST if is_list else _LONGEST_PHRASE) and not POINTER.search(
            sentence, chain[0].start, end
        ):
            start = chain[0].start
            asking = Asking(asking.words[:1]) if is_list else asking
        elif is_list or not is_specific(phrase):
            return None
    elif is_named and chain[0].particle == "という":
        return None
    if is_list and chain[0].children:  # the start of the list is not certain
        return None
    return (
        Answer(start, end, asking, phrase) if 2 <= end - start <= max(_LONGEST_TERM, _LONGEST_LIST * is_list) else None
    )


def _chain(phrase: Phrase) -> list[Phrase]:
    """The nouns and adjectives that stand right before it and modify it, as in 敵性資産の保護."""
    chain: list[Phrase] = []
    before = [each for child in modifiers(phrase) for each in child.subtree()]
    for each in reversed(before):
        is_adjective = each.role is Role.RELATIVE and each.words[0].is_a("形容詞") and not each.children
        if not (each.role in (Role.MODIFIER, Role.CONJUNCT) or is_adjective):
            break
        if (
            each.children
            and each.children[-1].role not in (Role.MODIFIER, Role.CONJUNCT)
            and each.role is not Role.CONJUNCT
        ):
            break
        chain.insert(0, each)
    return chain
