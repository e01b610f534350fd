"""No command destroys work: the old result stays until the new one is whole, and an edited file is kept."""

import itertools
import shutil
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from tests.workflows.helpers import STORED, anaume, read_json, sweep_flags, train_flags
from workflows import api
from workflows.report import publish
from workflows.store.location import STAGING, Location
from workflows.train.checkpoints import Checkpoints


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and STAGING not in each.parts)
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def stop_at(monkeypatch, owner, name, call):
    """As a kill would, just before that call."""
    real, calls = getattr(owner, name), itertools.count(1)

    def stopping(*given):
        if next(calls) == call:
            raise KeyboardInterrupt
        return real(*given)

    monkeypatch.setattr(owner, name, stopping)


@pytest.fixture(scope="module")
def swept(corpus, model_folder, tmp_path_factory):
    anaume(*sweep(corpus, model_folder), "--out", folder := tmp_path_factory.mktemp("swept"))
    return folder


def sweep(corpus, model):
    return ["sweep", *sweep_flags(corpus, model), "--m", 1, "--examples", 4, "--limit", 2]


@pytest.mark.parametrize("command", ["tasks", "train", "sweep", "metric"])
def test_a_refused_overwrite_leaves_the_folder_as_it_was(
    command, corpus, dataset, alone, swept, model_folder, tmp_path, refusal
):
    (broken := tmp_path / "broken.jsonl").write_text('{"text": "預金者は通帳を窓口に提出する。"}\n{"text": \n')
    old, words, why = {
        "tasks": (dataset, ["tasks", broken], "line 2"),
        "train": (alone, ["train", "--model", model_folder, "--corpus", broken], "line 2"),
        "sweep": (swept, sweep(broken, model_folder), "line 2"),
        "metric": (swept, [*sweep(corpus, model_folder), "--metric", "fim_loss"], "--fim"),
    }[command]
    out = shutil.copytree(old, tmp_path / "out")
    assert why in refusal(*words, "--overwrite", "--out", out)
    assert contents(out) == contents(old)
    assert not (out / STAGING).exists()


def test_an_interrupted_overwrite_leaves_the_old_adapter_and_then_goes_on(
    alone, dataset, model_folder, tmp_path, monkeypatch, capsys
):
    out = shutil.copytree(alone, tmp_path / "out")
    words = [*train_flags(dataset, model_folder), "--seed", 1, "--checkpoint-minutes", 0]
    with monkeypatch.context() as patch:
        stop_at(patch, Checkpoints, "save", 2)
        anaume(*words, "--overwrite", "--out", out, code=130)
    assert contents(out) == contents(alone)
    anaume("generate", "--adapter", out, "--prompt", "問", "--max-new-tokens", 1)
    anaume(*train_flags(dataset, model_folder), "--out", out)  # the old command still finds its result
    assert contents(out) == contents(alone)

    anaume(*words, "--out", out)
    assert "resuming after step 1" in capsys.readouterr().err
    anaume(*words, "--out", tmp_path / "fresh")
    assert read_json(out / "steps.json") == read_json(tmp_path / "fresh/steps.json") != read_json(alone / "steps.json")
    assert not (out / STAGING).exists()


@pytest.mark.parametrize("move", [1, 3, 6])
def test_a_kill_while_the_files_change_places_gives_the_new_result_whole(move, corpus, dataset, tmp_path, monkeypatch):
    out, words = shutil.copytree(dataset, tmp_path / "out"), ["tasks", corpus, "--validation-share", 0, "--fim"]
    with monkeypatch.context() as patch:
        stop_at(patch, Location, "move_to", move)
        anaume(*words, "--overwrite", "--out", out, code=130)
    assert "fim" in set(api.Result(out).rows()["task"])
    anaume(*words, "--out", tmp_path / "fresh")
    assert contents(out).keys() == contents(tmp_path / "fresh").keys()
    assert not (out / STAGING).exists()


def test_an_overwritten_sweep_names_only_its_final_place(swept, corpus, model_folder, tmp_path, capsys):
    out = shutil.copytree(swept, tmp_path / "out")
    anaume(*sweep(corpus, model_folder), "--m", 0, "--lr", 0.01, "--overwrite", "--out", out)
    printed = capsys.readouterr()
    assert not any(STAGING.encode() in each for each in (*contents(out).values(), (printed.out + printed.err).encode()))
    assert read_json(out / "adapters/m-0/run.json")["config"]["data"] == str(out / "tasks")
    assert not (out / "edited").exists()


