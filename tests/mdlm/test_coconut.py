import functools

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.coconut import reasoner, scoring
from mdlm.coconut.config import ACCURACY, CurriculumConfig
from mdlm.coconut.curriculum import Curriculum
from mdlm.coconut.framing import ARMS, BEGIN, END, PAUSE, THOUGHT, Framer, Problem
from mdlm.coconut.loss import ThoughtLoss
from mdlm.coconut.thinker import Thinker
from mdlm.training import loop
from mdlm.training.config import TrainingConfig
from mdlm.training.state import TrainState
from tests import tiny

FRAMER = Framer(tiny.tokenizer())
ROWS = [
    {"id": str(n), "kind": "chains", "question": text[: 3 + 4 * n], "steps": list(text[40 : 41 + n % 3]), "answer": "7"}
    for n, text in enumerate(tiny.TEXTS[:5])
]
PROBLEMS = [FRAMER.problem(row) for row in ROWS]


def curriculum(arm="coconut", most_steps=3, most_tokens=5, steps=40, **options):
    return Curriculum(CurriculumConfig(**options), arm, most_steps, most_tokens, steps, 10)


def plain_logits(thinker, ids):
    """One sequence, without a cache: the model reads everything again for each thought."""
    model, inputs = thinker.model, []
    for each in ids:
        if each == THOUGHT:
            inputs.append(
                model(inputs_embeds=torch.stack(inputs)[None], output_hidden_states=True).hidden_states[-1][0, -1]
            )
        else:
            inputs.append(thinker.marks[-1 - each] if each < 0 else model.get_input_embeddings()(torch.tensor(each)))
    return model(inputs_embeds=torch.stack(inputs)[None], use_cache=False).logits[0]


@pytest.mark.parametrize("arm", ["coconut", "pause", "icot"])
@pytest.mark.parametrize(
    ("family", "variant", "is_fast"),
    [
        ("gpt2", "", True),
        ("llama", "", True),
        ("llama", "lora", True),
        ("llama", "recomputed", False),
        ("gemma2", "", True),
        ("bloom", "", True),
        ("mamba", "", False),
    ],
)
def test_loss_and_gradients_are_the_plain_ones_at_mixed_lengths_and_stages(family, variant, is_fast, arm):
    model, course = tiny.model(family), curriculum(arm, thoughts_per_step=2)
    if variant == "lora":
        model = add_lora(model, ["all-linear", "head"], 4, 8, 0)
        for name, weight in model.named_parameters():
            weight.data += 0.1 * torch.randn_like(weight) * ("lora_B" in name)
    if variant == "recomputed":
        recompute_layers(model)
    objective = ThoughtLoss(model, course, TrainingConfig(gradient_checkpointing=variant == "recomputed"), None).train()
    assert objective.thinker.caches == is_fast
    examples = list(map(course.shown, PROBLEMS, [2, 0, 3, 1, 2]))
    ours = objective(examples) if objective.pack_tokens > 1 else torch.cat([objective([each]) for each in examples])

    def plain(each):
        logits = plain_logits(objective.thinker, [*each.given, *each.labels[:-1]])[len(each.given) - 1 :]
        return torch.nn.functional.cross_entropy(logits, torch.tensor(each.labels))

    theirs = torch.stack(list(map(plain, examples)))
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-5)
    weights = [each for each in objective.parameters() if each.requires_grad]
    gradients = [torch.autograd.grad(each.sum(), weights, materialize_grads=True) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)
    assert gradients[0][0].any(1).tolist() == [arm != "icot", arm != "icot", arm == "pause"]  # of the new tokens


def test_each_thought_costs_one_pass_of_one_token():
    objective, widths = ThoughtLoss(tiny.model(), curriculum(), TrainingConfig(), None), []
    objective.thinker.model.model.norm.register_forward_hook(lambda _, __, output: widths.append(output.shape[1]))
    objective([curriculum().shown(each, 3) for each in PROBLEMS])
    assert len(widths) == 4
    assert widths[1:3] == [1, 1]


B, E, T, P = BEGIN, END, THOUGHT, PAUSE


