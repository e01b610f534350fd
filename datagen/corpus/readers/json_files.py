"""JSON Lines, JSON arrays, and iCorpus's case reports."""

import json
from collections.abc import Iterator
from typing import Any

import ijson

from datagen import keyed
from datagen.corpus.readers.source import MOST_CHARS, Malformed, Record, Source
from datagen.errors import UserError, first_line

_CHUNK_CHARS = 1 << 14


def read_lines(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        place = f"{source.name}, line {number}"
        try:
            row = json.loads(line, strict=False, parse_constant=lambda _: None)  # NaN is pandas' empty cell
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long")
            source.skip(Malformed(f"{place} is not JSON ({cause}); JSON Lines has one whole object a line"), line)
        else:
            yield from source.records(row, place)


def read_document(source: Source) -> Iterator[Record]:
    """An array of objects or of strings, or objects one after another."""
    sentences = []
    for number, row in enumerate(_values(source), 1):
        if isinstance(row, dict) and "sentence_id" in row and isinstance(row.get("chars"), list):
            sentences.append("".join(map(str, row["chars"])))
        elif isinstance(row, str):
            yield Record(row)
        else:
            yield from source.records(row, f"{source.name}, item {number}")
    if sentences:  # an iCorpus file is one case, and the id keeps it on one side of the split
        yield Record("\n".join(sentences), keyed.digest(*sentences))


def _values(source: Source) -> Iterator[Any]:
    chunk = source.text.read(_CHUNK_CHARS).removeprefix("\ufeff")
    if not chunk.strip():
        return
    values = ijson.sendable_list()
    parser = ijson.items_coro(values, "item" if chunk.lstrip()[0] == "[" else "", multiple_values=True)
    done = unfinished = 0
    try:
        while chunk:
            try:
                parser.send(chunk.encode())
            except UnicodeError:
                raise ijson.JSONError("a \\u escape spells half a character") from None
            unfinished = 0 if values else unfinished + len(chunk)
            if unfinished > 6 * MOST_CHARS:  # \uXXXX spells a character in six
                source.require_size(unfinished, "a record")
            yield from values
            done += len(values)
            values.clear()
            chunk = source.text.read(_CHUNK_CHARS)
        parser.close()
    except ijson.JSONError as error:
        # There is no telling where the next record begins, so this cannot be skipped.
        raise UserError(f"{source.name} is not JSON from item {done + len(values) + 1} on ({_cause(error)})") from None
    yield from values


def _cause(error: Exception) -> str:
    said = error.args[0] if error.args else ""
    return first_line(ValueError(said.decode(errors="replace")) if isinstance(said, bytes) else error)
