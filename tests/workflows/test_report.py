import csv
import dataclasses
import io

import numpy as np
import pytest

from workflows import terminal
from workflows.analysis import benchmarks as measures
from workflows.analysis.choice import choose
from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import ACCURACY, Measure
from workflows.analysis.models import Analysis
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Run, by_setting
from workflows.analysis.summary import of_metrics
from workflows.evaluate.held_out import HeldOutEvaluator
from workflows.report import publish
from workflows.report.models import content, tables
from workflows.report.models.verdict import Verdict
from workflows.report.tables import as_markdown, gap_cell
from workflows.store.location import Location
from workflows.store.records import ModelRecord, ModelsManifest, TrainingManifest

MARKUP = "<i>注意</i>=2+2 の<script>規約</script>を改める。"
METRICS, MODEL = HeldOutEvaluator.metrics, {"model": ModelRecord(MARKUP, ""), "tokenizer": {}}
TRUTHS = [0, 1, 2, 2] * 15


def prediction(passage, loss, *correct, text="問"):
    return {
        "id": passage,
        "passage_id": passage,
        "task": "blank",
        "prompt": text,
        "completion": text,
        "prediction": text,
        "loss": loss,
        "format_valid": True,
        "exact_match": all(correct),
        "blanks": [{"length": 3 + at, "correct": each} for at, each in enumerate(correct)],
    }


def graded(picks, truths=TRUTHS, choices="ABCD"):
    pairs = enumerate(zip(picks, truths, strict=True))
    return [{"group": str(n), "choices": choices, "answer": t, "picked": p, "correct": p == t} for n, (p, t) in pairs]


def right_on(count):
    return graded([truth if at < count else 3 for at, truth in enumerate(TRUTHS)])


def run(m, losses=(), text="問", answers=(), **setting):
    held_out = [prediction(str(at), loss, False, text=text) for at, loss in enumerate(losses)]
    answers = {Measure(ACCURACY, *paper): rows for paper, rows in dict(answers).items()}
    if m is None:
        return Run("base", {"arm": "base"}, None, {"tasks": held_out}, METRICS, answers)
    trained = TrainingManifest(**MODEL, objective="sft", counts={}, drops={}, usage={})
    return Run(f"m-{m}", {"m": m} | setting, None, {"tasks": held_out}, METRICS, answers, trained, [2.0, 1.0])


def summary(results):
    return [entry for result in results for entry in of_metrics(result, results)]


def verdict(runs, metric, language="en"):
    results = by_setting(runs)
    return Verdict(runs, results, choose(results, metric) if metric else None, language)


def test_accuracy_counts_blanks_and_exact_match_counts_answers():
    rows = [prediction("a", 1, True, True, False), prediction("b", 3, True)]
    samples = by_setting([Run("base", {}, None, {"tasks": rows}, METRICS)])[0].samples
    overall = {each.metric: sample.mean for each, sample in samples.items() if not each.part}
    assert overall == {"blank_loss": 2, "blank_accuracy": 0.75, "exact_match": 0.5, "format_validity": 1}
    assert {each.part[1]: s.mean for each, s in samples.items() if each.part} == {3: 1, 4: 1, 5: 0}


def test_chance_majority_and_macro_f1_by_hand():
    rows = graded([0, 0, 1, 1, 0], [0, 0, 0, 1, -1], choices="pn")
    assert (measures.chance(rows), measures.majority(rows), measures.pick_shares([rows])) == (0.4, 0.6, [0.6, 0.4])
    # F1 is 2·2/(3+3) for positive, 2·1/(2+1) for negative, and 0 for neutral.
    assert measures.macro_f1([rows]).value == pytest.approx((2 / 3 + 2 / 3 + 0) / 3 * 1.5)


def test_a_model_that_always_picks_one_choice_is_pointed_out():
    runs = [run(None, answers={("fp2", 0): graded([2] * 60)}), run(1, answers={("fp2", 0): right_on(50)})]
    [warning] = verdict(runs, ACCURACY).warnings()
    assert warning.startswith("fp2, 0-shot: choice 3 (C) is picked 90% of the time or more by base.")
    assert measures.collapsed_on(graded([1] * 20, [1] * 20)) is None


def test_the_base_is_recommended_unless_training_shows_a_gain():
    def best(count):
        runs = [run(m, answers={("fp2", 0): right_on(n)}) for m, n in ((None, 30), (0, 2), (0.5, count))]
        record = choose(by_setting(runs), ACCURACY).record("a model")
        return record["adapter"], record["verdict"], record["picked"]["trial"], sorted(record["against"])

    assert best(60) == ("adapters/m-0.5", "gain", "m-0.5", ["base", "m0"])
    assert best(32) == (None, "no detectable difference", "m-0.5", ["base", "m0"])
    assert best(8) == (None, "harm", "m-0.5", ["base", "m0"])


def test_without_the_base_nothing_is_said_of_a_gain():
    results = by_setting([run(1, [1, 2], answers={("fp2", 0): right_on(60)})])
    assert choose(results, ACCURACY) is None
    record = choose(results, "blank_loss").record("a model")
    assert (record["trial"], record["verdict"]) == ("m-1", "not compared")


