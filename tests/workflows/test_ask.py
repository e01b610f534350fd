"""`ask` on stored folders: its output, and an index that follows the dataset."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from datagen.answering.answer import Answer
from datagen.answering.retrieval import Retriever
from datagen.answering.sheet import Query, is_right, read_queries
from datagen.benchmarks.items import File
from datagen.errors import UserError
from tests.workflows.helpers import anaume
from tests.workflows.test_answers_verdict import knows, questions, replied, sweep
from tests.workflows.test_quiz_report import store
from workflows import api, cli
from workflows.analysis.models import Analysis
from workflows.data.dataset import Dataset
from workflows.store import folders
from workflows.store.location import Location

STORED = Path(__file__).parents[1] / "stored"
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
    folder = shutil.copytree(STORED / name, tmp_path / "tasks")
    text = pq.read_table(folder / "train")["text"][0].as_py()
    assert api.ask(folder, text.partition("。")[0] + "か？")["passage"][0] == text


def test_a_sweep_whose_base_is_gone_answers_by_rule(dataset, tmp_path, capsys):
    folder = shutil.copytree(STORED / "v2/sweep", tmp_path / "sweep", ignore=shutil.ignore_patterns("tasks"))
    shutil.copytree(dataset, folder / "tasks")
    assert api.ask(folder, FEE)["answer"][0] == "600円"
    warning = capsys.readouterr().err
    assert "warning: answering with no model" in warning and "/example/model" in warning and "reading" not in warning


def test_a_sweeps_model_is_loaded_as_it_was_scored(dataset, tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "v2/sweep", tmp_path / "sweep", ignore=shutil.ignore_patterns("tasks"))
    shutil.copytree(dataset, folder / "tasks")
    run, loaded = json.loads((folder / "run.json").read_bytes()), []
    (folder / "run.json").write_text(json.dumps(run | {"config": run["config"] | {"quantize": "4bit"}}))
    monkeypatch.setattr("workflows.ask._reader", lambda config: loaded.append(config.quantize))
    api.ask(folder, FEE)
    api.ask(folder, FEE, model="another")
    assert loaded == ["4bit", "none"]


def test_an_unfinished_sweep_finds_a_dataset_that_moved_with_it(tmp_path, capsys):
    folder = shutil.copytree(STORED / "v2/unfinished-sweep", tmp_path / "unfinished-sweep")
    with pytest.raises(UserError, match="not there now"):
        api.ask(folder, FEE)
    text = pq.read_table(shutil.copytree(STORED / "v2/tasks", tmp_path / "tasks") / "train")["text"][0].as_py()
    assert api.ask(folder, text.partition("。")[0] + "か？")["passage"][0] == text
    assert "not a finished sweep" in capsys.readouterr().err


def test_questions_may_follow_a_flag():
    assert cli.parse(["ask", "data", "いつ？", "--device", "cpu", FEE])[1].questions == ("いつ？", FEE)


def test_an_empty_question_is_not_said_to_be_missing_from_the_documents(dataset, refusal):
    assert "question 2 is empty" in refusal("ask", dataset, FEE, "\u3000")


def test_the_index_is_its_owners_alone(dataset):
    api.ask(dataset, FEE)
    made = [dataset / ".index", *dataset.glob(".index/**/*")]
    assert {each.stat().st_mode & 0o777 for each in made} == {0o600, 0o700}


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("q.txt", "質問\t正解\r\n期限は？\t7日\r\n", ("7日",)),  # as Excel saves text
        ("q.csv", "質問,A,B,正解\n期限は？,7日,9日,A\n", None),
        ("q.csv", "期限は？,,\n,,\n", None),
    ],
)
def test_only_questions_and_answers_are_taken_from_a_table(name, text, answers):
    assert read_queries(File(name, text.encode())) == [Query("期限は？", answers)]


def test_a_sheet_of_notes_holds_no_questions():
    book = openpyxl.Workbook()
    book.active.append(["次のシートに記入してください"])
    sheet = book.create_sheet()
    for row in (["質問", "正解"], ["期限は？", "7日"]):
        sheet.append(row)
    book.save(saved := io.BytesIO())
    assert read_queries(File("q.xlsx", saved.getvalue())) == [Query("期限は？", ("7日",))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("質問,回答,回答\n期限は？,7日,9日\n", "two columns named '回答'"), ("期限は？,7日\n", "needs a column named")],
)
def test_a_table_whose_columns_are_in_doubt_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        read_queries(File("q.csv", text.encode()))


def test_declining_is_right_where_the_answer_is_that_the_documents_do_not_say():
    assert [is_right(Answer("期限は？"), each) for each in ([], ["記載なし"], ["7日"])] == [True, True, False]
    assert is_right(Answer("対象は？", "所在不明株主"), ["所在不明株主"])
    assert not is_right(Answer("期限は？", "7日"), ["記載なし"])


@pytest.fixture
def scored(tmp_path):
    """A sweep's manifest. The rules decline every question, and a model answers each."""
    facts = sweep(tmp_path, [knows(2)])
    shutil.rmtree(tmp_path / "predictions/free")  # whose rows do not name their trial
    for trial, model in {"base": knows(0), "m-0": knows(2)}.items():
        store(tmp_path, "free", trial, list(replied(questions(trial=trial), model)))
        rows = replied(questions(trial=trial, rule_reply=None, rule_correct=False), lambda _, row: row["answers"][0])
        counts = store(tmp_path, "free-ask", trial, list(rows))
    return replace(facts, kind="sweep", counts=facts.counts | counts)


def test_nothing_is_advised_where_the_base_failed_and_no_adapter_is_recommended(scored, tmp_path):
    failed = replace(scored, trials=[replace(scored.trials[0], error="out of memory"), scored.trials[1]])
    advised = [Analysis.read(Location.of(str(tmp_path)), each).advice for each in (scored, failed)]
    assert (advised[0].use, advised[1]) == ("base+retrieval", None)


def test_show_has_each_way_of_answering(scored, tmp_path, capsys):
    folders.write(Location.of(str(tmp_path / "manifest.json")), scored)
    anaume("show", tmp_path, "--limit", 1)
    *_, truth, base, _, with_base, both, by_rule = capsys.readouterr().out.splitlines()
    assert [base, with_base, both, by_rule] == [
        "  base: ✗ 知らぬ存ぜぬ",
        f"  base+retrieval: ✓ {truth[2:]}",
        f"  m-0+retrieval: ✓ {truth[2:]}",
        "  retrieval: ✗ (declined)",
    ]
