"""One file in, its records out, in bounded memory."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

import pyarrow as pa

from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import arrow, json_files, markdown, plain, sheets
from datagen.corpus.readers.source import Record, Source
from datagen.errors import UserError, first_line
from datagen.tally import Tally

Reader = Callable[[Source], Iterator[Record]]

_STREAMED: dict[str, Reader] = {
    ".txt": plain.read,
    ".text": plain.read,
    ".md": markdown.read,
    ".markdown": markdown.read,
    ".jsonl": json_files.read_lines,
    ".ndjson": json_files.read_lines,
    ".json": json_files.read_document,
    ".csv": sheets.read_delimited,
    ".tsv": sheets.read_delimited,
}
READERS = _STREAMED | {".xlsx": sheets.read_workbook, ".parquet": arrow.read_parquet, ".arrow": arrow.read_arrow}
_CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


def is_readable(name: str) -> bool:
    return _format(name)[0] is not None


def read_records(stream: BinaryIO, name: str, config: CorpusConfig, tally: Tally) -> Iterator[Record]:
    """`name` chooses the format and is what messages call the file."""
    reader, codec = _format(name)
    assert reader is not None
    try:
        source = Source(pa.CompressedInputStream(stream, codec) if codec else stream, name, config, tally)
        for record in reader(source):
            source.require_size(len(record.text), "a record")
            yield record
    except UnicodeError:
        raise UserError(
            f"{name} is not {config.encoding} text; name its encoding with --encoding (such as cp932, euc-jp, utf-16)"
        ) from None
    except OSError as error:
        raise UserError(f"cannot read {name}{f' as {codec}' if codec else ''}: {first_line(error)}") from None


def _format(name: str) -> tuple[Reader | None, str | None]:
    path = PurePosixPath(name.lower())
    if path.suffix in _CODECS:
        return _STREAMED.get(PurePosixPath(path.stem).suffix), _CODECS[path.suffix]
    return READERS.get(path.suffix), None
