import html
import re
import shlex
import shutil

import docx
import pyarrow.parquet as pq
import pytest

from tests import tiny
from tests.workflows.helpers import anaume, dry_run, headlines, read_json, rows, sweep_flags, times
from workflows import cli
from workflows.configs import ModelOptions
from workflows.evaluate.general import GeneralEvaluator
from workflows.models import ref
from workflows.trials import training as trials


@pytest.fixture(scope="module")
def swept(corpus, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    anaume("sweep", *sweep_flags(corpus, model_folder), "--m", "0,1", "--out", folder)
    return folder


@pytest.fixture
def copied(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "sweep")


def page(folder):
    return html.unescape((folder / "report.html").read_text("utf-8"))


def test_each_task_is_learned_best_by_the_m_that_trains_on_it(swept):
    blank, continuation = headlines(swept, "blank_loss"), headlines(swept, "continuation_loss")
    assert blank[1] < min(blank[0], blank[None])
    assert continuation[0] < min(continuation[1], continuation[None])


def test_every_trial_has_the_same_budget_and_meets_the_same_held_out_rows(swept):
    for name, task in (("m-0", "continuation"), ("m-1", "blank")):
        assert read_json(swept / "adapters" / name / "manifest.json")["usage"][task]["examples"] == 48
    predictions = pq.read_table(swept / "predictions/tasks").to_pylist()
    ids = [{row["id"] for row in predictions if row["trial"] == name} for name in ("base", "m-0", "m-1")]
    assert ids[0] == ids[1] == ids[2] < {row["id"] for row in rows(swept / "tasks") if row["split"] == "validation"}
    assert len(ids[0]) == 12


@pytest.mark.parametrize("source", ["--corpus", "--data"])
def test_a_dry_run_foretells_a_sweeps_steps_and_tokens_and_writes_nothing(
    source, swept, corpus, model_folder, tmp_path, capsys
):
    words = sweep_flags(corpus, model_folder)
    words = words if source == "--corpus" else ["--data", swept / "tasks", *words[2:-2]]
    options, trials = dry_run(capsys, "sweep", *words, "--m", "0,1", "--device", "cpu", "--out", tmp_path / "out")
    assert (options["lr"], options["lora_rank"]) == (0.02, 16)
    assert len(options) < 20 and not options.keys() & {"thoughts_per_step", "temperature"}
    assert list(trials) == ["m-0", "m-1"]
    for name, figures in trials.items():
        steps = read_json(swept / f"adapters/{name}/steps.json")
        assert figures == [len(steps), 48, pytest.approx(sum(step["tokens"] for step in steps), rel=0.1)]
    assert not list(tmp_path.iterdir())


def test_the_summary_has_one_headline_for_each_setting_and_metric(swept):
    entries = read_json(swept / "summary.json")
    keys = [(str(each["setting"]), each["metric"]) for each in entries if each["headline"]]
    assert len(keys) == len(set(keys)) == 3 * 8 + 2 * 3 + 2  # the trained have three _vs_base, and m=1 two _vs_m0
    assert all(each["low"] <= each["value"] <= each["high"] and each["n"] > 0 for each in entries)


def test_lower_losses_without_answers_get_no_adapter_recommended(swept):
    best = read_json(swept / "best.json")
    assert (read_json(swept / "manifest.json")["winner"], best["adapter"], best["metric"]) == (
        "base",
        None,
        "quiz_free",
    )
    assert re.search("<h1>(.*)</h1>", page(swept))[1].startswith("No adapter is recommended")


def test_naming_a_metric_later_picks_the_winner_and_trains_nothing(copied, corpus, model_folder):
    before = times(copied, "[ap]*/**/*")
    anaume("sweep", *sweep_flags(corpus, model_folder), "--m", 0, 1, "--metric", "blank_loss", "--out", copied)
    assert times(copied, "[ap]*/**/*") == before
    assert read_json(copied / "manifest.json")["winner"] == "m-1"
    assert read_json(copied / "best.json")["adapter"] == "adapters/m-1"
    assert "<h1>Recommended by blank loss: m=1" in page(copied)


def test_benchmarks_are_scored_on_a_finished_sweep_without_retraining(copied, corpus, model_folder, suite):
    before = times(copied, "adapters/*/*") | times(copied, "predictions/*/*/*")
    words = ["sweep", *sweep_flags(corpus, model_folder), "--out", copied]  # without --m
    anaume(*words, "--benchmark", f"finance={suite}", "--shots", 0, 2, "--benchmark-limit", 10)
    scored = times(copied, "adapters/*/*") | times(copied, "predictions/*/*/*")
    assert before.items() < scored.items()
    assert len(scored) - len(before) == 3 * 2 * 2  # models, benchmarks, numbers of shots
    assert len(headlines(copied, "accuracy")) == len(headlines(copied, "macro_f1")) == 3
    assert headlines(copied, "accuracy_vs_m0").keys() == {1}
    assert read_json(copied / "best.json")["against"]["base"]["n"] in range(16, 25)  # about half of 40
    assert "Δ accuracy from the base, 2-shot" in page(copied)
    assert "## Accuracy, 2-shot" in (copied / "benchmarks.md").read_text("utf-8")

    anaume(*words, "--benchmark-limit", 10, "--language", "ja")  # they stay in the sweep
    assert times(copied, "adapters/*/*") | times(copied, "predictions/*/*/*") == scored
    assert "<h1>正答率による推奨" in page(copied)


def test_more_trials_extend_a_sweep_and_a_failed_one_is_shown(copied, corpus, model_folder):
    before = times(copied, "adapters/*/*")
    anaume("sweep", *sweep_flags(corpus, model_folder), "--trials", "{m: 0.5}", "{m: 0.5, lr: 1e30}", "--out", copied)
    assert before.items() < times(copied, "adapters/*/*").items()
    assert headlines(copied, "blank_loss").keys() == {None, 0, 0.5, 1}
    assert "failed: training diverged" in page(copied)
    assert not (copied / "adapters/m-0.5_lr-1e+30/manifest.json").exists()

    command = shlex.split(re.search("<pre[^>]*>(.*)</pre>", page(copied))[1])
    assert [trial.name for trial in trials.plan(cli.parse(command[1:])[1].sweep)] == [
        "m-0",
        "m-0.5",
        "m-0.5_lr-1e+30",
        "m-1",
    ]

    anaume("sweep", *sweep_flags(corpus, model_folder), "--m", 0, "--out", copied)  # the trained stay, the failed goes
    assert [each["name"] for each in read_json(copied / "manifest.json")["trials"]] == ["base", "m-0", "m-0.5", "m-1"]


def test_any_other_change_is_refused(copied, corpus, model_folder, refusal):
    assert "--lora-rank was 16, now 4" in refusal(
        "sweep", *sweep_flags(corpus, model_folder), "--lora-rank", 4, "--out", copied
    )
    assert (copied / "manifest.json").exists()


def test_an_m_that_the_corpus_cannot_give_is_refused_and_leaves_the_folder_usable(model_folder, tmp_path, refusal):
    (tmp_path / "a.txt").write_text("".join(tiny.TEXTS).replace("。", "。\n"), "utf-8")
    out = tmp_path / "out"
    words = ["sweep", *sweep_flags(tmp_path / "a.txt", model_folder), "--examples", 4, "--limit", 1, "--out", out]
    assert "m=0 needs continuation rows" in refusal(*words)
    assert not (out / "adapters").exists()

    anaume(*words, "--m", 1)
    before = times(out, "*.json")
    assert "m=0.5 needs continuation rows" in refusal(*words, "--m", 0.5)
    assert times(out, "*.json") == before


def test_the_report_needs_no_network_and_can_leave_all_text_out(copied):
    assert page(copied).count("<svg") == 7
    assert not re.search(r"https?:|<script|<link|src=", page(copied))
    assert "本文: " in page(copied)
    assert "本文: " in page(copied / "tasks")
    anaume("report", copied, "--no-samples")
    assert not re.search("[ぁ-んァ-ン一-龠]", page(copied))
    texts = [text[:8] for text in tiny.TEXTS]
    assert not [text for text in ("本文", *texts) if text in page(copied / "tasks")]


def test_show_prints_each_models_answer(swept, capsys):
    anaume("show", swept, "--limit", 2)
    assert re.findall(r"^  (\S+): loss", capsys.readouterr().out, re.MULTILINE) == ["base", "m-0", "m-1"] * 2


def test_the_demo_is_a_sweep_of_the_bundled_handbook(model_folder, masked_folder, tmp_path):
    anaume(
        "demo",
        "--masked-model",
        masked_folder,
        "--model",
        model_folder,
        "--m",
        0.5,
        "--examples",
        4,
        "--quiz-passages",
        0,
        "--limit",
        2,
        "--out",
        tmp_path,
    )
    assert {row["source"] for row in rows(tmp_path / "tasks")} == {"handbook.jsonl"}
    assert headlines(tmp_path, "blank_loss").keys() == {None, 0.5}
    orders = [each["setting"]["order"] for each in read_json(tmp_path / "orders/manifest.json")["trials"]]
    assert orders == ["random", "ar", "margin", "gt-margin"]
    assert "<h1>Use " not in page(tmp_path / "orders")
    anaume("report", tmp_path, "--no-samples")
    assert not any(re.search("[ぁ-ん]", page(each)) for each in (tmp_path, tmp_path / "tasks", tmp_path / "orders"))


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["--config", "finance", "--device", "cpu"], "--metric accuracy needs a --benchmark"),
        (["--benchmark", "exam=no/such.csv"], "there is no benchmark file"),
        (["--metric", "fim_loss"], "make the tasks with --fim"),
        (["--metric", "quiz_recall"], "needs the quiz, and it is off"),
        (["--general-text", "nowhere"], "--general-text nowhere is no file"),
    ],
)
def test_a_dry_run_refuses_what_the_run_would(words, why, corpus, model_folder, tmp_path, refusal):
    words = ["sweep", *sweep_flags(corpus, model_folder), *words, "--out", tmp_path / "out"]
    assert why in refusal(*words, "--dry-run")
    assert why in refusal(*words)
    assert not (tmp_path / "out").exists()


