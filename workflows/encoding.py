"""Ray Data tokenizes the training rows once; every worker of every trial reads the result."""

import functools
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from mdlm.backbones.loading import Backbone
from mdlm.causal.rendering import Example, Renderer, Unencodable
from mdlm.training.mixture import RowKey
from workflows.dataset import Dataset
from workflows.parallel import run_parts
from workflows.progress import Say
from workflows.storage import Location

_KEYS = ["id", "passage_id", "task", "draw"]
_TOKENS = pa.schema([("input_ids", pa.large_list(pa.int32())), ("prompt_length", pa.int32()), ("drop", pa.string())])


@dataclass(frozen=True)
class EncodedRows:
    """The training rows that fit a token limit."""

    table: pa.Table
    drops: dict[str, int]

    @classmethod
    def read(cls, folder: Location, max_tokens: int) -> "EncodedRows":
        table = pa.concat_tables(part.read_table() for part in folder.parts())
        too_long = pc.greater(pc.list_value_length(table["input_ids"]), max_tokens)
        reasons = pc.if_else(pc.fill_null(too_long, False), "too_many_tokens", table["drop"])
        return cls(table.filter(pc.is_null(reasons)), dict(Counter(reasons.drop_null().to_pylist())))

    @property
    def passages(self) -> int:
        return pc.count_distinct(self.table["passage_id"]).as_py()

    def keys(self) -> list[RowKey]:
        return list(map(RowKey, *(self.table[name].to_pylist() for name in RowKey._fields)))

    def example(self, index: int) -> Example:
        return Example(self.table["input_ids"][index].as_py(), self.table["prompt_length"][index].as_py())


def encode(dataset: Dataset, backbone: Backbone, folder: Location, say: Say) -> None:
    done = folder.files()
    parts = [part for part in dataset.parts("train") if part.name not in done]
    run_parts("tokenizing part", functools.partial(_encode_part, backbone, folder), parts, say)


def _encode_part(backbone: Backbone, folder: Location, part: Location) -> None:
    renderer = Renderer(backbone.tokenizer())
    table = part.read_table([*_KEYS, "prompt", "completion"])
    rows = []
    for prompt, completion in zip(table["prompt"].to_pylist(), table["completion"].to_pylist(), strict=True):
        try:
            rows.append(vars(renderer.example(prompt, completion)))
        except Unencodable as error:
            rows.append({"drop": error.reason})
    tokens = pa.Table.from_pylist(rows, schema=_TOKENS)
    (folder / part.name).write_table(pa.table([*table.select(_KEYS).columns, *tokens.columns], _KEYS + _TOKENS.names))
