"""Free answers, through the commands."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from transformers import AutoTokenizer

from datagen.answering.retrieval import Retriever
from datagen.errors import UserError
from mdlm.causal import generation
from tests.endpoints import MODEL, serving
from tests.questions import as_csv
from tests.workflows.helpers import anaume, headlines, read_json, rows, times
from workflows import api, recipes
from workflows.data.dataset import Dataset
from workflows.data.passages import is_of_training
from workflows.evaluate import free_questions

HANDBOOK = recipes.presets("demo")["corpus"][0]


def words(dataset, model, out):
    sizes = ["--passages", 10, "--examples", 24, "--batch-size", 8, "--lr", 0.01, "--quiz-passages", 0]
    return ["sweep", "--data", dataset, "--model", model, "--m", 1, *sizes, "--out", out]


def predictions(folder, name, trial="m-1"):
    return pq.read_table(folder / f"predictions/{name}/{trial}").to_pylist()


@pytest.fixture(scope="module")
def handbook(tmp_path_factory):
    """It has no held-out passage."""
    anaume(
        "tasks", HANDBOOK, "--questions", 2, "--validation-share", 0, "--out", out := tmp_path_factory.mktemp("data")
    )
    return out


@pytest.fixture(scope="module")
def swept(handbook, model_folder, tmp_path_factory):
    anaume(*words(handbook, model_folder, out := tmp_path_factory.mktemp("free")))
    return out


def taught(folder):
    return set(pq.read_table(folder / "passages.parquet")["passage_id"].to_pylist())


def test_ten_passages_and_no_diagnostics_give_a_verdict_on_untrained_questions(swept, handbook):
    asked = predictions(swept, "free")
    assert {row["passage_id"] for row in asked} == taught(swept)
    assert len(taught(swept)) == 10 < len(asked) <= 60
    assert not {row["prompt"] for row in asked} & {row["prompt"] for row in rows(handbook)}
    assert {each.name for each in (swept / "predictions").iterdir()} == {"free", "free-ask", "general"}
    assert read_json(swept / "best.json")["against"]["base"]["n"] == len(asked)
    assert "  m-1: ✗" in api.show(swept, benchmark="quiz_free")


def test_the_prompt_is_the_bare_question_in_the_chat_template_and_the_reply_is_graded(
    model_folder, tmp_path, monkeypatch
):
    tokenizer, replies = AutoTokenizer.from_pretrained(model_folder), {}
    for question, reply in {"日当額は？": "日当額は八千四百円です。", "期限は？": "117日"}.items():
        turn = [{"role": "user", "content": question}]
        replies[tuple(tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"])] = reply
    monkeypatch.setattr(
        generation, "short_replies", lambda _, __, prompts, ___: [replies[tuple(each)] for each in prompts]
    )
    (tmp_path / "own.csv").write_bytes(as_csv([["質問", "正解"], ["日当額は？", "8,400円"], ["期限は？", "17日"]]))
    anaume("evaluate", "--model", model_folder, "--benchmark", f"own={tmp_path / 'own.csv'}", "--out", tmp_path / "out")
    assert headlines(tmp_path / "out", "answer_accuracy") == {None: 0.5}
    assert headlines(tmp_path / "out", "answer_f1") == {None: pytest.approx((1 + 2 * 3 / (4 + 3)) / 2)}


def test_a_served_model_is_asked_the_questions_that_its_sweep_held_back(swept, tmp_path):
    asked = predictions(swept, "free")
    known = {row["prompt"]: row["answers"][0] for row in asked}
    with serving(lambda prompt: known.get(prompt, "")) as server:
        anaume("evaluate", "--endpoint", server.url, "--model", MODEL, "--data", swept, "--out", tmp_path)
    assert [row["id"] for row in predictions(tmp_path, "free", "served")] == [row["id"] for row in asked]
    assert headlines(tmp_path, "quiz_free") == {None: 1}


def test_an_answer_that_says_there_is_none_is_scored_apart_and_one_index_is_built(handbook, tmp_path, monkeypatch):
    built, build = [], Retriever.of
    monkeypatch.setattr(Retriever, "of", lambda texts: built.append(len(texts)) or build(texts))
    file = tmp_path / "own.csv"
    file.write_bytes(as_csv([["質問", "正解"], ["遠方出張の日当は？", "8400円"], ["給料日は？", "記載なし"]]))
    with serving(lambda _: "わかりません") as server:
        given = ["--data", shutil.copytree(handbook, tmp_path / "data", ignore=shutil.ignore_patterns(".index"))]
        given += ["--benchmark", f"own={file}", "--out", tmp_path / "out"]
        anaume("evaluate", "--endpoint", server.url, "--model", MODEL, *given)
    for name in ("own-0shot", "own-0shot-ask"):
        kinds = {row["prompt"]: row["kind"] for row in predictions(tmp_path / "out", name, "served")}
        assert kinds == {"遠方出張の日当は？": "scored", "給料日は？": "unanswerable"}
    assert len(built) == 1
    assert headlines(tmp_path / "out", "own-0shot-ask_declined_by_rule") == {None: 1}


def test_questions_beyond_the_trials_passages_are_capped_and_spread(handbook):
    def of_none():
        return lambda ranks: ~is_of_training(ranks)

    own, rest = free_questions.held_back_rows(Dataset(str(handbook)), of_none, (64, 7), 0)
    assert (own, len({row["group"] for row in rest}), [row["passages"] for row in rest]) == ([], 7, ["other"] * 7)


def test_a_users_questions_are_matched_to_passages_and_to_training_questions(
    handbook, model_folder, tmp_path, capsys, refusal
):
    trained = next(row for row in rows(handbook) if row["task"] == "question")
    again = f" {trained['prompt'].rstrip('？。')} ?"
    with open(f"{HANDBOOK}-questions.jsonl", encoding="utf-8") as file:
        written = [json.loads(line) for line in file][::4]
    table = [["質問", "正解"], *([each["question"], each["answer"]] for each in written)]
    table += [[again, trained["completion"]], ["社歌の題は？", "[]"], ["月の直径は？", "3474km"]]
    (tmp_path / "own.csv").write_bytes(as_csv(table))
    (tmp_path / "exam.csv").write_bytes(
        as_csv([["question", "A", "B", "answer"], [again, "甲", "乙", "A"], ["別の問い", "甲", "乙", "B"]])
    )
    command = words(handbook, model_folder, out := tmp_path / "out")
    anaume(*command, "--benchmark", f"own={tmp_path / 'own.csv'}", f"exam={tmp_path / 'exam.csv'}")
    assert capsys.readouterr().err.count("match a training question") == 2

    found = {row["prompt"]: row for row in predictions(out, "own-0shot")}
    with open(f"{HANDBOOK}/handbook.jsonl", encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    for each in written:
        row = found[each["question"]]
        assert (row["passage"], row["group"]) == (texts[each["passage"]], row["passage_id"])
        assert row["passages"] == ("taught" if row["passage_id"] in taught(out) else "other")
    assert [found[each]["kind"] for each in (again.strip(), "社歌の題は？")] == ["trained", "unanswerable"]
    assert (found["月の直径は？"]["passages"], found["月の直径は？"]["passage"]) == ("unknown", None)
    best, summary = read_json(out / "best.json"), read_json(out / "summary.json")
    assert (best["metric"], best["against"]["base"]["n"]) == ("answer_accuracy", len(written) + 1)
    sizes = {(each["setting"].get("questions"), each["n"]) for each in summary if each["metric"] == "accuracy"}
    assert sizes == {(None, 1), ("trained", 1)}
    assert not (out / "predictions/free").exists()

    before = times(out, "[ap]*/**/*")
    anaume(*command)  # the benchmarks stay in the sweep
    assert times(out, "[ap]*/**/*") == before
    assert headlines(out, "answer_f1").keys() == {None, 1}
    assert "with other questions" in refusal(*command, "--benchmark-limit", 5)


def test_evaluate_gives_an_adapters_answers_beside_the_bases(swept, tmp_path, capsys, masked_folder, refusal):
    (tmp_path / "own.csv").write_bytes(as_csv([["question", "answer"], ["日当額は？", "8400円"]]))
    own = ["evaluate", "--benchmark", f"own={tmp_path / 'own.csv'}", "--out"]
    anaume(*own, tmp_path / "out", "--adapter", swept / "adapters/m-1")
    assert "The adapter correctly answers 0% of your 1 questions, against 0% for" in capsys.readouterr().out
    assert "only a causal model answers freely" in refusal(*own, tmp_path / "masked", "--model", masked_folder)


def test_without_fugashi_a_sweep_goes_on_and_names_no_winner(
    handbook, model_folder, tmp_path, monkeypatch, capsys, refusal
):
    def lacking(*_):
        raise UserError("fugashi is not installed")

    monkeypatch.setattr(free_questions, "held_back", lacking)
    anaume(*(command := words(handbook, model_folder, tmp_path)))
    printed = capsys.readouterr()
    assert "no held-back questions are asked: fugashi is not installed" in printed.err
    assert "No winner is named" in printed.out
    assert not (tmp_path / "best.json").exists()
    assert "none could be made" in refusal(*command, "--metric", "quiz_free")
    assert "--benchmark or a --metric" in refusal(*command, "--search", "lr=0.001..0.01")
