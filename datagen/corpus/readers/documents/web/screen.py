"""Changes a page so that its text is what the screen shows, by its styles."""

import functools
import re
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import cssselect2

from datagen.corpus.readers.documents import equations, seen, symbols
from datagen.corpus.readers.documents.seen import APART, UNKNOWN, Colour
from datagen.corpus.readers.documents.web import covers, css, grid
from datagen.corpus.readers.documents.web.counters import Counters
from datagen.corpus.readers.documents.web.css import Sheet, Style, pixels
from datagen.corpus.readers.documents.web.folds import Folds
from datagen.tally import Tally

LABEL = "data-anaume-label"  # the attribute in which an item gets its number
_NO_TEXT = ("head", "title", "script", "style", "template", "noscript", "svg", "iframe", "object", "datalist", "rp")
_NEVER_RAISED = ("td", "th", "tr", "table", "div", "p", "li", "dt", "dd")
_FORMULAS = {"katex", "MathJax", "mwe-math-element"}  # drawn in pieces, beside a hidden copy in MathML
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,\s*([^()]*))?\)")
_NOTE_MARK = re.compile(r"\s*[※*＊注]\s?\d{1,2}\s*")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[\s,]*){4}\)|inset\((?:50|100)%\)")
_SQUASHED = re.compile(r"scale[xy]?\(0(?:\s*,\s*0)?\)")
_BLUR, _LEAST_BLUR = re.compile(r"blur\(\s*([^\s)]+)"), 3  # pixels
_EASES_IN = re.compile(r"opacity|transform|all|^[\d.]")
_ICON = re.compile("PDF|Excel|Word|アイコン|ウィンドウ|別窓|リンク|icon|new|矢印", re.IGNORECASE)
_FAR, _SMALLEST_PIXELS, _LONGEST_ALT, _A_WHILE = -999, 2.5, 30, 500


class _Look(NamedTuple):
    """What an element hands down to those within it."""

    ink: Colour | None
    ground: Colour | None
    is_clear: bool = False  # its ink
    is_invisible: bool = False
    is_tiny: bool = False
    is_struck: bool = False
    is_blurred: bool = False
    has_an_edge: bool = False
    rise: int = 0
    font: str = ""
    list_style: str = "disc"
    variables: Style = {}  # noqa: RUF012

    @property
    def reason(self) -> str | None:
        if self.is_invisible or self.is_tiny or (self.is_clear and not self.has_an_edge):
            return seen.HIDDEN
        if self.is_blurred:
            return seen.UNDER_A_COVER
        blended = None if self.has_an_edge else _why_blended(self.ink, self.ground)
        return blended or (seen.STRUCK if self.is_struck else None)


@functools.lru_cache(1024)
def _why_blended(ink: Colour | None, ground: Colour | None) -> str | None:
    return seen.why_blended(ink, [ground])


