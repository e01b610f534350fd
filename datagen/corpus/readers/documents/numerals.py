"""The ways to write a list's numbers. They have the names that CSS gives them, where it has one."""

from datagen.corpus.readers.documents.seen import UNKNOWN


def _from(first: str, count: int) -> str:
    return "".join(chr(ord(first) + at) for at in range(count))


_AIUEO = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス"
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ン") + 1)}
_SERIES = {
    "katakana": _AIUEO,
    "katakana-iroha": _IROHA,
    "hiragana": _AIUEO.translate(_HIRAGANA),
    "hiragana-iroha": _IROHA.translate(_HIRAGANA),
    "lower-alpha": _from("a", 26),
    "upper-alpha": _from("A", 26),
    "lower-greek": "αβγδεζηθικλμνξοπρστυφχψω",
    "cjk-heavenly-stem": "甲乙丙丁戊己庚辛壬癸",
    "cjk-earthly-branch": "子丑寅卯辰巳午未申酉戌亥",
    "circled": _from("①", 20) + _from("㉑", 15) + _from("㊱", 15),
    "black-circled": _from("❶", 10) + _from("⓫", 10),
    "parenthesized": _from("⑴", 20),
    "with-stop": _from("⒈", 20),
    "parenthesized-kanji": _from("㈠", 10),
}
_KANJI = "〇一二三四五六七八九"
_DIGITS = {"decimal": "0123456789", "full-width": "０１２３４５６７８９", "cjk-decimal": _KANJI}
# The digits, the units, and whether a one is written before a unit.
_COUNTED = {
    "japanese-informal": (_KANJI, "千百十", False),
    "japanese-formal": ("零壱弐参四伍六七八九", "阡百拾", True),
    "trad-chinese-formal": ("零壹貳參肆伍陸柒捌玖", "仟佰拾", True),
    "simp-chinese-formal": ("零壹贰叁肆伍陆柒捌玖", "仟佰拾", True),
}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def spelt(number: int, style: str) -> str:
    """UNKNOWN for another style, and past the end of a series, where programs differ."""
    if style in _DIGITS:
        return str(number).translate(str.maketrans("0123456789", _DIGITS[style]))
    if style == "decimal-leading-zero":
        return f"{number:02d}"
    if 0 < number <= len(_SERIES.get(style, "")):
        return _SERIES[style][number - 1]
    if style in _COUNTED and 0 < number < 10_000:
        digits, units, has_ones = _COUNTED[style]
        places = zip(map(int, f"{number:04d}"), [*units, ""], strict=True)
        return "".join(digits[digit] * (digit > 1 or has_ones or not unit) + unit for digit, unit in places if digit)
    if style in ("lower-roman", "upper-roman") and 0 < number < 4000:
        roman = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            roman += letters * times
        return roman.upper() if style == "upper-roman" else roman
    return UNKNOWN
