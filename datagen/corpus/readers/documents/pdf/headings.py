"""Which of a PDF's paragraphs are headings, by the size and weight of their type."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datagen.corpus.document import Block
from datagen.corpus.lines import LAW
from datagen.corpus.readers.documents import marks

LEADER = re.compile(r"(?:[.・．…‥]\s?){3}\s*\w{1,4}$")  # as a line of the contents ends
_DOTS = re.compile(r"(?:[.・．…‥]\s?){6,}")
_SMALL, _FIRST_PAGE = 0.9, "page=1"


class Paragraph(NamedTuple):
    text: str
    place: str
    size: float  # as a multiple of the body's
    is_bold: bool
    lines: int


def with_headings(parts: Sequence[Paragraph | Block], are_slides: bool) -> Iterator[Block]:
    levels = _of_slides(parts) if are_slides else _of_pages(parts)
    for at, part in enumerate(parts):
        if isinstance(part, Block):
            yield part
        elif at in levels:
            yield Block("heading", part.text, levels[at], part.place)
        else:
            heads_nothing = (part.size < _SMALL and not are_slides) or bool(LEADER.search(part.text))
            yield Block("paragraph", _DOTS.sub("……", part.text), marks.SMALL_PRINT * heads_nothing, part.place)


def _of_slides(parts: Sequence[Paragraph | Block]) -> dict[int, int]:
    """On a slide much is large, and only the first such line is its title."""
    levels, begun = {}, set()
    for at, part in enumerate(parts):
        if isinstance(part, Paragraph) and part.place not in begun and part.size > 0.97 and _is_a_title(part):
            levels[at] = 1 + (part.place != _FIRST_PAGE)
        if at in levels or "。" in part.text:
            begun.add(part.place)
    return levels


def _of_pages(parts: Sequence[Paragraph | Block]) -> dict[int, int]:
    looks: dict[int, int] = {}
    heads_text = False  # and not a caption, as the large letters within a figure do
    for at, part in reversed(list(enumerate(parts))):
        if isinstance(part, Paragraph) and _stands_out(part):
            looks |= {at: round(10 * part.size)} if heads_text or marks.style_of(part.text) else {}
        elif part.text[0] == "図" and marks.CAPTION.match(part.text):
            heads_text = False
        elif isinstance(part, Block) or part.size >= _SMALL:
            heads_text = True
    cover = [at for at, part in enumerate(parts) if part.place == _FIRST_PAGE]
    if len(cover) < len(parts) and not any(re.search("[。．]", parts[at].text) for at in cover):
        # Its date and its author are large too, but only its title holds for the rest.
        title = max(cover, key=lambda at: looks.get(at, 0), default=0)
        own = {at: 1000 for at in (title, title + 1) if at in cover and looks.get(at) == looks.get(title, -1)}
        looks = {at: look for at, look in looks.items() if at not in cover} | own
    # An appendix ends the articles above it, in whatever type it is set.
    if articles := [look for at, look in looks.items() if marks.style_of(parts[at].text) in LAW]:
        appended = (at for at, part in enumerate(parts) if isinstance(part, Paragraph) and _opens_an_appendix(part))
        looks |= {at: max(looks.get(at, 0), *articles) for at in appended}
    ranked = sorted(set(looks.values()), reverse=True)
    return {at: 1 + ranked.index(look) for at, look in looks.items()}


def _is_a_title(part: Paragraph) -> bool:
    is_listed = marks.style_of(part.text) in ("bullet", "note") or LEADER.search(part.text)
    return part.lines <= 2 and marks.may_be_heading(part.text) and "。" not in part.text and not is_listed


def _opens_an_appendix(part: Paragraph) -> bool:
    return marks.style_of(part.text) == "appendix" and _is_a_title(part)


def _stands_out(part: Paragraph) -> bool:
    return (part.size > 1.08 or (part.size > 0.97 and part.is_bold)) and _is_a_title(part)