class Screen:
    def __init__(self, page: Any, tally: Tally) -> None:
        """`page` has the styles, and what opens a folded part."""
        self._sheet, self._folds, self._tally = Sheet(page), Folds(page), tally

    def show(self, page: Any) -> Iterator[None]:
        self._counters, self._visited = Counters(self._sheet.counter_styles), 0
        self._gone: list[tuple[Any, bool]] = []  # and whether it keeps its place. A selector may still count them
        self._collapsed: set[Any] = set()
        paper = seen.WHITE if self._sheet.is_whole else None
        yield from self._visit(
            cssselect2.ElementWrapper.from_html_root(page), _Look(paper and seen.BLACK, paper), False
        )
        for element, keeps_its_place in self._gone:
            _put(element, "")
            if not keeps_its_place:
                element.drop_tree()
        # Only now, since a cell that is gone takes no column.
        for table in list(page.iter("table")) if self._collapsed else ():
            for cell in list(grid.narrow(table, self._collapsed)):
                seen.withhold(self._tally, seen.HIDDEN, _text_of(cell))
                cell.drop_tree()

    def _visit(self, wrapper: Any, outer: _Look, is_boxed: bool) -> Generator[None, None, Style]:
        """Returns the element's own style."""
        element = wrapper.etree_element
        self._visited += 1
        if not self._visited % _A_WHILE:
            yield None
        if element.tag in _NO_TEXT:
            is_a_formula = element.get("type", "").startswith("math/") and "MathJax" not in element.get("id", "")
            _put(element, UNKNOWN * is_a_formula)
            return {}
        styles = self._sheet.styles(wrapper)
        style = styles[None]
        look = _look(style, outer)
        look = look._replace(rise=0) if element.tag in _NEVER_RAISED and look.rise else look
        is_a_page = element.tag in ("html", "body")  # some are hidden until they have loaded
        if (is_gone := _is_gone(style)) or (look.is_invisible and not outer.is_invisible):
            if is_a_page or self._folds.opens(element):
                look = look._replace(is_invisible=outer.is_invisible)
            elif is_gone:
                seen.withhold(self._tally, seen.HIDDEN, _text_of(element))
                is_a_slot = element.tag in ("td", "th") and style.get("display") != "none"
                self._gone.append((element, is_a_slot))
                return {}
        if element.tag == "rt" or _is_a_line_number(element, style):
            seen.withhold(self._tally, "ruby" if element.tag == "rt" else "page_number", element.text_content())
            self._gone.append((element, False))
            return {}
        if (text := _in_place_of(element)) is not None:
            _put(element, self._shown(text, look))
            return {}
        if style.get("position") == "relative" and any(each.tag == "img" for each in element):
            look = look._replace(ground=None)
        self._counters.count(element, style, element.getparent())
        if element.tag == "li":
            label = self._generated(element, styles.get("marker"), look) or self._counters.marker(look.list_style)
            element.set(LABEL, label.strip() if style.get("display", "list-item") == "list-item" else "")
        element.text = self._generated(element, styles.get("before"), look) + self._shown(element.text, look)
        within, has_boxes = [], style.get("display", "").endswith(("flex", "grid", "flexbox"))
        for each in wrapper.iter_children() if len(element) else ():
            own = yield from self._visit(each, look, has_boxes)
            each.etree_element.tail = self._shown(each.etree_element.tail, look)
            within.append((each.etree_element, own))
        _append(element, self._generated(element, styles.get("after"), look))
        self._counters.close(element)
        if style.get("visibility") == "collapse":
            self._collapsed.add(element)
        if within or len(styles) > 1:
            covers.mark(element, styles, within)
        if _is_a_fraction(element, within):
            _put(element, equations.fraction(*(each.text_content().replace(APART, "") for each in element)))
        elif is_boxed or _stands_apart(element, style):
            element.text = APART + element.text
            _append(element, APART)
        return style

    def _shown(self, text: str | None, look: _Look) -> str:
        if not text or text.isspace():
            return text or ""
        return seen.shown(symbols.in_font(text, look.font), look.reason, look.rise, self._tally)

    def _generated(self, element: Any, style: Style | None, look: _Look) -> str:
        """The words and numbers that a style adds. Its bullets and icons are none."""
        if not style or style.get("content", "none") in ("none", "normal") or _is_gone(style):
            return ""
        self._counters.count(element, style, element)
        text = re.sub("[\x00-\x1f\ufffe\uffff]", " ", self._counters.content(style["content"], element))
        if not re.search(r"[\w%％※¥￥\ufffd]", text) or re.search("icon|awesome|symbols", style.get("font-family", "")):
            return ""
        return APART + self._shown(text, _look(style, look)) + (" " if "counter" in style["content"] else APART)


