"""Training on questions: replay, how many passages a budget teaches, and --final."""

import shutil
from collections import Counter

import pyarrow.parquet as pq
import pytest
import torch

from tests.endpoints import MODEL, serving
from tests.workflows.helpers import anaume, dry_run, read_json, rows, sweep_flags, times
from workflows import api, recipes
from workflows.configs import TrainCommand, flags
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.models import ref
from workflows.sweep.training import TrainingPlan
from workflows.train.sft import SftSetup

HANDBOOK = recipes.presets("demo")["corpus"][0]


def met(adapter):
    return set(pq.read_table(adapter / "passages.parquet")["passage_id"].to_pylist())


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    anaume("tasks", HANDBOOK, "--questions", 4, "--validation-share", 0, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def final_words(corpus, model_folder):
    own = ["--m", 1, "--passages", 12, "--limit", 12, "--metric", "blank_loss", "--final"]
    return ["sweep", *sweep_flags(corpus, model_folder), *own]


@pytest.fixture(scope="module")
def finished(final_words, tmp_path_factory):
    anaume(*final_words, "--out", folder := tmp_path_factory.mktemp("final"))
    return folder


def test_replay_takes_its_share_and_counts_as_no_passage(questions, model_folder, tmp_path):
    shares = ["--question-share", 0.5, "--replay-share", 0.25, "--m", 1]
    size = ["--passages", 5, "--epochs", 8, "--batch-size", 8]
    anaume("train", "--data", questions, "--model", model_folder, *shares, *size, "--out", tmp_path)
    manifest = read_json(tmp_path / "manifest.json")
    used = {task: use["examples"] for task, use in manifest["usage"].items()}
    assert used == {"question": 20, "replay": 10, "blank": 10, "continuation": 0}
    assert manifest["passages"]["met"] == 5
    assert met(tmp_path) == set(passages.ranked(Dataset(str(questions)), most=5))


def test_replayed_text_has_nothing_to_teach_the_first_model_and_a_replayed_reply_has(model_folder):
    config = TrainCommand(model=str(model_folder), data="-", out="-", replay_share=0.1)
    setup = SftSetup(config, ref.find(config))
    setup.start(objective := setup.objective(torch.device("cpu")), [])
    rows = ([row for row in setup.replay_rows() if key in row][-1] for key in ("text", "prompt"))
    text, reply = objective([setup.example(**setup.encoder()(row)) for row in rows]).tolist()
    assert text == pytest.approx(0, abs=1e-5) and reply > 1


def test_a_run_counts_the_passages_of_which_it_met_a_question(questions, model_folder, tmp_path):
    size = ["--passages", 8, "--examples", 8, "--batch-size", 8, "--question-share", 0.25, "--m", 1]
    anaume("train", "--data", questions, "--model", model_folder, *size, "--out", tmp_path)
    coverage = read_json(tmp_path / "manifest.json")["passages"]
    assert (coverage["met"], coverage["asked"]) == (8, 2)


def test_forgetting_is_measured_on_text_that_is_never_replayed():
    replayed = "\n".join(text for row in recipes.replay_rows() for text in row.values())
    japanese = [text for text in recipes.general_texts() if not text.isascii()]
    assert japanese
    assert not [text for text in japanese for at in range(len(text) - 11) if text[at : at + 12] in replayed]


def test_a_sweep_that_makes_questions_trains_on_them_unless_told_otherwise():
    def shares(**options):
        config = api.configure("sweep", {"corpus": "c", "model": "m", "out": "o"} | options)
        return config.question_share, config.replay_share

    assert shares() == (0, 0)
    assert shares(questions=4) == (0.8, 0.1)
    assert shares(questions=4, question_share=0, replay_share=0.3) == (0, 0.3)
    assert shares(questions=4, objective="diffusion") == (0, 0)


def test_questions_that_nothing_trains_on_are_pointed_out(questions, model_folder, tmp_path, capsys):
    anaume("train", "--data", questions, "--model", model_folder, "--examples", 2, "--out", tmp_path)
    assert "add --question-share" in capsys.readouterr().err


@pytest.mark.parametrize(("budget", "is_all"), [(0.1, False), (0.5, False), (0.7, True)])
def test_a_budget_teaches_the_passages_whose_questions_it_can_draw(questions, model_folder, tmp_path, budget, is_all):
    counts = Counter(row["passage_id"] for row in rows(questions) if row["task"] == "question")
    drawn = 2 * round(budget * counts.total() / 2)
    options = {"data": str(questions), "model": str(model_folder), "out": str(tmp_path), "local": True, "m": 0.5}
    options |= {"examples": 2 * drawn, "batch_size": 4, "question_share": 0.5, "quiz_passages": 0}
    chosen = TrainingPlan(flags.build(api.COMMANDS["sweep"].config, options).sweep)._data.chosen
    taught = sum(counts[each] for each in passages.ranked(Dataset(str(questions)), most=chosen.size))
    if is_all:
        assert chosen.size == 44
    elif budget < 10 / 44:
        assert chosen.size == 10  # for a verdict
    else:
        assert 0.8 * drawn < taught <= drawn


def test_final_trains_the_picked_setting_on_every_passage_and_is_the_one_named(finished, tmp_path):
    every = {row["passage_id"]: row["split"] for row in rows(finished / "tasks") if row["task"] == "blank"}
    trial, final = finished / "adapters/m-1", finished / "adapters/final_m-1"
    assert len(met(trial)) == 12
    assert met(final) == set(every)
    assert "validation" in every.values()
    size = read_json(finished / "tasks/manifest.json")["counts"]["passages"]
    assert read_json(final / "manifest.json")["counts"]["examples"] == 48 * size / 12
    best = read_json(finished / "best.json")
    assert (best["adapter"], best["taught"]) == ("adapters/final_m-1", 1)


def test_a_served_final_model_counts_as_taught_beyond_the_trials_passages(finished, tmp_path):
    with serving(lambda _: "") as server:
        anaume("evaluate", "--endpoint", server.url, "--model", MODEL, "--data", finished, "--out", tmp_path)
    asked = pq.read_table(tmp_path / "predictions/free/served").to_pylist()
    taught = {row["passage_id"] for row in asked if row["passages"] == "taught"}
    assert taught - met(finished) and taught <= met(finished / "adapters/final_m-1")


def test_the_same_command_trains_no_final_model_again(finished, final_words):
    before = times(finished, "adapters/*/adapter_model.safetensors")
    anaume(*final_words, "--out", finished)
    assert len(before) == 2
    assert times(finished, "adapters/*/adapter_model.safetensors") == before


def test_a_final_model_stays_in_a_sweep_that_is_run_again_without_final(finished, final_words, tmp_path):
    before = times(folder := shutil.copytree(finished, tmp_path / "copy"), "adapters/*/adapter_model.safetensors")
    anaume(*final_words[:-1], "--out", folder)
    assert read_json(folder / "best.json") == read_json(finished / "best.json")
    assert "--final" in read_json(folder / "manifest.json")["command"]
    assert times(folder, "adapters/*/adapter_model.safetensors") == before


def test_a_final_model_claims_no_passage_that_it_never_met(corpus, model_folder, tmp_path):
    (single := tmp_path / "single.txt").write_text("白樺票は備品を廃棄するときに総務部へ提出する書類である。", "utf-8")
    words = ["--corpus", single, "--m", 0, "--passages", 12, "--limit", 12, "--metric", "continuation_loss", "--final"]
    anaume("sweep", *sweep_flags(corpus, model_folder), *words, "--out", out := tmp_path / "out")
    size = read_json(out / "tasks/manifest.json")["counts"]["passages"]
    assert read_json(out / "best.json")["taught"] == len(met(out / "adapters/final_m-0")) / size < 1


def test_too_few_passages_for_a_verdict_are_pointed_out_before_training(model_folder, tmp_path, capsys):
    (corpus := tmp_path / "fees.txt").write_text("組戻手数料は1,320円です。窓口の受付は15時までです。", "utf-8")
    options = {"corpus": str(corpus), "model": str(model_folder), "out": str(tmp_path / "out"), "local": True}
    TrainingPlan(api.configure("sweep", options | {"config": "quiz-cpu", "tokens": 500}).sweep)
    assert "with 1 passage(s)" in capsys.readouterr().err


def test_a_dry_run_finds_a_rare_task(model_folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("workflows.train.dry_run._SAMPLE_ROWS", 1)
    words = ["--corpus", HANDBOOK, "--model", model_folder, "--questions", 1, "--m", 0.5, "--out", tmp_path]
    assert "m-0.5" in dry_run(capsys, "sweep", *words)[1]


def test_the_refusals_of_a_recipe_say_which_of_its_options_to_change(tmp_path, model_folder, capsys):
    words = ["sweep", "--config", "quiz-cpu", "--corpus", HANDBOOK, "--model", model_folder, "--out", tmp_path]
    anaume(*words, "--text-share", 0.7, code=2)
    assert "--text-share 0.7, --replay-share 0.17, --question-share 0.75" in capsys.readouterr().err
    anaume(*words, "--metric", "quiz_recall", code=2)
    assert "add --quiz-passages" in capsys.readouterr().err


def test_final_trains_nothing_where_no_setting_gains(corpus, model_folder, tmp_path, capsys):
    words = ["--m", 1, "--passages", 12, "--lr", 0, "--examples", 12, "--final", "--out", tmp_path]
    anaume("sweep", *sweep_flags(corpus, model_folder), *words)
    assert "no setting gained" in capsys.readouterr().err
    assert [each.name for each in (tmp_path / "adapters").iterdir()] == ["m-1"]
