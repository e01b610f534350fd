"""No result outlives a change to what it came from."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest
from safetensors.torch import load_file, save_file

from tests import s3, tiny
from tests.workflows.helpers import STORED, anaume, figures, read_json, rows, times
from workflows.store import fingerprints
from workflows.store.location import Location

pytestmark = pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")
SMALL = ["--examples", 4, "--batch-size", 4]
BRIEF = ["--limit", 1, "--quiz-passages", 0]


def flip_a_middle_bit(file):
    """In place, and with the date put back, as a copy that keeps dates would."""
    status, content = file.stat(), bytearray(file.read_bytes())
    content[len(content) // 8 * 4] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def change_a_weight(file):
    weights = load_file(file)
    next(each for each in weights.values() if each.is_floating_point()).view(-1)[0] += 1
    save_file(weights, file, {"format": "pt"})


def withdraw_a_row(dataset, split="train"):
    part = next((dataset / split).iterdir())
    pq.write_table(pq.read_table(part).slice(1), part)
    return f"{split}/{part.name}"


@pytest.fixture
def model(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


@pytest.fixture
def data(dataset, tmp_path):
    return shutil.copytree(dataset, tmp_path / "data")


@pytest.fixture
def adapter(model, data, tmp_path):
    anaume("train", "--model", model, "--data", data, *SMALL, "--out", tmp_path / "adapter")
    return tmp_path / "adapter"


def test_a_change_in_the_middle_of_a_large_model_is_named(data, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(fingerprints, "_SETTLED_NS", 0)
    tiny.model(intermediate_size=12_000).save_pretrained(model := tmp_path / "large")
    tiny.tokenizer().save_pretrained(model)
    assert (model / "model.safetensors").stat().st_size > 4 << 20
    words = ["evaluate", "--model", model, "--data", data, *BRIEF, "--out", tmp_path / "out"]
    anaume(*words)
    flip_a_middle_bit(model / "model.safetensors")
    assert "(the model's model.safetensors differs)" in refusal(*words)
    flip_a_middle_bit(model / "model.safetensors")
    anaume(*words)


@pytest.mark.parametrize(
    "name", ["tokenizer.json", "chat_template.jinja", "merges.txt", "vocab.txt", "modeling_own.py"]
)
def test_a_change_to_any_other_file_of_a_model_is_named(name, model, data, tmp_path, refusal):
    (model / name).touch()
    words = ["train", "--model", model, "--data", data, *SMALL, "--out", tmp_path / "out"]
    anaume(*words)
    for note in ("README.md", "LICENSE.txt", "eval_results.json", "convert.py"):
        (model / note).write_text("Notes change nothing.")
    anaume(*words)
    with (model / name).open("a") as file:
        file.write("\n")
    assert f"(the model's {name} differs)" in refusal(*words)


def test_a_lent_tokenizer_counts_and_its_weights_do_not(model, tmp_path, refusal):
    scratch = ["--objective", "coconut", "--from-scratch", "{model_type: gpt2, n_layer: 1, n_embd: 8, n_head: 2}"]
    words = ["train", *scratch, "--arm", "cot", "--model", model, "--data", STORED / "v1/chains", *SMALL]
    anaume(*words, "--out", tmp_path / "out")
    change_a_weight(model / "model.safetensors")
    anaume(*words, "--out", tmp_path / "out")
    tokenizer = read_json(model / "tokenizer.json")
    tokenizer["model"]["merges"].pop()
    (model / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert "tokenizer.json differs" in refusal(*words, "--out", tmp_path / "out")


@pytest.mark.parametrize("command", ["train", "evaluate", "sweep", "export", "rank", "decode"])
def test_a_withdrawn_row_is_named_and_overwrite_goes_on_without_it(
    command, model, masked_folder, data, tmp_path, refusal
):
    own = {
        "train": ["--model", model, "--data", data, *SMALL],
        "evaluate": ["--model", model, "--data", data, *BRIEF],
        "sweep": ["--model", model, "--data", data, *SMALL, *BRIEF, "--m", 1],
        "export": [data],
        "rank": ["--model", masked_folder, "--data", data, "--limit", 1],
        "decode": ["--model", masked_folder, "--data", data, "--limit", 1, "--orders", "ar"],
    }[command]
    anaume(*(words := [command, *own, "--out", tmp_path / "out"]))
    assert f"(the dataset's {withdraw_a_row(data)} differs)" in refusal(*words)
    anaume(*words, "--overwrite")
    anaume(*words)


def test_a_changed_adapter_is_named(adapter, data, tmp_path, refusal):
    words = ["evaluate", "--adapter", adapter, "--data", data, *BRIEF, "--out", tmp_path / "out"]
    anaume(*words)
    change_a_weight(adapter / "adapter_model.safetensors")
    assert "(the adapter's adapter_model.safetensors differs)" in refusal(*words)


def test_an_adapter_is_refused_on_a_replaced_base_but_runs_on_a_moved_one(
    adapter, model, data, tmp_path, refusal, capsys
):
    moved = shutil.copytree(model, tmp_path / "moved")
    change_a_weight(model / "model.safetensors")
    for named in ([], ["--model", model]):
        for words in (
            ["generate", "--adapter", adapter, "--prompt", "a"],
            ["evaluate", "--adapter", adapter, "--data", data, "--out", tmp_path / "out"],
            ["export", adapter, "--out", tmp_path / "out"],
        ):
            assert "was trained on it (the model's model.safetensors differs)" in refusal(*words, *named)
    other = shutil.copytree(model, tmp_path / "other")
    for base, is_warned in ((moved, False), (other, True)):
        anaume("generate", "--adapter", adapter, "--model", base, "--prompt", "a", "--max-new-tokens", 1)
        assert ("warning: --model is not what" in capsys.readouterr().err) == is_warned


def test_a_copy_in_a_bucket_is_the_same_input_until_it_changes(adapter, model, data, bucket, refusal):
    words = [
        "train",
        "--model",
        s3.upload(model, "same"),
        "--data",
        s3.upload(data, "same-data"),
        *SMALL,
        "--out",
        adapter,
    ]
    before = times(adapter, "*")
    anaume(*words)
    assert times(adapter, "*") == before
    change_a_weight(model / "model.safetensors")
    s3.upload(model, "same")
    assert "model.safetensors differs" in refusal(*words)


def test_a_lost_part_is_made_again_and_an_edited_one_is_named(corpus, dataset, data, refusal):
    words = ["tasks", corpus, "--validation-share", 0.2, "--out", data]
    next((data / "train").iterdir()).unlink()
    anaume(*words)
    assert rows(data) == rows(dataset)
    assert f"{withdraw_a_row(data)} has changed since anaume wrote it" in refusal(*words)


def test_a_new_corpus_file_is_called_new(corpus, data, tmp_path, refusal):
    (tmp_path / "more.txt").write_text(tiny.TEXTS[1], "utf-8")
    words = ["tasks", corpus, tmp_path / "more.txt", "--validation-share", 0.2, "--out", data]
    assert "(file more.txt is new)" in refusal(*words)


def test_a_sweep_watches_its_own_dataset_and_adapters(corpus, model, tmp_path, refusal):
    words = ["sweep", "--corpus", corpus, "--model", model, *SMALL, "--lr", 0.02, *BRIEF, "--m", 1, "--out"]
    anaume(*words, first := tmp_path / "first")
    edited, retrained, lost = (shutil.copytree(first, tmp_path / name) for name in ("edited", "retrained", "lost"))
    assert f"tasks/{withdraw_a_row(edited / 'tasks')} has changed" in refusal(*words, edited)
    change_a_weight(retrained / "adapters/m-1/adapter_model.safetensors")
    assert "m-1/adapter_model.safetensors has changed" in refusal(*words, retrained)

    (lost / "adapters/m-1/adapter_model.safetensors").unlink()
    before = times(lost, "predictions/*/*/*")
    anaume(*words, lost)
    assert {file.parent.name for file, time in times(lost, "predictions/*/*/*").items() if time != before[file]} == {
        "m-1"
    }
    assert figures(lost) == pytest.approx(figures(first))


def test_a_released_folder_notices_any_change(tmp_path, monkeypatch, refusal):
    monkeypatch.chdir(stored := shutil.copytree(STORED / "v1-379dad6", tmp_path / "stored"))
    commands = read_json(stored / "commands.json")
    words, unfinished = ([*commands[name].split(), "--out", name] for name in ("sweep", "unfinished-adapter"))
    words.append("--no-mask-personal")
    (stored / "model/merges.txt").touch()
    assert "the model's merges.txt is new" in refusal(*words)
    (stored / "model/merges.txt").unlink()
    (weights := stored / "sweep/adapters/method-text/adapter_model.safetensors").unlink()
    anaume(*words)
    change_a_weight(weights)
    assert "method-text/adapter_model.safetensors has changed" in refusal(*words)

    assert "--quantize was none, now 4bit" in refusal(*unfinished, "--quantize", "4bit")
    assert "--fp16 was None, now True" in refusal(*unfinished, "--fp16")
    withdraw_a_row(stored / "tasks")
    assert "the dataset's train/part-00000-00000.parquet differs" in refusal(*unfinished)


def test_a_large_file_is_hashed_once_unless_it_was_only_just_written(tmp_path, monkeypatch):
    (tmp_path / "weights").write_bytes(bytes(2 << 20))
    file, digest, hashed = Location.of(str(tmp_path / "weights")), Location.digest, []
    monkeypatch.setattr(Location, "digest", lambda self: hashed.append(self) or digest(self))
    for settled, reads in ((10**12, 2), (0, 3)):
        monkeypatch.setattr(fingerprints, "_SETTLED_NS", settled)
        assert fingerprints.digest(file) == fingerprints.digest(file) == digest(file)
        assert len(hashed) == reads
