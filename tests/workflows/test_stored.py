"""Folders that a release wrote must open, whole, in every later one. `commands.json` has the command that made each."""

import json
import math
import os
import shlex
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from safetensors.torch import load_file

from mdlm.diffusion.phrases import Phrases
from tests.workflows.helpers import STORED, anaume, figures, headlines, read_json, times
from workflows import api
from workflows.store.folders import manifest_of
from workflows.store.location import Location
from workflows.store.records import FORMAT_VERSION, MANIFESTS

# v1 is from before inputs were hashed whole. The others have every kind of folder, with its optional files.
FIRST, WHOLE = "v1", ("v1-379dad6", "v2")


def folders(file, releases=(FIRST, *WHOLE)):
    return [(release, each.parent.name) for release in releases for each in sorted(STORED.glob(f"{release}/*/{file}"))]


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Goes into a copy of a release's samples. With `read_only`, any change within it fails the test."""
    before = {}

    def enter(release, read_only=False):
        monkeypatch.chdir(folder := shutil.copytree(STORED / release, tmp_path / "stored"))
        if read_only:
            before.update(times(folder, "**/*"))
        return folder

    yield enter
    assert not before or times(tmp_path / "stored", "**/*") == before


def again(name):
    words = shlex.split(read_json(Path("commands.json"))[name])
    was_unmasked = words[0] in ("tasks", "sweep") and not {"--mask-personal", "--data"} & {*words}
    return [*words, *["--no-mask-personal"] * was_unmasked, "--out", name]


def test_there_is_a_sample_of_each_kind_in_each_format():
    found = [read_json(each) for each in STORED.rglob("manifest.json")]
    versions = range(1, FORMAT_VERSION + 1)
    assert {(each["format_version"], each["kind"]) for each in found} == {(v, k) for v in versions for k in MANIFESTS}


@pytest.mark.parametrize("release", [FIRST, *WHOLE])
def test_every_finished_folder_opens(release):
    for manifest in (STORED / release).rglob("manifest.json"):
        assert api.Result(manifest.parent).manifest["kind"] == read_json(manifest)["kind"]


@pytest.mark.parametrize(("release", "name"), [each for each in folders("predictions") if "unfinished" not in each[1]])
def test_its_report_is_made_again_with_the_same_figures_and_winner(opened, release, name):
    folder = opened(release, read_only=True) / name
    anaume("report", name, "--out", report := folder.parents[1] / "report")
    assert {key: figures(report)[key] for key in figures(folder)} == pytest.approx(figures(folder))
    if (folder / "best.json").exists():
        assert read_json(report / "best.json")["trial"] == read_json(folder / "best.json")["trial"]
    assert "── " in api.show(name)


@pytest.mark.parametrize("metric", ["quiz_recall", "quiz_asked"])
def test_a_sweep_that_the_quiz_decided_keeps_the_format_that_picked_its_winner(opened, metric):
    folder = opened(WHOLE[0]) / "sweep"
    for name, value in {"manifest.json": "quiz", "best.json": metric}.items():
        (folder / name).write_text(json.dumps(read_json(folder / name) | {"metric": value}), "utf-8")
    assert manifest_of(Location.of(str(folder))).metric == metric


def test_a_report_on_read_only_storage_is_printed(opened, monkeypatch, capsys):
    opened(WHOLE[0], read_only=True)
    monkeypatch.setattr(os, "access", lambda *_: False)  # which is never so for root
    anaume("report", "sweep")
    printed = capsys.readouterr()
    assert "Recommended by accuracy" in printed.out
    assert "--out DIR writes the report elsewhere" in printed.err


@pytest.mark.parametrize("release", WHOLE)
@pytest.mark.parametrize("name", ["tasks", "sweep", "adapter", "decode-sweep", "planner", "reasoning-sweep"])
def test_the_command_that_made_it_redoes_nothing(opened, release, name):
    folder = opened(release) / name
    before, scores = times(folder, "**/*.[ps][a]*"), (folder / "summary.json").exists() and figures(folder)
    anaume(*again(name), *["--model", "masked"] * (name == "planner"))
    assert before == times(folder, "**/*.[ps][a]*") != {}
    assert not scores or figures(folder) == pytest.approx(scores)


@pytest.mark.parametrize("release", WHOLE)
def test_a_sweep_can_be_extended_on_its_own_passages(opened, release):
    folder = opened(release) / "sweep"
    before = figures(folder)
    anaume(*again("sweep"), "--method", "recover")
    assert {key: figures(folder)[key] for key in before} == pytest.approx(before)
    met = pq.read_table(folder / "adapters/method-recover_text_share-0.5/passages.parquet")
    assert met == pq.read_table(folder / "passages.parquet")


@pytest.mark.parametrize("release", WHOLE)
def test_unfinished_runs_go_on_to_what_a_whole_run_gave(opened, release, capsys):
    folder = opened(release)
    anaume(*again("unfinished-adapter"))
    anaume(*again("unfinished-sweep"))
    assert capsys.readouterr().err.count("resuming after step 1") == 2
    expected = [pytest.approx(step, rel=1e-4) for step in read_json(folder / "adapter/steps.json")]
    assert read_json(folder / "unfinished-adapter/steps.json") == expected
    assert [each["error"] for each in read_json(folder / "unfinished-sweep/manifest.json")["trials"]] == [None] * 3


