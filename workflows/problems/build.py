"""Workers read or generate batches of rows into the work folder. The head sees only ids, and picks the rows to keep."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datagen import keyed
from datagen.errors import UserError
from datagen.problems import generators, sets
from datagen.problems.schema import PROBLEM_SCHEMA, SPLITS, TEST, TRAIN, VALIDATION
from workflows import runtime
from workflows.configs import ProblemsCommand
from workflows.data import cards
from workflows.problems.files import ProblemFile
from workflows.runtime.executor import Executor
from workflows.store import edits
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ProblemsManifest
from workflows.terminal import say

_READING_BATCHES = 16  # about, for each split: MATH has a file for each problem
_FEWEST_PUZZLES, _MOST_PUZZLES = 20, 2000  # in a batch
_FEW_NEW = 0.05  # of the puzzles drawn: nearly all that exist have been found
_PART_ROWS = 50_000
_PLACES = pa.schema([("id", pa.string()), ("batch", pa.string()), ("row", pa.int32())])
_COLUMNS = {
    "id": "a digest of the question",
    "kind": "the set or puzzle",
    "question": "the problem",
    "steps": "the lines of its reasoning",
    "answer": "what a reply is graded against",
    "prompt": "what the model is shown",
    "completion": "what it should answer",
}


@dataclass(frozen=True)
class _Reading:
    target: Location
    split: str
    kind: str
    files: Sequence[Location]

    def make(self) -> None:
        rows = (row for file in self.files for row in sets.read(self.kind, str(file), file.read_bytes()))
        # A record without an answer is a row of nulls, to be counted.
        self.target.write_table(pa.Table.from_pylist([row or {} for row in rows], PROBLEM_SCHEMA))


@dataclass(frozen=True)
class _Generating:
    target: Location
    split: str
    config: ProblemsCommand
    number: int
    rows: int

    def make(self) -> None:
        rows = list(itertools.islice(generators.rows(self.config, self.split, self.number), self.rows))
        self.target.write_table(pa.Table.from_pylist(rows, PROBLEM_SCHEMA))


def make(config: ProblemsCommand, files: list[ProblemFile], skipped: list[str], output: Output) -> ProblemsManifest:
    executor = runtime.executor_of(config)
    executor.require_readable(file.location for file in files)
    output.begin()
    drops: Counter[str] = Counter()
    tables = (
        _generate(config, output, executor) if config.is_generated else _read(config, files, output, executor, drops)
    )
    counts, dropped = {split: len(tables[split]) for split in SPLITS}, dict(sorted((+drops).items()))
    if not any(counts.values()):
        cause = "no row has an answer" if dropped else "there is no row"
        raise UserError(f"{cause} in {' '.join(config.paths)}; give the files that {config.kind} is published in")

    parts = {
        f"{split}/part-{number:05d}.parquet": tables[split].slice(start, _PART_ROWS)
        for split in SPLITS
        for number, start in enumerate(range(0, counts[split], _PART_ROWS))
    }
    # A slice would take its whole table along to the worker.
    copies = [(output.folder / name, places.take(np.arange(len(places)))) for name, places in parts.items()]
    executor.map("writing part", functools.partial(_copy, output.work), copies, say)
    edits.write_documents(output.folder, {cards.CARD: _card(config, files, counts, dropped, output)})

    expected = {file.split for file in files} | ({VALIDATION} if config.validation_share else set())
    warnings = [f"no row is left in the {split} split" for split in SPLITS if split in expected and not counts[split]]
    if skipped:
        warnings.append(f"skipped {len(skipped)} file(s) of another type, or beside the set: {', '.join(skipped[:5])}")
    described: dict[str, Any] = {
        "counts": counts,
        "drops": dropped,
        "warnings": warnings,
        "settings": output.settings(),
    }
    return output.finish(ProblemsManifest(problem=config.kind, parts=list(parts), **described))


def _read(
    config: ProblemsCommand, files: list[ProblemFile], output: Output, executor: Executor, drops: Counter[str]
) -> dict[str, pa.Table]:
    batches = []
    for split in SPLITS:
        own = [file.location for file in files if file.split == split]
        step = max(1, len(own) // _READING_BATCHES)
        batches += [
            _Reading(output.work / f"{split}-{at}.parquet", split, config.kind, own[at : at + step])
            for at in range(0, len(own), step)
        ]
    _run_missing("reading part", batches, output, executor)

    tables, seen = {}, _joined([])
    for split in (TEST, VALIDATION, TRAIN):  # a question that is in two splits stays in the held-out one
        read = _places(batches, split)
        answered = read.drop_null()
        tables[split] = _unseen(answered, seen)
        seen = _joined([seen, tables[split]])
        drops.update(no_answer=len(read) - len(answered), duplicate=len(answered) - len(tables[split]))
    draws = (keyed.uniform(config.seed, "validation", each) for each in tables[TRAIN]["id"].to_pylist())
    moved = pa.array([draw < config.validation_share for draw in draws], pa.bool_())
    tables[VALIDATION] = _joined([tables[VALIDATION], tables[TRAIN].filter(moved)])
    tables[TRAIN] = tables[TRAIN].filter(pc.invert(moved))
    return tables


def _generate(config: ProblemsCommand, output: Output, executor: Executor) -> dict[str, pa.Table]:
    """The first distinct puzzles of numbered batches. More batches make up for repeats."""
    wanted = {split: (config.count if split == TRAIN else config.held_out) or 0 for split in SPLITS}
    tables, seen = dict.fromkeys(SPLITS, _joined([])), _joined([])
    begun, share_new = dict.fromkeys(SPLITS, 0), dict.fromkeys(SPLITS, 1.0)
    while short := [split for split in SPLITS if len(tables[split]) < wanted[split]]:
        batches = []
        for split in short:
            if share_new[split] < _FEW_NEW:
                count, harder = (
                    "--count" if split == TRAIN else "--held-out",
                    "--hops" if config.hops else "--size or --empty",
                )
                raise UserError(
                    f"only {len(tables[split]):,} distinct {split} puzzles of this size were found; "
                    f"lower {count}, or raise {harder}"
                )
            rows = max(_FEWEST_PUZZLES, min(_MOST_PUZZLES, wanted[split]))
            # At most doubling, so that a count beyond all the puzzles that exist is refused early.
            more = min(math.ceil((wanted[split] - len(tables[split])) / share_new[split] / rows), max(64, begun[split]))
            batches += [
                _Generating(output.work / f"{split}-{number}.parquet", split, config, number, rows)
                for number in range(begun[split], begun[split] + more)
            ]
            begun[split] += more
        _run_missing("generating part", batches, output, executor)
        for split in short:
            drawn = _places(batches, split)
            new = _unseen(drawn, seen)
            seen = _joined([seen, new])
            tables[split], share_new[split] = _joined([tables[split], new])[: wanted[split]], len(new) / len(drawn)
    return tables


def _run_missing(label: str, batches: Sequence[_Reading | _Generating], output: Output, executor: Executor) -> None:
    def missing() -> list[_Reading | _Generating]:
        done = output.work.files()
        return [batch for batch in batches if batch.target.name not in done]

    executor.map(label, lambda batch: batch.make(), missing(), say)
    output.require_shared(missing())


def _places(batches: Sequence[_Reading | _Generating], split: str) -> pa.Table:
    ids = {batch.target.name: batch.target.read_table(["id"])["id"] for batch in batches if batch.split == split}
    return _joined([pa.table([own, [name] * len(own), range(len(own))], schema=_PLACES) for name, own in ids.items()])


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([_PLACES.empty_table(), *tables])


def _unseen(places: pa.Table, seen: pa.Table) -> pa.Table:
    """The first row of each id that is not in `seen`."""
    first = np.sort(pc.index_in(pc.unique(places["id"]), places["id"].combine_chunks()).to_numpy())
    return places.take(first).filter(~pc.field("id").isin(seen["id"].combine_chunks()))


def _copy(work: Location, part: tuple[Location, pa.Table]) -> None:
    target, places = part
    runs = itertools.groupby(places.to_pylist(), key=lambda place: place["batch"])
    pieces = [(work / batch).read_table().take([place["row"] for place in run]) for batch, run in runs]
    target.write_table(pa.concat_tables(pieces))


def _card(
    config: ProblemsCommand, files: list[ProblemFile], counts: dict[str, int], drops: dict[str, int], output: Output
) -> bytes:
    if config.is_generated:
        (title, about), sources = generators.ABOUT[config.kind], ["generated from the seed"]
        title, summary = title + f", {config.size}×{config.size}" * bool(config.size), f"Generated by anaume. {about}"
    else:
        title, makers, _ = sets.SETS[config.kind]
        summary = f"{title} is the work of {makers}. anaume put it into a reasoning and answer template."
        sources = [file.name for file in files]
    return cards.dataset_card(
        summary,
        {split: f"{split}/*.parquet" for split in SPLITS if counts[split]},
        _COLUMNS,
        counts | {f"dropped: {reason}": count for reason, count in drops.items()},
        {name: value for name, value in output.settings().items() if value is not None},
        sources,
        title=title,
        languages=["en"],
    )
