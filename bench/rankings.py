"""Opens rankings in pandas and `datasets`, and recomputes a sample with transformers alone.

pip install datasets
python bench/rankings.py RANKINGS

For a BERT-like model without an adapter. Hinted states are checked where each of a blank's tokens is one character.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import datasets
import pandas
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer


@torch.no_grad()
def plain_scores(model: Any, letters: list[str], mask: int, row: dict[str, Any]) -> list[float]:
    ids, scores = row["input_ids"], []
    probs = model(torch.tensor([ids])).logits[0].softmax(-1).double()
    for position, gold in zip(row["positions"], row["gold_ids"], strict=True):
        own = probs[position].clone()
        for blank in (each for each in row["hints"] if position in each["positions"]):
            unused = Counter(blank["hint"]) - Counter(letters[ids[at]] for at in blank["positions"])
            own *= torch.tensor([each in unused for each in letters])
            own /= own.sum()
        truth = own[gold].item()
        own[[gold, mask]] = 0
        scores.append(truth - (own.max().item() if row["oracle"] == "gt-margin" else 0))
    return scores


def main() -> None:
    folder = Path(sys.argv[1])
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as cache:
        [(split, states)] = datasets.load_dataset(str(folder), cache_dir=cache).items()
        rows = states.shuffle(seed=0).to_list()
    assert len(pandas.read_parquet(folder / split)) == len(rows) == manifest["counts"]["states"]

    name = manifest["model"]["name"]
    model, tokenizer = AutoModelForMaskedLM.from_pretrained(name).eval(), AutoTokenizer.from_pretrained(name)
    letters = [each.removeprefix("##") for each in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))]
    sample = [row for row in rows if all(len(each["hint"]) == len(each["positions"]) for each in row["hints"])][:50]
    gaps = [
        abs(stored - plain)
        for row in sample
        for stored, plain in zip(row["scores"], plain_scores(model, letters, manifest["mask_id"], row), strict=True)
    ]
    print(f"{len(rows)} states open in both; {len(gaps)} scores of {len(sample)} are within {max(gaps):.1e}")
    assert max(gaps) < 1e-3


if __name__ == "__main__":
    main()
