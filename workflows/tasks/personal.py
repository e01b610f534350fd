"""Masking for a corpus's files, and a count of what it found and left."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from datagen import keyed
from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import Record
from datagen.corpus.encodings import encoding_of
from datagen.corpus.readers import read_records
from datagen.corpus.readers.pieces import Piece
from datagen.corpus.readers.sheets import individuals
from datagen.errors import UserError
from datagen.personal.census import census
from datagen.personal.masking import Masker
from datagen.personal.own import OwnList
from datagen.personal.placeholders import PLACEHOLDERS
from datagen.tally import Tally
from workflows.configs import TaskOptions
from workflows.store.fingerprints import of_source
from workflows.store.location import Location
from workflows.tasks.corpus import Corpus, CorpusFile, find_corpus
from workflows.tasks.roster import known_in

_MOST_LIST_BYTES = 50_000_000
_SUFFIXES = re.compile(r"(?:\.[A-Za-z]{1,8})?\.(?:gz|zstd?)$|\.\w+$", re.IGNORECASE)
_PARTS_SAMPLED = 8
_COUNTED = "personal "


def find_masked(paths: Sequence[str], config: TaskOptions) -> Corpus:
    """Unless masking is off, each file has a masked name, and a masker for its records."""
    if config.mask_personal is False:
        return find_corpus(paths)
    own = OwnList.of(_lines(config.personal_list) if config.personal_list else ())
    has_personal_ids = individuals.names_a_person([config.id_field])
    masker = Masker(own, wide=bool(config.mask_personal), has_personal_ids=has_personal_ids, config=config)
    try:
        corpus = find_corpus(paths)
    except UserError as error:
        raise UserError(masker.message(str(error), paths) if masker.wide else str(error)) from None
    listed = config.personal_list and Location.of(config.personal_list).whole_name
    if not (files := [file for file in corpus.files if file.location.whole_name != listed]):
        raise UserError("the corpus is empty: it has no file but that of --personal-list")
    masker = replace(masker, known=known_in(files, config))
    files = [file._replace(source=_masked_source(file, masker), masker=masker) for file in files]
    return corpus._replace(files=files, skipped=[masker.path(name) for name in corpus.skipped])


def records_in(
    file: CorpusFile, stream: BinaryIO, config: CorpusConfig, tally: Tally, piece: Piece | None = None
) -> Iterator[Record]:
    """The one way to a file's records, so that nothing is stored before it is masked."""
    if file.masker is None:
        return read_records(stream, str(file.location), config, tally, piece)
    return _masked_records(file, file.masker, stream, config, tally, piece)


@contextlib.contextmanager
def masked_errors(corpus: Corpus, paths: Sequence[str]) -> Iterator[None]:
    """For messages that name a file by where it lies. Only the wide net hides from users the paths that they typed."""
    try:
        yield
    except (UserError, OSError) as error:
        if not (masker := corpus.files[0].masker) or not masker.wide:
            raise
        message = str(error)
        for file in corpus.files:
            message = message.replace(str(file.location), file.source).replace(file.location.path, file.source)
        message = masker.with_paths_masked(message, paths)
        if message == str(error):
            raise
        raise UserError(message) from None


def summary(config: TaskOptions, tally: Tally, texts: Iterable[str]) -> dict[str, Any]:
    """What was masked, and what only --mask-personal would mask. `texts` are passages in a random order."""
    characters = tally.counts["characters_kept"]
    if config.mask_personal is False:
        return census(texts, characters)
    masked = {"masked": True, "counts": {kind: n for kind in PLACEHOLDERS if (n := tally.counts[_COUNTED + kind])}}
    return masked if config.mask_personal else masked | {"left": census(texts, characters, ["name"])}


def sampled(parts: Sequence[Location]) -> Iterator[str]:
    """A passage's id is a digest, so the lowest of a few parts are a fair sample of those."""
    chosen = sorted(parts, key=lambda part: keyed.digest(part.name))[:_PARTS_SAMPLED]
    table = pa.concat_tables(part.read_table(["passage_id", "text"]) for part in chosen)
    yield from (table["text"][at.as_py()].as_py() for at in pc.sort_indices(table["passage_id"]))


def _masked_records(
    file: CorpusFile, masker: Masker, stream: BinaryIO, config: CorpusConfig, tally: Tally, piece: Piece | None
) -> Iterator[Record]:
    name = str(file.location)
    if masker.wide or masker.path(name) != name:
        # A pattern may name the file as it is, or as messages do.
        name, config = file.source, replace(config, encoding=encoding_of(f"{name}/{file.source}", config.encodings))
    records = read_records(stream, name, config, tally, piece)
    raw: dict[str, list[str]] = {}  # the reader's samples
    counts: Counter[str] = Counter()
    while True:
        samples, tally.samples, said, sought = tally.samples, raw, len(tally.unread), len(tally.fields)
        try:
            record = next(records, None)
        except UserError as error:
            error.args = (_masked_message(str(error), name, masker),)
            raise error from None
        finally:
            tally.samples = samples
            tally.unread[said:] = [_masked_message(line, name, masker) for line in tally.unread[said:]]
            for field in list(tally.fields)[sought:]:
                tally.fields[field] = _masked_message(tally.fields[field], name, masker)
        if record is None:
            break
        record = masker.record(record, counts)
        if counts:
            tally.counts.update({_COUNTED + kind: count for kind, count in counts.items()})
            counts.clear()
        yield record
    for reason, texts in raw.items() if not masker.wide else ():
        # A malformed record is shown with the fields that nobody chose.
        own = replace(masker, wide=True) if reason == "malformed_record" else masker
        for text in texts or [""]:
            tally.note(reason, own.text(text), count=0)


def _masked_message(message: str, name: str, masker: Masker) -> str:
    """It may quote a sheet's name, or a row that was taken for the header."""
    return name.join(map(masker.message, message.split(name)))


def _masked_source(file: CorpusFile, masker: Masker) -> str:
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
