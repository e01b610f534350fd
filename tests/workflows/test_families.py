"""Each family against plain transformers and PEFT. The table in docs/reference/models.md is this one's."""

import re
from pathlib import Path

import peft
import pytest
import torch
import transformers
from torch.testing import assert_close

from mdlm import notes
from mdlm.backbones.lora import add_lora, save_adapter
from mdlm.causal.choices import log_likelihoods
from mdlm.causal.generation import generate
from mdlm.causal.loss import CompletionLoss
from tests import tiny
from tests.families import FAMILIES
from tests.mdlm import plain
from tests.workflows.helpers import anaume
from workflows.configs import ModelOptions
from workflows.models import ref

pytestmark = pytest.mark.filterwarnings("ignore:.*(tie_word_embeddings|save_embedding_layers)")
CPU = torch.device("cpu")


def trained(model):
    return {name: each for name, each in model.named_parameters() if each.requires_grad}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_trains_scores_answers_and_merges_as_plain_transformers_does(name, tmp_path, capsys):
    family, base, adapter, merged = FAMILIES[name], *(tmp_path / each for each in ("base", "adapter", "merged"))
    found = ref.find(ModelOptions(model=str(family.save(base))))
    renderer, ours = found.renderer, add_lora(found.load(CPU), ["qkv", "head"], 4, 8, 0)
    for weight in trained(ours).values():
        torch.nn.init.normal_(weight, std=0.2)
    save_adapter(ours, adapter)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(base)
    theirs = peft.PeftModel.from_pretrained(theirs, adapter, is_trainable=True).eval()
    examples = [renderer.example(f"次を埋めよ。{text[:4]}", text[4 : 6 + n]) for n, text in enumerate(tiny.TEXTS[:3])]

    with notes.told_to((said := []).append):
        objective = CompletionLoss(ours)
        scores = log_likelihoods(ours, [examples])[0]
    groups = objective.packs(examples)
    assert (len(groups), len(said)) == ((1, 0) if family.packs else (3, 2))
    losses = torch.cat([objective([examples[at] for at in group]) for group in groups])
    expected = torch.stack([plain.loss(theirs, each) for each in examples])
    assert_close(losses, expected[[at for group in groups for at in group]])
    assert_close(
        scores,
        [-loss * (len(e) - e.prompt_length) for loss, e in zip(expected.tolist(), examples, strict=True)],
        atol=1e-3,
        rtol=0,
    )
    # This fails for an adapter that text never reaches, as two workers would.
    gradients = torch.autograd.grad(losses.sum(), list(trained(ours).values()))
    assert_close(gradients, torch.autograd.grad(expected.sum(), list(trained(theirs).values())), atol=1e-4, rtol=1e-3)

    prompts = [each.input_ids[: each.prompt_length] for each in examples[:2]]
    assert generate(ours, renderer, prompts, [3, 3]) == [plain.greedy(theirs, each, 3, renderer) for each in prompts]

    capsys.readouterr()
    anaume("export", adapter, "--out", merged)
    assert "whole model" not in capsys.readouterr().err
    ids = torch.tensor([examples[0].input_ids])
    exported = transformers.AutoModelForCausalLM.from_pretrained(merged)
    assert_close(exported(input_ids=ids).logits, theirs(input_ids=ids).logits, atol=1e-3, rtol=0)
    chat = [{"role": "user", "content": f"次を埋めよ。{tiny.TEXTS[0][:4]}"}]
    served = transformers.AutoTokenizer.from_pretrained(merged).apply_chat_template(chat, add_generation_prompt=True)
    assert served["input_ids"] == prompts[0]
    assert (merged / "preprocessor_config.json").exists() == bool(family.vision)


def test_the_docs_table_is_this_one():
    page = (Path(__file__).parents[2] / "docs/reference/models.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+) \| `(\w+)` \| (yes|no) \|", page, re.MULTILINE)
    assert rows == [(name, each.model_type, "yes" if each.packs else "no") for name, each in FAMILIES.items()]
