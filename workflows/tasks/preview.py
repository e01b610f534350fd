"""`anaume tasks --preview`: a few rows, the warnings and an estimate of the size, from the start of some files."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datagen import keyed
from datagen.corpus.document import Record
from datagen.corpus.losses import Losses
from datagen.corpus.passages import Passage, make_passages
from datagen.corpus.variants import Variants, variant_keys
from datagen.tally import Tally
from datagen.tasks.kinds.question import TEACHER_GAVE_NONE
from datagen.tasks.names import QUESTION
from datagen.tasks.rows import count_words, make_tasks
from datagen.teacher.prompt import QUESTIONS_A_FACT
from workflows.configs import TasksCommand, flags
from workflows.data.describe import describe
from workflows.store.location import parquet_bytes
from workflows.tasks import advice, problems, teacher, teacher_preview
from workflows.tasks.corpus import Corpus, CorpusFile
from workflows.tasks.inputs import load_vocabulary
from workflows.tasks.personal import find_masked, masked_errors, records_in, summary
from workflows.tasks.previous import Previous
from workflows.terminal import listed, say, show

_FILES, _CHARACTERS, _ROWS_OF_A_TASK = 40, 1_000_000, 3
_FEWEST_CHARS = 5000  # of a file, however small it is beside the others
_CHARS_AHEAD = 2_000_000  # that are only counted, to learn how far into its file a reader has come


class Sample(NamedTuple):
    corpus: Corpus
    table: pa.Table
    tally: Tally
    sizes: dict[str, float]  # the rows of each task that the whole corpus would give
    passages: list[Passage]
    all_passages: float  # that the whole corpus would give


def sample(config: TasksCommand) -> Sample:
    """No teacher is asked. Questions by rule stand in for its rows."""
    if config.teacher:
        config = flags.convert(config, TasksCommand, questions=max(config.amount_of(QUESTION), QUESTIONS_A_FACT))
    return _sample(config)


def _sample(config: TasksCommand) -> Sample:
    corpus, vocabulary = find_masked(config.paths, config).without(config.excluded), load_vocabulary(config)
    shuffled = sorted(corpus.files, key=lambda file: keyed.digest(config.seed, file.source))
    files = shuffled[:_FILES]
    tally, distinct = Tally(), dict[str, Passage]()
    found: list[list[str]] = []
    read, chosen_bytes = [], sum(file.size + 1 for file in files)
    for file in sorted(files, key=lambda file: file.source):
        budget = max(_CHARACTERS * (file.size + 1) // chosen_bytes // config.growth, _FEWEST_CHARS)
        with masked_errors(corpus, config.paths):
            passages, share = _beginning(file, config, budget, tally, found)
        fresh = []
        for passage in passages:
            if distinct.setdefault(passage.passage_id, passage) is passage:
                fresh.append(passage)
            else:
                passage.drop("duplicate_passage", tally)
        read.append((fresh, share))
    if found or any(tally.fields.values()):
        whole = Tally(fields=tally.fields)
        for file in shuffled[_FILES:]:
            _beginning(file, config, 1, whole, found)
        problems.refuse(corpus, config, found, whole)
    bodies = {key: each.body for key, each in distinct.items()}
    counts = count_words(bodies, config, vocabulary) if config.informative else None
    tables, sizes, all_passages = [], dict.fromkeys(config.tasks, 0.0), 0.0
    for passages, share in read:
        tables.append(table := make_tasks(passages, config, tally, vocabulary, counts).tasks)
        scale = sum(each.size + 1 for each in corpus.files) / chosen_bytes / share
        all_passages += len(passages) * scale
        for task in table["task"].to_pylist():
            sizes[task] += scale
    return Sample(corpus, pa.concat_tables(tables), tally, sizes, list(distinct.values()), all_passages)


def run(config: TasksCommand) -> None:
    teacher.check(config)
    corpus, made, tally, sizes, passages, all_passages = _sample(config)
    for task in config.tasks:
        rows = sorted(made.filter(pc.field("task") == task).to_pylist(), key=lambda row: (row["draw"], row["id"]))
        for row in rows[:_ROWS_OF_A_TASK]:
            show(f"{describe([row])}\n")
    del tally.drops[TEACHER_GAVE_NONE]  # it has not been asked yet
    if drops := +tally.drops:
        say(f"dropped from this sample: {listed(drops)}")
    losses, variants = Losses.of(sorted(tally.files.items())), Variants.among(variant_keys(passages, ""))
    for warning in advice.Findings(
        config, tally, losses, variants, corpus.skipped, corpus.by_source(tally.unread)
    ).warnings():
        say(f"warning: {warning}")
    found = summary(config, tally, (each.text for each in sorted(passages)))
    if found["masked"] and (config.mask_personal or found["counts"]):
        say(f"in this sample, {advice.personal_summary(found)}")
    for warning in advice.personal_warnings(found):
        say(f"warning: in what was read, {warning}")
    counts = " + ".join(f"{float(f'{sizes[task]:.2g}'):,.0f} {task}" for task in config.tasks)
    megabytes = len(parquet_bytes(made)) * sum(sizes[task] for task in config.tasks) / max(len(made), 1) / 1e6
    doubt = (
        "more, since a file unpacks to more than was read" if tally.counts["unmeasured"] else "fewer if text repeats"
    )
    show(f"{len(corpus.files):,} file(s) would give about {counts} rows, {megabytes:,.1f} MB; {doubt}")
    if config.teacher:
        previous = Previous.find(config.previous)
        teacher_preview.run(config, passages, all_passages, [previous.folder] if previous else [])


def _beginning(
    file: CorpusFile, config: TasksCommand, budget: int, tally: Tally, found: list[list[str]]
) -> tuple[list[Passage], float]:
    """The passages of its first `budget` characters or so, and the share of the file that gave them."""
    passages: list[Passage] = []
    used = 0
    with file.location.open() as stream, tally.of_file(file.source):
        records = records_in(file, stream, config, tally)
        with problems.noted(file, found):
            for number, record in enumerate(records, 1):
                part = record.beginning(budget)
                passages += make_passages(part, file.source, config, tally)
                used += _cost(part)
                if used > budget:
                    if file.source.lower().endswith(".parquet"):  # which is not read from front to back
                        with file.location.open() as again:
                            return passages, number / pq.read_metadata(again).num_rows
                    seen = used + _cost(record) - _cost(part)
                    return passages, used / _whole_length(file, stream, records, seen, tally)
    return passages, 1.0


def _whole_length(file: CorpusFile, stream: BinaryIO, records: Iterator[Record], seen: int, tally: Tally) -> float:
    """A reader takes bytes ahead of its records. When it takes more, those before are used up."""
    position = file.size if stream.closed else stream.tell()
    before = tally.counts["characters"], tally.characters.copy()
    try:
        for length in itertools.accumulate(map(_cost, records), initial=seen):
            if not stream.closed and stream.tell() != position:
                break
            if length > seen + _CHARS_AHEAD:
                tally.counts["unmeasured"] += 1
                break
        else:
            return length
        return length * file.size / max(position, 1)
    finally:
        tally.counts["characters"], tally.characters = before


def _cost(record: Record) -> int:
    return len(record.text) + 10
