"""Boxes that a page places over its own text."""

from typing import Any

from datagen.corpus.readers.documents import seen
from datagen.corpus.readers.documents.geometry import Box, Frame
from datagen.corpus.readers.documents.web import css
from datagen.corpus.readers.documents.web.css import Style, pixels

_SIZE, _PITCH, _SMALLEST, _ENDLESS = 16, 24, 12, 1e6  # in pixels


def mark(element: Any, styles: dict[str | None, Style], within: list[tuple[Any, Style]]) -> None:
    """Marks its text where an empty, opaque box lies on it. `within` has its children with their styles."""
    layers = [(element, styles.get("before", {})), *within, (element, styles.get("after", {}))]
    for number, (own, style) in enumerate(layers):
        if style.get("position") != "absolute" or (box := _box(style, is_generated=own is element)) is None:
            continue
        if own is not element and own.text_content().replace(seen.APART, "").strip():
            continue
        frame = Frame(0, 0, _length(styles[None], "width") or css.SCREEN_PIXELS, _SIZE, _PITCH)
        flowing = [(element, "text")]
        for at, (each, other) in enumerate(within, 1):
            if other.get("position", "static") == "static":
                flowing += _texts(each)
            elif at < number and "z-index" not in other:
                _mark(_texts(each), frame._replace(left=_length(other, "left"), top=_length(other, "top")), box)
            flowing.append((each, "tail"))
        _mark(flowing, frame, box)


def _box(style: Style, is_generated: bool) -> Box | None:
    colour, opacity = css.paint(style.get("background", "none"))
    if not colour or opacity * (pixels(style.get("opacity", "1")) or 0) < 0.9 or style.get("z-index", "")[:1] == "-":
        return None
    if is_generated and ("content" not in style or "transform" in style or not seen.is_dark(colour)):  # a decoration
        return None

    def extent(size: str, end: str) -> float:
        is_whole = style[size] == "100%" if size in style else pixels(style.get(end) or style.get("inset")) == 0
        return _ENDLESS if is_whole else _length(style, size)

    left, top, width, height = (
        _length(style, "left"),
        _length(style, "top"),
        extent("width", "right"),
        extent("height", "bottom"),
    )
    is_from_the_end = ("right" in style and "left" not in style) or ("bottom" in style and "top" not in style)
    return None if is_from_the_end or min(width / 3, height) < _SMALLEST else Box(left, top, left + width, top + height)


def _length(style: Style, name: str) -> float:
    return 0 if "%" in style.get(name, "") else pixels(style.get(name)) or 0


def _texts(element: Any) -> list[tuple[Any, str]]:
    return [(element, "text"), *(place for each in element for place in (*_texts(each), (each, "tail")))]


def _mark(places: list[tuple[Any, str]], frame: Frame, box: Box) -> None:
    """The texts follow each other in the frame."""
    before = ""
    for element, name in places:
        before += "\n" * (name == "tail" and element.tag in ("br", "p", "div", "li") and bool(before))
        if (text := getattr(element, name) or "").strip():
            marked = frame.marked(before + text.strip(), [box])
            setattr(element, name, text.replace(text.strip(), marked[len(frame.marked(before, [box])) :]))
            before += text.strip()