def _put(element: Any, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text


def _look(style: Style, outer: _Look) -> _Look:
    if not style:
        return outer
    look = outer
    if variables := {name: each for name, each in style.items() if name.startswith("--")}:
        look = look._replace(variables=outer.variables | variables)

    def painted(name: str) -> tuple[Colour | None, float]:
        written = _VARIABLE.sub(lambda each: look.variables.get(each[1], each[2] or ""), style[name])
        return (look.ink, 1) if written == "currentcolor" else css.paint(written)

    if style.get("color", "inherit") not in ("inherit", "unset", "initial"):
        ink, opacity = painted("color")
        look = look._replace(ink=ink, is_clear=opacity < 0.05)
    if style.get("position") in ("absolute", "fixed") and not style.get("left", "").startswith("-"):
        look = look._replace(ground=None)  # it may lie on a picture
    if "background" in style and (ground := painted("background"))[1]:
        look = look._replace(ground=ground[0] if ground[1] > 0.9 else None)
    if style.get("background-image", "none") != "none":
        look = look._replace(ground=None)
    if any(style.get(each, "none") != "none" for each in ("text-shadow", "-webkit-text-stroke", "background-clip")):
        look = look._replace(has_an_edge=True)
    if written := style.get("font-size") or re.split(r"[/\s]", style.get("font", ""))[0]:
        size, is_relative = pixels(written), bool(re.fullmatch(r"[\d.]+(?:em|%)|inherit", written))
        look = look._replace(is_tiny=(size is not None and size < _SMALLEST_PIXELS) or (is_relative and outer.is_tiny))
    return look._replace(
        is_invisible=style["visibility"] in ("hidden", "collapse") if "visibility" in style else outer.is_invisible,
        is_struck=outer.is_struck or "line-through" in style.get("text-decoration", ""),
        is_blurred=outer.is_blurred or _is_blurred(style, look.is_clear),
        rise=_rise(style) or outer.rise,
        font=style.get("font-family", outer.font).partition(",")[0].strip("\"' "),
        list_style=style.get("list-style-type", "inherit").replace("inherit", outer.list_style),
    )


def _is_blurred(style: Style, is_clear: bool) -> bool:
    """By a filter, or as clear text of which only a soft shadow shows."""
    lengths = [each for each in map(pixels, style.get("text-shadow", "").split()) if each is not None]
    radii = [*map(pixels, _BLUR.findall(style.get("filter", ""))), *(lengths[2:3] if is_clear else ())]
    return "animation" not in style and any((each or 0) >= _LEAST_BLUR for each in radii)


def _rise(style: Style) -> int:
    """Sites also move whole labels by a little, but those keep their size."""
    align = style.get("vertical-align", "")
    if align in ("super", "sub"):
        return 1 if align == "super" else -1
    is_small = "small" in style.get("font-size", "") or (pixels(style.get("font-size")) or 16) < 13
    if not is_small or style.get("display", "inline") not in ("inline", "inline-block"):
        return 0
    moved = (pixels(style.get("bottom")) or -(pixels(style.get("top")) or 0)) * (style.get("position") == "relative")
    moved += pixels(align) or 4 * (align in ("top", "text-top") and "font-size" in style)
    return (moved >= 3) - (moved <= -3)


def _is_gone(style: Style) -> bool:
    if not style:
        return False
    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return True
    fades_in = any(
        name.startswith("animation") or (name.startswith("transition") and _EASES_IN.search(each))
        for name, each in style.items()
    )
    if not fades_in and (pixels(style.get("opacity")) == 0 or _SQUASHED.search(style.get("transform", ""))):
        return True
    is_placed = style.get("position", "static") != "static"
    offsets = ["text-indent", "margin-left", "margin-top", *(["left", "top", "right"] if is_placed else [])]
    if any((pixels(style.get(name)) or 0) <= _FAR for name in offsets):
        return True
    sizes = (pixels(style.get(name)) for name in ("width", "height", "max-width", "max-height"))
    is_cut = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
    return (is_cut and any(each is not None and each <= 1 for each in sizes)) or any(
        _CLIPPED.match(style.get(name, "")) for name in ("clip", "clip-path")
    )


def _is_a_line_number(element: Any, style: Style) -> bool:
    if element.tag != "span" or len(element) or not (element.text or "").strip().isdecimal():
        return False
    is_outside = style.get("position") == "absolute" and style.get("left", "").startswith("-")
    return is_outside or bool(re.search("line[-_]?n(?:o|um)", element.get("class", ""), re.IGNORECASE))


def _in_place_of(element: Any) -> str | None:
    """The text of what is not made of text: an equation, a picture or a control."""
    tag = element.tag
    if tag in ("math", "m:math", "mml:math"):
        return APART + equations.of_mathml(element) + APART
    if tag == "mjx-container" or _FORMULAS.intersection(element.get("class", "").split()):
        return next(map(_in_place_of, element.iter("math")), UNKNOWN)
    if tag == "img":
        alt = re.sub("[\x00-\x20]+", " ", element.get("alt", "-" * 99)).strip()
        holder = element.getparent()
        is_the_text = holder.tag in ("td", "th", "h2", "h3", "h4") and not holder.text_content().strip()
        if is_the_text and len(alt) <= _LONGEST_ALT:
            return alt
        return "" if not alt or _ICON.search(alt) else seen.picture(alt)
    if tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1] * bool(
            (element.tail or "").strip()
        )
        return "、".join(each.text_content().strip() for each in chosen)
    if tag == "input":
        kind = element.get("type", "text").lower()
        if kind in ("checkbox", "radio"):
            return "☐" if element.get("checked") is None else "☑"
        return re.sub("[\x00-\x1f]", " ", element.get("value", "")) if kind in ("text", "number", "date") else ""
    return str(element.text_content()) if tag == "textarea" else None


def _stands_apart(element: Any, style: Style) -> bool:
    if style.get("display", "inline") != "inline" or (not len(element) and _NOTE_MARK.fullmatch(element.text)):
        return True
    return bool(style) and any(
        name.startswith(("margin", "padding")) and re.search("[1-9]", each) for name, each in style.items()
    )


def _is_a_fraction(element: Any, within: list[tuple[Any, Style]]) -> bool:
    """Two boxes within a line, one above the other, with a rule between."""
    if len(within) != 2 or element.tag != "span" or (element.text + "".join(each.tail for each in element)).strip():
        return False
    has_a_rule = "border-bottom" in within[0][1] or "border-top" in within[1][1]
    return has_a_rule or bool(re.search("frac|bunsu", element.get("class", "")))


def _append(element: Any, text: str) -> None:
    if len(element):
        element[-1].tail += text
    else:
        element.text += text


def _text_of(element: Any) -> str:
    return "".join(element.xpath(".//text()[not(ancestor::script or ancestor::style)]"))
