"""Fill-in-the-middle: whole clauses are hidden, and the text on both sides is the prompt."""

import re
from collections.abc import Iterator

from datagen import keyed
from datagen.personal.placeholders import has_placeholder
from datagen.tasks.kinds.base import MARKER, Material, Task, TaskKind, Template, looks_like_a_marker

_FEWEST_CHARS = 5  # in each of the three pieces
_COMMA = re.compile(r"[、，](?<![0-9０-９].)|[、，](?![0-9０-９])")  # not that of １，０００


def _make(material: Material) -> Iterator[Task]:
    config = material.config
    if cut := _cut(material):
        before, middle, after = cut
        yield Task(config.prompt("fim", text=before + MARKER + after, limit=config.continuation_chars), middle)
    else:
        material.tally.note("no_middle", material.passage.text)


def _cut(material: Material) -> tuple[str, str, str] | None:
    """The text before, one or more whole clauses, and the text after; or None where no two cuts allow that."""
    passage, config, text = material.passage, material.config, material.passage.text
    if looks_like_a_marker(text):
        return None
    edges = sorted({*passage.sentence_ends, *(each.end() for each in _COMMA.finditer(text, passage.body_start))})
    edges = [edge for edge in edges if passage.body_start + _FEWEST_CHARS <= edge <= len(text) - _FEWEST_CHARS]
    spans = [(start, end) for start in edges for end in edges if 0 < end - start <= config.continuation_chars]
    keyed.generator(config.seed, passage.passage_id, "fim").shuffle(spans)
    for start, end in spans:
        before, _, after = text[start:end].partition(middle := text[start:end].strip())
        before, after = text[:start] + before, after + text[end:]
        is_hidden = middle not in before and middle not in after and not has_placeholder(middle)
        if len(middle) >= _FEWEST_CHARS and is_hidden and "_" not in before[-1] + after[0]:
            return before, middle, after
    return None


_TEMPLATE = Template("__に入る文章を{limit}文字以内で書け。\n本文: {text}", optional=("limit",))
KIND = TaskKind(_make, "asks for the clauses that are missing from the middle", "continuations", _TEMPLATE)
