"""What is surely personal data. All text is searched for it, so MeCab reads only the surroundings of a cue."""

import re
from collections.abc import Iterator

import regex

from datagen.personal.addresses import find_addresses
from datagen.personal.marked_names import CUE, find_marked_names
from datagen.personal.numbers import labelled_numbers, shaped_numbers
from datagen.personal.placeholders import Found
from datagen.personal.tags import Tags, may_be
from datagen.personal.view import View

# These cues are also sought in text as it was read, so they allow for either width.
_KANJI_DIGIT = "[〇一二三四五六七八九]"
_NUMBER = re.compile(
    rf"[@＠]|\d\D?\d\D?\d|{_KANJI_DIGIT}{{4}}|生年月日.{{0,20}}[\d月]|誕生日|出生日|生ま?れ|[日月]\s?(?:生|に出生)|歳[)）]"
)
_ADDRESS = re.compile(
    r"丁目|番地|〒|郵便番号|[市区町村郡][^\n、。]{0,12}(?:\d|[一二三四五六七八九十〇][-－―ー番])|\d[-－−‐ー]\d+[-－−‐ー]\d"
    r"|(?:住\s?所|居住地|本籍地?|自宅)\s?[:：】\]］]"
)
_CUES = "|".join(each.pattern for each in (_NUMBER, _ADDRESS, CUE))
# Every character that a cue can begin with. `re` skips from one to the next, and only there steps back to try the cues.
_FIRST = rf"[\d{''.join(each for each in sorted(set(_CUES)) if regex.match(_CUES, each, partial=True))}]"
_ANY = re.compile(f"{_FIRST}(?<=(?={_CUES}).)")
_BEFORE, _AFTER = 50, 60

_NOT_A_PERSONS = re.compile(r"(?:証券コード|(?<![客員者様])(?<![客員者様][の ])(?<!ユーザー)ID)\W{0,3}は?$")
_IN_A_PERSONS_FORM = re.compile(r"(?:氏 ?名|患者名|生年月日) ?:(?s:.{1,80})[\n、 ]ID ?: ?$")
_OF_ONE_PERSON = re.compile(
    "紹介状|情報提供書|サマリ|退院時?要約|カルテ|診断書|同意書|面談|履歴書|申込書|保険証|免許証"
)
_PART_OF_A_NAME = re.compile(r"(?<![^\W_])(?:[一-鿿々]{2,4}|(?!20\d\d[01]\d)\d{7,})(?![^\W_])")
_AN_EXAMPLE = re.compile("」?(?:のよう|など|や[「0-9])")
_OF_A_THING = re.compile(
    "(?:(?:伝票|注文|発注|整理|受付|追跡|登録|法人|製造|製品|商品|文書|管理|承認|許可|特許|届出|請求書?|送り状|シリアル|ロット|エラー)"
    "(?:番号|コード|(?i:no))|[品型]番|ISBN|JAN|[額高数計益産費金上価]|[¥$=])[ :.は]{0,3}$"
)
_OF_A_CARD = re.compile("カード|クレ|番号|通知|マイナ|(?i:visa|master|jcb|amex|card)")
_A_RANGE = re.compile("[~〜]|から")
_NO_BIRTH = re.compile(" ?(?:[~〜]|に?誕生|生[じずきか]|生ま?れ(?:の場合|まで))")
_A_HOUSE = re.compile("[0-9〇一二三四五六七八九十](?:番|号|-|丁目 ?[0-9一二三四五六七八九十])")
_A_HOME = re.compile("住所|自宅|実家|在住|住[むみんま]|居住|本籍|転居")


def may_be_personal(text: str) -> bool:
    """False for nearly all text that has nothing to mask."""
    return _ANY.search(text) is not None


def is_in_a_path(path: str) -> bool:
    names = [View.of(name).text for name in path.split("/")]
    return any(any(find_sure(name)) or any(full_names_in(name)) for name in names)


def full_names_in(name: str) -> Iterator[Found]:
    """Of a file, which has no honorific to go by: 山田太郎_退院時要約."""
    if re.search("[一-鿿]", name):
        kinds = Tags.of(name.replace("_", " ")).kinds
        yield from (Found(*each.span(), "name") for each in re.finditer("S+[x.]?G+", kinds))
    for each in _PART_OF_A_NAME.finditer(name) if _OF_ONE_PERSON.search(name) else ():  # 紹介状_00234567_五十嵐
        if each[0].isdecimal() or may_be(each[0], "S"):
            yield Found(*each.span(), "other_number" if each[0].isdecimal() else "name")


def find_sure(text: str) -> Iterator[Found]:
    """In the text of a `View`. A firm's own numbers and addresses are still among them."""
    if _NUMBER.search(text):
        yield from (each for each in labelled_numbers(text) if _is_sure_by_its_label(text, each))
        yield from (each for each in shaped_numbers(text) if _is_sure_by_its_shape(text, each))
    for cue, finder in ((_ADDRESS, _houses), (CUE, find_marked_names)):
        for first, last in _surroundings(text, cue):
            for start, end, kind in finder(Tags.of(text[first:last])):
                yield Found(first + start, first + end, kind)


def _surroundings(text: str, cue: re.Pattern[str]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for each in cue.finditer(text):
        first, last = max(each.start() - _BEFORE, 0), each.end() + _AFTER
        first, stop = max(first, text.rfind("。", first, each.start()) + 1), text.find("。", each.end(), last)
        if spans and first <= spans[-1][1]:
            first = spans.pop()[0]
        spans.append((first, last if stop < 0 else stop + 1))
    return spans


def _houses(tags: Tags) -> Iterator[Found]:
    """Without a number such as 1-2-3, a place and a figure make an address only where someone lives there."""
    for each in find_addresses(tags):
        start, end, _ = each
        if _A_HOUSE.search(tags.text, start, end) or _A_HOME.search(tags.text, max(start - 10, 0), end + 10):
            yield each


def _is_sure_by_its_label(text: str, found: Found) -> bool:
    start, end, kind = found
    if kind == "birth_date":  # a pension's table has ranges of them
        return not (_NO_BIRTH.match(text, end) or _A_RANGE.search(text, max(start - 3, 0), start))
    if kind == "other_number" and not _IN_A_PERSONS_FORM.search(text, max(start - 100, 0), start):
        return not (_NOT_A_PERSONS.search(text, max(start - 12, 0), start) or _AN_EXAMPLE.match(text, end))
    return True


def _is_sure_by_its_shape(text: str, found: Found) -> bool:
    start, end, kind = found
    value = text[start:end]
    if kind == "other_number" or _OF_A_THING.search(text, max(start - 12, 0), start):
        return False
    if kind == "phone":
        return not value.startswith("0.")
    if "-" in value or _OF_A_CARD.search(text, max(start - 30, 0), end + 30):
        return True
    digits = [int(each) for each in reversed(value) if each.isdecimal()]
    return _is_a_my_number(digits) or _is_a_card(digits)


def _is_a_card(digits: list[int]) -> bool:
    """By its check digit. This and the next take the last digit first."""
    return len(digits) > 12 and sum(sum(divmod(each * (1 + at % 2), 10)) for at, each in enumerate(digits)) % 10 == 0


def _is_a_my_number(digits: list[int]) -> bool:
    rest = sum(each * (at + 2 if at < 6 else at - 4) for at, each in enumerate(digits[1:])) % 11
    return len(digits) == 12 and digits[0] == (11 - rest if rest > 1 else 0)
