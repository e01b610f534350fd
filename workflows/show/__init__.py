"""`anaume show`: a seeded sample of rows, for reading."""

import itertools
from typing import Any

from datagen.errors import UserError
from workflows.configs import ShowCommand
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.store.location import Location
from workflows.store.output import DECODED, HELD_OUT, REASONED, paper_name, read_manifest
from workflows.terminal import show

_DATASETS = ("tasks", "problems", "rankings")


def run(config: ShowCommand) -> None:
    folder = Location.of(config.folder)
    manifest = read_manifest(
        folder, *_DATASETS, "evaluation", "sweep", "decoding", "decode-sweep", "reasoning", "reasoning-sweep"
    )
    if manifest["kind"] in _DATASETS:
        dataset = Dataset(folder, _DATASETS)
        parts = dataset.parts(config.split or next(filter(dataset.has, ("train", "validation", "test"))))
    else:
        parts = [part for name in (DECODED, REASONED) for part in (folder / "predictions" / name).parts()]
        parts = parts or _predictions(folder, manifest, config.benchmark)
    if manifest["kind"] == "rankings":
        from workflows.show import rankings as show_rankings  # only this needs a tokenizer

        show_rankings.run(config, manifest, parts)
        return
    task = config.task if parts and "task" in parts[0].read_table().column_names else None
    # Predictions have a row for each model, and those of one question come together.
    rows = shuffled_rows(parts, config.seed, task) if parts else ()
    tasks = itertools.groupby(rows, key=lambda row: (row["id"], row["prompt"]))
    blocks = [describe(list(group)) for _, group in itertools.islice(tasks, config.limit)]
    if not blocks:
        raise UserError(f"{folder} has no {config.task or 'such'} rows")
    show("\n\n".join(blocks))


def _predictions(folder: Location, manifest: dict[str, Any], benchmark: str | None) -> list[Location]:
    if not benchmark and (parts := (folder / "predictions" / HELD_OUT).parts()):
        return parts
    asked = [each for each in manifest["benchmarks"] if benchmark in (None, each["name"])]
    if not asked:
        held = ", ".join(sorted({each["name"] for each in manifest["benchmarks"]})) or "none"
        raise UserError(f"{folder} has no answers to {benchmark}; its benchmarks are: {held}")
    papers = (folder / "predictions" / paper_name(each["name"], each["shots"]) for each in asked)
    return [part for paper in papers for part in paper.parts()]


def _describe_question(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    truth = first["choices"][first["answer"]] if first["answer"] >= 0 else "(none of the choices)"
    lines = [f"── {first['id']}  {first['benchmark']}, {first['shots']}-shot", first["prompt"].rstrip(), f"→ {truth}"]
    picks = (f"  {row['trial']}: {'✓' if row['correct'] else '✗'} {row['choices'][row['picked']]}" for row in rows)
    return "\n".join([*lines, *picks])


def _describe_decoded(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    answers = (f"  {_who(row)}: {'✓' if row['correct'] else '✗'} {row['prediction']}" for row in rows)
    lines = [f"── {first['id']}", first["prompt"], f"→ {first['truth']}"]
    return "\n".join(lines + [each.replace("\n", " ↵ ") for each in answers])


def _who(row: dict[str, Any]) -> str:
    return f"{row['trial']}, k={row['thoughts']}" if "thoughts" in row else row["trial"]


def describe(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    if "choices" in first:
        return _describe_question(rows)
    if "truth" in first:
        return _describe_decoded(rows)
    lines = [f"── {first['id']}  {first.get('source', '')}".rstrip(), first["prompt"], f"→ {first['completion']}"]
    for row in rows:
        if "trial" in row:
            answer = "" if row["prediction"] is None else f"  {'✓' if row['exact_match'] else '✗'} {row['prediction']}"
            lines.append(f"  {row['trial']}: loss {row['loss']:.3f}{answer}".replace("\n", " ↵ "))
    return "\n".join(lines)
