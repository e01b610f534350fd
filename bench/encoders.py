"""Two masked models on one dataset of blanks: what their tokenizers can take, and how they fill the same rows.

Give the dataset, and a folder from `anaume decode --orders margin` on its whole validation split for each model.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from mdlm.backbones.masked import MaskedBackbone
from mdlm.diffusion.canvas import Framer
from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate, Sample
from workflows.models.rows import usable

Row = dict[str, Any]


def census(name: str, rows: list[Row]) -> None:
    backbone, drops = MaskedBackbone(name), Counter[str]()
    framer = Framer(backbone.config(), backbone.tokenizer())
    kept = list(usable(rows, lambda row: len(framer.canvas(row)), None, drops))
    canvases = [framer.canvas(row) for row in kept]
    unknown = [int((each.input_ids == framer.tokenizer.unk_token_id).sum()) for each in canvases]
    slots = sum(len(each.slots) for each in canvases)
    context = sum(len(each) - len(framer.gaps([""])) for each in canvases) - slots
    characters = sum(len(blank["answer"]) for row in kept for blank in row["blanks"])
    ids = {row["id"] for row in kept}
    share = Sample.of([[row["id"] in ids for row in rows]], [row["passage_id"] for row in rows], True)
    print(f"{name}\n  usable: {spoken(intervals.estimate(share))} {dict(drops)}")
    print(f"  unknown in context: {sum(unknown) / context:.4f} of tokens, in {sum(map(bool, unknown))} rows")
    print(f"  a blank has {slots / len(kept):.2f} tokens of {characters / slots:.2f} characters")


def compare(title: str, rows: list[Row], decoded: list[dict[str, Row]]) -> None:
    """A row that a model could not take counts as wrong."""
    right = ([row["id"] in each and each[row["id"]]["correct"] for row in rows] for each in decoded)
    first, second = (Sample.of([each], [row["passage_id"] for row in rows], True) for each in right)
    figures = (intervals.estimate(first), intervals.estimate(second), intervals.difference(second, first))
    print(f"{title}: first, second, second less first\n  " + "\n  ".join(map(spoken, figures)))


def spoken(estimate: Estimate) -> str:
    return "{:.3f} ({:.3f} to {:.3f}), n={}".format(*estimate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path, nargs=2)
    options = parser.parse_args()
    train, held_out = (
        [row for row in pq.read_table(options.data / split).to_pylist() if row["blanks"]]
        for split in ("train", "validation")
    )
    for run in options.runs:
        census(json.loads((run / "manifest.json").read_text("utf-8"))["model"]["name"], train + held_out)
    stored = (pq.read_table(run / "predictions/decoded/order-margin").to_pylist() for run in options.runs)
    decoded = [{row["id"]: row for row in rows} for rows in stored]
    shared = [row for row in held_out if all(row["id"] in each for each in decoded)]
    alike = [row for row in shared if len({len(each[row["id"]]["tokens"]) for each in decoded}) == 1]
    compare("all held-out rows", held_out, decoded)
    compare("those that both can take", shared, decoded)
    compare("and in as many tokens", alike, decoded)


if __name__ == "__main__":
    main()
