"""What lies on a sheet beside its cells: text boxes, shapes that cover cells, comments and the styles of tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datagen.corpus.readers.documents import seen
from datagen.corpus.readers.documents.geometry import Box
from datagen.corpus.readers.documents.office import drawing
from datagen.corpus.readers.documents.office.drawing import EMU, NO_FILL, Palette
from datagen.corpus.readers.documents.office.package import OFF, Part, all_text, attribute, child, measure, tag_of
from datagen.corpus.readers.documents.office.text import Text
from datagen.tally import Tally

_ANY_BOX = Box(0, 0, 100, 100)


class Corner(NamedTuple):
    """A cell, counted from 0, and how many points on from its own corner."""

    column: int
    x: float
    row: int
    y: float


@dataclass
class Overlays:
    palette: Palette
    texts: list[str] = field(default_factory=list)
    covers: list[tuple[Corner, Corner]] = field(default_factory=list)  # the opaque boxes and pictures
    omitted: Tally = field(default_factory=Tally)
    header_rows: set[int] = field(default_factory=set)  # of the tables that have a style

    @classmethod
    def of(cls, worksheet: Any) -> "Overlays":
        from openpyxl.utils import range_boundaries

        sheet = Part.at(worksheet.parent._archive, worksheet._worksheet_path)
        book = Part.at(worksheet.parent._archive, "").first("officeDocument")
        found = cls(Palette(book and book.first("theme")))
        found.header_rows = {range_boundaries(each.root.get("ref"))[1] for each in sheet.related("table")}
        for comment in (each for part in sheet.related("comments") for each in part.root.iter("{*}comment")):
            seen.withhold(found.omitted, seen.HIDDEN, all_text(comment))
        for part in sheet.related("drawing"):
            for anchor in part.root:
                found._add(anchor, part)
        return found

    def _add(self, anchor: Any, part: Part) -> None:
        for shape, is_hidden in _shapes(anchor, False):
            if is_hidden:
                seen.withhold(self.omitted, seen.HIDDEN, all_text(shape))
                continue
            fill = drawing.fill_of_picture(shape, part) if tag_of(shape) == "pic" else self.palette.fill_of(shape)
            fill, styled = fill or NO_FILL, child(shape, "style", "fontRef")
            ink = self.palette.paint(styled) if styled is not None and len(styled) else None
            text = Text(self.palette, self.omitted, (), [fill.colour if fill.is_opaque else None], ink)
            lines = [f"{label or ''} {words}".lstrip() for words, _, label in text.lines(child(shape, "txBody"))]
            self.texts += ["\n".join(lines)] if lines else []
            is_placed = shape.getparent() is anchor and child(anchor, "from") is not None  # and not within a group
            if is_placed and drawing.covering(shape, _ANY_BOX, fill):
                self.covers.append(_corners(anchor))


def _corners(anchor: Any) -> tuple[Corner, Corner]:
    def corner(name: str) -> Corner:
        column, x, row, y = (measure(each.text) for each in child(anchor, name))
        return Corner(int(column), x / EMU, int(row), y / EMU)

    first = corner("from")
    if child(anchor, "to") is not None:
        return first, corner("to")
    width, height = (measure(attribute(child(anchor, "ext"), name), EMU) for name in ("cx", "cy"))
    return first, first._replace(x=first.x + width, y=first.y + height)


def _shapes(parent: Any, is_hidden: bool) -> Iterator[tuple[Any, bool]]:
    for each in parent.iterchildren("{*}sp", "{*}pic", "{*}grpSp"):
        hides = is_hidden or attribute(each.find("*/{*}cNvPr"), "hidden") not in OFF
        yield from _shapes(each, hides) if tag_of(each) == "grpSp" else [(each, hides)]
