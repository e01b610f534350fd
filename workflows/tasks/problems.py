"""One refusal for all that is wrong with a corpus's files, with the options that would let the run go through."""

import codecs
import contextlib
import glob
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from datagen.corpus import encodings
from datagen.corpus.config import CorpusConfig
from datagen.corpus.editions.matching import Matches, outdated_by
from datagen.corpus.encodings import NeedsEncoding
from datagen.corpus.readers.documents import better_format
from datagen.errors import BadCorpus, BadRecord, StorageFailed, UserError
from datagen.tally import Tally
from workflows.tasks.advice import other_formats
from workflows.tasks.corpus import Corpus, CorpusFile

_MOST_LINES = 500
_MOST_NAMED = 10  # files of one suffix, before a pattern stands for them
_HAS_FIELDS = re.compile(r"\.([ct]sv|jsonl?|ndjson)(\.\w+)?$", re.IGNORECASE)


class Problem(NamedTuple):
    source: str
    option: str  # the one that gets past it
    message: str


@contextlib.contextmanager
def noted(file: CorpusFile, found: list[list[str]]) -> Iterator[None]:
    """An error in reading this file is added to `found`, so that the other files are read too."""
    try:
        yield
    except StorageFailed:
        raise
    except PermissionError:
        found.append([file.source, "exclude", f"{file.source} may not be read by this user"])
    except UserError as error:
        option = {NeedsEncoding: "encoding", BadRecord: "skip_malformed"}.get(type(error), "exclude")
        found.append([file.source, option, str(error).partition("; --skip-malformed passes over such files")[0]])


def refuse(
    corpus: Corpus,
    config: CorpusConfig,
    found: Sequence[Sequence[str]],
    tally: Tally,
    matches: Matches | None = None,
    to_exclude: Mapping[str, str] = {},
) -> None:
    """Raises `BadCorpus`, unless there is no problem. `to_exclude` has a line for each file that was read in vain."""
    superseded, unordered = matches or Matches({}, [])
    first = {each[0]: Problem(*each) for each in reversed(found)}  # each piece of a file may have one
    files = {file.source: file for file in corpus.files}
    lines, excluded, recoded = [], list[str](), dict[str, list[str]]()
    for source, option, message in sorted(first.values()):
        if option == "encoding":
            line, other = _encoding_to_try(files[source], config)
            lines.append(line)
            (recoded.setdefault(other, []) if other else excluded).append(source)
        else:
            lines += corpus.by_source([message], [files[source]])
            excluded += [source] if option == "exclude" else []
    lines += [to_exclude[source] for source in sorted(to_exclude)]
    with_old_editions = {*to_exclude, *(old for old, new in superseded.items() if new in to_exclude)}
    excluded += sorted(with_old_editions - set(excluded))
    lines += [
        f"{' and '.join(each)} seem to be editions of one document, and which one holds cannot be told; "
        "put a date or an edition number in their names, --exclude the old one, or keep all with --editions all"
        for each in unordered
    ]
    # A table that could not be decoded may have the field.
    is_sure = not any(_HAS_FIELDS.search(each.source) for each in first.values() if each.option == "encoding")
    misspelt = corpus.by_source(filter(None, tally.fields.values())) if is_sure else []
    if not lines and not misspelt:
        return
    # Choosing between editions is the user's part, so the command leaves out all of them.
    in_doubt = {source for each in unordered for source in each}
    in_doubt |= {old for old, new in superseded.items() if new in in_doubt}
    has_others = len({*excluded, *in_doubt}) < len(files)
    names = _Names(corpus)
    options: dict[str, Any] = {
        "encoding": [f"{each}={name}" for name, some in recoded.items() for each in names.patterns(some)],
        "exclude": names.patterns(sorted({*excluded, *(in_doubt if has_others else ())})),
        "skip_malformed": any(each.option == "skip_malformed" for each in first.values()),
        "editions": "all" if in_doubt and not has_others else "",
    }
    added = {name: value for name, value in options.items() if value}
    for name, given in (("encoding", config.encodings), ("exclude", config.excluded)):
        if name in added and given != (encodings.DEFAULT,):
            added[name] = [*given, *added[name]]
    # A field that every record lacks is said once.
    lines += [each for each in misspelt if not any(line.startswith(each) for line in lines)]
    lines += other_formats(corpus.skipped)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"]
    raise BadCorpus(lines, {} if misspelt or len(excluded) == len(files) else added)


def outdated(corpus: Corpus, found: Sequence[Sequence[str]], empty: Sequence[str]) -> dict[str, str]:
    """A line for each old edition that would stand in for a newer one, which gave no text."""
    undecoded = {source for source, option, _ in found if option == "encoding"}  # the next run reads these
    unread = {*empty, *filter(better_format, corpus.skipped)} - undecoded
    read = (file.source for file in corpus.files if file.source not in unread)
    return {
        old: f"{old} is older than {new}, which gave no text; mend that file, or --exclude the old one"
        for old, new in outdated_by(unread, read).items()
    }


def _encoding_to_try(file: CorpusFile, config: CorpusConfig) -> tuple[str, str | None]:
    """Its line, and the usual encoding of such files unless the user has named one for it."""
    path = f"{file.location}/{file.source}"
    tried = encodings.encoding_of(path, config.encodings)
    if encodings.is_named(path, config.encodings):
        return f"{file.source} is not {tried} text; name another encoding for it, such as euc-jp or utf-16", None
    with file.location.open() as stream:  # the "Unicode text" of Excel and Notepad says what it is
        if stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) and tried != "utf-16":
            return f"{file.source} is marked as utf-16 text; name that encoding with --encoding", "utf-16"
    other = "cp932" if tried.lower().startswith("utf") else "utf-8"
    return f"{file.source} is not {tried} text; name its encoding with --encoding ({other}, euc-jp or utf-16)", other


class _Names:
    """Patterns that match some files and no others. They hold a masked name where the file has one."""

    def __init__(self, corpus: Corpus) -> None:
        self._by_name: dict[str, list[CorpusFile]] = {}
        self._by_suffix: dict[str, set[str]] = {}
        for file in corpus.files:
            for name in {posixpath.basename(file.source), file.location.name}:
                self._by_name.setdefault(encodings.folded(name), []).append(file)
            self._by_suffix.setdefault(_suffix(file.source), set()).add(file.source)

    def patterns(self, sources: Sequence[str]) -> list[str]:
        wanted = set(sources)
        whole = {suffix for suffix, some in self._by_suffix.items() if len(some) > _MOST_NAMED and some <= wanted}
        own = [self._pattern(source, wanted) for source in sources if _suffix(source) not in whole]
        return [f"*{suffix}" for suffix in sorted(whole)] + own

    def _pattern(self, source: str, wanted: set[str]) -> str:
        namesakes = self._by_name[encodings.folded(posixpath.basename(source))]
        pattern = glob.escape(source)
        if any(encodings.matches(each.location.path, pattern) for each in namesakes if each.source not in wanted):
            pattern = glob.escape(next(each.location.path for each in namesakes if each.source == source))
        pattern = "".join(each if each.isprintable() or each == "　" else "?" for each in pattern)
        return f"./{pattern}" if pattern.startswith("-") else pattern


def _suffix(source: str) -> str:
    return posixpath.splitext(source)[1].lower()
