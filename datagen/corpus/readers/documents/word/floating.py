"""Shapes that float over the page, and the paragraphs that they lie on.

Word stores no layout, so the place of each line is estimated from the sizes of the page and the text.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from datagen.corpus.readers.documents import seen
from datagen.corpus.readers.documents.geometry import Box, Frame
from datagen.corpus.readers.documents.office import drawing
from datagen.corpus.readers.documents.office.drawing import EMU, NO_FILL, UNKNOWN_FILL, Fill, Palette
from datagen.corpus.readers.documents.office.package import OFF, Part, attribute, child, measure, tag_of, value
from datagen.corpus.readers.documents.seen import Colour
from datagen.corpus.readers.documents.word.styles import Styles

_VML = "{urn:schemas-microsoft-com:vml}"
_OLD_SHAPES = [_VML + each for each in ("rect", "roundrect", "shape", "oval")]
_SHARES = {"center": 0.5, "right": 1.0, "end": 1.0, "bottom": 1.0}
_TWIPS, _LINE = 20, 1.3  # to a point; a line's height, in sizes of its font


class Shape(NamedTuple):
    element: Any
    box: Box
    layer: float  # below 0 it is behind the text
    fill: Fill
    cover: Box | None
    is_over_text: bool  # which does not flow around it


class Floating:
    def __init__(self, part: Part, styles: Styles) -> None:
        self._styles, self.palette = styles, Palette(part.first("theme"))
        body = child(part.root, "body")
        section = child(body, "sectPr")

        def length(tag: str, name: str, default: float) -> float:
            return measure(attribute(child(section, tag), name), _TWIPS, default)

        page = self._page = Box(0, 0, length("pgSz", "w", 595), length("pgSz", "h", 842))
        left, top, right, bottom = (abs(length("pgMar", each, 72)) for each in ("left", "top", "right", "bottom"))
        self._margins = Box(left, top, page.right - right, page.bottom - bottom)
        has_grid = attribute(child(section, "docGrid"), "type") not in (None, "default")
        self._grid = length("docGrid", "linePitch", 0) * has_grid
        self._paper: Colour | None = seen.colour(attribute(child(part.root, "background"), "color")) or seen.WHITE
        behind = (each for header in part.related("header") for each in header.root.iter("{*}extent"))
        if any(measure(each.get("cy"), EMU) > page.height / 3 for each in behind):
            self._paper = None
        self._shapes: list[Shape] = []  # of the page that is being laid out
        self._top = top
        # For each paragraph: where it is set, the shapes of its page, and the one that holds it.
        self._set: dict[Any, tuple[Frame, list[Shape], Shape | None]] = {}
        self.boxes: dict[Any, Box] = {}  # of each text box's content
        self._has_shapes = next(body.iter("{*}anchor", *_OLD_SHAPES), None) is not None
        self._body = body
        # Pages are known only where Word saved its own breaks.
        self.has_pages = next(body.iter("{*}lastRenderedPageBreak"), None) is not None

    def lay_out(self) -> Iterator[None]:
        if self._has_shapes:
            yield from self._flow(self._body, self._margins.left, self._margins.width, None)

    def is_off_the_page(self, content: Any) -> bool:
        """Only to the side, since how far down a paragraph stands is not known for sure."""
        box = self.boxes.get(content)
        return box is not None and (box.left >= max(self._page.right, self._page.bottom) or box.right < 0)

    def is_in_a_margin(self, content: Any) -> bool:
        box = self.boxes.get(content)
        return (
            box is not None
            and box.width < self._margins.left
            and not self._margins.left < (box.left + box.right) / 2 < self._margins.right
        )

    def ground(self, paragraph: Any) -> Colour | None:
        if paragraph not in self._set:
            return self._paper if next(paragraph.iterancestors("{*}txbxContent"), None) is None else None
        frame, shapes, holder = self._set[paragraph]
        if holder and holder.fill.opacity:
            return holder.fill.colour if holder.fill.is_opaque else None
        near = Box(frame.left, frame.top, frame.left + frame.width, frame.top).inset(0, -5 * frame.pitch)
        below = (each for each in shapes if each.layer < (holder.layer if holder else 0) and each.box.meets(near))
        return None if any(each.fill.opacity and each.fill.colour != self._paper for each in below) else self._paper

    def marked(self, paragraph: Any, text: str) -> str:
        if paragraph not in self._set:
            return text
        frame, shapes, holder = self._set[paragraph]
        over = (
            each
            for each in shapes
            if (each.layer > holder.layer and each.box.meets(holder.box) if holder else each.is_over_text)
        )
        return frame.marked(text, [each.cover for each in over if each.cover])

    def _flow(self, parent: Any, left: float, width: float, holder: Shape | None) -> Iterator[None]:
        for each in parent:
            tag = tag_of(each)
            if tag == "p":
                yield from self._paragraph(each, left, width, holder)
            elif tag == "tr":
                cells, top, bottom, start = list(each.iterchildren("{*}tc")), self._top, self._top, left
                for cell in cells:
                    stated = child(cell, "tcPr", "tcW")
                    own = measure(attribute(stated, "w"), _TWIPS) * (attribute(stated, "type") == "dxa") or width / len(
                        cells
                    )
                    self._top = top
                    yield from self._flow(cell, start, own - 11, holder)
                    start, bottom = start + own, max(bottom, self._top)
                self._top = max(bottom, top + measure(value(each, "trPr", "trHeight"), _TWIPS))
            elif tag in ("tbl", "sdt", "sdtContent", "customXml", "ins"):
                yield from self._flow(each, left, width, holder)

    def _paragraph(self, paragraph: Any, left: float, width: float, holder: Shape | None) -> Iterator[None]:
        chain = self._styles.of_paragraph(paragraph)

        def setting(tag: str, name: str) -> str | None:
            return next(filter(None, (attribute(child(each, "pPr", tag), name) for each in chain)), None)

        runs = paragraph.xpath("*[local-name()='r'] | *[local-name()!='del']/*[local-name()='r']")
        parts = [each for run in runs for each in run]
        text = "".join(each.text or "" if tag_of(each) == "t" else "\n" * (tag_of(each) == "br") for each in parts)
        turns = any(tag_of(each) == "lastRenderedPageBreak" or attribute(each, "type") == "page" for each in parts)
        turns = turns or (not self.has_pages and self._top > self._margins.bottom)
        if not holder and (turns or value(paragraph, "pPr", "pageBreakBefore") not in OFF):
            self._shapes, self._top = [], self._margins.top
        style = value(paragraph, "pPr", "pStyle")
        size = max(self._styles.look(each, style, None, None).size for each in runs or [paragraph])
        pitch, line = size * _LINE, setting("spacing", "line")
        if setting("spacing", "lineRule") in ("exact", "atLeast"):
            pitch = max(measure(line, _TWIPS), pitch * (setting("spacing", "lineRule") == "atLeast"))
        else:
            grid = self._grid * (setting("snapToGrid", "val") not in OFF[1:])
            pitch = (-(-pitch // grid) * grid if grid else pitch) * measure(line, 240, 1)
        indent = measure(setting("ind", "left") or setting("ind", "start"), _TWIPS)
        top = self._top + measure(setting("spacing", "before"), _TWIPS)
        frame = Frame(left + indent, top, width - indent, size, pitch, _SHARES.get(setting("jc", "val") or "", 0))
        self._set[paragraph] = frame, self._shapes, holder
        pictures = (measure(attribute(child(each, "inline", "extent"), "cy"), EMU) for each in parts)
        bottom = top + max([frame.height(text), *pictures]) + measure(setting("spacing", "after"), _TWIPS)
        line_box = Box(left, self._top, left + width, bottom)
        for shape in [shape for each in parts for shape in self._floating(each, line_box)]:
            self._shapes.append(shape)
            if (content := next(shape.element.iter("{*}txbxContent"), None)) is not None:
                self.boxes[content], self._top = shape.box, shape.box.top + 3.6
                yield from self._flow(content, shape.box.left + 7.2, shape.box.width - 14.4, shape)
        self._top = bottom
        yield None

    def _floating(self, element: Any, paragraph: Box) -> Iterator[Shape]:
        if tag_of(element) == "pict":
            yield from (
                self._old(each, paragraph)
                for each in element.iterchildren(*_OLD_SHAPES)
                if "absolute" in each.get("style", "")
            )
        if (anchor := child(element, "anchor")) is None or is_hidden(anchor):
            return
        width, height = (measure(attribute(child(anchor, "extent"), each), EMU) for each in ("cx", "cy"))
        corner = []
        for axis, (name, length) in enumerate([("positionH", width), ("positionV", height)]):
            position = child(anchor, name)
            base = self._base(attribute(position, "relativeFrom"), paragraph)
            offset, side = (getattr(child(position, each), "text", None) for each in ("posOffset", "align"))
            corner.append(
                base[axis] + measure(offset, EMU) + _SHARES.get(side or "", 0) * (base[axis + 2] - base[axis] - length)
            )
        box = Box(corner[0], corner[1], corner[0] + width, corner[1] + height)
        is_behind = anchor.get("behindDoc") not in OFF
        layer = measure(anchor.get("relativeHeight")) + 1 - is_behind * 2**33
        shape = child(anchor, "graphic", "graphicData", "wsp")
        if shape is None:  # a picture or a group, either of which may let the text show through
            yield Shape(child(anchor, "extent"), box, layer, UNKNOWN_FILL, None, False)
            return
        fill = self.palette.fill_of(shape) or NO_FILL
        # Authors leave room for a box with text, so one that is placed on the page would only seem to cover any.
        is_sure = child(shape, "txbx") is None or attribute(child(anchor, "positionV"), "relativeFrom") in (
            "paragraph",
            "line",
        )
        is_over_text = (
            is_sure
            and not is_behind
            and all(child(anchor, f"wrap{each}") is None for each in ("Square", "Tight", "Through", "TopAndBottom"))
        )
        yield Shape(shape, box, layer, fill, drawing.covering(shape, box, fill), is_over_text)

    def _old(self, shape: Any, paragraph: Box) -> Shape:
        """As Word 2007 and before draw one."""
        style = _style_of(shape)
        left = self._base(style.get("mso-position-horizontal-relative"), paragraph).left
        top = self._base(style.get("mso-position-vertical-relative"), paragraph).top
        left += measure(style.get("margin-left")) + measure(style.get("left"))
        top += measure(style.get("margin-top")) + measure(style.get("top"))
        box = Box(left, top, left + measure(style.get("width")), top + measure(style.get("height")))
        name = shape.get("fillcolor", "white").partition(" ")[0].removeprefix("#")
        digits = {"white": "FFFFFF", "black": "000000"}.get(
            name, "".join(each * 2 for each in name) if len(name) == 3 else name
        )
        fill = Fill(seen.colour(digits))
        if shape.get("filled") in ("f", "false") or is_hidden(shape):
            fill = NO_FILL
        elif child(shape, "imagedata") is not None or attribute(child(shape, "fill"), "opacity"):
            fill = UNKNOWN_FILL
        layer = measure(style.get("z-index")) + 0.5
        is_square = tag_of(shape).endswith("rect") or shape.get("type") == "#_x0000_t202"
        is_over_text = layer > 0 and attribute(child(shape, "wrap"), "type") in (None, "none")
        return Shape(
            shape, box, layer, fill, box if is_square and fill.is_opaque and box.height else None, is_over_text
        )

    def _base(self, name: str | None, paragraph: Box) -> Box:
        return (
            self._page
            if name in ("page", "leftMargin", "topMargin")
            else self._margins
            if name == "margin"
            else paragraph
        )


def is_hidden(element: Any) -> bool:
    """A shape or a group that is switched off in the list of objects."""
    if element.tag.startswith(_VML):
        return _style_of(element).get("visibility") == "hidden"
    return any(each.get("hidden") not in OFF for each in element.iterchildren("{*}docPr", "{*}cNvPr"))


def _style_of(shape: Any) -> dict[str, str]:
    return {
        name.strip(): setting.strip()
        for name, _, setting in (each.partition(":") for each in shape.get("style", "").split(";"))
    }
