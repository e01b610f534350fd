"""PowerPoint: each slide's title is a heading, above its shapes in reading order and then its speaker's notes."""

import itertools
import re
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any

from datagen import archives
from datagen.corpus.document import Block
from datagen.corpus.readers.documents import geometry, marks, seen, tables
from datagen.corpus.readers.documents.geometry import Box
from datagen.corpus.readers.documents.office import drawing
from datagen.corpus.readers.documents.office.package import OFF, Part, all_text, attribute, child, measure, tag_of
from datagen.corpus.readers.documents.office.text import Text
from datagen.corpus.readers.documents.slides.shapes import TITLES, Shape, Slide
from datagen.errors import BadFile
from datagen.tally import Tally

_FURNITURE = dict.fromkeys(["ftr", "hdr", "dt"], "header_or_footer") | {"sldNum": "page_number"}
_MARGIN = 0.12  # of a slide's height
_BLOCKS_OF_A_DIVIDER = 3
_NUMBER = re.compile(r"\W*(?:p\.?\s*)?\d+(?:\s*/\s*\d+)?\W*", re.IGNORECASE)


def parse(content: bytes, name: str, tally: Tally) -> Iterator[Block | None]:
    with archives.explained(name, "PowerPoint file"):
        deck = Part.main(content, name, "presentation")
        slides, repeats = list[Slide](), Counter[str]()
        for number, link in enumerate(deck.root.iterfind("{*}sldIdLst/{*}sldId"), 1):
            if (part := deck.linked(link, "id")) is None:
                raise ValueError(f"slide {number} is missing")
            slides.append(slide := Slide(part, deck))
            repeats.update({_at_the_edge(shape, slide, number) for shape in slide.shapes})
            yield None
        running = {text for text, count in repeats.items() if text and count >= max(2, len(slides) // 3)}
        pictures, has_text = [], False
        for number, slide in enumerate(slides, 1):
            yield None
            if slide.part.root.get("show", "1") in OFF:
                parts = [slide.part, *slide.part.related("notesSlide"), *slide.part.related("diagramData")]
                seen.withhold(tally, seen.HIDDEN, "".join(all_text(each.root) for each in parts))
                continue
            blocks = yield from _of_slide(slide, number, running, tally)
            if not blocks and any(tag_of(each.element) == "pic" for each in slide.shapes):
                pictures.append(number)
            yield from _with_one_title(blocks, number, slide.layout)
            notes = [Block("paragraph", text, marks.SPOKEN, f"slide={number}") for text in _notes(slide, tally)]
            yield from notes
            has_text = has_text or bool(blocks or notes)
    if pictures and not has_text:
        raise BadFile(f"{name} has only pictures, as a scan does; run OCR on them")
    if pictures:
        tally.unread.append(f"{name} has only pictures on slide {marks.listed(pictures)}, which is not read")


def _of_slide(slide: Slide, number: int, running: set[str], tally: Tally) -> Generator[None, None, list[Block]]:
    titles, placed = list[Block](), []
    for shape in slide.shapes:
        yield None
        own = list(_blocks(shape, slide, f"slide={number}", tally))
        text, edge = "\n".join(block.text for block in own), _at_the_edge(shape, slide, number)
        reason = _FURNITURE.get(shape.role or "")
        if edge and _NUMBER.fullmatch(edge.replace("#", "1")):
            reason = "page_number"
        elif edge in running:
            reason = "header_or_footer"
        if shape.is_hidden:
            seen.withhold(tally, seen.HIDDEN, text)
        elif text and reason:
            tally.pass_over(reason, text)
        elif shape.role in TITLES:
            titles += own
        elif text:
            placed.append(geometry.Placed(shape.box, text, own))
    placed = geometry.in_order(placed)
    if not titles and placed and placed[0].box.top < _MARGIN * slide.box.height:
        first, *rest = placed[0].content
        if not rest and first.kind == "paragraph" and marks.may_be_heading(first.text):  # in an ordinary text box
            titles, placed = [first._replace(kind="heading", level=2)], placed[1:]
    return titles + [block for each in placed for block in each.content]


def _with_one_title(blocks: list[Block], number: int, layout: str | None) -> Iterator[Block]:
    """A slide with little but its title heads those after it, if its layout says so."""
    opens = len(blocks) <= _BLOCKS_OF_A_DIVIDER and layout in ("title", "secHead")
    for at, block in enumerate(blocks):
        if block.kind == "heading" and at:
            yield block._replace(kind="paragraph", level=0)
        elif block.kind == "heading" and (opens or (number == 1 and layout == "title")):
            yield block._replace(level=int(number > 1 or layout != "title"))
        else:
            yield block


def _at_the_edge(shape: Shape, slide: Slide, number: int) -> str:
    """The text of a box at the top or bottom, with # for the slide's number."""
    if shape.role or tag_of(shape.element) != "sp" or tag_of(shape.element.getparent()) != "spTree":
        return ""
    is_inside = _MARGIN < (shape.box.top + shape.box.bottom) / 2 / (slide.box.height or 1) < 1 - _MARGIN
    return "" if is_inside else re.sub(rf"(?<!\d){number}(?!\d)", "#", all_text(shape.element).strip())


def _blocks(shape: Shape, slide: Slide, place: str, tally: Tally) -> Iterator[Block]:
    element = shape.element
    if (table := child(element, "graphic", "graphicData", "tbl")) is not None:
        yield from _table(table, shape, slide, place, tally)
    elif tag_of(element) == "graphicFrame":
        is_covered = any(each.holds(shape.box.inset(5, 5)) for each in slide.covers(shape))
        for depth, point in drawing.smart_art(element, slide.part, Text(slide.palette, tally).of):
            yield Block("item", seen.settled(seen.covered(point), tally) if is_covered else point, depth, place)
    elif all_text(element).strip():
        styled = child(element, "style", "fontRef")
        ink = slide.palette.paint(styled) if styled is not None and len(styled) else None
        text = Text(slide.palette, tally, slide.text_styles(shape), slide.grounds(shape), ink)
        lines = list(text.lines(child(element, "txBody"), shape.box, slide.covers(shape), shape.chain))
        if shape.role in TITLES and (title := " ".join(line.text for line in lines).replace("\n", " ")):
            yield Block("heading", title, 2, place)
            if title.endswith("。"):  # a title that states the slide's message
                yield Block("paragraph", title, place=place)
            return
        for words, depth, label in lines:
            yield (
                Block("paragraph", words, place=place)
                if label is None
                else Block("item", f"{label} {words}".lstrip(), depth + 1, place)
            )


def _table(table: Any, shape: Shape, slide: Slide, place: str, tally: Tally) -> list[Block]:
    widths = (measure(each.get("w"), drawing.EMU) for each in table.iterfind("{*}tblGrid/{*}gridCol"))
    lefts, top = list(itertools.accumulate(widths, initial=shape.box.left)), shape.box.top
    covers, behind = slide.covers(shape), slide.grounds(shape)[1:]
    is_styled = child(table, "tblPr", "tableStyleId") is not None  # which colours its cells and their text
    grid: list[list[str]] = []
    rows, ink = list(table.iterchildren("{*}tr")), slide.table_ink(table)
    for row in rows:
        texts, bottom = list[str](), top + measure(row.get("h"), drawing.EMU)
        for at, cell in enumerate(row.iterchildren("{*}tc")):
            if cell.get("hMerge") not in OFF and texts:
                texts.append(tables.Spanned(texts[-1]))
            elif cell.get("vMerge") not in OFF and grid and at < len(grid[-1]):
                texts.append(grid[-1][at])
            else:
                fill = slide.palette.fill(child(cell, "tcPr")) or (
                    drawing.UNKNOWN_FILL if is_styled else drawing.NO_FILL
                )
                grounds = [fill.colour] if fill.opacity else behind or [None]
                edges = {"firstRow": row is rows[0], "lastRow": row is rows[-1], "firstCol": not at}
                edges["lastCol"] = at == len(lefts) - 2
                is_set_off = any(attribute(child(table, "tblPr"), name) not in OFF for name in edges if edges[name])
                own = None if not is_styled else drawing.UNKNOWN_FILL if is_set_off else ink
                text = Text(slide.palette, tally, (), grounds, own)
                end = min(at + int(measure(attribute(cell, "gridSpan"), 1, 1)), len(lefts) - 1)
                box = Box(lefts[at], top, lefts[end], bottom) if at < end else None
                lines = text.lines(child(cell, "txBody"), box, covers, [cell])
                texts.append("\n".join(f"{label or ''} {words}".lstrip() for words, _, label in lines))
        grid.append(texts)
        top = bottom
    # Every new table claims a header row, so that says nothing.
    return tables.statements(grid, [place] * len(grid), states_merges=True)


def _notes(slide: Slide, tally: Tally) -> Iterator[str]:
    for page in slide.part.related("notesSlide"):
        for shape in page.root.iter("{*}sp"):
            if attribute(child(shape, "nvSpPr", "nvPr", "ph"), "type") == "body":
                yield from (line.text for line in Text(slide.palette, tally).lines(child(shape, "txBody")))
