"""Records become passages: runs of whole sentences, each with its identity and its side of the split."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from datagen import keyed
from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import Record
from datagen.corpus.sentences import begins_mid_sentence, is_finished, split_sentences

SPLITS = ("train", "validation")


class Passage(NamedTuple):
    passage_id: str
    doc_id: str
    source: str
    split: str
    text: str
    sentence_ends: list[int]


PASSAGE_SCHEMA = pa.schema(
    [(name, pa.string()) for name in Passage._fields[:-1]] + [("sentence_ends", pa.list_(pa.int32()))]
)


@dataclass
class Tally:
    """What was seen and made, and what was dropped by reason."""

    counts: Counter[str] = field(default_factory=Counter)
    drops: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.drops.update(other.drops)


def make_passages(record: Record, source: str, config: CorpusConfig, tally: Tally) -> Iterator[Passage]:
    tally.counts["records"] += 1
    cleaned = clean(record.text)
    if not cleaned:
        tally.drops["empty_record"] += 1
        return
    tally.counts["characters"] += len(cleaned)
    doc_id = record.id or keyed.digest(cleaned)
    for sentences in _group(split_sentences(cleaned), config, tally):
        while sentences and not config.keep_fragments and not is_finished(sentences[-1]):
            sentences.pop()
            tally.drops["sentence_fragment"] += 1
        if not sentences:
            continue
        # A heading has no stop to part it from what follows, so it keeps its line break.
        pieces = [each if is_finished(each) else each + "\n" for each in sentences[:-1]] + sentences[-1:]
        text = "".join(pieces)
        if len(text) < config.min_chars:
            tally.drops["passage_too_short"] += 1
            continue
        tally.counts["characters_in_passages"] += len(text)
        passage_id = keyed.digest(text)
        # No seed in the key: datasets made from one corpus with different seeds hold out the same text.
        held_out = keyed.uniform("split", record.id or passage_id) < config.validation_share
        ends = list(itertools.accumulate(map(len, pieces)))
        yield Passage(passage_id, doc_id, source, SPLITS[held_out], text, ends)


def _group(sentences: list[str], config: CorpusConfig, tally: Tally) -> Iterator[list[str]]:
    """Fill passages greedily. A dropped sentence ends one, so that no passage hides a gap."""
    group: list[str] = []
    size = 0
    for index, sentence in enumerate(sentences):
        if size + len(sentence) > config.max_chars:
            yield group
            group, size = [], 0
        if index == 0 and not config.keep_fragments and begins_mid_sentence(sentence):
            tally.drops["sentence_fragment"] += 1
        elif len(sentence) > config.max_chars:
            tally.drops["sentence_too_long"] += 1
        else:
            group.append(sentence)
            size += len(sentence) + (not is_finished(sentence))
    yield group
