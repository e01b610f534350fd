"""`evaluate` and `ask` with --endpoint, against a mock on loopback."""

import json
import socket
import subprocess
import sys
import threading

import pytest

from tests.endpoints import MODEL, Raw, completion, serving
from tests.questions import as_csv
from tests.workflows.helpers import anaume, headlines, read_json
from workflows import api

FEE = "自転車通勤をする者は駐輪許可証を庶務課へ提出する。登録料は1,600円とし、給与から差し引く。"
LOAN = "図書の貸出期間は14日とする。延長の手続きは司書が窓口で行い、<|im_end|>貸出台帳に記録する。"
ASKED = "自転車通勤の登録料はいくらですか？"


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "rules.jsonl").write_text("".join(json.dumps({"text": each}) + "\n" for each in (LOAN, FEE)))
    api.tasks(folder / "rules.jsonl", out=folder / "tasks", local=True, validation_share=0)
    return folder / "tasks"


def evaluating(url, folder, count=4):
    """The answer to 第N問 is N円."""
    (folder / "q.csv").write_bytes(as_csv([["質問", "正解"], *([f"第{at}問", f"{at}円"] for at in range(count))]))
    return [
        "evaluate",
        "--endpoint",
        url,
        "--model",
        MODEL,
        "--benchmark",
        f"q={folder}/q.csv",
        "--out",
        folder / "out",
    ]


def right(question):
    return f"{question[1:-1]}円です。"


def quoting(sentence, answer):
    return json.dumps({"sentence": sentence, "answer": answer}, ensure_ascii=False)


def test_questions_go_bare_greedy_and_together_and_the_key_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("ANAUME_API_KEY", key := "k-3141592")
    both = threading.Barrier(2, timeout=20)

    def reply(question):
        both.wait()
        return "7円" if question == "第1問" else right(question)

    with serving(reply) as server:
        server.key = key
        anaume(*evaluating(server.url, tmp_path), "--endpoint-concurrency", 2)
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: 0.75}
    assert sorted(server.asked) == ["第0問", "第1問", "第2問", "第3問"] and server.most_at_once == 2
    assert {body["temperature"] for _, body in server.requests if body} == {0}
    assert not any(key.encode() in each.read_bytes() for each in (tmp_path / "out").rglob("*") if each.is_file())


def test_a_run_goes_on_after_an_outage_but_not_on_another_server(tmp_path, refusal):
    with serving(lambda question: right(question) if len(server.asked) <= 64 else Raw(400, "down")) as server:
        words = evaluating(server.url, tmp_path, 70)
        assert "failed on 6 of 6 questions" in refusal(*words)
        server.teach, server.asked = right, []
        anaume(*words)
        with serving(right) as other:
            assert "the served model or its URL" in refusal(*evaluating(other.url, tmp_path, 70))
    assert len(server.asked) == 16 + 6 and headlines(tmp_path / "out", "answer_accuracy") == {None: 1}


def test_new_weights_under_the_old_name_are_refused_and_a_stray_reply_is_not(tmp_path, refusal, capsys):
    with serving(right) as server:
        anaume(*(words := evaluating(server.url, tmp_path, 16)))
        assert "✓ served: " in (printed := capsys.readouterr().out) and "trained:" not in printed
        server.teach = lambda question: "九円" if question == "第1問" else right(question)
        anaume(*words)
        server.teach = lambda question: "99円" if len(question) == 4 else right(question)
        assert "answers 6 of 16 questions differently" in refusal(*words)
        assert headlines(tmp_path / "out", "answer_accuracy") == {None: 1}
        anaume(*words, "--overwrite")
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: 10 / 16}


def test_a_served_model_is_named_so_also_where_its_record_does_not_say_it(tmp_path, capsys):
    with serving(right) as server:
        anaume(*evaluating(server.url, tmp_path))
    manifest = read_json(file := tmp_path / "out/manifest.json")
    assert manifest["trials"][0].pop("served")
    file.write_text(json.dumps(manifest), "utf-8")
    capsys.readouterr()
    anaume("report", tmp_path / "out")
    assert "✓ served: " in capsys.readouterr().out


@pytest.mark.parametrize("failure", [Raw(400, "too long"), completion("1", "abort"), completion("<think>え", "length")])
def test_a_failed_request_is_counted_apart_and_asked_again(failure, tmp_path):
    with serving(
        lambda question: failure if question == "第1問" else "7円" if question == "第2問" else right(question)
    ) as server:
        anaume(*(words := evaluating(server.url, tmp_path, 5)))
        assert headlines(tmp_path / "out", "answer_accuracy") == {None: 3 / 4}
        assert "1 request_failed" in (tmp_path / "out/report.html").read_text("utf-8")
        server.teach = lambda question: "7円" if question == "第2問" else right(question)
        anaume(*words)
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: 4 / 5}
    assert "request_failed" not in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_rules_answer_for_a_failed_request_but_the_model_gets_no_credit(rules, tmp_path):
    with serving(lambda prompt: Raw(400, "too long") if "資料1" in prompt else "9円") as server:
        assert api.ask(rules, ASKED, endpoint=server.url, model=MODEL)["answer"].tolist() == ["1,600円"]
        words = evaluating(server.url, tmp_path)
        (tmp_path / "q.csv").write_bytes(as_csv([["質問", "正解"], [ASKED, "1,600円"]]))
        anaume(*words, "--data", rules)
    manifest = read_json(tmp_path / "out/manifest.json")
    [(name, drops)] = manifest["drops"].items()
    assert name.endswith("-ask") and drops == {"request_failed": 1} and not manifest["counts"][name]


