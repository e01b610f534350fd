"""A cell's value as Japanese Excel shows it under a number format, such as 1,100円 or 令和6年4月1日."""

import datetime
import functools
import operator
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

# Formats that a workbook gives only by number, since they depend on the locale.
JAPANESE_FORMATS = {
    number: code
    for code, numbers in {
        "yyyy/m/d": [14],
        "yyyy/m/d h:mm": [22],
        "ge.m.d": [27, 36, 50, 57],
        "ggge年m月d日": [28, 29, 51, 54, 58],
        "m/d/yy": [30],
        "yyyy年m月d日": [31],
        "h時mm分": [32],
        "h時mm分ss秒": [33],
        "yyyy年m月": [34, 52, 55],
        "m月d日": [35, 53, 56],
    }.items()
    for number in numbers
}
_SYSTEM_FORMATS = {
    "$-f800": "yyyy年m月d日",
    "$-x-sysdate": "yyyy年m月d日",
    "$-f400": "h:mm:ss",
    "$-x-systime": "h:mm:ss",
}
_ERAS = [
    ((2019, 5, 1), "R", "令和"),
    ((1989, 1, 8), "H", "平成"),
    ((1926, 12, 25), "S", "昭和"),
    ((1912, 7, 30), "T", "大正"),
    ((1868, 1, 1), "M", "明治"),
]
_TOKEN = re.compile(r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|a{3,4}|([ymdhsge])\1*|.')
_OF_A_DATE = re.compile(r"(?i)[ymdhsge]+|a{3,4}|am/pm|\[[hms]+\]")
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_DIGITS = ("0", "#", "?")
_LONGEST_CODE = 255  # as in Excel
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_DAY_ZERO = datetime.datetime(1899, 12, 30)

Moment = datetime.date | datetime.time | datetime.timedelta
Tokens = Sequence[str]


def shown(value: str | float | Moment, code: str, day_zero: datetime.datetime = _DAY_ZERO) -> str:
    """Colours and padding are left out, and a number with an exponent is written in full.

    A workbook from an old Mac has its `day_zero` in 1904.
    """
    sections = _sections(code[:_LONGEST_CODE])
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        is_for_text = "@" in sections[-1] or len(sections) == 4
        return "".join(value if each == "@" else _literal(each) for each in sections[-1]) if is_for_text else value
    try:
        if not isinstance(value, int | float):
            return _date(_as_datetime(value), sections[0]).strip()
        tokens, sign = _section_for(value, sections)
        if any(map(_OF_A_DATE.fullmatch, tokens)):
            return _date(day_zero + datetime.timedelta(value), tokens).strip() if value >= 0 else str(value)
        return sign + _number(Decimal(f"{abs(value):.15g}"), tokens).strip()
    except (ArithmeticError, ValueError):  # beyond any date or number, where Excel shows ###
        return str(value)


@functools.lru_cache(1024)
def _sections(code: str) -> list[Tokens]:
    """The tokens for positive numbers, negative ones, zero and text, as far as the format has them."""
    code = next((own for mark, own in _SYSTEM_FORMATS.items() if f"[{mark}]" in code.lower()), code)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.finditer(code.replace("G/標準", "General") or "General"):
        if token[0] == ";":
            sections.append([])
        else:
            sections[-1].append(token[0])
    return [*sections]


def _section_for(value: float, sections: list[Tokens]) -> tuple[Tokens, str]:
    """The section, and the minus sign unless the section has its own way to show one."""
    sign = "-" if value < 0 else ""
    numeric = [each for each in sections[:3] if "@" not in each] or [["General"]]
    conditions = [_CONDITION.search("".join(each)) for each in numeric]
    if any(conditions):
        for tokens, condition in zip(numeric, conditions, strict=True):
            if not condition or _COMPARE.get(condition[1], operator.ne)(value, float(condition[2])):
                return tokens, "" if {*"-▲△"} & {*map(_literal, tokens)} else sign
        return ["General"], sign
    if value < 0 and len(numeric) > 1:
        has_a_mark = [*filter(str.strip, map(_literal, numeric[1]))] != [*filter(str.strip, map(_literal, numeric[0]))]
        return numeric[1], "" if has_a_mark or not numeric[1] else sign  # red alone would be lost
    return numeric[2 if value == 0 and len(numeric) > 2 else 0], sign


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token.startswith("[$"):  # a currency, and then a locale
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _number(value: Decimal, tokens: Tokens) -> str:
    value *= 100 ** tokens.count("%")
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(f"{value.normalize():f}" if each.lower() == "general" else _literal(each) for each in tokens)
    if any(token[:2].lower() in ("e+", "e-") for token in tokens):
        return f"{value.normalize():f}"
    if tokens.count("/") == 1 and re.search(r"[0#?]/[\d#?]", "".join(each[0] for each in tokens)):
        return _fraction(value, tokens, places[0])
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = [at for at in places if at < point], [at for at in places if at > point]
    commas = [at for at, token in enumerate(tokens) if token == "," and at > places[0]]
    scaling = [at for at in commas if not whole or at > whole[-1]]  # each divides by a thousand
    rounded = _EXACT.quantize(value.scaleb(-3 * len(scaling)), Decimal(1).scaleb(-len(decimals)))
    digits, _, fraction = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole))
    parts = ["" if at in places or at in commas else _literal(token) for at, token in enumerate(tokens)]
    if len(commas) > len(scaling):
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    else:  # text may stand between the digits, as in 000-0000
        for at in whole[:0:-1]:
            digits, parts[at] = digits[:-1], digits[-1:]
    first = whole[0] if whole else point
    parts[first] = digits + parts[first]
    for number, at in enumerate(decimals):
        parts[at] = fraction[number] if tokens[at] == "0" or fraction[number:].strip("0") else ""
    if decimals and not parts[decimals[0]]:
        parts[point] = parts[point].removesuffix(".")
    return "".join(parts)


