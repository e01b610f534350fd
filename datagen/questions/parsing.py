"""The role of each phrase, and the later phrase that it depends on."""

import re

from datagen.questions.phrases import JOINS_NOUNS, LOOSE_ADVERB, Phrase, Role, phrases_of

_MODIFIES_A_NOUN = re.compile("(?:の|おける|よる|する|基づく|係る|伴う|わたる|という|といった|ような)$")
_PER = re.compile("[1１一]?[年月週日]に")  # 年に2回
_COUNTED = re.compile("[一-鿿ァ-ヺー]{2,}[0-9０-９一二三四五六七八九十]+[人名](?:以[上内])?")  # 理事長一人
_CASES = ("を", "に", "が", "へ", "から", "より", "にて")
_DEFINES = re.compile("いう|言う|指す")


def parse(sentence: str, is_prose: bool = True) -> list[Phrase]:
    """The sentence has no final stop. Empty if it has something that the rules do not know."""
    phrases = phrases_of(sentence, is_prose)
    for at, phrase in enumerate(phrases):
        _find_predicate(phrase, phrases[:at], phrases[at + 1 :])
        phrase.role = _role(phrase, phrases[at + 1 :])
        if (
            is_prose and phrase.role is Role.MAIN and phrase.has_comma and phrase.is_a_proviso
        ):  # which is no clause of its own
            phrase.role = Role.SUBORDINATE
    for at in reversed(range(len(phrases) - 1)):
        phrase = phrases[at]
        head = _head(phrase, phrases[at + 1])
        if verb := _verb_of_a_description(phrase, head, phrases[:at], phrases[at + 1 :]):
            head, phrase.role = verb, Role.SUBORDINATE if phrase.is_predicate else phrase.role
        phrase.head = head
        head.children.insert(0, phrase)
    return phrases


def _find_predicate(phrase: Phrase, earlier: list[Phrase], later: list[Phrase]) -> None:
    """Mark the nouns that end a clause, which MeCab cannot tell from others."""
    if not phrase.noun or not earlier or (later and not phrase.has_comma):
        return
    last = phrase.words[-1]
    if not phrase.particle and "サ変" in last.tag and len(phrase.words) == 1 and earlier[-1].particle in _CASES:
        phrase.is_predicate, phrase.noun, phrase.name = True, [], ""  # 4月に公布、…
        return
    has_topic = any(each.particle == "は" for each in earlier)
    if not has_topic or not later:
        return
    has_next_topic = any(each.particle == "は" for each in later[:2])
    opener = next((each.particle for each in reversed(earlier) if each.particle != "の"), "")
    next_opener = next((each.particle for each in later if each.particle != "の"), "")
    # 行き先は長崎、費用は… and 料金は大人が500円、小人が… leave their first verb out.
    is_parallel = opener in ("は", "が") and next_opener == opener and "副詞可能" not in last.tag
    is_parallel = is_parallel and (phrase.is_amount or len(later) < 3 or opener == "は")
    # 日当は800円で、… and 金利は2%、期間は…
    is_next_to_its_topic = opener == "は" and not any(each.has_comma for each in earlier)
    if (phrase.particle == "で" and (phrase.is_amount or later[0].particle == "は" or is_next_to_its_topic)) or (
        not phrase.particle and (is_parallel or (phrase.is_amount and has_next_topic))
    ):
        phrase.is_predicate, phrase.particle = True, ""


def _role(phrase: Phrase, later: list[Phrase]) -> Role:
    particle, last = phrase.particle, phrase.words[-1]
    if not later:
        return Role.MAIN
    if phrase.is_predicate:
        return _role_of_a_predicate(phrase, later[0])
    if not phrase.noun:
        return Role.MODIFIER if (last.is_a("連体詞") and particle != "ように") or particle == "の" else Role.ADVERB
    if _MODIFIES_A_NOUN.search(particle) or (_PER.fullmatch(phrase.name + particle) and later[0].is_amount):
        return Role.MODIFIER
    if JOINS_NOUNS.search(particle) or (particle in ("と", "や", "か") and later[0].noun):
        return Role.CONJUNCT
    if LOOSE_ADVERB.fullmatch(phrase.name) and particle not in ("を", "が"):
        return Role.ADVERB
    if particle == "に" and last.is_a("形状詞", "接尾辞,形状詞的"):
        return Role.ADVERB
    if not particle and phrase.has_comma and _COUNTED.fullmatch(phrase.name) and _COUNTED.fullmatch(later[0].name):
        return Role.CONJUNCT
    if not particle and not phrase.is_circumstance and not phrase.is_amount:
        return Role.CONJUNCT if phrase.has_comma and "副詞可能" not in last.tag else Role.ADVERB  # 翌年、
    return Role.ARGUMENT


