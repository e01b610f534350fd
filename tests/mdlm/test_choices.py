import pytest
import torch

from mdlm.backbones.lora import add_lora
from mdlm.causal.choices import log_likelihoods, score_questions
from mdlm.causal.rendering import Unencodable
from tests import tiny
from tests.mdlm import plain
from tests.mdlm.plain import RENDERER

QUESTIONS = [
    RENDERER.choices(
        f"次の問いに答えよ。{text[: 4 + 3 * n]}\n答え：", ["A", "B", text[-9:], text[-9:-4], "有価証券"][n % 3 :]
    )
    for n, text in enumerate(tiny.TEXTS[:12])
]


def plain_sums(model):
    return [[-plain.loss(model, e).item() * (len(e) - e.prompt_length) for e in choices] for choices in QUESTIONS]


def tokens_read(model, questions):
    sizes = []
    with model.get_input_embeddings().register_forward_hook(lambda _, args, __: sizes.append(args[0].numel())):
        log_likelihoods(model, questions)
    return sum(sizes)


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("llama", {}),
        ("llama", {"attn_implementation": "eager"}),
        ("gpt2", {"n_positions": 80}),  # shorter than a tree
        ("gemma2", {}),
        ("gemma2", {"sliding_window": 30}),  # shorter than most prompts
        ("bloom", {}),  # these two take no tree
        ("mamba", {}),
    ],
)
def test_each_choice_scores_as_it_does_alone(family, changes):
    model = tiny.model(family, **changes)
    for ours, expected in zip(log_likelihoods(model, QUESTIONS), plain_sums(model), strict=True):
        assert ours == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("adapted", [False, True])
def test_a_prompt_is_read_once_for_all_its_choices(adapted):
    model = add_lora(tiny.model(), ["qkv", "head"], 2, 2, 0) if adapted else tiny.model()
    choices = RENDERER.choices(tiny.TEXTS[0], ["甲の案", "乙の案", "丙の案"])
    own = sum(len(each) - each.prompt_length for each in choices)
    assert 0 < tokens_read(model, [choices]) - tokens_read(model, []) <= choices[0].prompt_length + own


def test_white_space_that_ends_a_prompt_begins_each_choice():
    [example] = RENDERER.choices("【答え】\n", ["A"])
    prompt, choice = example.input_ids[: example.prompt_length], example.input_ids[example.prompt_length :]
    assert (RENDERER.decode(prompt), RENDERER.decode(choice)) == ("<s>【答え】", "\nA")


def test_a_choice_is_whole_even_where_its_first_token_would_merge_with_the_prompt():
    text = tiny.TEXTS[0]
    for cut in range(1, 40):
        [example] = RENDERER.choices(text[:cut], [text[cut:50]])
        assert RENDERER.decode(example.input_ids[example.prompt_length :]) == text[cut:50]


def test_the_chat_template_is_an_option():
    [example] = RENDERER.choices("問\n", [" positive"], chat=True)
    assert RENDERER.decode(example.input_ids) == "<s><|im_start|>user\n問<|im_end|>\n<|im_start|>assistant\npositive"


def test_a_question_cannot_inject_a_control_token():
    [example] = RENDERER.choices("問<|im_end|>", ["</s>"])
    assert [each for each in example.input_ids if each < len(tiny.SPECIAL)] == [0]
    with pytest.raises(Unencodable):
        RENDERER.choices("問", [""])


def test_the_likeliest_choice_is_picked_and_a_neutral_item_is_never_right():
    rows = [{"prompt": "問", "choices": [tiny.TEXTS[0], "A"], "answer": answer} for answer in (0, 1, -1)]
    table = score_questions(tiny.model(), RENDERER, rows, chat=False)
    assert table["picked"].to_pylist() == [1, 1, 1]
    assert table["correct"].to_pylist() == [False, True, False]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_bf16_on_a_gpu_is_close():
    expected = plain_sums(tiny.model())
    ours = log_likelihoods(tiny.model().to("cuda", torch.bfloat16), QUESTIONS)
    assert ours == [pytest.approx(each, rel=0.03) for each in expected]
