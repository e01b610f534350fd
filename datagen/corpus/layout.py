"""The structure of text whose format states none, from the shape of its lines."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from datagen.corpus import grammar
from datagen.corpus.document import PARAGRAPH_LEVEL, Block, Kind, announces
from datagen.corpus.furniture import mark_furniture
from datagen.corpus.grids import with_rows
from datagen.corpus.lines import LAW, Line, read_lines
from datagen.corpus.sentences import has_stop, is_finished
from datagen.corpus.wrapping import joined

_LONGEST_HEADING, _LONGEST_QUESTION = 40, 120
_NEVER_HEADINGS = ("bullet", "note", "letter", "bracketed_letter")
_BARE = "bare"  # the style of a line without a mark
_SUBTITLE = "subtitle"
# A file may hold many texts, so a guessed heading lapses: after so many paragraphs, or sooner if nothing sets it off.
_LONGEST_SECTION, _REACH_OF_A_GUESS = 100, 10
_LINE_END = re.compile("\r\n?|[\n\v\x85\u2028\u2029]")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)\n(?=\d)")  # as between ※1 and an amount
_AHEAD = 12  # lines
_CAPTION = re.compile("[（(][^（()）。]+[）)]")
_NAMES_A_VALUE = re.compile(r"[^\d\s]\s?[：:]\s*\S")
_AMOUNT = re.compile(r"\d\s?(?:[万億千]?円|[%％]|時|分|[かヶカ]月|営業日|日|mg|m[lL])")
_SENTENCE_WITHIN = re.compile("。(?![）)」』])")


def blocks_of_lines(lines: Sequence[str | Block], places: Sequence[str] = (), are_whole: bool = False) -> list[Block]:
    """Join the lines that a margin broke, and find headings, items and tables. An empty line ends a paragraph.

    `places` has one for each line, and a block has the place of its first. A block among the lines passes unchanged.
    With `are_whole`, each line is a paragraph as its author ended it.
    """
    return [block for block, _ in Outline().read(lines, places, are_whole) if block.text]


def blocks_of_text(text: str, has_notes: bool = False) -> list[Block]:
    lines = _LINE_END.split(text)
    if len(lines) == 1 and text.endswith("。") and len(found := read_lines(lines, ())) == 1 and not found[0].style:
        return [Block("paragraph", found[0].text)]  # as most records are
    return [block for block, _ in Outline(has_notes).read(lines) if block.text]


def blocks_of_fields(texts: Sequence[str]) -> list[Block]:
    """The columns of a row. A short one, such as a question or a category, heads those after it."""
    *first, last = [blocks_of_text(text) for text in texts]
    blocks = []
    for level, own in enumerate(first):
        text = " ".join(block.text for block in own)
        is_heading = len(text) <= _LONGEST_QUESTION and (level == 0 or len(own) == 1)
        blocks += [Block("heading", text, level - len(texts))] if is_heading else _as_written(own)
    return blocks + _as_written(last)


def _as_written(blocks: list[Block]) -> list[Block]:
    """A cell ends where its author ended it, with a stop or without."""
    body = max((at for at, block in enumerate(blocks) if block.kind != "heading"), default=-1)
    is_text = [block.kind == "broken" or at > body for at, block in enumerate(blocks)]
    return [Block("paragraph", each.text) if text else each for each, text in zip(blocks, is_text, strict=True)]


def unwrapped(lines: Sequence[str]) -> str:
    """The text of a block whose kind is known, with only the line breaks that its author meant."""
    stretches = _BETWEEN_NUMBERS.split("\n".join(lines))
    return "\n".join(line.text for each in stretches for line in joined(read_lines(each.split("\n"), ())))


def with_appendices(blocks: Sequence[Block]) -> Iterator[Block]:
    """別表 and 附則 end the articles and chapters above them, also where those are stated headings."""
    above: list[Block] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if (style := _opening(block)) in ("appendix", "supplement"):
            is_listed = following is None or _opening(following) == style
            if block.kind == "heading" or (_is_a_title(block.text, 2) and not is_listed):
                levels = [each.level for at, each in enumerate(above) if at or _opening(each) in LAW]  # but the title's
                levels.append(block.level if block.kind == "heading" else above[0].level + 1 if above else 1)
                block = block._replace(kind="heading", level=min(levels))
        if block.kind == "heading":
            above = [*(each for each in above if each.level < block.level), block]
        yield block


def _opening(block: Block) -> str:
    is_short = block.kind in ("heading", "paragraph") and len(block.text) <= 2 * _LONGEST_HEADING
    return next((line.style for line in read_lines([block.text], ())), "") if is_short else ""


@dataclass
class Outline:
    """Reads a document piece by piece."""

    has_notes: bool = False  # so that a line without a stop or a mark is text, and no heading
    _headings: list[str] = field(default_factory=list)  # the styles of those that are open
    _lists: list[Line] = field(default_factory=list)  # the last item of each open list
    _stated: dict[str, int] = field(default_factory=dict)  # the level of each style that a stated heading had
    _outermost: int = 1
    _last: Kind | None = None
    _is_announced: bool = False
    _has_title: bool = False
    _reach: int = 0  # this and the next in paragraphs
    _since_a_mark: int = 0

    def read(
        self, raw: Sequence[str | Block], places: Sequence[str] = (), are_whole: bool = False
    ) -> Iterator[tuple[Block, bool]]:
        """Each block, and whether an empty line stands above it. A heading without text only ends the one before."""
        lines = read_lines(raw, places)
        if not are_whole:
            mark_furniture(lines)
        lines = list(with_rows(lines) if are_whole else joined(list(with_rows(lines))))
        body = [line for line in lines if not line.block or line.block.kind != "furniture"]
        at = 0
        for line in lines:
            if line.block and line.block.kind == "furniture":
                yield line.block, False
                continue
            at += 1
            for number, block in enumerate(self._blocks(line, body[at : at + _AHEAD])):
                yield block, line.gap and not number
                self._last = block.kind if block.text or not line.block else None

    def _blocks(self, line: Line, ahead: list[Line]) -> Sequence[Block]:
        if line.block:
            self._lists, self._is_announced = [], False
            if line.block.kind == "heading":
                self._headings, self._outermost, self._has_title = [], line.block.level + 1, False
                self._reach = 0
                self._stated |= {_style(each): line.block.level for each in read_lines([line.text], ()) if each.style}
            return [line.block]
        text, style = line.text, line.style
        if style == "article":
            return self._article(line)
        if style == "appendix" and any(
            each.style == style for each in (*self._lists[-1:], *ahead[:1])
        ):  # a list of them
            return [self._item(line, style)]
        if style in LAW:
            return self._paragraph(line, ahead) if is_finished(text) else [self._heading(line, style)]
        if style == "hashes":
            return [self._heading(line, line.mark, text.removeprefix(line.mark).strip())]
        if style == "question" and len(text) <= _LONGEST_QUESTION:
            return [self._heading(line, style)]
        if style in ("question", "answer") or (style == "title" and line.mark != text):
            return self._paragraph(line, ahead, is_whole=True)
        return self._marked(line, ahead) if style else self._unmarked(line, ahead)

    def _article(self, line: Line) -> list[Block]:
        rest = line.text.removeprefix(line.mark)
        caption = _CAPTION.match(rest.lstrip())
        body = (rest.lstrip()[caption.end() :] if caption else rest).strip()
        if not is_finished(body) and len(body) <= _LONGEST_HEADING:
            return [self._heading(line, "article")]
        heading = self._heading(line, "article", line.text.removesuffix(body).strip())
        return [heading, *self._paragraph(Line(body, line.place), [], is_whole=True)]

    def _marked(self, line: Line, ahead: list[Line]) -> Sequence[Block]:
        style = _style(line)
        is_alone = not ahead and self._last in (None, "paragraph") and not self._is_announced
        if is_alone and line.style not in _NEVER_HEADINGS and _is_a_title(line.text) and not _states_a_fact(line.text):
            return [self._heading(line, style)]
        is_a_condition = "article" in self._headings or line.text.endswith(("こと", "もの"))
        could_head = ahead and line.style not in _NEVER_HEADINGS and not is_a_condition and _is_a_title(line.text)
        if could_head and not _follows(line, ahead[0]) and not _NAMES_A_VALUE.search(line.text, len(line.mark)):
            sibling = next((each for each in self._lists if _style(each) == style), None)
            goes_on = sibling and _follows(sibling, line) and (sibling.gap or not line.gap)
            after = next((each for each in ahead if _style(each) == style), None)
            goes_on = goes_on or (after and _follows(line, after) and has_stop(after.text))  # as steps are
            is_listed = (self._is_announced or self._lists) and style not in self._headings and not _is_prose(ahead[0])
            if line.style == "title" or not (goes_on or (is_listed and not (line.gap and not ahead[0].gap))):
                return [self._heading(line, style)]
        return [self._item(line, style)]

    def _unmarked(self, line: Line, ahead: list[Line]) -> Sequence[Block]:
        text = line.text
        is_indented = line.indent > (self._lists[0].indent + 2 if self._lists else 2)
        if is_finished(text):
            is_beneath = is_indented and (self._lists or self._is_announced) and not line.gap
            return [self._item(line, _BARE)] if is_beneath else self._paragraph(line, ahead)
        if ahead and ahead[0].style == "article" and _CAPTION.fullmatch(text):
            return [self._heading(line, "caption")]
        if _SENTENCE_WITHIN.search(text) or text[-1] in "：:" or (self.has_notes and not self._is_announced):
            return self._paragraph(line, ahead)
        heads_prose = bool(ahead) and _is_prose(ahead[0]) and not ahead[0].gap
        is_in_list = bool(self._lists) and not line.gap and (is_indented or _style(self._lists[-1]) == _BARE)
        is_first = self._is_announced and not self._lists and not (line.gap and heads_prose)
        is_under_heading = self._last == "heading" and not line.gap and not heads_prose and not _is_marked(ahead)
        is_under_heading = is_under_heading and (
            self._headings[-1:] not in ([_BARE], [_SUBTITLE]) or _ends_a_group(ahead)
        )
        states_a_fact = _NAMES_A_VALUE.search(text) or (not heads_prose and self._last and _AMOUNT.search(text))
        if is_in_list or is_first or is_under_heading or states_a_fact:
            return [self._item(line, _BARE)]
        if not _is_a_title(text, 1.5 if heads_prose and "、" not in text else 1):
            return self._paragraph(line, ahead)
        heading = self._heading(line, _BARE)
        self._has_title = self._has_title or (self._last is None and not heads_prose)
        self._reach = _REACH_OF_A_GUESS if not line.gap and (heads_prose or self._last) else _LONGEST_SECTION
        return [heading]

    def _paragraph(self, line: Line, ahead: list[Line], is_whole: bool = False) -> Sequence[Block]:
        text = line.text
        self._lists, self._is_announced = [], bool(ahead or is_whole) and announces(text)
        is_whole = is_whole or is_finished(text) or self._is_announced or _is_marked(ahead)
        if not is_whole and (not ahead or _SENTENCE_WITHIN.search(text) or grammar.ends_open(text)):
            return [Block("broken", text, 0, line.place)]
        blocks = [Block("paragraph", text, 0, line.place)]
        self._since_a_mark += 1
        self._reach -= 1
        if not self._reach and self._headings:
            del self._headings[-1 if self._since_a_mark < _LONGEST_SECTION else 0 :]
            self._has_title = self._has_title and bool(self._headings)
            blocks.append(Block("heading", "", self._outermost + len(self._headings)))
        return blocks

    def _item(self, line: Line, style: str) -> Block:
        lists = self._lists
        is_a_clause = style == "figure" and "article" in self._headings  # beside the first, which has no number
        if is_a_clause:
            lists.clear()
        for depth, each in enumerate(lists):
            if _style(each) == style and (line.style != "bullet" or line.indent <= each.indent):
                del lists[depth:]
                break
        lists.append(line)
        self._is_announced = announces(line.text)
        return Block("item", line.text, PARAGRAPH_LEVEL if is_a_clause else len(lists), line.place)

    def _heading(self, line: Line, style: str, text: str | None = None) -> Block:
        """A style is as deep as where it first appears, but the parts of a law have their own order."""
        open_ = self._headings
        if style in self._stated and _is_numbered(style):
            self._outermost, self._has_title = self._stated[style], False
            open_.clear()
        if self._since_a_mark >= _LONGEST_SECTION:
            open_.clear()
            self._has_title = False
        if style != _BARE or not open_:
            self._since_a_mark = 0
        title = int(self._has_title)
        if style in LAW:
            outer = LAW[1 + (style in ("part", "chapter")) : LAW.index(style)]  # a table of contents ends with 附則
            open_[title:] = [each for each in open_[title:] if each in outer]
        elif style == _BARE and self._last == "heading" and len(open_) == title:
            style = _SUBTITLE
        elif style == _BARE and set(open_) <= {_BARE, _SUBTITLE}:
            open_.clear()
            self._has_title = False
        elif style == _BARE and line.gap and self._last != "heading" and _BARE not in open_[title:]:
            # It may as well stand beside a heading without a number, and no context is better than a wrong one.
            open_[title:] = itertools.takewhile(_is_numbered, open_[title:])
        elif style in open_[title:]:
            del open_[open_.index(style, title) :]
        elif open_[-1:] == [_SUBTITLE] or (open_[title:][-1:] == [_BARE] and self._last != "heading"):
            open_.pop()
        open_.append(style)
        self._lists, self._is_announced, self._reach = [], False, _LONGEST_SECTION
        return Block("heading", line.text if text is None else text, self._outermost + len(open_) - 1, line.place)


def _style(line: Line) -> str:
    """Lines of one style are siblings: 2.1 and 3.4 are, and ■ and ● are not."""
    if line.style == "outline":
        return f"outline {len(re.findall(r'[0-9０-９]+', line.mark))}"
    return line.mark if line.style in ("shape", "bullet") else line.style or _BARE


def _is_numbered(style: str) -> bool:
    return style in (*LAW, "number", "roman") or style.startswith(("outline", "#"))


def _follows(one: Line, other: Line) -> bool:
    """As the next of its list."""
    if _style(one) != _style(other):
        return False
    numbers = [re.findall("[0-9]+", unicodedata.normalize("NFKC", each.mark)) for each in (one, other)]
    return not all(numbers) or int(numbers[0][-1]) + 1 == int(numbers[1][-1])


def _is_a_title(text: str, leeway: float = 1) -> bool:
    return (
        len(text) <= leeway * _LONGEST_HEADING and "。" not in text and not is_finished(text) and text[-1] not in "、，"
    )


def _states_a_fact(text: str) -> bool:
    return bool(_NAMES_A_VALUE.search(text) or _AMOUNT.search(text))


def _is_prose(line: Line) -> bool:
    return not line.style and not line.block and is_finished(line.text)


def _is_marked(ahead: list[Line]) -> bool:
    return bool(ahead) and bool(ahead[0].block or (ahead[0].style and not ahead[0].gap))


def _ends_a_group(ahead: list[Line]) -> bool:
    """An empty line or the end comes before any sentence does, so these short lines are no stack of titles."""
    return not ahead or ahead[0].gap or not any(_is_prose(each) and not each.gap for each in ahead[:2])
