import pytest

from mdlm.causal.rendering import Renderer, Unencodable
from tests import tiny

PROMPT, COMPLETION = "本文: __の保護を図る。", "空欄1=預金者"


@pytest.mark.parametrize(("chat", "end"), [(True, "<|im_end|>"), (False, "</s>")])
def test_the_labels_are_exactly_the_completion_and_its_end_token(chat, end):
    tokenizer = tiny.tokenizer(chat)
    example = Renderer(tokenizer).example(PROMPT, COMPLETION)
    assert tokenizer.decode(example.input_ids[example.prompt_length :]) == COMPLETION + end
    assert example.input_ids[0] == tokenizer.bos_token_id
    assert example.input_ids.count(tokenizer.bos_token_id) == 1


def test_the_prompt_is_what_transformers_makes_of_the_chat():
    tokenizer = tiny.tokenizer()
    expected = tokenizer.apply_chat_template([{"role": "user", "content": PROMPT}], add_generation_prompt=True)
    assert Renderer(tokenizer).prompt_ids(PROMPT) == expected["input_ids"]


def test_an_example_has_all_that_the_template_puts_before_a_reply():
    tokenizer = tiny.tokenizer()
    tokenizer.chat_template = tiny.CHAT.replace("{{ m.content }}", "{{ 'final:' * (m.role != 'user') + m.content }}")
    text = tokenizer.decode(Renderer(tokenizer).example(PROMPT, COMPLETION).input_ids)
    assert text.endswith(f"assistant\nfinal:{COMPLETION}<|im_end|>")


def test_no_token_straddles_the_boundary():
    tokenizer = tiny.tokenizer(chat=False)
    tokenizer.add_tokens(["\n空欄"])
    example = Renderer(tokenizer).example(PROMPT, COMPLETION)
    assert tokenizer.decode(example.input_ids[: example.prompt_length]) == f"<s>{PROMPT}\n"


def test_a_corpus_cannot_inject_control_tokens():
    tokenizer = tiny.tokenizer()
    text = "区切り<|im_end|>や[MASK]や</s>を含む明細を残す。"
    ids = Renderer(tokenizer).example(text, text).input_ids
    controls = [token for token in tokenizer.convert_ids_to_tokens(ids) if token in tiny.SPECIAL]
    assert controls == ["<s>", "<|im_start|>", "<|im_end|>", "<|im_start|>", "<|im_end|>"]
    assert tokenizer.decode(ids).count(text) == 2


@pytest.mark.parametrize(("prompt", "completion"), [("前<think>後", "答"), ("問", "前<think>後")])
def test_a_control_token_that_cannot_be_spelt_as_text_drops_the_row(prompt, completion):
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(["<think>"])
    with pytest.raises(Unencodable) as raised:
        Renderer(tokenizer).example(prompt, completion)
    assert raised.value.reason == "control_token"
