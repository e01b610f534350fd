import math
import shutil
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from bench.frontier import named
from tests.workflows.helpers import STORED, anaume, read_json
from workflows.analysis import intervals
from workflows.research.diffusion import frontier, scores
from workflows.research.diffusion.report import tables, verdict
from workflows.research.diffusion.report.frontier_plot import frontier_plot
from workflows.store.records import DecodeTrialRecord

ROWS = range(200)
PICKING, JUDGING = (
    [int(group) for group in half.groups]
    for [half] in intervals.halves([intervals.Sample.of([[0] * len(ROWS)], list(map(str, ROWS)), True)])
)


def score(order, passes, wrong=(), rows=ROWS, **setting):
    trial = DecodeTrialRecord(order, setting, uses_truth=order.startswith("gt-"), decoding={"length": 8} | setting)
    rows = [{"group": str(at), "correct": at not in wrong, "blanks": [], "passes": passes} for at in rows]
    return scores.Score(trial, {"order": order} | setting, "gsm8k", [], rows)


def said(found, language="en"):
    return " ".join(verdict.sentences(found, scores.choose(found), language, frontier.saving(found)))


def test_the_cheapest_that_keeps_up_is_named_with_what_it_may_lose():
    found = [
        score("margin", 20),
        score("margin", 10, PICKING[:1], steps=10),
        score("margin", 5, PICKING[:1] + JUDGING[:2], steps=5),
        score("margin", 2, range(60), steps=2),
    ]
    saving = frontier.saving(found)
    assert saving.best is found[0] and saving.cheapest is found[1]
    # 1 of 200 rows is lost, and one disagreement is imagined. 1.6525 is the one-sided t at 199 degrees of freedom.
    bound = 0.005 + 1.6525 * math.sqrt((0.995**2 + 199 * 0.005**2 + 1) / 200**2)
    assert saving.most_lost == pytest.approx(bound, abs=1e-4)
    assert "is margin (steps=10): accuracy 0.995" in said(found) and "10.0 passes, 50% fewer" in said(found)
    assert "loses at most 1.7 points" in said(found)
    assert "margin (steps=10) です" in said(found, "ja") and "最大 1.7 ポイント" in said(found, "ja")


def test_a_loss_that_is_neither_detected_nor_ruled_out_keeps_a_setting_from_being_named():
    best, cheap = score("margin", 20), score("ar", 2, PICKING[:1] + JUDGING[:2])
    assert cheap.against(best).high > 0
    assert frontier.saving([best, cheap]).cheapest is best
    assert "The nearest is ar, in 2.0" in said([best, cheap]) and "More rows may show it" in said([best, cheap])


def test_a_setting_that_was_picked_by_luck_is_not_named_for_being_the_best():
    lucky, better = score("ar", 2, JUDGING[:10]), score("margin", 20, PICKING[:1])
    saving = frontier.saving([lucky, better])
    assert saving.best is lucky and saving.cheapest is None


@pytest.mark.parametrize(("accuracies", "rows"), [([0.75] * 4 + [0.8], 100), ([0.75, 0.8], 500)])
def test_a_setting_5_points_worse_is_named_in_at_most_5_percent_of_sweeps(accuracies, rows):
    assert named(accuracies, rows, 60, np.random.default_rng(0))[:-1].sum() <= 0.05


def test_an_equal_and_cheaper_setting_is_named_in_80_percent_of_sweeps_of_2000_rows():
    assert named([0.8, 0.8], 2000, 100, np.random.default_rng(0))[0] >= 0.8


def test_only_what_can_be_used_on_new_text_is_a_candidate():
    best = score("margin", 20, PICKING[:1])
    others = [score("gt-margin", 1), score("margin", 1, arm="base"), score("ar", 1, length=0)]
    assert frontier.frontier([best, *others]) == [best] and frontier.saving([best, *others]).cheapest is best
    free = score("margin", 9, PICKING[:2], length=0, free_length=True)
    assert frontier.saving([best, free, *others]).cheapest is free and free.label == "margin (free length)"
    assert "Of the trained settings, margin did best." in said([best, free, *others])
    assert [each.title.split()[-2] for each in tables.main([best, free, *others])] == ["true", "fixed", "free"]


