"""A clause's verb or adjective, in the plain and polite forms that end a question."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from datagen.questions.tokens import Token

COPULA = "だ"
# By a godan verb's last kana: what stands before ない, before ます, and for the past.
_GODAN = {
    "う": ("わ", "い", "った"),
    "く": ("か", "き", "いた"),
    "ぐ": ("が", "ぎ", "いだ"),
    "す": ("さ", "し", "した"),
    "つ": ("た", "ち", "った"),
    "ぬ": ("な", "に", "んだ"),
    "ぶ": ("ば", "び", "んだ"),
    "む": ("ま", "み", "んだ"),
    "る": ("ら", "り", "った"),
}
_INTRANSITIVE = re.compile(
    "(?:[かがたまわ]る|^[あいな]る|[らさかがたなばまわ]れる|できる|[起生]きる|[消増見]える|[現表遅切壊崩]れる|[出入戻残至減来移]る"
    "|起こる|^よる|^要る|^限る|[届続着働動行効]く|[立経]つ|[進済住]む|[及飛並]ぶ|[走通残]る|異なる|すぎる|生じる|てある"
    "|(?:発生|存在|増加|減少|消滅|成立|解散|上昇|低下|出現|消失|該当|由来|感染|伝染|到達|相当|位置|属|進行|普及|発展|達|完成|営業|開業|誕生|適|割れ|反|満了|到着|変化|変動|違反|参加|出席)する)$"
)
_TRANSITIVE = re.compile("(?:預かる|断る|願い出る|[入組]れる|[いき]れる)$")
_WILLED = ("申し出る", "行く", "参加する", "出席する")
_NO_ACT = re.compile(
    "(?:^[要有擁]する|^する|定める|超える|含む|占める|いう|呼ぶ|指す|示す|認める|持つ|伴う|意味する|^[負失]う|得る|受ける|せる)$(?<!知らせる)(?<!済ませる)(?<!載せる)"
)
_BEFORE_BA = str.maketrans("うくぐすつぬぶむる", "えけげせてねべめれ")


class Predicate(NamedTuple):
    lead: str  # what stands before the word that inflects, such as 支給 or 呼ば
    base: str  # that word as a dictionary has it
    conjugation: str
    is_negative: bool = False
    is_past: bool = False
    verb: str = ""  # the main verb and its voice, without any ている or ことができる
    is_potential: bool = False  # 使える

    @property
    def plain(self) -> str:
        if self.base == COPULA:
            return self.lead + (("である", "であった"), ("ではない", "ではなかった"))[self.is_negative][self.is_past]
        if self.conjugation == "形容詞":
            stem = self.lead + self.base[:-1] + ("くな" if self.is_negative else "")
            return stem + ("かった" if self.is_past else "い")
        negative, _, past = self._stems()
        if self.is_negative:
            return self.lead + negative + ("なかった" if self.is_past else "ない")
        return self.lead + (past if self.is_past else self.base)

    @property
    def polite(self) -> str:
        if self.base == COPULA and not self.is_negative:
            return self.lead + ("でした" if self.is_past else "です")
        if self.base == COPULA or self.conjugation == "形容詞":
            return self.plain + "です"
        return (
            self.lead
            + self._stems()[1]
            + (("ます", "ました"), ("ません", "ませんでした"))[self.is_negative][self.is_past]
        )

    @property
    def attributive(self) -> str:
        """As it stands before の or a noun."""
        return self.lead + "な" if self.base == COPULA and not (self.is_negative or self.is_past) else self.plain

    @property
    def takes_an_object(self) -> bool:
        """A guess from its ending, since UniDic does not say."""
        if not self.verb:
            return False
        return bool(_TRANSITIVE.search(self.verb)) or not _INTRANSITIVE.search(self.verb)

    @property
    def is_an_act(self) -> bool:
        """Something that one is told to do, so that one can ask what one should do."""
        is_willed = (self.takes_an_object or self.verb in _WILLED) and not _NO_ACT.search(self.verb)
        return self.plain == self.verb and is_willed and not self.is_potential

    @property
    def conditional(self) -> str:
        """書けば. Only of a verb."""
        return self.lead + self.base[:-1] + self.base[-1].translate(_BEFORE_BA) + "ば"

    @property
    def wish(self) -> str:
        """書きたい. Only of a verb."""
        return self.lead + self._stems()[1] + "たい"

    @property
    def forbidden(self) -> "Predicate":
        """書いてはいけない. Only of a verb."""
        past = self.lead + self._stems()[2]
        return Predicate(past[:-1] + ("では" if past[-1] == "だ" else "ては"), "いける", "下一段", True, verb=self.verb)

    def _stems(self) -> tuple[str, str, str]:
        stem = self.base[:-1]
        if self.conjugation.startswith("五段"):
            negative, polite, past = _GODAN[self.base[-1]]
            past = "った" if self.base in ("行く", "いく") else past
            return "" if self.base == "ある" else stem + negative, stem + polite, stem + past
        if self.conjugation == "サ行変格":
            stem = self.base[:-2] + ("じ" if self.base.endswith("ずる") else "し")
        elif self.base == "くる":
            return "こ", "き", "きた"
        return stem, stem, stem + "た"


def predicate_of(tokens: Sequence[Token]) -> Predicate | None:
    """Of a phrase's tokens, in whatever form they end. None for a wish, a guess, an order or an old form."""
    text = "".join(each.text for each in tokens)
    if formula := re.search("ものと[すし]|[てで](?:ください|下さい)", text):  # these add nothing to a question
        tokens = [each for each in tokens if each.start - tokens[0].start < formula.start()]
    words, is_negative, is_past = list(tokens), False, False
    while words:
        last = words[-1]
        if last.form.startswith(("意志推量形", "命令形")):
            return None
        if last.conjugation in ("助動詞-ナイ", "助動詞-ヌ"):
            is_negative = True
        elif last.conjugation == "助動詞-タ":
            is_past = True
        elif not (last.is_a("助詞") or last.conjugation in ("助動詞-マス", "助動詞-デス", "助動詞-ダ")):
            break
        words.pop()
    if not words:
        return None
    *others, last = words
    lead = "".join(each.text for each in others)
    has_verb = any(each.is_a("動詞,一般") or each.base in ("する", "できる") for each in words)
    if not has_verb and (copula := re.fullmatch("(.+?)では?(?:あ[るりっ]|(な[いくかっ]+))", lead + last.text)):
        return Predicate(copula[1], COPULA, "", is_negative or bool(copula[2]), is_past)
    if last.is_a("名詞", "形状詞", "接尾辞,名詞的", "接尾辞,形状詞的"):
        return Predicate(lead + last.text, COPULA, "", is_negative, is_past)
    if last.conjugation == "形容詞":
        verb = _main_verb(words) if lead.endswith(("ても", "でも")) and has_verb else ""  # 使ってもよい
        return Predicate(lead, last.base, "形容詞", is_negative, is_past, verb) if last.base.endswith("い") else None
    is_verb = last.is_a("動詞") or last.base in ("れる", "られる", "せる", "させる")
    if not is_verb or last.conjugation.startswith("文語") or last.base[-1:] not in _GODAN:
        return None
    base, conjugation = ("いる", "上一段") if last.base == "おる" else (last.base, last.conjugation)
    is_potential = conjugation.startswith("下一段") and not re.search("[エケゲセゼテデネヘベメレ]ル$", last.reading)
    return Predicate(lead, base, conjugation, is_negative, is_past, _main_verb(words), is_potential)


def plain_verb(verb: str) -> Predicate:
    """Of a regular verb in its dictionary form: one that ends in える or いる is taken to be ichidan."""
    if verb.endswith("する"):
        return Predicate(verb[:-2], "する", "サ行変格", verb=verb)
    return Predicate("", verb, "下一段" if re.search("[えけせめれい]る$", verb) else "五段", verb=verb)


def _main_verb(words: Sequence[Token]) -> str:
    first = next((at for at, each in enumerate(words) if each.is_a("動詞")), 0)
    while first + 1 < len(words) and (
        words[first + 1].is_a("動詞") or words[first + 1].base.endswith(("れる", "せる"))
    ):
        first += 1
    return "".join(each.text for each in words[:first]) + words[first].base
