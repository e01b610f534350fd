"""From a clean canvas to a training example: masked diffusion's forward process, and BERT's."""

from dataclasses import dataclass, replace

import numpy as np

from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.schedule import Schedule

_LEAST_MASKED = 0.001  # LLaDA's; it bounds the weight
_CHOSEN, _MASKED, _RANDOM = 0.15, 0.8, 0.1
_CUT = 0.5  # were all responses cut, the ends of long ones would seldom be learned
_RANKED_STEPS = 4  # a ranked example takes the first of this many even steps


@dataclass(frozen=True)
class Noised:
    input_ids: np.ndarray
    positions: np.ndarray  # where a token is to be predicted
    labels: np.ndarray
    weight: float  # of the sum of their cross-entropies
    is_next: bool | None = None  # for next-sentence prediction
    left: int = 0  # unless 0, a second pass follows, with only this many masks: those that margin ranks last

    def __len__(self) -> int:
        """The tokens of all its passes."""
        return len(self.input_ids) * (2 if self.left else 1)


def diffuse(canvas: Canvas, mask: int, schedule: Schedule, draws: np.random.Generator) -> Noised:
    """Each slot is masked with the chance 1 − α at a uniform time, and weighted −α′ / (1 − α)."""
    t = draws.random()
    chance = (1 - _LEAST_MASKED) * schedule.masked(t) + _LEAST_MASKED
    positions = canvas.slots[draws.random(len(canvas.slots)) < chance]
    ids = canvas.input_ids.copy()
    ids[positions] = mask
    return Noised(ids, positions, canvas.input_ids[positions], schedule.slope(t) / chance / len(canvas.slots))


def to_be_ranked(canvas: Canvas, mask: int) -> Noised:
    """The state that decoding starts from. Its second pass has the masks that one step leaves."""
    ids, count = canvas.input_ids.copy(), len(canvas.slots)
    ids[canvas.slots], opened = mask, max(count // _RANKED_STEPS, 1)
    return Noised(ids, canvas.slots, canvas.input_ids[canvas.slots], 1 / count, left=count - opened)


def after_ranking(example: Noised, scores: np.ndarray) -> Noised:
    """Its second state, with the truth at the best scored positions. As in decoding, ties go to the left."""
    opened, left = np.split(np.argsort(-scores, kind="stable"), [len(scores) - example.left])
    ids = example.input_ids.copy()
    ids[example.positions[opened]] = example.labels[opened]
    return Noised(ids, example.positions[left], example.labels[left], 1 / example.left)


def cut_response(canvas: Canvas, end: int, draws: np.random.Generator) -> Canvas:
    """Half of the time, to a uniform length. A cut before the end token shows the model a canvas that is too short."""
    is_response = canvas.input_ids[canvas.slots[-1]] == end
    if not is_response or draws.random() >= _CUT:
        return canvas
    slots = canvas.slots[: 1 + draws.integers(len(canvas.slots))]
    return replace(canvas, input_ids=canvas.input_ids[: slots[-1] + 1], slots=slots)


def corrupt(canvas: Canvas, mask: int, words: np.ndarray, draws: np.random.Generator) -> Noised:
    """Of 15% of the slots, 80% become the mask, 10% one of `words`, and 10% stay."""
    count = max(round(_CHOSEN * len(canvas.slots)), 1)
    positions = np.sort(draws.choice(canvas.slots, count, replace=False))
    labels, fate, ids = canvas.input_ids[positions], draws.random(count), canvas.input_ids.copy()
    ids[positions] = np.select([fate < _MASKED, fate < _MASKED + _RANDOM], [mask, draws.choice(words, count)], labels)
    return Noised(ids, positions, labels, 1 / count)


def splice(one: Canvas, kept: int, other: Canvas, start: int, limit: int) -> Canvas:
    """The first `kept` tokens of one, then the other's from `start` on, cut to the limit before its last token."""
    ids = np.concatenate([one.input_ids[:kept], other.input_ids[start:-1]])[: limit - 1]
    slots = np.concatenate([one.slots[one.slots < kept], other.slots[other.slots >= start] - start + kept])
    return Canvas(one.id, np.append(ids, other.input_ids[-1]), slots[slots < len(ids)])
