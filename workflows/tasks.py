"""`anaume tasks`: a corpus in, a dataset of blank and continuation tasks out."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import ray

from datagen.corpus.passages import SPLITS, Tally
from datagen.errors import UserError
from datagen.tasks.schema import BLANK, CONTINUATION, TASKS
from workflows import cluster, decontamination, placement
from workflows.configs import TasksCommand
from workflows.corpus_files import Corpus, find_corpus
from workflows.outputs import Output, read_manifest
from workflows.parallel import run_parts
from workflows.task_stages import Stages
from workflows.terminal import say, show

_FEW_CONTINUATIONS = 0.25  # of the passages
_MUCH_DROPPED = 0.25  # of the characters
_MENDS = {
    "sentence_fragment": "--unit paragraph joins broken lines, --keep-fragments keeps text without a full stop",
    "sentence_too_long": "raise --max-chars",
    "passage_too_short": "lower --min-chars",
    "benchmark_overlap": "raise --overlap-chars",
    "nothing_to_blank": "a blank needs a Japanese noun of --min-blank-chars or more",
}


def run(config: TasksCommand) -> None:
    build(config, find_corpus(config.paths), decontamination.forbidden_runs(config))


def build(config: TasksCommand, corpus: Corpus, forbidden: np.ndarray | None) -> None:
    output = Output("tasks", config, corpus.fingerprints() | decontamination.fingerprints(forbidden))
    output.refuse_inputs_inside(file.location for file in corpus.files)
    manifest = read_manifest(output.folder, "tasks") if output.finished else _make(config, corpus, forbidden, output)
    counts = manifest["counts"]
    rows = (f"{split} " + " + ".join(f"{counts[f'{split}_{task}']:,} {task}" for task in TASKS) for split in SPLITS)
    show(f"{output.folder}: {counts['passages']:,} passages; {'; '.join(rows)}")
    if manifest["drops"]:
        say(f"dropped: {_listed(manifest['drops'])}")
    for warning in manifest["warnings"]:
        say(f"warning: {warning}")


def _make(config: TasksCommand, corpus: Corpus, forbidden: np.ndarray | None, output: Output) -> dict[str, Any]:
    cluster.connect()
    if config.workers and config.workers > (cpus := placement.most_cpus()):
        raise UserError(f"--workers {config.workers} is more than this cluster can ever give ({cpus} CPUs); lower it")
    output.begin()
    stages = Stages(config, output.folder, output.work, None if forbidden is None else ray.put(forbidden))
    steps: list[tuple[str, Callable[[Any], None], Callable[[], list[Any]]]] = [
        ("reading shard", stages.read, lambda: stages.unread(corpus.shards())),
        ("finding duplicates, range", stages.find_duplicates, stages.unsearched),
        ("making tasks, part", stages.make_tasks, stages.unmade),
    ]
    for label, work, missing in steps:
        run_parts(label, work, missing(), say, config.workers)
        output.require_shared(missing())

    tally = stages.tally()
    rows = {f"{split}_{task}": tally.counts[f"{split}_{task}"] for split in SPLITS for task in TASKS}
    if not tally.counts["characters"]:
        raise UserError(f"the corpus is empty: there is no text in {' '.join(config.paths)}")
    if not any(rows.values()):
        raise UserError(f"the corpus has no usable passage (dropped: {_listed(tally.drops)}); {_mends(tally)}")
    counts = {"files": len(corpus.files), **dict(sorted(tally.counts.items())), **rows}
    return output.finish(
        counts=counts,
        drops=dict(sorted(tally.drops.items())),
        skipped_files=corpus.skipped,
        warnings=list(_warnings(tally, corpus)),
        parts=[
            part.path.removeprefix(f"{output.folder.path}/") for s in SPLITS for part in (output.folder / s).parts()
        ],
    )


def _warnings(tally: Tally, corpus: Corpus) -> Iterator[str]:
    counts = tally.counts
    if corpus.skipped:
        yield f"skipped {len(corpus.skipped)} file(s) of a type that is not read: {', '.join(corpus.skipped[:5])}"
    continuations = sum(counts[f"{split}_{CONTINUATION}"] for split in SPLITS)
    if continuations < _FEW_CONTINUATIONS * counts["passages"]:
        yield (
            f"only {continuations:,} of {counts['passages']:,} passages have the two sentences that a continuation "
            "needs, so a low m will repeat them; in plain text, --unit paragraph or --unit file makes longer records"
        )
    dropped = 1 - counts["characters_in_passages"] / counts["characters"]
    if dropped > _MUCH_DROPPED:
        yield f"{dropped:.0%} of the text is in no passage; {_mends(tally)}"
    for split, mend in zip(SPLITS, ("lower", "raise"), strict=True):
        if not counts[f"{split}_{BLANK}"] + counts[f"{split}_{CONTINUATION}"]:
            yield f"the {split} split has no rows; add text or {mend} --validation-share"


def _mends(tally: Tally) -> str:
    return "; ".join([mend for reason, mend in _MENDS.items() if tally.drops[reason]][:2]) or "add other text"


def _listed(drops: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in drops.items())
