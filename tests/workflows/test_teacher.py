import json
import re
import subprocess
import sys
import threading
from collections import Counter

import pyarrow.parquet as pq
import pytest

from datagen import endpoint
from tests.endpoints import MODEL, Raw, completion, facts, serving
from tests.workflows.helpers import anaume, dry_run, read_json, rows
from workflows.store.location import Location
from workflows.tasks import stages


def text(number):
    return f"第{number}倉庫の鍵は守衛室で借りる。返却は翌日までとする。"


def number_of(passage):
    return int(re.search(r"\d+", passage)[0])


def teach(passage):
    name = f"第{number_of(passage)}倉庫"
    return facts(
        ("守衛室", [f"{name}を開けたい。どこに行く？", f"{name}のキーの貸出場所は？"]), ("受付", [f"{name}はどこ？"])
    )


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "_RETRIES", 1)
    with serving(teach) as running:
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def words(server, tmp_path, out):
    """The command for a corpus of these numbers' texts."""

    def of(numbers, *more, texts=(), out=out):
        lines = (json.dumps({"text": each}) for each in (*map(text, numbers), *texts))
        (tmp_path / "corpus.jsonl").write_text("\n".join(lines))
        server.asked.clear()
        return [
            "tasks",
            tmp_path / "corpus.jsonl",
            "--out",
            out,
            "--teacher",
            server.url,
            "--teacher-model",
            MODEL,
            *more,
        ]

    return of


def stored(out):
    texts = (each for file in out.glob(".teacher/*.parquet") for each in pq.read_table(file)["text"].to_pylist())
    return sorted(number_of(each) for each in texts if "倉庫" in each)


def asked(server):
    return sorted(map(number_of, server.asked))


