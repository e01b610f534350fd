"""Does the quiz rank a sweep's trials as questions in other words do? For a sweep of the bundled handbook.

python -m bench.written SWEEP
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from datagen.quiz.quartets import centred_picks
from mdlm.backbones.loading import Backbone, Model
from mdlm.backbones.lora import load_adapter
from mdlm.causal.choices import log_likelihoods
from mdlm.causal.rendering import Renderer
from workflows import api
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.store.location import Location

RECIPES = Path(__file__).parents[1] / "workflows/recipes"


def lines(name: str) -> list[dict]:
    return [json.loads(line) for line in (RECIPES / name).read_text("utf-8").splitlines()]


def accuracy(model: Model, renderer: Renderer, trained: set[str]) -> dict[str, float]:
    """By direction, on the questions about trained passages. Scores are centred, as the quiz's are."""
    texts, quartets = [each["text"] for each in lines("handbook/handbook.jsonl")], defaultdict(list)
    for question in lines("handbook-questions.jsonl"):
        quartets[tuple(sorted(question["choices"]))].append(question)
    asked = [renderer.choices(each["question"], options, True) for options, own in quartets.items() for each in own]
    scores, right = iter(log_likelihoods(model, asked)), defaultdict(list)
    for options, own in quartets.items():
        for question, pick in zip(own, centred_picks([next(scores) for _ in own]), strict=True):
            if texts[question["passage"]] in trained:
                right[question["direction"]].append(options[pick] == question["answer"])
    return {direction: float(np.mean(each)) for direction, each in right.items()}


def main(folder: Path) -> None:
    manifest = api.Result(folder).manifest
    backbone, ids = Backbone(manifest["model"]["name"]), passages.stored_in(Location.of(str(folder)))
    trained = {each.text for each in passages.read(Dataset(str(folder / "tasks")), ids)}
    for trial in manifest["trials"]:
        model, adapter = backbone.model(torch.device("cpu")), folder / "adapters" / trial["name"]
        model = load_adapter(model, adapter) if adapter.is_dir() else model
        print(trial["name"], accuracy(model, Renderer(backbone.tokenizer()), trained))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
