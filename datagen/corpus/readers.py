"""One file in, its records out."""

import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from datagen.corpus.config import CorpusConfig
from datagen.errors import UserError, first_line


class Record(NamedTuple):
    text: str
    id: str | None = None


def is_readable(name: str) -> bool:
    return _suffix(name) in READERS


def read_records(stream: BinaryIO, name: str, config: CorpusConfig) -> Iterator[Record]:
    """`name` chooses the format and is what messages call the file."""
    try:
        yield from READERS[_suffix(name)](stream, name, config)
    except UnicodeError:
        raise UserError(
            f"{name} is not {config.encoding} text; name its encoding with --encoding (such as cp932, euc-jp, utf-16)"
        ) from None


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _lines(stream: BinaryIO, config: CorpusConfig) -> Iterator[str]:
    return (line.removeprefix("\ufeff") for line in io.TextIOWrapper(stream, encoding=config.encoding))


def _read_text(stream: BinaryIO, name: str, config: CorpusConfig) -> Iterator[Record]:
    lines = _lines(stream, config)
    texts: Iterable[str] = lines
    if config.unit == "file":
        texts = ["".join(lines)]
    elif config.unit == "paragraph":
        texts = ("".join(group) for _, group in itertools.groupby(lines, key=str.isspace))
    return (Record(text) for text in texts if text.strip())


def _read_json_lines(stream: BinaryIO, name: str, config: CorpusConfig) -> Iterator[Record]:
    for number, line in enumerate(_lines(stream, config), 1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            row = json.loads(line, strict=False, parse_constant=lambda _: None)  # NaN is pandas' empty cell
        except json.JSONDecodeError as error:
            raise UserError(f"{place} is not JSON ({error.msg}); JSON Lines has one whole object a line") from None
        if not isinstance(row, dict):
            raise UserError(f"{place} is not a JSON object; JSON Lines has one object a line")
        text_field, id_field = _choose_fields(list(row), place, config)
        yield _record(row[text_field], row.get(id_field), place, config)


def _read_parquet(stream: BinaryIO, name: str, config: CorpusConfig) -> Iterator[Record]:
    try:
        file = pq.ParquetFile(stream)
        text_field, id_field = _choose_fields(file.schema_arrow.names, name, config)
        for batch in file.iter_batches(batch_size=1024, columns=[text_field, id_field] if id_field else [text_field]):
            for row in batch.to_pylist():
                yield _record(row[text_field], row.get(id_field), name, config)
    except pa.ArrowInvalid as error:
        raise UserError(f"{name} is not a whole Parquet file: {first_line(error)}") from None


def _choose_fields(present: list[str], place: str, config: CorpusConfig) -> tuple[str, str | None]:
    text_field = _find_field(present, config.text_field, place)
    id_field = _find_field(present, config.id_field, place)
    listed = ", ".join(present) or "none"
    if text_field is None:
        raise UserError(f"{place} has no field '{config.text_field}'; choose with --text-field from: {listed}")
    # A misspelt --id-field would silently spread one patient or customer over both splits.
    if id_field is None and config.id_field != CorpusConfig.id_field:
        raise UserError(f"{place} has no field '{config.id_field}'; choose with --id-field from: {listed}")
    return text_field, id_field


def _find_field(present: list[str], wanted: str, place: str) -> str | None:
    if wanted in present:
        return wanted
    alike = [name for name in present if name.strip().casefold() == wanted.casefold()]
    if len(alike) > 1:
        raise UserError(f"{place}: '{wanted}' could mean {' or '.join(alike)}; spell the field exactly")
    return alike[0] if alike else None


def _record(text: object, identifier: object, place: str, config: CorpusConfig) -> Record:
    if text is not None and not isinstance(text, str):
        kind = type(text).__name__
        raise UserError(f"{place}: '{config.text_field}' holds {kind}, not text; choose another with --text-field")
    return Record(text or "", None if identifier is None or identifier == "" else str(identifier))


READERS: dict[str, Callable[[BinaryIO, str, CorpusConfig], Iterator[Record]]] = {
    ".txt": _read_text,
    ".text": _read_text,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".parquet": _read_parquet,
}
