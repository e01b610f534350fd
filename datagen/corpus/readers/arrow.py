"""Parquet, and the Arrow files that Hugging Face's save_to_disk writes."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datagen.archives import refuse_a_bomb
from datagen.corpus.readers.source import Record, Source
from datagen.errors import BadFile, first_line

_BATCH_ROWS, _BATCH_BYTES, _BUFFER_BYTES = 256, 1 << 26, 1 << 20


def read_parquet(source: Source) -> Iterator[Record]:
    with _explained(source, "Parquet"):
        file = pq.ParquetFile(source.stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        columns = _columns(file.schema_arrow, source)
        groups = _groups(file.metadata, source)
        before = sum(file.metadata.row_group(number).num_rows for number in range(groups[0] if groups else 0))
        batches = file.iter_batches(_batch_rows(file.metadata, columns, source), groups, columns)
        yield from _records(batches, source, before)


def read_arrow(source: Source) -> Iterator[Record]:
    with _explained(source, "Arrow stream"):
        batches = pa.ipc.open_stream(source.stream)
        columns = _columns(batches.schema, source)
        yield from _records((batch.select(columns) for batch in batches), source)


def _groups(metadata: pq.FileMetaData, source: Source) -> list[int]:
    """The row groups that begin in this piece."""
    numbers, piece = range(metadata.num_row_groups), source.piece
    chunks = (map(group.column, range(group.num_columns)) for group in map(metadata.row_group, numbers))
    starts = itertools.accumulate((sum(chunk.total_compressed_size for chunk in each) for each in chunks), initial=0)
    return [
        number
        for number, start in zip(numbers, starts, strict=False)
        if not piece or start // piece.size == piece.number
    ]


def _batch_rows(metadata: pq.FileMetaData, columns: list[str], source: Source) -> int:
    """Fewer where rows are long. The stated sizes give away a file that is over the limit, before it is unpacked."""
    longest = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.path_in_schema.partition(".")[0] in columns or chunk.path_in_schema in columns:
                packed, size = chunk.total_compressed_size, chunk.total_uncompressed_size
                mean = size // max(group.num_rows, 1)
                source.require_size(mean // 4, "a record")  # a character has at most four bytes
                refuse_a_bomb(source.name, packed, size)
                # Rows that only point into a dictionary may each be as long as it is.
                rows_bytes = packed - (
                    chunk.data_page_offset - (chunk.dictionary_page_offset or chunk.data_page_offset)
                )
                longest = max(longest, size if rows_bytes < 4 * group.num_rows else mean)
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES // longest))


def _columns(schema: pa.Schema, source: Source) -> list[str]:
    text_fields, id_field = source.fields(schema.names, source.name)
    return list(dict.fromkeys(name for name in (*text_fields, id_field) if name))


def _records(batches: Iterable[pa.RecordBatch], source: Source, before: int = 0) -> Iterator[Record]:
    for number, row in enumerate(_rows(batches, source), before + 1):
        yield from source.records(row, f"{source.name}, row {number}")


def _rows(batches: Iterable[pa.RecordBatch], source: Source) -> Iterator[dict[str, object]]:
    """No stated size tells how often the rows repeat a dictionary's entry, so their bytes are counted as they come."""
    at, packed, decoded = source.stream.tell(), source.stream.seek(0, 2), 0
    source.stream.seek(at)
    for batch in batches:
        batch.validate(full=True)  # Arrow trusts a file's offsets, and would read outside its memory
        size = sum(map(_decoded_bytes, batch.columns))
        source.require_size(size // max(len(batch), 1) // 4, "a record")
        refuse_a_bomb(f"{source.name}, in its first rows alone,", packed, decoded := decoded + size)
        yield from batch.to_pylist()


def _decoded_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.large_string()):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    return int(column.nbytes)


@contextlib.contextmanager
def _explained(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise BadFile(f"{source.name} is not a whole {kind} file: {first_line(error)}") from None
