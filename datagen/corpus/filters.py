"""A few plain rules for what is not prose. Each gives its reason, and --keep switches it off."""

import re

from datagen.corpus.config import PassageConfig
from datagen.corpus.grammar import JAPANESE
from datagen.corpus.sentences import has_stop, is_finished

_LONGEST_LINE = 120
_NUMBER = "[0-9０-９〇一二三四五六七八九十百千]+"
_CONTENTS = re.compile(
    f"目\\s?次|第{_NUMBER}[編部章節款目](?:の{_NUMBER})*\\s[^。．]*（第{_NUMBER}条[^。]*）"
    "|.*(?:[…‥]\\s?[…‥]|(?:[・.．･]\\s?){3})\\s?[0-9０-９ivx]{1,4}"
)
# A notice is a label with no predicate, or a sentence in which a site or a paper speaks of itself.
_LABEL = re.compile(
    "©|ⓒ|copyright\\s?(?:\\(c\\)|[12]\\d{3})|all rights reserved|ページ(?:の先頭|トップ)[へに](?:戻る|もどる)?$"
    "|無断[でのな]?(?:転載|複製|複写).{0,20}(?:禁止|禁ず|厳禁)\\W*$|^.{0,30}はこちら(?:から|をクリック)?$",
    re.IGNORECASE,
)
_ITSELF = "(?:(?:[当本]|この|弊社|当社|当行|当院)の?(?:ウェブ|web)?(?:サイト|ページ|ホームページ|資料|書|記事|誌)|掲載)"
_NOTICE = re.compile(
    f"(?:{_ITSELF}[^。]*)?無断[でのな]?(?:転載|複製|複写)[^。]{{0,20}}(?:禁じ|禁ず|禁止(?:です|します|され)|お断り|ご遠慮)[^。]*。?"
    "|[^。]*無断[でのな]?(?:転載|複製|複写)[^。]{0,20}(?:禁じます|禁ず|お断り[^。]*|ご遠慮[^。]*)。?"
    f"|{_ITSELF}[^。]*(?:(?:cookie|クッキー)[^。]{{0,12}}を[使利]用|javascriptを(?:有効|使用))[^。]*。?"
    "|javascriptを有効にして(?:ください|下さい)。?",
    re.IGNORECASE,
)
_MAY_BE_DROPPED = re.compile("©|ⓒ|c|C|rights|Rights|RIGHTS|こちら|ページ|無断|クッキー")
_PREDICATE = re.compile("[ぁ-ん]。")
LOST = "\ufffd"  # what a reader puts where it cannot read a sign or a number for sure
_UNREADABLE = re.compile(r"\(cid:\d+\)|\ufffd")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_JAPANESE = re.compile(f"[{JAPANESE}]+")
_FOREIGN = re.compile("[A-Za-zÀ-ɏЀ-ӿ\u0590-\u0e7f가-힣]+")
_WIDE_LATIN = re.compile("[Ａ-Ｚａ-ｚ]")  # as Japanese notes write their tests
_FEWEST_JAPANESE = 0.2  # of the letters
_LONGEST_WITHOUT_KANA = 30  # Chinese has none
_LAST_WORD = re.compile(rf"[{JAPANESE}]\W*$")


def reason_for_line(line: str, config: PassageConfig, is_item: bool = False) -> str | None:
    """A step of a procedure may read like a notice."""
    if len(line) > _LONGEST_LINE:
        return None
    if (line[0] in "目第" or line[-1].isdecimal() or line[-1] in "ivx") and _CONTENTS.fullmatch(line):
        return None if "contents" in config.keep else "contents"
    if not _MAY_BE_DROPPED.search(line):
        return None
    is_notice = (not _PREDICATE.search(line) and _LABEL.search(line) and not _is_polite(line)) or (
        not is_item and _NOTICE.fullmatch(line)
    )
    return "boilerplate" if is_notice and "boilerplate" not in config.keep else None


def reason_for_sentence(sentence: str, config: PassageConfig, is_prose: bool = True) -> str | None:
    """An item or a row may be a mere name or code, in any script."""
    if is_unreadable(sentence):
        return "unreadable"
    if not is_prose or "not_japanese" in config.keep:
        return None
    if _HIRAGANA.search(sentence) and _LAST_WORD.search(sentence[-4:]):  # its grammar is Japanese, whatever it names
        return None
    if foreign := sum(map(len, _FOREIGN.findall(sentence))):
        japanese = sum(map(len, _JAPANESE.findall(sentence)))
        return (
            "not_japanese"
            if japanese < _FEWEST_JAPANESE * (japanese + foreign) and not _is_a_record(sentence)
            else None
        )
    is_chinese = has_stop(sentence) and len(sentence) > _LONGEST_WITHOUT_KANA and not _KANA.search(sentence)
    return "not_japanese" if is_chinese and not _WIDE_LATIN.search(sentence) else None


def is_unreadable(text: str) -> bool:
    return ("(cid:" in text or LOST in text) and bool(_UNREADABLE.search(text))


def is_foreign(passage: str, config: PassageConfig) -> bool:
    return "not_japanese" not in config.keep and not _JAPANESE.search(passage) and bool(_FOREIGN.search(passage))


def _is_polite(line: str) -> bool:
    return is_finished(line) and not has_stop(line)


def _is_a_record(sentence: str) -> bool:
    """Test values alone, as in WBC 9,800/μL、CRP 3.1 mg/dL。, have only Japanese punctuation."""
    return sentence[-1] in "。．" and any(map(str.isdecimal, sentence))
