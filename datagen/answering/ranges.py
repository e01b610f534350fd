"""Whether a row of a table is for the amount that a question gives, as 3万円未満 is for 2万円."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from datagen.answering.words import folded
from datagen.answers import normalized

_AMOUNT = re.compile(
    r"(?<![\d.,第])(?P<number>(?:\d[\d,.]*[十百千万億]*)+|[一二三四五六七八九十百千][〇一二三四五六七八九十百千万億]*(?=円))"
    r"(?P<unit>時間|か月|[a-z]+|[ァ-ー]+|[円人名枚件回個歳日年分冊通泊%])?(?P<bound>未満|以下|以内|まで|以上|を?超え?)?(?P<to>[〜~]|から)?"
)
_NEXT = 1e-6  # the step from a bound that is excluded to the first value within


class Range(NamedTuple):
    least: float
    most: float
    unit: str


def ranges_in(text: str) -> list[Range]:
    """A plain amount is a range of one value, and 1万円以上3万円未満 is one range."""
    found: list[Range] = []
    previous = None
    for match in _AMOUNT.finditer(text := folded(text)):
        digits = re.match(r"\d+(?:\.\d+)?", normalized(match["number"]))
        if not digits:
            continue
        value, bound, unit = float(digits[0]), match["bound"] or "", match["unit"] or ""
        least = value + _NEXT if "超" in bound else value
        most = value - _NEXT if bound == "未満" else value
        if bound in ("未満", "以下", "以内", "まで") or text[match.start() - 1 : match.start()] in ("〜", "~"):
            least = -math.inf
        elif bound or match["to"]:
            most = math.inf
        if previous and match.start() - previous.end() < 2 and found[-1].most == math.inf == -least:
            least = found.pop().least
        found.append(Range(least, most, unit))
        previous = match
    return found


def agreement(asked: Sequence[Range], row: Sequence[Range]) -> int:
    """1 if a range of the row holds an amount that is asked about, -1 if it only has other ranges of that unit."""
    pairs = [
        (one, other) for one in asked for other in row if one.unit == other.unit != "" and other.least < other.most
    ]
    if not pairs:
        return 0
    return 1 if any(other.least <= one.least and one.most <= other.most for one, other in pairs) else -1
