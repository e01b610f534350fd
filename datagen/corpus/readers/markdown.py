"""Markdown: the prose of each section is a record. Code, tables, HTML blocks and the marks themselves are dropped."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from datagen.corpus.readers.source import MOST_CHARS, Record, Source
from datagen.corpus.sentences import is_finished
from datagen.tally import size

_FRONT_MATTER = re.compile(r"\A---\n(#.*\n)*[\w-]+:(?s:.*?)\n---\n")
_READINGS_AND_NOTE_MARKS = re.compile(r"<(r[tp])>[^<]*</\1>|\[\^[\w-]{1,50}\]:?")
# CommonMark leaves **「語」**を as it is, though Japanese writers mean emphasis.
_STRAY_EMPHASIS = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_BREAKS = ("softbreak", "hardbreak")


def read(source: Source) -> Iterator[Record]:
    text = source.text.read(MOST_CHARS + 1).removeprefix("\ufeff")
    source.require_size(len(text), "a Markdown document")
    body = _READINGS_AND_NOTE_MARKS.sub("", _FRONT_MATTER.sub("", text))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body)
    sections: list[list[str]] = [[]]
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block", "html_block"):
            source.tally.note("markup", token.content, count=0)
        elif before and before.type == "heading_open":
            sections += [[_prose(token)], []]
        elif before and before.type == "paragraph_open":
            sections[-1].append(_prose(token))
            if not is_finished(sections[-1][-1]):  # it would be taken for a broken line, and joined to the next
                sections.append([])
    records = [Record("\n".join(section)) for section in sections if any(section)]
    if markup := size(text) - sum(size(record.text) for record in records):
        source.tally.note("markup", "")
        source.tally.counts["characters"] += markup
        source.tally.characters["markup"] += markup
    yield from records


def _prose(inline: Token) -> str:
    shown = (each for each in inline.children or [] if each.type in ("text", "code_inline", *_BREAKS))
    return _STRAY_EMPHASIS.sub(r"\1", "".join("\n" if each.type in _BREAKS else each.content for each in shown)).strip()
