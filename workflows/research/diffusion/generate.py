"""`anaume generate` for a masked model."""

from dataclasses import replace
from typing import Any

import torch

from datagen.errors import UserError
from mdlm.diffusion import answers, infill, length
from mdlm.diffusion.decoding import decode
from workflows.configs import GenerateCommand, refuse_changed
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.research.diffusion import orders, planners
from workflows.research.diffusion.model import denoiser_of, masked

_REPLY_TOKENS = 64


def reply(config: GenerateCommand, task: dict[str, Any] | None, model: ModelRef, device: torch.device) -> str:
    refuse_changed(config, ("max_new_tokens", "blank_template"), "is for causal models; a masked one has --length")
    if not config.prompt:
        refuse_changed(config, ("length", "free_length", "chat_template"), "is for --prompt")
    [order, *others] = orders.parse([config.order])
    if others:
        raise UserError("--order takes one order; `anaume decode` compares them")
    framer = masked(model).framer
    model = replace(masked(model), planner=planners.find(config.planner, order.needs_planner, model))
    if task:
        canvas = framer.canvas(task, hinted=config.hints)
    elif config.infill:
        canvas = infill.canvas_of(config.infill, framer)
    elif config.free_length:
        most = length.cap(framer, str(config.prompt), config.length, model.context)
        canvas = framer.question(str(config.prompt), most)
    else:
        canvas = framer.question(str(config.prompt), config.length or _REPLY_TOKENS)
    if len(canvas) > model.token_limit(len(canvas)):
        raise UserError(f"this is {len(canvas):,} tokens, masks included, and the model reads {model.context:,}")
    loaded = LoadedModel(model, model.load(device))
    if config.free_length:
        [canvas] = length.find(denoiser_of(loaded), framer.special, [canvas])
    [[walk]] = decode(denoiser_of(loaded), framer, [canvas], [order.function(planners.planner_of(loaded))], config)
    if task:
        row = answers.graded(task, walk, framer)
        return f"{row['prompt']}\n\nmodel: {row['prediction']}\ntruth: {row['truth']}"
    tokens = walk.ids[canvas.slots].tolist()
    return infill.filled(config.infill, tokens, framer) if config.infill else framer.reply(tokens)
