import dataclasses
import re
import shlex
import subprocess
import sys
import types

import pytest

from tests.workflows.helpers import anaume
from workflows import api, cli, recipes
from workflows.configs import flags
from workflows.research.diffusion import trials as decode_trials
from workflows.store import locks
from workflows.trials import training as trials

CROSSED = ("lr", "lora_rank", "lora_alpha", "examples")
SWEEP = ["sweep", "--corpus", "a b,c", "--model", "m", "--out", "o"]
TRAIN = ["train", "--data", "d", "--model", "m", "--out", "o"]


def planned(*words, sweep=SWEEP):
    config = cli.parse([*sweep, *words])[1].sweep
    return [trial.name for trial in (decode_trials if config.compares == "decodings" else trials).plan(config)]


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "workflows", "sweep", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--no-samples" in done.stdout
    assert "yaml" in imported
    assert not imported & {"torch", "ray", "pyarrow", "transformers"}


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help_has_about_a_dozen_options_and_help_all_has_every_one(name, capsys):
    def listed(*asked):
        with pytest.raises(SystemExit):
            cli.main([name, *asked])
        shown = re.findall(r"^  (?:--)?([a-z][\w-]*)", capsys.readouterr().out, re.MULTILINE)
        return [each.replace("-", "_").replace("gsm8k", "kind") for each in shown if each not in ("config", "help-all")]

    usual, every = listed("--help"), listed("--help-all")
    assert 0 < len(usual) <= 14
    assert set(cli.COMMANDS[name].usual.split()) <= set(usual)
    if name == "sweep":
        assert {"search", "fim_share"} <= set(every) and not {"arm", "replay", "orders", "pad_to"} & set(every)
        arms = listed("--config", "coconut-chains", "--help-all")
        assert "replay" in arms and "max_blanks" not in arms
    if name in ("sweep", "demo"):
        every += listed("--objective", "coconut", "--help-all") + listed("--orders", "ar", "--help-all")
    assert set(every) == {each.name for each in dataclasses.fields(cli.COMMANDS[name].config)}


def test_windows_is_refused_at_once_and_pointed_to_wsl(corpus, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(locks, "sys", types.SimpleNamespace(platform="win32"))
    assert "WSL" in refusal("tasks", corpus, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*TRAIN, "--m", "1.5"], "--m must be between 0 and 1, not 1.5"),
        ([*TRAIN, "--seed", "1" * 400], "--seed must be between 0 and 4,294,967,295, not 1.11111e+399"),
        ([*TRAIN, "--examples", "9" * 400], "--examples must be a number from 1 up"),
        ([*SWEEP, "--grid", *(f"{name}=1,2,3,4,5,6,7,8,9,10" for name in CROSSED)], "cross to 10,000 trials"),
        ([*SWEEP, "--seeds", *map(str, range(400))], "cross to 1,200 trials"),
        ([*SWEEP, "--trials", "{lr: 1, LR: 2}"], "has 'lr' twice"),
        ([*TRAIN, "--m", "nan"], "--m must be between 0 and 1"),
        ([*TRAIN, "--m", "half"], "--m 'half'"),
        ([*TRAIN, "--workers", "4", "--batch-size", "2"], "--workers (4) must not be above --batch-size (2)"),
        ([*TRAIN, "--batch", "2"], "unrecognized arguments: --batch"),
        ([*TRAIN, "--epoch", "3"], "--epoch 3; did you mean --epochs? see anaume train --help-all"),
        ([*TRAIN, "--local", "--workers", "2"], "--workers 2 needs Ray"),
        (["tasks", "a", "--exclude", "b", "c", "--out", "o"], "unrecognized arguments: c"),
        (["export", "a", "--out", "o", "b"], "unrecognized arguments: b"),
        (TRAIN[:-2], "--out is required"),
        ([*SWEEP, "--m", "0", "-0.1"], "--m must be between 0 and 1, not -0.1"),
        ([*SWEEP, "--grid", "m=0,2"], "--m must be between 0 and 1, not 2"),
        ([*SWEEP, "--grid", "draws=1,2"], "'draws' cannot be swept"),
        ([*SWEEP, "--m", "1", "--grid", "m=0"], "m is given twice"),
        ([*SWEEP, "--config", "demo", "--grid", "epochs=1,3"], "both set the length of training"),
        (["tasks", "tests/**.txt", "--out", "o"], "** must stand alone"),
        ([*SWEEP, "--grid", "lr"], "NAME=VALUE"),
        ([*SWEEP, "--metric", "loss"], "'blank_loss'"),
        ([*SWEEP, "--data", "d"], "either --corpus"),
        ([*SWEEP, "--config", "absent"], "the recipes are: blanks-cpu, coconut-chains"),
        (["evaluate", "--model", "m", "--out", "o"], "give --benchmark NAME=PATH, --data"),
        (["tasks", "a", "--out", "o", "--encoding", "sjiss"], "--encoding sjiss is unknown"),
        (["show", "s3://key:secret@bucket/o"], "credentials in the environment"),
    ],
)
def test_a_mistake_is_one_line(words, message, refusal):
    assert message in refusal(*words, ray=True)  # which none of them gets far enough to start


def test_a_positional_list_goes_on_after_a_flag():
    assert cli.parse(["ask", "d", "a", "--model", "m", "b"])[1].questions == ("a", "b")
    assert cli.parse(["tasks", "a", "--out", "o", "b"])[1].paths == ("a", "b")
    assert cli.parse(["report", "a", "--out", "o", "b"])[1].folders == ("a", "b")


