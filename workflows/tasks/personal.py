"""--mask-personal for a corpus's files; and without it, a count of what it would find."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from datagen import keyed
from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import Record
from datagen.corpus.encodings import encoding_of
from datagen.corpus.readers import read_records
from datagen.corpus.readers.pieces import Piece
from datagen.errors import UserError
from datagen.personal.census import census
from datagen.personal.placeholders import PLACEHOLDERS
from datagen.tally import Tally
from workflows.configs import TaskOptions
from workflows.store.fingerprints import of_source
from workflows.store.location import Location
from workflows.tasks.corpus import Corpus, CorpusFile, find_corpus

if TYPE_CHECKING:
    from datagen.personal.masking import Masker

_MOST_LIST_BYTES = 50_000_000
_SECRET_BYTES = 1 << 16
_SUFFIXES = re.compile(r"(?:\.[A-Za-z]{1,8})?\.(?:gz|zstd?)$|\.\w+$", re.IGNORECASE)
_PARTS_SAMPLED = 8
_COUNTED = "personal "


def find_masked(paths: Sequence[str], config: TaskOptions) -> Corpus:
    """With --mask-personal, each file has a masked name, and a masker for its records."""
    if not config.mask_personal:
        return find_corpus(paths)
    from datagen.personal.masking import Masker
    from datagen.personal.own import OwnList

    own = OwnList.of(_lines(config.personal_list) if config.personal_list else ())
    try:
        corpus = find_corpus(paths)
    except UserError as error:
        raise UserError(Masker(own).message(str(error), paths)) from None
    listed = config.personal_list and Location.of(config.personal_list).whole_name
    if not (files := [file for file in corpus.files if file.location.whole_name != listed]):
        raise UserError("the corpus is empty: it has no file but that of --personal-list")
    with max(files, key=lambda file: file.size).location.open() as stream:
        masker = Masker(own, keyed.digest("secret", stream.read(_SECRET_BYTES)))
    files = [file._replace(source=_masked_source(file, masker), masker=masker) for file in files]
    return Corpus(files, [masker.path(name) for name in corpus.skipped])


def records_in(
    file: CorpusFile, stream: BinaryIO, config: CorpusConfig, tally: Tally, piece: Piece | None = None
) -> Iterator[Record]:
    """The one way to a file's records, so that nothing is stored before it is masked."""
    if file.masker is None:
        return read_records(stream, str(file.location), config, tally, piece)
    return _masked_records(file, file.masker, stream, config, tally, piece)


@contextlib.contextmanager
def masked_errors(corpus: Corpus, paths: Sequence[str]) -> Iterator[None]:
    """For messages that name a file by where it lies."""
    try:
        yield
    except (UserError, OSError) as error:
        if not (masker := corpus.files[0].masker):
            raise
        message = str(error)
        for file in corpus.files:
            message = message.replace(str(file.location), file.source).replace(file.location.path, file.source)
        message = masker.with_paths_masked(message, paths)
        if message == str(error):
            raise
        raise UserError(message) from None


def seen_in(parts: Sequence[Location], characters: int) -> dict[str, Any]:
    """A passage's id is a digest, so the lowest of a few parts are a fair sample of those."""
    chosen = sorted(parts, key=lambda part: keyed.digest(part.name))[:_PARTS_SAMPLED]
    table = pa.concat_tables(part.read_table(["passage_id", "text"]) for part in chosen)
    texts = (table["text"][at.as_py()].as_py() for at in pc.sort_indices(table["passage_id"]))
    return census(texts, characters)


def masked(tally: Tally) -> dict[str, Any]:
    counts = {kind: count for kind in PLACEHOLDERS if (count := tally.counts[_COUNTED + kind])}
    return {"masked": True, "counts": counts}


def _masked_records(
    file: CorpusFile, masker: "Masker", stream: BinaryIO, config: CorpusConfig, tally: Tally, piece: Piece | None
) -> Iterator[Record]:
    # A pattern may name the file as it is, or as messages do.
    encoding = encoding_of(f"{file.location}/{file.source}", config.encodings)
    records = read_records(stream, file.source, replace(config, encoding=encoding), tally, piece)
    while True:
        samples, tally.samples, said = tally.samples, {}, len(tally.unread)  # a reader's samples are raw text
        sought = set(tally.fields)
        try:
            record = next(records, None)
        except UserError as error:
            raise type(error)(_masked_message(str(error), file, masker)) from None
        finally:
            tally.samples = samples
            tally.unread[said:] = [_masked_message(line, file, masker) for line in tally.unread[said:]]
            for name in tally.fields.keys() - sought:
                tally.fields[name] = _masked_message(tally.fields[name], file, masker)
        if record is None:
            return
        counts: Counter[str] = Counter()
        record = masker.record(record, counts)
        tally.counts.update({_COUNTED + kind: count for kind, count in counts.items()})
        yield record


def _masked_message(message: str, file: CorpusFile, masker: "Masker") -> str:
    """It may quote a sheet's name, or a row that was taken for the header."""
    return file.source.join(map(masker.message, message.split(file.source)))


def _masked_source(file: CorpusFile, masker: "Masker") -> str:
    """A changed name gains the beginning of the file's fingerprint, which tells it from others and leads back to it."""
    suffix = found[0] if (found := _SUFFIXES.search(file.source)) else ""
    stem = masker.path(file.source.removesuffix(suffix))
    return file.source if stem + suffix == file.source else f"{stem}~{of_source(file.location)[:8]}{suffix}"


def _lines(path: str) -> Iterable[str]:
    file = Location.of(path)
    if not file.is_file():
        raise UserError(f"there is no file {path} for --personal-list")
    if file.info().size > _MOST_LIST_BYTES:
        raise UserError(f"--personal-list {path} is over {_MOST_LIST_BYTES // 10**6} MB, the limit; use patterns")
    try:
        lines = file.read_bytes().decode("utf-8-sig").splitlines()
    except UnicodeError:
        raise UserError(f"--personal-list {path} is not UTF-8 text; save it as that, with one entry a line") from None
    if not any(map(str.strip, lines)):
        raise UserError(f"--personal-list {path} is empty")
    return lines
