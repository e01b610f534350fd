import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen.tasks.schema import TASK_SCHEMA
from tests import tiny
from tests.datagen.test_tasks import check_blank_row
from tests.workflows.helpers import anaume, read_json, rows, times
from workflows import cli, corpus_files, task_stages, tasks
from workflows.storage import Location

STATUTES = Path(__file__).parents[3] / "shared/data/corpora/finance_statutes"


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    """Three formats in three shards, with 20 passages that stand in two files each."""
    monkeypatch.setattr(corpus_files, "_SHARD_BYTES", 1)
    folder = tmp_path / "文書 [1]"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text("\n".join(tiny.TEXTS[:40]), "utf-8")
    shutil.copy(tiny.SAMPLE / "medicine.jsonl", folder / "b.JSONL")
    pq.write_table(pa.Table.from_pylist(tiny.RECORDS[30:100]), folder / "sub/c.parquet")
    (folder / "scan.pdf").write_bytes(b"%PDF")
    (folder / ".hidden.txt").write_bytes(b"\xff")
    return folder


def test_a_mixed_folder_gives_each_passage_once_with_the_documented_columns(mixed, tmp_path):
    out = tmp_path / "out"
    anaume("tasks", mixed, "--out", out, "--draws", 2)
    made, manifest = rows(out), read_json(out / "manifest.json")
    assert sorted(row["text"] for row in made if row["task"] == "continuation") == sorted(tiny.TEXTS)
    assert len({row["id"] for row in made}) == len(made)
    assert len({(row["passage_id"], row["split"]) for row in made}) == len(tiny.TEXTS)
    assert {row["source"] for row in made} == {"a.txt", "b.JSONL", "sub/c.parquet"}
    assert pq.read_table(out / "train").schema == TASK_SCHEMA
    assert (manifest["drops"]["duplicate_passage"], manifest["skipped_files"]) == (20, ["scan.pdf"])
    assert manifest["counts"]["train_blank"] == sum(r["task"] == "blank" and r["split"] == "train" for r in made)
    assert sorted(path.name for path in out.iterdir()) == ["manifest.json", "run.json", "train", "validation"]


def test_rows_do_not_depend_on_workers_or_on_how_the_input_is_named(mixed, tmp_path):
    moved = shutil.copytree(mixed, tmp_path / "elsewhere")
    anaume("tasks", mixed.as_uri(), "--out", (tmp_path / "one").as_uri(), "--workers", 1)
    anaume(
        "tasks", f"{moved}/**/*.parquet", f"{moved}/*.JSONL", moved / "a.txt", "--out", tmp_path / "two", "--workers", 2
    )
    assert rows(tmp_path / "one") == rows(tmp_path / "two")


def test_small_parts_and_many_key_ranges_give_the_same_rows(mixed, tmp_path, monkeypatch):
    anaume("tasks", mixed, "--out", tmp_path / "whole")
    monkeypatch.setattr(task_stages, "ROWS_A_PART", 16)
    monkeypatch.setattr(task_stages, "KEYS_A_RANGE", 30)
    config = cli.parse(["tasks", str(mixed), "--out", str(tmp_path / "cut")])[1]
    stages = task_stages.Stages(config, Location.of(config.out), Location.of(str(tmp_path / "work")))
    for shard in stages.unread(corpus_files.find_corpus(config.paths).shards()):
        stages.read(shard)
    assert len(stages.unsearched()) == 7
    for key_range in stages.unsearched():
        stages.find_duplicates(key_range)
    for part in stages.unmade():
        stages.make_tasks(part)
    assert rows(tmp_path / "cut") == rows(tmp_path / "whole")


def test_an_interrupted_run_resumes_without_redoing_finished_parts(mixed, tmp_path, monkeypatch, refusal):
    anaume("tasks", mixed, "--out", tmp_path / "undisturbed")
    out, run_parts = tmp_path / "out", tasks.run_parts

    def stop_after_one_part(label, work, parts, *more):
        run_parts(label, work, parts[:1] if label.startswith("making") else parts, *more)
        if label.startswith("making"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "run_parts", stop_after_one_part)
        anaume("tasks", mixed, "--out", out, code=130)
    assert "unfinished" in refusal("show", out)
    finished = times(out, "train/*.parquet")
    assert len(finished) == 1

    anaume("tasks", mixed, "--out", out)
    assert finished.items() < times(out, "train/*.parquet").items()
    assert rows(out) == rows(tmp_path / "undisturbed")
    assert read_json(out / "manifest.json") == read_json(tmp_path / "undisturbed/manifest.json")


