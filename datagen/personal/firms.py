"""A firm's own numbers and addresses, which are facts to learn. Where nothing says whose one is, it is a person's."""

import re
from collections.abc import Iterator, Sequence

from datagen.personal.foreign_names import is_romanised_surname
from datagen.personal.placeholders import Found

FREE_CALL = re.compile(r"\(?(?:0120|0570|0800(?:\D|\d{7}))")
_MOBILE = re.compile(r"(?:0|810?)[6789]0\d{8}")
_DESK = (
    "(?:窓口|センター?|デスク|ダイヤル|ホットライン|サポート|問い?合わ?せ先?|照会先|相談先|代表|事務局|受付|外来|所在地|会場"
    "|[本支][店社所]|[当弊][行社院店金]|(?:営業|事務|事業|出張|研究|診療|保健|役)所|銀行|金庫|組合|協会|会社|法人|病院|医院|クリニック"
    "|薬局|大学|学校|工場|[一-鿿ァ-ー](?:(?<![全一内外腹胸頭])部|[課係室局科庁省署館]))"
)
_SITE = "(?:ドーム|スタジアム|ホール|ホテル|空港|公園|駅)"
_BETWEEN = (
    r"(?:[ :=「」【】()、,/〒☎]|[のはへ]|[0-9-]{3,}+|まで|[内外]線|"
    r"直通|専用|電話|番号|連絡先|住所|メール|アドレス|(?i:tel|fax|e-?mail)\.?"
    r"|\([^()\n]{1,24}\))"
)
_DESK_BEFORE = re.compile(f"(?:{_DESK}|{_SITE}[^、。ぁ-ゖ]{{0,6}}の住所){_BETWEEN}{{0,16}}$")
_DESK_AFTER = re.compile(
    rf"(?: ?\(|の|にある| )[^\s、。()ぁ-ゖ]{{0,12}}{_DESK}|\(代\)|に(?:[^、。]{{1,6}}を)?(?:置|所在)"
)
_DESK_ABOVE = re.compile(rf"{_DESK}(?:一覧|のご?案内)?(?:[\n、:(【】 ]|で?は)")  # as a heading, a field or the topic
_PERSON = re.compile(
    "(?<![客皆同仕多模])(?:様|さま)(?![式々])|(?<![皆く])さん|自宅|実家|在住|住[むみんま]|居住|転居|本籍|本人|氏名|携帯|折り?返"
    "|(?:顧客|客様|客さま|患者|契約者|会員|家族|[父母妻夫]|長[男女])(?:名|番号|の?(?:電話|連絡先|住所|メール)|:)|勤務先|〔氏名〕"
)
_HOME_AFTER = re.compile("[^、。\n]{0,8}(?:自宅|実家|在住|住[むみんま]|居住|宅|様|さん)")
_ROLE = re.compile(
    "info(?:rmation)?|support|help|(?:help|service)?desk|contact|inquiry|admin|office|sales|service|customer|privacy|press"
    "|recruit|security|compliance|webmaster|no-?reply|hr|ir|pr|it|cs|otoiawase|toiawase|madoguchi|soudan|sodan|sou?mu|jinji"
    "|keiri|kou?hou?|saiyou?|eigyou?|jimu(?:kyoku)?|uketsuke|yoyaku|shinsei|center|team|group|dept|system"
)
_PRIVATE_DOMAIN = re.compile(r"(?:gmail|yahoo|icloud|outlook|hotmail|docomo|ezweb|softbank|au|me)\.|.*\.ne\.jp$")
_PAYEE = re.compile("(?:振込|振り込み|送金|納付)(?:先|口座)")
_FIRM_AS_HOLDER = re.compile(
    r"[ 、。(\n]{1,3}(?:(?:口座)?名義人?[ :は]{0,2})?(?:[^\s、。ぁ-ゖ]{0,12}(?:法人|会社|組合)|\(株\)|[カイ]\))"
)
_NEAR, _FAR = 60, 160


def without_a_firms_own(text: str, found: Sequence[Found]) -> Iterator[Found]:
    ends_of_names = {each.end for each in found if each.kind == "name"}
    addresses = {each.start: each.end for each in found if each.kind == "address"}
    for each in found:
        end = addresses.get(each.end + 1, each.end) if each.kind == "address" else each.end  # after its postal code
        if each.kind == "account" and _is_a_firms_account(text, end):
            continue
        is_a_contact = each.kind in ("phone", "address", "email")
        if not is_a_contact or not _is_a_firms(text, each._replace(end=end), ends_of_names):
            yield each


def _is_a_firms_account(text: str, end: int) -> bool:
    """One to pay into, with the firm's name after it."""
    is_a_payee = _FIRM_AS_HOLDER.match(text, end) and _PAYEE.search(text, max(end - _NEAR, 0), end)
    return bool(is_a_payee) and not _PERSON.search(text, max(end - _FAR, 0), end)


def _is_a_firms(text: str, found: Found, ends_of_names: set[int]) -> bool:
    start, end, kind = found
    value = text[start:end].lower()
    if kind == "phone" and FREE_CALL.match(value):
        return True
    if kind == "phone" and _MOBILE.fullmatch(re.sub(r"\D", "", value)):
        return False
    if kind == "email":
        mailbox, _, domain = value.partition("@")
        words = re.findall("[a-z]+", mailbox)
        if _PRIVATE_DOMAIN.match(domain.strip()):
            return False
        if any(is_romanised_surname(each) for each in words if not _ROLE.fullmatch(each)):
            return False
        if any(map(_ROLE.fullmatch, words)):
            return True
    if kind == "address" and _HOME_AFTER.match(text, end):
        return False
    first = max(start - _FAR, 0)
    sentence = max(text.rfind("。", first, start) + 1, first)
    if desk := _DESK_BEFORE.search(text, max(start - _NEAR, 0), start):
        # 山田様からのお問い合わせ(03-…) and 勤務先の会社:… are still about a person.
        is_vague = re.match("問|受付|会社|外来|窓口", desk[0]) or "勤務先" in text[sentence:start]
        return not (is_vague and _PERSON.search(text, sentence, start))
    if _PERSON.search(text, first, start) or not ends_of_names.isdisjoint(range(first, start + 1)):
        return False
    if _PERSON.search(re.split("[。\n]", text[end : end + _NEAR])[0]):
        return False
    return bool(_DESK_AFTER.match(text, end) or (kind != "email" and _DESK_ABOVE.search(text, first, start)))