def test_teacher_rows_take_turns_with_those_by_rule(server, words, out, monkeypatch, capsys):
    monkeypatch.setenv(endpoint.KEY, server_key := "sk-very-secret")
    server.key = server_key
    personal = "第9倉庫の鍵は守衛室で借りる。電話は03-1234-5678とする。"
    anaume(*words([1, 2, 2, 3], "--questions", 2, "--mask-personal", texts=[personal]))
    assert asked(server) == [1, 2, 3, 9] and "1234" not in str(server.asked)
    own = sorted((row["draw"], row["origin"]) for row in rows(out) if row["origin"] and row["text"] == text(1))
    assert own[:5] == list(enumerate(["teacher", "rule", "teacher", "rule", "rule"]))
    assert Counter(row["completion"] for row in rows(out) if row["origin"] == "teacher") == {"守衛室": 8}
    manifest = read_json(out / "manifest.json")
    assert (manifest["counts"]["teacher_question"], manifest["drops"]["teacher_answer_not_in_passage"]) == (8, 4)
    assert manifest["settings"]["teacher_model"] == MODEL and "The model mock wrote" in (out / "README.md").read_text()
    printed = "".join(capsys.readouterr())
    assert "passage 4/4" in printed and server_key not in printed
    assert not any(server_key.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_only_what_is_new_is_asked_and_a_withdrawn_record_leaves_no_reply(server, words, out):
    anaume(*words([1, 2, 3]))
    assert {row["origin"] for row in rows(out)} == {None, "teacher"}
    anaume(*words([4, 3, 1], "--overwrite"))
    assert (asked(server), stored(out)) == ([4], [1, 3, 4])
    anaume(*words([1, 3], "--overwrite", "--teacher-model", "other"))
    assert (asked(server), stored(out)) == ([1, 3], [1, 1, 3, 3])
    anaume(*words([3])[:4], "--overwrite")  # with no teacher
    assert stored(out) == [3, 3]


def test_replies_are_stored_at_a_uri(server, words, bucket):
    for numbers in ([1, 2], [2, 3]):
        anaume(*words(numbers, "--overwrite", out=f"{bucket}/taught"))
    assert asked(server) == [3]
    folder = Location.of(f"{bucket}/taught/.teacher")
    assert sum((folder / name).rows() for name in folder.files()) == 2


def test_after_a_kill_no_stored_reply_is_asked_for_again(server, words, out):
    half_way, killed = threading.Barrier(5), threading.Event()

    def stall(passage):
        if server.asked.index(passage) >= 20:
            half_way.wait()
            killed.wait()
        return teach(passage)

    server.teach = stall
    command = [sys.executable, "-m", "workflows", *map(str, words(range(40), "--teacher-concurrency", 4, "--local"))]
    with subprocess.Popen(command) as process:
        try:
            half_way.wait(120)
        finally:
            process.kill()
    killed.set()
    answered, server.teach = sorted(map(number_of, server.asked[:20])), teach
    assert (stored(out), server.most_at_once) == (answered, 4)
    anaume(*words(range(41), "--overwrite"))
    assert sorted(answered + asked(server)) == stored(out) == list(range(41))
    assert len(list(out.glob(".teacher/*"))) == 1


def test_an_outage_stops_the_run_and_loses_nothing(server, words, out, refusal, monkeypatch):
    monkeypatch.setattr(stages, "CHARS_A_PART", 1000)  # several parts
    anaume(*words([0]))

    def fail_later(passage):
        if len(server.asked) == 30:
            server.instead = Raw(503)
        return teach(passage)

    server.teach = fail_later
    assert "HTTP 503" in refusal(*words(range(40), "--overwrite", "--teacher-concurrency", 1))
    server.instead, server.teach = None, teach
    anaume(*words(range(40), "--overwrite"))
    assert (len(server.asked), stored(out)) == (9, list(range(40)))
    assert read_json(out / "manifest.json")["counts"]["teacher_question"] == 80


def test_bad_replies_are_counted_and_give_no_rows(server, words, out):
    bad = [completion(teach(text(0)), "length"), "", "{", Raw(400), Raw(500), f"<think>ふむ</think>{teach(text(5))}"]
    server.teach = lambda passage: bad[at] if (at := number_of(passage)) < len(bad) else teach(passage)
    anaume(*words(range(8)))
    assert {number_of(row["text"]) for row in rows(out) if row["origin"]} == {5, 6, 7}
    drops = read_json(out / "manifest.json")["drops"]
    reasons = "reply_cut reply_empty reply_malformed request_failed reasoning_removed gave_no_question"
    assert [drops[f"teacher_{each}"] for each in reasons.split()] == [1, 1, 1, 2, 1, 5]
    server.teach = teach
    anaume(*words(range(8), "--overwrite", "--teacher-max-tokens", 8000))
    assert asked(server) == [0, 3, 4]


def test_a_useless_teacher_is_stopped_at_once(server, words, capsys):
    server.teach = lambda passage: facts(("守衛室", [f"Where is the key of {passage[:4]}?"]))
    anaume(*words(range(10, 100)), code=2)
    printed = capsys.readouterr().err
    assert len(server.asked) == 16 and "Where is the key" in printed
    assert "16 teacher_question_not_japanese" in printed.splitlines()[-1]
    server.teach = teach
    anaume(*words(range(10, 100)))
    assert len(server.asked) == 90


def test_an_update_is_judged_by_its_new_replies(server, words, refusal):
    server.teach = lambda passage: Raw(400) if number_of(passage) >= 20 else teach(passage)
    anaume(*words(range(36)))
    server.teach = lambda passage: Raw(400) if number_of(passage) < 36 else facts()
    anaume(*words(range(37), "--overwrite"))
    assert asked(server) == list(range(20, 37))
    assert "16 teacher_reply_has_no_question" in refusal(*words([*range(20), *range(50, 70)], "--overwrite"))
    assert len(server.asked) == 16


def test_a_server_that_refuses_the_length_is_not_blamed_for_its_japanese(server, words, refusal):
    server.teach = lambda _: Raw(400, json.dumps({"error": {"message": "the maximum context length is 4096"}}))
    assert "lower --teacher-max-tokens" in refusal(*words([1, 2]))


def test_a_new_folder_takes_the_replies_of_the_previous_one(server, words, out, tmp_path, capsys):
    anaume(*words([1, 2, 3]))
    preview = words([1, 3, 4], "--previous", out, "--preview")
    anaume(*preview[:2], *preview[4:])  # with no --out
    assert asked(server) == [4] and "about 1 requests" in capsys.readouterr().out
    anaume(*words([1, 3, 4], "--previous", out, out=(later := tmp_path / "later")))
    assert (asked(server), stored(later), stored(out)) == ([4], [1, 3, 4], [1, 2, 3])
    assert not any(each.stat().st_mode & 0o077 for each in later.rglob("*"))


def test_a_mistake_is_refused_before_any_work(server, words, out, refusal):
    assert "has no model" in refusal(*words([1], "--teacher-model", "mok"))
    assert "needs --teacher-model" in refusal(*words([1])[:6])
    assert "needs --teacher" in refusal(*words([1])[:4], "--teacher-model", MODEL)
    assert not out.exists() and not server.asked


def test_a_sweep_checks_its_teacher_before_it_begins(server, words, out, model_folder, refusal):
    wrong = words([1], "--teacher-model", "mok")[1:]
    assert "has no model" in refusal("sweep", "--corpus", *wrong, "--model", model_folder, "--m", 1)
    assert not out.exists()


def test_a_preview_shows_pairs_and_an_estimate(server, words, out, capsys):
    anaume(*words(range(200), "--preview"))
    printed = capsys.readouterr().out
    assert "倉庫のキーの貸出場所は？ → 守衛室" in printed
    assert "200 requests, with 100,000 tokens in and 20,000 out, and add about 400 question rows" in printed
    assert len(server.asked) == 8 and not out.exists()


def test_a_sweep_trains_on_a_teacher_alone(server, words, model_folder, capsys):
    options, trials = dry_run(capsys, "sweep", "--corpus", *words(range(20))[1:], "--model", model_folder, "--m", 1)
    assert options["question_share"] == 0.8 and list(trials) and not server.requests
