"""One file in, its records out, in bounded memory."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from datagen.corpus.config import CorpusConfig
from datagen.corpus.encodings import NeedsEncoding, encoding_of
from datagen.corpus.readers import aozora, arrow, compressed, documents, json_files, markdown, pieces, plain, sheets
from datagen.corpus.readers.pieces import Piece
from datagen.corpus.readers.source import Malformed, Record, Source
from datagen.errors import BadFile, StorageFailed, UserError, first_line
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
READERS = _STREAMED | dict.fromkeys([".xlsx", ".xlsm"], sheets.read_workbook)
READERS |= {".parquet": arrow.read_parquet, ".arrow": arrow.read_arrow}
READERS |= dict.fromkeys(documents.PARSERS, documents.read)
_CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_STORE_FAILED = re.compile("AWS Error|google::cloud|Azure Error|HDFS")  # Arrow gives these no errno


def is_readable(name: str) -> bool:
    return _format(name)[0] is not None


def has_pieces(name: str, config: CorpusConfig) -> bool:
    """Whether several workers can share its reading."""
    reader, codec = _format(name)
    has_lines = reader == json_files.read_lines or (reader == plain.read and config.unit != "file")
    is_cuttable = has_lines and not codec and pieces.can_be_cut(encoding_of(name, config.encodings))
    return is_cuttable or reader == arrow.read_parquet


def read_records(
    stream: BinaryIO, name: str, config: CorpusConfig, tally: Tally, piece: Piece | None = None
) -> Iterator[Record]:
    """`name` chooses the format and is what messages call the file."""
    source, count, malformed = Source(stream, name, config, tally, piece), 0, tally.drops["malformed_record"]
    try:
        for record in _records(source):
            count += 1
            yield record
    except (BadFile, Malformed) as error:
        if not config.skip_malformed:
            raise UserError(f"{error}; --skip-malformed passes over such files") from None
        tally.note("unreadable_file", "")
        after = f" after {count:,} record(s)" if count else ""
        tally.unread.append(f"{_cause(error, piece)} (passed over{after})")
    else:
        is_explained = source.skipped or (tally.unread and tally.unread[-1].startswith(name))
        if not count and not (piece and piece.number) and not is_explained:
            tally.unread.append(f"{name} has no text to read")
    if source.skipped:
        malformed = tally.drops["malformed_record"] - malformed
        within = f" in part {piece.number + 1} of the file" if piece else ""
        tally.unread.append(
            f"{_cause(source.skipped[0], piece)} (passed over {malformed:,} of {malformed + count:,} record(s){within})"
        )


def _cause(error: UserError, piece: Piece | None) -> str:
    """For a warning, which is stored. The fields that a record has may be a person's, so they are not listed."""
    cause = str(error).partition("; choose with --")[0]
    return re.sub(r", line \d+", ", a line", cause) if piece and piece.number else cause  # numbered within the piece


def _records(source: Source) -> Iterator[Record]:
    name, config = source.name, source.config
    reader, codec = _format(name)
    assert reader is not None
    try:
        for record in _read(source, reader, codec):
            source.require_size(len(record.text), "a record")
            yield record
    except UnicodeError:
        encoding = encoding_of(name, config.encodings)
        raise (BadFile if config.skip_malformed else NeedsEncoding)(
            f"{name} is not {encoding} text; name its encoding with --encoding (such as cp932, euc-jp, utf-16)"
        ) from None
    except RecursionError:
        raise BadFile(f"{name} is nested too deeply") from None
    except OSError as error:
        if error.errno or _STORE_FAILED.search(str(error)):
            raise StorageFailed(f"cannot read {name}: {first_line(error)}") from None
        raise BadFile(f"cannot read {name}{f' as {codec}' if codec else ''}: {first_line(error)}") from None


def _read(source: Source, reader: Reader, codec: str | None) -> Iterator[Record]:
    stream, piece = source.stream, source.piece
    if reader not in _STREAMED.values():
        yield from reader(source)
    elif not piece:
        unpacked = compressed.unpacked(stream, codec, source.name) if codec else pieces.buffered(stream)
        yield from reader(replace(source, stream=unpacked))
    elif reader == plain.read and aozora.has_header(pieces.beginning(stream, source.encoding)):
        if not piece.number:  # the header says how to read all that follows
            stream.seek(0)
            yield from reader(replace(source, stream=pieces.buffered(stream)))
    else:
        may_cut = partial(plain.may_cut, unit=source.config.unit) if reader == plain.read else lambda *_: True
        start, end = pieces.span(stream, piece, source.encoding, may_cut)
        try:
            yield from reader(replace(source, stream=pieces.buffered(pieces.within(stream, start, end))))
        except UserError:  # once more, to name the line as an editor counts it
            numbered = piece._replace(lines_before=pieces.lines_before(stream, start))
            deque(
                reader(
                    replace(
                        source, stream=pieces.buffered(pieces.within(stream, start, end)), piece=numbered, tally=Tally()
                    )
                ),
                0,
            )
            raise


def _format(name: str) -> tuple[Reader | None, str | None]:
    path = PurePosixPath(name.lower())
    if path.suffix in _CODECS:
        return _STREAMED.get(PurePosixPath(path.stem).suffix), _CODECS[path.suffix]
    return READERS.get(path.suffix), None
