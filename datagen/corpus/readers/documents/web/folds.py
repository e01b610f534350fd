"""Which hidden parts of a page a reader can open, such as a FAQ's answers, its tabs and its dialogs."""

import re
from typing import Any

_POINTERS = ("aria-controls", "popovertarget", "commandfor", "for", "href")
_WORD = re.compile(r"[\w-]+")
_FOLDED = re.compile(
    r"accordion|collaps|toggle|answer|faq|(?<![a-z])(?:acc?|tabs?)(?![a-z])|tab_?-?(?:pane|content)", re.IGNORECASE
)
_INLINE = ("span", "a", "b", "i", "em", "strong", "font", "small", "td", "th", "input", "img")


class Folds:
    def __init__(self, page: Any) -> None:
        self._pointed: set[str] = set()
        for element in page.iter():
            for name, written in element.items():
                is_a_pointer = name in _POINTERS and (name != "href" or written.startswith(("#", "javascript:")))
                if is_a_pointer or (name.startswith(("onclick", "data-")) and len(written) < 300):
                    self._pointed.update(_WORD.findall(written))
        self._scripts = " ".join(each.text or "" for each in page.iter("script"))

    def opens(self, element: Any) -> bool:
        if (
            element.get("hidden") == "until-found"
            or element.get("role") == "tabpanel"
            or element.get("id") in self._pointed
        ):
            return True
        if element.tag == "dialog":
            return ".show" in self._scripts and (element.get("id") or "dialog") in self._scripts
        if element.tag in _INLINE:
            return False
        if element.tag == "dd" or _FOLDED.search(f"{element.get('class', '')} {element.get('id', '')}"):
            return True
        if (before := element.getprevious()) is None:
            return False
        is_a_switch = before.tag in ("button", "label") or any(
            before.get(each) for each in ("onclick", "aria-expanded")
        )
        return is_a_switch or before.text_content().strip().endswith(("か。", "?", "？"))
