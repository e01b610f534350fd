"""The colours and outlines of Office's shapes, and SmartArt."""

import colorsys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from datagen.corpus.readers.documents import seen
from datagen.corpus.readers.documents.geometry import Box
from datagen.corpus.readers.documents.office.package import Part, all_text, child, measure, tag_of
from datagen.corpus.readers.documents.seen import Colour

EMU = 12_700  # to a point
_WHOLE = 100_000
_USUAL_MAP = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_NAMED = {"black": seen.BLACK, "white": seen.WHITE, "window": seen.WHITE, "windowText": seen.BLACK}
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_OPAQUE, _STROKE_POINTS, _LEEWAY_POINTS = 0.9, 2, 8


class Fill(NamedTuple):
    colour: Colour | None = None
    opacity: float = 1

    @property
    def is_opaque(self) -> bool:
        return self.opacity >= _OPAQUE


NO_FILL, UNKNOWN_FILL = Fill(None, 0), Fill(None, 0.5)


class Palette:
    def __init__(self, theme: Part | None, names: Any = None) -> None:
        scheme = child(theme.root, "themeElements", "clrScheme") if theme else None
        self._colours = {"lt1": seen.WHITE, "dk1": seen.BLACK} | {
            tag_of(each): seen.colour(each[0].get("lastClr") or each[0].get("val")) or _NAMED.get(each[0].get("val"))
            for each in (() if scheme is None else scheme)
            if len(each)
        }
        self._names = _USUAL_MAP | dict({} if names is None else names.attrib)

    def named(self, name: str) -> Colour | None:
        return self._colours.get(self._names.get(name, name))

    def fill(self, settings: Any) -> Fill | None:
        """None if these settings leave it to others."""
        for each in () if settings is None else settings:
            if (tag := tag_of(each)) == "grpFill":
                group = settings.getparent().getparent()
                return self.fill(child(group, "grpSpPr")) or NO_FILL
            if tag in _FILLS:
                return NO_FILL if tag == "noFill" else self.paint(each) if tag == "solidFill" else UNKNOWN_FILL
        return None

    def fill_of(self, shape: Any) -> Fill | None:
        styled = child(shape, "style", "fillRef")
        usual = None if styled is None or styled.get("idx") == "0" else self.paint(styled)
        return self.fill(child(shape, "spPr")) or usual

    def paint(self, holder: Any) -> Fill:
        """Of an element whose child is a colour."""
        if holder is None or not len(holder):
            return UNKNOWN_FILL
        name = holder[0].get("lastClr") or holder[0].get("val", "")
        colour, opacity = seen.colour(name) or _NAMED.get(name) or self.named(name), 1.0
        for change in holder[0]:
            tag, amount = tag_of(change), measure(change.get("val"), _WHOLE)
            if tag == "alpha":
                opacity = amount
            elif colour and tag in ("lumMod", "lumOff"):
                hue, light, saturation = colorsys.rgb_to_hls(*colour)
                light = light * amount if tag == "lumMod" else light + amount
                colour = colorsys.hls_to_rgb(hue, min(max(light, 0), 1), saturation)
            else:
                colour = None
        return Fill(colour, opacity)


def fill_of_picture(shape: Any, part: Part) -> Fill:
    """It is opaque if its file is of a form that has no clear parts."""
    link = child(shape, "blipFill", "blip")
    if (image := part.linked(link, "embed")) is None or any(tag_of(each) != "extLst" for each in link):
        return UNKNOWN_FILL
    start = image.beginning(4096)
    is_plain_png = start.startswith(b"\x89PNG") and start[25:26] in (b"\0", b"\2", b"\3") and b"tRNS" not in start
    return Fill() if start.startswith(b"\xff\xd8") or is_plain_png else UNKNOWN_FILL


def covering(shape: Any, box: Box, fill: Fill) -> Box | None:
    """The part of its box in which a shape hides what is behind it. That of a level line has no height."""
    settings = child(shape, "spPr")
    outline, turn = child(settings, "prstGeom"), child(settings, "xfrm")
    name = "" if outline is None else outline.get("prst", "")
    if turn is not None and measure(turn.get("rot"), 60_000) % 90:
        return None
    if name in ("line", "straightConnector1"):
        ends = (child(settings, "ln", each) for each in ("headEnd", "tailEnd"))
        is_an_arrow = any(each is not None and each.get("type", "none") != "none" for each in ends)
        return box._replace(bottom=box.top) if box.height < _STROKE_POINTS and not is_an_arrow else None
    if not fill.is_opaque or not box.height:
        return None
    if all_text(shape).strip():  # authors set such a box just below other text, whose height is only estimated
        box = box._replace(top=box.top + min(box.height / 3, _LEEWAY_POINTS))
    if name == "ellipse":
        return box.inset(box.width * 0.15, box.height * 0.15)
    is_square = name.lower().endswith(("rect", "process")) or (not name and child(settings, "custGeom") is None)
    return box if is_square else None


def smart_art(frame: Any, part: Part, read: Callable[[Any], str]) -> Iterator[tuple[int, str]]:
    """The depth and text of each point, by the connections. The points are stored in any order."""
    if (data := part.linked(next(frame.iter("{*}relIds"), None), "dm")) is None:
        return
    points = {each.get("modelId"): each for each in data.root.iter("{*}pt")}
    links = [each for each in data.root.iter("{*}cxn") if each.get("type", "parOf") == "parOf"]
    below: dict[str, list[str]] = {}
    for link in sorted(links, key=lambda each: measure(each.get("srcOrd"))):
        below.setdefault(link.get("srcId"), []).append(link.get("destId"))
    tops = [name for name, each in points.items() if each.get("type") == "doc"] if links else []
    waiting = [(int(not tops), name) for name in reversed(tops or list(points))]
    while waiting:
        depth, name = waiting.pop()
        if (point := points.pop(name, None)) is not None:
            yield from ((max(depth, 1), text) for each in point.iter("{*}p") if (text := read(each)))
            waiting += [(depth + 1, each) for each in reversed(below.get(name, []))]
