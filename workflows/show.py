"""`anaume show`: a seeded sample of rows, for reading."""

import itertools
from collections.abc import Iterable
from typing import Any

from datagen.errors import UserError
from workflows import registry
from workflows.configs import ShowCommand
from workflows.data.dataset import DATASETS, Dataset, shuffled_rows
from workflows.data.describe import describe
from workflows.store.folders import read_manifest
from workflows.store.kinds import DECODED, FREE, HELD_OUT, REASONED, predictions_of, through_ask
from workflows.store.location import Location
from workflows.store.records import DecodingManifest, Manifest, Scoring
from workflows.terminal import show

_DECLINED = "(declined)"


def run(config: ShowCommand) -> str:
    text = "\n\n".join(_blocks(config))
    show(text)
    return text


def _blocks(config: ShowCommand) -> list[str]:
    folder = Location.of(config.folder)
    manifest = read_manifest(folder, Manifest, *DATASETS, *registry.REPORTS)
    if manifest.kind in DATASETS:
        dataset = Dataset(folder, DATASETS)
        parts = dataset.parts(config.split or next(filter(dataset.has, ("train", "validation", "test"))))
    else:
        parts = [part for name in (DECODED, REASONED) for part in (folder / "predictions" / name).parts()]
        if config.benchmark or not parts:
            parts = _predictions(folder, manifest, config.benchmark)
    if manifest.kind == "rankings":
        return list(registry.load(registry.SHOW_RANKINGS)(config, manifest, parts))
    task = config.task if parts and "task" in parts[0].read_table().column_names else None
    # Predictions have a row for each model, and those of one question come together.
    rows = shuffled_rows(parts, config.seed, task) if parts else ()
    tasks = itertools.groupby(rows, key=lambda row: (row["id"], row["prompt"]))
    blocks = [describe(_with_ways(group)) for _, group in itertools.islice(tasks, config.limit)]
    if not blocks:
        raise UserError(f"{folder} has no {config.task or 'such'} rows")
    return blocks


def _with_ways(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Answers through `ask` are named as in the report's advice. That of the rules alone is in each of their rows."""
    named, by_rule = [], []
    for row in rows:
        if "rule_reply" in row:
            by_rule = [{"trial": "retrieval", "reply": row["rule_reply"] or _DECLINED, "correct": row["rule_correct"]}]
            row = row | {"trial": f"{row['trial']}+retrieval", "reply": row["reply"] or _DECLINED}
        named.append(row)
    return named + by_rule


def _parts(folder: Location, name: str) -> list[Location]:
    return [part for each in (name, through_ask(name)) for part in (folder / "predictions" / each).parts()]


def _predictions(folder: Location, manifest: Manifest, benchmark: str | None) -> list[Location]:
    for name in {None: (HELD_OUT, FREE), "quiz_free": (FREE,)}.get(benchmark, ()):
        if parts := _parts(folder, name):
            return parts
    scoring = manifest.models if isinstance(manifest, DecodingManifest) else manifest
    scored = scoring.benchmarks if isinstance(scoring, Scoring) else []
    asked = [each for each in scored if benchmark in (None, each.name)]
    if not asked:
        held = ", ".join(sorted({each.name for each in scored})) or "none"
        raise UserError(f"{folder} has no answers to {benchmark}; its benchmarks are: {held}")
    return [part for each in asked for part in _parts(folder, predictions_of(each.name, each.shots))]
