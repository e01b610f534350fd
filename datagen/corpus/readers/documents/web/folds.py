"""Which hidden parts of a page a reader can open, such as a FAQ's answers, its tabs and its dialogs."""

import re
from typing import Any

_POINTERS = ("aria-controls", "popovertarget", "commandfor", "for", "href")
_WORD = re.compile(r"[\w-]+")
_FOLDED = re.compile(
    r"accordion|collaps|toggle|answer|faq|(?<![a-z])(?:acc?|tabs?)(?![a-z])|tab_?-?(?:pane|content)", re.IGNORECASE
)
# What a script shows once it is scrolled to.
_SCROLLED_IN = ("data-aos", "data-sal")
_FADES_IN = re.compile(r"fade[-_]?(?:in|up)|inview|(?<!\S)wow(?!\S)", re.IGNORECASE)
_INLINE = ("span", "a", "b", "i", "em", "strong", "font", "small", "td", "th", "img")


class Folds:
    def __init__(self, page: Any) -> None:
        self._pointed: set[str] = set()
        for element in page.iter():
            for name, written in element.items():
                is_a_pointer = name in _POINTERS and (name != "href" or written.startswith(("#", "javascript:")))
                if is_a_pointer or (name.startswith(("onclick", "data-")) and len(written) < 300):
                    self._pointed.update(_WORD.findall(written))
        self._has_a_script = next(page.iter("script"), None) is not None
        self._scripts = " ".join(each.text or "" for each in page.iter("script"))

    def opens(self, element: Any) -> bool:
        if element.tag == "input":  # the unseen switch of a fold
            return False
        if (
            any(name in _SCROLLED_IN for name in element.keys())  # noqa: SIM118
            or _FADES_IN.search(element.get("class", ""))
            or element.get("hidden") == "until-found"
            or element.get("role") == "tabpanel"
            or element.get("id") in self._pointed
        ):
            return True
        if element.tag == "dialog":
            return ".show" in self._scripts and (element.get("id") or "dialog") in self._scripts
        if element.tag in _INLINE:
            return False
        if _FOLDED.search(f"{element.get('class', '')} {element.get('id', '')}"):
            return True
        if (before := element.getprevious()) is None:
            return False
        if before.tag in ("dt", "label") or before.get("onclick") or before.get("aria-expanded"):
            return True
        if before.text_content().strip().endswith(("か。", "?", "？")):
            return self._has_a_script or before.tag != "p"  # a FAQ may have been saved without its script
        return before.tag == "button" and self._has_a_script
