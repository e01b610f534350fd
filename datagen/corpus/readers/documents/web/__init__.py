"""HTML, as it was saved: no script is run, and nothing is fetched."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import lxml.html
from lxml import etree

from datagen.corpus.document import Block
from datagen.corpus.readers.documents import marks, seen, tables
from datagen.corpus.readers.documents.web import navigation
from datagen.corpus.readers.documents.web.grid import rows_of, slots
from datagen.corpus.readers.documents.web.screen import LABEL, Screen
from datagen.errors import BadFile
from datagen.tally import Tally

_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dir div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "form h1 h2 h3 h4 h5 h6 header hr legend li main menu ol p pre section summary table tbody td tfoot th thead tr "
    "ul".split()
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_OF_THE_HEAD = ("title", "meta", "link", "base", "style", "script", "noscript", "template")
_LISTS = ("ul", "ol")
_BOXES = ("aside", "section", "blockquote", "fieldset", "figure")
_BREAK = "\x00"  # for <br>, since the line ends of the source mean nothing
_CONTROL = re.compile(
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]"
    rb"|&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?",
    re.IGNORECASE,
)
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)[ \t\xa0]*[\r\n]\s*(?=\d)")
_LONE_MARKS = re.compile(rf"(?<=\s){seen.APART}+|{seen.APART}+(?=\s)")
_KANA = re.compile("[ぁ-ん]")
_MOST_CELLS, _LONGEST_CELL = 1_000_000, 1000


def parse(content: bytes, name: str, tally: Tally) -> Iterator[Block | None]:
    if b"\x00" in content:
        raise BadFile(f"{name} is not HTML: it holds binary data, or is UTF-16, which --encoding must name")
    page = parsed(content, name)
    yield None
    yield from Screen(page, tally).show(page)
    for element in list(navigation.around_the_content(page)):
        if text := " ".join(seen.settled(element.text_content(), tally).split()):
            tally.pass_over("navigation", text)
        element.clear(keep_tail=True)
    yield None
    yield from _resumed(blocks(page, name, tally))


def parsed(content: bytes, name: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # libxml2 would leave out what follows an early end tag, which browsers show. lxml stores no control character.
    content = _CONTROL.sub(b" ", re.sub(rb"(?i)</(?:body|html)\s*>", b"", content))
    page = etree.fromstring(content, parser) if content.strip() else None
    if stopped := parser.error_log.filter_from_fatals():
        raise BadFile(f"{name} cannot be parsed from line {stopped[0].line} on ({stopped[0].message.split(',')[0]})")
    if page is None:
        return parser.makeelement("html")
    for head in page.findall("head"):  # without <body>, libxml2 leaves newer elements such as <main> here
        for each in reversed([each for each in head if each.tag not in _OF_THE_HEAD]):
            head.addnext(each)
    return page


def blocks(page: Any, name: str, tally: Tally) -> Iterator[Block]:
    """Of a page that a `Screen` has shown."""
    return _Reader(name, tally).flow(page, 0)


def _resumed(blocks: Iterator[Block]) -> Iterator[Block]:
    """A heading without text ends those of a box. The text after the box gets its own heading again."""
    above: list[Block] = []
    is_interrupted = False
    for block in blocks:
        if block.kind == "heading":
            above = [each for each in above if each.level < block.level] + [block] * bool(block.text)
            is_interrupted = not block.text
        elif is_interrupted:
            yield from above[-1:]
            is_interrupted = False
        yield block


class _Reader:
    def __init__(self, name: str, tally: Tally) -> None:
        self.name, self.tally = name, tally

    def flow(self, parent: Any, depth: int) -> Iterator[Block]:
        """`depth` counts the lists around it."""
        held = ""
        for piece in _pieces(parent):
            if isinstance(piece, str):
                held += piece
            else:
                yield from _paragraphs(held, self.tally)
                yield from self._block(piece, depth)
                held = ""
        yield from _paragraphs(held, self.tally)

    def _block(self, element: Any, depth: int) -> Iterator[Block]:
        tag = element.tag
        if tag in _HEADINGS:
            text = self._text(element).replace("\n", " ")
            is_question = text.endswith(("か。", "?", "？"))
            if text and (is_question or marks.may_be_heading(text)):
                yield Block("heading", text, int(tag[1]))
            else:
                yield from _paragraphs(text, self.tally)
        elif tag == "li":
            label = element.get(LABEL, "")
            yield from self._item(element, label + " " * (label[-1:] not in ("", "、")), depth + 1)
        elif tag in ("dl", "details"):
            yield from self._definitions(element, depth)
        elif tag == "table" and not _is_layout(element):
            yield from self._table(element)
        elif tag == "pre":
            text = seen.settled(element.text_content(), self.tally)
            if len(_KANA.findall(text)) > len(re.findall("[A-Za-z]", text)):
                yield Block("paragraph", text)
            elif text.strip():
                self.tally.pass_over("markup", text)
        else:
            first, block = None, None
            for block in self.flow(element, depth + (tag in _LISTS and element.getparent().tag in _LISTS)):
                yield block
                first = first or block
            if tag in _BOXES and first and block and first.kind == "heading" and block.kind != "heading":
                yield first._replace(text="")

    def _item(self, element: Any, label: str, depth: int) -> Iterator[Block]:
        for at, block in enumerate(self.flow(element, depth)):
            is_own = block.kind == "paragraph"
            yield Block("item", label * (at == 0) + block.text, depth) if is_own else block

    def _definitions(self, element: Any, depth: int) -> Iterator[Block]:
        """A term, or a question, opens the text that explains it."""
        term = ""
        for child in _pieces(element, through="div" if element.tag == "dl" else ""):
            if not isinstance(child, str) and child.tag in ("dt", "summary"):
                term = f"{term}、{self._text(child)}" if term else self._text(child)
                continue
            for block in _paragraphs(child, self.tally) if isinstance(child, str) else self._block(child, depth):
                if term and block.kind == "paragraph":
                    is_sentence = term.endswith(("。", "？", "?", "：", ":"))
                    block = block._replace(text=term + "：" * (not is_sentence) + block.text)
                    block = block if is_sentence else Block("item", block.text, depth + 1)
                elif term:
                    yield Block("item", term, depth)
                term = ""
                yield block
        yield from _paragraphs(term, self.tally)

    def _table(self, table: Any) -> Iterator[Block]:
        if (caption := table.find("caption")) is not None:
            yield Block("paragraph", self._text(caption))
        rows = rows_of(table)
        grid: list[dict[int, str]] = [{} for _ in rows]
        count = 0
        for cell, down, across in slots(rows):
            columns = dict(enumerate(tables.across(self._text(cell), len(across)), across.start))
            for at in down:
                grid[at] |= columns
            count += len(down) * len(columns)
            if count > _MOST_CELLS:
                raise BadFile(f"{self.name} has a table of over {_MOST_CELLS:,} cells, the limit; split it")
        named = [row[0].getparent().getparent().tag == "thead" or _is_all_names(row) for row in rows]
        stated = [*named, False].index(False) or (0 if rows[0][0].tag == "th" else None)
        cells = [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]
        yield from tables.statements(
            cells, [""] * len(cells), stated if stated != len(rows) else None, states_merges=True
        )

    def _text(self, element: Any) -> str:
        return "\n".join(block.text for block in self.flow(element, 0))


def _pieces(parent: Any, through: str = "") -> Iterator[Any]:
    """Its text, and between that the blocks, even those inside a span or a link."""
    yield parent.text or ""
    for child in parent:
        if child.tag in _BLOCKS and child.tag != through:
            yield child
        elif child.tag == "br":
            yield _BREAK
        else:
            yield from _pieces(child, through)
        yield child.tail or ""


def _paragraphs(text: str, tally: Tally) -> Iterator[Block]:
    if not text.strip():
        return
    lines = (
        functools.reduce(
            marks.joined, (" ".join(re.split("[ \t\xa0]+", each)).strip(" ") for each in line.splitlines()), ""
        )
        for line in _BETWEEN_NUMBERS.sub(" ", _LONE_MARKS.sub("", text)).split(_BREAK)
    )
    for paragraph in "\n".join(line.strip() for line in lines).split("\n\n"):
        if paragraph := seen.settled(paragraph, tally).strip():
            yield Block("paragraph", paragraph)


def _is_all_names(row: list[Any]) -> bool:
    return row[-1].tag == "th" and all(
        cell.tag == "th" or not cell.text_content().replace(seen.APART, "").strip() for cell in row
    )


def _is_layout(table: Any) -> bool:
    """Older pages place their parts with tables."""
    rows = rows_of(table)
    cells = [cell for row in rows for cell in row]
    if table.get("role") == "presentation" or len(cells) == len(rows) or len(cells) < len(table.xpath("td|*/td")):
        return True
    if any(cell.tag == "th" for cell in cells):
        return False
    has_parts = next(table.iterdescendants("table", *_HEADINGS), None) is not None
    return has_parts or len(rows) == 1 or any(len(cell.text_content()) > _LONGEST_CELL for cell in cells)
