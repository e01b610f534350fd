"""`anaume rank`: an oracle's rankings as a dataset. A worker holds one part of it at a time."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from datagen.tasks.names import BLANK
from mdlm.diffusion import ranking
from mdlm.diffusion.canvas import Row
from workflows import runtime
from workflows.configs import RankCommand
from workflows.data import cards
from workflows.data.dataset import TRAINABLE, Dataset, shuffled_rows
from workflows.models import ref
from workflows.models.loaded import ModelWorker
from workflows.research.diffusion.model import (
    MaskedRef,
    check_paces,
    denoiser_of,
    masked,
    nothing_unmaskable,
    unmaskable,
)
from workflows.store import edits, locks
from workflows.store.folders import read_manifest
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import RankingsManifest
from workflows.terminal import listed, say, show

_ROWS_A_PART = 128


class _Slice(NamedTuple):
    file: Location
    group: int  # the Parquet row group
    first: int

    def rows(self) -> list[Row]:
        with self.file.open() as file:
            return pq.ParquetFile(file).read_row_group(self.group).slice(self.first, _ROWS_A_PART).to_pylist()


def run(config: RankCommand) -> None:
    with locks.held(config.out):
        dataset = Dataset(config.data, TRAINABLE)
        check_paces(dataset, config.split, [config])
        model = masked(ref.find(config, "masked", config.chat_template))
        output = Output("rankings", config, {"the dataset": dataset.fingerprint} | model.inputs())
        if not output.finished:
            _make(config, dataset, model, output)
    manifest = read_manifest(folder := Location.of(config.out), RankingsManifest)
    show(f"{folder}: {manifest.counts['states']:,} states of {manifest.counts['examples']:,} examples")
    if manifest.drops:
        say(f"skipped: {listed(manifest.drops)}")
    if cut := manifest.counts.get("truths_cut"):
        say(f"warning: {cut:,} true responses are longer than --length, and were cut")


def _make(config: RankCommand, dataset: Dataset, model: MaskedRef, output: Output) -> None:
    counts, drops, limit = Counter[str](), Counter[str](), model.token_limit(config.max_tokens)
    files = dataset.parts(config.split)
    sources: list[_Slice | list[Row]]
    if config.limit:
        rows, drops = runtime.planned(lambda: _sample(files, model, config), dataset.is_large, config)
        sources = [rows[first : first + _ROWS_A_PART] for first in range(0, len(rows), _ROWS_A_PART)]
    else:
        sources = [each for file in files for each in _slices(file)]

    def missing() -> list[tuple[str, _Slice | list[Row]]]:
        done = (output.work / "ranked").files()
        return [(f"{at:07d}", each) for at, each in enumerate(sources) if f"{at:07d}.json" not in done]

    executor = runtime.executor_of(config)
    placement = executor.place(config)
    output.begin()
    executor.map("ranking part", _Ranker(model, placement, config, output), missing(), say, placement)
    output.require_shared(missing())
    for number in range(len(sources)):
        saved = (output.work / f"ranked/{number:07d}.json").read_json()
        counts.update(saved["counts"])
        drops.update(saved["drops"])
    if not counts["states"]:
        raise nothing_unmaskable(config.split, limit, drops)
    card = cards.dataset_card(
        "Made by anaume. Each row is a partly masked sequence, with its masked positions ranked by an oracle that "
        "sees the true tokens. The ids are those of the tokenizer that manifest.json names.",
        {config.split: f"{config.split}/*.parquet"},
        {name: meaning for name, (_, meaning) in ranking.COLUMNS.items()},
        dict(counts) | {f"skipped: {reason}": count for reason, count in drops.items()},
        output.settings(),
        [dataset.subject],
        title="Oracle rankings for masked diffusion",
        languages=["ja" if dataset.kind == "tasks" else "en"],
    )
    edits.write_documents(output.folder, {cards.CARD: card})
    parts = [f"{config.split}/{part.name}" for part in (output.folder / config.split).parts()]
    described: dict[str, Any] = model.described() | {"dataset": dataset.subject, "mask_id": model.framer.special.mask}
    output.finish(RankingsManifest(**described, counts=dict(counts), drops=dict(drops), parts=parts))


def _sample(files: list[Location], model: MaskedRef, config: RankCommand) -> tuple[list[Row], Counter[str]]:
    drops, limit = Counter[str](), model.token_limit(config.max_tokens)
    found = unmaskable(shuffled_rows(files, config.seed, BLANK), model.framer, [config], limit, drops)
    return list(itertools.islice(found, config.limit)), drops


def _slices(file: Location) -> list[_Slice]:
    with file.open() as stream:
        metadata = pq.read_metadata(stream)
    sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    return [_Slice(file, group, first) for group, size in enumerate(sizes) for first in range(0, size, _ROWS_A_PART)]


@dataclass
class _Ranker(ModelWorker):
    config: RankCommand
    output: Output

    def __call__(self, part: tuple[str, _Slice | list[Row]]) -> None:
        (name, source), framer, config = part, masked(self.ref).framer, self.config
        rows, drops = source.rows() if isinstance(source, _Slice) else source, Counter[str]()
        found = unmaskable(rows, framer, [config], self.ref.token_limit(config.max_tokens), drops)
        canvases = [framer.canvas(row, config.length, config.hints) for row in found]
        if table := ranking.rank(denoiser_of(self.model), framer, canvases, config, config.pack_tokens):
            (self.output.folder / f"{config.split}/part-{name}.parquet").write_table(table)
        counts = {"examples": len(canvases), "states": len(table), "truths_cut": sum(each.cut for each in canvases)}
        (self.output.work / f"ranked/{name}.json").write_json({"counts": counts, "drops": drops})
