import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen.problems.schema import PROBLEM_SCHEMA, SPLITS
from tests import tiny
from tests.workflows.helpers import anaume, read_json, times
from workflows import api
from workflows.data.dataset import Dataset
from workflows.problems import build
from workflows.problems import files as problem_files
from workflows.runtime.local import LocalExecutor


def sums(*numbers):
    return [
        {"question": f"What is {n} and 1?", "answer": f"It is <<{n}+1={n + 1}>>{n + 1}.\n#### {n + 1}"} for n in numbers
    ]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        path.write_text("\n".join(map(json.dumps, records)))
    return path


def column(folder, name):
    return {split: pq.read_table(folder / split)[name].to_pylist() for split in SPLITS if (folder / split).exists()}


def test_published_splits_are_kept_and_drops_are_counted(tmp_path):
    write(tmp_path / "in/train.jsonl", [*sums(1, 2, 2, 3), {"question": "Why?", "answer": "Who knows."}])
    write(tmp_path / "in/train_socratic.jsonl", sums(9))
    write(tmp_path / "in/dev.jsonl.txt", sums(8))
    write(tmp_path / "more/test.json", sums(3, 4))
    out = tmp_path / "out"
    anaume("problems", "gsm8k", tmp_path / "in", tmp_path / "more/test.json", "--out", out)

    assert column(out, "answer") == {"train": ["2", "3"], "test": ["4", "5"]}
    manifest = vars(Dataset(str(out), ["problems"]).manifest)
    assert manifest["problem"] == "gsm8k"
    assert manifest["counts"] == {"train": 2, "validation": 0, "test": 2}
    assert manifest["drops"] == {"duplicate": 2, "no_answer": 1}
    assert manifest["parts"] == ["train/part-00000.parquet", "test/part-00000.parquet"]
    assert "dev.jsonl.txt, train_socratic.jsonl" in manifest["warnings"][0]
    assert pq.read_schema(out / manifest["parts"][0]).equals(PROBLEM_SCHEMA)
    card = (out / "README.md").read_text("utf-8")
    assert "Cobbe" in card and "validation/" not in card and str(tmp_path) not in card

    before = times(out, "**/*")
    anaume("problems", "gsm8k", tmp_path / "more/test.json", tmp_path / "in", "--out", out)
    assert times(out, "**/*") == before


@pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")
def test_an_sft_adapter_is_scored_on_the_problems_that_it_learned(tmp_path):
    tiny.model(hidden_size=32).save_pretrained(tmp_path / "model")
    tiny.tokenizer().save_pretrained(tmp_path / "model")
    data = api.problems("gsm8k", write(tmp_path / "train.jsonl", sums(1)), out=tmp_path / "data", local=True)
    shared = {"model": tmp_path / "model", "data": data, "local": True}
    training = {"examples": 120, "batch_size": 1, "lr": 0.02, "lora_targets": ["all-linear", "head"]}
    adapter = api.train(**shared, **training, out=tmp_path / "adapter")
    for name, more, accuracy in (("base", {}, 0), ("adapter", {"adapter": adapter}, 1)):
        summary = api.evaluate(**shared, **more, split="train", out=tmp_path / f"of-{name}").summary.set_index("metric")
        assert summary.loc["accuracy", ["arm", "value"]].tolist() == [name, accuracy]
    [row] = pq.read_table(tmp_path / "of-adapter/predictions/reasoned").to_pylist()
    assert row["prediction"] == data.rows()["completion"][0]
    assert row["tokens"] == len(tiny.tokenizer().encode(row["prediction"], add_special_tokens=False)) + 1


def test_math_is_read_from_a_file_for_each_problem(tmp_path):
    for n, split in enumerate(["train", "train", "test"]):
        file = tmp_path / f"MATH/{split}/algebra/{n}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"problem": f"Halve {2 * n}.", "solution": rf"$\boxed{{{n}}}$"}, indent=4))
    anaume("problems", "math", tmp_path / "MATH", "--out", tmp_path / "out")
    assert column(tmp_path / "out", "answer") == {"train": ["0", "1"], "test": ["2"]}


