"""The words around a name that tell it is one, or that it has become the name of a thing."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

KANJI = "一-鿿々〆ヶ\u3400-\u4dbf\U00020000-\U0003ffff"
KATAKANA = "ァ-ヺー"

HONORIFIC = re.compile(
    " ?(?:(?<![同仕模異皆客両態])(?<![^本喜]多)様(?![式子々相態])|さま(?!ざま)|さん|氏(?![名族])|殿(?![下堂])|君(?!主)"
    "|くん|ちゃん|先生|夫妻|夫人|女史|容疑者|被告人?(?![一-鿿]))"
)
TITLE = re.compile(
    " ?(?:[元前現新副両]|名誉|専任|代表)?"
    "(?:[部課係次室社会院所校学班議機船]長|頭取|専務|常務|取締役|主任|主査|主事|師長|医師|医長|看護師|薬剤師|技師|弁護士|税理士|会計士"
    "|准?教授|講師|助教|教諭|博士|研究員|監督|選手(?!権)|知事|主席|コーチ|投手|記者|議員|首相|大統領|外相|総理|総裁|長官|大使|判事|検事|警部|巡査"
    "|将軍|提督|元帥|[大中少][将佐尉]|[公侯伯子男]爵|卿|国王|女王|皇帝|皇太子|王[子女妃]|天皇|親王|兄弟|姉妹|一家|本人|自身|両人|率い|宛て?"
    "|CEO|Dr|Ns)"
)
# An eponym, an organisation or a place: パーキンソン病, 田中病院, 佐藤ビル.
THING = re.compile(
    "[ -]?(?:氏?病(?![室棟歴状])|症候群|徴候|現象|反射|分類|試験|テスト|検査|染色|手術|術式|療法|細胞|小体|リンパ"
    "|[法管比型式線腫菌炎癌嚢腺窩鞘液孔]|基準|スコア|体位|骨折|ステント|カテーテル|チューブ|ドレーン|エコー"
    "|指数|係数|効果|定理|理論|方程式|モデル|レシオ|方式|条約|規制|賞|杯|主義|戦争|協定|内閣|幕府"
    "|銀行|信用金庫|信金|信託|[証證]券|生命|海上|商事|物産|商店|商会|工業|産業|建設|電機|製[作薬鉄]|化学|不動産"
    "|運輸|鉄道|自動車|グループ|ホールディングス|株式会社|社(?![長員])|財団|事務所|研究所|ゼミ|FC"
    "|大学|高校|学[園院校]|医院|病院|クリニック|[支本]店|空港|神社|公園|通り|ビル|[王帝]国"
    "|[駅市区町村郡県府港寺湖島湾州国藩城橋])"
    "(?![一-鿿](?![一-鿿]))"
)
NOT_IN_A_NAME = re.compile(
    "[等他達宅方邸家派組役作著訳編案説戦朝側系製用的産発間内後前時年員軍版様回党省庁局部課係]$|以[外来降]|.者|政権|時代|[都県宗章項号条館座]$"
)
_MEDICAL = re.compile(
    "投与|服用|内服|処方|[0-9]m[gL]|治療|療法|検査|診断|症|[剤薬癌菌腫疹]|術[後前中]|手術|施行|注射|静注|[陽陰]性|病[変理]|所見|血[圧液管清糖流]|出血|細胞"
    "|留置|切除|挿入|[入退来]院|認め[たずら]|[腹胸肝肺腎胆腸胃膵]"
)
_TELLS = re.compile(r"(?<!ま)た(?:[。、がとのこも「一-鿿ァ-ヺ]|$)|んだ|[0-9]{4}年|[家者優手人](?:である)?。?$")
_ROLE = re.compile(
    "(?:[長師士優者家手官員役男女父母妻夫兄姉弟妹娘婿孫人友僚司客]|息子|主事|大使|[ナタサ]ー|[先後]輩|王|[A-Z]{2})[の・]?$"
)
_OF_A_HEADING = re.compile("(?<=[0-9])[章節条項編] ")  # 第3章 諸届
_END = re.compile("[。\n]")

# How much a stretch looks like a name. In a manual or a chart, a strange word is a product or a drug; so a likely name
# counts only in a sentence that tells of events, and a possible one only where that is also about people.
NO, POSSIBLE, LIKELY, SURE = range(4)


class Candidate(NamedTuple):
    start: int
    end: int
    grade: int


def accepted(text: str, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    candidates = [each for each in candidates if not _OF_A_HEADING.match(text, each.start)]
    sure = sorted(each.start for each in candidates if each.grade == SURE)
    for each in candidates:
        if each.grade in (LIKELY, POSSIBLE):
            first, last = _sentence(text, each.start)
            if _MEDICAL.search(text, first, last):
                continue
            others = bisect_left(sure, last) - bisect_left(sure, each.end)
            others += bisect_left(sure, each.start) - bisect_left(sure, first)
            has_role = _ROLE.search(text, max(each.start - 3, 0), each.start) is not None
            tells = _TELLS.search(text, first, last) is not None
            if each.grade + bool(others) + has_role + tells >= SURE and (tells or others):
                yield each
        elif each.grade == SURE:
            yield each


def is_medical(text: str, at: int) -> bool:
    return _MEDICAL.search(text, *_sentence(text, at)) is not None


def _sentence(text: str, at: int) -> tuple[int, int]:
    before, after = _END.split(text[max(at - 200, 0) : at])[-1], _END.split(text[at : at + 200])[0]
    return at - len(before), at + len(after)
