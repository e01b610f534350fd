"""What a site puts around every page's content."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from datagen.corpus.readers.documents.seen import APART, PICTURE
from datagen.tally import size

_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
# A whole class or id: card-header and accordion-header hold content.
_NAMED = re.compile(
    r"(?:(?:site|global|page|common|main|side|left|right|top|sub|local|tmp|[lg])[-_]?)?"
    r"(?:head(?:er)?|foot(?:er)?|menu|navi?(?:gation|bar|header|footer)?|(?:sphinx)?side(?:bar)?)"
    r"(?:[-_]?(?:area|wrap|wrapper|container))?"
    r"|.*(?:breadcrumb|pankuzu|topic_?-?path|page_?-?top).*"
    r"|toc|skip(?:[-_]?link)?|pagination|pager",
    re.IGNORECASE,
)
# A notice has these names, but so has a section on the same subject.
_NOTICE = re.compile("copyright|cookie-?_?(?:banner|consent|notice)", re.IGNORECASE)
_WORDS_OF_A_NOTICE = re.compile("cookie|クッキー|©|copyright|無断", re.IGNORECASE)
_IS_A_MARK = re.compile(r"[¶#§🔗↩]|\[[\d⁰¹²³⁴-⁹]{1,3}\]")  # a link to a heading itself, or to a footnote
_GROUPS = {"ul", "ol", "dl", "div", "p", "table", "td", "section", "aside", "center"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_MOSTLY, _LARGELY, _MANY_LINKS = 0.75, 0.4, 10


def around_the_content(body: Any) -> Iterator[Any]:
    """The outermost elements that are no content."""
    text: dict[Any, int] = {}
    linked: dict[Any, int] = {}
    for element in reversed(list(body.iter())):  # children first
        text[element] = _size(element.text) + sum(text[each] + _size(each.tail) for each in element)
        is_link = element.tag == "a" and element.get("href") is not None
        inside = 0 if element.tag in _HEADINGS else sum(linked[each] for each in element)
        linked[element] = text[element] if is_link and not any(each.tag in _HEADINGS for each in element) else inside
    prose = text[body] - linked[body]
    mains = [each for each in body.xpath(".//main | .//*[@role='main']") if text[each] > linked[each]]
    above = {ancestor for each in mains for ancestor in each.iterancestors()} - set(mains)

    def walk(parent: Any, is_within: bool) -> Iterator[Any]:
        for element in parent:
            # Some sites wrap the whole page in an element with a sidebar's name.
            is_most = text[element] - linked[element] > prose / 2
            is_main = element in mains or element.tag in ("article", "section")
            if element in above or element in mains:
                yield from walk(element, is_main)
            elif element.tag == "nav" or element.get("role") in _ROLES:
                yield element
            elif (parent in above and not is_within) or (not is_most and _is_named(element, is_within)):
                yield from _but_the_title(element)
            elif element.tag in _GROUPS and not is_most and _is_a_menu(element, linked[element] / (text[element] or 1)):
                yield element
            elif not (element.tag == "table" and element.find(".//th") is not None):
                yield from walk(element, is_within or is_main)

    yield from (
        each for each in body.iter("a") if _IS_A_MARK.fullmatch(_plain(each)) and each.get("href", "")[:1] == "#"
    )
    yield from walk(body, False)


def _size(text: str | None) -> int:
    return size(text.replace(APART, "").replace(PICTURE, "")) if text else 0


def _plain(element: Any) -> str:
    return str(element.text_content()).replace(APART, "").strip()


def _is_named(element: Any, is_within: bool) -> bool:
    names = [element.get("id", ""), *element.get("class", "").split(), element.tag.replace("aside", "side")]
    if not any(map(_is_telling, names)):
        return False
    if is_within or element.tag in _HEADINGS or element.tag in ("tr", "td", "th", "dt"):
        names = [name for name in names if not re.search("head|foot|side|menu", name, re.IGNORECASE)]
    if any(map(_NOTICE.search, names)):
        return _is_a_notice(element, is_within)
    if element.tag == "section" and element.find(".//a") is None and "。" in element.text_content():
        return False
    return element.tag != "head" and any(map(_is_telling, names))


@functools.lru_cache(1024)
def _is_telling(name: str) -> bool:
    return bool(_NOTICE.search(name) or (len(name) < 100 and _NAMED.fullmatch(name)))


def _is_a_notice(element: Any, is_within: bool) -> bool:
    if element.find(".//button") is not None:
        return True
    if next(element.iter(*_HEADINGS), None) is not None or element.tag in ("a", "span", "li", "td", "dt", "dd"):
        return False
    text = element.text_content()
    return "。" not in text or (not is_within and bool(_WORDS_OF_A_NOTICE.search(text)))


def _but_the_title(element: Any) -> Iterator[Any]:
    """A banner may hold the page's only h1."""
    titles = element.getroottree().findall(".//h1") if next(element.iter("h1"), None) is not None else []
    if len(titles) != 1 or not titles[0].xpath(".//text()[normalize-space()][not(ancestor::a)]"):  # or the site's logo
        yield element
        return
    path = [titles[0], *titles[0].iterancestors()]
    yield from (each for parent in path[1 : path.index(element) + 1] for each in parent if each not in path)


def _is_a_menu(element: Any, linked_share: float) -> bool:
    """Links that a sentence introduces are its list, such as the forms to hand in."""
    if linked_share < _LARGELY or element.find(".//th") is not None:
        return False
    if linked_share < _MOSTLY:  # links, each with a caption
        return len(element.findall(".//a")) >= _MANY_LINKS and element.text_content().count("。") <= 1
    before = element.getprevious()
    is_led_in = before is not None and before.tag == "p" and _plain(before).endswith(("。", "：", ":"))
    if element.tag in ("ul", "ol") and is_led_in:
        return False
    return element.tag != "p" or not _plain(element).endswith("。")
