"""`anaume rank`: an oracle's rankings as a dataset, on Ray Data. A worker holds one part of it at a time."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow.parquet as pq

from datagen.tasks.names import BLANK
from mdlm.diffusion import ranking
from mdlm.diffusion.canvas import Row
from workflows.configs import RankCommand
from workflows.data import cards
from workflows.data.dataset import TRAINABLE, Dataset, shuffled_rows
from workflows.models import masked as masked_models
from workflows.models import ref as models
from workflows.models import rows as masked_rows
from workflows.models.masked import MaskedBase, Worker
from workflows.runtime.placement import place
from workflows.runtime.ray import sharing
from workflows.runtime.ray.data import run_parts
from workflows.store.location import Location
from workflows.store.output import Output, read_manifest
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
    dataset = Dataset(config.data, TRAINABLE)
    masked_rows.check(dataset, config.split, [config])
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    base = masked_models.find(config, config.chat_template)
    inputs = {"the dataset": dataset.fingerprint} | masked_models.fingerprints(base, adapter)
    output = Output("rankings", config, inputs)
    output.refuse_inputs_inside(filter(None, [dataset.folder, adapter]))
    if not output.finished:
        _make(config, dataset, base, adapter, output)
    manifest = read_manifest(output.folder, "rankings")
    show(f"{output.folder}: {manifest['counts']['states']:,} states of {manifest['counts']['examples']:,} examples")
    if manifest["drops"]:
        say(f"skipped: {listed(manifest['drops'])}")
    if cut := manifest["counts"].get("truths_cut"):
        say(f"warning: {cut:,} true responses are longer than --length, and were cut")


def _make(config: RankCommand, dataset: Dataset, base: MaskedBase, adapter: Location | None, output: Output) -> None:
    counts, drops, limit = Counter[str](), Counter[str](), base.token_limit(config.max_tokens)
    files = dataset.parts(config.split)
    sources: list[_Slice | list[Row]]
    if config.limit:
        found = masked_rows.usable(shuffled_rows(files, config.seed, BLANK), base.framer(), [config], limit, drops)
        rows = [row for row, _ in itertools.islice(found, config.limit)]
        sources = [rows[first : first + _ROWS_A_PART] for first in range(0, len(rows), _ROWS_A_PART)]
    else:
        sources = [each for file in files for each in _slices(file)]

    def missing() -> list[tuple[str, _Slice | list[Row]]]:
        done = (output.work / "ranked").files()
        return [(f"{at:07d}", each) for at, each in enumerate(sources) if f"{at:07d}.json" not in done]

    sharing.connect(config)
    placement = place(config)
    output.begin()
    run_parts("ranking part", _Ranker(base, adapter, placement, config, output), missing(), say, placement)
    output.require_shared(missing())
    for number in range(len(sources)):
        saved = (output.work / f"ranked/{number:07d}.json").read_json()
        counts.update(saved["counts"])
        drops.update(saved["drops"])
    if not counts["states"]:
        raise masked_rows.nothing_usable(config.split, limit, drops)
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
    (output.folder / cards.CARD).write_bytes(card)
    parts = [f"{config.split}/{part.name}" for part in (output.folder / config.split).parts()]
    mask = base.framer().special.mask
    facts = base.facts() | {"adapter_digest": models.adapter_digest(adapter)}
    output.finish(**facts, dataset=dataset.subject, mask_id=mask, counts=counts, drops=drops, parts=parts)


def _slices(file: Location) -> list[_Slice]:
    with file.open() as stream:
        metadata = pq.read_metadata(stream)
    sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    return [_Slice(file, group, first) for group, size in enumerate(sizes) for first in range(0, size, _ROWS_A_PART)]


@dataclass
class _Ranker(Worker):
    config: RankCommand
    output: Output

    def __call__(self, part: tuple[str, _Slice | list[Row]]) -> None:
        (name, source), (denoiser, framer), config = part, self.loaded, self.config
        rows, drops = source.rows() if isinstance(source, _Slice) else source, Counter[str]()
        found = masked_rows.usable(rows, framer, [config], self.base.token_limit(config.max_tokens), drops)
        canvases = [canvas for _, canvas in found]
        if table := ranking.rank(denoiser, framer, canvases, config, config.pack_tokens):
            (self.output.folder / f"{config.split}/part-{name}.parquet").write_table(table)
        counts = {"examples": len(canvases), "states": len(table), "truths_cut": sum(each.cut for each in canvases)}
        (self.output.work / f"ranked/{name}.json").write_json({"counts": counts, "drops": drops})
