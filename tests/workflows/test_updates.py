"""A folder's problems in one message, its editions, and next month's folder."""

import csv
import json
import re
import shlex

import pyarrow.parquet as pq
import pytest

from datagen.corpus.document import Block
from datagen.corpus.readers.documents import confined
from datagen.tally import Tally
from tests import tiny
from tests.datagen.test_editions import rules
from tests.workflows.helpers import anaume, read_json, sweep_flags
from workflows import api, cli
from workflows.data.dataset import Dataset
from workflows.tasks import corpus as corpus_files

LOG = [
    ["受付日", "顧客名", "照会内容", "対応"],
    ["2026/10/01", "山田 花子", "離婚協議中のため、返済を猶予してほしいとの相談があった。", "申込書を郵送した。"],
    ["2026/10/02", "佐藤 一郎", "入院中のため、家族が払い戻したいとの相談があった。", "委任状の提出を案内した。"],
]


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def follow(message):
    """Run the command that a refusal printed."""
    program, *words = shlex.split(message.splitlines()[-1])
    assert (program, cli.main(words)) == ("anaume", 0)
    return words


def sources(dataset):
    return set(pq.read_table(dataset / "passages")["source"].to_pylist())


def holding(dataset, text):
    """The files that have it."""
    files = [path for path in dataset.rglob("*") if path.is_file()]
    return {
        path.name
        for path in files
        if text in (str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text("utf-8"))
    }


def test_one_message_has_every_problem_and_its_command_goes_through(tmp_path, refusal, capsys):
    lines = [json.dumps({"text": text}) for text in tiny.TEXTS[4:6]]
    files = {
        "it's $(a) [1].txt": tiny.TEXTS[0].encode("cp932"),
        "a.txt": tiny.TEXTS[1].encode("cp932"),
        "sub/a.txt": tiny.TEXTS[2],
        "-b.xlsx": b"broken",
        "c.json": "[[",
        "sub/c.json": json.dumps([tiny.TEXTS[3]]),
        "d.jsonl": "\n".join([lines[0], "{", lines[1], "{"]),
        "e.doc": b"",
        "f.png": b"",
        "規程.md": rules(500),
        "規程 (1).md": rules(800),
        "規程_旧.md": rules(300),
    }
    folder, out = write(tmp_path / "my files", files), tmp_path / "out"
    message = refusal("tasks", folder, "--out", out)
    named = [re.match(r"  (.*?\.\w+)", line)[1] for line in message.splitlines()[1:-2]]
    assert named == ["-b.xlsx", "a.txt", "c.json", "d.jsonl", "it's $(a) [1].txt", "規程 (1).md", "e.doc"]
    assert "規程 (1).md and 規程.md seem to be editions" in message
    assert follow(message)[:5] == ["tasks", str(folder), "--out", str(out), "--local"]
    assert sources(out) == {"it's $(a) [1].txt", "a.txt", "sub/a.txt", "sub/c.json", "d.jsonl"}
    said = capsys.readouterr().err
    assert re.search(r"d\.jsonl, line 2 is not JSON.*\(passed over 2 of 4 record", said)
    assert all(each in said for each in ("2 of 7 files gave no text: e.doc, f.png", "--exclude left out 5 file(s)"))


def test_the_remedy_keeps_a_config_files_values_and_serves_the_api(tmp_path, refusal):
    files = {"a.txt": tiny.TEXTS[0].encode("euc-jp"), "b.txt": tiny.TEXTS[1].encode("cp932"), "c.json": "[["}
    folder = write(tmp_path / "corpus", files | {"d.txt": tiny.TEXTS[2]})
    (tmp_path / "c.yaml").write_text("encoding: a.txt=euc-jp\nexclude: d.txt")
    follow(refusal("tasks", folder, "--config", tmp_path / "c.yaml", "--out", tmp_path / "one"))
    given = {"out": tmp_path / "two", "local": True, "encoding": "a.txt=euc-jp", "exclude": ["d.txt"]}
    with pytest.raises(api.UserError, match=r"encoding=\['a.txt=euc-jp', 'b.txt=cp932'\]") as error:
        api.tasks(folder, **given)
    api.tasks(folder, **given | error.value.options)
    assert sources(tmp_path / "one") == sources(tmp_path / "two") == {"a.txt", "b.txt"}


def test_a_sweeps_command_goes_through_in_the_same_folder(model_folder, tmp_path, refusal):
    folder = write(tmp_path / "corpus", {"a.txt": "\n".join(tiny.TEXTS[:20]).encode("cp932"), "b.json": "[["})
    words = ["sweep", *sweep_flags(folder, model_folder), "--m", 1, "--out", tmp_path / "out"]
    assert follow(refusal(*words))[-4:] == ["--encoding", "a.txt=cp932", "--exclude", "b.json"]
    assert sources(tmp_path / "out/tasks") == {"a.txt"}


def test_the_command_names_a_file_by_its_masked_name(tmp_path, refusal):
    files = {"山田花子様.txt": tiny.TEXTS[0].encode("cp932"), "山田花子様.json": "[[", "a.txt": tiny.TEXTS[1]}
    message = refusal("tasks", write(tmp_path / "corpus", files), "--mask-personal", "--out", tmp_path / "out")
    follow(message)
    assert "山田" not in message and not holding(tmp_path / "out", "山田") and len(sources(tmp_path / "out")) == 2


