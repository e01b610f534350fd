"""The stages of `tasks`. Each part of a stage ends by writing a file that marks it done.

read         a shard   -> what `cut` writes, or for a long file records/PART.parquet; then read/SHARD.json
cut          a part    -> passages/PART.parquet, keys/PART.parquet, numbers/PART.parquet, cut/PART.json
(editions.py)          -> takes the passages of old editions out of keys/ and numbers/
(search.py)  a step    -> copies/STEP.parquet, variants/STEP.json
count_words  a sample  -> counted/words.json, unless the blanks are the paper's
(teacher.py) all parts -> taught/PART.json, with --teacher
make_tasks   a part    -> the dataset's part-PART.parquet in passages/ and each split, stored/PART.json

Beside each STAGE/NAME.json, which is a tally, by_file/STAGE/NAME.json has its characters for each file.
A long file, such as a compressed one, is only parsed by its one reader, so that the others soon have parts to cut.
So is the rest of a piece that overruns, as when a Parquet file is one row group.
"""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from datagen.benchmarks.overlap import overlapping
from datagen.corpus.duplicates import near_keys
from datagen.corpus.losses import Entry, Losses
from datagen.corpus.passages import PASSAGE_SCHEMA, SPLITS, Passage, make_passages
from datagen.corpus.readers import Record
from datagen.corpus.variants import Variants, variant_keys
from datagen.tally import Tally
from datagen.tasks import rarity
from datagen.tasks.rarity import WordCounts
from datagen.tasks.rows import count_words, make_tasks
from datagen.tasks.vocabulary import Vocabulary
from workflows.configs import TasksCommand
from workflows.store.location import Location
from workflows.tasks.corpus import Shard
from workflows.tasks.editions import SUPERSEDED, Editions
from workflows.tasks.inputs import on_this_node
from workflows.tasks.reading import FileReader, Notes
from workflows.tasks.search import KEYS, Search, Step, plan
from workflows.tasks.teacher import replies_of

CHARS_A_PART = 1_000_000  # roughly; bounds a worker's memory
_CHARS_A_RECORD = 20  # what one costs beside its text
_RECORDS = pa.schema([("source", pa.string()), ("record", pa.large_binary())])
Sourced = tuple[str, Record]


