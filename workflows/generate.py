"""`anaume generate`: try a model on one text, without Ray."""

from typing import Any

import torch

from datagen.api import tasks_from_text
from datagen.errors import UserError
from datagen.tasks.names import BLANK
from mdlm.backbones.denoiser import Denoiser
from mdlm.causal.generation import generate
from mdlm.coconut import reasoner, scoring
from mdlm.coconut.framing import Framer
from mdlm.diffusion import answers, infill
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.decoding import decode
from workflows.configs import GenerateCommand, names_of, refuse_changed
from workflows.models import coconut as coconut_models
from workflows.models import masked as masked_models
from workflows.models import orders as order_names
from workflows.models import planners
from workflows.models import ref as models
from workflows.store.location import Location
from workflows.terminal import say, show

_REPLY_TOKENS = 64
_MASKED_ONLY = (*names_of(DecodeConfig, "seed"), "infill", "order", "planner", "chat_template")


def run(config: GenerateCommand) -> None:
    task = _fresh_blank(config.blank, config) if config.blank else None
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    if config.device == "gpu" and not torch.cuda.is_available():
        raise UserError("--device gpu: this machine has no GPU that torch can use")
    device = torch.device("cuda" if config.device != "cpu" and torch.cuda.is_available() else "cpu")
    if config.thoughts is not None or coconut_models.is_coconut(config):
        show(_think(config, device))
    else:
        show((_unmask if masked_models.names_one(config) else _continue)(config, task, adapter, device))


@torch.no_grad()
def _think(config: GenerateCommand, device: torch.device) -> str:
    refuse_changed(config, (*_MASKED_ONLY, "blank"), "is not for a Coconut model; give the question as --prompt")
    base = models.find_base(config)
    trained, framer = coconut_models.Trained.find(config, base), Framer(base.backbone.tokenizer())
    habit, question = trained.habit(), framer.question(str(config.prompt))
    thoughts = habit.thoughts if config.thoughts is None else config.thoughts
    if thoughts and not habit.arm.filler:
        raise UserError(f"--thoughts: this model learned as the arm {habit.arm_name}, which has none")
    given = len(question) + len(habit.arm.lead(thoughts))
    if (room := base.token_limit(given + config.max_new_tokens) - given) < 1:
        raise UserError(
            f"the question and {thoughts:,} thoughts are {given:,} tokens, and the model reads {base.context:,}"
        )
    thinker = trained.load(device)
    [moment] = reasoner.moments(thinker, habit.arm, [question], [thoughts])
    for number, reading in enumerate(scoring.readings(framer, moment)[0], 1):
        say(f"thought {number}: " + ", ".join(f"{each['token']!r} {each['probability']:.2f}" for each in reading))
    [tokens] = reasoner.replies(thinker, moment, [room], framer.end_id)
    say(f"tokens generated: {len(tokens) + len(moment.readings)}")
    return framer.decode([each for each in tokens if each != framer.end_id])


def _continue(
    config: GenerateCommand, task: dict[str, Any] | None, adapter: Location | None, device: torch.device
) -> str:
    refuse_changed(config, _MASKED_ONLY, "is for masked models, and this one is causal")
    base = models.find_base(config)
    prompt = base.renderer.prompt_ids(task["prompt"] if task else str(config.prompt))
    [reply] = generate(models.load(base.backbone, adapter, device), base.renderer, [prompt], [config.max_new_tokens])
    return f"{task['prompt']}\n\nmodel: {reply}\ntruth: {task['completion']}" if task else reply


def _unmask(
    config: GenerateCommand, task: dict[str, Any] | None, adapter: Location | None, device: torch.device
) -> str:
    refuse_changed(config, ("max_new_tokens", "blank_template"), "is for causal models; a masked one has --length")
    if not config.prompt:
        refuse_changed(config, ("length", "chat_template"), "is for --prompt")
    [order, *others] = order_names.parse([config.order])
    if others:
        raise UserError("--order takes one order; `anaume decode` compares them")
    base = masked_models.find(config, config.chat_template)
    planner = planners.find(config.planner, order.needs_planner, base, adapter)
    framer = base.framer()
    if task:
        canvas = framer.canvas(task, hinted=config.hints)
    elif config.infill:
        canvas = infill.canvas_of(config.infill, framer)
    else:
        canvas = framer.question(str(config.prompt), config.length or _REPLY_TOKENS)
    if len(canvas) > base.token_limit(len(canvas)):
        raise UserError(f"this is {len(canvas):,} tokens, masks included, and the model reads {base.context:,}")
    denoiser = Denoiser(models.load(base.backbone, adapter, device))
    [[walk]] = decode(
        denoiser, framer, [canvas], [order.function(planners.load(planner, device) if planner else None)], config
    )
    if task:
        row = answers.graded(task, walk, framer)
        return f"{row['prompt']}\n\nmodel: {row['prediction']}\ntruth: {row['truth']}"
    tokens = walk.ids[canvas.slots].tolist()
    return infill.filled(config.infill, tokens, framer) if config.infill else framer.reply(tokens)


def _fresh_blank(text: str, config: GenerateCommand) -> dict[str, Any]:
    whole: dict[str, Any] = {"keep_fragments": True, "min_chars": 1, "max_chars": 20_000}
    for row in tasks_from_text(text, seed=config.seed, blank_template=config.blank_template, **whole):
        if row["task"] == BLANK:
            return row
    raise UserError(
        "--blank has nothing to blank; give a Japanese sentence with a noun of 3 to 12 characters and no __"
    )
