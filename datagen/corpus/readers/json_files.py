"""JSON Lines, JSON arrays, and iCorpus's case reports."""

import json
import re
from collections.abc import Iterator
from typing import Any

from datagen import keyed
from datagen.corpus.readers.source import MOST_CHARS, Malformed, Record, Source
from datagen.errors import BadFile, first_line

_CHUNK_CHARS = 1 << 16
_LONGEST_TOKEN = 32  # a number, a word or an escape that is this near the window's end may be cut
_MOST_VALUES = 2_000_000  # in an item, since each takes up to 100 bytes
_NO_VALUE_WITHIN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|\[\s*]|{\s*}', re.DOTALL)
_MARK = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN is pandas' empty cell


def read_lines(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1 + (source.piece.lines_before if source.piece else 0)):
        if not line.strip():
            continue
        place = f"{source.name}, line {number}"
        try:
            row = _DECODER.decode(line)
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
    text, number = _Text(source), 1
    try:
        while mark := text.peek():
            is_array = mark == "[" and text.take("[")
            goes_on = not (is_array and text.take("]"))
            while goes_on:
                yield text.value()
                number += 1
                goes_on = is_array and not text.take("]")
                if goes_on and not text.take(","):
                    raise ValueError("Expecting ',' or ']'")
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        # There is no telling where the next record begins, so the rest of the file is lost.
        cause = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", first_line(error))
        raise BadFile(f"{source.name} is not JSON from item {number} on ({cause})") from None


class _Text:
    """A window on the file, which doubles until it holds the next value."""

    def __init__(self, source: Source) -> None:
        self.source, self.at, self.ended = source, 0, False
        self.held = source.text.read(_CHUNK_CHARS).removeprefix("\ufeff")

    def peek(self) -> str:
        while not (mark := _MARK.search(self.held, self.at)) and not self.ended:
            self.at = len(self.held)
            self._widen()
        self.at = mark.start() if mark else len(self.held)
        return mark[0] if mark else ""

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.held, self.at)
                if self.ended or end < len(self.held) - _LONGEST_TOKEN:
                    self._limit_values(end, _MOST_VALUES)
                    self.at = end
                    return value
            except json.JSONDecodeError as error:
                is_cut = error.pos >= len(self.held) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if self.ended or not is_cut:
                    raise
            self._widen()

    def _widen(self) -> None:
        rest, longest = self.held[self.at :], 6 * MOST_CHARS + _CHUNK_CHARS  # \uXXXX spells a character in six
        if len(rest) >= longest:
            self.source.require_size(len(rest), "a record")
        more = self.source.text.read(min(max(len(rest), _CHUNK_CHARS), longest - len(rest)))
        self.held, self.at, self.ended = rest + more, 0, not more
        self._limit_values(len(rest), _MOST_VALUES)
        self._limit_values(len(self.held), 2 * _MOST_VALUES)  # it is decoded next, and may also hold later items

    def _limit_values(self, end: int, most: int) -> None:
        """Each value within an array or an object follows a comma or a bracket."""
        if end - self.at <= most or sum(self.held.count(mark, self.at, end) for mark in ",[{") <= most:
            return
        if sum(map(_NO_VALUE_WITHIN.sub("", self.held[self.at : end]).count, ",[{")) > most:
            raise BadFile(f"{self.source.name} has an item of over {_MOST_VALUES:,} values, the limit; split it")
