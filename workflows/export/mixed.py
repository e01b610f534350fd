"""A dataset's training rows in the order, and at the share m, in which `train` would meet them."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datagen.corpus.document import file_of
from datagen.tasks.names import QUESTION
from mdlm.training.config import MixtureConfig
from mdlm.training.keys import RowKeys, hidden_chars
from mdlm.training.mixture import Mixture
from workflows import runtime
from workflows.configs import ExportCommand, flags
from workflows.data import cards
from workflows.data.dataset import Dataset
from workflows.runtime.executor import cluster_address
from workflows.store import edits
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ExportManifest
from workflows.terminal import listed, say, show

_ROWS_A_PART = 50_000
_CHAT_COLUMNS = ["id", "task", "messages"]
# Other trainers' tokenizers would take these for the marks of a turn. The reader's model is not known, so this has the
# shapes that chat models use: <|im_end|>, <｜end▁of▁sentence｜>, </s>, <end_of_turn>, [INST].
_CONTROL_TOKEN = (
    r"<[|｜][^<>\s]+[|｜]>|</?(s|think|tool_call)>|<(bos|eos|pad|unk|mask|\w+_of_(turn|text))>|<</?SYS>>"
    r"|\[/?(INST|SYSTEM_PROMPT|TOOL_CALLS|gMASK)\]"
)


def export(config: ExportCommand) -> None:
    dataset = Dataset(config.folder)
    output = Output("export", config, {"the dataset": dataset.fingerprint})
    is_away = dataset.is_large and bool(cluster_address()) and not config.local
    if is_away:
        runtime.executor_of(config).require_readable(dataset.parts("train"))
    counts, drops, usage, sources = runtime.planned(lambda: _write_splits(config, dataset, output), is_away, config)
    output.require_shared([split for split in counts if counts[split] and not (output.folder / split).files()])
    mix = config.mix(config.m)
    card = cards.dataset_card(
        "Made by anaume. Each task's share of the training rows: "
        + ", ".join(f"{task} {weight:g}" for task, weight in mix.weights.items())
        + ".",
        {split: f"{split}/*.{_suffix(config)}" for split in counts},
        _CHAT_COLUMNS if config.format == "chat" else dataset.parts("train")[0].read_table().column_names,
        counts | {f"train_{task}": use["examples"] for task, use in usage.items()},
        dataset.manifest.settings
        | {"m": config.m, **asdict(flags.convert(config, MixtureConfig)), "mixture_seed": config.seed},
        sorted(set(map(file_of, sources))),
    )
    edits.write_documents(output.folder, {cards.CARD: card})
    output.finish(ExportManifest(counts=counts, drops=drops, usage=usage, m=config.m))
    if drops:
        say(f"dropped: {listed(drops)}, whose text a trainer would read as a chat template's own marks")
    used = (f"{use['examples']:,} {task} ({use['passes']:.2f} passes)" for task, use in usage.items())
    show(f"{output.folder}: train {' + '.join(used)}; validation {counts.get('validation', 0):,}")


def _write_splits(
    config: ExportCommand, dataset: Dataset, output: Output
) -> tuple[dict[str, int], dict[str, int], dict[str, Any], set[str]]:
    """Returns the rows of each split, those that were dropped, each task's usage, and the sources."""
    parts = dataset.parts("train")
    keys = RowKeys(lambda: (_keys(part, config.blank_curriculum) for part in parts), sum(map(Location.rows, parts)))
    mix = config.mix(config.m)
    # A passage has dozens of questions, so one row for each passage would leave most facts out.
    for_questions = math.ceil(len(keys.rows_of(QUESTION)) / share) if (share := mix.weights.get(QUESTION)) else 0
    examples = config.examples or max(keys.passages, for_questions)
    mixture = Mixture(keys, mix, config.seed, examples)
    order = np.fromiter((mixture.batch(place, 1)[0] for place in range(examples)), np.uint32, examples)
    splits = {"train": _in_order(parts, order)}
    if dataset.has("validation"):  # whole, so that exports at any m are judged on the same rows
        splits["validation"] = _in_parts(map(Location.read_table, dataset.parts("validation")))

    output.begin()
    counts, drops = dict.fromkeys(splits, 0), Counter[str]()
    for split, tables in splits.items():
        for number, table in enumerate(tables):
            if config.format == "chat":
                marked = [pc.match_substring_regex(pc.field(each), _CONTROL_TOKEN) for each in ("prompt", "completion")]
                size, table = len(table), table.filter(~(marked[0] | marked[1]))
                drops["control_token"] += size - len(table)
            _write(output.folder / f"{split}/part-{number:05d}.{_suffix(config)}", table, config.format)
            counts[split] += len(table)
    columns = (part.read_table(["source"])["source"] for split in splits for part in dataset.parts(split))
    return (
        counts,
        dict(+drops),
        mixture.usage(),
        {source for column in columns for source in pc.unique(column).to_pylist()},
    )


def _keys(part: Location, by_difficulty: bool) -> pa.Table:
    table = part.read_table(["id", "task", "draw", "passage_id", *["blanks"] * by_difficulty])
    hidden = list(map(hidden_chars, table.select(["blanks"]).to_pylist())) if by_difficulty else [0] * len(table)
    return table.append_column("hidden_chars", pa.array(hidden, pa.int32()))


def _in_order(parts: Sequence[Location], order: np.ndarray) -> Iterator[pa.Table]:
    """Each part is read once, and its rows wait on disk in a file for the part that they go to."""
    places, first = np.argsort(order, kind="stable"), 0
    rows = order[places]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, str(number)) for number in range(0, len(order), _ROWS_A_PART)]
        for part in parts:
            start, end = np.searchsorted(rows, np.array([first, first + (size := part.rows())], rows.dtype))
            if start < end:
                table, targets = part.read_table(), places[start:end] // _ROWS_A_PART
                for target in np.unique(targets):  # one at a time, since many passes give a part's rows many times
                    own = start + np.flatnonzero(targets == target)
                    piece = table.take(rows[own] - first).append_column("place", [places[own]])
                    with files[target].open("ab") as file, pa.ipc.new_stream(file, piece.schema) as stream:
                        stream.write_table(piece)
            first += size
        for path in files:
            pieces = []
            with path.open("rb") as file:
                while file.peek(1):
                    pieces.append(pa.ipc.open_stream(file).read_all())
            path.unlink()
            yield pa.concat_tables(pieces).sort_by("place").drop_columns("place")


def _in_parts(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held = None
    for table in tables:
        held = table if held is None else pa.concat_tables([held, table])
        while len(held) >= _ROWS_A_PART:
            yield held[:_ROWS_A_PART]
            held = held[_ROWS_A_PART:]
    if held:
        yield held


def _suffix(config: ExportCommand) -> str:
    return "jsonl" if config.format == "chat" else "parquet"


def _write(file: Location, rows: pa.Table, form: str) -> None:
    if form == "parquet":
        file.write_table(rows)
        return
    lines = []
    for row in rows.select(["id", "task", "prompt", "completion"]).to_pylist():
        turns = [
            {"role": "user", "content": row.pop("prompt")},
            {"role": "assistant", "content": row.pop("completion")},
        ]
        lines.append(json.dumps(row | {"messages": turns}, ensure_ascii=False) + "\n")
    file.write_bytes("".join(lines).encode())
