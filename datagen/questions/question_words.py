"""The question words that suit an answer: 何, 誰, どこ, いつ, いくら, 何日, or どの with a noun."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from datagen.questions.lexicon import COLOUR, LIGHT_NOUN, PERSON, SPOT
from datagen.questions.tokens import AMOUNT, Token

_NUMBER = r"[0-9０-９〇一二三四五六七八九十百千万億兆]+(?:[,，.．・〜～~][0-9０-９〇一二三四五六七八九十百千万億兆]+)*"
_AMOUNT = re.compile(
    rf"(?P<lead>\D*?){_NUMBER}(?P<unit>.*?)(?P<bound>以[内上下降後前来]|未満|ごと|おき|前|後|超|目)?(?:程度|前後|ごろ|頃)?"
)
_DATE = re.compile(
    rf"(?:明治|大正|昭和|平成|令和|紀元前|毎[年月]|午[前後]).*|[12１２][0-9０-９]{{3}}年(?!間).*|{_NUMBER}(?:月{_NUMBER}日|時(?!間)|世紀).*"
    r"|[0-9０-９]+月(?:末|頃|から.+)?"
)
_TIME_UNIT = re.compile("(?:営業)?[日週年分秒]|[かカヵヶケ箇]?月|時間")
_TIME = re.compile(
    "(?:時代|[^工]期|当日中?|[翌前毎]々?[日週月年朝]度?|営業日|[一-鿿]{2}[前時]|[一-鿿]後|[食事直]前|曜日?|年度末?|月末|[期末初]日|(?:発生|基準|満期|開始|終了|支払|決算)日)$"
)
_TIME_OF_DAY = re.compile("正午|午[前後]中?|早朝|夕方|深夜|夜間|[朝昼夜晩]")
_PLACE = re.compile(
    "(?:[室棟館場所店局署庁省院校園港駅県市町村区国州島山川課部班係会社][内]?|センター|ホール|ビル|銀行|大学|機関|機構|地域|地方|窓口|本部"
    "|組合|倉庫|金庫|法人|屋上|地下|所在地|[隣脇奥横裏])$"
)
_NO_PLACE = re.compile(
    "(?:[一全]部|照会|機会|[入退]院|[出入帰]国|[退入]社|[登退]園|関係|立場|相場|結局|住所|場所|[総集開閉入退]会)$"
)
_LEAVING = re.compile("[入退出来開閉帰登着在][^ぁ-ん]前$")  # 入室前 is a time
# What people call the things whose names end so.
_KINDS = {
    re.compile("[票書届状証簿]$"): ("書類",),
    re.compile("(?:相談|管理|企画|監査|対策|推進|秘書|広報)室$"): ("部署",),
    re.compile("室$"): ("部屋", "場所"),
    re.compile("(?:[棟館]|ビル)$"): ("建物", "場所"),
    re.compile("(?<![一全頭胸腹背関])[課部係]$"): ("部署",),
    re.compile("(?<![方手療用技作寸文]|[査析定])法$"): ("法律",),
    re.compile("(?:[炎症病癌腫]|症候群)$"): ("病気", "疾患"),
    re.compile("[剤薬]$"): ("薬",),
    re.compile("(?<=[除出換建合])術$"): ("手術",),
    re.compile("講[座習]$"): ("講座", "研修"),
    re.compile("休[暇業]$"): ("休暇", "休み"),
}
_HEADCOUNT = re.compile("(?:[0-9０-９一二三四五六七八九十]+[名人](?:以[上内])?|等)$")
_NO_KIND = re.compile("[高低]値|書留|両方|原本|付票|過不足")
_JAPANESE_WORD = re.compile("[一-鿿ァ-ヺー]{2,}")
_SHORT_KINDS = "班賞便国県市町村駅税罪島川山寺城党局省店"  # that are words by themselves
# Other nouns that take する name no kind of thing: nobody asks どんな発行.
_ACTIVITY = re.compile(
    "会議|手当|検査|作業|調査|試験|研修|講習|活動|手続|治療|手術|契約|取引|旅行|勤務|装置|施設|設備|組織|計画|事業|記録"
)
_OPEN_KINDS = ("病気", "疾患", "手術", "薬", "取引")  # どの would offer a choice that nobody has listed
_AFTER_WHAT = re.compile("休暇|手当|講座|会議|銀行|大学|[班賞便県市駅税罪党]")  # 何休暇


class Asking(NamedTuple):
    words: tuple[str, ...]  # the most usual first
    kinds: tuple[str, ...] = ()  # nouns for what the answer is, as in …する書類は？


def for_amount(amount: str) -> Asking:
    if is_a_date(amount):
        return Asking(_for_date(amount))
    match = _AMOUNT.fullmatch(amount)
    if not match or re.search(r"\d|分の", match["unit"]):
        return Asking(("どれくらい", "どのくらい"))
    unit, bound = match["unit"], match["bound"] or ""
    if unit == "月" and bound in ("以内", "以上", "間"):  # a statute's 二月以内
        unit = "か月"
    if unit in ("つ", ""):
        return Asking((f"いくつ{bound}",))
    if unit in ("円", "ドル", "ユーロ"):
        return Asking((f"いくら{bound}", f"何{unit}{bound}"), () if bound else ("金額",))
    if bound in ("ごと", "おき") and _TIME_UNIT.match(unit):
        return Asking((f"何{unit}{bound}", f"何{unit}{'おき' if bound == 'ごと' else 'ごと'}"), ("頻度", "間隔"))
    if bound:
        return Asking((f"何{unit}{bound}",), ("期限",) if bound == "以内" and _TIME_UNIT.match(unit) else ())
    return Asking(
        (f"何{unit}",) if unit in ("歳", "位", "番", "階", "級") else (f"何{unit}", f"何{unit}", "どれくらい")
    )


def _for_date(date: str) -> tuple[str, ...]:
    if year := re.fullmatch(r"\D*[\d〇一二三四五六七八九十]+(年[代度]?|世紀)", date):
        return "いつ", f"何{year[1]}"
    if "から" in date:
        return ("何時から何時",) if date.endswith(("時", "分")) else ("いつからいつ",)
    if bound := re.search("以[降後前来]$", date):
        return (f"いつ{bound[0]}",)
    return ("何時", "いつ") if re.match(r"\D*\d+時|午[前後].+時", date) else ("いつ",)


def is_a_date(amount: str) -> bool:
    return bool(_DATE.fullmatch(amount))


def is_a_time(amount: str) -> bool:
    """When something happens, as in 3日以内 and 5月1日, and not how long it takes."""
    match = _AMOUNT.fullmatch(amount)
    return bool(_DATE.fullmatch(amount) or (match and match["bound"] and _TIME_UNIT.match(match["unit"])))


def names_an_activity(name: str) -> bool:
    return any(name.endswith(each) for each in ("講座", *_ACTIVITY.pattern.split("|")))


def for_noun(noun: Sequence[Token], particle: str) -> Asking:
    name, last = "".join(each.text for each in noun), noun[-1]
    if last.tag == AMOUNT and len(noun) == 1:
        return for_amount(name)
    if all(each.tag == AMOUNT for each in noun):  # 10時間2分
        if is_a_date(noun[0].text):
            return Asking(("いつ",))
        return Asking(("".join(for_amount(each.text).words[0] for each in noun), "どれくらい"))
    if COLOUR.fullmatch(name):
        return Asking(("何色",))
    kinds = next((kinds for ending, kinds in _KINDS.items() if ending.search(name)), ())
    is_kind = (
        last.is_a("名詞,普通名詞") and bool(_JAPANESE_WORD.fullmatch(last.text)) and not LIGHT_NOUN.fullmatch(last.text)
    )
    is_kind = is_kind and not _NO_KIND.fullmatch(last.text)
    is_kind = is_kind and ("サ変" not in last.tag or bool(_ACTIVITY.fullmatch(last.text)))
    is_kind = is_kind and not (kinds and len(noun) > 1 and len(noun[-2].text) == 1)  # 受付票 may be cut as 受 and 付票
    if len(noun) > 1 + (name[0] in "おご") and last.text not in kinds and (is_kind or last.text in _SHORT_KINDS):
        kinds = (last.text, *kinds)
    which = tuple(f"どのような{kind}" if kind in _OPEN_KINDS else f"どの{kind}" for kind in kinds)
    if kinds and _AFTER_WHAT.fullmatch(kinds[0]):
        which += (f"何{kinds[0]}", f"何という{kinds[0]}")
    elif kinds and kinds[0] == last.text and "サ変" in last.tag:
        which += (f"どんな{kinds[0]}",)
    if PERSON.search(_HEADCOUNT.sub("", name)) or (
        len(noun) > 1 and all(each.is_a("名詞,固有名詞,人名") for each in noun)
    ):
        return Asking(("誰",), ("人",))
    if particle == "と" and re.search("(?<!取)扱い$", name):
        return Asking(("どのような扱い",))
    if particle == "で" and name.endswith(("書留", "郵便", "速達")):  # 何で送る may ask why
        return Asking(("どの方法", "どんな方法"))
    if (
        name.endswith("前")
        and (SPOT.search(name[:-1]) or _PLACE.search(name[:-1]))
        and not _NO_PLACE.search(name[:-1])
        and not _LEAVING.search(name)
    ):
        return Asking(("どこ",))  # 正門前
    is_a_time_of_day = _TIME_OF_DAY.fullmatch(name)
    if particle in ("までに", "までは") or (
        (is_a_time_of_day or _TIME.search(name)) and particle not in ("を", "が", "は", "と")
    ):
        return Asking(("いつ",))
    is_a_place = last.is_a("名詞,固有名詞,地名") or (
        _PLACE.search(name.removesuffix("等")) and not _NO_PLACE.search(name)
    )
    if is_a_place and particle not in ("として", "と"):
        return Asking(("どこ", *which), kinds)
    return Asking(("何", *which), kinds)
