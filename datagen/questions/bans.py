"""What reads like an instruction, but is a banned act or a mistake."""

import re
from collections.abc import Sequence

from datagen.questions.lexicon import VERB_END
from datagen.questions.phrases import Phrase, Role

_BANS = "禁止|厳禁|禁じ|禁忌|[てで]は(?:いけ|な[らり]|だめ|ダメ)|べからず"
_FAULTS = (
    "ミス|誤り|間違い|失敗|違反|不正|不備|問題|課題|欠点|難点|弱点|短所|リスク|危険|悪い|誤った"
    "|NG|ＮＧ|ご法度|タブー|懲戒|ハラスメント"
)
# The name of such acts: 禁止事項, よくあるミス, してはいけないこと.
MISDEED = f"(?:{_BANS}|{_FAULTS})(?:ない|な|の|される|されている)?(?:事項|行為|事?例|事由|点|集|一覧|こと|使い方|操作)?"
_NAMES_THEM = re.compile(f"{MISDEED}(?:について)?[】＞）)：:。\\s]*$|{MISDEED}(?:は|：).*こと。?$")
_IS_BAD = re.compile(f"{_BANS}|{_FAULTS}|避け|控え|慎|しない|行わない|認め(?:ない|ません)")
_POINTS_ON = re.compile("(?<![一-鿿0-9０-９])(?:次[のに]|以下[のには]|下記)")
_POINTS_BACK = re.compile("^(?:これら|以上[のは]|上記|いずれも)")
_ACT = re.compile(f"{VERB_END}(?:こと|行為)[。．]?$")
_LISTED_ACT = re.compile(rf"^(?:[・●○×*\-①-⑳]|[（(]?[0-9０-９]+[.．)）])[^は]*(?<!ま){VERB_END}[。．]?$")
_IS_A_NAME = re.compile("[^はが、]*$|.*こと。?$")  # and no rule, as 飲食は禁止 is
_CLOSING_BAN = re.compile("(?:[てで]は(?:いけ|な[らり])(?:ない|ません)|(?:こと|の)[をは](?:禁止|厳禁|禁じ)[^、]{0,6})$")
FORBIDS = re.compile(f"{_BANS}|不可|避け|控え|慎[みむん]|(?:認め|許[さし]|でき)[ぁ-ん]{{0,3}}(?:ない|ません)")


def without_misdeeds(context: str, sentences: Sequence[str]) -> list[str]:
    """An act is left empty where a heading or another sentence says that it is one of those not to do."""
    is_bad = any(map(_announces, context.splitlines()))
    last = max(
        (at for at, each in enumerate(sentences) if _POINTS_BACK.match(each) and _IS_BAD.search(each)), default=0
    )
    kept = []
    for at, sentence in enumerate(each.strip() for each in sentences):
        is_an_act = _ACT.search(sentence) or _LISTED_ACT.match(sentence)
        kept.append("" if is_an_act and (is_bad or at < last) else sentences[at])
        is_bad = is_bad or _announces(sentence)
    return kept


def _announces(text: str) -> bool:
    is_a_name = _NAMES_THEM.search(text) and _IS_A_NAME.match(text)
    return bool(is_a_name or (_POINTS_ON.search(text) and _IS_BAD.search(text)))


def in_doubt(sentence: str, phrases: Sequence[Phrase]) -> range:
    """The characters of the clauses that a closing ban may cover too: 素手で扱い、流しに捨ててはいけない."""
    mains = [each for each in phrases[:-1] if each.role is Role.MAIN]
    if not mains or not _CLOSING_BAN.search(sentence):
        return range(0)
    if any(
        each.particle == "は" and each.noun and each.name != "こと" and each.start >= mains[-1].end for each in phrases
    ):
        return range(0)  # the ban has a topic of its own
    return range(max((each.end for each in mains if each.particle or each.noun), default=0), mains[-1].end)
