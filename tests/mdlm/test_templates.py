"""The tokens of each kind of chat template and vocabulary."""

import datetime

import pytest
import transformers

from datagen.errors import UserError
from mdlm.backbones.loading import Backbone
from mdlm.causal.rendering import Renderer
from tests import templates, tiny
from tests.templates import TEMPLATES

PROMPT, REPLY = "本文: __の保護を図る。", "空欄1=預金者"


def with_template(make, name):
    tokenizer = make()
    tokenizer.chat_template = TEMPLATES.get(name, name)
    return tokenizer


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]


@pytest.mark.parametrize("make", [templates.byte_level, templates.unigram])
@pytest.mark.parametrize("name", TEMPLATES)
def test_an_example_is_the_templates_own_conversation_and_a_server_asks_alike(name, make):
    tokenizer = with_template(make, name)
    renderer = Renderer(tokenizer)
    own = TEMPLATES[name].replace('strftime_now("%d %b %Y")', "'26 Jul 2024'")
    for prompt, reply in [(PROMPT, REPLY), (f" {PROMPT}\n", f"{REPLY}\n")]:
        example = renderer.example(prompt, reply)
        whole = tokenizer.apply_chat_template(chat(prompt, reply), chat_template=own)["input_ids"]
        assert example.input_ids == whole[: len(whole) - whole[::-1].index(renderer.end_id)]
        given = {"add_generation_prompt": True, "enable_thinking": True, "date_string": "today"}
        served = tokenizer.apply_chat_template(chat(prompt), chat_template=renderer.frame.template, **given)
        assert served["input_ids"] == example.input_ids[: example.prompt_length]
    example, [choice] = renderer.example(PROMPT, REPLY), renderer.choices(PROMPT, [REPLY], chat=True)
    assert choice.input_ids == example.input_ids[: len(choice)]
    assert renderer.decode(example.input_ids[example.prompt_length : -1]) == REPLY

    tokenizer.chat_template = renderer.frame.template  # as an export has it
    assert Renderer(tokenizer).example(PROMPT, REPLY) == example


@pytest.mark.parametrize(("more", "asked"), [("", ""), ("<think>\n", "<think>\n\n</think>\n\n")])
def test_an_empty_thought_of_finished_turns_enters_a_prompt_only_to_close_an_open_one(more, asked):
    """Unsloth's Qwen 3 Instruct, and Qwen 3 Thinking."""
    turn = "('<think>\\n\\n</think>\\n\\n' if m.role == 'assistant' else '') + m.content"
    own = tiny.CHAT.replace("m.content", turn).replace("assistant\n", f"assistant\n{more}")
    tokenizer = with_template(templates.byte_level, own)
    renderer = Renderer(tokenizer)
    prompt = f"<s><|im_start|>user\n{PROMPT}<|im_end|>\n<|im_start|>assistant\n{asked}"
    assert tokenizer.decode(renderer.example(PROMPT, REPLY).input_ids) == f"{prompt}{REPLY}<|im_end|>"
    served = {"chat_template": renderer.frame.template, "add_generation_prompt": True, "tokenize": False}
    assert tokenizer.apply_chat_template(chat(PROMPT), **served) == prompt


def test_text_that_goes_on_gains_no_space():
    tokenizer = with_template(templates.unigram, "headings")
    renderer = Renderer(tokenizer)
    assert tokenizer.tokenize(REPLY)[0].startswith("▁")
    straddling = [renderer.endings(REPLY[:cut], [REPLY[cut:]])[0] for cut in range(1, len(REPLY))]
    for example in (renderer.example(PROMPT, REPLY), *straddling):
        assert "▁" not in "".join(tokenizer.convert_ids_to_tokens(example.input_ids[example.prompt_length :]))


def test_a_prompt_is_the_same_tomorrow(monkeypatch):
    class Tomorrow(datetime.datetime):
        @classmethod
        def now(cls):
            return super().now() + datetime.timedelta(1)

    tokenizer = with_template(templates.byte_level, "dated")
    today = Renderer(tokenizer).prompt_ids(PROMPT), tokenizer.apply_chat_template(chat(PROMPT))
    monkeypatch.setattr(transformers.utils.chat_template_utils, "datetime", Tomorrow)
    assert tokenizer.apply_chat_template(chat(PROMPT)) != today[1]
    assert Renderer(tokenizer).prompt_ids(PROMPT) == today[0]


@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer.model"])
def test_a_unigram_that_is_declared_as_llamas_cuts_as_its_makers_do(file, tmp_path):
    tiny.model().config.save_pretrained(templates.save_tokenizer(tmp_path, file, "bare marks"))
    ours, makers = Backbone(str(tmp_path)).tokenizer(), templates.makers_pieces()
    assert ours(tiny.TEXTS[:30], add_special_tokens=False)["input_ids"] == makers.encode(tiny.TEXTS[:30])
    assert Renderer(ours).prompt_ids(PROMPT)[0] == makers.piece_to_id("<|im_start|>")


def test_a_tokenizer_that_cannot_be_made_to_agree_is_refused(tmp_path, monkeypatch):
    tiny.model().config.save_pretrained(templates.save_tokenizer(tmp_path, "tokenizer.model", "bare marks"))
    monkeypatch.setattr(
        transformers.PreTrainedTokenizerFast, "from_pretrained", lambda *_, **__: templates.byte_level()
    )
    with pytest.raises(UserError, match=r"otherwise than the model's own tokenizer\.model"):
        Backbone(str(tmp_path)).tokenizer()


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ messages | length }}", "leaves out the text"),
        ("{{ raise_exception('no') }}", "fails on"),
        ("plain", "joins"),
    ],
)
def test_a_template_that_can_give_no_right_labels_is_refused(template, cause):
    tokenizer = with_template(tiny.tokenizer, template)
    tokenizer.add_tokens(["\n空欄"])
    with pytest.raises(UserError, match=cause):
        Renderer(tokenizer)
