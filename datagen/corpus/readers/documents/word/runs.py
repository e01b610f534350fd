"""The text that a paragraph shows, with its tracked changes accepted."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from datagen.corpus.readers.documents import equations, seen, symbols
from datagen.corpus.readers.documents.office.package import OFF, all_text, attribute, child, tag_of, value
from datagen.corpus.readers.documents.seen import APART, UNKNOWN, Colour
from datagen.corpus.readers.documents.word.fields import Field
from datagen.corpus.readers.documents.word.floating import Floating, is_hidden
from datagen.corpus.readers.documents.word.styles import Look, Styles
from datagen.tally import Tally

_SPELT = {"tab": "\t", "ptab": "\t", "cr": "\n", "br": "\n", "noBreakHyphen": "-"}
_LEAST_RISE, _LONGEST_RAISED = 1.5, 8  # in points; in characters


@dataclass
class Pages:
    number: int = 1
    is_empty: bool = True


@dataclass
class Paragraph:
    style: str | None
    table_style: str | None
    ground: Colour | None
    pieces: list[tuple[str, Look | None]] = field(default_factory=list)
    page: int = 0  # on which it begins
    boxes: list[Any] = field(default_factory=list)  # text boxes and SmartArt
    notes: list[tuple[str, str | None]] = field(default_factory=list)  # the tag and id of each reference


class Runs:
    def __init__(self, styles: Styles, floating: Floating, tally: Tally) -> None:
        self._styles, self._floating, self._tally = styles, floating, tally
        self.pages = Pages()
        self.fields: list[Field] = []  # those that are open; one may go on through several paragraphs

    def read(self, element: Any) -> tuple[str, Paragraph]:
        """Its text is not yet settled, since a sentence may go on in the next."""
        table_style = value(next(element.iterancestors("{*}tbl"), None), "tblPr", "tblStyle")
        ground = self._styles.ground(element, self._floating.ground(element))
        paragraph = Paragraph(value(element, "pPr", "pStyle"), table_style, ground)
        self._gather(element, paragraph, None)
        return self._floating.marked(element, self._text(paragraph.pieces)), paragraph

    def _text(self, pieces: list[tuple[str, Look | None]]) -> str:
        lengths = Counter[float]()
        for text, look in pieces:
            lengths[look.position if look else 0] += len(text)
        line = max(lengths, key=lambda position: (lengths[position], -abs(position)), default=0)
        shown = []
        for text, look in pieces:
            if look:
                is_moved = abs(look.position - line) >= _LEAST_RISE and len(text) <= _LONGEST_RAISED
                text = seen.shown(text, look.reason, look.rise or (look.position - line) * is_moved, self._tally)
            shown.append(text)
        return "".join(shown)

    def _gather(self, element: Any, paragraph: Paragraph, look: Look | None) -> None:
        for each in element:
            tag = tag_of(each)
            if tag.endswith("Pr"):
                continue
            if tag == "r":
                own = self._styles.look(each, paragraph.style, paragraph.table_style, paragraph.ground)
                self._gather(each, paragraph, own._replace(reason=look.reason) if look and look.reason else own)
            elif tag == "t":
                self._add(symbols.in_font(each.text or "", look and look.font), paragraph, look)
            elif tag in ("del", "moveFrom"):
                seen.withhold(self._tally, seen.STRUCK, all_text(each))
            elif tag == "sdt" and is_a_prompt(each):
                seen.withhold(self._tally, seen.HIDDEN, all_text(each))
            elif tag == "rt":
                seen.withhold(self._tally, "ruby", all_text(each))
            elif tag == "lastRenderedPageBreak" or (tag == "br" and attribute(each, "type") == "page"):
                self.pages.number += tag == "br" or not self.pages.is_empty  # Word marks the author's own breaks again
                self.pages.is_empty = True
            elif tag in _SPELT:
                paragraph.pieces.append((APART if attribute(each, "type") == "column" else _SPELT[tag], look))
            elif tag in ("sym", "symEx"):
                self._add(_sign(each), paragraph, look)
            elif tag in ("fldChar", "instrText", "fldSimple"):
                self._field(each, paragraph, look)
            elif tag == "oMath":
                text = equations.of_office(each, lambda run: self._in_an_equation(run, paragraph))
                self._add(f"{APART}{text}{APART}", paragraph, None)
            elif tag == "txbxContent":
                paragraph.boxes.append(each)
            elif tag in ("drawing", "pict", "object"):
                self._drawing(each, paragraph, look)
            elif tag in ("footnoteReference", "endnoteReference"):
                paragraph.pieces.append((APART, None))
                paragraph.notes += [] if look and look.reason else [(tag, attribute(each, "id"))]
            elif len(each):
                self._gather(each, paragraph, look)

    def _add(self, text: str, paragraph: Paragraph, look: Look | None) -> None:
        if not text:
            return
        if coded := [each for each in self.fields if not each.is_in_result]:
            coded[-1].code += text
            return
        for each in self.fields:
            each.has_result = True
        if paragraph.pieces and paragraph.pieces[-1][1] == look:  # Word parts runs anywhere
            text = paragraph.pieces.pop()[0] + text
        paragraph.pieces.append((text, look))
        paragraph.page, self.pages.is_empty = paragraph.page or self.pages.number, False

    def _field(self, element: Any, paragraph: Paragraph, look: Look | None) -> None:
        step = attribute(element, "fldCharType")
        if tag_of(element) == "fldSimple":
            self.fields.append(Field(code=attribute(element, "instr") or "", is_in_result=True))
            self._gather(element, paragraph, look)
            step = "end"
        if step == "begin":
            self.fields.append(Field(child(element, "ffData")))
        elif self.fields and step == "end":
            self._add(self.fields.pop().shown(), paragraph, look and look._replace(rise=0, position=0))
        elif self.fields and step == "separate":
            self.fields[-1].is_in_result = True
        elif self.fields:
            self.fields[-1].code += element.text or ""

    def _in_an_equation(self, run: Any, paragraph: Paragraph) -> str:
        own = Paragraph(paragraph.style, paragraph.table_style, paragraph.ground)
        self._gather([run], own, None)
        return self._text(own.pieces)

    def _drawing(self, element: Any, paragraph: Paragraph, look: Look | None) -> None:
        boxes = [each for each in element.iter("{*}txbxContent", "{*}relIds") if _holder(each) is _holder(element)]
        for box in boxes:
            is_off = self._floating.is_off_the_page(box) or any(map(is_hidden, box.iterancestors()))
            if is_off or (look and look.reason == seen.HIDDEN):
                seen.withhold(self._tally, seen.HIDDEN, all_text(box))
            else:
                paragraph.boxes.append(box)
        floats = child(element, "anchor") is not None or any("absolute" in each.get("style", "") for each in element)
        if not boxes and not floats and not (look and look.reason):
            described = attribute(child(element, "inline", "docPr"), "descr") or attribute(
                child(element, "shape"), "alt"
            )
            self._add(seen.picture(described), paragraph, None)


def is_a_prompt(control: Any) -> bool:
    """A content control that nobody has filled in."""
    return value(control, "sdtPr", "showingPlcHdr") not in OFF


def _holder(element: Any) -> Any:
    return next(element.iterancestors("{*}txbxContent"), None)


def _sign(element: Any) -> str:
    try:
        sign = chr(int(attribute(element, "char") or "", 16))
    except (ValueError, OverflowError):
        return UNKNOWN
    sign = symbols.in_font(sign, attribute(element, "font"))
    return sign if sign.isprintable() else UNKNOWN
