import math

import peft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from safetensors.torch import load_file

from mdlm.causal.rendering import Renderer
from mdlm.training.config import MixtureConfig
from tests import tiny
from tests.mdlm import plain
from tests.workflows.helpers import anaume, headlines, read_json, rows, train_flags
from workflows import terminal
from workflows.store.location import Location
from workflows.train import tokens

pytestmark = pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")


@pytest.mark.parametrize(
    "uri", ["s3://key:hush@bucket/a", "https://hush@host/a", "abfs://box@account/a?sv=1&sig=hush", "s3://k:hu/sh@b"]
)
@pytest.mark.parametrize("flag", ["--model", "--data", "--out", "--config", "--misspelt"])
def test_a_secret_in_a_uri_is_refused_and_not_repeated(flag, uri, tmp_path, refusal):
    line = refusal("train", "--model", "m", "--data", "d", "--out", tmp_path, flag, uri)
    assert "pass credentials in the environment" in line
    assert "hu" not in line


def test_evaluate_gives_the_loss_that_plain_peft_gives(alone, dataset, model_folder, tmp_path):
    anaume(
        "evaluate", "--adapter", alone, "--data", dataset, "--out", tmp_path, "--device", "cpu", "--quiz-passages", 0
    )
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(model_folder), alone)
    renderer = Renderer(transformers.AutoTokenizer.from_pretrained(model_folder))
    for task in ("blank", "continuation"):
        held_out = [row for row in rows(dataset) if (row["split"], row["task"]) == ("validation", task)]
        losses = [plain.loss(model, renderer.example(row["prompt"], row["completion"])).item() for row in held_out]
        assert headlines(tmp_path, f"{task}_loss") == {None: pytest.approx(sum(losses) / len(losses), rel=1e-5)}
    assert "The adapter scores" in (tmp_path / "report.html").read_text("utf-8")


def test_noise_and_the_passage_loss_reach_the_questions_and_leave_a_plain_adapter(model_folder, tmp_path):
    anaume("tasks", tiny.SAMPLE, "--questions", 12, "--out", tmp_path / "data")

    def first_step(name, *more):
        flags = [*train_flags(tmp_path / "data", model_folder), "--passages", 3]
        anaume(*flags, "--examples", 200, "--batch-size", 200, "--question-share", 0.5, *more, "--out", tmp_path / name)
        return read_json(tmp_path / name / "steps.json")[0]

    clean, told = first_step("clean"), first_step("told", "--passage-loss", 2)
    assert told["loss"] - clean["loss"] == pytest.approx(2 * 0.5 * math.log(128), abs=1e-3)
    assert first_step("noisy", "--question-noise", 1)["tokens"] != clean["tokens"] == told["tokens"]
    one, other = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("clean", "told"))
    assert one.keys() == other.keys()


def test_muon_whitens_alike_at_any_size_of_pack(dataset, model_folder, tmp_path):
    def first_matrices(name, *more):
        anaume(*train_flags(dataset, model_folder), *more, "--lr", 1e-9, "--out", tmp_path / name)
        weights = load_file(tmp_path / name / "adapter_model.safetensors")
        return torch.cat([each for key, each in sorted(weights.items()) if "lora_A" in key])

    small, large = (first_matrices(size, "--optimizer", "muon", "--pack-tokens", size) for size in ("1", "4096"))
    torch.testing.assert_close(small, large)
    assert (small - first_matrices("plain")).norm() > 0.1 * small.norm()


def test_generate_uses_the_adapter(alone, model_folder, capsys):
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(model_folder), alone)
    replies = []
    for more in (["--adapter", alone], ["--model", model_folder]):
        anaume("generate", *more, "--prompt", "預金保険とは", "--max-new-tokens", 20, "--device", "cpu")
        replies.append(capsys.readouterr().out)
    expected = plain.greedy(model, plain.RENDERER.prompt_ids("預金保険とは"), 20)
    assert expected.strip()
    terminal.show(expected)
    assert replies[0] == capsys.readouterr().out
    assert replies[0] != replies[1]

    anaume("generate", "--adapter", alone, "--blank", "国は、常に保険契約者を守る。", "--max-new-tokens", 2)
    printed = capsys.readouterr().out
    assert "本文: 国は、常に__を守る。" in printed
    assert printed.endswith("truth: 空欄1=保険契約者\n")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--model", "/no/such/model"], "cannot load --model /no/such/model"),
        (["--workers", 2], "--workers 2 needs Ray"),
        (["--max-tokens", 5], "raise --max-tokens"),
        (["--lora-targets", "w_q"], "--lora-targets w_q matches no layer"),  # found in a worker
    ],
)
def test_bad_input_leaves_no_folder_that_looks_finished(more, message, dataset, model_folder, tmp_path, refusal):
    assert message in refusal(*train_flags(dataset, model_folder), "--out", tmp_path, *more)
    assert not (tmp_path / "manifest.json").exists()


def test_text_given_as_data_points_to_tasks(corpus, model_folder, tmp_path, refusal):
    assert "`anaume tasks` makes a dataset" in refusal(*train_flags(corpus, model_folder), "--out", tmp_path)


def test_an_output_that_would_vanish_with_a_job_is_refused(corpus, tmp_path, refusal):
    out = tmp_path / "runtime_resources/working_dir_files/_ray_pkg_0/out"
    assert "deleted with the job" in refusal("tasks", corpus, "--out", out)


@pytest.mark.parametrize(("m", "dropped"), [(0, 2), (0.5, 3), (1, 1)])
def test_only_rows_that_the_mixture_would_use_count_as_dropped(m, dropped, tmp_path):
    rows = [{"task": task, "drop": None, "tokens": 3} for task in ("blank", "continuation", "continuation")]
    pq.write_table(
        pa.Table.from_pylist(rows, tokens.KEYS.with_metadata({"unsampled": "{}"})), tmp_path / "part-0.parquet"
    )
    assert tokens.TokenCache(Location.of(str(tmp_path)), 2).drops(MixtureConfig().mix(m)) == {
        "too_many_tokens": dropped
    }
