"""Reads a corpus's files, and notes what the later stages need to know of each: its problem, profile and OCR."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from datagen import keyed
from datagen.corpus.document import Record
from datagen.corpus.editions.profiles import Profile, Profiler
from datagen.corpus.readers import documents
from datagen.corpus.readers.pieces import Piece
from datagen.tally import Tally
from workflows.configs import TasksCommand
from workflows.store.fingerprints import digest
from workflows.store.location import Location
from workflows.store.output import TEXT_RULES
from workflows.tasks import problems
from workflows.tasks.corpus import Corpus, CorpusFile
from workflows.tasks.personal import records_in
from workflows.tasks.previous import Previous

SCANS = "scans"
_THE_FILE = "\0"  # stands for a scan's name in its stored messages, since the name may change


@dataclass
class Notes:
    """Of the files of a shard or a part. The last two fields are for `Editions` alone, so `add` leaves them out."""

    problems: list[list[str]] = field(default_factory=list)  # each is a `problems.Problem`
    scans: dict[str, str] = field(default_factory=dict)  # where the records of each file that OCR read are kept
    reused: list[str] = field(default_factory=list)  # those whose records came from --previous
    empty: list[str] = field(default_factory=list)  # the files that gave no record
    profiles: list[Profile] = field(default_factory=list)
    sampled: dict[str, str] = field(default_factory=dict)  # the file that each sample of dropped text came from

    def claim_samples(self, tally: Tally, source: str) -> None:
        for text in itertools.chain(*tally.samples.values()):
            self.sampled.setdefault(text, source)

    def save(self, work: Location, name: str) -> None:
        own = {each: value for each, value in vars(self).items() if value}
        apart = {folder: own.pop(folder, None) for folder in ("profiles", "sampled")}
        for folder, value in (apart | {"notes": own}).items():
            if value:
                (work / f"{folder}/{name}.json").write_json(value)

    def keep_scans(self, used: Sequence[str], work: Location, dataset: Location) -> list[str]:
        """Copies the records of the scans among these files to the dataset, and gives their names."""
        kept = [source for source in used if source in self.scans]
        for name in map(self.scans.__getitem__, kept):
            (dataset / name).write_bytes((work / name).read_bytes())
        return kept

    def add(self, other: "Notes") -> None:
        self.problems += other.problems
        self.scans |= other.scans
        self.reused += other.reused
        self.empty += other.empty


@dataclass(frozen=True)
class FileReader:
    config: TasksCommand
    work: Location
    root: str | None  # the folder that holds all files; None if they need no profiles
    masking: str  # a digest of all but a scan's content that its records depend on
    previous: Location | None
    stored: Mapping[str, str]  # the digests of its scans

    @classmethod
    def of(cls, config: TasksCommand, corpus: Corpus, work: Location, previous: Previous | None) -> "FileReader":
        own_list = config.personal_list and digest(Location.of(config.personal_list))
        digests = previous.manifest.digests if previous else {}
        return cls(
            config,
            work,
            corpus.root if config.editions == "newest" and len(corpus.files) > 1 else None,
            keyed.digest(TEXT_RULES, config.mask_personal, own_list),
            previous.folder if previous else None,
            {name: each for name, each in digests.items() if name.startswith(f"{SCANS}/")},
        )

    def records(self, file: CorpusFile, piece: Piece | None, tally: Tally, notes: Notes) -> Iterator[Record]:
        profiler = Profiler() if self.root is not None and not piece else None  # a file in pieces is a collection
        is_empty = not (piece and piece.number)
        with problems.noted(file, notes.problems), tally.of_file(file.source):
            is_document = documents.is_document(file.source)
            for record in self._document(file, tally, notes) if is_document else self._read(file, piece, tally):
                is_empty = False
                if profiler:
                    profiler.add(record.text)
                yield record
            if profiler and profiler.characters:
                path = file.location.path.lstrip("/").removeprefix(self.root or "").lstrip("/")
                notes.profiles.append(profiler.profile(file.source, path))
        notes.claim_samples(tally, file.source)
        if is_empty:
            notes.empty.append(file.source)

    def _read(self, file: CorpusFile, piece: Piece | None, tally: Tally) -> Iterator[Record]:
        with file.location.open() as stream:
            yield from records_in(file, stream, self.config, tally, piece)

    def _document(self, file: CorpusFile, tally: Tally, notes: Notes) -> list[Record]:
        """If OCR reads it, its masked records are kept for the next dataset."""
        if self.stored and (saved := self._stored(file)):
            own = Tally.of(saved["tally"])
            own.unread = [line.replace(_THE_FILE, file.source) for line in own.unread]
            records = [Record.from_bytes(each.encode()) for each in saved["records"]]
            if file.masker:  # again, since this month's tables may name more people
                records = [file.masker.record(each, Counter()) for each in records]
            notes.reused.append(file.source)
        else:
            records = list(self._read(file, None, own := Tally()))
        tally.add(own)
        if own.scanned or notes.reused[-1:] == [file.source]:
            notes.scans[file.source] = name = self._name(file)
            unread = [
                line.replace(str(file.location), _THE_FILE).replace(file.source, _THE_FILE) for line in own.unread
            ]
            kept = replace(own, samples={}, unread=unread, scanned=[], files={})
            stored = [each.to_bytes().decode(errors="replace") for each in records]
            (self.work / name).write_json({"records": stored, "tally": vars(kept)})
        return records

    def _stored(self, file: CorpusFile) -> dict[str, Any] | None:
        if not self.previous or (name := self._name(file)) not in self.stored:
            return None
        saved = self.previous / name
        return saved.read_json() if saved.is_file() and saved.digest() == self.stored[name] else None

    def _name(self, file: CorpusFile) -> str:
        return f"{SCANS}/{keyed.digest(file.location.digest(), self.masking)}.json"
