"""A folder of workbooks, through the command."""

import pyarrow.parquet as pq
import pytest

from tests.datagen.test_sheets import FAQ, LOG, ROOMS, STATED
from tests.questions import as_csv, as_xlsx
from tests.workflows.helpers import anaume, read_json
from workflows.store.location import Location

PAIRS = [f"{question}\n{answer}" for _, question, answer in FAQ[1:]]


@pytest.fixture
def folder(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "faq.xlsx").write_bytes(as_xlsx(FAQ))
    (corpus / "rooms.csv").write_bytes(as_csv(ROOMS))
    (corpus / "log.xlsx").write_bytes(as_xlsx(LOG))
    return corpus


def texts(out):
    return sorted(pq.read_table(out / "passages")["text"].to_pylist())


@pytest.mark.parametrize("flags", [[], ["--text-field", "質問", "--text-field", "回答"], ["--near-duplicates", "0.5"]])
def test_tables_and_pairs_are_read_and_the_log_is_named(folder, tmp_path, flags):
    anaume("tasks", folder, *flags, "--out", out := tmp_path / "out")
    assert texts(out) == sorted([*PAIRS, *STATED])
    assert "log.xlsx, sheet Sheet was left out" in read_json(out / "manifest.json")["warnings"][0]
    assert "山田" not in (out / "report.html").read_text()


@pytest.mark.parametrize("flags", [[], ["--preview"]])
def test_a_field_that_no_file_has_is_refused(folder, tmp_path, refusal, flags):
    line = refusal("tasks", folder, "--text-field", "質門", *flags, "--out", tmp_path / "out")
    assert "has no field '質門'; choose with --text-field from: No, 質問, 回答" in line


def test_the_corrected_command_needs_no_other_change(folder, tmp_path, refusal):
    refusal("tasks", folder, "--text-field", "相談", "--out", out := tmp_path / "out")
    anaume("tasks", folder, "--text-field", "相談内容", "--min-chars", 5, "--out", out)
    assert texts(out) == sorted([*PAIRS, *STATED, "騒音に困っている。", "鍵をなくした。"])


def test_a_corpus_of_individuals_alone_is_refused_with_the_remedy(folder, tmp_path, refusal):
    assert "--text-field, from: 受付日, 氏名" in refusal("tasks", folder / "log.xlsx", "--out", tmp_path / "out")


def test_no_unmasked_pair_is_stored_on_the_way(tmp_path, monkeypatch):
    rows = [*FAQ, ["3", "鍵は誰に返しますか？", "月見里ねねに返します。"]]
    (file := tmp_path / "faq.csv").write_bytes(as_csv(rows))
    (names := tmp_path / "names.txt").write_text("月見里ねね", "utf-8")
    monkeypatch.setattr(Location, "delete", lambda _: None)  # so that the work folder stays
    anaume(
        "tasks", file, "--mask-personal", "--personal-list", names, "--questions", 1, "--out", out := tmp_path / "out"
    )
    *_, [[_, answer]] = pq.read_table(out / "_work/passages")["pairs"].to_pylist()
    assert answer in ("〔氏名〕に返します。", "〔伏字〕に返します。")
