"""A sentence's phrases (bunsetsu), and the later phrase that each depends on."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from datagen.questions.tokens import AMOUNT, Token, tokens_of

_NOUN = ("名詞", "代名詞", "接頭辞", "接尾辞,名詞的", "接尾辞,形状詞的", "形状詞,一般", "形状詞,タリ", "記号")
_LONG_PARTICLE = re.compile(
    "(?:に(?:ついて|おいて|よって|対して|関して|とって|基づいて|応じて|限って|沿って|際して|あっては|あたって|わたって|かけて)"
    "|として(?![いお])|を(?:もって|通じて))[はもの]?"
    "|に(?:おける|よる|より|対する|対し|関する|関し|つき|基づ[きく]|係る|伴[いう]|わた[るり]|て)|とともに|と共に|という|といった"
)
_MODIFIES_A_NOUN = re.compile("(?:の|おける|よる|する|基づく|係る|伴う|わたる|という|といった)$")
_JOINS_NOUNS = re.compile("及び|および|又は|または|若しくは|もしくは|並びに|ならびに|あるいは|かつ|その他の?")
# What follows a verb and still belongs to it.
_MODAL = re.compile(
    "こと[がもは](?=でき|出来|あ[るりっ]|多|な[いく]|可能)|(?:もの|こと)と(?=[すしさな])|ことに(?=な)|ように(?=な)"
    "|必要が(?=あ)|と(?=され|いわれ|言われ|考えられ)|[はも](?=なら|なり|いけ|よい|な[いく]|あ[るり])"
)
_LOOSE_ADVERB = re.compile(
    "今回|現在|通常|当初|以前|以後|近年|従来|一方|昨年|今後|原則|実際|以上|本来|元々|毎回|すべて|全て"
)
_ENDS_A_NOUN = ("あいだ", "ため", "とき", "うち", "ほか", "場合", "際", "ところ")
_CIRCUMSTANCE = re.compile(
    "(?:あいだ|場合|とき|時|際|ため|[前後]|結果|ところ|ほか|うち|上|うえ|間|中|限り|以[降来外]|時点|当時)$"
)


class Role(Enum):
    ARGUMENT = auto()  # a noun with a case particle
    MODIFIER = auto()  # of a noun: 預金の, 重要な, この
    CONJUNCT = auto()  # 預金と, 預金又は
    RELATIVE = auto()  # a verb before a noun
    SUBORDINATE = auto()  # 書けば, 使って
    MAIN = auto()  # ends the sentence, or a clause that could be one
    ADVERB = auto()


@dataclass(eq=False)
class Phrase:
    words: list[Token]  # without the particle
    particle: str
    end: int  # after the particle, before any comma
    has_comma: bool
    is_predicate: bool
    noun: list[Token]  # also of a noun with a copula
    role: Role = Role.ADVERB
    head: "Phrase | None" = None
    children: list["Phrase"] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def first(self) -> int:
        """Where it starts with all that depends on it."""
        return self.children[0].first if self.children else self.start

    @property
    def name(self) -> str:
        return "".join(each.text for each in self.noun)

    @property
    def is_circumstance(self) -> bool:
        """A time or a condition, such as 紛失したときは."""
        return bool(_CIRCUMSTANCE.search(self.name)) and not self.name.endswith(("時間", "期間", "名前", "以上"))

    def subtree(self) -> list["Phrase"]:
        return [*(each for child in self.children for each in child.subtree()), self]


def parse(sentence: str) -> list[Phrase]:
    """Empty if it has something that the rules do not know. The sentence has no final stop."""
    tokens, phrases, at = tokens_of(sentence), [], 0
    while at < len(tokens):
        phrase, at = _phrase_at(sentence, tokens, at)
        if not phrase:
            return []
        phrases.append(phrase)
    for at, phrase in enumerate(phrases):
        phrase.role = _role(phrase, phrases[:at], phrases[at + 1 :])
    for at in reversed(range(len(phrases) - 1)):
        phrases[at].head = head = _head(phrases[at], phrases[at + 1])
        head.children.insert(0, phrases[at])
    return phrases


def _phrase_at(sentence: str, tokens: list[Token], first: int) -> tuple[Phrase | None, int]:
    def token(at: int) -> Token:
        return tokens[at] if at < len(tokens) else Token("", len(sentence), "")

    def reach(pattern: re.Pattern[str], at: int) -> int:
        """The token after a match that starts at this one."""
        match = pattern.match(sentence, token(at).start)
        later = range(at, len(tokens)) if match else ()
        return next((each + 1 for each in later if match and tokens[each].end == match.end()), at)

    at = _end_of_noun(tokens, first, lambda each: reach(_JOINS_NOUNS, each) > each)
    noun, following = tokens[first:at], token(at)
    if not noun:
        if not following.is_a("動詞", "形容詞", "副詞", "連体詞", "接続詞", "形状詞"):
            return None, at
        at += 1
        is_predicate = following.is_a("動詞", "形容詞")
    elif following.base in ("する", "できる") and noun[-1].tag != AMOUNT:
        noun, is_predicate = [], True
    else:
        after = at + following.is_a("助詞,副助詞")  # 月曜だけである
        copula = token(after)
        is_copula = (copula.is_a("助動詞") and copula.text != "に") or (
            copula.text == "で" and token(after + 1).base == "ある"
        )
        if is_predicate := is_copula or after == len(tokens):
            at = after + 1
    while is_predicate and at < len(tokens):
        this, last = token(at), token(at - 1)
        if (further := reach(_MODAL, at)) > at:
            at = further + 1
        elif (
            this.is_a("助動詞", "接尾辞,形容詞的", "形状詞,助動詞語幹")
            or (
                this.is_a("動詞")
                and (last.form.startswith("連用形") or not last.form or last.form == "*")
                and _joins(last, this)
            )
            or (this.is_a("形容詞,非自立可能") and last.text.endswith(("く", "で")))
            or (
                this.is_a("助詞,接続助詞")
                and this.text in ("て", "で", "ば")
                and _goes_on(last, this, token(at + 1), token(at + 2))
            )
        ):
            at += 1
        else:
            break
    at = min(at, len(tokens))
    words = tokens[first:at]
    while at < len(tokens):
        if (further := reach(_LONG_PARTICLE, at)) > at:
            at = further
        elif token(at).is_a("助詞") or (token(at).text == "に" and not is_predicate):
            at += 1
        else:
            break
    has_comma = token(at).is_a("補助記号,読点") or token(at).text == ","
    if noun and not is_predicate and (further := reach(_JOINS_NOUNS, at + has_comma)) > at + has_comma:
        at, has_comma = further, token(further).is_a("補助記号,読点")
    end = tokens[at - 1].end
    return Phrase(words, sentence[words[-1].end : end].strip(), end, has_comma, is_predicate, noun), at + has_comma


def _joins(last: Token, verb: Token) -> bool:
    return last.is_a("動詞", "名詞", "接尾辞", "形状詞") or (verb.is_a("動詞,非自立可能") and last.text != "ず")


def _goes_on(last: Token, particle: Token, following: Token, after: Token) -> bool:
    """As in している, してはならない and しなければならない."""
    if particle.text == "ば":
        return last.text in ("なけれ", "ね") and following.base in ("なる", "いける")
    if following.text in ("は", "も"):
        return after.base in ("なる", "いける", "よい")
    return following.base in (
        "いる",
        "ある",
        "おる",
        "おく",
        "くる",
        "いく",
        "しまう",
        "くださる",
        "下さる",
        "もらう",
        "いただく",
    )


def _end_of_noun(tokens: list[Token], first: int, is_a_joiner: Callable[[int], bool]) -> int:
    for at in range(first, len(tokens)):
        token, following = tokens[at], tokens[at + 1 : at + 3]
        is_stem = token.is_a("動詞") and token.form == "連用形-一般" and at > first and tokens[at - 1].is_a("名詞")
        is_inner = (token.text == "・" and at > first) or (is_stem and len(token.text) > 1 and token.base != "できる")
        if not (token.is_a(*_NOUN) or (is_inner and following and following[0].is_a(*_NOUN))):
            is_compound = token.form == "連用形-一般" and following and following[0].text in ("方", "時間", "先", "手")
            is_after_no = at == first > 0 and tokens[at - 1].text == "の" and token.form == "連用形-一般"
            if not (
                token.is_a("動詞") and (is_compound or (is_after_no and following and following[0].is_a("助詞,格助詞")))
            ):
                return at
        if token.text in _ENDS_A_NOUN and following and following[0].is_a(*_NOUN):
            return at + 1
        if at > first and is_a_joiner(at):
            return at
        is_before_a_verb = len(following) == 2 and following[0].is_a("名詞") and following[1].base == "する"
        is_adverb = (token.tag == AMOUNT and is_before_a_verb) or (at == first and _LOOSE_ADVERB.fullmatch(token.text))
        if is_adverb and not (following and following[0].is_a("接尾辞")):
            return at + 1
    return len(tokens)


def _role(phrase: Phrase, earlier: list[Phrase], later: list[Phrase]) -> Role:
    particle, last = phrase.particle, phrase.words[-1]
    if not later:
        return Role.MAIN
    if phrase.is_predicate:
        return _role_of_a_predicate(phrase, later)
    if not phrase.noun:
        return Role.MODIFIER if last.is_a("連体詞") or particle == "の" else Role.ADVERB
    if _MODIFIES_A_NOUN.search(particle):
        return Role.MODIFIER
    if _JOINS_NOUNS.search(particle) or (particle in ("と", "や", "か") and later[0].noun):
        return Role.CONJUNCT
    could_be_copula = particle == "で" and phrase.has_comma and any(each.particle == "は" for each in earlier)
    if could_be_copula and (last.tag == AMOUNT or later[0].particle == "は"):  # 日当は800円で、…
        phrase.is_predicate, phrase.particle = True, ""
        return Role.MAIN
    if _LOOSE_ADVERB.fullmatch(phrase.name) and particle in ("", "として", "に", "より", "から", "は", "では"):
        return Role.ADVERB
    if particle == "に" and last.is_a("形状詞", "接尾辞,形状詞的"):
        return Role.ADVERB
    if not particle and not phrase.is_circumstance and last.tag != AMOUNT:
        return Role.CONJUNCT if phrase.has_comma else Role.ADVERB
    return Role.ARGUMENT


def _role_of_a_predicate(phrase: Phrase, later: list[Phrase]) -> Role:
    particle, last = phrase.particle, phrase.words[-1]
    if last.text == "な" and not particle:
        return Role.MODIFIER
    is_finite = last.form.startswith(("連体形", "終止形")) and last.text != "ず"
    if (is_finite and not particle) or (_MODIFIES_A_NOUN.search(particle) and particle != "の"):
        return Role.RELATIVE
    is_open = particle in ("", "て", "で") and not last.form.startswith("仮定形") and last.text != "に"
    if particle in ("が", "ので", "けれど") or (is_open and phrase.has_comma):
        # In 申請し、又は届け出たときは, the first verb is part of the condition.
        if _JOINS_NOUNS.fullmatch(later[0].words[0].text + later[0].particle):
            return Role.SUBORDINATE
        return Role.MAIN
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
    if not head.is_predicate:
        return False
    if head.role is Role.MAIN:
        return True
    if phrase.role is Role.MAIN or phrase.has_comma or phrase.particle.endswith("は"):
        return False
    if head.role in (Role.MODIFIER, Role.ADVERB) or head.words[0].is_a("形容詞"):
        return is_next and (phrase.particle == "が" or (phrase.particle == "に" and head.role is not Role.ADVERB))
    return not phrase.particle or all(each.particle != phrase.particle for each in head.children)
