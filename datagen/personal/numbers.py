"""Phone numbers, e-mail, birth dates and numbers that identify someone: by their shape, or by the label before them.

No check digit is asked for, since a mistyped number still gives most of the true one away.
"""

import re
from collections.abc import Iterator

from datagen.personal.placeholders import Found

_D = "[0-9〇一二三四五六七八九]"  # vertical text spells a number in kanji
_ENDS = r"(?![0-9〇])(?![.,][0-9])"
_NO_AMOUNT = r"(?! ?(?:[千万億]?円|ドル|ユーロ|[件倍%]|株(?!式)|人(?!事)|個(?!人)|回(?![答線])|口(?!座)|[/μ]|m[gL]|kg))"
_GAP = r"(?: ?[-.・/] ?| ?\) ?-?|-? ?\(| {1,2})"
_DASH = r"(?: ?[-・] ?| {1,2})"
# What stands between a label and its value: 口座番号は「, 患者ID(8桁): or a line's end.
_THEN = r"(?:\([^()\n]{1,12}\))?(?:[\s:=#「『(【】\]\"'|,、]|は|が|を|[Nn][Oo]\.?|第|下4桁){0,8}"
_CODE = r"(?=[-A-Za-z]{0,6}[0-9](?:[-A-Za-z ]?[0-9]){2})[A-Za-z0-9]{1,20}(?:-[A-Za-z0-9]{1,20}| [0-9]{2,8}){0,5}"
_VALUE = rf"((?>{_CODE}|{_D}{{5,16}})){_NO_AMOUNT}(?![桁年月日条])"
_NUMBER_OF = r"(?:の| )?(?:番号|ナンバー|コード|(?i:id|no\.?)|#)"

_N = "[0-9〇一二三四五六七八九十元]"
_ERA = r"(?:明治|大正|昭和|平成|令和|西暦|[明大昭平令MTSHR]\.?)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DATE = (
    rf"(?:{_ERA} ?)?{_N}{{1,4}} ?(?:\([^()\n]{{1,8}}\))?年(?:\([^()\n]{{1,8}}\))?"
    rf" ?{_N}{{1,3}} ?月(?: ?{_N}{{1,3}} ?日)?"
    rf"|(?:{_ERA} ?)?[0-9]{{1,4}} ?[-./・] ?[0-9]{{1,2}} ?[-./・] ?[0-9]{{1,4}}|(?:19|20|[MTSHR])[0-9]{{6}}"
    rf"|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}|[0-9]{{1,2}} {_MONTH} [0-9]{{4}}"
)
_NO_LIMIT = "(?!以[前後降]|から|まで|より)"  # a pension's rule, and nobody's birthday

