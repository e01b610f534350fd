"""A slide's shapes from back to front: where each lies, what it takes from the layout, and what is behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from datagen.corpus.readers.documents.geometry import Box
from datagen.corpus.readers.documents.office import drawing
from datagen.corpus.readers.documents.office.drawing import EMU, NO_FILL, UNKNOWN_FILL, Fill, Palette
from datagen.corpus.readers.documents.office.package import OFF, Part, attribute, child, measure, tag_of
from datagen.corpus.readers.documents.seen import Colour

TITLES, BODIES = ("title", "ctrTitle"), ("body", "obj")
_ON_THE_MASTER = {"ctrTitle": "title", "subTitle": "body", "obj": "body"}
_USUAL_TABLE = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"  # its style, which a file need not define
_EDGE = 7  # points, as wide as a box's own margin
_Scale = tuple[float, float, float, float]  # of a group: the factors and then the offsets, across and down


@dataclass(eq=False)
class Shape:
    element: Any
    role: str | None  # of a placeholder
    chain: list[Any]  # itself, and its placeholders on the layout and the master
    box: Box
    fill: Fill
    cover: Box | None
    is_hidden: bool


class Slide:
    def __init__(self, part: Part, deck: Part) -> None:
        self.part, self._deck, self._table_styles = part, deck.root, deck.first("tableStyles")
        size = child(deck.root, "sldSz")
        self.box = Box(0, 0, measure(attribute(size, "cx"), EMU, 720), measure(attribute(size, "cy"), EMU, 540))
        layout = part.first("slideLayout")
        master = layout and layout.first("slideMaster")
        self._parts = [each for each in (part, layout, master) if each]
        self._master = master and master.root
        self.layout = layout.root.get("type") if layout else None
        maps = (child(each.root, "clrMapOvr", "overrideClrMapping") for each in self._parts)
        names = next((each for each in maps if each is not None), child(self._master, "clrMap"))
        self.palette = Palette(master.first("theme") if master else None, names)
        self._animated = {each.get("spid") for each in part.root.iter("{*}spTgt")}
        self.shapes = list(self._shapes(child(part.root, "cSld", "spTree"), part))
        self._behind: list[Shape] = []
        for below, each in zip(self._parts, self._parts[1:], strict=False):
            if below.root.get("showMasterSp", "1") in OFF:
                break
            self._behind[:0] = (
                shape for shape in self._shapes(child(each.root, "cSld", "spTree"), each) if not shape.role
            )

    def text_styles(self, shape: Shape) -> list[Any]:
        """The lists of settings for each level of its text, the nearest first."""
        name = "titleStyle" if shape.role in TITLES else "bodyStyle" if shape.role in (*BODIES, "subTitle") else None
        usual = child(self._master, "txStyles", name) if name else child(self._deck, "defaultTextStyle")
        return [*(child(each, "txBody", "lstStyle") for each in shape.chain), usual]

    def table_ink(self, table: Any) -> Fill:
        """The colour of the text in a styled table's ordinary cells."""
        name = table.findtext("{*}tblPr/{*}tableStyleId")
        for style in self._table_styles.root if self._table_styles else ():
            if (
                style.get("styleId") == name
                and (stated := child(style, "wholeTbl", "tcTxStyle", "schemeClr")) is not None
            ):
                return Fill(self.palette.named(stated.get("val")))
        return Fill(self.palette.named("dk1")) if name == _USUAL_TABLE else UNKNOWN_FILL

    def covers(self, shape: Shape) -> list[Box]:
        above = self.shapes[self.shapes.index(shape) + 1 :]
        return [each.cover for each in above if each.cover and each.cover.meets(shape.box)]

    def grounds(self, shape: Shape) -> list[Colour | None]:
        """The colours that show behind its text."""
        middle = shape.box.inset(shape.box.width / 10, shape.box.height / 5)
        grounds = []
        for each in reversed(self._behind + self.shapes[: self.shapes.index(shape) + 1]):
            if each.fill.opacity and not each.is_hidden and each.box.meets(middle):
                grounds.append(each.fill.colour)
                if each.fill.is_opaque and each.box.holds(middle):
                    return grounds
        for part in self._parts:
            if (stated := child(part.root, "cSld", "bg")) is not None:
                themed = child(stated, "bgRef")
                plain = self.palette.paint(themed) if attribute(themed, "idx") == "1001" else UNKNOWN_FILL
                return [*grounds, (self.palette.fill(child(stated, "bgPr")) or plain).colour]
        return [*grounds, self.palette.named("bg1")]

    def _shapes(
        self, group: Any, part: Part, scale: _Scale = (1, 1, 0, 0), is_hidden: bool = False, moves: bool = False
    ) -> Iterator[Shape]:
        for each in group.iterchildren("{*}sp", "{*}grpSp", "{*}pic", "{*}cxnSp", "{*}graphicFrame"):
            names = child(next(iter(each), None), "cNvPr")
            is_off = is_hidden or attribute(names, "hidden") not in OFF
            is_moving = moves or attribute(names, "id") in self._animated  # so what it covers is seen before or after
            if tag_of(each) == "grpSp":
                yield from self._shapes(each, part, _within(child(each, "grpSpPr", "xfrm"), scale), is_off, is_moving)
                continue
            role, chain = _role(each), [each, *(self._inherited(each) if part is self.part else ())]
            places = (child(one, *path) for one in chain for path in (("spPr", "xfrm"), ("xfrm",)))
            box = next((_box(place, scale) for place in places if place is not None), Box(0, 0, 0, 0))
            fill = next(filter(None, map(self.palette.fill_of, chain)), NO_FILL)
            if tag_of(each) in ("pic", "graphicFrame"):
                fill = drawing.fill_of_picture(each, part)
            is_unfilled = (
                role and not "".join(each.itertext()).strip() and tag_of(each) == "sp"
            )  # shown only to its editor
            cover = None if is_off or is_moving or is_unfilled else drawing.covering(each, box, fill)
            is_outside = bool(box.width) and not box.meets(self.box.inset(_EDGE, _EDGE))
            yield Shape(each, role, chain, box, fill, cover, is_off or is_outside)

    def _inherited(self, shape: Any) -> Iterator[Any]:
        if (role := _role(shape)) is None:
            return
        index = _placeholder(shape).get("idx", "0")
        for part in self._parts[1:]:
            others = [each for each in part.root.iter("{*}sp") if _role(each)]
            same = [
                each for each in others if _placeholder(each).get("idx", "0") == index and part.root is not self._master
            ]
            same += [each for each in others if _role(each) in (role, _ON_THE_MASTER.get(role))]
            yield from same[:1]


def _placeholder(shape: Any) -> Any:
    return child(next(iter(shape), None), "nvPr", "ph")


def _role(shape: Any) -> str | None:
    return None if (found := _placeholder(shape)) is None else str(found.get("type", "obj"))


def _numbers(place: Any, corner: str, extent: str) -> list[float]:
    names = ((corner, "x"), (corner, "y"), (extent, "cx"), (extent, "cy"))
    return [measure(attribute(child(place, tag), name), EMU) for tag, name in names]


def _box(place: Any, scale: _Scale) -> Box:
    left, top, width, height = _numbers(place, "off", "ext")
    left, top, width, height = (
        left * scale[0] + scale[2],
        top * scale[1] + scale[3],
        width * scale[0],
        height * scale[1],
    )
    box = Box(left, top, left + width, top + height)
    is_upright = 45 < measure(attribute(place, "rot"), 60_000) % 180 < 135
    return box.inset((width - height) / 2, (height - width) / 2) if is_upright else box


def _within(place: Any, scale: _Scale) -> _Scale:
    left, top, width, height = _numbers(place, "chOff", "chExt")
    if not width or not height:
        return scale
    box = _box(place, scale)
    across, down = box.width / width, box.height / height
    return across, down, box.left - left * across, box.top - top * down
