"""A dataset's passages/, and what reads it."""

import json
import shutil

import pandas
import pyarrow.parquet as pq
import pytest

from tests import tiny
from tests.workflows.helpers import STORED, anaume, read_json, rows
from workflows.data import passages
from workflows.data.dataset import Dataset

TASKLESS = "それはとてもよいことだと思われている。"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    records = [*tiny.RECORDS[:7], {"id": "plain", "text": TASKLESS}]
    (corpus := tmp_path_factory.mktemp("corpus") / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    anaume("tasks", corpus, "--validation-share", 0, "--out", folder := tmp_path_factory.mktemp("made"))
    return folder


def trained_on(dataset, model, out, *words):
    anaume("train", "--data", dataset, "--model", model, "--examples", 16, "--batch-size", 8, *words, "--out", out)
    ids = pq.read_table(out / "passages.parquet")["passage_id"].to_pylist()
    return {each["text"] for each in pq.read_table(dataset / "passages").to_pylist() if each["passage_id"] in ids}


def test_every_passage_is_stored_once_also_one_that_gives_no_task(made):
    stored = pq.read_table(made / "passages").to_pylist()
    assert [(each["doc_id"], each["text"]) for each in stored[:7]] == [(r["id"], r["text"]) for r in tiny.RECORDS[:7]]
    assert {name: stored[7][name] for name in ("source", "split", "text", "tasks")} == {
        "source": "a.jsonl",
        "split": "train",
        "text": TASKLESS,
        "tasks": [],
    }
    assert {row["passage_id"] for row in rows(made)} == {each["passage_id"] for each in stored[:7]}
    manifest = read_json(made / "manifest.json")
    assert (manifest["counts"]["passages"], manifest["drops"]["no_task"]) == (8, 1)
    assert "passages/*" not in (made / "README.md").read_text("utf-8").split("---")[1]


@pytest.mark.parametrize(("method", "learns_it"), [("text", True), ("recover", True), ("blanks", False)])
def test_a_method_that_needs_no_task_learns_from_it(method, learns_it, made, model_folder, tmp_path):
    assert (TASKLESS in trained_on(made, model_folder, tmp_path, "--method", method)) == learns_it


def test_retrieval_finds_it(made, model_folder, tmp_path):
    (tmp_path / "q.csv").write_text("question,A,B,answer\nとてもよいと思われているのは？,それ,これ,A\n", "utf-8")
    words = ["--model", model_folder, "--data", made, "--benchmark", f"q={tmp_path / 'q.csv'}", "--open-book"]
    anaume("evaluate", *words, "--out", tmp_path / "out")
    assert TASKLESS in pq.read_table(tmp_path / "out/predictions/q-0shot-open")["prompt"][0].as_py()


@pytest.mark.parametrize("edited", [["train"], ["passages"], ["train", "passages"]])
def test_a_withdrawn_record_is_not_trained_on_as_plain_text(edited, made, model_folder, tmp_path, capsys):
    dataset, withdrawn = shutil.copytree(made, tmp_path / "dataset"), tiny.RECORDS[2]
    for [part] in ((dataset / each).iterdir() for each in edited):
        pandas.read_parquet(part).query(f"doc_id != '{withdrawn['id']}'").to_parquet(part)
    anaume(
        "train", "--data", dataset, "--model", model_folder, "--text-share", 0.5, "--epochs", 8, "--out", tmp_path / "a"
    )
    met = set(pq.read_table(tmp_path / "a/passages.parquet")["passage_id"].to_pylist())
    documents = {each["doc_id"] for each in pq.read_table(made / "passages").to_pylist() if each["passage_id"] in met}
    assert documents - {"plain"} == {each["id"] for each in tiny.RECORDS[:7]} - {withdrawn["id"]}
    # Where only rows were removed, a passage that never had one might be the same patient's.
    assert ("plain" in documents) == ("passages" in edited) != ("its passages/ was not" in capsys.readouterr().err)


def test_format_1_gives_the_passages_that_format_2_stores():
    old, new = (Dataset(str(STORED / release / "tasks")).pieces()[0].passages() for release in ("v1-379dad6", "v2"))
    assert old == new and len(old) == 8


def test_a_dataset_without_sentence_starts_is_cut_at_its_stops():
    for passage in passages.read(Dataset(str(STORED / "v1/sweep/tasks"))):
        assert passage.sentence_starts == (0, *(at + 1 for at, each in enumerate(passage.text[:-1]) if each == "。"))
