import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from datagen import keyed
from mdlm.backbones.text import Unencodable
from mdlm.diffusion import noise
from mdlm.diffusion.canvas import Canvas
from mdlm.diffusion.loss import DenoisingLoss
from mdlm.diffusion.schedule import SCHEDULES
from tests import tiny_masked

FRAMER = tiny_masked.framer()
MASK, END = FRAMER.special.mask, FRAMER.special.end
CANVAS = Canvas("a", np.arange(10, 17), np.arange(3, 7))


def scripted(t, uniforms):
    return SimpleNamespace(random=lambda size=None: t if size is None else np.array(uniforms))


@pytest.mark.parametrize(
    ("schedule", "t", "weight"),
    [("linear", 0.5, 1 / 0.5005 / 4), ("cosine", 1 / 3, math.pi / 2 * 0.8660254 / 0.5005 / 4)],
)
def test_the_loss_of_a_uniform_model_is_the_hand_worked_one(schedule, t, weight):
    example = noise.diffuse(CANVAS, MASK, SCHEDULES[schedule], scripted(t, [0.1, 0.501, 0.5004, 0.9]))
    assert (example.input_ids.tolist(), example.labels.tolist()) == ([10, 11, 12, MASK, 14, MASK, 16], [13, 15])
    model = tiny_masked.model()
    for parameter in model.parameters():
        parameter.data.zero_()
    assert DenoisingLoss(model)([example]).item() == pytest.approx(weight * 2 * math.log(len(FRAMER.tokenizer)))


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_slot_counts_once_on_average_and_the_prompt_is_never_masked(schedule):
    canvas, draws = Canvas("a", np.arange(10, 60), np.arange(10, 50)), keyed.numbers(0)
    examples = [noise.diffuse(canvas, MASK, SCHEDULES[schedule], draws) for _ in range(5000)]
    assert np.mean([each.weight * len(each.positions) for each in examples]) == pytest.approx(1, abs=0.03)
    assert all((each.input_ids[:10] == canvas.input_ids[:10]).all() for each in examples)


@pytest.mark.parametrize(("slots", "left"), [(1, 0), (2, 1), (4, 3), (26, 20)])
def test_a_ranked_example_starts_from_all_masks_and_keeps_three_quarters(slots, left):
    example = noise.to_be_ranked(Canvas("a", np.arange(10, 12 + slots), np.arange(2, 2 + slots)), MASK)
    assert example.input_ids.tolist() == [10, 11] + [MASK] * slots
    assert (example.left, len(example)) == (left, (1 + bool(left)) * (2 + slots))


def test_ranked_examples_have_the_loss_and_gradients_of_a_plain_walk_in_the_order_of_margin():
    model = tiny_masked.model()
    canvases = [Canvas("a", np.arange(20, 29), np.arange(2, 8)), Canvas("b", np.arange(40, 33, -1), np.arange(1, 6))]
    ranked = [replace(noise.to_be_ranked(each, MASK), left=3) for each in canvases]
    plain = noise.Noised(np.array([2, MASK, 9, 3]), np.array([1]), np.array([20]), 0.5)

    def walked(canvas):
        truth, masks, total = torch.tensor(canvas.input_ids), canvas.slots.tolist(), 0
        for _ in range(2):
            logits = model(truth.index_fill(0, torch.tensor(masks), MASK)[None]).logits[0]
            total += F.cross_entropy(logits[masks], truth[masks])
            margins = [row[-1] - row[-2] for row in map(sorted, logits.softmax(-1).tolist())]
            masks = sorted(masks, key=margins.__getitem__)[:3]
        return total

    objective, weight = DenoisingLoss(model), model.get_input_embeddings().weight
    found = objective([ranked[0], plain, ranked[1]])
    expected = torch.stack([walked(canvases[0]), objective([plain])[0], walked(canvases[1])])
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), weight) for each in (found, expected)))


def test_end_padding_is_trained_and_a_long_response_is_not_cut():
    row = tiny_masked.problem("why?")
    truth = FRAMER.text(row["completion"])
    padded, long = (FRAMER.training_canvas(row, length) for length in (len(truth) + 3, 2))
    assert padded.input_ids[padded.slots].tolist() == [*truth, END, END, END]
    assert long.input_ids[long.slots].tolist() == [*truth, END]


def test_berts_noise_has_its_published_shares():
    canvas = Canvas("a", np.full(100_002, 9), np.arange(1, 100_001))
    example = noise.corrupt(canvas, MASK, np.array([20, 21]), keyed.numbers(0))
    chosen = example.input_ids[example.positions]
    assert (len(set(example.positions)), example.weight) == (15_000, 1 / 15_000)
    assert [(chosen == MASK).mean(), (chosen >= 20).mean(), (chosen == 9).mean()] == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.01
    )
    assert (np.delete(example.input_ids, example.positions) == 9).all()


def test_a_false_next_sentence_is_spliced_in_and_cut_to_the_limit():
    one = Canvas("a", np.array([2, 10, 3, 11, 3]), np.array([1, 3]))
    other = Canvas("b", np.array([2, 20, 21, 3, 22, 23, 24, 3]), np.array([1, 2, 4, 5, 6]))
    spliced = noise.splice(one, 3, other, 4, limit=6)
    assert (spliced.input_ids.tolist(), spliced.slots.tolist()) == ([2, 10, 3, 22, 23, 3], [1, 3, 4])


@pytest.mark.parametrize("next_sentence", [False, True])
def test_a_padded_batch_has_each_examples_plain_loss(next_sentence):
    model = tiny_masked.model()
    objective = DenoisingLoss(model, next_sentence=next_sentence)
    examples = [
        noise.Noised(np.array([2, MASK, 9, MASK, 3]), np.array([1, 3]), np.array([20, 21]), 0.5, True),
        noise.Noised(np.array([2, 30, 3]), np.arange(0), np.arange(0), 7.0, False),
        noise.Noised(np.array([2, 8, 8, 8, 8, MASK, 3]), np.array([5]), np.array([40]), 2.0, False),
    ]
    expected = []
    for each in examples:
        output = model(torch.tensor(each.input_ids)[None], output_hidden_states=True)
        loss = each.weight * F.cross_entropy(
            output.logits[0, each.positions], torch.tensor(each.labels), reduction="sum"
        )
        if next_sentence:
            loss -= objective.next_sentence(output.hidden_states[-1][0, 0]).log_softmax(-1)[int(each.is_next)]
        expected.append(loss.item())
    assert objective(examples).tolist() == pytest.approx(expected, rel=1e-4)


def test_a_problem_whose_answer_the_tokenizer_normalises_is_skipped():
    def row(answer):
        return tiny_masked.problem("Square x.", f"<answer>{answer}</answer>") | {"kind": "math", "answer": answer}

    framer = tiny_masked.framer("sentencepiece")
    assert len(framer.canvas(row("x2")).slots)
    with pytest.raises(Unencodable, match="unknown token"):
        framer.canvas(row("x²"))
