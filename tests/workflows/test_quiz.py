"""The quiz, the methods and the set of passages, through the commands."""

import itertools
import shutil
from collections import Counter

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from mdlm.diffusion.likelihood import maskings
from tests import tiny
from tests.workflows.helpers import anaume, read_json, rows, times
from workflows import recipes
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.evaluate.quiz_items import make_quiz

HANDBOOK = recipes.presets("demo")["corpus"][0]
SMALL = ["--batch-size", 8, "--lr", 0.01, "--limit", 1, "--draws", 3, "--validation-share", 0.1]
TRIALS = ["m-1", "method-text", "m-1_method-no-hints", "method-recover"]


def words(model, out):
    return ["sweep", "--corpus", HANDBOOK, "--model", model, *SMALL, "--tokens", 8000, "--out", out]


@pytest.fixture(scope="module")
def swept(model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quiz")
    anaume(*words(model_folder, folder), "--method", "blanks", "text", "no-hints", "recover", "--m", 1)
    return folder


@pytest.fixture
def copied(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "sweep")


def predictions(folder, name, trial):
    return pq.read_table(folder / f"predictions/{name}/{trial}").to_pylist()


def passages_of(folder):
    return set(pq.read_table(folder / "passages.parquet")["passage_id"].to_pylist())


def test_every_method_meets_the_one_set_with_the_same_tokens(swept):
    assert [each["name"] for each in read_json(swept / "manifest.json")["trials"]] == ["base", *TRIALS]
    assert len(passages_of(swept)) == 28  # of 44, since 16 are the control
    for name in TRIALS:
        steps = read_json(swept / f"adapters/{name}/steps.json")
        assert passages_of(swept / "adapters" / name) == passages_of(swept)
        assert 8000 * 0.97 < sum(step["tokens"] for step in steps) < 8000 * 1.03 + steps[-1]["tokens"]


def test_trained_and_held_out_passages_are_what_they_are_called(swept):
    items = predictions(swept, "quiz", "base")
    groups = {
        name: {each["passage_id"] for each in items if each["passages"] == name} for name in ("trained", "held_out")
    }
    assert groups["trained"] == passages_of(swept)
    assert len(groups["held_out"] - passages_of(swept)) == len(groups["held_out"]) == 16
    halves = Counter(half for _, half in {(each["block"], each["half"]) for each in items})
    assert halves == {"judging": 4, "picking": 3, None: 4}
    assert all(
        [each["id"] for each in predictions(swept, "quiz", name)] == [each["id"] for each in items] for name in TRIALS
    )
    assert [path.name for path in (swept / "predictions/ceiling").iterdir()] == ["base"]


def total(model, opening, ending):
    with torch.no_grad():
        logprobs = model(torch.tensor([opening + ending])).logits[0].log_softmax(-1)
    return sum(float(logprobs[len(opening) + at - 1, token]) for at, token in enumerate(ending))


def test_the_scores_are_those_of_each_option_alone(swept, model_folder):
    tokenizer = AutoTokenizer.from_pretrained(model_folder)
    model = PeftModel.from_pretrained(
        AutoModelForCausalLM.from_pretrained(model_folder), swept / "adapters/method-text"
    )
    texts = {row["passage_id"]: row["text"] for row in rows(swept / "tasks")}
    for row in predictions(swept, "quiz", "method-text")[:24]:
        before, after = texts[row["passage_id"]].split(row["choices"][row["answer"]])
        for choice, found in zip(row["choices"], row["logprobs"], strict=True):
            if row["format"] == "recall":
                opening, whole = tokenizer.encode(before), tokenizer.encode(before + choice + after[:16])
                ending = (
                    whole[len(opening) :]
                    if whole[: len(opening)] == opening
                    else tokenizer.encode(choice + after[:16])[1:]
                )
            else:
                turn = [{"role": "user", "content": f"次の文の（　）に入る語句は何ですか。\n{row['question']}"}]
                opening = tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
                ending = tokenizer.encode(choice)[1:]
            assert found == pytest.approx(total(model, opening, ending), abs=1e-3)


def test_general_loss_is_the_models_own_after_four_tokens(swept, model_folder):
    tokenizer, model = AutoTokenizer.from_pretrained(model_folder), AutoModelForCausalLM.from_pretrained(model_folder)
    texts = [tokenizer.encode(text) for text in recipes.general_texts()]
    found = predictions(swept, "general", "base")
    assert sorted(each["loss"] for each in found) == pytest.approx(
        sorted(-total(model, ids[:5], ids[5:]) / len(ids[5:]) for ids in texts), abs=1e-4
    )
    assert Counter(each["language"] for each in found) == {"ja": 12, "en": 12}


def test_other_general_text_is_scored_anew_and_nothing_else(copied, model_folder, tmp_path, refusal):
    (tmp_path / "own.txt").write_text("\ufeff" + "\r\n\r\n".join(tiny.TEXTS[:3]), "utf-8")
    before = times(copied, "adapters/*/*") | times(copied, "predictions/quiz/*/*")
    anaume(*words(model_folder, copied), "--general-text", tmp_path / "own.txt")
    assert [len(predictions(copied, "general", name)) for name in ("base", *TRIALS)] == [3] * 5
    assert times(copied, "adapters/*/*") | times(copied, "predictions/quiz/*/*") == before
    assert "is no file or folder" in refusal(*words(model_folder, copied), "--general-text", tmp_path / "none.txt")


def test_a_later_trial_that_cannot_cover_the_set_is_refused(copied, model_folder, refusal):
    before = times(copied, "*.*")
    assert "would miss 20 of the 28 passages" in refusal(
        *words(model_folder, copied), "--trials", "{m: 1, tokens: 100}"
    )
    assert times(copied, "*.*") == before


def test_the_costliest_trial_decides_the_set_and_a_short_run_says_what_it_taught(swept, model_folder, tmp_path, capsys):
    trials = ["--trials", "{method: text}", "{m: 1, examples: 8, seed: 1}"]
    anaume(
        "sweep",
        "--data",
        swept / "tasks",
        "--model",
        model_folder,
        *SMALL[:6],
        "--examples",
        64,
        *trials,
        "--out",
        tmp_path,
    )
    assert len(passages_of(tmp_path)) == 8 and passages_of(tmp_path) < passages_of(swept)
    assert passages_of(tmp_path / "adapters/method-text") == passages_of(tmp_path)
    manifest = read_json(tmp_path / "manifest.json")
    assert (manifest["quiz"]["lacking"]["what"], manifest["winner"]) == ("budget", "base")
    assert "The trials were taught 8 of the 44 passages" in capsys.readouterr().out


@pytest.mark.parametrize("count", [2, 12])
def test_a_corpus_too_small_for_the_quiz_still_gets_a_verdict_on_answers(count, model_folder, tmp_path, capsys):
    (tmp_path / "a.txt").write_text("\n".join(tiny.TEXTS[:count]), "utf-8")
    anaume(
        "sweep", "--corpus", tmp_path / "a.txt", "--model", model_folder, "--method", "text", "--out", tmp_path / "out"
    )
    lacking = read_json(tmp_path / "out/manifest.json")["quiz"]["lacking"]
    assert (lacking["what"], lacking["passages"]) == ("corpus", 40)
    assert lacking["characters"] == pytest.approx(40 * np.mean([len(each) for each in tiny.TEXTS[:count]]), abs=100)
    assert "No adapter is recommended: training made no detectable gain in answers" in capsys.readouterr().out


def test_evaluate_quizzes_an_adapter_on_the_passages_that_it_met(swept, tmp_path):
    anaume(
        "evaluate",
        "--adapter",
        swept / "adapters/method-text",
        "--data",
        swept / "tasks",
        "--limit",
        1,
        "--out",
        tmp_path,
    )
    for here, there in (("adapter", "method-text"), ("base", "base")):
        for mine, its in zip(predictions(tmp_path, "quiz", here), predictions(swept, "quiz", there), strict=True):
            assert mine == its | {"trial": here, "logprobs": pytest.approx(its["logprobs"], abs=1e-3)}


def test_an_adapter_of_other_text_has_no_trained_passages(swept, dataset, tmp_path):
    anaume("evaluate", "--adapter", swept / "adapters/method-text", "--data", dataset, "--limit", 1, "--out", tmp_path)
    assert read_json(tmp_path / "manifest.json")["quiz"]["no_trained"] == "other_text"
    assert {each["passages"] for each in predictions(tmp_path, "quiz", "adapter")} == {"held_out"}


def test_a_masked_model_is_quizzed_by_its_maskings(dataset, masked_folder, tmp_path):
    anaume("evaluate", "--model", masked_folder, "--data", dataset, "--quiz-passages", 24, "--out", tmp_path)
    tokenizer, model = AutoTokenizer.from_pretrained(masked_folder), AutoModelForMaskedLM.from_pretrained(masked_folder)
    asked = [each for each in predictions(tmp_path, "quiz", "base") if each["format"] == "asked"]
    assert len(asked) > 60
    for row in asked[:4]:
        before, after = (tokenizer.encode(each, add_special_tokens=False) for each in row["question"].split("（　）"))
        for choice, found in zip(row["choices"], row["logprobs"], strict=True):
            word, bounds = tokenizer.encode(choice, add_special_tokens=False), []
            for hidden in maskings(len(word), row["id"]):
                shown = [tokenizer.mask_token_id if at in hidden else each for at, each in enumerate(word)]
                ids = [tokenizer.cls_token_id, *before, *shown, *after, tokenizer.sep_token_id]
                logprobs = model(torch.tensor([ids])).logits[0].log_softmax(-1)
                bounds.append(len(word) * np.mean([logprobs[1 + len(before) + at, word[at]].item() for at in hidden]))
            assert found == pytest.approx(np.mean(bounds), abs=1e-3)


def test_an_open_book_puts_the_answers_passage_before_its_question(copied, model_folder, tmp_path):
    with open(f"{HANDBOOK}-questions.jsonl", encoding="utf-8") as file:
        (tmp_path / "own.jsonl").write_text("".join(itertools.islice(file, 0, 88, 8)), "utf-8")
    own = ["--benchmark", f"own={tmp_path / 'own.jsonl'}", "--benchmark-limit", 0]
    anaume(*words(model_folder, copied), *own, "--open-book")
    closed = {each["id"]: each for each in predictions(copied, "own-0shot", "m-1")}
    opened = predictions(copied, "own-0shot-open", "m-1")
    assert len(opened) == len(closed) == 11 == len(predictions(copied, "own-0shot-open", "base"))
    for row in opened:
        in_view, question = row["prompt"].split("【問題】")
        assert closed[row["id"]]["prompt"].endswith(question)
        assert question.split(f"{'ABCD'[row['answer']]}: ")[1].splitlines()[0] in in_view

    anaume(*words(model_folder, copied), *own)  # it stays in the sweep
    assert any(each["setting"].get("open_book") for each in read_json(copied / "summary.json"))


def test_the_loss_can_fall_on_prompts_too(swept, model_folder, tmp_path):
    tokenizer, model = AutoTokenizer.from_pretrained(model_folder), AutoModelForCausalLM.from_pretrained(model_folder)
    sizes = ["--passages", 1, "--examples", 1, "--batch-size", 1, "--m", 0]
    anaume("train", "--model", model_folder, "--data", swept / "tasks", *sizes, "--prompt-loss", "--out", tmp_path)
    [row] = (
        each for each in rows(swept / "tasks") if each["passage_id"] in passages_of(tmp_path) and not each["blanks"]
    )
    opening = tokenizer.encode("<|im_start|>user\n")
    rest = (
        tokenizer.encode(f"{row['prompt']}<|im_end|>\n<|im_start|>assistant\n")[1:]
        + tokenizer.encode(f"{row['completion']}<|im_end|>")[1:]
    )
    assert read_json(tmp_path / "steps.json")[0]["loss"] == pytest.approx(
        -total(model, opening, rest) / len(rest), abs=1e-4
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["train", "--method", "text", "--m", 0.2], "--m has no meaning for --method text"),
        (["train", "--tokens", 9, "--epochs", 2], "both set the length"),
        (["train", "--objective", "mlm", "--method", "text"], "--method needs --objective sft"),
        (["sweep", "--open-book"], "needs a --benchmark"),
        (["sweep", "--passages", 0, "--metric", "quiz_recall"], "share no set of passages"),
        (["sweep", "--method", "text", "--grid", "method=recover"], "method is given twice"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message, dataset, model_folder, tmp_path, refusal):
    assert message in refusal(*options, "--model", model_folder, "--data", dataset, "--out", tmp_path)


def test_overwriting_chooses_a_new_set(swept, model_folder, tmp_path):
    shared = [
        "sweep",
        "--data",
        swept / "tasks",
        "--model",
        model_folder,
        *SMALL[:6],
        "--method",
        "text",
        "--quiz-passages",
        0,
    ]
    for examples in (8, 16):
        anaume(*shared, "--examples", examples, "--overwrite", "--out", tmp_path)
        assert len(passages_of(tmp_path)) == examples


def test_less_than_an_epoch_gets_a_set_that_it_covers(swept, model_folder, tmp_path):
    anaume(
        "sweep",
        "--data",
        swept / "tasks",
        "--model",
        model_folder,
        *SMALL[:6],
        "--m",
        1,
        "--epochs",
        0.25,
        "--out",
        tmp_path,
    )
    assert passages_of(tmp_path) == passages_of(tmp_path / "adapters/m-1")
    assert len(passages_of(tmp_path)) == read_json(tmp_path / "adapters/m-1/manifest.json")["counts"]["examples"] == 16


def test_a_search_tunes_the_first_method_beside_the_others(swept, model_folder, tmp_path, refusal):
    shared = [
        "sweep",
        "--data",
        swept / "tasks",
        "--model",
        model_folder,
        *SMALL[:6],
        "--examples",
        8,
        "--out",
        tmp_path,
    ]
    shared += ["--metric", "blank_loss", "--quiz-passages", 0, "--method", "text", "recover"]
    assert "one method" in refusal(*shared, "--search", "method=blanks,text")
    assert "no meaning for --method text" in refusal(*shared, "--search", "m=0..1")
    anaume(*shared, "--search", "lr=0.001,0.002")
    names = sorted(each.name for each in (tmp_path / "adapters").iterdir())
    assert names == ["method-recover", "method-text_lr-0.001", "method-text_lr-0.002"]


def test_an_edited_sheet_outlives_overwriting(copied, model_folder):
    openpyxl.load_workbook(copied / "quiz.xlsx").save(copied / "quiz.xlsx")
    edited = (copied / "quiz.xlsx").read_bytes()
    anaume(*words(model_folder, copied), "--method", "text", "--tokens", 100, "--quiz-passages", 0, "--overwrite")
    assert (copied / "quiz.xlsx").read_bytes() == edited


def test_blocks_without_a_quartet_are_made_up_for(swept):
    dataset = Dataset(str(swept / "tasks"))
    ranked, few = passages.is_of_training, passages.among(passages.ranked(dataset)[:24])
    unreadable = {each.item.passage for each in make_quiz(dataset, ranked, 24, lambda _: True).blocks[0]}
    facts = make_quiz(dataset, ranked, 24, lambda item: item.passage not in unreadable).record
    assert facts.passages["trained"] >= 24 and not facts.lacking
    lacking = make_quiz(dataset, few, 24, lambda item: item.passage not in unreadable).record.lacking
    assert lacking["passages"] > 44 if lacking["what"] == "corpus" else 24 < lacking["passages"] <= 28


def test_an_export_tells_its_method_and_keeps_its_passages(swept, tmp_path):
    anaume("export", swept / "adapters/method-text", "--out", tmp_path)
    card = (tmp_path / "README.md").read_text("utf-8")
    assert "| `method` | text |" in card and "`m`" not in card
    assert passages_of(tmp_path) == passages_of(swept)


def test_a_foreign_adapters_passages_are_said_to_be_assumed(swept, tmp_path, capsys):
    (tmp_path / "foreign").mkdir()
    for file in (swept / "adapters/method-text").glob("adapter_*"):
        shutil.copy(file, tmp_path / "foreign")
    anaume(
        "evaluate",
        "--adapter",
        tmp_path / "foreign",
        "--data",
        swept / "tasks",
        "--limit",
        1,
        "--quiz-passages",
        24,
        "--out",
        tmp_path / "out",
    )
    printed = capsys.readouterr().out
    assert "not known what this model trained on" in printed and "Training covered" not in printed
