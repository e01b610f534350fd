import csv
import json
import shlex
import shutil

import pyarrow.parquet as pq
import pytest
import torch
import transformers
from safetensors.torch import load_file

from datagen.errors import UserError
from mdlm.api import State
from mdlm.backbones.text import Unencodable
from tests import s3, tiny_masked
from tests.workflows.helpers import anaume, figures, read_json, times
from workflows import api
from workflows.analysis import intervals
from workflows.evaluate import quiz
from workflows.research.diffusion import orders as order_names
from workflows.research.diffusion import scores
from workflows.research.diffusion.report import verdict
from workflows.store.records import DecodeTrialRecord

TINY = "{model_type: bert, hidden_size: 32, num_hidden_layers: 1, num_attention_heads: 2, intermediate_size: 32}"


@pytest.fixture(scope="module")
def dataset(corpus, tmp_path_factory):
    """Every blank has a hint, without which a random model fills none."""
    folder = tmp_path_factory.mktemp("hinted")
    anaume("tasks", corpus, "--out", folder, "--validation-share", 0.2, "--blank-choice", "paper")
    return folder


@pytest.fixture(scope="module")
def decoded(masked_folder, dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoded")
    anaume(
        "decode",
        "--model",
        masked_folder,
        "--data",
        dataset,
        "--limit",
        5,
        "--orders",
        "Margin,gt_margin",
        "--out",
        folder,
    )
    return folder


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sums")
    for split, numbers in {"train": range(10), "test": range(10, 14)}.items():
        items = [{"question": f"What is {n} + 1?", "answer": f"Add one.\n#### {n + 1}"} for n in numbers]
        items.append({"question": f"{split} " * 600, "answer": "Long.\n#### 1"})
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, items)))
    anaume("problems", "gsm8k", folder / "train.jsonl", folder / "test.jsonl", "--out", folder / "rows")
    return folder / "rows"


@pytest.fixture(scope="module")
def order_sweep(sums, tmp_path_factory):
    folder = tmp_path_factory.mktemp("order-sweep")
    training = ["--objective", "diffusion", "--from-scratch", TINY, "--examples", 160, "--batch-size", 4, "--lr", 0.01]
    anaume(
        "sweep",
        *training,
        "--data",
        sums,
        "--orders",
        "ar",
        "gt-prob",
        "--grid",
        "length=0,9",
        "--steps",
        3,
        "--out",
        folder,
    )
    return folder


def sweep_words(model, dataset):
    sizes = ["--examples", 32, "--batch-size", 16, "--lr", 0.02, "--limit", 4]
    return ["sweep", "--objective", "diffusion", "--model", model, "--data", dataset, *sizes, "--orders", "margin"]


