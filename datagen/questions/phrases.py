"""A sentence's phrases (bunsetsu): each is a noun, a verb or an adverb with what follows it."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from datagen.questions.compounds import mended
from datagen.questions.tokens import AMOUNT, Token, tokens_of

JOINS_NOUNS = re.compile("及び|および|又は|または|若しくは|もしくは|並びに|ならびに|あるいは|かつ|その他の?")
LOOSE_ADVERB = re.compile(
    "今回|現在|通常|当初|以前|以後|近年|従来|一方|昨年|今後|原則|実際|以上|本来|元々|毎回|すべて|全て|一般|結局|随時|順次|古く|昔"
)
_NOUN = ("名詞", "代名詞", "接頭辞", "接尾辞,名詞的", "接尾辞,形状詞的", "形状詞,一般", "形状詞,タリ", "記号")
_INSIDE_A_NOUN = re.compile("[・･/／－‐〜～○△×＆&+＋*-]+")
_ENDS_A_NOUN = re.compile("あいだ|ため|とき|うち|ほか|場合|際|ところ")
_AFTER_A_STEM = re.compile("方|時間|先|手")  # 待ち時間
_LONG_PARTICLE = re.compile(
    "(?:に(?:ついて|おいて|よって|対して|関して|とって|基づいて|応じて|限って|沿って|際して|あっては|あたって|当たって|わたって|かけて)"
    "|として(?![いお])|を(?:もって|通じて))[はもの]?"
    "|に(?:おける|よる|より|対する|対し|関する|関し|つき|基づ[きく]|係る|伴[いう]|わた[るり]|て)|とは別に|と一緒に|とともに|と共に|という(?!$)|といった"
)
# What follows a verb and still belongs to it.
_MODAL = re.compile(
    "こと[がもは](?=でき|出来|あ[るりっ]|多|な[いく]|可能)|(?:もの|こと)と(?=[すしさな])|ことに(?=な)|ように(?=な)"
    "|必要が(?=あ)|と(?=され|いわれ|言われ|考えられ)|[はも](?=なら|なり|いけ|よい|な[いく]|あ[るり])"
)
_AFTER_TE = re.compile("いる|ある|おる|おく|くる|いく|しまう|くださる|下さる|もらう|いただく")
_CIRCUMSTANCE = re.compile(
    "(?:あいだ|場合|とき|時|際|ため|(?<!名)前|後|結果|ところ|ほか|うち|(?<![以屋])上|うえ|(?<![時期人空])間|中|限り|以[降来外]|時点)$"
)
_PROVISO = re.compile("限り|除き|除いては?|除けば|除くと")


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

    def __post_init__(self) -> None:
        self.start = self.words[0].start
        self.name = "".join(each.text for each in self.noun)

    @property
    def first(self) -> int:
        """Where it starts with all that depends on it."""
        return self.children[0].first if self.children else self.start

    @property
    def is_amount(self) -> bool:
        return bool(self.noun) and self.noun[-1].tag == AMOUNT

    @property
    def is_circumstance(self) -> bool:
        """A time or a condition, such as 紛失したときは."""
        return bool(_CIRCUMSTANCE.search(self.name))

    @property
    def is_a_proviso(self) -> bool:
        """会員に限り, 日曜を除いて, 休日のみ: without it, its clause says too much."""
        if self.is_predicate:
            return bool(_PROVISO.fullmatch("".join(each.text for each in self.words) + self.particle))
        if self.is_amount and self.particle in ("まで", "までは"):  # 30分まで無料
            return bool(self.head and self.head.noun and not self.head.is_amount)
        return self.particle in ("に限って", "に限っては", "のみ", "だけ", "だけは") or self.name.endswith("以外")

    def subtree(self) -> list["Phrase"]:
        """In the order of the sentence."""
        return [*(each for child in self.children for each in child.subtree()), self]


def phrases_of(sentence: str, is_prose: bool = True) -> list[Phrase]:
    """Empty if the sentence has a word or a sign that can begin no phrase."""
    return _Chunker(sentence, is_prose).phrases()


class _Chunker:
    """Each `_end_of` method takes the number of a token, and gives that of the token after the piece."""

    def __init__(self, sentence: str, is_prose: bool) -> None:
        tokens = tokens_of(sentence)
        self.sentence, self.tokens = sentence, mended(sentence, tokens) if is_prose else tokens

    def phrases(self) -> list[Phrase]:
        found, at = [], 0
        while at < len(self.tokens):
            phrase, at = self._phrase(at)
            if not phrase:
                return []
            found.append(phrase)
        return found

    def _token(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else Token("", len(self.sentence), "")

    def _phrase(self, first: int) -> tuple[Phrase | None, int]:
        at = self._end_of_noun(first)
        noun, following = self.tokens[first:at], self._token(at)
        if not noun:
            if not following.is_a("動詞", "形容詞", "副詞", "連体詞", "接続詞", "形状詞"):
                return None, at
            at, is_predicate = at + 1, following.is_a("動詞", "形容詞")
        elif following.base in ("する", "できる") and noun[-1].tag != AMOUNT:
            noun, is_predicate = [], True
        else:
            after = at + following.is_a("助詞,副助詞")  # 月曜だけである
            if is_predicate := self._is_copula(after):
                at = after + 1
        at = min(self._end_of_predicate(at) if is_predicate else at, len(self.tokens))
        words = self.tokens[first:at]
        at = self._end_of_particle(at)
        after_comma = at + self._is_comma(at)
        if noun and not is_predicate and (further := self._end_of_match(JOINS_NOUNS, after_comma)) > after_comma:
            at = further
        end, has_comma = self.tokens[at - 1].end, self._is_comma(at)
        particle = self.sentence[words[-1].end : end].strip()
        return Phrase(words, particle, end, has_comma, is_predicate, noun), at + has_comma

    def _is_comma(self, at: int) -> bool:
        return self._token(at).text in ("、", "，", ",")

    def _is_copula(self, at: int) -> bool:
        token = self._token(at)
        if token.text == "で" and at == len(self.tokens) - 1:  # 支払いは券売機で lacks its verb
            return False
        if token.text == "で":
            return token.is_a("助動詞") or self._token(at + 1).base == "ある"
        return at == len(self.tokens) or (token.is_a("助動詞") and token.text != "に")

    def _end_of_match(self, pattern: re.Pattern[str], at: int) -> int:
        if match := pattern.match(self.sentence, self._token(at).start):
            ends = (each + 1 for each in range(at, len(self.tokens)) if self.tokens[each].end == match.end())
            return next(ends, at)
        return at

    def _end_of_noun(self, first: int) -> int:
        at = first
        while self._is_in_a_noun(at, first) and not (at > first and self._end_of_match(JOINS_NOUNS, at) > at):
            if self.tokens[at].is_a("動詞"):
                self.tokens[at] = self.tokens[at]._replace(tag="名詞,普通名詞,一般", conjugation="", form="")
            token, at = self.tokens[at], at + 1
            is_before_a_verb = self._token(at).is_a("名詞") and self._token(at + 1).base == "する"  # 3日以上保管する
            is_adverb = (token.tag == AMOUNT and is_before_a_verb) or (
                at == first + 1 and LOOSE_ADVERB.fullmatch(token.text) and self._token(at).text != "時"
            )
            if (is_adverb or _ENDS_A_NOUN.fullmatch(token.text)) and not self._token(at).is_a("接尾辞"):
                break
        return at

    def _is_in_a_noun(self, at: int, first: int) -> bool:
        last, token, following = self._token(at - 1), self._token(at), self._token(at + 1)
        if token.is_a(*_NOUN):
            return True
        if not (token.is_a("動詞") and token.form == "連用形-一般"):
            return bool(_INSIDE_A_NOUN.fullmatch(token.text)) and following.is_a(*_NOUN, "補助記号,一般")
        if following.is_a("助詞,格助詞") and following.text in ("の", "が", "を") and len(token.text) > 1:  # 持込の
            return True
        if at > first:  # 貸し in 又貸し禁止
            return len(token.text) > 1 and token.base != "できる" and last.is_a("名詞") and following.is_a(*_NOUN)
        if last.text in ("", "は", "の") and len(token.text) > 1 and following.is_a("名詞,普通名詞"):  # 焼き鯖
            return True
        return bool(_AFTER_A_STEM.fullmatch(following.text)) or (last.text == "の" and following.is_a("助詞,格助詞"))

    def _end_of_predicate(self, at: int) -> int:
        while at < len(self.tokens):
            if (further := self._end_of_match(_MODAL, at)) > at:
                at = further + 1
            elif self._is_in_a_predicate(at):
                at += 1
            else:
                break
        return at

    def _is_in_a_predicate(self, at: int) -> bool:
        last, token, following = self._token(at - 1), self._token(at), self._token(at + 1)
        if token.is_a("動詞"):
            is_open = last.form.startswith("連用形") or last.form in ("", "*")
            is_auxiliary = token.is_a("動詞,非自立可能") and last.text != "ず"
            return is_open and (is_auxiliary or last.is_a("動詞", "名詞", "接尾辞", "形状詞"))
        if token.is_a("形容詞,非自立可能"):
            return last.text.endswith(("く", "で"))
        if token.text == "ば":  # しなければならない
            return last.text in ("なけれ", "ね") and following.base in ("なる", "いける")
        if token.is_a("助詞,接続助詞") and token.text in ("て", "で"):
            if following.text in ("は", "も"):  # してはならない
                return self._token(at + 2).base in ("なる", "いける", "よい")
            return bool(_AFTER_TE.fullmatch(following.base))
        return token.is_a("助動詞", "接尾辞,形容詞的", "接尾辞,動詞的", "形状詞,助動詞語幹")

    def _end_of_particle(self, at: int) -> int:
        while True:
            if (further := self._end_of_match(_LONG_PARTICLE, at)) > at:
                at = further
            elif self._token(at).is_a("助詞", "助動詞", "形状詞,助動詞語幹"):
                at += 1
            else:
                return at
