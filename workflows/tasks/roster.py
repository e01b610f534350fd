"""The personal values of a corpus's tables, gathered before any shard is read. They are only ever held in memory."""

import contextlib
import html
import itertools
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from typing import IO, BinaryIO

from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import read_records
from datagen.corpus.readers.sheets import individuals
from datagen.errors import UserError
from datagen.personal.known import Known
from workflows.tasks.corpus import CorpusFile

A_TABLE = re.compile(r"\.(?:(?P<workbook>xls[xm])|[ct]sv(?:\.\w+)?)$", re.IGNORECASE)
_SMALL_WORKBOOK = 100_000  # bytes
_HEAD_BYTES, _MOST_STRING_BYTES = 1 << 16, 1 << 29
_FEWEST_NAMES = 3
_SHARED = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_END_OF_A_STRING = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_NO_TEXT = re.compile(r"<rPh.*?</rPh>|<[^<>]*>")
_A_CONTACT = re.compile("(?i:.{0,6}(?:電話|携帯|住所|メール|連絡先|tel|phone|mail|address).{0,7})")


def known_in(files: Sequence[CorpusFile], config: CorpusConfig) -> Known:
    roster = individuals.Roster()
    for file in files:
        if table := A_TABLE.search(file.source):
            # The reading proper meets the same error, and reports it.
            with contextlib.suppress(UserError, PermissionError), file.location.open() as stream:
                if not table["workbook"] or file.size < _SMALL_WORKBOOK or _may_list_people(stream):
                    stream.seek(0)
                    deque(read_records(stream, str(file.location), config, roster), 0)
        if roster.is_full:
            raise UserError(
                f"the tables of individuals have over {individuals.MOST_VALUES:,} personal values, the limit; "
                "split the corpus, or save the tables without their personal columns"
            )
    return Known.of(roster.values)


def _may_list_people(workbook: BinaryIO) -> bool:
    """By the first cells of each sheet. openpyxl would parse all the strings and rows before it gave the first."""
    try:
        with zipfile.ZipFile(workbook) as archive:
            cells = {each for each in _first_cells(archive) if 0 < len(each) <= 40}
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        return True  # the reader will say what is wrong
    if individuals.names_a_person([*cells]) or any(map(_A_CONTACT.fullmatch, cells)):
        return True
    return sum(map(individuals.is_a_name, cells)) >= _FEWEST_NAMES


def _first_cells(archive: zipfile.ZipFile) -> Iterator[str]:
    wanted: set[int] = set()
    strings: list[bytes] = []
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+", name):
            with archive.open(name) as sheet:
                head = sheet.read(_HEAD_BYTES)
            wanted.update(map(int, _SHARED.findall(head)))
            strings += re.findall(rb"<(?:\w+:)?is>(.{1,2000}?)</(?:\w+:)?is>", head, re.DOTALL)
    if wanted:
        with archive.open("xl/sharedStrings.xml") as shared:
            numbered = enumerate(itertools.islice(_strings(shared), max(wanted) + 1))
            strings += (each[-2000:] for at, each in numbered if at in wanted)
    return (html.unescape(_NO_TEXT.sub("", each.decode(errors="replace"))).strip() for each in strings)


def _strings(shared: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while shared.tell() < _MOST_STRING_BYTES and (more := shared.read(_HEAD_BYTES)):
        *whole, rest = _END_OF_A_STRING.split(rest[-2000:] + more)
        yield from whole
