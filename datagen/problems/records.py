"""The records of a published file, each with the place where it stood."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from datagen.benchmarks.tables import JSON_LINES, suffix
from datagen.errors import UserError, first_line

SUFFIXES = (".json", *JSON_LINES, ".parquet")
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


def records(name: str, content: bytes) -> Iterator[tuple[str, Any]]:
    return _parquet(name, content) if suffix(name) == ".parquet" else _json(name, content)


def _parquet(name: str, content: bytes) -> Iterator[tuple[str, Any]]:
    try:
        rows = pq.ParquetFile(pa.BufferReader(content)).read().to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{name} is not Parquet ({first_line(error)}); download it again") from None
    return ((f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _json(name: str, content: bytes) -> Iterator[tuple[str, Any]]:
    """JSON Lines, an array or one object. The name does not tell which: AQuA's .json files are JSON Lines."""
    try:
        text = content.decode("utf-8-sig").rstrip()
    except UnicodeError:
        raise UserError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    at, end = len(text) - len(text.lstrip()), len(text)
    if text.startswith("[", at):
        if not text.endswith("]"):
            last = text.count("\n") + 1
            raise UserError(f"{name}, line {last} ends the file before its array is closed; download it again")
        at, end = at + 1, end - 1
    line, counted = 1, 0
    while (gap := _BETWEEN.match(text, at)) and gap.end() < end:
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        try:
            record, at = _DECODER.raw_decode(text, gap.end())
        except ValueError as error:
            cause = getattr(error, "msg", first_line(error))
            raise UserError(f"{name}, line {line} begins a row that is not JSON ({cause}); mend or remove it") from None
        yield f"{name}, line {line}", record