def test_it_replaces_a_result_in_an_object_store(corpus, bucket):
    for more in ([], ["--validation-share", 0, "--overwrite"]):
        anaume("tasks", corpus, "--validation-share", 0.5, *more, "--out", out := f"{bucket}/replaced")
    folders = {name.partition("/")[0] for name in Location.of(out).files() if "/" in name}
    assert (folders, api.Result(out).manifest["counts"]["validation_blank"]) == ({"train", "passages"}, 0)


def test_edited_files_are_kept(swept, corpus, model_folder, tmp_path, capsys):
    out = shutil.copytree(swept, tmp_path / "out")
    openpyxl.Workbook().save(out / "quiz.xlsx")
    edited = ["tasks/README.md", "report.html", "adapters/m-1/adapter_config.json"]
    for name in edited:
        (out / name).write_bytes((out / name).read_bytes() + b"\n")
    pq.write_table(pq.read_table(part := next(out.glob("tasks/train/*")))[1:], part)
    before = contents(out)
    anaume(*sweep(corpus, model_folder), "--overwrite", "--out", out)
    kept = {name: before[name] for name in (*edited, f"tasks/train/{part.name}")}
    assert contents(out / "edited") == kept
    assert contents(out)["quiz.xlsx"] == before["quiz.xlsx"]
    assert f"kept as {out}/edited/report.html" in capsys.readouterr().err

    for text in ("mine", "mine again"):
        (out / "report.html").write_text(text)
        anaume("report", out)
    assert [(out / f"edited/{number}/report.html").read_text() for number in (2, 3)] == ["mine", "mine again"]


def test_a_card_of_format_1_is_kept_since_nobody_can_tell_whether_it_was_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v1-379dad6", tmp_path / "stored"))
    card = Path("tasks/README.md").read_bytes()
    anaume("tasks", "small.jsonl", "--overwrite", "--out", "tasks")
    assert contents(Path("tasks/edited")) == {"README.md": card}


def test_a_command_never_replaces_its_own_model(alone, dataset, tmp_path, refusal):
    anaume("export", alone, "--out", merged := tmp_path / "merged")
    anaume(*train_flags(dataset, merged), "--out", tmp_path / "adapter")
    before = contents(merged)
    for words in (train_flags(dataset, merged), ["export", tmp_path / "adapter"]):
        assert "holds the input" in refusal(*words, "--overwrite", "--out", merged)
    assert contents(merged) == before


def test_files_that_only_look_like_anaumes_stay(swept, corpus, model_folder, tmp_path):
    out, outside = shutil.copytree(swept, tmp_path / "out"), shutil.copytree(swept / "adapters/m-1", tmp_path / "m-9")
    shutil.copytree(out / "adapters/m-1", out / "adapters/backup")
    (out / "adapters/link").symlink_to(outside)
    (out / "predictions/link").symlink_to(shutil.copytree(out / "predictions/tasks", tmp_path / "scores"))
    (out / "tasks/train/part-9.parquet").write_text("mine")
    (out / "benchmarks.csv").write_text("mine")
    anaume(*sweep(corpus, model_folder), "--overwrite", "--out", out)
    assert contents(outside) == contents(out / "adapters/backup") == contents(swept / "adapters/m-1")
    assert contents(tmp_path / "scores") == contents(swept / "predictions/tasks")
    assert (out / "tasks/train/part-9.parquet").read_text() == (out / "edited/benchmarks.csv").read_text() == "mine"


@pytest.mark.parametrize("meanwhile", [False, True])
def test_the_interrupted_command_finishes_its_replacement_unless_the_old_sweep_ran_meanwhile(
    meanwhile, swept, corpus, model_folder, tmp_path, monkeypatch
):
    out, words = shutil.copytree(swept, tmp_path / "out"), ["sweep", *sweep_flags(corpus, model_folder)]
    words += ["--examples", 4, "--limit", 2, "--m", 0.5, "--out", out]
    with monkeypatch.context() as patch:
        stop_at(patch, publish, "write", 1)
        anaume(*words, "--overwrite", code=130)
    if meanwhile:
        anaume(*sweep(corpus, model_folder), "--out", out)
    anaume(*words)
    assert {each.name for each in (out / "adapters").iterdir()} == ({"m-0.5", "m-1"} if meanwhile else {"m-0.5"})
    assert (out / STAGING).exists() == meanwhile
