"""Passages in, task rows out."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from datagen.corpus.document import source_of
from datagen.corpus.passages import Passage
from datagen.endpoint import Reply
from datagen.tally import Tally
from datagen.tasks import rarity
from datagen.tasks.blanks import blankable
from datagen.tasks.config import TaskConfig
from datagen.tasks.kinds import KINDS
from datagen.tasks.kinds.base import Material
from datagen.tasks.rarity import WordCounts
from datagen.tasks.schema import PASSAGES_SCHEMA, TASK_SCHEMA
from datagen.tasks.vocabulary import Vocabulary
from datagen.tasks.words import Word, find_words
from datagen.teacher.replies import pairs_of

_PASSAGES_A_BATCH = 256


class Tables(NamedTuple):
    tasks: pa.Table
    passages: pa.Table  # also those that gave no task


def make_tasks(
    passages: Sequence[Passage],
    config: TaskConfig,
    tally: Tally,
    vocabulary: Vocabulary = Vocabulary(),
    counts: WordCounts | None = None,
    replies: Mapping[str, Reply] = {},
) -> Tables:
    """`counts` are those of the whole corpus; without them, these passages are taken to be all of it.

    `replies` are a teacher's, by passage id. A question is left out if another of these passages answers it otherwise.
    """
    if config.informative and counts is None:
        counts = count_words({each.passage_id: each.body for each in passages}, config, vocabulary)
    known = _words_of_the_last_sample(repr(config), vocabulary.terms, vocabulary.dictionary)
    tables, kept, kinds = [TASK_SCHEMA.empty_table()], [], {name: KINDS[name].make for name in config.tasks}
    prepared = {name: prepare(passages, config) for name in kinds if (prepare := KINDS[name].prepare)}
    taught = pairs_of({each.passage_id: each.text for each in passages}, replies, config.seed, tally)
    for first in range(0, len(passages), _PASSAGES_A_BATCH):
        batch = passages[first : first + _PASSAGES_A_BATCH]
        rows = []
        bodies = [each.body for each in batch]
        found = _fair_words([body for body in bodies if body not in known], config, vocabulary)
        for passage, body in zip(batch, bodies, strict=True):
            key, doc_id, file, split, text, ends, body_start, _, place, _ = passage
            words, source, starts = (
                (found if body in found else known)[body],
                source_of(file, place),
                [body_start, *ends[:-1]],
            )
            given: list[str] = []
            for name, make in kinds.items():
                own = bool(given), prepared.get(name), taught.get(key)
                tasks = list(make(Material(passage, config, tally, words, counts, *own)))
                for draw, (prompt, completion, blanks, origin) in enumerate(tasks):
                    identity = f"{key}-{name}-{draw}", doc_id, key, draw, source
                    rows.append((*identity, name, prompt, completion, text, blanks, starts, origin))
                if tasks:
                    given.append(name)
                    tally.counts[f"{split}_{name}"] += len(tasks)
            if not given:
                tally.note("no_task", text)
                tally.counts["characters_without_task"] += passage.characters
            tally.counts["passages"] += 1
            tally.counts["characters_kept"] += passage.characters
            kept.append((key, doc_id, source, split, text, starts, given))
        tables.append(_table(rows, TASK_SCHEMA))
    return Tables(pa.concat_tables(tables), _table(kept, PASSAGES_SCHEMA))


def count_words(texts: Mapping[str, str], config: TaskConfig, vocabulary: Vocabulary) -> WordCounts:
    """In a sample of the passages' bodies, which are given by their ids."""
    keys = sorted(texts)[: rarity.SAMPLE_PASSAGES]
    found: dict[str, list[Word]] = {}
    for first in range(0, len(keys), _PASSAGES_A_BATCH):
        found |= _fair_words([texts[key] for key in keys[first : first + _PASSAGES_A_BATCH]], config, vocabulary)
    _words_of_the_last_sample.cache_clear()
    if not any(vocabulary.dictionary):  # the user's may be edited while this process lives
        _words_of_the_last_sample(repr(config), vocabulary.terms, vocabulary.dictionary).update(found)
    return WordCounts.of((key, texts[key], found[texts[key]]) for key in keys)


@functools.lru_cache(1)
def _words_of_the_last_sample(*settings: object) -> dict[str, list[Word]]:
    """By text, so that MeCab does not read a small corpus twice."""
    return {}


def _fair_words(texts: Sequence[str], config: TaskConfig, vocabulary: Vocabulary) -> dict[str, list[Word]]:
    found = find_words(texts, config.parts_of_speech, vocabulary, config.min_blank_chars, config.informative)
    return {text: blankable(text, words, config) for text, words in zip(texts, found, strict=True)}


def _table(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
