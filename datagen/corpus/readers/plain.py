"""Plain text, in which --unit says what a record is."""

from collections.abc import Iterator

from datagen.corpus.readers import aozora
from datagen.corpus.readers.source import Record, Source


def read(source: Source) -> Iterator[Record]:
    unit = source.config.unit
    lines = source.lines() if "aozora" in source.config.keep else aozora.body(source.lines(), source.tally)
    held: list[str] = []
    size = 0
    for line in lines:
        if line.strip():
            held.append(line)
            size += len(line)
            source.require_size(size, f"a {unit}")
        if held and (unit == "line" or (unit == "paragraph" and not line.strip())):
            yield Record("".join(held))
            held, size = [], 0
    if held:
        yield Record("".join(held))
