"""What the readers share: lines, the size limit, and the fields of a row."""

import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO

from datagen.corpus import faq
from datagen.corpus.cleaning import clean
from datagen.corpus.config import DEFAULT_TEXT_FIELD, CorpusConfig
from datagen.corpus.document import Record
from datagen.corpus.encodings import encoding_of
from datagen.corpus.forms import NAMES_A_FIELD
from datagen.corpus.layout import blocks_of_fields
from datagen.corpus.readers.pieces import Piece
from datagen.errors import BadFile, BadRecord, UserError
from datagen.spreadsheets import as_text
from datagen.tally import Tally

MOST_CHARS = 10_000_000  # in a line or a record; a long novel has under a million
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")  # as pandas writes the ids of a column that has gaps


class Malformed(UserError):
    """One record is unreadable, and those after it are not affected."""


@dataclass(frozen=True)
class Source:
    stream: BinaryIO
    name: str
    config: CorpusConfig
    tally: Tally
    piece: Piece | None = None
    skipped: list[Malformed] = field(default_factory=list)  # the first record that was passed over, if any was

    @property
    def encoding(self) -> str:
        return encoding_of(self.name, self.config.encodings)

    @cached_property
    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.stream, encoding=self.encoding)

    def lines(self) -> Iterator[str]:
        while line := self.text.readline(MOST_CHARS + 1):
            self.require_size(len(line), "a line")
            yield line.removeprefix("\ufeff")

    def require_size(self, characters: int, what: str) -> None:
        if characters > MOST_CHARS:
            raise BadFile(f"{self.name} has {what} of over {MOST_CHARS:,} characters, the limit; split it")

    def skip(self, error: Malformed, text: str) -> None:
        if not self.config.skip_malformed:
            raise BadRecord(f"{error}; --skip-malformed passes over such records")
        self.skipped[:] = self.skipped or [error]
        self.tally.pass_over("malformed_record", text)

    def records(self, row: Any, place: str) -> Iterator[Record]:
        """The record of one parsed row, unless it is malformed."""
        try:
            if not isinstance(row, Mapping):
                raise Malformed(f"{place} is not a JSON object")
            text_fields, id_field = self.fields(list(row), place)
            texts = [_text(row[name], name, place, len(text_fields) > 1) for name in text_fields]
        except Malformed as error:
            self.skip(error, str(row))
        else:
            self.require_size(sum(map(len, texts)), "a record")
            id = self.id_from(row.get(id_field)) if id_field and (any(texts) or row.get(id_field)) else None
            if len(texts) == 1:
                yield Record(texts[0], id)
            elif (pair := faq.columns(text_fields)) and all(texts[at].strip() for at in pair):
                yield Record.of(faq.blocks(text_fields, [as_text(row[name]) for name in text_fields], pair), id)
            else:
                while len(texts) > 2 and not texts[-1].strip():  # or all before it would be headings over nothing
                    texts.pop()
                yield Record.of(blocks_of_fields(texts), id)

    def id_from(self, value: object) -> str | None:
        """The id of a record that has the id field."""
        identifier = clean(as_text(value))
        self.tally.counts["empty_ids"] += not identifier
        return _WHOLE_NUMBER.sub(r"\1", identifier) or None

    def note_fields(self, present: Sequence[str], place: str) -> None:
        """Note which of the user's fields a table has and lacks, so that one which no file has can be refused."""
        config = self.config
        wanted = [("--text-field", name) for name in config.text_fields if config.text_fields != (DEFAULT_TEXT_FIELD,)]
        if config.id_field != CorpusConfig.id_field:
            wanted.append(("--id-field", config.id_field))
        for flag, name in wanted:
            is_found = any(same_name(each, name) for each in present)
            self.tally.note_field(name, "" if is_found else _lacks(place, name, flag, present))

    def fields(self, present: Sequence[str], place: str) -> tuple[list[str], str | None]:
        """The names that the texts and the id have here: those of the text fields that it has, or else `text`."""
        config, id_field = self.config, find_field(present, self.config.id_field, place)
        found = {wanted: find_field(present, wanted, place) for wanted in config.text_fields}
        text_fields = [name for name in found.values() if name is not None]
        if not text_fields:
            if not (usual := find_field(present, DEFAULT_TEXT_FIELD, place)):
                raise Malformed(_lacks(place, config.text_fields[0], "--text-field", present))
            text_fields = [usual]
        for wanted, name in found.items():
            if name is not None or wanted not in self.tally.fields:
                self.tally.note_field(
                    wanted, "" if name is not None else _lacks(place, wanted, "--text-field", present)
                )
        # A misspelt --id-field would silently spread one patient or customer over both splits.
        if id_field is None and config.id_field != CorpusConfig.id_field:
            raise Malformed(_lacks(place, config.id_field, "--id-field", present))
        if id_field:
            self.tally.note_field(config.id_field)
        return text_fields, id_field


def _text(value: Any, column: str, place: str, is_one_of_several: bool) -> str:
    """Beside a question, a number may be the answer. A name, date or number says nothing without its column's name."""
    if is_one_of_several and isinstance(value, str | int | float):
        name, text = clean(column), value if isinstance(value, str) else as_text(value)
        return f"{name}：{text}" if text.strip() and NAMES_A_FIELD.search(name) else text
    if value is None or isinstance(value, str):
        return value or ""
    raise Malformed(f"{place}: '{column}' holds {type(value).__name__}, not text; choose another with --text-field")


def find_field(present: Sequence[str], wanted: str, place: str) -> str | None:
    alike = [name for name in present if name == wanted] or [name for name in present if same_name(name, wanted)]
    if len(alike) > 1:
        raise UserError(f"{place}: '{wanted}' could mean {' or '.join(alike)}; spell the field exactly, or rename one")
    return alike[0] if alike else None


def same_name(one: str, other: str) -> bool:
    return len({unicodedata.normalize("NFKC", each).strip().casefold() for each in (one, other)}) == 1


def listed(names: Sequence[str]) -> str:
    """Column names for a message."""
    return ", ".join(" ".join(name[:30].split()) for name in names[:20] if name) or "none"


def _lacks(place: str, name: str, flag: str, present: Sequence[str]) -> str:
    return f"{place} has no field '{name}'; choose with {flag} from: {listed(present)}"
