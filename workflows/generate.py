"""`anaume generate`: try a model on one prompt, without Ray."""

from typing import Any

import torch

from datagen.api import tasks_from_text
from datagen.errors import UserError
from datagen.tasks.schema import BLANK
from mdlm.causal.generation import generate
from workflows import models
from workflows.configs import GenerateCommand
from workflows.terminal import show


def run(config: GenerateCommand) -> None:
    task = _fresh_blank(config.blank, config) if config.blank else None
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    if config.device == "gpu" and not torch.cuda.is_available():
        raise UserError("--device gpu: this machine has no GPU that torch can use")
    device = torch.device("cuda" if config.device != "cpu" and torch.cuda.is_available() else "cpu")
    base = models.find_base(config)
    prompt = base.renderer.prompt_ids(task["prompt"] if task else str(config.prompt))
    [reply] = generate(models.load(base.backbone, adapter, device), base.renderer, [prompt], [config.max_new_tokens])
    show(f"{task['prompt']}\n\nmodel: {reply}\ntruth: {task['completion']}" if task else reply)


def _fresh_blank(text: str, config: GenerateCommand) -> dict[str, Any]:
    whole: dict[str, Any] = {"keep_fragments": True, "min_chars": 1, "max_chars": 20_000}
    for row in tasks_from_text(text, seed=config.seed, blank_template=config.blank_template, **whole):
        if row["task"] == BLANK:
            return row
    raise UserError(
        "--blank has nothing to blank; give a Japanese sentence with a noun of 3 to 12 characters and no __"
    )
