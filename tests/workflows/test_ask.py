"""`ask` on stored folders: its output, and an index that follows the dataset."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from datagen.answering.retrieval import Retriever
from workflows import api, cli
from workflows.data.dataset import Dataset

TEXTS = [
    "図書の貸出期間は14日とする。延長の手続きは司書が窓口で行い、貸出台帳に記録する。",
    "自転車通勤をする者は駐輪許可証を庶務課へ提出する。登録料は600円とし、給与から差し引く。",
]
FEE = "自転車通勤の 登録料は、いくらですか？"


def make(folder, texts, **options):
    corpus = folder.with_name("rules.jsonl")
    corpus.write_text("".join(json.dumps({"text": each}) + "\n" for each in texts))
    api.tasks(corpus, out=folder, local=True, validation_share=0, **options)
    return folder


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return make(tmp_path_factory.mktemp("ask") / "tasks", TEXTS)


@pytest.fixture
def dataset(made, tmp_path):
    return shutil.copytree(made, tmp_path / "tasks")


def test_a_frame_has_a_row_for_each_question(dataset):
    frame = api.ask(dataset, [FEE, "富士山の高さは？"])
    assert frame.loc[0, ["question", "answer", "source", "passage"]].tolist() == [FEE, "600円", "rules.jsonl", TEXTS[1]]
    assert frame["answer"].isna().tolist() == [False, True]


def test_it_needs_neither_torch_nor_ray(dataset):
    code = "import sys, workflows.cli as c; c.main(); print({'torch', 'ray'} & set(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", code, "ask", dataset, FEE], capture_output=True, text=True).stdout
    assert "answer:   600円\n" in printed and printed.endswith("set()\n")


def test_typed_questions_stay_text(dataset, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{FEE}\n\n\x1b[2J富士山の高さは？\n"))
    assert cli.main(["ask", str(dataset)]) == 0
    printed = capsys.readouterr().out
    assert printed.count("question:") == 2 and "600円" in printed and "do not say" in printed and "\x1b" not in printed


def test_a_file_with_answers_is_graded(dataset, tmp_path, capsys):
    (tmp_path / "q.csv").write_text(f"質問,正解\n{FEE},600円\n")
    api.ask(dataset, file=tmp_path / "q.csv")
    assert "right 1 (100%), wrong 0 (0%), declined 0 (0%), right source 1 (100%)" in capsys.readouterr().out


def test_the_index_is_made_once_and_is_no_part_of_the_dataset(dataset, monkeypatch):
    before = Dataset(str(dataset)).fingerprint
    api.ask(dataset, FEE)
    monkeypatch.delattr(Retriever, "of")
    assert api.ask(dataset, FEE)["answer"][0] == "600円"
    assert Dataset(str(dataset)).fingerprint == before


def test_a_damaged_index_is_made_again(dataset):
    api.ask(dataset, FEE)
    for file in dataset.glob(".index/*/*.npy"):
        file.write_bytes(file.read_bytes()[:140])
    assert api.ask(dataset, FEE)["answer"][0] == "600円"


@pytest.mark.parametrize("edited", ["passages", "train"])
def test_a_withdrawn_record_leaves_answers_and_index(dataset, edited):
    api.ask(dataset, FEE)
    [old] = dataset.glob(".index/*")
    for part in (dataset / edited).iterdir():
        pq.write_table(pq.read_table(part).filter(pc.field("text") != TEXTS[1]), part)
    assert api.ask(dataset, FEE)["answer"].isna().all()
    assert not old.exists()


def test_overwriting_a_dataset_deletes_its_index(dataset):
    api.ask(dataset, FEE)
    make(dataset, TEXTS[:1], overwrite=True)
    assert not list(dataset.glob(".index/*/*"))


def test_the_index_of_a_read_only_dataset_is_cached(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("os.access", lambda *_: False)  # root may write anywhere
    assert api.ask(dataset, FEE)["answer"][0] == "600円"
    assert list(tmp_path.glob("cache/**/*.npy")) and not (dataset / ".index").exists()


@pytest.mark.parametrize("name", ["v1-379dad6/tasks", "v2/tasks"])
def test_stored_datasets_answer(name, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / name, tmp_path / "tasks")
    text = pq.read_table(folder / "train")["text"][0].as_py()
    assert api.ask(folder, text.partition("。")[0] + "か？")["passage"][0] == text


def test_a_sweep_answers_from_its_dataset(dataset, tmp_path):
    sweep = shutil.copytree(Path(__file__).parents[1] / "stored/v2/sweep", tmp_path / "sweep")
    shutil.rmtree(sweep / "tasks", ignore_errors=True)
    shutil.copytree(dataset, sweep / "tasks")
    assert api.ask(sweep, FEE)["answer"][0] == "600円"