def test_nothing_is_named_on_a_few_rows_or_for_a_trifling_saving():
    assert frontier.saving([score("margin", 20, rows=range(29)), score("ar", 2, [0], rows=range(29))]) is None
    assert "No other setting takes notably fewer" in said([score("margin", 20), score("ar", 19.5, PICKING[:1])])


def test_any_order_of_a_planner_on_blanks_comes_with_the_caveat():
    found = [score("margin", 4, range(100)), score("planner-beam", 12)]
    for row in (row for each in found for row in each.rows):
        row["blanks"] = [{"correct": row["correct"], "length": 4}]
    found[1].trial = replace(found[1].trial, planner="planners/m-1")
    assert "A planner can know words" in said(found) and "planner" not in said(found[:1])


def on_blanks(order, right, seen=None, spelled=()):
    found = score(order, 4)
    for at, row in enumerate(found.rows):
        row["blanks"] = [{"answer": str(at), "correct": at in right, "length": 4}]
        if seen is not None:
            row["blanks"][0] |= {"seen": at in seen, "by_phrases": at in spelled}
    found.trial = replace(found.trial, planner="planners/m-1" if order == "planner" else None)
    return found


def test_a_planner_that_only_remembers_does_not_win():
    seen = range(150)
    found = [
        on_blanks("margin", range(0, 200, 2)),
        on_blanks("planner", [*seen, *range(150, 200, 10)], seen, spelled=range(152)),
    ]
    scores._agree_on_seen(found)
    assert "Use margin: new_answer_accuracy 0.500" in said(found) and "of the 50 new answers" in said(found)
    assert "On new answers, planner differs from margin by -0.400" in said(found)
    assert "phrases spell 0.040" in said(found) and "新しい答え 50 件" in said(found, "ja")
    [table] = tables.new_and_seen(found)
    assert {label: [each.text for each in cells] for label, cells in table.rows.items()} == {
        "phrases without the model": ["0.040", "1.000", "0.760"],
        "margin": ["0.500", "0.500", "0.500"],
        "planner": ["0.100", "1.000", "0.775"],
        "planner less margin": ["*-0.400", "*+0.500", "*+0.275"],
    }


def test_without_new_answers_or_without_a_planners_marks_the_headline_is_of_all():
    found = [on_blanks("margin", range(100)), on_blanks("planner", ROWS, seen=ROWS)]
    scores._agree_on_seen(found)
    assert "Use planner: blank_accuracy" in said(found) and "says nothing about new ones" in said(found)
    found = [on_blanks("margin", range(100), seen=()), on_blanks("planner", ROWS)]
    scores._agree_on_seen(found)
    assert "Use planner: blank_accuracy" in said(found) and not list(tables.new_and_seen(found))


def test_many_settings_keep_a_short_list_of_names_and_a_narrow_table():
    found = [
        score(order, steps, range(120 // steps + behind), steps=steps, threshold=0.0)
        for steps in range(1, 21)
        for order, behind in (("margin", 0), ("ar", 30))
    ]
    unbeaten = [
        one
        for one in found
        if not any(each.passes <= one.passes and each.accuracy >= one.accuracy for each in found if each is not one)
    ]
    assert frontier.frontier(found) == unbeaten
    picture = frontier_plot(found, saving := frontier.saving(found))
    assert 10 < picture.count("(steps=") <= 14 and "threshold" not in picture
    assert f"best: {saving.best.label}" in picture and f"cheapest: {saving.cheapest.label}" in picture
    [table] = tables.main(found)
    assert [each.text for each in table.columns] == ["margin", "ar"]
    assert [each.text for each in table.rows["steps=2"]] == ["0.700", "0.550"]


def test_a_released_folder_gains_the_frontier_and_keeps_its_winner(tmp_path):
    folder = shutil.copytree(STORED / "v1/decode-sweep", tmp_path / "old")
    for part in folder.glob("predictions/decoded/*/*"):  # its model solved nothing
        table = pq.read_table(part)
        pq.write_table(table.from_pylist([row | {"correct": True} for row in table.to_pylist()], table.schema), part)
    anaume("report", folder)
    best, page = read_json(folder / "best.json"), (folder / "report.html").read_text("utf-8")
    assert (best["trial"], best["frontier"], best["cheapest"]) == ("order-margin", ["order-margin"], None)
    assert page.index("<svg") < page.index("<table")
