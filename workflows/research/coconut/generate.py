"""`anaume generate` for a Coconut model, which shows what each thought held."""

from typing import Any

import torch

from datagen.errors import UserError
from mdlm.coconut import reasoner, scoring
from mdlm.coconut.framing import Framer
from workflows.configs import GenerateCommand, refuse_changed
from workflows.generate import MASKED_ONLY
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.research.coconut.model import inference_of, thinker_of
from workflows.terminal import say


@torch.no_grad()
def reply(config: GenerateCommand, task: dict[str, Any] | None, model: ModelRef, device: torch.device) -> str:
    refuse_changed(config, (*MASKED_ONLY, "blank"), "is not for a Coconut model; give the question as --prompt")
    inference, framer = inference_of(model, bool(config.thoughts)), Framer(model.tokenizer)
    question = framer.question(str(config.prompt))
    thoughts = inference.thoughts if config.thoughts is None else config.thoughts
    given = len(question) + len(inference.arm.lead(thoughts))
    if (room := model.token_limit(given + config.max_new_tokens) - given) < 1:
        raise UserError(
            f"the question and {thoughts:,} thoughts are {given:,} tokens, and the model reads {model.context:,}"
        )
    thinker = thinker_of(LoadedModel(model, model.load(device)))
    [moment] = reasoner.moments(thinker, inference.arm, [question], [thoughts])
    for number, reading in enumerate(scoring.readings(framer, moment)[0], 1):
        say(f"thought {number}: " + ", ".join(f"{each['token']!r} {each['probability']:.2f}" for each in reading))
    [tokens] = reasoner.replies(thinker, moment, [room], framer.end_id)
    say(f"tokens generated: {len(tokens) + len(moment.readings)}")
    return framer.decode([each for each in tokens if each != framer.end_id])
