import numpy as np
import pytest

from workflows import metrics, terminal
from workflows.report import page, verdict
from workflows.report.results import Result

MARKUP = "<i>注意</i>=2+2 の<script>規約</script>を改める。"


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


def result(m, losses, text="問", **setting):
    predictions = [prediction(str(at), loss, False, text=text) for at, loss in enumerate(losses)]
    observations, _ = metrics.observe(predictions)
    estimates = {name: metrics.estimate(values, not metrics.is_loss(name)) for name, values in observations.items()}
    if m is None:
        return Result("base", {"arm": "base"}, None, predictions, observations, estimates)
    training = {"usage": {}, "drops": {}}
    return Result(f"m-{m}", {"m": m} | setting, None, predictions, observations, estimates, {}, training, [2.0, 1.0])


def test_accuracy_counts_blanks_and_exact_match_counts_answers():
    by_metric, by_length = metrics.observe([prediction("a", 1, True, True, False), prediction("b", 3, True)])
    values = {name: metrics.estimate(each, is_share=False).value for name, each in by_metric.items()}
    assert values == {"blank_loss": 2, "blank_accuracy": 0.75, "exact_match": 0.5, "format_validity": 1}
    assert {length: metrics.estimate(each, True).value for length, each in by_length.items()} == {3: 1, 4: 1, 5: 0}


def test_more_draws_of_the_same_passages_do_not_narrow_an_interval():
    once = {str(at): [float(at % 7)] for at in range(40)}
    many = {passage: values * 10 for passage, values in once.items()}
    assert metrics.estimate(many, False)[:3] == pytest.approx(metrics.estimate(once, False)[:3])


def test_an_interval_is_as_wide_as_the_normal_one():
    values = np.random.default_rng(0).normal(size=400)
    _, low, high, _ = metrics.estimate({str(at): [value] for at, value in enumerate(values)}, False)
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.08)


def test_no_right_answer_in_ten_is_not_certainty():
    assert metrics.estimate({str(at): [0] for at in range(10)}, True) == pytest.approx((0, 0, 0.2775, 10), abs=1e-4)


def test_the_base_can_win_and_wins_ties():
    results = [result(0, [3, 4, 5]), result(None, [1, 2, 3])]
    assert verdict.winner(results, "blank_loss").is_base
    assert verdict.winner(results, "blank_accuracy").is_base
    assert verdict.winner(results, None) is None


def test_a_lead_is_judged_on_paired_rows():
    spread = np.arange(20.0)
    steady = verdict.sentences([result(None, spread), result(1, spread - 0.1)], "blank_loss")
    lucky = verdict.sentences([result(None, spread), result(1, spread[::-1] - 0.1)], "blank_loss")
    assert steady[1].endswith("a detectable difference.")
    assert lucky[1].endswith("no detectable difference.")


def test_text_stays_text_in_the_page_and_its_plots():
    results = [result(None, [1, 2], MARKUP), *(result(1, [1, 2], MARKUP, lora_targets=[t]) for t in ("<i>層$x$", "頭"))]
    facts = {"model": {"name": MARKUP}, "counts": {"blank": 2, "continuation": 0}, "drops": {}, "split": "validation"}
    html = page.render(results, None, [MARKUP], facts | {"warnings": [MARKUP], "samples": True, "command": MARKUP})
    assert "<i>" not in html
    assert "<script>" not in html
    assert "&lt;i&gt;注意&lt;/i&gt;=2+2" in html
    assert "&lt;i&gt;層$x$</text>" in html


def test_text_stays_text_in_the_terminal(capsys):
    terminal.show(f"\x1b[2J{MARKUP}\r")
    assert capsys.readouterr().out == f"\\x1b[2J{MARKUP}\\r\n"
