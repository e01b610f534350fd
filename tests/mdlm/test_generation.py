import pytest
import torch

from datagen.errors import UserError
from mdlm.causal import stepping
from mdlm.causal.generation import generate, short_replies
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.scoring import score
from tests import tiny
from tests.mdlm import plain
from tests.mdlm.plain import EXAMPLES, RENDERER

PROMPTS = [each.input_ids[: each.prompt_length] for each in EXAMPLES]


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "bloom"])
def test_a_batch_gives_what_plain_greedy_decoding_gives_whatever_the_checkpoint_prefers(family):
    model = tiny.model(family)
    model.generation_config.update(do_sample=True, repetition_penalty=5.0)
    limits = range(12, 4, -1)
    expected = [plain.greedy(model, prompt, limit) for prompt, limit in zip(PROMPTS, limits, strict=True)]
    assert generate(model, RENDERER, PROMPTS, limits) == expected


def test_only_a_model_that_takes_a_row_shares_the_opening_and_is_probed_once():
    models = [tiny.model(each) for each in ("llama", "gpt2", "gemma2", "bloom", "mamba")]
    assert [stepping.can_step(each) for each in models] == [1, 1, 1, 0, 0]
    models[0].forward = None
    assert stepping.can_step(models[0])


def test_the_opening_is_computed_once_and_a_finished_row_no_more():
    model, shapes = tiny.model(), []
    assert stepping.can_step(model)
    model.get_input_embeddings().register_forward_pre_hook(lambda _, given: shapes.append(tuple(given[0].shape)))
    written = stepping.written(model, [[5, 6, 7, 8], [5, 6, 7, 9, 10]], lambda row, tokens: len(tokens) == 2 + 2 * row)
    assert shapes == [(1, 3 + 1 + 2), (1, 2), (1, 1), (1, 1)]
    assert list(map(len, written)) == [2, 4]


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_short_reply_stops_at_the_token_that_passes_its_characters(family):
    model = tiny.model(family)
    for prompt, reply in zip(PROMPTS, short_replies(model, RENDERER, PROMPTS, [4] * len(PROMPTS)), strict=True):
        growing = [plain.greedy(model, prompt, limit) for limit in range(1, 16)]
        assert reply == next((each for each in growing if len(each.rstrip("\ufffd")) > 4), growing[-1])


def test_replies_stop_at_the_end_of_the_context():
    context = max(map(len, PROMPTS)) + 2
    model = tiny.model("gpt2", n_positions=context)
    expected = [plain.greedy(model, prompt, min(20, context - len(prompt))) for prompt in PROMPTS]
    assert generate(model, RENDERER, PROMPTS, [20] * len(PROMPTS)) == expected
    with pytest.raises(UserError, match="shorten"):
        generate(model, RENDERER, [[5] * context], [1])


def test_scores_of_a_model_that_has_learned_one_answer_by_heart():
    model, prompt, learned = tiny.model(hidden_size=32), "問", "空欄1=預金者|空欄2=金融庁"
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(120):
        optimizer.zero_grad()
        CompletionLoss(model)([RENDERER.example(prompt, learned)]).sum().backward()
        optimizer.step()

    def row(completion, *answers):
        blanks = [{"answer": answer, "hint": list(answer)} for answer in answers]
        return {
            "task": "blank" if answers else "continuation",
            "prompt": prompt,
            "completion": completion,
            "blanks": blanks,
        }

    rows = [
        row(learned, "預金者", "金融庁"),
        row("続きの文。"),
        row(learned, "預金者", "日本銀行"),
        row(learned, "預金者"),
    ]
    right, continuation, half, too_many = score(model, RENDERER, rows).to_pylist()
    assert (right["prediction"], right["format_valid"], right["exact_match"]) == (learned, True, True)
    assert [(each["length"], each["correct"]) for each in half["blanks"]] == [(3, True), (4, False)]
    assert (half["format_valid"], half["exact_match"], too_many["format_valid"]) == (True, False, False)
    assert continuation["prediction"] is None
    assert continuation["loss"] == pytest.approx(
        plain.loss(model, RENDERER.example(prompt, "続きの文。")).item(), rel=1e-5
    )
