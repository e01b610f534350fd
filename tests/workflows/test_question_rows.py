import html
import json
from collections import Counter

import pytest

from tests.workflows.helpers import STORED, anaume, read_json, rows

TEXTS = [
    *(f"第{number}倉庫の鍵は守衛室で借りる。返却は{number + 2}日以内とする。" for number in range(1, 13)),
    *(f"入会金は{yen}円とする。" for yen in range(500, 1300, 100)),
    "どうもありがとうございました。",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("asked")
    (made / "rules.txt").write_text("\n".join(TEXTS), "utf-8")
    (made / "faq.csv").write_text("質問,回答\n駐車場はありますか？,ありません。\n", "utf-8")
    return made


@pytest.fixture(scope="module")
def asked(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("questions")
    anaume("tasks", folder, "--questions", 3, "--validation-share", 0.4, "--out", out)
    return out


def test_no_question_has_two_answers_in_either_split(asked):
    made = [row for row in rows(asked) if row["task"] == "question"]
    assert {row["split"] for row in made} == {"train", "validation"}
    assert Counter(row["origin"] for row in made)["sheet"] == 1
    assert not any("入会金" in row["text"] for row in made)
    manifest = read_json(asked / "manifest.json")
    assert (manifest["drops"]["question_has_two_answers"], manifest["drops"]["nothing_to_ask"]) == (8, 1)
    assert manifest["counts"]["train_question"] == sum(row["split"] == "train" for row in made)


def test_the_report_shows_questions_and_the_passages_without_any(asked, folder, tmp_path):
    page = html.unescape((asked / "report.html").read_text("utf-8"))
    assert "13 of 22 passages have questions" in page and TEXTS[-1] in page
    prompts = {row["prompt"] for row in rows(asked) if row["task"] == "question"}
    assert sum(f">{each}<" in page for each in prompts) > 8
    anaume("tasks", folder, "--questions", 3, "--no-samples", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "13 of 22 passages have questions" in page
    assert not any(word in page for word in ("倉庫", "入会金", "駐車場", "ありがとう"))


def test_an_export_has_every_question_once(asked, tmp_path):
    anaume("export", asked, "--question-share", 0.75, "--format", "chat", "--out", tmp_path)
    lines = [json.loads(line) for line in (tmp_path / "train/part-00000.jsonl").read_text("utf-8").splitlines()]
    written = sorted([turn["content"] for turn in each["messages"]] for each in lines if each["task"] == "question")
    stored = [row for row in rows(asked) if (row["task"], row["split"]) == ("question", "train")]
    assert written == sorted([row["prompt"], row["completion"]] for row in stored)
    assert len(written) / len(lines) == pytest.approx(0.75, abs=0.01)


def test_show_and_preview_print_questions(asked, folder, capsys):
    anaume("show", asked, "--task", "question", "--limit", 2)
    assert capsys.readouterr().out.count("-question-0") == 2
    anaume("tasks", folder, "--questions", 3, "--preview")
    assert " question rows" in capsys.readouterr().out


def test_a_faq_without_questions_is_warned_of(folder, tmp_path, capsys):
    anaume("tasks", folder, "--out", tmp_path)
    assert "1 pair(s) of a FAQ are not trained as questions; add --questions" in capsys.readouterr().err


def test_a_share_without_questions_names_the_option_that_makes_them(folder, model_folder, tmp_path, refusal):
    out = ["--question-share", 0.5, "--out", tmp_path / "out"]
    assert "add --questions" in refusal("sweep", "--model", model_folder, "--corpus", folder, *out)
    assert "with --questions," in refusal("export", STORED / "v2/tasks", *out)
    assert "--questions must be between 0 and 200" in refusal("tasks", folder, "--questions", -1, *out[2:])


def test_training_on_a_corpus_makes_the_questions_that_its_share_needs(folder, model_folder, tmp_path):
    sizes = ["--examples", 4, "--batch-size", 4, "--question-share", 0.75]
    anaume("train", "--corpus", folder, "--model", model_folder, *sizes, "--out", tmp_path)
    assert read_json(tmp_path / "manifest.json")["usage"]["question"]["examples"] == 3
