"""Greedy replies after any number of thoughts, in batches and with a cache. The thoughts are thought only once."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file

from datagen.errors import UserError
from mdlm.coconut.config import MARKS_FILE
from mdlm.coconut.framing import ARMS, THOUGHT, Arm
from mdlm.coconut.thinker import PADDING, Context, Thinker, padded, sent


class InferenceConfig(NamedTuple):
    """How a trained model is to be asked."""

    arm_name: str
    thoughts: int
    thoughts_per_step: int

    @property
    def arm(self) -> Arm:
        return ARMS[self.arm_name]


class Moment(NamedTuple):
    thoughts: int
    context: Context  # closed by <eot>; whoever goes on from it uses it up
    logits: torch.Tensor  # [rows, vocabulary] of the reply's first token
    readings: list[torch.Tensor]  # each thought so far, through the output head


def save_marks(thinker: Thinker, inference: InferenceConfig, folder: Path) -> None:
    described = torch.frombuffer(bytearray(json.dumps(inference._asdict()), "ascii"), dtype=torch.uint8)
    save_file({"marks": thinker.marks.detach().cpu(), "habit": described}, folder / MARKS_FILE)


def read_marks(content: bytes) -> tuple[torch.Tensor, InferenceConfig]:
    try:
        stored = load(content)
        return stored["marks"], InferenceConfig(**json.loads(stored["habit"].numpy().tobytes()))
    except (SafetensorError, KeyError):
        raise UserError(f"{MARKS_FILE}, which holds Coconut's new tokens, is damaged; copy it again") from None


def moments(thinker: Thinker, arm: Arm, questions: Sequence[Sequence[int]], counts: Sequence[int]) -> Iterator[Moment]:
    """The batch after each of these ascending numbers of thoughts."""
    context, readings, lead = thinker.start(len(questions)), list[torch.Tensor](), arm.lead(0)
    logits = _go_on(thinker, context, padded([[*each, *lead[:1]] for each in questions], on_left=True))
    for thoughts in range(counts[-1] + 1):
        if thoughts in counts:
            closed = context if thoughts == counts[-1] else context.fork()
            first = _go_on(thinker, closed, np.full((len(questions), 1), lead[-1])) if lead else logits
            yield Moment(thoughts, closed, first, list(readings))
        if thoughts < counts[-1]:
            readings += [logits] * (arm.filler == THOUGHT)
            logits = _go_on(thinker, context, np.full((len(questions), 1), arm.filler))


def replies(thinker: Thinker, moment: Moment, limits: Sequence[int], end_id: int) -> list[list[int]]:
    """The tokens written, with the end token if it came. A row that is finished leaves the batch."""
    written: list[list[int]] = [[] for _ in limits]
    rows, logits, context = list(range(len(limits))), moment.logits, moment.context
    while True:
        for row, token in zip(rows, logits.argmax(-1).tolist(), strict=True):
            written[row].append(token)
        going = [at for at, row in enumerate(rows) if written[row][-1] != end_id and len(written[row]) < limits[row]]
        if not going:
            return written
        if len(going) < len(rows):
            context.keep(sent(np.array(going), logits.device))
            rows = [rows[at] for at in going]
        logits = _go_on(thinker, context, np.array([written[row][-1:] for row in rows]))


def chances(thinker: Thinker, moment: Moment, stem: Sequence[int], endings: Sequence[Sequence[int]]) -> list[float]:
    """For each row, the probability of its ending after the stem. The moment is not used up."""
    labels = padded(endings, on_left=False)
    is_label = labels != PADDING
    ids = np.concatenate([np.tile(stem, (len(endings), 1)), labels[:, :-1]], 1)
    logits = thinker.read(moment.context.fork(), ids, np.pad(is_label, ((0, 0), (len(stem) - 1, 0))))
    logprobs = np.zeros(labels.shape)
    logprobs[is_label] = logits.float().log_softmax(-1)[range(len(logits)), labels[is_label]].cpu().numpy()
    return np.exp(logprobs.sum(1)).tolist()


def _go_on(thinker: Thinker, context: Context, ids: np.ndarray) -> torch.Tensor:
    """The logits after each row's last id."""
    return thinker.read(context, ids, np.tile(np.arange(ids.shape[1]) == ids.shape[1] - 1, (len(ids), 1)))
