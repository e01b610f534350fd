"""A few plain rules for what is not prose. Each gives its reason, and --keep switches it off."""

import re

from datagen.corpus.config import PassageConfig
from datagen.corpus.sentences import is_finished

_LONGEST_LINE, _LONGEST_HEADING = 120, 40
_NUMBER = "[0-9０-９〇一二三四五六七八九十百千]+"
_CHAPTER = f"第{_NUMBER}[編部章節款目](?:の{_NUMBER})*\\s[^。．]*"
_LINE_RULES = {
    "contents": re.compile(
        f"目\\s?次|{_CHAPTER}（第{_NUMBER}条[^。]*）|.*(?:[…‥]\\s?[…‥]|(?:[・.．･]\\s?){{3}})\\s?[0-9０-９ivx]{{1,4}}"
    ),
    "heading": re.compile(_CHAPTER),
    "boilerplate": re.compile(
        "[^。]*(?:©|copyright\\s?(?:\\(c\\)|[12]\\d{3})|all rights reserved"
        "|ページ(?:の先頭|トップ)[へに]|javascriptを有効"
        "|無断[でのな]?(?:転載|複製|複写).{0,20}(?:禁じます|禁ず|禁止(?:です|します|されています|$)|お断り|ご遠慮)"
        "|サイト.{0,40}(?:cookie|クッキー).{0,12}を使用)[^。]*。?|[^。]{0,30}はこちら(?:から|をクリック)?"
        r"|[-－―‐]\s?\d+\s?[-－―‐]|\d+\s?/\s?\d+\s?(?:ページ|頁)?",
        re.IGNORECASE,
    ),
}
_ANY_LINE_RULE = re.compile("|".join(f"(?:{rule.pattern})" for rule in _LINE_RULES.values()), re.IGNORECASE)
_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_JAPANESE = re.compile("[ぁ-ー々〆\u3400-\u9fff\uf900-\ufaffｦ-ﾟ\U00020000-\U0003ffff]+")
_FOREIGN = re.compile("[A-Za-zÀ-ɏЀ-ӿ\u0590-\u0e7f가-힣]+")
_FEWEST_JAPANESE = 0.2  # of the letters; drug names and test results make Japanese sentences half Latin
_LONGEST_WITHOUT_KANA = 30  # Chinese has none


def reason_for_line(line: str, config: PassageConfig) -> str | None:
    """Asked before broken lines are joined, since these have no full stop and would be joined to the next."""
    if len(line) > _LONGEST_LINE or not _ANY_LINE_RULE.fullmatch(line):
        return None
    reason = next((name for name, rule in _LINE_RULES.items() if rule.fullmatch(line)), None)
    return None if reason in config.keep else reason


def reason_for_sentence(sentence: str, config: PassageConfig) -> str | None:
    finished = is_finished(sentence)
    if not (finished or config.keep_fragments or "heading" in config.keep) and len(sentence) <= _LONGEST_HEADING:
        return "heading"
    if "not_japanese" in config.keep:
        return None
    if foreign := sum(map(len, _FOREIGN.findall(sentence))):
        japanese = sum(map(len, _JAPANESE.findall(sentence)))
        if japanese < _FEWEST_JAPANESE * (japanese + foreign):
            return "not_japanese"
    is_chinese = finished and not foreign and len(sentence) > _LONGEST_WITHOUT_KANA and not _KANA.search(sentence)
    return "not_japanese" if is_chinese else None
