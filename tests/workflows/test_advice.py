"""Train, retrieve or both: the advice on replies that are written here, and `ask` with a model."""

import math
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from datagen.answering.ranking import Candidate, Passage, Shortlist
from datagen.tasks import in_view
from tests.workflows.helpers import anaume, read_json
from tests.workflows.test_answers_verdict import knows, questions, sweep
from tests.workflows.test_quiz_report import Report, store
from workflows import api, recipes
from workflows.ask import reader
from workflows.configs import AskCommand


def looks_up(right, declined=0):
    """Of each passage's four questions."""
    return lambda at, row: row["answers"][0] if at % 4 < right else None if at % 4 < right + declined else "別の語"


def report(folder, closed, rule, base, adapter):
    facts, counts = sweep(folder, [closed]), {}
    for name, model in {"base": base, "m-0": adapter}.items():
        rows = [row | {"reply": model(at, row), "rule_reply": rule(at, row)} for at, row in enumerate(questions())]
        for row in rows:
            row |= {f"{way}correct": row[f"{way}reply"] in row["answers"] for way in ("", "rule_")}
        counts |= store(folder, "free-ask", name, rows)
    return Report(folder, replace(facts, counts=facts.counts | counts))


@pytest.mark.parametrize(
    ("closed", "rule", "base", "adapter", "advised"),
    [
        (knows(2), looks_up(3), looks_up(3), looks_up(3), "retrieval"),  # the cheapest of equals
        (knows(2), looks_up(2), looks_up(3), looks_up(3), "base+retrieval"),
        (knows(2), looks_up(2), looks_up(2), looks_up(4), "adapter+retrieval"),
        (knows(4), looks_up(2), looks_up(2), looks_up(3), "adapter"),
        (knows(2), looks_up(3), looks_up(3), looks_up(3, 1), "adapter+retrieval"),  # as right, and less often wrong
        (knows(0), looks_up(2), looks_up(2), looks_up(4), "retrieval"),  # that adapter is not recommended
    ],
)
def test_the_way_with_the_most_right_answers_is_advised(tmp_path, closed, rule, base, adapter, advised):
    found = report(tmp_path, closed, rule, base, adapter)
    assert found.best["advice"]["use"] == advised
    assert ("Looking answers up" in found.headline) == (advised != "adapter")


def test_a_lead_of_one_answer_stays_out_of_the_headline(tmp_path):
    def one_more(at, row):
        return row["answers"][0] if at == 3 else looks_up(3)(at, row)

    found = report(tmp_path, knows(3), one_more, one_more, one_more)
    assert (found.best["advice"]["use"], "Looking answers up" in found.headline) == ("retrieval", False)


def test_wrong_answers_are_counted_apart_from_declined_ones(tmp_path):
    found = report(tmp_path, knows(1), looks_up(2, 1), looks_up(2), looks_up(2))
    shares = {"right": 0.5, "wrong": 0.25, "declined": 0.25, "unanswerable_declined": None}
    assert (found.best["advice"]["ways"]["retrieval"], found.best["adapter"]) == (shares, "adapters/m-0")
    assert "That answers 50% rightly and 25% wrongly, and declines 25%." in found.verdict
    assert found.entry("ask_wrong", {"m": 0})["value"] == 0.5


def test_a_sweep_scores_what_ask_then_answers(model_folder, tmp_path, capsys):
    own = ["--benchmark", recipes.handbook_benchmark(), "--benchmark-limit", 12, "--quiz-passages", 0, "--limit", 1]
    corpus = ["--corpus", *recipes.presets("demo")["corpus"], "--out", tmp_path]
    anaume("sweep", "--model", model_folder, "--m", 1, "--examples", 4, "--batch-size", 4, *own, *corpus)
    rows = pq.read_table(tmp_path / "predictions/handbook-0shot-ask/base").to_pylist()
    asked = [row["prompt"] for row in rows]
    for folder, column in ((tmp_path, "reply"), (tmp_path / "tasks", "rule_reply")):
        assert api.ask(folder, asked)["answer"].fillna("").tolist() == [row[column] or "" for row in rows]
    assert capsys.readouterr().err.count(f"reading with {model_folder}") == 1
    ways = read_json(tmp_path / "best.json")["advice"]["ways"]
    assert ways["retrieval"]["right"] == pytest.approx(sum(row["rule_correct"] for row in rows) / 12)
    assert ways["retrieval"]["right"] > ways["base"]["right"]


def test_a_models_vote_is_from_its_likelihood_of_the_span_as_a_whole_reply(model_folder):
    def listed(text):
        passage = Passage("id", "file", text)
        return Shortlist("期限は？", [Candidate(each, text, passage, 0) for each in ("7日", "総務課")], 1)

    short, long = listed("7日以内に総務課へ出す。"), listed("長い文。" * 9000)
    unread, votes = reader.LocalReader.of(AskCommand(folder="-", model=str(model_folder), device="cpu"))([long, short])
    tokenizer, model = AutoTokenizer.from_pretrained(model_folder), AutoModelForCausalLM.from_pretrained(model_folder)
    turn = [{"role": "user", "content": "7日以内に総務課へ出す。\n質問: 期限は？\n語句で答えよ。"}]
    prompt = tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
    for span, vote in zip(("7日", "総務課"), votes, strict=True):
        reply = [*tokenizer(span, add_special_tokens=False)["input_ids"], tokenizer.convert_tokens_to_ids("<|im_end|>")]
        loss = model(input_ids=torch.tensor([prompt + reply]), labels=torch.tensor([[-100] * len(prompt) + reply])).loss
        likelihood = -loss.item() * len(reply)
        assert vote == pytest.approx(likelihood / 10 + math.log(0.05 + math.exp(likelihood)), abs=1e-3)
    assert unread == [0, 0]


@pytest.mark.parametrize("length", [40, 200])
def test_passages_in_view_add_a_tenth_to_the_questions(length):
    row = {"task": "question", "prompt": "問" * 20, "completion": "答", "text": "答" * length}
    prompts = [in_view.trained_prompt(row | {"id": at}) for at in range(20_000)]
    assert sum(each.count("答" * length) for each in prompts) * length / (20 * 20_000) == pytest.approx(0.1, abs=0.015)
    others = ({"task": "blank"}, {"completion": "別"})
    assert {in_view.trained_prompt(row | each | {"id": at}) for each in others for at in range(200)} == {row["prompt"]}
