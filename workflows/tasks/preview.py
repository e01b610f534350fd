"""`anaume tasks --preview`: a few rows and an estimate of the dataset's size, from the start of some files."""

from collections import Counter
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datagen import keyed
from datagen.corpus.passages import Passage, make_passages
from datagen.corpus.readers import read_records
from datagen.tally import Tally
from datagen.tasks.rows import count_words, make_tasks
from workflows.configs import TasksCommand
from workflows.data.describe import describe
from workflows.store.location import parquet_bytes
from workflows.tasks.corpus import Corpus, CorpusFile, find_corpus
from workflows.tasks.inputs import load_vocabulary
from workflows.terminal import listed, say, show

_FILES, _CHARACTERS, _ROWS_OF_A_TASK = 40, 1_000_000, 3


class Sample(NamedTuple):
    corpus: Corpus
    table: pa.Table
    drops: Counter[str]
    sizes: dict[str, float]  # the rows of each task that the whole corpus would give


def sample(config: TasksCommand) -> Sample:
    corpus, vocabulary = find_corpus(config.paths), load_vocabulary(config)
    files = sorted(corpus.files, key=lambda file: keyed.digest(config.seed, file.source))[:_FILES]
    drops: Counter[str] = Counter()
    sizes: dict[str, float] = dict.fromkeys(config.tasks, 0.0)
    seen: set[str] = set()
    read, chosen_bytes = [], sum(file.size + 1 for file in files)
    for file in files:
        tally = Tally()
        budget = _CHARACTERS * (file.size + 1) // chosen_bytes // config.draws
        passages, share = _beginning(file, config, budget, tally)
        fresh = {each.passage_id: each for each in passages if each.passage_id not in seen}
        seen.update(fresh)
        read.append((list(fresh.values()), share, tally))
    texts = {each.passage_id: each.text for passages, _, _ in read for each in passages}
    counts = count_words(texts, config, vocabulary) if config.informative else None
    tables = []
    for passages, share, tally in read:
        tables.append(table := make_tasks(passages, config, tally, vocabulary, counts))
        drops += tally.drops
        scale = sum(each.size + 1 for each in corpus.files) / chosen_bytes / share
        for task in table["task"].to_pylist():
            sizes[task] += scale
    return Sample(corpus, pa.concat_tables(tables), drops, sizes)


def run(config: TasksCommand) -> None:
    corpus, made, drops, sizes = sample(config)
    for task in config.tasks:
        rows = sorted(made.filter(pc.field("task") == task).to_pylist(), key=lambda row: row["id"])
        for row in rows[:_ROWS_OF_A_TASK]:
            show(f"{describe([row])}\n")
    if drops:
        say(f"dropped from this sample: {listed(drops)}")
    if corpus.skipped:
        say(f"not read: {', '.join(corpus.skipped[:5])}")
    counts = " + ".join(f"{float(f'{sizes[task]:.2g}'):,.0f} {task}" for task in config.tasks)
    megabytes = len(parquet_bytes(made)) * sum(sizes[task] for task in config.tasks) / max(len(made), 1) / 1e6
    show(f"{len(corpus.files):,} file(s) would give about {counts} rows, {megabytes:,.1f} MB; fewer if text repeats")


def _beginning(file: CorpusFile, config: TasksCommand, budget: int, tally: Tally) -> tuple[list[Passage], float]:
    """The passages of its first `budget` characters or so, and the share of the file that gave them."""
    passages: list[Passage] = []
    with file.location.open() as stream:
        records = read_records(stream, str(file.location), config, tally)
        for record in records:
            passages += make_passages(record, file.source, config, tally)
            if tally.counts["characters"] > budget and (share := _share_read(file, stream, tally)) < 1:
                return passages, share
    return passages, 1.0


def _share_read(file: CorpusFile, stream: BinaryIO, tally: Tally) -> float:
    if file.source.lower().endswith(".parquet"):  # which is not read from front to back
        with file.location.open() as again:
            return tally.counts["records"] / pq.read_metadata(again).num_rows
    return stream.tell() / file.size if not stream.closed else 1.0
