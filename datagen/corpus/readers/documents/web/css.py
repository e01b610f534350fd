"""The styles that a page itself states, as they apply on a desktop's screen."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import cssselect2
import tinycss2
from tinycss2.color4 import parse_color

from datagen.corpus.readers.documents.seen import Colour

Style = dict[str, str]
_Declared = list[tuple[str, str, bool]]  # each property, its value, and whether it is important
_Match = tuple[str | None, _Declared]
SCREEN_PIXELS = 1280

# The properties that decide what is read.
_MATTERS = re.compile(
    "--|display|(?:content-)?visibility|opacity|color|background|font(?:-size|-family)?$|text-(?:decoration|indent|shadow)"
    "|vertical-align|position|left|top|right|bottom|inset|z-index|(?:max-)?(?:width|height)|overflow|clip|transform"
    "|transition|animation|list-style|counter-|content|margin|padding|border|filter|-webkit-(?:text-|background-clip)"
)
_SHORTHANDS = {
    "background-color": "background",
    "text-decoration-line": "text-decoration",
    "-webkit-text-fill-color": "color",
    "-webkit-background-clip": "background-clip",
    "list-style": "list-style-type",
}
_PIXELS = {
    "px": 1,
    "": 1,
    "pt": 4 / 3,
    "em": 16,
    "rem": 16,
    "%": 0.16,
    "vw": 12.8,
    "vh": 8,
    "mm": 3.78,
    "cm": 37.8,
    "in": 96,
}
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))([a-z%]*)")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*:\s*([^\s)]+)|width\s*([<>])=?\s*([^\s)]+)")
_NOT_A_DESKTOP = re.compile(r"print|speech|handheld|portrait|dark|reduce|coarse|forced|hover\s*:\s*none")
_BROWSER = """
[hidden], dialog:not([open]), [popover], input[type=hidden] {display: none}
del, s, strike {text-decoration: line-through} sup {vertical-align: super} sub {vertical-align: sub}
a[href] {color: blue} mark {background: yellow; color: black}
ol {list-style-type: decimal} ul, menu, dir {list-style-type: disc}
"""
# What these names mean in the common frameworks, for a page whose own sheet was not saved with it.
_FRAMEWORKS = """
:is(.hidden, .d-none, .is-hidden, .hide):not([class*="md:"], [class*="lg:"], [class*="sm:"], [class*="d-md-"],
[class*="d-lg-"], [class*="d-sm-"]), .sr-only, .visually-hidden, .screen-reader-text {display: none}
.invisible {visibility: hidden} .line-through, .text-decoration-line-through {text-decoration: line-through}
"""
_LIST_TYPES = {"1": "decimal", "a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}


class Sheet:
    def __init__(self, page: Any) -> None:
        self._browser, self._own = cssselect2.Matcher(), cssselect2.Matcher()
        self.counter_styles: dict[str, Style] = {}
        self._of_bare: dict[str, list[_Match]] = {}  # what the browser gives each tag without attributes
        is_linked = any("stylesheet" in each.get("rel", "").lower() for each in page.iter("link"))
        self.is_whole = not is_linked  # else any element may have a background that is not known
        self._add(self._browser, _rules(_BROWSER + _FRAMEWORKS * is_linked))
        self._has_own = next(page.iter("style"), None) is not None
        for each in page.iter("style"):
            if _holds(each.get("media", "")) and next(each.iterancestors("noscript", "template"), None) is None:
                self._add(self._own, _rules(each.text or ""))

    def styles(self, wrapper: Any) -> dict[str | None, Style]:
        """Of an element, under None, and of its ::before, ::after and ::marker. Nothing is inherited yet."""
        element = wrapper.etree_element
        found: list[_Match] | None
        if element.keys():
            found = [*_matches(self._browser, wrapper), (None, list(_of_attributes(element)))]
        elif (found := self._of_bare.get(element.tag)) is None:
            found = self._of_bare[element.tag] = _matches(self._browser, wrapper)
        if self._has_own:
            found = found + _matches(self._own, wrapper)
        if written := element.get("style"):
            found = [*found, (None, _inline(written))]
        styles: dict[str | None, Style] = {None: {}}
        for is_important in (False, True):
            for pseudo, declared in found:
                styles.setdefault(pseudo, {}).update(
                    {name: each for name, each, own in declared if own == is_important}
                )
        return styles

    def _add(self, matcher: Any, rules: Iterable[Any]) -> None:
        for rule in rules:
            if rule.type == "qualified-rule" and (declared := _declared(rule.content)):
                try:
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declared)
                except cssselect2.SelectorError:  # a browser passes over such a rule too
                    continue
            elif rule.type == "at-rule" and rule.content:
                name, prelude = rule.lower_at_keyword, tinycss2.serialize(rule.prelude).strip()
                if name == "counter-style":
                    self.counter_styles[prelude] = {
                        key: each for key, each, _ in _declared(rule.content, re.compile(""))
                    }
                elif name == "layer" or (name in ("media", "supports") and _holds(prelude)):
                    self._add(matcher, tinycss2.parse_rule_list(rule.content, True, True))
            elif rule.type == "at-rule" and rule.lower_at_keyword == "import":
                self.is_whole = False


def pixels(written: str | None) -> float | None:
    found = _LENGTH.fullmatch(written or "")
    return float(found[1]) * _PIXELS[found[2]] if found and found[2] in _PIXELS else None


@functools.lru_cache(1024)
def paint(written: str) -> tuple[Colour | None, float]:
    """A colour or a background, and its opacity."""
    if written in ("none", "initial", "unset", "inherit"):
        return None, 0
    if not re.search(r"url\(|gradient\(", written):
        for each in map(parse_color, tinycss2.parse_component_value_list(written)):
            if each is not None and not isinstance(each, str) and (each.space in ("srgb", "hsl", "hwb")):
                red, green, blue = (part or 0 for part in each.to("srgb").coordinates)
                return (red, green, blue), each.alpha
    return None, 0.5


def _matches(matcher: Any, wrapper: Any) -> list[_Match]:
    return [(pseudo, declared) for *_, pseudo, declared in matcher.match(wrapper)]


@functools.lru_cache(1024)
def _inline(written: str) -> _Declared:
    return _declared(written)


def _rules(text: str) -> list[Any]:
    return list(tinycss2.parse_stylesheet(text, skip_comments=True, skip_whitespace=True))


def _declared(content: Any, wanted: re.Pattern[str] = _MATTERS) -> _Declared:
    declared = []
    for each in tinycss2.parse_blocks_contents(content, True, True):
        if each.type == "declaration" and wanted.match(name := each.lower_name):
            written = tinycss2.serialize(each.value).strip()
            is_cased = name.startswith(("content", "counter", "list", "symbols", "prefix", "suffix", "system"))
            declared.append((_SHORTHANDS.get(name, name), written if is_cased else written.lower(), each.important))
    return declared


def _of_attributes(element: Any) -> Iterator[tuple[str, str, bool]]:
    """How older pages state a style."""
    names = {"bgcolor": "background", "background": "background-image"}
    names |= {"font": {"color": "color", "face": "font-family"}, "body": {"text": "color"}}.get(element.tag, {})
    for name, written in element.items():
        if name in names:
            yield names[name], "#" * bool(re.fullmatch("[0-9A-Fa-f]{6}", written)) + written.lower(), False
        elif name == "type" and element.tag in ("ol", "ul", "li") and written in _LIST_TYPES:
            yield "list-style-type", _LIST_TYPES[written], False


def _holds(queries: str) -> bool:
    def holds(query: str) -> bool:
        limits = (
            (bound in ("min", "") and sign != "<", pixels(one or other) or 0)
            for bound, one, sign, other in _WIDTH.findall(query)
        )
        fits = all(limit <= SCREEN_PIXELS if is_least else limit >= SCREEN_PIXELS for is_least, limit in limits)
        return (fits and not _NOT_A_DESKTOP.search(query)) != query.strip().startswith("not ")

    return any(map(holds, queries.lower().split(",")))
