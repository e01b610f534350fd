"""`anaume generate`: try a model on one text, in this process."""

from typing import Any

import torch

from datagen.errors import UserError
from datagen.tasks.names import BLANK
from mdlm.causal.generation import generate
from mdlm.diffusion.config import DecodeConfig
from workflows import registry
from workflows.configs import GenerateCommand, names_of, refuse_changed
from workflows.models import ref
from workflows.models.ref import ModelRef
from workflows.runtime.placement import uses_gpu_here
from workflows.terminal import show

MASKED_ONLY = (*names_of(DecodeConfig, "seed"), "infill", "order", "planner", "chat_template")


def run(config: GenerateCommand) -> str:
    task = _fresh_blank(config.blank, config) if config.blank else None
    device = torch.device("cuda" if uses_gpu_here(config) else "cpu")
    model = ref.find(config, chat=config.chat_template)
    special = registry.REPLIES.get("thinking" if config.thoughts is not None or model.thinks else model.family)
    reply = (registry.load(special) if special else _continue)(config, task, model, device)
    show(reply)
    return reply


def _continue(config: GenerateCommand, task: dict[str, Any] | None, model: ModelRef, device: torch.device) -> str:
    refuse_changed(config, MASKED_ONLY, "is for masked models, and this one is causal")
    prompt = model.renderer.prompt_ids(task["prompt"] if task else str(config.prompt))
    [reply] = generate(model.load(device), model.renderer, [prompt], [config.max_new_tokens])
    return f"{task['prompt']}\n\nmodel: {reply}\ntruth: {task['completion']}" if task else reply


def _fresh_blank(text: str, config: GenerateCommand) -> dict[str, Any]:
    from datagen.api import tasks_from_text  # only this needs the corpus readers' libraries

    whole: dict[str, Any] = {"keep_fragments": True, "min_chars": 1, "max_chars": 20_000}
    whole["mask_personal"] = False  # the user has just typed this text, and nothing of it is stored
    for row in tasks_from_text(text, seed=config.seed, blank_template=config.blank_template, **whole):
        if row["task"] == BLANK:
            return row
    raise UserError(
        "--blank has nothing to blank; give a Japanese sentence with a noun of 3 to 12 characters and no __"
    )
