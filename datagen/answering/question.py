"""What a question asks for: the kind of answer, and the words around the place where that answer would stand."""

import re
from typing import NamedTuple

from datagen.answering.words import Word, folded, word_of
from datagen.questions.lexicon import MONEY, PERSON
from datagen.questions.tokens import Token, tokens_of

LONGEST = 1000  # characters; a question comes at the end of whatever leads up to it
UNITS = (
    "営業日|時間|週間?|[かヶヵカケ箇]月|[かヶヵカケ箇]?[国所]|種類|項目|段階|世紀|パーセント|キロ|メートル|グラム|ミリ|センチ|リットル|ポイント|ドル|文字"
    "|[万千億]?円|[日年月時分秒人名回度件個枚本台通点歳才割倍泊階条項号章校社部冊桁字位番錠床箱口着匹歩席食問段晩%]|[a-z]+"
)
_ASKING = (  # the last in the question counts, and of those at one place the first
    ("amount", rf"(?:何|なん)(?P<unit>{UNITS})(?![署屋門類野]|も(?!ら))(?:以[内上下]|[前後間目]|ごと|おき)*"),
    ("thing", "何(?P<unit>色|[県市語省科課係](?![一-鿿]))"),
    ("time", "何(?P<unit>曜)日?"),
    ("money", "お?(?:いくら|幾ら)(?:以[内上下])?"),
    ("amount", "(?:どの|どれ)(?:[くぐ]らい|位|程度|ほど|だけ)|いくつ|幾つ"),
    ("time", "いつ(?!も(?!ら)|でも)(?:ごろ|頃)?"),
    ("person", "誰|だれ|どなた"),
    ("reason", "なぜ|何故|どうして(?![いお])"),
    ("place", "どこ|何処"),
    (
        "thing",
        "(?:何|なん|なに)(?:と(?:いう|言う)|て(?:いう)?)|どういう|どういった|どのような|どんな|いかなる|どの(?!よう)|どちらの",
    ),
    ("manner", "どのように|どうやって|どう(?!か|ぞ|も)"),
    ("thing", "何(?!らか|[かも][のをがしあ]|.も(?!ら))|なに|なん(?=で[すし]|だ|と|の)|どれ|どちら"),
)
_REQUEST = re.compile(
    r"(?:(?:を|について|が|か)?(?:お?教え(?:て|くだ|いただ|願)|知りた|伺いた|確認したい|答え[よて]|挙げ[よて]|[わ分]かりま)[^、。]{0,14})\W*$"
)
_CLOSED = re.compile(r"(?:か|かな|の|っけ|ね|[^はてをがにでと、\Wァ-ー一-鿿a-z0-9]|可能|必要|大丈夫|無料|ok)\W*$")
_COPULA = re.compile(r"\W*(?:$|で[すし]|だ|な[のん]|か(?!ら)|にな[りる]|あ[りる]|と)")
_KIND_OF_FOCUS = (
    ("money", re.compile("(?:料金?|額|価格?|費用?|代金?|値段|年収|賃金|お金)$")),
    ("time", re.compile("(?:期[限間日]|[任納]期|時[期間刻限代]|締め?切り?|日[時付数]?|年|間隔|周期|頻度|タイミング)$")),
    (
        "amount",
        re.compile(
            "(?:数|率|割合|[上下制]限|限度|量|[長重高広深速]さ|大きさ|金利|年齢|温度|距離|定員|番号|内線|単位)$"
        ),
    ),
    ("reason", re.compile("(?:理由|わけ)$")),
    ("place", re.compile("(?:場所|[会り置き]場|先|部署|窓口|ところ|国|機関|組織|会社)$")),
    ("person", re.compile(f"{PERSON.pattern}|^人物?$|相手$")),
)
_PARTICLE = re.compile("として|によ[っりる]|について|に対|まで|から|より|で(?!き)|も(?!ら)|[をがにへとのは]")
_LEAD_IN = re.compile(r".*(?:[。!?]|けれ?ども?|[でま]すが|ので)(?=.{4})", re.DOTALL)
_IS_THERE = re.compile(r"(?:[るたいな]|の)[^\Wぁ-ん]+.?(?P<asks>(?:は|って)あ(?:りますか|るの?)\W*)$")


class Question(NamedTuple):
    text: str
    words: list[Word]
    kind: str  # thing, person, place, time, money, amount, reason, manner, or whether
    unit: str = ""  # 日 in 何日
    focus: Word | None = None  # what the answer is one of, or the value of: 部屋 in どの部屋, 期限 in 期限はいつ
    particle: str = ""  # after the question word; none where the question ends on it
    before: Word | None = None  # the neighbours of the question word
    after: Word | None = None
    predicate: Word | None = None
    left: str = ""  # the text on each side of the question word
    right: str = ""
    lead_in: int = 0  # the length of what the asker first says of their situation
    is_which: bool = False  # the focus follows the question word, so it is only the answer's class


