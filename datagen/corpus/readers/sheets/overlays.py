"""What lies on a sheet beside its cells: text boxes, shapes that cover cells, comments and the styles of tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datagen.corpus.filters import LOST
from datagen.corpus.readers.documents.marks import raised

_BOXES = ("rect", "roundRect")


class Corner(NamedTuple):
    """A cell, counted from 0, and how far into it. Lengths are in EMU, of which a point has 12,700."""

    column: int
    x: int
    row: int
    y: int


@dataclass
class Overlays:
    texts: list[str] = field(default_factory=list)
    covers: list[tuple[Corner, Corner]] = field(default_factory=list)  # the opaque boxes
    omitted: list[tuple[str, str]] = field(default_factory=list)  # each reason with its text
    header_rows: set[int] = field(default_factory=set)  # of the tables that have a style

    @classmethod
    def of(cls, worksheet: Any) -> "Overlays":
        from openpyxl.packaging.relationship import get_dependents, get_rels_path
        from openpyxl.utils import range_boundaries
        from openpyxl.xml.functions import fromstring

        found, archive = cls(), worksheet.parent._archive
        parts, links = set(archive.namelist()), get_rels_path(worksheet._worksheet_path)
        for link in get_dependents(archive, links) if links in parts else ():
            kind = link.Type.rpartition("/")[2]
            if kind not in ("drawing", "comments", "table") or link.target not in parts:
                continue
            root = fromstring(archive.read(link.target))
            if kind == "table":
                found.header_rows.add(range_boundaries(root.get("ref"))[1])
            elif kind == "comments":
                found.omitted += [("hidden", "".join(each.itertext())) for each in root.iterfind(".//{*}comment")]
            else:
                for anchor in root:
                    found._add(anchor)
        return found

    def _add(self, anchor: Any) -> None:
        for shape, is_hidden in _shapes(anchor, False):
            lines = [self._line(each, is_hidden) for each in shape.iterfind("{*}txBody/{*}p")]
            self.texts += [text] if (text := "\n".join(lines).strip()) else []
            corners = [anchor.find(f"{{*}}{name}") for name in ("from", "to")]
            is_placed = shape in list(anchor) and all(each is not None for each in corners)  # and not within a group
            if is_placed and not is_hidden and _is_an_opaque_box(shape):
                first, last = (Corner(*[int(each.text) for each in corner]) for corner in corners)
                self.covers.append((first, last))

    def _line(self, paragraph: Any, is_hidden: bool) -> str:
        line = ""
        for run in paragraph:
            text, look = run.findtext("{*}t") or "", run.find("{*}rPr")
            stated = {} if look is None else look.attrib
            if is_hidden or stated.get("strike", "noStrike") != "noStrike":
                self.omitted.append(("hidden" if is_hidden else "struck_out", text))
            elif run.tag.endswith("}br"):
                line += "\n"
            elif (
                run.tag.endswith("}m")
                or re.search("[\uf020-\uf0ff]", text)
                or any(each.get("typeface") == "Symbol" for each in run.iterfind(".//{*}latin"))
            ):
                line += LOST  # an equation, or letters that are drawn as signs
            else:
                line += raised(text) if int(stated.get("baseline", "0").rstrip("%")) > 0 else text
        return line


def _shapes(parent: Any, is_hidden: bool) -> Iterator[tuple[Any, bool]]:
    """Of alternate content, only the first form."""
    for each in parent:
        tag = str(each.tag).rpartition("}")[2]
        about = each.find("*/{*}cNvPr") if tag in ("sp", "grpSp") else None
        hides = is_hidden or (about is not None and about.get("hidden") in ("1", "true"))
        if tag == "sp":
            yield each, hides
        elif tag != "Fallback":
            yield from _shapes(each, hides)


def _is_an_opaque_box(shape: Any) -> bool:
    outline, fill = shape.find("{*}spPr/{*}prstGeom"), shape.find("{*}spPr/{*}solidFill")
    if outline is None or outline.get("prst") not in _BOXES or shape.find("{*}spPr/{*}noFill") is not None:
        return False
    if fill is not None:
        return fill.find(".//{*}alpha") is None
    inherited = shape.find("{*}style/{*}fillRef")
    return inherited is not None and inherited.get("idx") != "0"
