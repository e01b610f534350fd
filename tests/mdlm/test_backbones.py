import json
import os
import shutil

import peft
import pytest
import torch
import transformers

from datagen.errors import UserError
from mdlm.backbones.loading import Backbone
from mdlm.backbones.lora import add_lora, load_adapter, save_adapter
from tests import tiny

IDS = torch.arange(5, 25)[None]
CPU = torch.device("cpu")


def trained(family, targets=("qkv", "head")):
    model = add_lora(tiny.model(family), targets, rank=4, alpha=8, dropout=0)
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.2)
    return model.eval()


@pytest.mark.filterwarnings("ignore:.*(tie_word_embeddings|fan_in_fan_out)")
@pytest.mark.parametrize("family", ["llama", "gpt2", "bloom"])
def test_the_adapter_gives_the_same_logits_in_plain_peft(family, tmp_path):
    model = trained(family)
    save_adapter(model, tmp_path)
    reloaded = peft.PeftModel.from_pretrained(tiny.model(family), tmp_path)
    torch.testing.assert_close(reloaded(IDS).logits, model(IDS).logits)
    assert not torch.allclose(reloaded(IDS).logits, tiny.model(family)(IDS).logits, atol=0.01)


@pytest.mark.parametrize(
    ("family", "targets", "layers"),
    [
        ("llama", ["qkv", "head"], {"q_proj", "k_proj", "v_proj", "lm_head"}),
        ("llama", ["qkv", "o_proj"], {"q_proj", "k_proj", "v_proj", "o_proj"}),
        ("gpt2", ["all-linear"], {"c_attn", "c_proj", "c_fc"}),
    ],
)
def test_targets_mean_each_familys_own_layers(family, targets, layers):
    learning = [name for name, each in trained(family, targets).named_parameters() if each.requires_grad]
    assert {name.split(".")[-4] for name in learning} == layers


def test_a_target_that_matches_nothing_lists_the_layers():
    with pytest.raises(UserError, match=r"qkv matches no layer.*in_proj"):
        trained("mamba")


@pytest.mark.parametrize("other", [{"hidden_size": 32}, {"num_hidden_layers": 3}, {"family": "gpt2"}])
def test_an_adapter_of_another_model_is_refused(other, tmp_path):
    save_adapter(trained("llama"), tmp_path)
    with pytest.raises(UserError, match="does not fit"):
        load_adapter(tiny.model(**other), tmp_path)


def test_a_truncated_adapter_is_refused(tmp_path):
    save_adapter(trained("llama"), tmp_path)
    os.truncate(tmp_path / "adapter_model.safetensors", 1000)
    with pytest.raises(UserError, match="damaged"):
        load_adapter(tiny.model(), tmp_path)


def test_missing_weights_are_refused_rather_than_drawn_at_random(tmp_path):
    tiny.model().save_pretrained(tmp_path)
    tiny.model(num_hidden_layers=3).config.save_pretrained(tmp_path)
    with pytest.raises(UserError, match="lacks 9 of its weights"):
        Backbone(str(tmp_path)).model(CPU)


def test_a_masked_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="not a causal"):
        Backbone(str(tmp_path)).config()


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    tiny.model("gpt2").save_pretrained(tmp_path)
    with pytest.raises(UserError, match="tokenizer"):
        Backbone(str(tmp_path)).tokenizer()


def test_pickled_weights_are_not_loaded(tmp_path):
    tiny.model().config.save_pretrained(tmp_path)
    torch.save(tiny.model().state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        Backbone(str(tmp_path)).model(CPU)


def test_a_models_own_code_needs_the_opt_in(model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text("raise SystemExit('the code ran')")
    with pytest.raises(UserError, match="--trust-remote-code"):
        Backbone(str(tmp_path)).config()