def test_settings_of_one_arm_stay_apart_and_each_meets_the_base():
    settings = [{"arm": "base"}, *({"arm": "text", "lr": lr, "seed": seed} for lr in (1, 2) for seed in (0, 1))]
    runs = [dataclasses.replace(run(None, answers={("fp2", 0): right_on(9)}), setting=each) for each in settings]
    results = by_setting(runs)
    assert [(each.label, len(each.runs)) for each in results] == [("base", 1), ("text, lr=1", 2), ("text, lr=2", 2)]
    assert [each["setting"]["lr"] for each in summary(results) if each["metric"] == "accuracy_vs_base"] == [1, 2]


def test_a_lead_is_judged_on_paired_rows_in_either_language():
    spread = np.arange(20.0) + 1
    steady, lucky = ([run(None, spread), run(1, each - 0.1)] for each in (spread, spread[::-1]))
    assert verdict(steady, "blank_loss").sentences()[0] == "Recommended by blank loss: m=1."
    assert "the untuned base. Training made no detectable difference." in verdict(lucky, "blank_loss").sentences()[0]
    assert verdict(steady, "blank_loss", "ja").sentences()[0] == "空欄の損失による推奨: m=1。"
    assert "検出できる差はありません" in verdict(lucky, "blank_loss", "ja").sentences()[0]
    assert "推奨はありません" in verdict(lucky, None, "ja").sentences()[0]


def test_one_item_is_too_few_to_judge():
    assert "too few" in verdict([run(None, [2]), run(1, [1])], "blank_loss").sentences()[2]


def test_seeds_are_averaged_and_domains_are_unweighted_means():
    def answers(count):
        sets = {"fp2": right_on(count), "cma_basics": right_on(60)[:4], "medqa": right_on(0)}
        return {(name, shots): rows for name, rows in sets.items() for shots in (0, 2)}

    results = by_setting([run(None, answers=answers(0)), *(run(1, answers=answers(n), seed=n) for n in (12, 36))])
    entries = [each for each in summary(results) if each["setting"].get("m") == 1]
    values = {(*each["setting"].values(), each["metric"]): each["value"] for each in entries}
    assert values[1, "fp2", 2, "accuracy"] == pytest.approx(0.4)
    assert values[1, "finance", 0, "accuracy"] == pytest.approx(0.7)
    assert values[1, "finance", 0, "accuracy_vs_base"] == pytest.approx(0.2)
    assert values[1, 36, "mean", "accuracy"] == pytest.approx(1.6 / 3)
    assert [(each["setting"], each["metric"]) for each in entries if each["headline"]] == [
        ({"m": 1, "benchmark": "mean"}, metric) for metric in ("accuracy", "accuracy_vs_base")
    ]

    rows = {(r["setting"], r["benchmark"], r["shots"]): r for r in csv.DictReader(io.StringIO(tables.as_csv(results)))}
    fp2 = rows["m=1", "fp2", "0"]
    assert [fp2[name] for name in ("value", "chance", "majority", "vs_base")] == ["0.4", "0.25", "0.5", "0.4"]
    assert "| majority | 0.500 | 0.500 | 0.500 | 0.500 | 0.500 |" in as_markdown([*tables.benchmarks(results)])


def test_text_stays_text_in_the_page_and_its_plots(tmp_path, monkeypatch):
    runs = [run(None, [1, 2], MARKUP), *(run(1, [1, 2], MARKUP, lora_targets=[t]) for t in ("<i>層$x$", "頭"))]
    results = by_setting(runs)
    manifest = ModelsManifest(**MODEL, split="validation", warnings=[MARKUP], command=MARKUP)
    monkeypatch.setattr(
        Analysis, "read", lambda *_: Analysis(manifest, runs, results, Outcome(results, None, None, {}))
    )
    made = content.read(None, manifest)
    publish.write(Location.of(str(tmp_path)), dataclasses.replace(made, verdict=[MARKUP], warnings=[MARKUP]))
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "<i>" not in html
    assert "<script>" not in html
    assert "&lt;i&gt;注意&lt;/i&gt;=2+2" in html
    assert "&lt;i&gt;層$x$</text>" in html
    assert r"\<i\>" in as_markdown([*tables.declared(results)])


def test_a_marked_difference_never_reads_as_zero():
    assert gap_cell(Estimate(-0.0002, -0.00037, -0.00003, 9))[:2] == ("*-0.00020", "-0.00037 to -0.00003")
    assert gap_cell(Estimate(-0.0002, -0.0007, 0.0003, 9)).text == "-0.000"
    assert gap_cell(Estimate(0.25, 0.1, 0.4, 9))[:2] == ("*+0.250", "+0.100 to +0.400")


def test_text_stays_text_in_the_terminal(capsys):
    terminal.show(f"\x1b[2J{MARKUP}\r")
    assert capsys.readouterr().out == f"\\x1b[2J{MARKUP}\\r\n"