def test_a_japanese_report_warns_of_its_dataset_in_japanese(model_folder, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    fees = [f"残高証明書の発行手数料は{fee}円とする。" for fee in (880, 1100)]
    (corpus / "a.txt").write_text(
        "\n".join([*tiny.TEXTS[:8], *fees, "担当は山田太郎様で、電話は090-1234-5678である。"]), "utf-8"
    )
    (corpus / "古い.doc").touch()
    words = [*sweep_flags(corpus, model_folder), "--m", 1, "--examples", 4, "--limit", 1, "--language", "ja"]
    anaume("sweep", *words, "--no-mask-personal", "--out", tmp_path / "out")
    warnings = re.findall('<p class="warning".*?>(.*?)</p>', (tmp_path / "out/report.html").read_text("utf-8"))
    assert all(
        any(each in warning for warning in warnings) for each in (".docx 形式で", "数値だけが異なる", "個人情報")
    )
    assert not any(re.search("[a-z]+ [a-z]+ [a-z]+", warning) for warning in warnings)


def test_general_text_is_read_from_a_folders_documents_and_other_files_are_named(model_folder, tmp_path, capsys):
    (folder := tmp_path / "general").mkdir()
    document = docx.Document()
    for text in tiny.TEXTS[:3]:
        document.add_paragraph(text)
    document.save(folder / "a.docx")
    (folder / "b.txt").write_text(tiny.TEXTS[3], "utf-8")
    (folder / "c.png").touch()
    assert sum(map(len, GeneralEvaluator.of(ref.find(ModelOptions(model=str(model_folder))), [str(folder)]).parts)) == 4
    assert "skips 1 file(s) of other types: c.png" in capsys.readouterr().err