# Each rule is tried only in a text that has its hint. Of two that find the same stretch, the earlier names it.
_RULES = [
    ("email", "@", r"([A-Za-z0-9][A-Za-z0-9._%+'-]{0,63} ?@ ?[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,6})"),
    (
        "birth_date",
        "生|(?i:birth|d.?o.?b)",
        rf"(?:生年月日|誕生日|出生日|生まれ|(?i:date of birth|birth ?(?:day|date)|\bd\.?o\.?b\.?)){_THEN}"
        rf"((?>{_DATE}|{_N}{{1,2}}月{_N}{{1,3}}日)){_NO_LIMIT}",
    ),
    (
        "birth_date",
        "生|歳",
        rf"(?<!{_N})((?>{_DATE}))"
        r"(?= ?(?:に?(?:生ま?れ|出生|誕生)(?!以|の[者方人]|から|まで)|生(?![一-鿿])|\(満?[0-9]{1,3}歳\)))",
    ),
    ("my_number", "マイナンバー|個人番号", rf"(?:マイナンバー|個人番号){_THEN}{_VALUE}"),
    ("card", "カード|クレカ", rf"(?:カード|クレカ){_NUMBER_OF}{_THEN}{_VALUE}"),
    (
        "patient",
        "患者|カルテ|診|(?i:pt|patient)",
        rf"(?:患者|カルテ|診察券|診療録|受診者|(?i:patient|pt\.?)){_NUMBER_OF}{_THEN}{_VALUE}",
    ),
    ("account", "口座", rf"(?:口座{_NUMBER_OF}){_THEN}{_VALUE}"),
    (
        "account",
        "口座|普|当|貯|定期|記号",
        rf"(?:口座|(?:普通|当座|貯蓄|定期)(?:預金|貯金)?\)?|[普当]\)?|記号・?番号){_THEN}"
        rf"((?>{_D}{{3,5}}-(?:{_D}-)?{_D}{{6,8}}|{_D}{{6,8}})){_ENDS}(?<!0000){_NO_AMOUNT}",
    ),
    ("account", "記号", rf"記号{_THEN}([0-9]{{2,8}}[\s、,・/]{{0,3}}番号{_THEN}[0-9]{{1,8}})"),
    (
        "phone",
        "電話|携帯|連絡先|☎|(?i:tel|fax|phone)",
        rf"(?:電話|携帯|連絡先|☎|(?i:tel|fax|phone)\.?)(?:番号)?{_THEN}((?>\(?{_D}{{2,5}}(?:{_GAP}?{_D}{{3,4}}){{1,2}})){_ENDS}(?<=[0-9]{{4}}){_NO_AMOUNT}(?![年-])",
    ),
    (
        "other_number",
        "番号|(?i:id|no)",
        rf"(?:(?:顧客|客様|客さま|会員|社員|職員|従業員|学籍|被保険者|保険証|証券|契約者?|年金|免許証?|旅券|パスポート|利用者|暗証|在留カード)"
        rf"{_NUMBER_OF}|(?<![A-Za-z])ID){_THEN}{_VALUE}",
    ),
]
_LABELLED = [(kind, re.compile(hint), re.compile(rule)) for kind, hint, rule in _RULES]
_MANY_DIGITS = re.compile(rf"[+(]?{_D}(?:[-.・/() ]{{0,3}}{_D}){{6,}}")
_SHAPES = [
    (
        kind,
        re.compile(rf"(?<![0-9〇])(?<![0-9][.,])(?:{shape})(?![0-9〇])(?![.,][0-9]{{1,3}}(?![0-9-])){_NO_AMOUNT}"),
        digits,
    )
    for kind, shape, digits in [
        (
            "card",
            rf"{_D}{{4}}{_DASH}?(?:{_D}{{4}}{_DASH}?{_D}{{4}}{_DASH}?{_D}{{3,4}}|{_D}{{6}}{_DASH}?{_D}{{4,5}})",
            (14, 16),
        ),
        ("phone", rf"\(?\+ ?[1-9][0-9]{{0,2}}(?:{_GAP}?(?:\(0\) ?)?[0-9]{{1,4}}){{2,4}}", (9, 15)),
        ("phone", rf"(?:\((?={_D}{{2,5}}\)))?[0〇]{_D}{{1,4}}{_GAP}?{_D}{{1,4}}{_GAP}?{_D}{{3,4}}", (10, 11)),
        ("phone", r"0120-[0-9]{2}-[0-9]{2}-[0-9]{2}", (10, 10)),
        ("my_number", rf"{_D}{{4}}{_DASH}?{_D}{{4}}{_DASH}?{_D}{{4}}", (12, 12)),
        ("account", r"[0-9]{3}-[0-9]{7}|1[0-9]{4}-[0-9]{7,8}", (10, 13)),
        ("other_number", r"(?<![額高数¥$=])(?<![額高数][:は ])[0-9]{7,20}(?<!000)", (7, 20)),
    ]
]
_DIGIT = re.compile(_D)
_NOBODYS = re.compile(
    r"(?:(?:19|20)[0-9]{2}[ ・-]*){3,}|(?:[0-9]{2}00[ ・]+){2,}[0-9]{2}00|20[0-9]{2}[01][0-9][0-3][0-9]"
)


def find_numbers(text: str) -> Iterator[Found]:
    yield from labelled_numbers(text)
    yield from shaped_numbers(text)


def labelled_numbers(text: str) -> Iterator[Found]:
    for kind, hint, rule in _LABELLED:
        if hint.search(text):
            yield from (Found(*each.span(1), kind) for each in rule.finditer(text))


def shaped_numbers(text: str) -> Iterator[Found]:
    for run in _MANY_DIGITS.finditer(text):
        for kind, shape, (fewest, most) in _SHAPES:
            for each in shape.finditer(text, run.start(), run.end() + 5):
                is_whole = each.end() <= run.end() and not _NOBODYS.fullmatch(each[0])  # years, round sums or a day
                if is_whole and fewest <= len(_DIGIT.findall(each[0])) <= most:
                    yield Found(*each.span(), kind)