def test_each_file_gives_the_named_fields_that_it_has(tmp_path, refusal):
    files = {
        f"{name}.jsonl": json.dumps({name: text}) for name, text in zip(("text", "body"), tiny.TEXTS, strict=False)
    }
    words = ["tasks", write(tmp_path / "corpus", files | {"log.csv": LOG}), "--out", tmp_path / "out"]
    message = refusal(*words, "--text-field", "body", "--text-field", "照会ないよう")
    assert "has no field '照会ないよう'" in message and "goes through" not in message
    anaume(*words, "--text-field", "body", "--text-field", "照会内容")
    assert sources(tmp_path / "out") == {"text.jsonl", "body.jsonl", "log.csv"}


@pytest.mark.parametrize("shard_bytes", [1, 1 << 20])
def test_only_the_report_has_the_old_editions_fee(shard_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_files, "_SHARD_BYTES", shard_bytes)
    monkeypatch.setattr("workflows.tasks.search.KEYS_A_STEP", 2)
    old = rules("1,155", end="撤回された顧客の話がここにある。\nThis was withdrawn too, and is dropped.")
    write(tmp_path, {"2025/規程.txt": old, "2026/規程.txt": rules("1,650")})
    words = ["tasks", tmp_path / "2025", tmp_path / "2026", "--questions", 2, "--out", out := tmp_path / "out"]
    anaume(*words)
    manifest = read_json(out / "manifest.json")
    assert sources(out) == {"2026/規程.txt"} and "duplicate_passage" not in manifest["drops"]
    assert manifest["characters"]["read"] == manifest["characters"]["kept"] + sum(
        manifest["characters"]["dropped"].values()
    )
    assert holding(out, "1,155") == holding(out, "1,155円 → 1,650円") == {"report.html"}
    assert not holding(out, "撤回") and not holding(out, "withdrawn too")
    anaume(*words, "--no-samples")
    assert not holding(out, "1,155") and "is used in place of 2025/規程.txt" in (out / "report.html").read_text("utf-8")
    anaume(*words, "--editions", "all", "--overwrite")
    assert len(sources(out)) == 2


def test_next_month_shows_the_changed_fees_and_only_counts_what_was_withdrawn(tmp_path, capsys):
    fees = [["項目", "手数料"], ["残高証明書の発行", "880円"], ["取引明細の発行", "550円"]]
    files = {"規程_v1.txt": rules(500), "料金.csv": fees, "log.csv": LOG, "案内.txt": tiny.TEXTS[0]}
    folder = write(tmp_path / "corpus", files | {"P-0417.txt": tiny.TEXTS[1]})
    words = ["tasks", folder, "--text-field", "照会内容", "--text-field", "対応", "--out", out := tmp_path / "out"]
    anaume(*words)
    assert holding(out, "離婚協議")
    fees[1][1] = "990円"
    write(folder, {"規程_v2.txt": rules(800), "料金.csv": fees, "log.csv": LOG[::2]})
    capsys.readouterr()
    anaume(*words, "--previous", out, "--overwrite", "--exclude", "P-04*", "--exclude", folder / "案内.txt")
    assert {name: count for name, count in read_json(out / "manifest.json")["since_previous"].items() if count} == {
        "files_new": 1,
        "files_changed": 2,
        "files_gone": 2,
        "passages_changed": 2,
        "passages_gone": 3,
        "amounts_changed": 2,
        "records_withdrawn": 3,
    }
    said, page = capsys.readouterr().out, (out / "report.html").read_text("utf-8")
    assert all(each in text for each in ("500円 → 800円", "880円 → 990円", "案内.txt") for text in (said, page))
    assert holding(out, "880円") == {"report.html"} and "P-0417.txt" in said
    assert not any(holding(out, each) for each in ("離婚協議", "P-04", tiny.TEXTS[0][:20], tiny.TEXTS[1][:20]))


def test_a_scan_is_read_once_and_kept_masked_while_it_is_used(tmp_path, monkeypatch, refusal):
    read = []

    def ocr(parser, content, name):
        read.append(content)
        return [Block("paragraph", line) for line in content.decode().splitlines()], Tally(scanned=[name])

    monkeypatch.setattr(confined, "parse", ocr)
    files = {"規程_v1.pdf": rules("1,155"), "規程_v2.pdf": rules(800, end="担当の携帯電話は090-1234-5678である。")}
    folder, one, two = write(tmp_path / "corpus", files), tmp_path / "one", tmp_path / "two"
    anaume("tasks", folder, "--mask-personal", "--out", one)
    assert len(list(one.glob("scans/*"))) == 1 and not holding(one, "1234-5678")
    assert holding(one, "1,155") == {"report.html"}
    assert not (dataset := Dataset(str(one)))._edited(dataset.fingerprint)
    assert re.search(r"read by OCR</h2>\s*<p[^>]*>規程_v2.pdf<", (one / "report.html").read_text("utf-8"))
    (folder / "規程_v1.pdf").unlink()
    anaume("tasks", folder, "--mask-personal", "--out", two, "--previous", one)
    assert len(read) == 2 and pq.read_table(one / "passages") == pq.read_table(two / "passages")
    assert read_json(two / "manifest.json")["scanned_files"] == ["規程_v2.pdf"]
    anaume("tasks", folder, "--no-mask-personal", "--out", two, "--previous", one, "--overwrite")
    assert len(read) == 3 and len(list(two.glob("scans/*"))) == 1
    assert "--previous: anaume did not write" in refusal("tasks", folder, "--out", tmp_path / "x", "--previous", folder)
