"""Dates, edition numbers and words such as 旧, in a file's name or in its text."""

import re
import unicodedata
from typing import NamedTuple

from datagen.numerals import in_digits

_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "r": 2018, "h": 1988}
_KANJI_NUMBER = re.compile("(?<![百千万])[〇一二三四五六七八九十]{1,4}(?=[年月日版訂]|次改)")
_ERA_YEAR = re.compile(
    r"(令和|平成|昭和) ?(\d\d?|元)(?!\d)|(?<![a-z])(r|h(?!\d(?![\d.年])))(\d\d?)(?=(?:\d\d){0,2}(?!\d))"
)
_MONTH, _DAY = "0[1-9]|1[0-2]", r"0[1-9]|[12]\d|3[01]"
_DATE = re.compile(
    rf"(?<![\d第])(?:fy ?)?((?:19|20)\d\d)(?:({_MONTH})({_DAY})?"
    rf"|(?:年度? ?|[-._/ ])({_MONTH}|[1-9])(?:(?:月 ?|[-._/])({_DAY}|[1-9])日?|月)?|年度?|)(?![\d号円版])"
)
_DATED_EDITION = re.compile(r"((?:19|20)\d\d[\d年度月日./-]*)版")
_SHORT_DATE = re.compile(  # 260401 and 26年4月
    rf"(?<!\d)(?=[12]\d(?:(?:{_MONTH})(?:{_DAY})(?!\d)|年\d\d?月))(?!20\d\d(?:{_MONTH}))"
)
_NUMBERED = re.compile(
    r"(?:改[訂定正])?第? ?(\d{1,3}(?:\.\d+)*) ?(?:版|訂版|次改[訂定正]版?)"
    r"|(?<![a-z])(?:v|ver|version|rev|revision)[._ -]?(\d{1,3}(?:\.\d+)*)(?!\d)"
    r"|(?:改[訂定]?|版数?:? ?|バージョン:? ?)(\d{1,2}(?:\.\d+)*)(?![\d月])"
    r"|(?<![a-z])rev[._ -]?([a-z])(?![a-z])|初版"
)
_SAYS_EDITION = re.compile("施行|改[訂定正]|制定|版")
_IN_FORCE = f"{_SAYS_EDITION.pattern}|適用|更新|発効"
_BEFORE_A_DATE = re.compile(rf"(?<!次回)(?:{_IN_FORCE}|実施)(?:開始)?(?:年月|期)?日?[\s:】\])]*$")
_AFTER_A_DATE = re.compile(
    rf"[\s(]*(?:から|より|付け?|に)?、?(?:第\d+|一部|全部|全面|最終)?(?:{_IN_FORCE}|実施する|現在)(?!予定)"
)
_OLDER = re.compile(
    r"改[訂定正]前|旧版?|廃[止版]|過去(?:版|分)?|アーカイブ|(?:使用(?:しない|禁止|不可)|(?<=_)(?:まで|以前))(?![^\W_])"
    r"|(?<![a-z])(?:old|archived?|obsolete)(?![a-z])"
)
_DRAFT = re.compile(
    r"(?:(?<![^\W_])[原素草]|(?<![提議事立考起答図懸法]))案(?![^\W_])|下書き|ドラフト|(?<![a-z])draft(?![a-z])"
)
_NEWER = re.compile(r"改[訂定正][版後]?|現行版?|(?<![最更])新版?|(?<![a-z])(?:new|revised|current)(?![a-z])")
# These say that there is another version, but not which came first.
_UNORDERED = re.compile(
    r"の?コピー|複製|(?:最終|最新|修正|確定|更新)(?:版|済み?)?|施行(?![令規細])|制定|現在|時点|(?<!\d)\d\d?月版|版|\(\d\d?\)"
    r"|(?<=_)(?:から|より|以降)(?![^\W_])|バックアップ|(?<![a-z])(?:copy|final|latest|fix(?:ed)?|backup|bak|v|ver|rev)(?![a-z\d])"
)
_WORD = re.compile(r"[^\W_]+")
_LONGEST_LABEL = 60


class Marks(NamedTuple):
    date: tuple[int, ...] = ()  # the year, and perhaps the month and the day
    number: tuple[int, ...] = ()
    rank: int = 0  # -1 for a word such as 旧, 1 for one such as 改訂版
    is_edition: bool = False  # a word says that the date or number is that of an edition
    is_draft: bool = False


def plain(text: str) -> str:
    """In lower case, with Western years and with digits in dates."""
    text = _KANJI_NUMBER.sub(lambda each: in_digits(each[0]), unicodedata.normalize("NFKC", text).casefold())
    text = _ERA_YEAR.sub(
        lambda each: str(_ERAS[each[1] or each[3]] + int((each[2] or each[4]).replace("元", "1"))), text
    )
    return _DATED_EDITION.sub(r"\1 版", text)


def of_name(name: str) -> tuple[list[str], Marks]:
    """The words that all editions share, and the marks of this one. A name has no suffix, and may be a title."""
    name = _SHORT_DATE.sub("20", plain(name))
    date = max(map(_date, _DATE.finditer(name)), default=())
    rest = _DATE.sub("_", name)
    number = max(map(_number, _NUMBERED.finditer(rest)), default=())
    rest, older = _OLDER.subn("_", _NUMBERED.sub("_", rest))
    rest, drafts = _DRAFT.subn("_", rest)
    rest, newer = _NEWER.subn("_", rest)
    is_edition = bool(number or _SAYS_EDITION.search(name))
    found = Marks(date, number, -1 if older else min(newer, 1), is_edition, bool(drafts))
    return _WORD.findall(_UNORDERED.sub("_", rest)), found


def of_text(text: str) -> Marks:
    """The last day on which it was revised or came into force, and its highest edition number. `text` is `plain`."""
    dates, is_revised = [], False
    for each in _DATE.finditer(text):
        start, end = each.span()
        if cue := _AFTER_A_DATE.match(text, end) or _BEFORE_A_DATE.search(text, max(start - 12, 0), start):
            dates.append(_date(each))
            is_revised |= bool(_SAYS_EDITION.search(cue[0]))
    # A sentence may cite the edition of another document, so only titles and labels count.
    lines = text.splitlines()
    labels = (line for line in lines[:10] + lines[-10:] if len(line) <= _LONGEST_LABEL and "。" not in line)
    numbers = [_number(each) for line in labels for each in _NUMBERED.finditer(_DATE.sub("_", line))]
    return Marks(max(dates, default=()), max(numbers, default=()), is_edition=is_revised or bool(numbers))


def without_dates(text: str) -> str:
    return _DATE.sub("", text)


def first_date(text: str) -> tuple[int, ...]:
    return _date(found) if (found := _DATE.search(text)) else ()


def _date(found: re.Match[str]) -> tuple[int, ...]:
    return tuple(int(each) for each in found.groups() if each)


def _number(found: re.Match[str]) -> tuple[int, ...]:
    if letter := found[4]:
        return (ord(letter) - ord("a") + 1,)
    parts = [int(each[:9]) for each in (found[1] or found[2] or found[3] or "1").split(".")]
    return (*parts, 0, 0)[:3]  # so that 2 is 2.0, and comes before 2.1
