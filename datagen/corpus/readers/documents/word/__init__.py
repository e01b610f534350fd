"""Word: the body as it reads once its tracked changes are accepted, with its text boxes and footnotes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from datagen import archives
from datagen.corpus.document import Block
from datagen.corpus.readers.documents import geometry, marks, seen, tables
from datagen.corpus.readers.documents.office import drawing
from datagen.corpus.readers.documents.office.package import OFF, Part, all_text, attribute, child, tag_of, value
from datagen.corpus.readers.documents.office.text import Text
from datagen.corpus.readers.documents.word.floating import Floating
from datagen.corpus.readers.documents.word.numbering import Numbering
from datagen.corpus.readers.documents.word.runs import Pages, Paragraph, Runs, is_a_prompt
from datagen.corpus.readers.documents.word.styles import Styles
from datagen.errors import BadFile
from datagen.tally import Tally

_CONTENTS = re.compile(r"toc \d|toc heading|table of figures|contents \w+")
_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")
_BODY_LEVEL = 10  # below Word's nine levels of heading
_LONGEST_TAB = 20  # a chapter's name or a line's number, beside the text
_MOST_COLUMNS = 64  # Word's tables have up to 63


def parse(content: bytes, name: str, tally: Tally) -> Iterator[Block | None]:
    with archives.explained(name, "Word document"):
        part = Part.main(content, name, "document")
        body = child(part.root, "body")
        if next(body.iter("{*}altChunk"), None) is not None:
            tally.unread.append(f"{name} has an embedded part that is not read; open it in Word and save it again")
        pictures, diagrams = body.iter("{*}drawing", "{*}pict"), body.iter("{*}relIds")
        if not all_text(body).strip() and next(pictures, None) is not None and next(diagrams, None) is None:
            raise BadFile(f"{name} has only pictures, as a scan does; run OCR on them")
        reader = _Reader(part, tally)
        yield from reader.floating.lay_out()
        for each in part.related("header") + part.related("footer"):
            if text := "".join(block.text for block in reader.aside(each.root)):
                tally.pass_over("header_or_footer", text)
        for block in reader.blocks(body):
            if block and block.kind == "heading":
                yield from reader.take_notes()
            yield block
        yield from reader.take_notes()
        if any(not each.is_in_result for each in reader.runs.fields):
            tally.unread.append(
                f"{name} has a field that never ends, after which it is not read; save it again in Word"
            )


class _Reader:
    def __init__(self, part: Part, tally: Tally) -> None:
        self.part, self.tally = part, tally
        styles, numbering = part.first("styles"), part.first("numbering")
        self.styles, self.numbering = Styles(styles and styles.root), Numbering(numbering and numbering.root)
        self.floating = Floating(part, self.styles)
        self.runs = Runs(self.styles, self.floating, tally)
        notes = (note for each in part.related("footnotes") + part.related("endnotes") for note in each.root)
        self.notes = {(f"{tag_of(note)}Reference", attribute(note, "id")): note for note in notes}
        self.noted: list[Block] = []  # held to the section's end, so that none parts a list from its lead-in

    def take_notes(self) -> list[Block]:
        noted, self.noted = self.noted, []
        return noted

    def aside(self, parent: Any) -> list[Block]:
        """Text outside the body's flow, which turns none of its pages."""
        runs = self.runs
        held, runs.pages, runs.fields = (runs.pages, runs.fields), replace(runs.pages), []
        blocks = [block for block in self.blocks(parent) if block]
        runs.pages, runs.fields = held
        return blocks

    def blocks(self, parent: Any) -> Iterator[Block | None]:
        children = list(self._within(parent, "p", "tbl"))
        parts: list[tuple[str, Paragraph]] = []
        for each, following in zip(children, [*children[1:], None], strict=False):
            if tag_of(each) == "tbl":
                yield from self._table(each)
                continue
            parts.append(self.runs.read(each))
            is_ended = all(child(each, "pPr", "rPr", change) is None for change in ("del", "moveFrom"))
            if is_ended or following is None or tag_of(following) != "p":
                if is_ended or any(text for text, _ in parts):
                    yield from self._paragraph(each, parts)
                parts = []
            yield None

    def _paragraph(self, element: Any, parts: list[tuple[str, Paragraph]]) -> Iterator[Block | None]:
        """It has several parts if the marks between them were deleted."""
        text = seen.settled("".join(text for text, _ in parts), self.tally).strip()
        page = next((each.page for _, each in parts if each.page), self.runs.pages.number)
        place = f"page={page}" if self.floating.has_pages else ""
        chain = self.styles.of_paragraph(element)
        style = (value(chain[1], "name") or "").lower()

        def setting(*path: str) -> str | None:
            return next((found for each in chain if (found := value(each, "pPr", *path)) is not None), None)

        depth, label = 0, None
        if numbers := setting("numPr", "numId"):
            depth = int(setting("numPr", "ilvl") or self.numbering.level_of(numbers, parts[-1][1].style))
            label = self.numbering.next(numbers, min(depth, 8))
        named = re.fullmatch(r"heading (\d)|title", style)
        level = int(named[1] or 0) if named else int(setting("outlineLvl") or 9) + 1
        labelled = f"{label} {text}" if label else text
        if text and (_CONTENTS.fullmatch(style) or _ends_with_its_page(element, text)):
            self.tally.pass_over("contents", text)
        elif text and level < _BODY_LEVEL and marks.may_be_heading(text):
            yield Block("heading", labelled.replace("\n", " "), level, place)
        elif text and label is not None and not re.match("第.+[編章節条]|別[表紙記]", label):
            yield Block("item", labelled, depth + 1 + style.endswith((" 2", " 3")) * (not depth), place)
        elif text and marks.may_be_heading(text) and _is_bold(element) and not marks.style_of(labelled):
            yield Block("heading", labelled, _BODY_LEVEL, place)
        elif text:
            yield Block("paragraph", labelled, place=place)
        for key in (key for _, each in parts for key in each.notes if key in self.notes):
            note = self.aside(self.notes.pop(key))
            self.noted += [Block("paragraph", block.text, marks.SMALL_PRINT, place) for block in note]
        yield from self._boxes([box for _, each in parts for box in each.boxes], place)

    def _boxes(self, boxes: list[Any], place: str) -> Iterator[Block]:
        if all(each in self.floating.boxes for each in boxes):
            placed = [geometry.Placed(self.floating.boxes[each], all_text(each), each) for each in boxes]
            boxes = [each.content for each in geometry.in_order(placed)]
        for box in boxes:
            read = Text(self.floating.palette, self.tally).of
            points = drawing.smart_art(box, self.part, read) if tag_of(box) == "relIds" else ()
            yield from (Block("item", text, depth, place) for depth, text in points)
            blocks = self.aside(box)
            text = "".join(block.text for block in blocks)
            if 0 < len(text) <= _LONGEST_TAB and "。" not in text and self.floating.is_in_a_margin(box):
                self.tally.pass_over("header_or_footer", text)
            else:
                yield from blocks

    def _table(self, table: Any) -> Iterator[Block | None]:
        rows = list(self._within(table, "tr"))
        cells_of = [list(self._within(row, "tc")) for row in rows]
        if all(len(cells) == 1 for cells in cells_of):  # a frame around ordinary text
            for (cell,) in cells_of:
                yield from self.blocks(cell)
            return
        grid: list[list[str]] = []
        places = []
        for row, cells in zip(rows, cells_of, strict=True):
            texts = [""] * min(int(value(row, "trPr", "gridBefore") or 0), _MOST_COLUMNS)
            start, ends, place = self.runs.pages, [], ""
            for cell in cells:
                self.runs.pages = replace(start)  # each cell marks the same break
                blocks = [block for block in self.blocks(cell) if block]
                text, place = "\n".join(block.text for block in blocks), place or (blocks[0].place if blocks else "")
                if value(cell, "tcPr", "vMerge") not in (None, "restart") and grid and len(texts) < len(grid[-1]):
                    text = grid[-1][len(texts)]
                elif value(cell, "tcPr", "hMerge") not in (None, "restart") and texts:
                    text = tables.Spanned(texts[-1])
                texts += tables.across(text, min(int(value(cell, "tcPr", "gridSpan") or 1), _MOST_COLUMNS))
                ends.append(self.runs.pages.number)
            self.runs.pages = Pages(max(ends, default=start.number), False)
            grid.append(texts)
            places.append(place)
            yield None
        stated = sum(value(row, "trPr", "tblHeader") not in OFF for row in rows)
        yield from tables.statements(grid, places, stated if 0 < stated < len(rows) else None, states_merges=True)

    def _within(self, parent: Any, *tags: str) -> Iterator[Any]:
        """Its children of these kinds that are shown. A form's controls may wrap them."""
        for each in parent:
            tag = tag_of(each)
            is_deleted = tag in ("tr", "tc") and any(
                child(each, f"{tag}Pr", name) is not None for name in ("del", "cellDel")
            )
            if is_deleted or tag in ("del", "moveFrom"):
                seen.withhold(self.tally, seen.STRUCK, all_text(each))
            elif tag == "tr" and value(each, "trPr", "hidden") not in OFF:
                seen.withhold(self.tally, seen.HIDDEN, all_text(each))
            elif tag in tags:
                yield each
            elif tag == "sdt" and is_a_prompt(each):
                seen.withhold(self.tally, seen.HIDDEN, all_text(each))
                for text in each.iter("{*}t"):
                    text.text = ""
                yield from self._within(each, *tags)  # a cell keeps its column
            elif tag in _WRAPPERS:
                yield from self._within(each, *tags)


def _ends_with_its_page(paragraph: Any, text: str) -> bool:
    fields = (each.text or "" for each in paragraph.iter("{*}instrText"))
    return text.rpartition("\t")[2].isdecimal() and any("PAGEREF" in each for each in fields)


def _is_bold(paragraph: Any) -> bool:
    runs = [run for run in paragraph.iter("{*}r") if all_text(run).strip()]
    return bool(runs) and all(value(run, "rPr", "b") not in OFF for run in runs)