def _role_of_a_predicate(phrase: Phrase, following: Phrase) -> Role:
    particle, last = phrase.particle, phrase.words[-1]
    if last.text == "な" and not particle:
        return Role.MODIFIER if phrase.noun else Role.RELATIVE  # 重要な, but 誤認させるような
    if last.text == "よう" and not particle:  # 痛めないよう、
        return Role.SUBORDINATE
    is_finite = last.form.startswith(("連体形", "終止形")) and last.text != "ず"
    if (is_finite and not particle) or (_MODIFIES_A_NOUN.search(particle) and particle != "の"):
        return Role.RELATIVE
    is_open = not particle and not last.form.startswith("仮定形") and last.text != "に"
    if particle in ("が", "ので", "けれど") or (is_open and phrase.has_comma):
        # In 申請し、又は届け出たときは, the first verb is part of the condition.
        is_joined = JOINS_NOUNS.fullmatch(following.words[0].text + following.particle)
        return Role.SUBORDINATE if is_joined else Role.MAIN
    return Role.ADVERB if last.is_a("形容詞") and is_open else Role.SUBORDINATE


def _head(phrase: Phrase, following: Phrase) -> Phrase:
    """The nearest that fits among the next phrase and its heads, so that no two dependencies cross."""
    candidate = following
    while candidate.head and not _fits(phrase, candidate, candidate is following):
        candidate = candidate.head
    return candidate


def _fits(phrase: Phrase, head: Phrase, is_next: bool) -> bool:
    if phrase.role in (Role.MODIFIER, Role.CONJUNCT, Role.RELATIVE):
        if phrase.particle == "の" and is_next and head.role is Role.RELATIVE:  # 社員の占める割合
            return head.words[0].is_a("動詞")
        return bool(head.noun) and not (head.is_predicate and head.role is Role.MODIFIER)
    is_a_distance = head.is_amount and (head.role is Role.MODIFIER or head.name.endswith(("後", "以内", "目")))
    if is_next and is_a_distance and phrase.particle in ("から", "より") and not phrase.has_comma:  # 退院から2日後に
        return True
    if not head.is_predicate:  # 残高が50万円以下の
        return (
            is_next
            and phrase.particle == "が"
            and head.role is Role.MODIFIER
            and head.name.endswith(("以上", "以下", "未満"))
        )
    if head.role is Role.MAIN:
        return True
    if phrase.role is Role.MAIN or phrase.has_comma or phrase.particle.endswith("は"):
        return False
    if head.role in (Role.MODIFIER, Role.ADVERB) or head.words[0].is_a("形容詞"):
        return is_next and (phrase.particle == "が" or (phrase.particle == "に" and head.role is not Role.ADVERB))
    if phrase.particle == "が" and head.particle in ("て", "で"):  # a subject is shared with the next verb
        return False
    return not phrase.particle or all(each.particle != phrase.particle for each in head.children)


def _verb_of_a_description(phrase: Phrase, head: Phrase, earlier: list[Phrase], later: list[Phrase]) -> Phrase | None:
    """In Xは、…し、…するYである, all that follows the topic describes Y, whatever its commas."""
    is_definition = head.noun or (not head.head and _DEFINES.fullmatch(head.words[-1].base))
    is_inner = phrase.role in (Role.ARGUMENT, Role.SUBORDINATE) or (
        phrase.role is Role.MAIN and not (phrase.particle or phrase.noun)
    )
    if head.role is not Role.MAIN or not is_definition or not is_inner or phrase.particle.endswith("は"):
        return None
    if not any(each.particle in ("は", "とは") for each in earlier) or any(
        each.particle == "は" for each in head.children
    ):
        return None
    verb, candidate = None, later[0]
    while candidate is not head and candidate.head:
        verb, candidate = verb or (candidate if candidate.role is Role.RELATIVE else None), candidate.head
    return verb
