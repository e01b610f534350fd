"""Parquet, and the Arrow files that Hugging Face's save_to_disk writes."""

import contextlib
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from datagen.corpus.readers.source import Record, Source
from datagen.errors import UserError, first_line

_BATCH_ROWS, _BUFFER_BYTES = 256, 1 << 20


def read_parquet(source: Source) -> Iterator[Record]:
    with _explained(source, "Parquet"):
        file = pq.ParquetFile(source.stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        yield from _records(file.iter_batches(_BATCH_ROWS, columns=_columns(file.schema_arrow, source)), source)


def read_arrow(source: Source) -> Iterator[Record]:
    with _explained(source, "Arrow stream"):
        batches = pa.ipc.open_stream(source.stream)
        columns = _columns(batches.schema, source)
        yield from _records((batch.select(columns) for batch in batches), source)


def _columns(schema: pa.Schema, source: Source) -> list[str]:
    return [name for name in source.fields(schema.names, source.name) if name]


def _records(batches: Iterable[pa.RecordBatch], source: Source) -> Iterator[Record]:
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        yield from source.records(row, f"{source.name}, row {number}")


@contextlib.contextmanager
def _explained(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except pa.ArrowInvalid as error:
        raise UserError(f"{source.name} is not a whole {kind} file: {first_line(error)}") from None