def test_a_change_is_refused_and_overwrite_spares_the_users_files(mixed, refusal):
    out = mixed / "out"  # inside the corpus, where it must not be read as corpus
    anaume("tasks", mixed, "--out", out)
    before = times(out, "**/*")
    anaume("tasks", mixed, "--out", out)
    assert times(out, "**/*") == before

    (out / "train/_notes.txt").write_text("mine")
    (mixed / "sub/c.parquet").unlink()
    message = refusal("tasks", mixed, "--out", out, "--seed", 1)
    assert "--seed was 0, now 1; file sub/c.parquet differs" in message
    anaume("tasks", mixed, "--out", out, "--seed", 1, "--overwrite")
    assert {row["source"] for row in rows(out)} == {"a.txt", "b.JSONL"}
    assert (out / "train/_notes.txt").read_text() == "mine"


def test_a_glob_passes_over_earlier_outputs(mixed, dataset):
    shutil.copytree(dataset, mixed / "old")
    assert [file.source for file in corpus_files.find_corpus([f"{mixed}/**/*.parquet"]).files] == ["sub/c.parquet"]


def test_parts_written_where_the_driver_cannot_see_them_are_missed(mixed, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(tasks, "run_parts", lambda label, work, parts, *more: [work(each) for each in parts[1:]])
    assert "storage that every node shares" in refusal("tasks", mixed, "--out", tmp_path / "out")
    assert not (tmp_path / "out/manifest.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_in_another_encoding_is_named(mixed, tmp_path, refusal):
    (mixed / os.fsdecode("約款.txt".encode("cp932"))).touch()
    assert "\\x8a\\xbc.txt is not UTF-8" in refusal("tasks", mixed, "--out", tmp_path / "out")


def test_a_folder_of_the_users_is_never_overwritten(corpus, tmp_path, refusal):
    (tmp_path / "run.json").write_text("{}")
    assert "files of your own" in refusal("tasks", corpus, "--out", tmp_path, "--overwrite")
    assert (tmp_path / "run.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("name", "content", "more", "message"),
    [
        ("a.pdf", b"", [], "the corpus is empty"),
        ("a.txt", b"\n \n", [], "the corpus is empty"),
        ("a.txt", "見出しだけの行がここに並ぶ".encode(), [], "no usable passage (dropped: 1 sentence_fragment)"),
        ("a.txt", b"Only English stands here.", [], "no usable passage"),
        ("a.jsonl", b'{"title": "a", "body": "b"}', [], "--text-field from: title, body"),
        ("a.txt", tiny.TEXTS[0].encode(), ["--workers", 10_000], "more than this cluster can ever give"),
    ],
)
def test_bad_input_leaves_no_folder_that_looks_finished(name, content, more, message, tmp_path, refusal):
    (tmp_path / name).write_bytes(content)
    assert message in refusal("tasks", tmp_path / name, "--out", tmp_path / "out", *more)
    assert not (tmp_path / "out/manifest.json").exists()


@pytest.mark.parametrize("name", ["absent", "*.txt"])
def test_a_missing_path_is_named(name, tmp_path, refusal):
    assert str(tmp_path / name) in refusal("tasks", tmp_path / name, "--out", tmp_path / "out")


def test_the_mend_for_undecodable_bytes_works_without_overwrite(tmp_path, refusal):
    (tmp_path / "古い.txt").write_bytes(tiny.TEXTS[0].encode("cp932"))
    words = ["tasks", tmp_path / "古い.txt", "--out", tmp_path / "out"]
    assert "古い.txt is not utf-8 text; name its encoding with --encoding" in refusal(*words)
    anaume(*words, "--encoding", "cp932")
    assert {row["text"] for row in rows(tmp_path / "out")} == {tiny.TEXTS[0]}


def test_a_sentence_a_line_warns_of_few_continuations_and_paragraphs_mend_it(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("\n".join(text.replace("。", "。\n") for text in tiny.TEXTS), "utf-8")
    anaume("tasks", tmp_path / "a.txt", "--out", tmp_path / "lines")
    assert "warning: only 0 of" in capsys.readouterr().err
    anaume("tasks", tmp_path / "a.txt", "--out", tmp_path / "paragraphs", "--unit", "paragraph")
    assert "warning" not in capsys.readouterr().err


def test_show_prints_prompts_and_answers(dataset, capsys):
    anaume("show", dataset, "--limit", 3, "--task", "blank", "--split", "validation")
    printed = capsys.readouterr().out
    shown = [row for row in rows(dataset) if f"{row['prompt']}\n→ {row['completion']}" in printed]
    assert [(row["task"], row["split"]) for row in shown] == [("blank", "validation")] * 3


@pytest.mark.skipif(not STATUTES.is_dir(), reason="the finance statutes are not beside this checkout")
def test_real_statutes_give_the_same_valid_rows_with_one_and_two_workers(tmp_path):
    for workers in "12":
        anaume("tasks", STATUTES, "--out", tmp_path / workers, "--workers", workers)
    made = rows(tmp_path / "1")
    assert made == rows(tmp_path / "2")
    assert len(made) > 10_000
    for row in made:
        if row["task"] == "blank":
            check_blank_row(row)
