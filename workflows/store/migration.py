"""All that anaume knows about format 1. Its records are migrated in memory, so a stored folder is never changed."""

import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from datagen.tasks.schema import PASSAGES_SCHEMA

Stored = dict[str, Any]

# What runs did before they had an option, wherever that is not its default today.
_BEFORE_THE_OPTION = {"blank_choice": "paper", "passages": 0, "fp16": False, "phrases": False}
_HASHED_IN_PART = ("the model", "the adapter", "the dataset", "--dictionary")
_TASKS, _TABLE = ("blank", "continuation", "fim"), "Held-out tasks"
_SENTENCE_END = re.compile(r"(?:[。！？\n]|．(?!\w(?<![ぁ-鿿])))+(?=.)", re.DOTALL)


def run(stored: Stored) -> Stored:
    if stored["format_version"] > 1:
        return stored
    config = _BEFORE_THE_OPTION | stored["config"]
    config.setdefault("mask_personal", False)
    # These were null where they had no use.
    if config.get("data"):
        config["blank_choice"] = stored["config"].get("blank_choice") or "informative"
    if stored["kind"] != "planner":
        config["phrases"] = True
    inputs = stored["inputs"]
    if "input_files" not in stored:  # then only a hub's commit, NAME@HASH, means what it means today
        inputs = {name: None if name in _HASHED_IN_PART and "@" not in each else each for name, each in inputs.items()}
    own = {"format_version": 2, "config": config, "inputs": inputs, "benchmarks": _benchmarks(stored)}
    return {"text_rules": 1} | stored | own


def manifest(stored: Stored, best: Callable[[], Stored]) -> Stored:
    """`best` reads the folder's best.json, which is empty if there is none."""
    if stored.get("metric") == "quiz":  # either of its formats could pick, and the folder keeps its winner
        stored = stored | {"metric": best().get("metric", "quiz_recall")}
    if stored["kind"] == "evaluation":  # only its label once told a served model
        trials = [{"served": each["setting"].get("arm") == "served model"} | each for each in stored["trials"]]
        stored = stored | {"trials": trials}
    if stored["format_version"] > 1:
        return stored
    stored = {"tokenizer": {}} | stored | {"format_version": 2}
    stored["japanese_warnings"] = stored.get("warnings", [])  # they were never translated
    match stored["kind"]:
        case "tasks":
            stored["settings"] = {"blank_choice": "paper"} | stored["settings"]
        case "adapter" | "model":
            stored.setdefault("objective", "sft")
        case "sweep" | "evaluation":
            stored |= _scoring(stored)
            beside = [name for name in stored["counts"] if name in ("quiz", "ceiling", "replies", "general")]
            stored["base_too"] = beside if stored.get("base_too") else []
        case "decoding" | "decode-sweep":
            quizzed, asked = stored.get("quizzed"), stored.get("benchmarked")
            if models := asked or quizzed:
                counts = (quizzed or {}).get("counts", {}) | (asked or {}).get("counts", {})
                drops = {"quiz": quizzed["drops"]} if quizzed and quizzed["drops"] else {}
                merged = {"quiz": stored.get("quiz"), "counts": counts, "drops": drops | (asked or {}).get("drops", {})}
                stored["models"] = models | merged
    return stored


def passages(tasks: pa.Table, split: str) -> pa.Table:
    """A dataset had no passages/, and each task row held its passage."""
    found: dict[str, Stored] = {}
    names = [name for name in (*PASSAGES_SCHEMA.names, "task") if name in tasks.column_names]
    for row in tasks.select(names).to_pylist():
        passage = found.setdefault(row["passage_id"], row | {"split": split, "tasks": []})
        passage["tasks"] += [] if row["task"] in passage["tasks"] else [row["task"]]
        if "text" in row and not passage.get("sentence_starts"):
            passage["sentence_starts"] = [0, *(each.end() for each in _SENTENCE_END.finditer(row["text"]))]
    return pa.Table.from_pylist(list(found.values()), PASSAGES_SCHEMA)


def _scoring(stored: Stored) -> Stored:
    """Its metrics were known to the report alone, and its held-out rows were counted by task."""
    counts = {name: count for name, count in stored["counts"].items() if name not in _TASKS}
    tasks = [task for task in _TASKS if stored["counts"].get(task)]
    metrics = [_of_task(f"{task}_loss", "loss", task) for task in tasks]
    if "blank" in tasks:
        metrics += [
            _of_task("blank_accuracy", "correct", "blank") | {"within": "blanks", "by": ("blank_length", "length")},
            _of_task("exact_match", "exact_match", "blank"),
            _of_task("format_validity", "format_valid", "blank"),
        ]
    if tasks:
        counts["tasks"] = sum(stored["counts"][task] for task in tasks)
    if counts.get("general"):
        own = {"weight": "tokens", "by": ("language", "language"), "against": ("base", "text")}
        metrics.append({"name": "general_loss", "evaluator": "general", "column": "loss"} | own)
    benchmarks = _benchmarks(stored)
    opened = {(each["name"], each["shots"]) for each in stored.get("open_book", ())}
    open_book = [each for each in benchmarks if (each["name"], each["shots"]) in opened]
    return {"counts": counts, "metrics": metrics, "benchmarks": benchmarks, "open_book": open_book}


def _of_task(name: str, column: str, task: str) -> Stored:
    shared = {"evaluator": "tasks", "group": "passage_id", "table": _TABLE, "against": ("plain",)}
    return {"name": name, "column": column, "where": {"task": task}} | shared


def _benchmarks(stored: Stored) -> list[Stored]:
    return [{"family": "causal"} | each for each in stored.get("benchmarks", ())]
