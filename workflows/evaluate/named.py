"""The benchmarks of a run, with choices or without: which there are, and which of their questions were trained on."""

from collections.abc import Iterable

import pyarrow.compute as pc

from datagen.answers import normalized
from datagen.corpus.passages import SPLITS
from datagen.errors import UserError
from datagen.tasks.names import QUESTION
from workflows.data import benchmarks
from workflows.data.dataset import Dataset
from workflows.evaluate.evaluator import Request
from workflows.store.kinds import predictions_of
from workflows.store.records import BenchmarkRecord
from workflows.terminal import say


def asked(request: Request) -> dict[str, tuple[str, list[int]]]:
    """Each benchmark's path and shots: those that the command names, and those that the folder has predictions for."""
    stored = earlier(request).values()
    paths = {each.name: each.path for each in stored} | benchmarks.parse(request.config.benchmark)
    shots = sorted({*request.config.shots, *(each.shots for each in stored if not each.free)}) or [0]
    return {name: (path, shots) for name, path in sorted(paths.items())}


def earlier(request: Request) -> dict[str, BenchmarkRecord]:
    """Those that the folder has predictions for, by the name of the predictions."""
    stored = request.previous.benchmarks if request.previous else []
    return {predictions_of(each.name, each.shots): each for each in stored if is_begun(request, each)}


def is_begun(request: Request, record: BenchmarkRecord, is_open: bool = False) -> bool:
    return bool((request.folder / "predictions" / predictions_of(record.name, record.shots, is_open)).parts())


def refuse_changed_questions(request: Request, records: Iterable[BenchmarkRecord]) -> None:
    stored = earlier(request)
    for record in records:
        if (name := predictions_of(record.name, record.shots)) in stored and stored[name].digest != record.digest:
            raise UserError(
                f"{request.folder} holds {name} with other questions, prompts or --benchmark-limit; repeat "
                f"the earlier options, or delete predictions/{name} to score it anew without retraining"
            )


def trained_on(dataset: Dataset, questions: Iterable[str]) -> set[str]:
    """Those that are the prompt of a `question` row. Both splits count, since --final trains on both."""
    plain = {each: normalized(each) for each in questions}
    wanted, found = set(plain.values()), set()
    if any(dataset.manifest.counts.get(f"{split}_{QUESTION}") for split in SPLITS):
        for part in (part for piece in dataset.pieces() for part in piece.rows.values()):
            prompts = part.read_table(["task", "prompt"]).filter(pc.field("task") == QUESTION)["prompt"]
            found |= wanted.intersection(map(normalized, prompts.to_pylist()))
    return {each for each in plain if plain[each] in found}


def warn_of_repeats(name: str, count: int, total: int) -> None:
    if count:
        say(f"warning: {name}: {count:,} of {total:,} questions match a training question, and are scored apart")
