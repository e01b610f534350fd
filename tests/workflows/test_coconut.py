import re
import shutil

import peft
import pyarrow.parquet as pq
import pytest
import transformers

from mdlm.coconut.reasoner import read_marks
from tests import tiny
from tests.workflows.helpers import STORED, anaume, read_json, times

TRAINING = ["--objective", "coconut", "--examples", 14, "--batch-size", 2, "--lr", 0.01, "--device", "cpu"]


@pytest.fixture(scope="module")
def prosqa(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prosqa")
    anaume("problems", "prosqa", "--balanced", "--count", 20, "--held-out", 3, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def command(prosqa, model_folder):
    curriculum = ["--last-stage", 2, "--advance-at", 0.9, "--validate-every", 7, "--max-tokens", 2000]
    return ["sweep", "--data", prosqa, "--model", model_folder, *TRAINING, *curriculum]


@pytest.fixture(scope="module")
def arms(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms")
    anaume(*command, "--arm", "coconut", "cot", "--out", folder)
    return folder


def test_a_sweep_reports_each_arm_and_each_number_of_thoughts(arms):
    entries = [each for each in read_json(arms / "summary.json") if each["metric"] == "tokens_generated"]
    assert [(each["setting"], each["headline"]) for each in entries] == [
        ({"arm": "cot"}, True),
        ({"arm": "coconut"}, True),
        *(({"arm": "coconut", "thoughts": k}, False) for k in range(3)),
    ]
    rows = pq.read_table(arms / "predictions/reasoned/arm-coconut").to_pylist()
    assert entries[1]["value"] == pytest.approx(sum(row["tokens"] for row in rows if row["thoughts"] == 2) / 3)
    assert all(
        len(row["readings"]) == row["thoughts"] and bool(row["frontier"]) == bool(row["thoughts"]) for row in rows
    )
    assert [step["stage"] for step in read_json(arms / "adapters/arm-coconut/steps.json")] == [0, 0, 0, 0, 1, 2, 3]
    page = (arms / "report.html").read_text("utf-8")
    assert all(each in page for each in ("0.970", "hallucination", "frontier, k=2", "thought 2"))
    assert re.findall(r"(\w+) left stage (\d) unlearned after (\d) steps", page) == [("coconut", "0", "4")]


def test_a_grid_keeps_a_row_for_each_setting(tmp_path, capsys):
    model = "{model_type: gpt2, n_layer: 1, n_embd: 8, n_head: 2, n_positions: 32}"
    words = ["sweep", "--data", STORED / "v1/chains", "--from-scratch", model, *TRAINING, "--arm", "cot", "coconut"]
    anaume(*words, "--grid", "warmup=0,0.5", "--out", tmp_path)
    printed = capsys.readouterr().out
    assert "unlearned" not in (tmp_path / "report.html").read_text("utf-8")  # nothing was validated
    labels = [f"{arm}, warmup={warmup}" for arm in ("cot", "coconut") for warmup in (0, 0.5)]
    assert re.findall(r"^(\S+, \S+)  ", printed, re.MULTILINE) == labels
    compared = re.findall(r"^(.*) answers .*\nNo detectable difference: (.*)\.", printed, re.MULTILINE)
    assert sorted(compared) == [(labels[2], labels[0]), (labels[3], labels[1])]  # each with its own options


def test_the_same_command_redoes_nothing_and_the_report_can_leave_the_text_out(arms, command, capsys):
    before = times(arms, "*/**/*.*")
    anaume(*command, "--no-samples", "--language", "ja", "--out", arms)
    assert times(arms, "*/**/*.*") == before
    assert "pus is a" not in (arms / "report.html").read_text("utf-8")
    anaume("report", arms, "--samples")
    assert "pus is a" in (arms / "report.html").read_text("utf-8")
    anaume("show", arms)
    assert "arm-coconut, k=2" in capsys.readouterr().out


def test_the_saved_adapter_and_tokens_answer_as_they_did_in_training(arms, prosqa, model_folder, tmp_path, capsys):
    adapter = arms / "adapters/arm-coconut"
    peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(model_folder), adapter)
    assert read_marks((adapter / "coconut.safetensors").read_bytes())[1] == ("coconut", 2, 1)
    words = ["--adapter", adapter, "--device", "cpu"]
    anaume("evaluate", *words, "--data", prosqa, "--split", "validation", "--max-tokens", 2000, "--out", tmp_path / "e")
    before, now = (pq.read_table(each / "predictions/reasoned").to_pylist() for each in (arms, tmp_path / "e"))
    before = [row for row in before if row["trial"] == "arm-coconut"]
    assert [(row["id"], row["prediction"]) for row in now] == [(row["id"], row["prediction"]) for row in before]

    anaume("export", adapter, "--out", tmp_path / "merged")
    best = now[-1]["readings"][1][0]
    for model in (words, ["--model", tmp_path / "merged", "--device", "cpu"]):
        capsys.readouterr()
        anaume("generate", *model, "--prompt", now[-1]["prompt"], "--max-new-tokens", 3)
        assert f"thought 2: {best['token']!r} {best['probability']:.2f}" in capsys.readouterr().err


def test_a_checkpoint_without_the_new_tokens_is_refused(arms, prosqa, model_folder, tmp_path, refusal):
    adapter = shutil.copytree(arms / "adapters/arm-coconut", tmp_path / "adapter")
    (adapter / "coconut.safetensors").write_bytes(b"cut")
    assert "is damaged" in refusal("generate", "--adapter", adapter, "--prompt", "a")
    (adapter / "coconut.safetensors").unlink()
    for words in (
        ["generate", "--adapter", adapter, "--prompt", "a"],
        ["generate", "--model", model_folder, "--prompt", "a", "--thoughts", 1],
        ["evaluate", "--adapter", adapter, "--data", prosqa, "--out", tmp_path / "out"],
    ):
        assert "lacks Coconut's three new tokens" in refusal(*words)


def test_more_thoughts_than_the_context_holds_are_refused(arms, prosqa, model_folder, tmp_path, refusal):
    train = ["train", *TRAINING, "--model", model_folder, "--data", prosqa, "--out", tmp_path]
    assert "no item fits beside 3,000 thoughts" in refusal(*train, "--last-stage", 3, "--thoughts-per-step", 1000)
    asked = ["--adapter", arms / "adapters/arm-coconut", "--thoughts", 3000]
    assert "with 3,000 thoughts" in refusal("evaluate", *asked, "--data", prosqa, "--out", tmp_path)
    assert "the model reads 2,048" in refusal("generate", *asked, "--prompt", "a")


def test_items_without_steps_and_models_of_two_widths_are_refused(prosqa, dataset, model_folder, tmp_path, refusal):
    train = ["train", *TRAINING, "--out", tmp_path / "out", "--model"]
    assert "have no steps" in refusal(*train, model_folder, "--data", STORED / "v1/sudoku")
    assert "holds tasks" in refusal(*train, model_folder, "--data", dataset)
    sizes = {
        "hidden_size": 16,
        "word_embed_proj_dim": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "ffn_dim": 8,
    }
    transformers.OPTForCausalLM(transformers.OPTConfig(vocab_size=600, **sizes)).save_pretrained(tmp_path / "opt")
    tiny.tokenizer().save_pretrained(tmp_path / "opt")
    assert "hidden states of 16 and embeddings of 8" in refusal(*train, tmp_path / "opt", "--data", prosqa)


def test_a_dry_run_counts_each_arms_own_tokens(arms, command, tmp_path, capsys):
    anaume(*command, "--arm", "coconut", "cot", "--dry-run", "--out", tmp_path)
    planned = dict(re.findall(r"^(arm-\S+) .* ([\d,]+)$", capsys.readouterr().out, re.MULTILINE))
    tokens = {name: int(each.replace(",", "")) for name, each in planned.items()}
    taken = {name: sum(step["tokens"] for step in read_json(arms / f"adapters/{name}/steps.json")) for name in tokens}
    assert tokens == pytest.approx(taken, rel=0.05)
    assert tokens["arm-coconut"] < tokens["arm-cot"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "train --objective coconut --stage-steps 9 --max-tokens 2000 --dry-run",
            "stages of 9 steps, and training ends after 1",
        ),
        ('train --objective coconut --from-scratch {"model_type":"qwen2"} --model=', "would reload the tokenizer"),
        ("train --arm cot", "--arm needs --objective coconut"),
        ("sweep --replay 0.3", "--replay needs --objective coconut"),
        ("sweep --objective coconut --m 1", "--m has no meaning"),
        ("sweep --objective coconut --grid m=0,1", "'m' cannot be swept"),
        ("train --objective coconut --shard --workers 2", "--shard needs equal passes"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(words, message, prosqa, model_folder, tmp_path, refusal):
    command, *more = words.split()
    # None gets far enough to start Ray.
    assert message in refusal(command, "--model", model_folder, "--data", prosqa, "--out", tmp_path, *more, ray=True)
