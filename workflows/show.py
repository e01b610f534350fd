"""`anaume show`: a seeded sample of rows, for reading."""

import itertools
from typing import Any

from datagen.errors import UserError
from workflows.configs import ShowCommand
from workflows.dataset import Dataset, shuffled_rows
from workflows.outputs import read_manifest
from workflows.storage import Location
from workflows.terminal import show


def run(config: ShowCommand) -> None:
    folder = Location.of(config.folder)
    if read_manifest(folder, "tasks", "evaluation", "sweep")["kind"] == "tasks":
        dataset = Dataset(folder)
        parts = dataset.parts(config.split or ("train" if dataset.has("train") else "validation"))
    else:
        parts = (folder / "predictions").parts()
    # Predictions have a row for each model, and those of one task come together.
    tasks = (
        itertools.groupby(shuffled_rows(parts, config.seed, config.task), key=lambda row: row["id"]) if parts else ()
    )
    blocks = [_describe(list(rows)) for _, rows in itertools.islice(tasks, config.limit)]
    if not blocks:
        raise UserError(f"{folder} has no {config.task or 'such'} rows")
    show("\n\n".join(blocks))


def _describe(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    lines = [f"── {first['id']}  {first.get('source', '')}".rstrip(), first["prompt"], f"→ {first['completion']}"]
    for row in rows:
        if "trial" in row:
            answer = "" if row["prediction"] is None else f"  {'✓' if row['exact_match'] else '✗'} {row['prediction']}"
            lines.append(f"  {row['trial']}: loss {row['loss']:.3f}{answer}".replace("\n", " ↵ "))
    return "\n".join(lines)