@dataclass(frozen=True)
class Stages:
    config: TasksCommand
    dataset: Location
    work: Location
    reader: FileReader
    vocabulary: Vocabulary
    forbidden: Callable[[], np.ndarray] | None = (
        None  # the benchmarks' runs of characters, which a node's workers share
    )

    @property
    def search(self) -> Search:
        return Search(self.work)

    @property
    def editions(self) -> Editions:
        return Editions(self.work)

    def unread(self, shards: list[Shard]) -> list[Shard]:
        done = self._names("read")
        return [shard for shard in shards if shard.name not in done]

    def read(self, shard: Shard) -> None:
        tally, notes = Tally(), Notes()
        for number, records in enumerate(self._chunks(shard, tally, notes)):
            part = f"{shard.name}-{number:05d}"
            has_overrun = shard.piece and number * CHARS_A_PART > 2 * shard.piece.size * self.config.growth
            if shard.is_long or has_overrun:
                columns = [[source for source, _ in records], [record.to_bytes() for _, record in records]]
                (self.work / f"records/{part}.parquet").write_table(pa.table(columns, schema=_RECORDS))
            else:
                self._cut(part, records)
        notes.save(self.work, shard.name)
        self._save(f"read/{shard.name}.json", tally)

    def uncut(self) -> list[str]:
        return sorted(self._names("records") - self._names("cut"))

    def cut(self, part: str) -> None:
        stored = (self.work / f"records/{part}.parquet").read_table().to_pylist()
        self._cut(part, [(row["source"], Record.from_bytes(row["record"])) for row in stored])

    def _cut(self, part: str, records: list[Sourced]) -> None:
        tally, notes = Tally(), Notes()
        passages: list[Passage] = []
        for source, own in itertools.groupby(records, lambda each: each[0]):
            with tally.of_file(source):
                for _, record in own:
                    passages += make_passages(record, source, self.config, tally)
            notes.claim_samples(tally, source)
        keys = [(each.passage_id, part, row, True) for row, each in enumerate(passages)]
        if self.config.near_duplicates:
            # Two questions of a FAQ may share a long answer.
            near = near_keys([each.wording for each in passages], self.config.near_duplicates)
            keys += [
                (key, part, row, False) for row, bands in enumerate(near) for key in bands if not passages[row].pairs
            ]
        if passages:
            table = pa.table(list(zip(*passages, strict=True)), schema=PASSAGE_SCHEMA)
            (self.work / f"passages/{part}.parquet").write_table(table)
            (self.work / f"keys/{part}.parquet").write_table(pa.table(list(zip(*keys, strict=True)), schema=KEYS))
            (self.work / f"numbers/{part}.parquet").write_table(variant_keys(passages, part))
        tally.counts["keys"] += len(keys)
        notes.save(self.work, part)
        self._save(f"cut/{part}.json", tally)

    def rounds(self) -> list[list[Step]]:
        return plan({part: count for part, each in self._tallies("cut") if (count := each.counts["keys"])})

    def unsearched(self, steps: list[Step]) -> list[Step]:
        done = self._names("found" if steps[0].later else "copies")
        return [step for step in steps if step.name not in done]

    def unreturned(self, steps: list[Step]) -> list[Step]:
        done = self._names("copies")
        return [step for step in steps if step.name not in done]

    def uncounted(self, last_round: list[Step]) -> list[list[str]]:
        return [[step.name for step in last_round]] if self.config.informative and not self._names("counted") else []

    def count_words(self, last_round: list[str]) -> None:
        wanted: dict[str, list[int]] = {}
        for part, row in itertools.islice(self.search.lowest(last_round), rarity.SAMPLE_PASSAGES):
            wanted.setdefault(part, []).append(row)

        with ThreadPoolExecutor(8) as pool:
            found = pool.map(self._passages, wanted, wanted.values())
            texts = {each.passage_id: each.body for passages in found for each in passages}
        counts = count_words(texts, self.config, on_this_node(self.vocabulary, self.config))
        (self.work / "counted/words.json").write_json(counts._asdict())

    def unmade(self, first_round: list[Step]) -> list[tuple[str, str]]:
        done = self._names("stored")
        return [(step.name, part) for step in first_round for part in step.earlier if part not in done]

    def kept(self, step: str, part: str, tally: Tally | None = None) -> list[Passage]:
        passages = self._passages(part)
        reasons: dict[int, str] = {}
        if self.forbidden is not None:
            texts = ["\n".join([each.text, *itertools.chain(*each.pairs)]) for each in passages]
            shared = overlapping(texts, self.forbidden(), self.config.overlap_chars)
            reasons |= dict.fromkeys(np.flatnonzero(shared).tolist(), "benchmark_overlap")
        for copy in self.search.copies(step, part).sort_by("exact").to_pylist():
            reasons[copy["row"]] = "duplicate_passage" if copy["exact"] else "near_duplicate"
        reasons |= dict.fromkeys(self.editions.retired_rows(part), SUPERSEDED)
        for row in sorted(reasons):
            passages[row].drop(reasons[row], tally or Tally())
        return [each for row, each in enumerate(passages) if row not in reasons]

    def make_tasks(self, step_and_part: tuple[str, str]) -> None:
        step, part = step_and_part
        tally, vocabulary = Tally(), on_this_node(self.vocabulary, self.config)
        counts = WordCounts(**(self.work / "counted/words.json").read_json()) if self.config.informative else None
        # Both splits at once, since a question must not have another answer in either.
        kept = self.kept(step, part, tally)
        kept.sort(key=lambda each: SPLITS.index(each.split))
        rows, table = make_tasks(kept, self.config, tally, vocabulary, counts, replies_of(self.config, self.work, part))
        for split in SPLITS:
            count = sum(tally.counts[f"{split}_{task}"] for task in self.config.tasks)
            if count:  # `datasets` refuses an empty file
                (self.dataset / f"{split}/part-{part}.parquet").write_table(rows[:count])
            rows = rows[count:]
        if table:
            (self.dataset / f"passages/part-{part}.parquet").write_table(table)
        self._save(f"stored/{part}.json", tally)

    def tally(self, *stages: str) -> Tally:
        total = Tally()
        for stage in stages or ("read", "cut", "stored"):
            for _, each in self._tallies(stage):
                total.add(each)
        total.unread = list(dict.fromkeys(total.unread))  # each piece of a file may have named it
        return total

    def notes(self) -> Notes:
        total = Notes()
        for _, saved in self._saved("notes"):
            total.add(Notes(**saved))
        return total

    def losses(self) -> Losses:
        def entries(stage: str) -> Iterator[Entry]:
            for _, files in self._saved(f"by_file/{stage}"):
                yield from sorted(files.items())

        return Losses.of(*map(entries, ("read", "cut", "stored")))

    def variants(self) -> Variants:
        """With the text of each sample."""
        ranges = (self.work / f"variants/{name}.json" for name in sorted(self._names("variants")))
        found = Variants.of_all(Variants(*each.read_json()) for each in ranges)
        members = sorted(itertools.chain(*found.samples), key=lambda each: each["part"])
        for part, group in itertools.groupby(members, lambda each: each["part"]):
            own = list(group)
            for member, passage in zip(own, self._passages(part, [each["row"] for each in own]), strict=True):
                member |= {"text": passage.text, "place": passage.place}
        return found

    def _passages(self, part: str, rows: list[int] | None = None) -> list[Passage]:
        table = (self.work / f"passages/{part}.parquet").read_table()
        return list(map(Passage, *(table if rows is None else table.take(rows)).to_pydict().values()))

    def _chunks(self, shard: Shard, tally: Tally, notes: Notes) -> Iterator[list[Sourced]]:
        records, size = [], 0
        for file in shard.files:
            for record in self.reader.records(file, shard.piece, tally, notes):
                records.append((file.source, record))
                size += len(record.text) + _CHARS_A_RECORD
                if size * self.config.growth >= CHARS_A_PART:
                    yield records
                    records, size = [], 0
        if records:
            yield records

    def _tallies(self, stage: str) -> Iterator[tuple[str, Tally]]:
        return ((name, Tally.of(saved)) for name, saved in self._saved(stage))

    def _saved(self, folder: str) -> Iterator[tuple[str, Any]]:
        """In the order of the corpus, a few at a time."""
        names = sorted(self._names(folder))
        with ThreadPoolExecutor(16) as pool:
            for some in (names[first : first + 256] for first in range(0, len(names), 256)):
                files = (self.work / f"{folder}/{name}.json" for name in some)
                yield from zip(some, pool.map(Location.read_json, files), strict=True)

    def _names(self, stage: str) -> set[str]:
        return {name.partition(".")[0] for name in (self.work / stage).files() if not name.startswith(".")}

    def _save(self, name: str, tally: Tally) -> None:
        (self.work / f"by_file/{name}").write_json(tally.files)
        (self.work / name).write_json(vars(tally) | {"files": {}})