@pytest.mark.parametrize("m", [["0", "0.5", "1"], ["0,0.5,1"], ["[1, 0.50, 0]"], ["0,", "0.5", "--m", "1", "1.0"]])
def test_a_list_as_people_type_it(m):
    assert planned("--m", *m) == ["m-0", "m-0.5", "m-1"]


def test_every_setting_is_trained_with_every_seed():
    assert planned("--m", "0", "1", "--seeds", "0,7") == ["m-0", "m-0_seed-7", "m-1", "m-1_seed-7"]


def test_methods_cross_with_m_where_they_have_one():
    expected = ["m-0.5", "m-1", "method-text", "m-0.5_method-no-hints", "m-1_method-no-hints", "method-recover"]
    assert planned("--m", "0.5", "1", "--method", "recover,text,no-hints,blanks") == expected
    assert planned("--m", "0.5", "1", "--grid", "method=recover,text,no-hints,blanks") == expected
    assert planned("--m", "1", "--method", "blanks", "text", "--text-share", "0.5") == [
        "m-1_text_share-0.5",
        "method-text",
    ]


def test_a_grid_crosses_and_a_list_does_not():
    assert planned("--m", "0", "1", "--grid", "lr=1e-3,2e-4") == ["m-0", "m-0_lr-0.001", "m-1", "m-1_lr-0.001"]
    assert planned("--trials", "{m: 0.2, lora-rank: 4}", "{seed: 1}") == ["m-0.2_lora_rank-4", "m-0.5_seed-1"]
    assert planned("--grid", "lr=1e-3", "lr=2e-4") == ["m-0.5", "m-0.5_lr-0.001"]
    assert planned("--m", "0.3", "--trials", "{lr: 0.001}") == ["m-0.3", "m-0.3_lr-0.001"]
    assert planned("--grid", "lora_targets=[qkv,o_proj],head") == [
        "m-0.5_lora_targets-head",
        "m-0.5_lora_targets-qkv+o_proj",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_go_on_top_of_a_config_file(encoding, tmp_path):
    (tmp_path / "c.yaml").write_bytes("batch-size: 4\r\nLR: 1e-3\r\nm: 0.3 # 比率\r\n".encode(encoding))
    _, config = cli.parse([*SWEEP, "--batch-size", "8", "--config", str(tmp_path / "c.yaml")])
    assert (config.batch_size, config.lr, config.m) == (8, 0.001, (0.3,))


@pytest.mark.parametrize("again", ["max_chars", "Max-Chars"])
def test_a_config_with_an_option_twice_is_refused(again, tmp_path, refusal):
    (tmp_path / "c.yaml").write_text(f"max_chars: 80\nlr: 0.1\n{again}: 90\n")
    assert "has 'max_chars' twice" in refusal(*SWEEP, "--config", tmp_path / "c.yaml")


def test_a_recipe_that_shares_a_file_prints_as_a_config_of_its_own(tmp_path):
    (tmp_path / "mine.yaml").write_text(text := api.recipes("llada-math"))
    values = recipes.read_config(str(tmp_path / "mine.yaml"))
    assert text.startswith("# The order paper's 14 cells for MATH.")
    assert (values["pad_to"], values["grid"], values["lora_rank"]) == (512, {"length": [0, 512]}, 32)


def test_epochs_replace_the_examples_of_a_recipe():
    _, config = cli.parse([*SWEEP, "--config", "blanks-cpu", "--epochs", "3"])
    assert config.sweep.steps_for(passages=100) == 3 * 100 / config.batch_size


def test_an_unknown_key_is_refused_with_a_guess(tmp_path, refusal):
    (tmp_path / "c.yaml").write_text("batchsize: 4")
    assert "'batchsize'; did you mean 'batch_size'?" in refusal(*SWEEP, "--config", tmp_path / "c.yaml")


@pytest.mark.parametrize(
    "words",
    [
        [*SWEEP, "--config", "blanks-cpu", "--no-samples", "--keep-fragments", "--lora-targets", "qkv", "o_proj"],
        [*SWEEP, "--grid", "lr=1e-5,0.1", "lora_targets=[qkv,head],[qkv]", "--trials", "{m: 1, seed: 3}"],
        ["demo", "--out", "o", "--batch-size", "32"],
    ],
)
def test_the_printed_command_repeats_the_run(words):
    name, config = cli.parse(words)
    line = flags.command_line(name, config, recipes.presets(name))
    assert cli.parse(shlex.split(line)[1:])[1] == config
    assert ("--no-samples" in line) == ("--no-samples" in words)


def test_every_recipe_is_listed_and_valid(capsys):
    anaume("recipes")
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    counts = {
        name: len(planned("--config", name, sweep=["sweep", *TRAIN[1:]] if "coconut" in name else SWEEP))
        for name in names
    }
    paper = {f"llada-{name}": 14 for name in ("aqua", "gsm8k", "math", "strategyqa")}  # its 56 cells
    paper |= {f"coconut-{name}": 8 for name in ("chains", "gsm8k", "prontoqa", "prosqa")}
    assert counts == paper | {
        "blanks-cpu": 3,
        "demo": 3,
        "demo-handbook": 2,
        "finance": 12,
        "length-cpu": 12,
        "medical": 12,
        "quiz-cpu": 2,
        "quiz-gpu": 6,
        "quiz-laptop": 2,
        "orders-cpu": 8,
        "orders-xlmr": 8,
        "modernbert-ja": 8,
        "elyza-diffusion": 8,
        "planner-blanks": 6,
        "sudoku-cpu": 16,
        "sudoku-ranked": 4,
    }
