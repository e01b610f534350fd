"""Word's automatic numbers. They are in no paragraph's text, though a regulation refers to itself by them."""

import re
from typing import Any

from datagen.corpus.readers.documents.numerals import spelt
from datagen.corpus.readers.documents.office.package import OFF, attribute, child, value

_STYLES = {
    name: style
    for style, names in {
        "decimal": "decimal decimalHalfWidth",
        "decimal-leading-zero": "decimalZero",
        "full-width": "decimalFullWidth decimalFullWidth2",
        "katakana": "aiueo aiueoFullWidth",
        "katakana-iroha": "iroha irohaFullWidth",
        "circled": "decimalEnclosedCircle decimalEnclosedCircleChinese",
        "parenthesized": "decimalEnclosedParen",
        "with-stop": "decimalEnclosedFullstop",
        "parenthesized-kanji": "ideographEnclosedCircle",
        "cjk-heavenly-stem": "ideographTraditional",
        "cjk-earthly-branch": "ideographZodiac",
        "cjk-decimal": "ideographDigital japaneseDigitalTenThousand taiwaneseDigital koreanDigital2",
        "japanese-informal": "japaneseCounting chineseCounting chineseCountingThousand taiwaneseCounting "
        "taiwaneseCountingThousand",
        "japanese-formal": "japaneseLegal",
        "trad-chinese-formal": "ideographLegalTraditional",
        "simp-chinese-formal": "chineseLegalSimplified",
        "lower-alpha": "lowerLetter",
        "upper-alpha": "upperLetter",
        "lower-roman": "lowerRoman",
        "upper-roman": "upperRoman",
    }.items()
    for name in names.split()
}


class Numbering:
    def __init__(self, root: Any) -> None:
        def children(element: Any, tag: str, key: str) -> dict[str, Any]:
            found = () if element is None else element.iterchildren("{*}" + tag)
            return {attribute(each, key) or "": each for each in found}

        schemes = children(root, "abstractNum", "abstractNumId")
        of_style = {value(each, "styleLink"): name for name, each in schemes.items() if value(each, "styleLink")}
        self.scheme: dict[str, str] = {}  # lists of one scheme count on from each other, unless they restart
        self.levels: dict[str, dict[str, Any]] = {}
        self.restarts: dict[tuple[str, int], int] = {}
        self.counts: dict[str, dict[int, int]] = {}
        for name, each in children(root, "num", "numId").items():
            scheme = value(each, "abstractNumId") or ""
            self.scheme[name] = of_style.get(value(schemes.get(scheme), "numStyleLink"), scheme)
            self.levels[name] = children(schemes.get(self.scheme[name]), "lvl", "ilvl")
            for level, override in children(each, "lvlOverride", "ilvl").items():
                self.levels[name] |= children(override, "lvl", "ilvl")
                if start := value(override, "startOverride"):
                    self.restarts[name, int(level)] = int(start)

    def level_of(self, name: str, style: str | None) -> int:
        """A list may name the style of each of its levels, which then need not name the level."""
        levels = self.levels.get(name, {}).items()
        return next((int(at) for at, each in levels if style and value(each, "pStyle") == style), 0)

    def next(self, name: str, level: int) -> str | None:
        """The label of a list's next item: empty for a bullet, and None where Word shows nothing."""
        levels = self.levels.get(name, {})
        if (own := levels.get(str(level))) is None:
            return None
        counts = {
            at: count
            for at, count in self.counts.get(self.scheme[name], {}).items()
            if at <= level or level >= int(value(levels.get(str(at)), "lvlRestart") or at)
        }
        for at in range(level + 1):
            start = int(value(levels.get(str(at)), "start") or 1)
            counts[at] = counts[at] + (at == level) if at in counts else start
        counts[level] = self.restarts.pop((name, level), counts[level])
        self.counts[self.scheme[name]] = counts
        if not (pattern := value(own, "lvlText")) or value(own, "rPr", "vanish") not in OFF:
            return None
        if value(own, "numFmt") == "bullet":
            return ""

        def number(mark: re.Match[str]) -> str:
            at = int(mark[1]) - 1
            return _spelt(counts.get(at, 1), levels.get(str(at)) if value(own, "isLgl") in OFF else None)

        return re.sub(r"%(\d)", number, pattern).strip()


def _spelt(number: int, level: Any) -> str:
    name = value(level, "numFmt") or "decimal"
    if padded := re.match("0+1,", attribute(child(level, "numFmt"), "format") or ""):
        return str(number).zfill(len(padded[0]) - 1)
    if name == "numberInDash":
        return f"- {number} -"
    if name == "ordinal":
        return f"{number}{'th' if number // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if name.endswith("Letter") and 0 < number < 800:  # z, aa, bb
        return spelt((number - 1) % 26 + 1, _STYLES.get(name, "")) * ((number + 25) // 26)
    return "" if name == "none" else spelt(number, _STYLES.get(name, ""))
