"""PDF, Word, PowerPoint and HTML. A file is one record, and is parsed in a process of its own."""

import codecs
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from datagen.corpus.document import Block, Record
from datagen.corpus.readers.documents import marks, seen
from datagen.corpus.readers.documents.typed import with_typed_structure
from datagen.corpus.readers.source import Source
from datagen.errors import BadFile

PARSERS = {".pdf": "pdf", ".docx": "word", ".pptx": "slides", ".html": "web", ".htm": "web", ".xhtml": "web"}
MOST_BYTES, MOST_HTML_BYTES = 200_000_000, 30_000_000
_SAVED_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".jtd": ".docx", ".ppt": ".pptx", ".odp": ".pptx"}
_SAVED_AS |= {".xls": ".xlsx", ".ods": ".xlsx", ".mht": ".html", ".mhtml": ".html", ".xdw": ".pdf"}

_DECLARED = re.compile(rb"""<(?:meta[^>]*?charset|\?xml[^>]*?encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# As browsers take these labels: a page in "Shift_JIS" has ① and ㈱.
_ENCODINGS = dict.fromkeys(["shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j", "ms932", "cp932"], "cp932")
_ENCODINGS |= dict.fromkeys(["euc-jp", "x-euc-jp", "eucjp", "cseucpkdfmtjapanese"], "euc_jp")
_ENCODINGS |= {"iso-2022-jp": "iso2022_jp_ext", "utf-8": "utf-8"}
_VENDORS_ROWS = (13, 89, 90, 91, 92)  # of JIS X 0208: NEC's signs and IBM's kanji, which Python has only in cp932


def is_document(name: str) -> bool:
    return _suffix(name) in PARSERS


def better_format(name: str) -> str | None:
    """What to save a document as, if its own format is not read."""
    return _SAVED_AS.get(_suffix(name))


def read(source: Source) -> Iterator[Record]:
    from datagen.corpus.readers.documents import confined

    parser = PARSERS[_suffix(source.name)]
    limit = MOST_HTML_BYTES if parser == "web" else MOST_BYTES
    if source.stream.seek(0, 2) > limit:
        raise BadFile(f"{source.name} is over {limit // 10**6} MB, the limit; split it")
    source.stream.seek(0)
    content = source.stream.read()
    if parser == "web":
        content = _decoded(content, source.encoding).removeprefix("\ufeff").encode()
    elif not content:
        raise BadFile(f"{source.name} is empty")
    blocks, tally = confined.parse(f"{__name__}.{parser}", content, source.name)
    source.tally.add(tally)
    if parser == "slides" and not source.config.speaker_notes:
        for note in filter(_is_spoken, blocks):
            seen.withhold(source.tally, "speaker_notes", note.text)
        blocks = [block for block in blocks if not _is_spoken(block)]
    if (record := Record.of(with_typed_structure(blocks))).blocks:
        yield record


def _is_spoken(block: Block) -> bool:
    return block.kind == "paragraph" and block.level == marks.SPOKEN


def _decoded(page: bytes, encoding: str) -> str:
    """By the page's own declaration, unless it was since saved in another encoding."""
    declared = _DECLARED.search(page, 0, 4096)
    try:
        return page.decode(_ENCODINGS.get(declared[1].decode().lower(), encoding) if declared else encoding, __name__)
    except UnicodeError:
        return page.decode(encoding, __name__)


def _vendors_character(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeDecodeError) and error.encoding.startswith(("euc_jp", "iso2022_jp")):
        row, cell = ((each & 0x7F) - 0x20 for each in error.object[error.start : error.start + 2].ljust(2))
        if row in _VENDORS_ROWS and 0 < cell < 95:
            second = cell + 0x3F + (cell > 63) if row % 2 else cell + 0x9E
            return bytes([(row + 1) // 2 + (0x80 if row < 63 else 0xC0), second]).decode("cp932"), error.start + 2
    raise error


codecs.register_error(__name__, _vendors_character)


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower()).suffix