@pytest.mark.parametrize(
    ("arm", "options", "stages"),
    [
        ("cot", {}, [([], [3, 4, 5])]),
        ("no-cot", {}, [([], [])]),
        ("coconut", {}, [([B, E], [3, 4, 5]), ([B, T, E], [5]), ([B, T, T, E], [])]),
        (
            "coconut",
            {"last_stage": 1, "thoughts_per_step": 2},
            [([B, E], [3, 4, 5]), ([B, T, T, E], [5]), ([B, T, T, E], [])],
        ),
        (
            "coconut",
            {"last_stage": 3},
            [([B, E], [3, 4, 5]), ([B, T, E], [5]), ([B, T, T, E], []), ([B, T, T, T, E], [])],
        ),
        ("no-curriculum", {}, [([B, T, T, E], [])]),
        ("no-thought", {}, [([B, E], [3, 4, 5]), ([B, E], [5]), ([B, E], [])]),
        ("pause", {}, [([B, E], [3, 4, 5]), ([B, P, E], [5]), ([B, P, P, E], [])]),
        ("pause-token", {}, [([B, P, P, E], [])]),
        ("icot", {}, [([], [3, 4, 5]), ([], [4, 5]), ([], [5]), ([], [])]),
    ],
)
def test_what_each_arm_shows_at_each_stage(arm, options, stages):
    problem = Problem(np.arange(1, 8), np.array([2, 4, 5]))  # 1 2 | 3 4 | 5 | 6 7
    course = curriculum(arm, most_steps=2, most_tokens=3, **options)
    shown = [course.shown(problem, stage) for stage in range(course.first, course.final + 1)]
    assert [(each.given.tolist(), each.labels.tolist()) for each in shown] == [
        ([1, 2, *lead], [*steps, 6, 7]) for lead, steps in stages
    ]


def test_replay_draws_evenly_from_the_stages_so_far():
    stages = curriculum(replay=0.3).drawn(2, keyed.numbers(0), 20_000)
    assert (np.bincount(stages) / 20_000).tolist() == pytest.approx([0.1, 0.1, 0.8], abs=0.01)


def test_stages_that_would_outlast_the_training_are_refused():
    assert curriculum(stage_epochs=1.3).stage_steps == 13
    with pytest.raises(UserError, match="4 stages of 14 steps, and training ends after 40"):
        curriculum(stage_steps=14)


def training(accuracies=(), checkpoint=None, **options):
    config, course = TrainingConfig(lr=0.01), curriculum(steps=12, replay=0.3, **options)
    left = iter(accuracies)
    objective = ThoughtLoss(tiny.model(), course, config, lambda *_: next(left))
    state = TrainState(objective, config)
    if checkpoint:
        state.restore(checkpoint)
    return state, loop.train(objective, lambda _: PROBLEMS, 12, config, loop.make_accelerator(False, 1), state)


@pytest.mark.parametrize("resets", [True, False])
def test_a_stage_ends_on_accuracy_or_at_its_limit_and_the_optimiser_starts_afresh(resets):
    options = {"stage_steps": 3, "advance_at": 0.9, "validate_every": 2, "reset_optimizer": resets}
    state, steps = training([0.9, 0.89, 0.89, 1, 1, 1, 1], **options)
    ages = [int(state.optimizer.state[state.weights["thinker.marks"]]["step"]) for _ in steps]
    assert [step["stage"] for step in state.steps] == [0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 3, 3]
    assert [step["step"] for step in state.steps if ACCURACY in step] == [2, 4, 6, 8, 10, 12]
    assert ages == ([1, 2, 1, 2, 3, 4, 1, 2, 1, 2, 3, 4] if resets else list(range(1, 13)))


@pytest.mark.parametrize(
    ("needs", "options", "lengths"),
    [
        ([2, 25, 3, 1], {"stage_steps": 4, "advance_at": 0.9}, [2, 25, 3, 10]),
        ([2, 99, 99, 1], {"stage_steps": 4, "advance_at": 0.9}, [2, 30, 4, 4]),
        ([99] * 4, {"stage_steps": 4, "advance_at": 0.9}, [28, 4, 4, 4]),
        ([99] * 4, {"stage_steps": 13, "advance_at": 0.9}, [13, 13, 13, 1]),
        ([99] * 4, {"stage_steps": 4}, [4, 4, 4, 28]),
    ],
)
def test_a_slow_stage_gets_the_steps_that_the_later_ones_can_spare(needs, options, lengths):
    course, step, taken_by = curriculum(**options), None, {}
    for number in range(1, 41):
        stage, taken = course.after(step)
        taken_by[stage] = taken = taken + 1
        step = {"step": number, "stage": stage, "steps_in_stage": taken, ACCURACY: float(taken >= needs[stage])}
    assert list(taken_by.values()) == lengths
    assert (course.lengths() == taken_by) == (min(needs) == 99)


