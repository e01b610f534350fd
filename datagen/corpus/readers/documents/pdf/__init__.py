"""PDF, which states where each glyph is drawn and little else.

pages       a page's glyphs and ruled lines, from PDFium, less what is hidden, covered, struck or in the side margins
scans       the same from a picture, by OCR
flows       glyphs -> runs and tables (ruled or tagged), with vertical text turned to read across
furniture   takes out what recurs at the edges of the pages
columns     runs -> lines, in reading order
paragraphs  lines -> paragraphs and rows, across columns and pages
headings    paragraphs -> blocks
"""

import re
from collections.abc import Generator, Iterator

import pypdfium2

from datagen.corpus.document import Block
from datagen.corpus.readers.documents import marks
from datagen.corpus.readers.documents.pdf import (
    columns,
    damage,
    flows,
    fonts,
    furniture,
    headings,
    ocr,
    pages,
    paragraphs,
)
from datagen.corpus.readers.documents.pdf.flows import Flow
from datagen.corpus.readers.documents.pdf.glyphs import OMITTED
from datagen.corpus.readers.documents.seen import UNKNOWN
from datagen.errors import BadFile
from datagen.tally import Tally

_CHARS_A_SLIDE = 700
_FEWEST_CHARS = 20  # on a page that is one picture; a stamp or a page number may be text
_HOLE = re.compile(rf"{OMITTED}(?:\s*{OMITTED})*")


def parse(content: bytes, name: str, tally: Tally) -> Iterator[Block | None]:
    fonts.install()
    by_page, pictures = dict[int, list[Flow]](), []
    drawn = unknown = 0
    with damage.opened(content, name) as document:
        document.init_forms()
        for number in range(1, len(document) + 1):
            page = pages.read(document, number, name, tally)
            drawn += len(page.glyphs)
            unknown += sum(glyph.text == UNKNOWN for glyph in page.glyphs)
            by_page[number] = flows.of(page, number, tally)
            pictures += [number] * page.is_a_picture
            yield None
        if unknown > drawn / 2:
            raise BadFile(
                f"{name} has fonts that do not say which characters they draw; export it again, or print it as an image"
            )
        _remove_furniture(by_page, tally)
        if scanned := [number for number in pictures if _length(by_page[number]) < _FEWEST_CHARS]:
            read = yield from _read_scans(document, scanned, by_page, name, tally)
            drawn += sum(map(_length, read.values()))
            by_page |= read
    every = [flow for each in by_page.values() for flow in each]
    if garbled := sorted({flow.page for flow in every for part in flow.parts if UNKNOWN in part.text}):
        tally.unread.append(f"{name} has glyphs of no known character, on page {marks.listed(garbled)}")
    body_size, ordered = flows.usual_size(every), []
    for flow in every:
        ordered.append(columns.in_order(flow, body_size))
        yield None
    parts = list(paragraphs.of([column for each in ordered for column in each], body_size))
    is_wide = all(flow.box[2] - flow.box[0] > flow.box[3] - flow.box[1] for flow in every if not flow.is_vertical)
    for block in headings.with_headings(parts, are_slides=is_wide and drawn < _CHARS_A_SLIDE * len(by_page)):
        text = _HOLE.sub(UNKNOWN, block.text)
        if any(map(str.isalpha, text)):
            yield block._replace(text=text)
        else:
            tally.pass_over("unreadable" if UNKNOWN in text else "figure_label", text)  # or the numbers along an axis


def _read_scans(
    document: pypdfium2.PdfDocument, numbers: list[int], by_page: dict[int, list[Flow]], name: str, tally: Tally
) -> Generator[None, None, dict[int, list[Flow]]]:
    """The pages on which OCR finds more than the PDF states. Any other is a photograph, or blank."""
    has_text = any(_length(each) for number, each in by_page.items() if number not in numbers)
    read: dict[int, list[Flow]] = {}
    if not ocr.is_installed():
        cause = f"{name} has pictures and no text, as a scan does"
        if not has_text:
            raise BadFile(f"{cause}; to read it, {ocr.INSTALL}")
        tally.note("scanned_page", "", len(numbers))
        tally.unread.append(f"{cause}, on page {marks.listed(numbers)}; to read it, {ocr.INSTALL}")
        return read
    from datagen.corpus.readers.documents.pdf import scans

    tally.scanned.append(name)
    for number in numbers:
        yield None
        page = yield from scans.read(picture := document[number - 1], tally)
        picture.close()
        if page and len(page.glyphs) > 1.5 * _length(by_page[number]):
            read[number] = flows.of(page, number, tally)
    if not read:
        tally.scanned.remove(name)
        if not has_text:
            raise BadFile(f"{name} has pictures and no text that OCR can read")
    if blank := [number for number in numbers if number not in read]:
        tally.note("scanned_page", "", len(blank))
    _remove_furniture(read, tally)
    return read


def _remove_furniture(by_page: dict[int, list[Flow]], tally: Tally) -> None:
    every = [flow for each in by_page.values() for flow in each]
    furniture.remove(every, len(by_page), flows.usual_size(every), tally)


def _length(page: list[Flow]) -> int:
    return sum(len(part.text) for flow in page for part in flow.parts)