@pytest.fixture(scope="module")
def quizzed(masked_folder, dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quizzed")
    grid = ["--grid", "batch_size=8,16", "steps=0,2"]
    anaume(*sweep_words(masked_folder, dataset), *grid, "--quiz-passages", 24, "--out", folder)
    return folder


def predictions(folder, trial, of="decoded"):
    return pq.read_table(folder / "predictions" / of / trial).to_pylist()


def test_the_summary_counts_the_blanks_that_the_predictions_hold(decoded):
    entries = [
        each for each in read_json(decoded / "summary.json") if each["headline"] and each["metric"] == "blank_accuracy"
    ]
    assert [(each["setting"], each["uses_truth"]) for each in entries] == [
        ({"order": "margin"}, False),
        ({"order": "gt-margin"}, True),
    ]
    for entry in entries:
        rows = predictions(decoded, f"order-{entry['setting']['order']}")
        right = [each["prediction"] == each["answer"] for row in rows for each in row["blanks"]]
        assert (len(rows), entry["n"], entry["value"]) == (5, len(right), pytest.approx(sum(right) / len(right)))
    assert entries[1]["value"] > entries[0]["value"] > 0
    assert read_json(decoded / "best.json")["setting"] == {"order": "margin"}  # never the oracle


def test_an_order_is_added_without_redoing_the_others(decoded, masked_folder, dataset, tmp_path, refusal):
    folder = shutil.copytree(decoded, tmp_path / "copy")
    before, inputs = times(folder, "predictions/*/*/*"), ["--model", masked_folder, "--data", dataset, "--limit", 5]
    anaume("decode", *inputs, "--orders", "ar", "--out", folder)
    assert times(folder, "predictions/*/*margin/*") == before
    assert [each["name"] for each in read_json(folder / "manifest.json")["trials"]] == [
        "order-ar",
        "order-margin",
        "order-gt-margin",
    ]
    assert "--hints was True" in refusal("decode", *inputs, "--no-hints", "--out", folder)


def test_a_users_own_order_joins_a_finished_run(masked_folder, dataset, tmp_path, refusal):
    source = "def backwards(state):\n    state.probs.zero_()\n    return state.positions.add_(1)\n"
    (tmp_path / "mine.py").write_text(source)
    command = ["decode", "--model", masked_folder, "--data", dataset, "--limit", 2, "--out", tmp_path / "out"]
    anaume(*command, "--no-hints", "--orders", "inverse-ar")
    anaume(*command, "--no-hints", "--orders", f"{tmp_path}/mine.py:backwards")
    (tmp_path / "mine.py").write_text(source.replace("add_", "mul_"))
    assert "another version of the order backwards" in refusal(*command, "--no-hints")
    mine, built_in = (
        [row["tokens"] for row in predictions(tmp_path / "out", f"order-{name}")]
        for name in ("backwards", "inverse-ar")
    )
    assert mine == built_in
    assert [each["step"] for each in mine[0]] == list(range(len(mine[0]), 0, -1))


def test_an_own_order_can_harm_no_other_and_must_give_scores(tmp_path):
    (tmp_path / "mine.py").write_text("def wipe(state):\n    state.probs.zero_()\n")
    [order], state = order_names.parse([f"{tmp_path}/mine.py:wipe"]), State(*torch.ones(4, 2))
    with pytest.raises(UserError, match="the order wipe fails"):
        order.function()(state)
    assert state.probs.tolist() == [1, 1]


def score(order, right, length=0, rows=20):
    trial = {"uses_truth": order.startswith("gt-"), "decoding": {"length": length}}
    rows = [{"group": str(at), "correct": at in right, "blanks": [], "passes": 4} for at in range(rows)]
    return scores.Score(DecodeTrialRecord(order, {}, **trial), {"order": order}, "gsm8k", [], rows)


def test_the_intervals_of_ndcg_and_of_passes_hold_only_possible_values():
    found = score("margin", range(2), rows=3)
    for row, ndcg, passes in zip(found.rows, (1, 1, 0.2), (1, 1, 9), strict=True):
        row |= {"ndcg": ndcg, "passes": passes}
    ndcg, passes = (intervals.estimate(found.samples[each]) for each in ("ndcg", "forward_passes"))
    assert (ndcg.low, ndcg.high, passes.low) == (0, 1, 0)
    assert passes.high > 9


def test_the_winner_needs_neither_the_truth_nor_its_length():
    told, fixed = score("margin", range(20)), score("ar", range(15), length=8)
    assert scores.choose([told, fixed, score("gt-prob", range(20), length=8)]).winner is fixed
    assert "true length" in " ".join(verdict.sentences([told], scores.choose([told]), "en"))
    assert "true length" not in " ".join(verdict.sentences([fixed], scores.choose([fixed]), "en"))


def test_the_share_of_the_gap_is_given_only_where_the_oracle_is_detectably_ahead():
    found = [score("margin", range(4)), score("planner", range(7)), score("gt-margin", range(16))]
    shares = {
        each["setting"]["order"]: each["value"] for each in scores.summary(found) if each["metric"] == "gap_closed"
    }
    assert shares == {"planner": pytest.approx(3 / 12)}
    assert "a share of 0.250" in " ".join(verdict.sentences(found, scores.choose(found), "en"))
    beamed = [*found, score("planner-beam-1", range(10))]
    said = " ".join(verdict.sentences(beamed, scores.choose(beamed), "en"))
    assert "planner-beam-1 differs from margin by +0.300" in said and "a share of 0.500" in said
    found[2] = score("gt-margin", range(5))
    assert scores.gap_closed(found[1], found) is None


def test_an_order_with_nothing_right_never_wins_and_ties_go_to_margin():
    picks = [scores.choose([score("random", []), score("ar", [hit])]) for hit in range(20)]
    assert {pick and pick.winner.order for pick in picks} == {None, "ar"}
    assert scores.choose([score("random", range(15)), score("margin", range(15))]).winner.order == "margin"


def test_no_order_is_recommended_from_a_few_rows_unless_it_is_detectably_ahead():
    def headline(right, rows):
        found = [
            score("margin", range(right), rows=rows),
            score("ar", range(right // 2 if rows < 20 else 2), rows=rows),
        ]
        return next(verdict.sentences(found, scores.choose(found), "en"))

    assert headline(6, rows=8).startswith("Too few rows to recommend an order: 8 ")
    assert headline(20, rows=20).startswith("Use margin")
    assert headline(3, rows=30).startswith("Use margin")


def test_a_merger_follows_no_samples_and_the_language(decoded, tmp_path):
    folder = shutil.copytree(decoded, tmp_path / "failed")
    manifest = read_json(folder / "manifest.json")
    manifest["trials"][1]["error"] = "cannot spell 患者の氏名"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    words, page = ["report", decoded, folder, "--out", tmp_path / "both"], tmp_path / "both/report.html"
    anaume(*words)
    assert "患者の氏名" in page.read_text("utf-8")
    anaume(*words, "--no-samples", "--language", "ja")
    assert "患者の氏名" not in page.read_text("utf-8")
    assert "<h1>2 件の実行" in page.read_text("utf-8")


def test_rankings_are_shown_though_their_model_is_at_a_uri(masked_folder, dataset, bucket, tmp_path):
    model = s3.upload(masked_folder, "masked")
    anaume("rank", "--model", model, "--data", dataset, "--limit", 1, "--out", tmp_path)
    assert "[MASK]" in api.show(tmp_path)


def test_runs_whose_folders_share_a_name_keep_columns_of_their_own(decoded, tmp_path):
    copies = [shutil.copytree(decoded, tmp_path / name / "out") for name in "ab"]
    anaume("report", *copies, "--out", tmp_path / "both")
    assert {each["setting"]["model"] for each in read_json(tmp_path / "both/summary.json")} == set(map(str, copies))


def test_no_samples_keeps_the_text_out_of_the_report(decoded, tmp_path, capsys):
    folder = shutil.copytree(decoded, tmp_path / "copy")
    truth = predictions(folder, "order-margin")[0]["truth"]
    assert truth in (folder / "report.html").read_text("utf-8")
    anaume("report", folder, "--no-samples", "--language", "ja")
    assert truth not in (folder / "report.html").read_text("utf-8")
    anaume("show", folder)
    printed = capsys.readouterr().out
    assert truth in printed and "順序は推奨しません" in printed


def test_a_sweep_trains_from_scratch_once_and_decodes_each_setting(order_sweep):
    manifest = read_json(order_sweep / "manifest.json")
    assert [each["setting"] for each in manifest["trials"]] == [
        {"order": order, "length": length} for length in (0, 9) for order in ("ar", "gt-prob")
    ]
    [model] = (order_sweep / "adapters").iterdir()
    losses = [each["loss"] for each in read_json(model / "steps.json")]
    assert sum(losses[-10:]) < 0.9 * sum(losses[:10])
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    assert transformers.AutoModelForMaskedLM.from_pretrained(model).config.vocab_size == len(tokenizer)
    assert {(len(row["tokens"]), row["passes"]) for row in predictions(order_sweep, "order-ar_length-9")} == {(9, 3)}
    page = (order_sweep / "report.html").read_text("utf-8")
    assert "skipped 1 too_many_tokens" in page and "4 true responses are longer than 9 tokens" in page


def test_the_command_in_a_sweeps_report_finds_nothing_to_redo(order_sweep, refusal):
    before = times(order_sweep, "*/**/*.*")
    command = shlex.split(read_json(order_sweep / "manifest.json")["command"])[1:]
    anaume(*command)
    assert "--chat-template differs" in refusal(*command, "--chat-template")
    assert times(order_sweep, "*/**/*.*") == before


def test_each_model_of_a_sweep_is_quizzed_once_on_the_one_set_of_passages(quizzed):
    assert {each.name for each in quizzed.glob("predictions/quiz/*")} == {"base", "m-1", "m-1_batch_size-8"}
    assert [each.name for each in quizzed.glob("predictions/ceiling/*")] == ["base"]
    chosen, *met = (pq.read_table(each)["passage_id"].to_pylist() for each in quizzed.glob("**/passages.parquet"))
    assert len(chosen) == 32 and met == [chosen] * 2
    rows = predictions(quizzed, "m-1", "quiz")
    assert all((row["passage_id"] in chosen) == (row["passages"] == "trained") for row in rows)

    def recall(trial, group):
        rows = predictions(quizzed, trial, "quiz")
        right = [row["correct"] for row in rows if (row["format"], row["passages"]) == ("recall", group)]
        return sum(right) / len(right)

    found, trained = figures(quizzed), {"arm": "diffusion", "batch_size": 16}
    assert found[str(trained), "quiz_recall"] == pytest.approx(recall("m-1", "trained"))
    gain = recall("m-1", "held_out") - recall("base", "held_out")
    assert found[str(trained | {"passages": "held_out"}), "quiz_recall_vs_base"] == pytest.approx(gain)
    assert read_json(quizzed / "best.json")["knows_documents"] is False
    assert "is not shown to have learned your documents" in (quizzed / "report.html").read_text("utf-8")


def test_the_model_that_decodes_best_is_said_to_know_only_what_it_gained_on_trained_passages(quizzed, tmp_path, capsys):
    folder = shutil.copytree(quizzed, tmp_path / "copy")

    def rewrite(pattern, change):
        for part in folder.glob(f"predictions/{pattern}/*.parquet"):
            table = pq.read_table(part)
            pq.write_table(table.from_pylist([row | change(row) for row in table.to_pylist()], table.schema), part)

    def said():
        anaume("report", folder)
        return capsys.readouterr().out, read_json(folder / "best.json")["knows_documents"]

    rewrite("decoded/*", lambda row: {"blanks": [each | {"correct": "size" in row["trial"]} for each in row["blanks"]]})
    rewrite("quiz/*size-8", lambda row: {"correct": row["correct"] or row["passages"] == "trained"})
    printed, knows = said()
    assert knows and "The diffusion model (batch_size=8) has learned the wording" in printed
    rewrite("quiz/*size-8", lambda row: {"correct": True})
    printed, knows = said()
    assert not knows and "may only have grown used to this kind of text" in printed


def test_no_samples_keeps_a_sweeps_questions_out(quizzed, tmp_path, capsys):
    folder = shutil.copytree(quizzed, tmp_path / "copy")
    assert (folder / "quiz.xlsx").is_file()
    anaume("report", folder, "--no-samples", "--language", "ja")
    assert not (folder / "quiz.xlsx").exists()
    assert "記録.jsonl" not in (folder / "report.html").read_text("utf-8")
    assert "文書を覚えたことは確認できません" in capsys.readouterr().out


def test_a_sweep_without_a_set_is_quizzed_on_held_out_passages(masked_folder, dataset, tmp_path, capsys):
    words = [*sweep_words(masked_folder, dataset), "--out", tmp_path]
    anaume(*words, "--passages", 0, "--quiz-passages", 0)
    assert not (tmp_path / "predictions/quiz").exists() and "quiz" not in capsys.readouterr().out.split("Report:")[0]
    before = times(tmp_path, "adapters/*/*.*") | times(tmp_path, "predictions/*/*/*")
    anaume(*words, "--passages", 0)
    assert before.items() < (times(tmp_path, "adapters/*/*.*") | times(tmp_path, "predictions/*/*/*")).items()
    assert {row["passages"] for row in predictions(tmp_path, "m-1", "quiz")} == {"held_out"}
    assert "quizzed on held-out passages only" in capsys.readouterr().out


def test_a_sweep_finishes_where_the_quiz_can_tell_nothing(masked_folder, dataset, tmp_path, capsys, monkeypatch):
    words = [*sweep_words(masked_folder, dataset), "--out", tmp_path]
    anaume(*words, "--passages", 3)
    assert "training must cover 24 passages" in capsys.readouterr().out

    def unspellable(model, row):
        raise Unencodable("unspellable_word")

    monkeypatch.setattr(quiz, "encoded", unspellable)
    anaume(*words, "--overwrite")
    printed = capsys.readouterr().out
    assert "cannot spell the quiz's terms" in printed and "What is needed" not in printed
    assert len(pq.read_table(tmp_path / "passages.parquet")) == 32
    assert predictions(tmp_path, "order-margin")


def test_merged_runs_stand_beside_the_published_values(order_sweep, decoded, tmp_path):
    anaume("report", order_sweep, decoded, "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "orders.csv").read_text("utf-8-sig").splitlines()))
    assert {row["dataset"] for row in rows} == {"gsm8k", "blanks"}
    # A length of 9 is in neither of the paper's tables.
    assert {(row["order"], row["published"]) for row in rows if row["published"]} == {
        ("ar", "0.595"),
        ("gt-prob", "0.77"),
    }
    assert r"gt-prob $^\dagger$ & 0.000 {\scriptsize (0.000--0.490)} & 0.770" in (tmp_path / "orders.tex").read_text()


def test_rankings_are_a_dataset_tied_to_their_tokenizer(
    masked_folder, model_folder, dataset, tmp_path, refusal, capsys
):
    anaume("rank", "--model", masked_folder, "--data", dataset, "--max-states", 2, "--out", tmp_path)
    rows, counts = pq.read_table(tmp_path / "train").to_pylist(), read_json(tmp_path / "manifest.json")["counts"]
    tasks = {row["id"]: row for row in pq.read_table(dataset / "train").to_pylist() if row["blanks"]}
    assert {row["example_id"] for row in rows} == set(tasks)
    assert len({row["id"] for row in rows}) == len(rows) == counts["states"] <= 2 * len(tasks)
    for row in rows:
        assert [each["hint"] for each in row["hints"]] == [each["hint"] for each in tasks[row["example_id"]]["blanks"]]
    anaume("show", tmp_path, "--limit", 1)
    assert "[MASK]" in capsys.readouterr().out
    assert "another tokenizer" in refusal("show", tmp_path, "--model", model_folder)


def test_a_diffusion_adapter_covers_every_layer_and_fills_masks(masked_folder, dataset, tmp_path, capsys):
    options = [
        "--objective",
        "diffusion",
        "--model",
        masked_folder,
        "--data",
        dataset,
        "--examples",
        8,
        "--batch-size",
        4,
    ]
    anaume("train", *options, "--out", tmp_path / "1")
    assert any(
        "intermediate.dense.lora_B" in name and each.any()
        for name, each in load_file(tmp_path / "1/adapter_model.safetensors").items()
    )
    capsys.readouterr()
    anaume("generate", "--adapter", tmp_path / "1", "--infill", "金融庁は[MASK*3]を図る。")
    filled = capsys.readouterr().out.strip()
    assert filled.startswith("金融庁は") and filled.endswith("を図る。") and "MASK" not in filled and len(filled) > 8


def test_berts_objective_runs_on_a_raw_corpus(masked_folder, corpus, tmp_path):
    options = ["--objective", "mlm", "--next-sentence", "--full", "--examples", 8, "--batch-size", 4]
    anaume("train", *options, "--model", masked_folder, "--corpus", corpus, "--out", tmp_path)
    assert read_json(tmp_path / "manifest.json")["usage"]["rows"]["rows"] == 60  # each passage once
    trained, name = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path), "bert.embeddings.LayerNorm.weight"
    assert not torch.equal(trained.state_dict()[name], tiny_masked.model().state_dict()[name])
    assert load_file(tmp_path / "next_sentence.safetensors")["2.weight"].shape == (2, 16)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("decode --model CAUSAL --data DATA", "not a masked"),
        ("decode --model NO_MASK --data DATA", "no mask token"),
        ("decode --model MASKED --data DATA --orders best", "no order 'best'"),
        ("decode --model MASKED --data DATA --length 8", "filled in place"),
        ("decode --model MASKED --data SUMS --length 600", "too_many_tokens"),
        ("rank --model MASKED --data SUMS --split validation", "no validation rows"),
        (
            "train --model MASKED --data DATA",
            "not a causal language model; it trains with --objective diffusion or mlm",
        ),
        ("train --model MASKED --data SUMS --objective mlm", "holds problems"),
        ("train --model MASKED --data DATA --objective diffusion --full --lora-rank 4", "is for LoRA"),
        ("train --data DATA --objective mlm --from-scratch '{model_type: bert, hiden_size: 8}'", "no 'hiden_size'"),
        ("train --data DATA --objective mlm --from-scratch '{model_type: gpt2}'", "not a masked"),
        ("train --data DATA --objective mlm --from-scratch '{model_type: bert, hidden_act: gleu}'", "gleu"),
        ("sweep --model MASKED --data DATA --objective diffusion --grid schedule=linear,cosine", "shapes training"),
        ("sweep --model MASKED --data DATA --grid length=true,8", "0 is the true length"),
        ("sweep --model MASKED --data DATA --orders all --lr 0.1", "add --objective diffusion"),
        ("sweep --model MASKED --data DATA --orders all --quiz-passages 8", "add --objective diffusion"),
        ("sweep --model MASKED --data SUMS --objective diffusion --quiz-passages 8", "is for a dataset of tasks"),
        ("sweep --model MASKED --data DATA --objective diffusion --pad-to 8", "filled in place"),
        ("sweep --model CAUSAL --data DATA --steps 4", "add --orders"),
    ],
)
def test_a_mistake_gets_one_line_and_no_folder(
    words, message, model_folder, masked_folder, dataset, sums, tmp_path, refusal
):
    shutil.copytree(masked_folder, tmp_path / "model")
    settings = read_json(masked_folder / "tokenizer_config.json") | {"mask_token": None}
    (tmp_path / "model/tokenizer_config.json").write_text(json.dumps(settings))
    paths = {
        "CAUSAL": model_folder,
        "MASKED": masked_folder,
        "NO_MASK": tmp_path / "model",
        "DATA": dataset,
        "SUMS": sums,
    }
    assert message in refusal(*(paths.get(word, word) for word in shlex.split(words)), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