@pytest.mark.parametrize("release", WHOLE)
def test_a_dataset_that_earlier_readers_began_is_kept_until_it_is_made_again(opened, release, refusal):
    folder = opened(release)
    before = times(folder, "unfinished-tasks/**/*.*")
    assert "--overwrite" in refusal(*again("unfinished-tasks"))
    assert times(folder, "unfinished-tasks/**/*.*") == before
    anaume(*again("unfinished-tasks"), "--overwrite")
    old, new = (
        {row["id"]: row["completion"] for split in ("train", "validation") for row in api.Result(name).rows(split).iloc}
        for name in ("tasks", "unfinished-tasks")
    )
    assert new == old


@pytest.mark.parametrize("name", ["unfinished", "sweep"])
def test_a_run_that_cannot_be_checked_is_refused_with_the_reason_and_loses_nothing(opened, name, refusal):
    folder = opened(FIRST) / name
    before = times(folder, "**/*.*")
    command = ["train", "--data", "sweep/tasks"] if name == "unfinished" else ["sweep", "--corpus", "corpus.jsonl"]
    assert "cannot be checked" in refusal(*command, "--model", "model", "--out", name)
    assert times(folder, "**/*.*") == before


@pytest.mark.parametrize("release", WHOLE)
def test_its_folders_serve_as_data_adapter_and_planner(opened, release, monkeypatch):
    monkeypatch.setattr("mdlm.diffusion.guesses._KEPT", 16)  # the width of the search that made the stored figures
    folder = opened(release, read_only=True)
    for name, more in {"evaluation": ["--model", "model"], "decoding": []}.items():
        anaume(*again(name)[:-1], out := folder.parent / name, *more)
        # A new folder leaves each text's opening out of its general loss.
        now, before = (
            {k: v for k, v in figures(each).items() if "general" not in k[1]} for each in (out, folder / name)
        )
        if name == "decoding":  # which now also tells new answers from seen ones
            now = {key: each for key, each in now.items() if key in before}
        assert now == pytest.approx(before, rel=1e-4)
    anaume("export", "tasks", "--out", mixed := folder.parent / "mixed")
    assert pq.read_table(mixed / "train") == pq.read_table(folder / "export-dataset/train")
    anaume("export", "adapter", "--model", "model", "--dtype", "bfloat16", "--out", merged := folder.parent / "merged")
    weights = (Location.of(str(each / "model.safetensors")) for each in (merged, folder / "export-model"))
    assert len({each.digest() for each in weights}) == 1


def test_a_first_adapter_scores_on_its_dataset_what_it_did(opened, capsys):
    folder = opened(FIRST, read_only=True)
    inputs = ["--model", "model", "--adapter", "sweep/adapters/m-1", "--data", "sweep/tasks"]
    anaume("evaluate", *inputs, "--limit", 3, "--device", "cpu", "--out", out := folder.parent / "again")
    assert headlines(out, "blank_loss") == {None: pytest.approx(headlines(folder / "sweep", "blank_loss")[1], rel=1e-4)}
    assert "cannot be checked" in capsys.readouterr().err
    anaume("export", "sweep/adapters/m-1", "--model", "model", "--out", folder.parent / "merged")
    assert (folder.parent / "merged/model.safetensors").is_file()


def test_its_masked_model_ranks_its_problems_as_it_did(opened, capsys):
    stored = opened(FIRST)
    inputs = ["--model", "decode-sweep/adapters/m-1", "--data", "sudoku"]
    anaume("rank", *inputs, "--limit", 2, "--device", "cpu", "--out", "again")
    before, now = (pq.read_table(stored / name / "train").to_pylist() for name in ("rankings", "again"))
    assert len(before) == 4
    assert now == [row | {"scores": pytest.approx(row["scores"], abs=1e-5)} for row in before]
    capsys.readouterr()
    anaume("show", "rankings", "--model", "decode-sweep/adapters/m-1")
    assert "gt-margin" in capsys.readouterr().out


def test_its_planner_fills_its_problems_in_the_order_that_it_did(opened):
    stored = opened(FIRST)
    inputs = ["--model", "decode-sweep/adapters/m-1", "--data", "sudoku", "--planner", "planner"]
    anaume("decode", *inputs, "--orders", "planner", "--limit", 2, "--device", "cpu", "--out", "again")
    before, now = (pq.read_table(stored / each / "predictions/decoded/order-planner") for each in ("planned", "again"))
    assert now.drop_columns("ndcg").to_pylist() == before.drop_columns("ndcg").to_pylist()


def test_its_coconut_model_thinks_as_it_did(opened, capsys):
    stored = opened(FIRST)
    row = pq.read_table(stored / "reasoning-sweep/predictions/reasoned/arm-coconut").to_pylist()[-1]
    anaume("generate", "--model", "reasoning-sweep/adapters/arm-coconut", "--prompt", row["prompt"], "--device", "cpu")
    printed, best = capsys.readouterr(), row["readings"][1][0]
    assert printed.out.startswith(row["prediction"])
    assert f"thought 2: {best['token']!r} {best['probability']:.2f}" in printed.err
    assert row["prediction"].startswith("### ")


def test_a_planners_smoothed_phrases_read_as_they_did():
    """They are those of あい. Each count is 1, of which 0.8 goes to a shorter history, and last to 4,000 letters."""
    phrases = Phrases.from_tensor(load_file(STORED / "v2/smoothed-phrases.safetensors")["phrases"])
    alone = (0.2 + 2 * 0.8 / 4000) / 2
    assert phrases.log_prob("あ", "い") == pytest.approx(math.log(0.2 + 0.8 * alone))


def test_a_newer_format_is_refused(opened, refusal):
    stored = opened(FIRST)
    manifest = stored / "sweep/manifest.json"
    manifest.write_text(manifest.read_text("utf-8").replace('"format_version": ', '"format_version": 99'), "utf-8")
    assert "a newer anaume wrote" in refusal("show", "sweep")