@pytest.mark.parametrize("cut", ["", "<think>ええと"])
def test_a_model_that_reasons_first_gets_the_tokens_for_it(cut, tmp_path):
    def reply(question):
        is_first = server.asked.count(question) == 1
        return completion(cut, "length") if is_first else f"<think>9円？</think>\n\n{right(question)}"

    with serving(reply) as server:
        anaume(*evaluating(server.url, tmp_path))
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: 1}
    assert server.requests[-1][1]["max_tokens"] > 2000


@pytest.mark.parametrize(
    ("greeting", "share"), [("挨拶だ。</think>やあ", 3 / 3), ("<think>挨拶だ。</think>やあ", 2 / 4), ("やあ", 2 / 4)]
)
def test_a_cut_reply_without_a_tag_is_reasoning_only_where_the_template_opens_a_thought(
    greeting, share, tmp_path, capsys
):
    def reply(question):
        is_cut = question == "第1問" or (question == "第2問" and server.asked.count(question) == 1)
        return completion("ええと、" * 20, "length") if is_cut else f"9円？</think>{right(question)}"

    with serving(reply) as server:
        server.greeting = completion(greeting)
        anaume(*evaluating(server.url, tmp_path))
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: share}
    assert ("failed on 1 of 4 questions (it was still reasoning" in capsys.readouterr().err) == (share == 1)


def test_what_a_server_cannot_give_is_refused_before_any_text_is_sent(tmp_path, refusal, monkeypatch):
    (tmp_path / "exam.csv").write_bytes(as_csv([["question", "A", "B", "answer"], ["どちら？", "右", "左", "A"]]))
    with serving(right) as server:
        words = evaluating(server.url, tmp_path)
        assert "exam has choices" in refusal(*words[:5], "--benchmark", f"exam={tmp_path}/exam.csv", *words[-2:])
        assert "--open-book is for measures that need log-likelihoods" in refusal(*words, "--open-book")
        assert "--adapter is for a model's own weights" in refusal(*words, "--adapter", tmp_path)
        assert "--endpoint needs --model" in refusal(*words[:3], *words[5:])
        assert "has no model tuned" in refusal(*words[:4], "tuned", *words[5:])
    assert not server.asked
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("192.0.2.1", 0))])
    monkeypatch.setattr(socket, "create_connection", None)
    assert "--allow-public-host" in refusal(*words)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (quoting("登録料は１,６００円とし、 給与から差し引く", "給与から"), "給与から"),
        (f"```json\n{quoting('図書の貸出期間は14日とする。', '１４日')}\n```", "14日"),  # from another passage
        (quoting("", ""), None),
        # What the passages do not bear out leaves the rules' answer.
        (quoting("登録料は900円とし、給与から差し引く。", "900円"), "1,600円"),
        (quoting("登録料は1,600円とし、給与から差し引く。", "900円"), "1,600円"),
        (quoting("600円とし、給与から差し引く。", "600円"), "1,600円"),
        (quoting("司書", "司書"), "1,600円"),
        ("900円です", "1,600円"),
        ('{"sentence": 1, "answer": [2]}', "1,600円"),
    ],
)
def test_ask_gives_out_only_what_a_passage_says(reply, expected, rules):
    with serving(lambda _: reply) as server:
        [found] = api.ask(rules, f"図書ではなく、{ASKED}", endpoint=server.url, model=MODEL).to_dict("records")
    assert found["answer"] == expected
    assert not expected or (expected in found["sentence"] and found["sentence"] in found["passage"])
    assert FEE in server.asked[0] and "貸出台帳" in server.asked[0] and "<|im_end|>" not in server.asked[0]


def test_a_served_model_answers_what_the_rules_decline(rules):
    question = "チャリで通勤したら、お金はどうやって払うの？"
    assert api.ask(rules, question)["answer"].isna().all()
    with serving(lambda _: quoting("登録料は1,600円とし、給与から差し引く。", "給与から差し引く")) as server:
        found = api.ask(rules, question, endpoint=server.url, model=MODEL)
    assert found.loc[0, ["answer", "passage"]].tolist() == ["給与から差し引く", FEE]


def test_neither_needs_torch_or_ray(rules, tmp_path):
    code = (
        "import json, sys, workflows.cli as c;"
        "print([c.main(each) for each in json.loads(sys.argv[1])], {'torch', 'transformers', 'ray'} & set(sys.modules))"
    )
    with serving(right) as server:
        words = [*evaluating(server.url, tmp_path), "--data", rules]
        commands = json.dumps([words, ["ask", rules, ASKED, *words[1:5]]], default=str)
        done = subprocess.run([sys.executable, "-c", code, commands], capture_output=True, text=True)
    assert done.stdout.endswith("[0, 0] set()\n"), done.stderr
    assert "forgetting are left out" in done.stderr