def _fraction(value: Decimal, tokens: Tokens, first: int) -> str:
    slash = tokens.index("/", first)
    below = re.split(r"[^\d?#]", "".join(tokens[slash + 1 :]))[0]
    gap = "".join(_literal(each) for each in tokens[first:slash] if each not in (*_DIGITS, ","))  # a space, or と
    whole = int(value) if gap else 0
    part = Fraction(value - whole).limit_denominator(10 ** len(below) - 1)
    above, size = (
        (round((value - whole) * int(below)), int(below)) if below.lstrip("0").isdecimal() else part.as_integer_ratio()
    )
    text = f"{f'{whole}{gap}' if whole else ''}{above}/{size}" if above else str(whole)
    return "".join([*map(_literal, tokens[:first]), text, *map(_literal, tokens[slash + 1 + len(below) :])])


def _as_datetime(value: Moment) -> datetime.datetime:
    if isinstance(value, datetime.timedelta):
        return _DAY_ZERO + value
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(_DAY_ZERO, value)
    return value if isinstance(value, datetime.datetime) else datetime.datetime.combine(value, datetime.time())


def _date(when: datetime.datetime, tokens: Tokens) -> str:
    when += datetime.timedelta(milliseconds=500)  # a time is stored as a fraction of a day, often just too small
    codes = {at: token.lower() for at, token in enumerate(tokens) if _OF_A_DATE.fullmatch(token)}
    if not codes:
        return f"{when:%Y/%m/%d %H:%M:%S}".removesuffix(" 00:00:00")
    (began, *_), letter, era = next((each for each in _ERAS if when.timetuple()[:3] >= each[0]), _ERAS[-1])
    seconds, day = int((when - _DAY_ZERO).total_seconds()), "月火水木金土日"[when.weekday()]
    is_japanese = any(re.search("(?i)-411|ja-jp", token) for token in tokens)
    words = {
        "g": letter,
        "gg": era[0],
        "ggg": era,
        "aaa": day,
        "aaaa": f"{day}曜日",
        "yy": f"{when:%y}",
        "mmm": f"{when:%b}",
        "mmmm": f"{when:%B}",
        "ddd": f"{when:%a}",
        "dddd": f"{when:%A}",
        "am/pm": (("午前", "午後") if is_japanese else ("AM", "PM"))[when.hour >= 12],
    }
    if when.year == began and any("gannen" in token for token in tokens):
        words |= {"e": "元", "ee": "元"}
    hour = (when.hour - 1) % 12 + 1 if "am/pm" in codes.values() else when.hour
    numbers = {"y": when.year, "e": when.year - began + 1, "m": when.month, "d": when.day, "h": hour, "s": when.second}
    parts, letters = [*map(_literal, tokens)], ["", *(code.strip("[]")[0] for code in codes.values()), ""]
    for (at, code), before, after in zip(codes.items(), letters, letters[2:], strict=False):
        if code in words:
            parts[at] = words[code]
        elif code[0] == "[":  # time that has passed
            parts[at] = str(seconds // {"h": 3600, "m": 60, "s": 1}[code[1]]).zfill(len(code) - 2)
        else:
            is_minutes = code[0] == "m" and (before == "h" or after == "s")
            parts[at] = str(when.minute if is_minutes else numbers.get(code[0], era)).zfill(min(len(code), 2))
    return "".join(parts)
