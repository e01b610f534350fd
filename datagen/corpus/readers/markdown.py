"""Markdown: the prose of each section is a record. Code, tables, HTML blocks and the marks themselves are dropped."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from datagen.corpus.readers.source import MOST_CHARS, Record, Source
from datagen.tally import size

_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---\n", re.DOTALL)
# CommonMark leaves **「語」**を as it is, though Japanese writers mean emphasis.
_STRAY_EMPHASIS = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_BREAKS = ("softbreak", "hardbreak")


def read(source: Source) -> Iterator[Record]:
    text = source.text.read(MOST_CHARS + 1).removeprefix("\ufeff")
    source.require_size(len(text), "a Markdown document")
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(_FRONT_MATTER.sub("", text))
    sections: list[list[str]] = [[]]
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "heading_open":
            sections.append([])
        elif token.type in ("fence", "code_block", "html_block"):
            source.tally.note("markup", token.content, count=0)
        elif token.type == "inline" and before and before.type in ("paragraph_open", "heading_open"):
            shown = (each for each in token.children or [] if each.type in ("text", "code_inline", *_BREAKS))
            prose = "".join("\n" if each.type in _BREAKS else each.content for each in shown)
            sections[-1].append(_STRAY_EMPHASIS.sub(r"\1", prose))
    records = [Record("\n".join(section)) for section in sections if section]
    if markup := size(text) - sum(size(record.text) for record in records):
        source.tally.note("markup", "")
        source.tally.counts["characters"] += markup
        source.tally.characters["markup"] += markup
    yield from records
