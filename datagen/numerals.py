"""Reads a number in digits, in kanji or in both, so that 150万, 1,500,000 and 百五十万 are one value."""

import re
from decimal import Decimal

_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789", ",")
_SMALL = {"十": 10, "百": 100, "千": 1000}
_LARGE = {"万": 10**4, "億": 10**8, "兆": 10**12}
_IN_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
NUMBER = rf"(?:{_IN_DIGITS}|[〇零一二三四五六七八九十百千])(?:{_IN_DIGITS}|[〇零一二三四五六七八九十百千万億兆])*"


def in_digits(number: str) -> str:
    """Write a match of `NUMBER` in plain digits, without commas, leading zeros or trailing decimal zeros."""
    plain = number.translate(_DIGITS)
    if len(plain) > 24:  # An identifier, which arithmetic would round.
        return plain
    total = section = digits = Decimal(0)
    for part in re.findall(r"[0-9]+(?:\.[0-9]+)?|[^.]", plain):
        if part in _SMALL:
            section, digits = section + (digits or 1) * _SMALL[part], Decimal(0)
        elif part in _LARGE:
            total, section, digits = total + (section + digits) * _LARGE[part], Decimal(0), Decimal(0)
        else:
            digits = Decimal(part)
    return format((total + section + digits).normalize(), "f")