def test_a_small_model_trains_in_float32_under_autocast():
    objective = ThoughtLoss(tiny.model(), curriculum(), TrainingConfig(), None)
    examples = [curriculum().shown(each, 2) for each in PROBLEMS]
    assert torch.equal(torch.autocast("cpu", torch.bfloat16)(objective.forward)(examples), objective(examples))


@pytest.mark.parametrize("stop", [5, 6], ids=["in mid-stage", "between stages"])
def test_it_resumes_as_if_never_stopped(stop, tmp_path):
    straight, steps = training()
    for step in steps:
        if step["step"] == stop:
            save_file(straight.tensors(), tmp_path / "checkpoint")
    resumed, steps = training(checkpoint=tmp_path / "checkpoint")
    assert list(steps) == [pytest.approx(step) for step in straight.steps[stop:]]
    torch.testing.assert_close(resumed.weights, straight.weights)


@functools.cache
def thinker_of(family):
    return Thinker(tiny.model(family))


@pytest.mark.parametrize("arm", ["coconut", "pause", "no-thought", "cot"])
@pytest.mark.parametrize("family", ["gpt2", "llama"])
@torch.no_grad()
def test_batched_replies_at_each_number_of_thoughts_are_the_plain_ones(family, arm):
    thinker, questions, limits = thinker_of(family), [each.question.tolist() for each in PROBLEMS], [6, 2, 5, 6, 1]
    end = int(plain_logits(thinker, [*questions[0], *ARMS[arm].lead(0)])[-1].argmax())  # so that one row stops by it
    for moment in reasoner.moments(thinker, ARMS[arm], questions, [0, 1, 3] if ARMS[arm].filler else [0]):
        endings = [[7, 8, 9][: 1 + at % 3] for at in range(5)]
        chances, replies = (
            reasoner.chances(thinker, moment, [5, 6], endings),
            reasoner.replies(thinker, moment, limits, end),
        )
        for at, question in enumerate(questions):
            given, written = [*question, *ARMS[arm].lead(moment.thoughts)], []
            while len(written) < limits[at] and end not in written:
                written.append(int(plain_logits(thinker, given + written)[-1].argmax()))
            assert replies[at] == written
            probs = plain_logits(thinker, [*given, 5, 6, *endings[at]]).softmax(-1)
            expected = np.prod([probs[len(given) + 1 + place, each] for place, each in enumerate(endings[at])])
            assert chances[at] == pytest.approx(expected, rel=1e-3)
            read = [each[at].softmax(-1) for each in moment.readings]
            torch.testing.assert_close(read, list(probs[len(question) :][: moment.thoughts * (arm == "coconut")]))


def test_a_model_that_can_neither_pad_nor_cache_still_replies():
    thinker, rows = thinker_of("mamba"), [row | {"steps": []} for row in ROWS[:2]]
    for row, graded in zip(
        rows, scoring.answers(thinker, FRAMER, reasoner.InferenceConfig("coconut", 1, 1), rows, [1]), strict=True
    ):
        given, written = [*FRAMER.question(row["question"]), BEGIN, THOUGHT, END], []
        for _ in range(3):
            written.append(int(plain_logits(thinker, given + written)[-1].argmax()))
        assert graded["prediction"].startswith(FRAMER.decode(written).rstrip("\ufffd"))


def test_a_model_that_has_learned_its_rows_is_graded_right():
    rows = [row | {"answer": str(at)} for at, row in enumerate(ROWS[:3])]
    config, course = TrainingConfig(lr=0.02), curriculum("no-curriculum")
    objective = ThoughtLoss(tiny.model(), course, config, None)
    list(loop.train(objective, lambda _: list(map(FRAMER.problem, rows)), 90, config, loop.make_accelerator(False, 1)))
    asked = [*rows[:2], rows[2] | {"answer": "9"}]
    graded = scoring.answers(objective.thinker.eval(), FRAMER, objective.inference, asked, [3])
    assert [(each["prediction"], each["correct"]) for each in graded] == [
        ("### 0", True),
        ("### 1", True),
        ("### 2", False),
    ]
    assert {each["tokens"] for each in graded} == {3 + len(FRAMER.text("### 0")) + 1}
