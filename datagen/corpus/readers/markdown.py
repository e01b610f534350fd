"""Markdown: each section is a record. Code, hidden and struck words and the marks themselves are dropped."""

import html
import re
import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from datagen.corpus.cleaning import clean_characters
from datagen.corpus.document import Block, sections, table_rows
from datagen.corpus.forms import fields_of
from datagen.corpus.layout import blocks_of_lines, unwrapped, with_appendices
from datagen.corpus.readers.documents import seen, tables
from datagen.corpus.readers.source import MOST_CHARS, Record, Source
from datagen.tally import size

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n(#.*\n)*[\w-]+ ?[:=](?s:.*?)\n\1\n")
_READINGS_AND_NOTE_MARKS = re.compile(r"<(r[tp])>[^<]*</\1>|\[\^[\w-]{1,50}\]:?")
_NOTE_MARK_BETWEEN_NUMBERS = re.compile(r"(?<=\d)\[\^[\w-]{1,50}\](?=\d)")
_COMMENT = re.compile(r"(?<!\S)%%(?s:.{1,2000}?)%%(?!\S)")  # Obsidian's
# The boxes of VitePress, Docusaurus, Zenn and Qiita; of GitHub and Obsidian; and of MkDocs. A box's title is text.
_FENCED_BOX = re.compile(r"^( *):{3,} *\{?[\w-]*\}?(?: +(?:alert|info|warn)\b)?(?:\{.*\})?\[?(.*?)\]? *$", re.MULTILINE)
_QUOTED_BOX = re.compile(r"^( *>) *\[![A-Za-z]+\][+-]?(.*)$", re.MULTILINE)
_INDENTED_BOX = re.compile(r'^(?:!!!|\?\?\?\+?) [\w -]+(?:"(.*)")? *\n((?:(?: {4}.*)?\n)*)', re.MULTILINE)
_LEFT_IN_TEXT = re.compile(r"\A\[[ xX]\] |\s*\{[#:.][^{}]*\}\Z|\{%.*?%\}|\{\{[<%].*?[>%]\}\}|\A\[\[?(?:toc|TOC)\]\]?\Z")
_HIGHLIGHT_OR_WIKI_LINK = re.compile(r"==(?=\S)([^=\n]{1,200})(?<=\S)==|\[\[(?:[^\[\]|\n]*\|)?([^\[\]\n]+)\]\]")
# CommonMark takes no * or ~~ beside punctuation for a mark unless a space is on its other side, as in English.
# A letter that no text has, between the two, makes it one. In 2*3*4 it is none.
_LETTER = "\ufdd0"
_BESIDE_PUNCTUATION = re.compile(r"(?<=[^\s*~\\])(?:\*{1,3}|~~)(?=[^\s*~])")
_UNDERSCORES = re.compile(r"(?<![_\x21-\x7e])__([^_\s\x21-\x7e][^_\n]{0,40})__(?!_)")  # not snake__case
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")
_NO_PROSE = re.compile(r"\s*<(?:script|style|pre|\?)", re.IGNORECASE)
_CONTAINER = re.compile(r"<(/?)(div|section|aside|dialog|template|span|font|del|s)\b[^<>]*>", re.IGNORECASE)
_DEEPEST = 20  # containers
_TABLE_RULE = re.compile(r"\n\|? ?:?-{3,}:? ?\|")
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(source: Source) -> Iterator[Record]:
    text, tally = source.text.read(MOST_CHARS + 1).removeprefix("\ufeff"), source.tally
    source.require_size(len(text), "a Markdown document")
    tokens, counted = _PARSER.parse(_as_commonmark(text)), tally.counts["characters"]
    records = list(sections(with_appendices(list(_blocks(tokens, _Html(tokens, source))))))
    left_out = tally.counts["characters"] - counted
    if (markup := size(text) - left_out - sum(size(record.text) for record in records)) > 0:
        tally.note("markup", "")
        tally.counts["characters"] += markup
        tally.characters["markup"] += markup
    yield from records


class _Html:
    """The HTML within Markdown, which is read as a page's is."""

    def __init__(self, tokens: Sequence[Token], source: Source) -> None:
        self.name, self.tally = source.name, source.tally
        self.open: list[str] = []  # the tags that stand around the Markdown which is being read
        self._all = "".join(
            each.content for each in tokens if each.type in ("html_block", "inline") and "<" in each.content
        )
        self._screen: Any = None

    def blocks(self, content: str) -> list[Block]:
        from datagen.corpus.readers.documents import web  # most files have none

        self._screen = self._screen or web.Screen(web.parsed(_restored(self._all).encode(), self.name), self.tally)
        page = web.parsed(_restored("".join(self.open) + content).encode(), self.name)
        deque(self._screen.show(page), 0)
        return list(web.blocks(page, self.name, self.tally))

    def enter(self, content: str) -> None:
        for tag in _CONTAINER.finditer(content):
            self.open = self.open[:-1] if tag[1] else [*self.open, tag[0]][-_DEEPEST:]


def _as_commonmark(text: str) -> str:
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", clean_characters(text)))
    text = _READINGS_AND_NOTE_MARKS.sub("", _NOTE_MARK_BETWEEN_NUMBERS.sub(" ", text))
    text = _QUOTED_BOX.sub(r"\1\2\n\1", _FENCED_BOX.sub(r"\n\1\2\n", text))
    text = _INDENTED_BOX.sub(lambda box: f"\n{box[1] or ''}\n\n{textwrap.dedent(box[2])}\n", text + "\n")
    return _BESIDE_PUNCTUATION.sub(rf"{_LETTER}\g<0>{_LETTER}", _TIMES.sub("\ufdd1", text))


def _restored(text: str) -> str:
    return text.replace(_LETTER, "").replace("\ufdd1", "*")


def _blocks(tokens: Sequence[Token], page: _Html) -> Iterator[Block]:
    numbers: list[int | None] = []  # of the next item of each open list
    mark, cells = "", list[list[str]]()
    held = ""  # HTML that empty lines have parted
    for at, token in enumerate(tokens):
        kind, before = token.type, tokens[at - 1]
        if kind in ("fence", "code_block") or (kind == "html_block" and _NO_PROSE.match(token.content)):
            page.tally.note("markup", _restored(token.content) * (not page.open), count=0)
        elif kind == "html_block":
            held += token.content
            if at + 1 == len(tokens) or tokens[at + 1].type != kind or _NO_PROSE.match(tokens[at + 1].content):
                yield from page.blocks(held)
                page.enter(held)
                held = ""
        elif kind.endswith("list_open"):
            numbers.append(int(token.attrs.get("start", 1)) if kind == "ordered_list_open" else None)
        elif kind.endswith("list_close"):
            numbers.pop()
        elif kind == "list_item_open" and (number := numbers[-1]) is not None:
            mark, numbers[-1] = f"{number}. ", number + 1
        elif kind == "tr_open":
            cells.append([])
        elif kind == "table_close":
            fields = fields_of(cells)  # Markdown has no table without a header, so a form's first row poses as one
            if not fields and (not any(cells[0]) or tables.holds_amounts(cells[0])):
                yield from tables.statements(cells, [""] * len(cells), 0, states_merges=True)
            else:
                yield from table_rows(fields or cells, header=not fields)
            cells = []
        elif kind == "inline" and before.type in ("th_open", "td_open"):
            cells[-1].append(_prose(token, page))
        elif kind == "inline" and before.type == "heading_open":
            yield Block("heading", _prose(token, page), int(before.tag[1]))
        elif kind == "inline" and _TABLE_RULE.search(token.content):  # a table with a cell too many or too few
            yield from _guessed(_shown(token, page).split("\n"))
        elif kind == "inline" and (text := _prose(token, page)):
            yield Block("item", mark + text, len(numbers)) if numbers else Block("paragraph", text)
            mark = ""


def _guessed(lines: list[str]) -> Iterator[Block]:
    """These have no say in the document's headings."""
    for block in blocks_of_lines(lines):
        yield block._replace(kind="paragraph", level=0) if block.kind in ("heading", "broken") else block


def _shown(inline: Token, page: _Html) -> str:
    children = inline.children or []
    has_html = bool(page.open) or any(each.type in ("html_inline", "s_open") for each in children)
    pieces = []
    for each in children:
        if each.type in ("softbreak", "hardbreak"):
            pieces.append("<br>" if has_html else "\n")
        elif each.type in ("text", "code_inline", "image"):
            text = seen.picture(each.content) if each.type == "image" else each.content
            pieces.append(html.escape(text) if has_html else text)
        elif each.type in ("html_inline", "s_open", "s_close"):
            pieces.append(each.content or ("<s>" if each.type == "s_open" else "</s>"))
    if has_html:
        return "\n".join(block.text for block in page.blocks("".join(pieces)))
    return seen.settled(_restored("".join(pieces)), page.tally)


def _prose(inline: Token, page: _Html) -> str:
    text = _HIGHLIGHT_OR_WIKI_LINK.sub(r"\1\2", _LEFT_IN_TEXT.sub("", _shown(inline, page)))
    text = _UNDERSCORES.sub(r"\1", text).strip()
    return unwrapped(text.split("\n")) if "\n" in text else text