def test_a_hub_id_gives_its_main_folder(tmp_path, hub_cache):
    write(tmp_path / "hub/main/train-00000-of-00001.parquet", sums(1))
    write(tmp_path / "hub/main/test-00000-of-00001.parquet", sums(2))
    write(tmp_path / "hub/socratic/train-00000-of-00001.parquet", sums(3))
    hub_cache("datasets--openai--gsm8k", tmp_path / "hub")
    anaume("problems", "gsm8k", "openai/gsm8k", "--out", tmp_path / "out")
    assert column(tmp_path / "out", "answer") == {"train": ["2"], "test": ["3"]}


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("dev.json", "validation"),
        ("strategyqa_train.json", "train"),
        ("raw/validation-00000-of-00001.parquet", "validation"),
        ("Test/0000.parquet", "test"),
        ("train/test.jsonl", "test"),
        ("contest.jsonl", None),
        ("train_and_test.jsonl", None),
    ],
)
def test_a_name_tells_the_split(tmp_path, name, split):
    write(tmp_path / name, sums(1))
    for path in (tmp_path, tmp_path / name):
        files, _ = problem_files.find([str(path)], "untold")
        assert [file.split for file in files] == [split or "untold"]


def test_the_validation_share_goes_by_the_question_not_its_place(tmp_path):
    moved = []
    for name, numbers in (("up", range(200)), ("down", range(199, -1, -1))):
        file = write(tmp_path / f"{name}.jsonl", sums(*numbers))
        anaume(
            "problems", "gsm8k", file, "--default-split", "train", "--validation-share", 0.25, "--out", tmp_path / name
        )
        answers = column(tmp_path / name, "answer")
        assert sorted(map(int, answers["train"] + answers["validation"])) == list(range(1, 201))
        moved.append(set(answers["validation"]))
    assert moved[0] == moved[1]
    assert 30 < len(moved[0]) < 70


def test_sudoku_has_the_counts_asked_for_and_resumes_to_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "_PART_ROWS", 200)
    words = ["problems", "sudoku", "--size", 4, "--empty", 1, "--count", 300, "--held-out", 30]  # many repeats
    anaume(*words, "--out", tmp_path / "whole")
    puzzles, grids = column(tmp_path / "whole", "prompt"), column(tmp_path / "whole", "completion")
    assert [len(set(each)) for each in puzzles.values()] == [len(each) for each in puzzles.values()] == [300, 30, 30]
    assert sum(len(set(each)) for each in grids.values()) == len({grid for each in grids.values() for grid in each})
    assert {puzzle.count(".") for puzzle in puzzles["train"]} == {1}
    assert len(read_json(tmp_path / "whole/manifest.json")["parts"]) == 4

    run_parts = LocalExecutor.map

    def interrupted(self, label, work, parts, say):
        work(parts[-1])
        raise KeyboardInterrupt

    monkeypatch.setattr(LocalExecutor, "map", interrupted)
    anaume(*words, "--out", tmp_path / "resumed", code=130)
    sizes = []

    def counted(self, label, work, parts, say):
        sizes.append(len(parts))
        run_parts(self, label, work, parts, say)

    monkeypatch.setattr(LocalExecutor, "map", counted)
    anaume(*words, "--out", tmp_path / "resumed")
    assert sizes[0] == 2
    assert column(tmp_path / "resumed", "prompt") == puzzles


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gsm8k", "give their path"),
        ("gsm8k ./absent", "there is no file or folder"),
        ("gsm8k notes", "has no file of problems"),
        ("gsm8k rows.jsonl", "--default-split"),
        ("gsm8k test.jsonl --size 6", "--size is for sudoku"),
        ("gsm8k test.jsonl --validation-share 0.1", "no file is of the train split"),
        ("gsm8k . --default-split train", "lies in the input"),
        ("math test.jsonl", "test.jsonl, line 1 is not a row of MATH"),
        ("gsm8k dev.jsonl", "no row has an answer"),
        ("gsm8k train.jsonl", "there is no row"),
        ("gsm8k train.parquet", "is not Parquet"),
        ("sudoku test.jsonl", "generated, not read"),
        ("sudoku --validation-share 0.1", "--held-out"),
        ("sudoku --size 5", "4, 6 or 9"),
        ("sudoku --size 4 --empty 16", "lower it"),
        ("sudoku --size 4 --empty 1 --count 1 --held-out 700", "lower --held-out"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing_finished(tmp_path, monkeypatch, refusal, words, message):
    write(tmp_path / "notes/train.txt", [])
    write(tmp_path / "rows.jsonl", sums(1))
    write(tmp_path / "test.jsonl", sums(1))
    write(tmp_path / "dev.jsonl", [{"question": "Why?", "answer": ""}])
    write(tmp_path / "train.jsonl", [])
    (tmp_path / "train.parquet").write_text("not found")
    monkeypatch.chdir(tmp_path)
    assert message in refusal("problems", *words.split(), "--out", "out")
    assert not (tmp_path / "out/manifest.json").exists()