def parse(question: str) -> Question:
    text = folded(question[-LONGEST:].encode(errors="replace").decode()).strip()
    asked = _REQUEST.sub("", text) or text
    if is_there := _IS_THERE.search(asked):  # 使える休暇はありますか asks which
        asked = asked[: is_there.start("asks")]
    tokens = tokens_of(asked)
    starts = {each.start for each in tokens}
    found = [
        (match, kind)
        for kind, pattern in _ASKING
        for match in re.finditer(pattern, asked)
        if match.start() in starts and not (match[0] == "なん" and not re.search("[はて、]$", asked[: match.start()]))
    ]
    if found:
        match, kind = max(found, key=lambda each: each[0].start())
        start, end, unit = match.start(), match.end(), match.groupdict().get("unit", "")
    else:
        is_closed = _CLOSED.search(asked) if asked == text else re.search("(?:か|かどう)$", asked)
        start, end, unit, kind = len(asked), len(asked), "", "whether" if is_closed else "thing"
    outside = (each for each in tokens if not any(one.start() <= each.start < one.end() for one, _ in found))
    words = [word for each in outside if (word := word_of(each))]
    has_a_noun = kind in ("place", "amount") and not unit and asked.startswith("の", end)  # どこの部署
    named = _nouns_from(tokens, end + has_a_noun) if has_a_noun or (kind == "thing" and not unit) else []
    end = named[-1].end if named else end
    earlier, later = ([each for each in words if test(each.token.start)] for test in (start.__gt__, end.__le__))
    ends_on_it = bool(_COPULA.match(asked, end))
    particle = _PARTICLE.match(asked, end)
    subject = next((each for each in reversed(earlier) if each.token.is_a("名詞", "接尾辞")), None)
    is_the_topic = subject and re.fullmatch(r"(?:の名[前称]?)?(?:は|って|を)?\W*", asked[subject.token.end : start])
    focus = next(filter(None, map(word_of, named[::-1])), None) or (subject if is_the_topic and ends_on_it else None)
    if focus and kind == "money" and not unit and kinds_named_by(focus.text) == ["amount"]:  # 割合はいくら
        kind = "amount"
    if (
        focus
        and kind in ("thing", "amount")
        and not unit
        and not re.search("(?:どんな|どういう)(?!周期|頻度|間隔|タイミング)|何[をにと]", asked[start:])
    ):
        name = asked[max(focus.token.start - 2, 0) : focus.token.end]
        kinds = kinds_named_by(name) or kinds_named_by(focus.text)
        kind = next((each for each in kinds if kind == "thing" or each in ("money", "time")), kind)
    if kind == "thing" and not found and not focus:  # 広さ is no noun to the tagger
        kind = next(iter(kinds_named_by(asked.rstrip("は?。"))), kind)
    if kind == "thing" and re.match("(?:どんな|どういう|どのような)[人方者](?![一-鿿])", asked[start:]):
        kind = "person"
    if kind == "thing" and not found and focus and MONEY.search(focus.text) and focus.text != "手当":
        kind = "money"
    if kind == "whether" and re.search(r"(?:は|を|について)(?:どう)?(?:ですか|でしょうか)\W*$", asked):
        kind = "thing"
    acting = [
        each for each in later or earlier[::-1] if each.token.is_a("動詞", "名詞,普通名詞,サ変") and each != focus
    ]
    return Question(
        text,
        list({each.lemma: each for each in words}.values()),
        "money" if unit.endswith("円") else kind,
        unit,
        focus,
        particle[0] if particle and not re.match("で[すし]|にな[りる]", asked[end:]) else "",
        earlier[-1] if earlier else None,
        later[0] if later else None,
        acting[0] if acting else None,
        asked[:start],
        asked[end:],
        lead_in.end() if (lead_in := _LEAD_IN.match(asked[: end + 4])) and lead_in.end() <= start else 0,
        bool(named),
    )


def kinds_named_by(noun: str) -> list[str]:
    """The kinds of answer that are values of it, as an amount of money is of 手数料."""
    return [kind for kind, pattern in _KIND_OF_FOCUS if pattern.search(noun)]


def _nouns_from(tokens: list[Token], start: int) -> list[Token]:
    nouns = []
    for token in tokens:
        if token.start == start and token.is_a("名詞", "接尾辞", "接頭辞"):
            nouns.append(token)
            start = token.end
    return nouns
