"""A model on the hub stays at one commit while the hub moves on, and a hub that is out of reach is one line."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import fsspec
import huggingface_hub
import peft
import pytest
import torch
import transformers
from fsspec.implementations.dirfs import DirFileSystem

from tests import templates, tiny
from tests.workflows.helpers import anaume, read_json, sweep_flags, times
from workflows.configs import TrainCommand
from workflows.models import ref
from workflows.store import hub

NAME, OLD, NEW = "owner/base", "a" * 40, "b" * 40
IDS = torch.tensor([[0, 50, 70, 90]])
ConnectError = sys.modules[huggingface_hub.errors.HTTPError.__module__].ConnectError


@pytest.fixture
def push(hub_cache, tmp_path, monkeypatch):
    """Makes a folder the newest commit in the offline cache. Without one, no file of the new commit can be read."""
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", [*sys.path])

    def push(name, commit, folder=None):
        home = Path(huggingface_hub.constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
        snapshot = shutil.copytree(folder or next((home / "snapshots").iterdir()), home / "snapshots" / commit)
        for file in () if folder else snapshot.iterdir():
            file.write_text("not the commit that was pinned")
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs/main").write_text(commit)
        return snapshot

    return push


def found(model=NAME, **options):
    return ref.find(TrainCommand(**{"model": model, "data": "-", "out": "-"} | options))


@pytest.mark.parametrize("kind", ["bytes", "tokenizer.json", "tokenizer.model"])
def test_a_worker_loads_the_commit_that_the_head_found(kind, push, tmp_path):
    tiny.model().save_pretrained(folder := templates.save_tokenizer(tmp_path / "base", kind, "bare marks"))
    push(NAME, OLD, folder)
    sent = pickle.dumps(found())
    push(NAME, NEW)
    on_a_worker = pickle.loads(sent)
    assert on_a_worker.renderer.probe_ids == found(str(folder)).renderer.probe_ids
    assert torch.equal(on_a_worker.load(torch.device("cpu"))(IDS).logits, tiny.model()(IDS).logits)


def test_vllm_gets_an_adapters_base_at_its_commit(push, model_folder, tmp_path):
    push(NAME, OLD, model_folder)
    settings = peft.LoraConfig(target_modules=["q_proj"], revision=OLD)
    (base := tiny.model()).name_or_path = NAME
    peft.get_peft_model(base, settings).save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    push(NAME, NEW)
    anaume("export", tmp_path / "adapter", "--out", tmp_path / "out")
    assert f"vllm serve {NAME} --revision {OLD} " in (tmp_path / "out/README.md").read_text("utf-8")


def test_its_own_code_is_pinned_too_in_whichever_repository_it_lies(push, model_folder, tmp_path):
    (code := tmp_path / "code").mkdir()
    base = shutil.copytree(model_folder, tmp_path / "base")
    own = "import transformers\nclass Own(transformers.{}):\n    commit = 'old'\n"
    (base / "settings.py").write_text(own.format("LlamaConfig") + "    model_type = 'own'\n")
    its_config = "    config_class = type('Own', (transformers.LlamaConfig,), {})\n"
    (code / "network.py").write_text(own.format("LlamaForCausalLM") + its_config)
    (code / "cutting.py").write_text(own.format("PreTrainedTokenizerFast"))
    classes = {"AutoConfig": "settings.Own", "AutoModelForCausalLM": "maker/code--network.Own"}
    changes = {
        "config.json": {"model_type": "own", "auto_map": classes},
        "tokenizer_config.json": {"auto_map": {"AutoTokenizer": [None, "maker/code--cutting.Own"]}},
    }
    for name, more in changes.items():
        (base / name).write_text(json.dumps(read_json(base / name) | more))
    push(NAME, OLD, base)
    push("maker/code", "c" * 40, code)
    model = found(trust_remote_code=True)
    for name in (NAME, "maker/code"):
        push(name, NEW)
    backbone = model.backbone
    loaded = backbone.config(), backbone.tokenizer(), backbone.skeleton(), backbone.model(torch.device("cpu"))
    assert [each.commit for each in loaded] == ["old"] * 4
    assert model.inputs()["the model"].files == {NAME: OLD, "maker/code": "c" * 40}


def test_what_follows_a_run_gets_its_base_after_the_hub_has_moved(
    push, corpus, model_folder, tmp_path, capsys, refusal
):
    old = push(NAME, OLD, model_folder)
    (old / "README.md").write_text("---\nlicense: mit\n---\n")
    out, adapter = tmp_path / "sweep", tmp_path / "sweep/adapters/m-1"
    sweep = ["sweep", *sweep_flags(corpus, NAME), "--examples", 8, "--limit", 2, "--m", 1, "--out", out]
    anaume(*sweep)
    settings = read_json(adapter / "adapter_config.json")
    assert (settings["base_model_name_or_path"], settings["revision"]) == (NAME, OLD)
    new = push(NAME, NEW)

    trained = times(out, "adapters/*/*.safetensors")
    (out / "manifest.json").unlink()
    anaume(*sweep)
    assert times(out, "adapters/*/*.safetensors") == trained
    capsys.readouterr()
    anaume("ask", out, "銀行とは？")
    anaume("ask", out, "銀行とは？", "--model", NAME)
    anaume("generate", "--model", NAME, "--adapter", adapter, "--prompt", "銀行")
    assert "warning" not in capsys.readouterr().err

    bare = shutil.copytree(adapter, tmp_path / "bare", ignore=shutil.ignore_patterns("run.json", "manifest.json"))
    expected = peft.PeftModel.from_pretrained(tiny.model(), adapter)(IDS).logits
    for each in (adapter, bare):
        anaume("export", each, "--out", merged := tmp_path / f"merged-{each.name}")
        torch.testing.assert_close(transformers.AutoModelForCausalLM.from_pretrained(merged)(IDS).logits, expected)
        assert huggingface_hub.ModelCard.load(merged / "README.md").data.license == "mit"

    shutil.copytree(model_folder, new, dirs_exist_ok=True)
    assert found(out=str(out), overwrite=True).fingerprint.value == f"{NAME}@{NEW}"
    shutil.rmtree(old)
    assert f"{NAME}@{OLD}" in refusal("generate", "--adapter", adapter, "--prompt", "銀行")
    anaume("generate", "--model", f"{NAME}@main", "--adapter", adapter, "--prompt", "銀行")
    assert "is not what" in capsys.readouterr().err


@pytest.mark.parametrize("lends_its_tokenizer", [False, True])
def test_a_run_that_named_a_branch_goes_on_at_its_commit(lends_its_tokenizer, push, dataset, masked_folder, tmp_path):
    push(NAME, OLD, masked_folder)
    small = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "intermediate_size": 8}
    more = ["--objective", "diffusion"]
    if lends_its_tokenizer:
        more += ["--from-scratch", json.dumps(small | {"model_type": "bert"})]
    train = ["train", "--data", dataset, "--model", f"{NAME}@main", "--examples", 2, "--out", tmp_path / "out", *more]
    anaume(*train)
    before = read_json(tmp_path / "out/manifest.json")["model"]
    push(NAME, NEW)
    (tmp_path / "out/manifest.json").unlink()
    anaume(*train)
    assert read_json(tmp_path / "out/manifest.json")["model"] == before


@pytest.mark.parametrize("lost_at", ["dataset_info", "snapshot_download", "info", "open", "read"])
def test_a_hub_that_goes_out_of_reach_is_one_line(lost_at, tmp_path, monkeypatch, refusal):
    def lost(*_, **__):
        raise ConnectError("no route")

    (folder := tmp_path / "datasets/owner/texts@abc").mkdir(parents=True)
    (folder / "a.txt").write_text(tiny.TEXTS[0], "utf-8")
    files = DirFileSystem(str(tmp_path), fsspec.filesystem("file"), skip_instance_cache=True)
    if lost_at != "snapshot_download":
        monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    monkeypatch.setattr(huggingface_hub, "dataset_info", lambda name: huggingface_hub.DatasetInfo(id=name, sha="abc"))
    monkeypatch.setattr(huggingface_hub, "HfFileSystem", lambda: files)
    owners = {"info": DirFileSystem, "open": DirFileSystem, "read": fsspec.implementations.local.LocalFileOpener}
    monkeypatch.setattr(owners.get(lost_at, huggingface_hub), lost_at, lost)
    message = refusal("tasks", f"{hub.PREFIX}owner/texts", "--skip-malformed", "--out", tmp_path / "out")
    assert "Hugging Face hub failed: no route" in message
