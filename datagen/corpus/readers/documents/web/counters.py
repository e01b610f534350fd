"""The numbers that a page's styles put before its items and headings."""

import re
from typing import Any

import tinycss2

from datagen.corpus.readers.documents import numerals
from datagen.corpus.readers.documents.seen import UNKNOWN
from datagen.corpus.readers.documents.web.css import Style

_ALIASES = {"lower-latin": "lower-alpha", "upper-latin": "upper-alpha", "circled-decimal": "circled"}
_ALIASES |= dict.fromkeys(["cjk-ideographic", "trad-chinese-informal", "simp-chinese-informal"], "japanese-informal")
_BULLETS = ("none", "disc", "circle", "square", "disclosure-open", "disclosure-closed")
_STEP = re.compile(r"([^\s\d+-][^\s]*)(?:\s+([-+]?\d{1,6}))?")
_ITEM = "list-item"


class Counters:
    def __init__(self, styles: dict[str, Style]) -> None:
        self._styles = styles
        self._open: dict[str, list[list[Any]]] = {}  # for each name, from the outside in: its scope and its count

    def count(self, element: Any, style: Style, scope: Any) -> None:
        """A counter lasts to the end of `scope`, the parent of the box that began it."""
        if not style and element.tag not in ("ol", "ul", "li"):
            return
        resets, steps, sets = (
            {
                name: int(number or usual)
                for name, number in _STEP.findall(style.get(f"counter-{key}", ""))
                if name != "none"
            }
            for key, usual in (("reset", 0), ("increment", 1), ("set", 0))
        )
        if element is not scope and element.tag in ("ol", "ul"):
            is_reversed = element.get("reversed") is not None
            start = whole(element.get("start"), len(element.findall("li")) if is_reversed else 1)
            resets.setdefault(_ITEM, start + (1 if is_reversed else -1))
        elif element is not scope and element.tag == "li":
            steps.setdefault(_ITEM, 1 if scope.get("reversed") is None else -1)
            sets |= {_ITEM: whole(element.get("value"), 0)} if whole(element.get("value"), 0) else {}
        for name, number in resets.items():
            counts = self._open.setdefault(name, [])
            if counts and counts[-1][0] is scope:
                counts.pop()
            # A list within another ends with itself, even if it stands beside the items.
            counts.append([element if counts or name == _ITEM else scope, number])
        for name in steps | sets:
            counts = self._open.setdefault(name, [])
            counts += [] if counts else [[scope, 0]]
            counts[-1][1] = sets.get(name, counts[-1][1] + steps.get(name, 0))

    def close(self, scope: Any) -> None:
        for counts in self._open.values():
            while counts and counts[-1][0] is scope:
                counts.pop()

    def marker(self, written: str) -> str:
        """Of the item that was counted last. A bullet gives none."""
        names = [
            each.value for each in _tokens(written) if each.type == "ident" and each.value not in ("inside", "outside")
        ]
        style = next((each for each in names if each != "none"), "none")
        own = self._styles.get(style, {})
        if style in _BULLETS or own.get("system") == "cyclic":
            return ""
        number = self._spelt(self._open[_ITEM][-1][1], style)
        is_japanese = not own and re.match("cjk|japanese|hiragana|katakana|trad|simp", style)
        before, after = ("".join(_symbols(own[key])) if key in own else None for key in ("prefix", "suffix"))
        return (before or "") + number + (("、" if is_japanese else ".") if after is None else after).strip()

    def content(self, written: str, element: Any) -> str:
        pieces = []
        for token in _tokens(written):
            if token.type == "string":
                pieces.append(token.value)
            elif token.type == "literal":  # what follows a slash is for screen readers
                break
            elif token.type == "function":
                names = [each.value for each in token.arguments if each.type == "ident"] or [""]
                if token.lower_name == "attr":
                    pieces.append(element.get(names[0].lower() or "-", ""))
                elif token.lower_name in ("counter", "counters"):
                    counts = [count for _, count in self._open.get(names[0], [])] or [0]
                    between = "".join(each.value for each in token.arguments if each.type == "string")
                    shown = counts if token.lower_name == "counters" else counts[-1:]
                    pieces.append(between.join(self._spelt(each, [*names, "decimal"][1]) for each in shown))
        return "".join(pieces)

    def _spelt(self, number: int, style: str) -> str:
        if (own := self._styles.get(style)) is None:
            return "" if style in _BULLETS else numerals.spelt(number, _ALIASES.get(style.lower(), style.lower()))
        system, *rest = own.get("system", "").split() or ["symbolic"]
        symbols = _symbols(own.get("symbols", ""))
        if system == "extends" and rest and rest[0] not in self._styles:
            return self._spelt(number, rest[0])
        if system == "numeric" and len(symbols) == 10 and number >= 0:
            return "".join(symbols[int(digit)] for digit in str(number))
        at = number - (0 if system == "numeric" else whole("".join(rest), 1))
        return symbols[at] if 0 <= at < len(symbols) else str(number) if system == "fixed" else UNKNOWN


def whole(number: str | None, default: int) -> int:
    return int(number) if number and re.fullmatch(r"\s*[0-9]{1,6}\s*", number) else default


def _tokens(written: str) -> list[Any]:
    return list(tinycss2.parse_component_value_list(written))


def _symbols(written: str) -> list[str]:
    return [each.value for each in _tokens(written) if each.type in ("string", "ident")]
