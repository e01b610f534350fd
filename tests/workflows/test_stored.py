"""Folders that a release wrote must open, whole, in every later one."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.workflows.helpers import STORED, anaume, headlines, read_json, times
from workflows.store.output import FORMAT_VERSION

OPTIONS = ["--m", 0, 1, "--examples", 4, "--batch-size", 2, "--lr", 0.02, "--limit", 3, "--validation-share", 0.3]


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / f"v{request.param}", tmp_path / "stored"))
    return Path.cwd()


@pytest.mark.parametrize("kind", ["sweep", "evaluation", "decode-sweep", "decoding", "reasoning-sweep"])
def test_its_report_is_rebuilt_with_the_same_figures(stored, kind):
    def figures():
        return {(str(e["setting"]), e["metric"]): e["value"] for e in read_json(stored / kind / "summary.json")}

    before = figures()
    (stored / kind / "summary.json").unlink()
    anaume("report", kind)
    assert {key: figures()[key] for key in before} == pytest.approx(before)


def test_the_command_that_made_a_sweep_redoes_nothing_and_can_extend_it(stored):
    before = times(stored / "sweep", "*/**/*.*")
    inputs = ["--corpus", "corpus.jsonl", "--model", "model", "--benchmark", "quiz=quiz.csv"]
    anaume("sweep", *inputs, *OPTIONS, "--out", "sweep")
    after = times(stored / "sweep", "*/**/*.*")
    assert before.items() <= after.items()
    assert {path.parts[-3] for path in after.keys() - before.keys()} <= {"quiz", "ceiling", "replies", "general"}
    assert read_json(stored / "sweep/manifest.json")["quiz"]["no_trained"] == "no_set"

    anaume("sweep", *inputs, *OPTIONS, "--method", "text", "--out", "sweep")
    assert after.items() < times(stored / "sweep", "*/**/*.*").items()
    assert not (stored / "sweep/passages.parquet").exists()


def test_its_adapter_scores_on_its_dataset_what_it_did(stored):
    inputs = ["--model", "model", "--adapter", "sweep/adapters/m-1", "--data", "sweep/tasks"]
    anaume("evaluate", *inputs, "--limit", 3, "--device", "cpu", "--out", "again")
    expected = headlines(stored / "sweep", "blank_loss")[1]
    assert headlines(stored / "again", "blank_loss") == {None: pytest.approx(expected, rel=1e-4)}


def test_its_checkpoint_resumes_to_the_step_that_its_sweep_took(stored, capsys):
    options = ["--m", 1, "--examples", 4, "--batch-size", 2, "--lr", 0.02, "--device", "cpu"]
    anaume("train", "--model", "model", "--data", "sweep/tasks", *options, "--out", "unfinished")
    assert "resuming after step 1" in capsys.readouterr().err
    expected = read_json(stored / "sweep/adapters/m-1/steps.json")
    assert read_json(stored / "unfinished/steps.json") == [pytest.approx(step, rel=1e-4) for step in expected]


def test_its_masked_model_ranks_its_problems_as_it_did(stored, capsys):
    inputs = ["--model", "decode-sweep/adapters/m-1", "--data", "sudoku"]
    anaume("rank", *inputs, "--limit", 2, "--device", "cpu", "--out", "again")
    before, now = (pq.read_table(stored / name / "train").to_pylist() for name in ("rankings", "again"))
    assert len(before) == 4
    assert now == [row | {"scores": pytest.approx(row["scores"], abs=1e-5)} for row in before]
    capsys.readouterr()
    anaume("show", "rankings", "--model", "decode-sweep/adapters/m-1")
    assert "gt-margin" in capsys.readouterr().out


def test_its_planner_fills_its_problems_in_the_order_that_it_did(stored):
    inputs = ["--model", "decode-sweep/adapters/m-1", "--data", "sudoku", "--planner", "planner"]
    anaume("decode", *inputs, "--orders", "planner", "--limit", 2, "--device", "cpu", "--out", "again")
    before, now = (pq.read_table(stored / each / "predictions/decoded/order-planner") for each in ("planned", "again"))
    assert now.drop_columns("ndcg") == before.drop_columns("ndcg")


def test_its_coconut_model_thinks_as_it_did(stored, capsys):
    row = pq.read_table(stored / "reasoning-sweep/predictions/reasoned/arm-coconut").to_pylist()[-1]
    anaume("generate", "--model", "reasoning-sweep/adapters/arm-coconut", "--prompt", row["prompt"], "--device", "cpu")
    printed, best = capsys.readouterr(), row["readings"][1][0]
    assert printed.out.startswith(row["prediction"])
    assert f"thought 2: {best['token']!r} {best['probability']:.2f}" in printed.err
    assert row["prediction"].startswith("### ")


def test_a_newer_format_is_refused(stored, refusal):
    manifest = stored / "sweep/manifest.json"
    manifest.write_text(manifest.read_text("utf-8").replace('"format_version": ', '"format_version": 99'), "utf-8")
    assert "a newer anaume wrote" in refusal("show", "sweep")
