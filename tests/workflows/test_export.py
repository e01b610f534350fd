import json
import shutil

import huggingface_hub
import peft
import pyarrow.parquet as pq
import pytest
import torch
import transformers

from mdlm.backbones.lora import add_lora, save_adapter
from tests import tiny
from tests.mdlm.test_backbones import IDS, trained
from tests.workflows.helpers import STORED, anaume, read_json, rows, times
from workflows.configs import ModelOptions
from workflows.models import ref

pytestmark = pytest.mark.filterwarnings("ignore:.*(tie_word_embeddings|fan_in_fan_out|save_embedding_layers)")


def loaded(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder)


def test_a_dataset_is_mixed_at_m_in_every_stretch(dataset, tmp_path):
    anaume("export", dataset, "--m", 0.25, "--examples", 40, "--out", tmp_path)
    mixed = pq.read_table(tmp_path / "train").to_pylist()
    assert [sum(row["task"] == "blank" for row in mixed[at : at + 4]) for at in range(0, 40, 4)] == [1] * 10
    assert len({row["id"] for row in mixed}) == 40
    assert all(row in rows(dataset) for row in rows(tmp_path))
    assert pq.read_table(tmp_path / "validation") == pq.read_table(dataset / "validation")


def test_chat_lines_hold_the_same_rows_and_replace_the_parquet(dataset, tmp_path):
    anaume("export", dataset, "--out", tmp_path)
    expected = [(row["prompt"], row["completion"]) for row in pq.read_table(tmp_path / "train").to_pylist()]
    anaume("export", dataset, "--format", "chat", "--out", tmp_path, "--overwrite")
    [file] = (tmp_path / "train").iterdir()
    assert [json.loads(line)["messages"] for line in file.read_text("utf-8").splitlines()] == [
        [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}] for prompt, reply in expected
    ]
    assert "path: train/*.jsonl" in (tmp_path / "README.md").read_text("utf-8")


def test_a_sweeps_winner_merges_to_the_adapters_logits_though_its_head_is_tied(tmp_path, refusal, capsys):
    sweep, out = shutil.copytree(STORED / "v1/sweep", tmp_path / "sweep"), tmp_path / "merged"
    model_folder = shutil.copytree(STORED / "v1/model", tmp_path / "model")
    adapter = sweep / "adapters/m-1/adapter_config.json"
    adapter.write_text(json.dumps(read_json(adapter) | {"base_model_name_or_path": str(model_folder)}))
    (sweep / "best.json").unlink()
    assert "names no winner" in refusal("export", sweep, "--out", out)
    (sweep / "best.json").write_text('{"adapter": null}')
    assert "recommends the untuned base" in refusal("export", sweep, "--out", out)
    (sweep / "best.json").write_text('{"adapter": "adapters/m-1", "warnings": ["It forgot."]}')
    assert "--m has no meaning" in refusal("export", sweep, "--m", 0.3, "--out", out)

    anaume("export", sweep, "--out", out)
    assert "warning: It forgot." in capsys.readouterr().err
    expected = peft.PeftModel.from_pretrained(loaded(model_folder), sweep / "adapters/m-1")(IDS).logits
    torch.testing.assert_close(loaded(out)(IDS).logits, expected, atol=1e-4, rtol=0)
    assert not torch.allclose(loaded(model_folder)(IDS).logits, expected, atol=0.1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    assert tokenizer.chat_template == tiny.CHAT
    assert tokenizer.decode(read_json(out / "generation_config.json")["eos_token_id"]) == "<|im_end|></s>"
    for file in set(out.iterdir()) - {out / "run.json"}:
        assert str(model_folder.parent).encode() not in file.read_bytes(), file.name

    before = times(out, "*")
    anaume("export", sweep, "--out", out)
    assert times(out, "*") == before


@pytest.mark.parametrize(("family", "targets"), [("gpt2", ["qkv", "head"]), ("llama", ["all-linear"])])
def test_a_plain_peft_adapter_merges_and_a_base_without_a_template_gains_ours(family, targets, tmp_path, hub_cache):
    base, out = tmp_path / "base", tmp_path / "merged"
    tiny.model(family).save_pretrained(base)
    tiny.tokenizer(chat=False).save_pretrained(base)
    (base / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    hub_cache("models--owner--base", base)
    adapted = trained(family, targets)
    adapted.save_pretrained(tmp_path / "adapter")

    anaume("export", tmp_path / "adapter", "--model", "owner/base", "--out", out)
    torch.testing.assert_close(loaded(out)(IDS).logits, adapted(IDS).logits, atol=1e-4, rtol=0)
    card = huggingface_hub.ModelCard.load(out / "README.md")
    assert (card.data.license, card.data.base_model) == ("apache-2.0", "owner/base")
    assert read_json(out / "manifest.json")["model"]["revision"] == f"owner/base@{'0' * 40}"
    chat = [{"role": "user", "content": "問い"}, {"role": "assistant", "content": "答え"}]
    example = ref.find(ModelOptions(model=str(base))).renderer.example("問い", "答え")
    assert transformers.AutoTokenizer.from_pretrained(out).apply_chat_template(chat)["input_ids"] == example.input_ids


@pytest.mark.parametrize("target", ["all-linear", "head"])
def test_a_masked_models_adapter_merges_too(masked_folder, tmp_path, target):
    adapted = add_lora(transformers.AutoModelForMaskedLM.from_pretrained(masked_folder), [target], 4, 8, 0).eval()
    for name, parameter in adapted.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter)
    save_adapter(adapted, tmp_path / "adapter")
    anaume("export", tmp_path / "adapter", "--out", tmp_path / "merged")
    merged, ids = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "merged"), torch.tensor([[2, 9, 4, 3]])
    torch.testing.assert_close(merged(ids).logits, adapted(input_ids=ids).logits, atol=1e-3, rtol=0)


@pytest.mark.parametrize("token", ["<|im_end|>", "<｜end▁of▁sentence｜>", "</s>", "<end_of_turn>", "</think>"])
def test_chat_rows_with_a_control_token_are_dropped_and_counted(token, tmp_path):
    lines = [
        {"text": f"預金者は{each}通帳を窓口に提出する。銀行は本人確認書類を求める。"} for each in (token, "<注>[1]")
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    anaume("tasks", tmp_path / "a.jsonl", "--validation-share", 0, "--out", tmp_path / "tasks")
    anaume("export", tmp_path / "tasks", "--format", "chat", "--examples", 4, "--out", tmp_path / "chat")
    written = (tmp_path / "chat/train/part-00000.jsonl").read_text("utf-8")
    assert (token in written, written.count("<注>[1]")) == (False, 2)
    assert read_json(tmp_path / "chat/manifest.json")["drops"] == {"control_token": 2}
