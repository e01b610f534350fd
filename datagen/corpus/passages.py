"""Records become passages: runs of whole sentences, each with its identity and its side of the split."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from datagen import keyed
from datagen.corpus import filters
from datagen.corpus.cleaning import UNCLEAN, clean
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import Block, Record
from datagen.corpus.layout import blocks_of_text
from datagen.corpus.packing import Packer, Run, is_run_on
from datagen.corpus.residue import without_word_spacing
from datagen.tally import Tally, size

SPLITS = ("train", "validation")
# Anything but a lone full-width space or line break within the text.
_MAY_BE_UNCLEAN = re.compile(rf"[\s{UNCLEAN}](?:(?<![　\n])|(?<!\S.)|(?!\S)|\S　\S　\S　)", re.DOTALL)


class Passage(NamedTuple):
    passage_id: str
    doc_id: str
    source: str  # the file
    split: str
    text: str  # a line for each heading and lead-in above it, and then its body
    sentence_ends: list[int]
    body_start: int = 0
    repeated: int = 0  # characters that an earlier passage accounts for, or that mark an omission
    place: str = ""
    pairs: Sequence[Sequence[str]] = ()  # [question, whole answer] of a FAQ, on the passage where the pair begins

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    @property
    def characters(self) -> int:
        """Of those that were read, how many it holds."""
        return size(self.text) - self.repeated

    @property
    def wording(self) -> str:
        return _wording(self.text, self.body_start)

    def drop(self, reason: str, tally: Tally) -> None:
        with tally.of_file(self.source):
            tally.drop(reason, self.text, self.characters)


PASSAGE_SCHEMA = pa.schema(
    [(name, pa.string()) for name in Passage._fields[:5]]
    + [("sentence_ends", pa.list_(pa.int32())), ("body_start", pa.int32()), ("repeated", pa.int32())]
    + [("place", pa.string()), ("pairs", pa.list_(pa.list_(pa.string())))]
)


def make_passages(record: Record, source: str, config: PassageConfig, tally: Tally) -> Iterator[Passage]:
    found = record.blocks or blocks_of_text(record.text, config.keep_fragments)
    blocks = _cleaned(found)
    read = kept = size(record.text)
    is_unchanged = blocks is found and bool(record.blocks or (len(found) == 1 and found[0].text == record.text))
    if not is_unchanged:
        kept = sum([size(block.text) for block in blocks if block.kind != "above"])
        read = max(read, kept)  # a table's statements repeat its column names
        tally.characters["normalisation"] += read - kept
    tally.counts["records"] += 1
    tally.counts["characters"] += read
    if not kept:
        tally.note("empty_record", "")
        return
    doc_id = record.id or keyed.digest(record.text if is_unchanged else clean(record.text))
    pair = _pair(blocks)
    for number, run in enumerate(Packer(config, tally).pack(blocks)):
        text, ends, start = _written(run)
        repeated = run.repeated + sum([each.added for each in run.pieces])
        pairs = [pair] if pair and not number else ()
        if (len(text) < config.min_chars and not pair) or filters.is_foreign("".join(pair) or text, config):
            reason = "passage_too_short" if len(text) < config.min_chars and not pair else "not_japanese"
            tally.drop(reason, text, size(text) - repeated)
            continue
        passage_id = keyed.digest(*pair) if pairs else keyed.digest(_wording(text, start))
        # No seed in the key: datasets made from one corpus with different seeds hold out the same text.
        side = record.id or (keyed.digest(pair[1] if pair else text[start:]) if start or pair else passage_id)
        split = SPLITS[keyed.uniform("split", side) < config.validation_share]
        place = run.pieces[0].place or record.place
        yield Passage(passage_id, doc_id, source, split, text, ends, start, repeated, place, pairs)


def _pair(blocks: Sequence[Block]) -> list[str]:
    """The question and answer of a FAQ's record. They come from its blocks, so they are masked as its text is."""
    pair = [block.text for block in blocks if block.kind in ("question", "answer")]
    return pair if len(pair) == 2 and not any(map(filters.is_unreadable, pair)) else []


def _cleaned(blocks: Sequence[Block]) -> Sequence[Block]:
    if _is_clean("\n".join([block.text for block in blocks])):
        return blocks
    cleaned = (
        block if _is_clean(block.text) else block._replace(text=without_word_spacing(clean(block.text)))
        for block in blocks
    )
    return [block for block in cleaned if block.text]


def _is_clean(text: str) -> bool:
    return not _MAY_BE_UNCLEAN.search(text) and unicodedata.is_normalized("NFC", text)


def _written(run: Run) -> tuple[str, list[int], int]:
    context = "".join([f"{line}\n" for line in run.context])
    pairs = itertools.pairwise(run.pieces)
    pieces = [one.text if is_run_on(one, other) else f"{one.text}\n" for one, other in pairs] + [run.pieces[-1].text]
    ends = list(itertools.accumulate(map(len, pieces), initial=len(context)))
    return context + "".join(pieces), ends[1:], len(context)


def _wording(text: str, body_start: int) -> str:
    """What makes two passages the same. A document's title does not, since each edition has its own."""
    return text.partition("\n")[2] if text.count("\n", 0, body_start) > 1 else text
