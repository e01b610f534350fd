import math
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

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
    assert saving.best is found[0] and saving.cheapest is found[2]
    # 2 of 100 rows are lost, and one disagreement is imagined. 1.9842 is Student's t at 99 degrees of freedom.
    margin = 1.9842 * math.sqrt((2 * 0.98**2 + 98 * 0.02**2 + 1) / 100**2)
    assert saving.gap == pytest.approx((-0.02, -0.02 - margin, -0.02 + margin, 100), abs=1e-5)
    assert "is margin (steps=5): accuracy 0.985" in said(found) and "5.0 passes, 75% fewer" in said(found)
    assert "may lose up to 5.4 points. That leaves room for a large loss" in said(found)
    assert "margin (steps=5) です" in said(found, "ja") and "最大 5.4 ポイント" in said(found, "ja")
    assert "up to 2.0 points" in said(found[:2]) and "large loss" not in said(found[:2])


@pytest.mark.parametrize(
    ("by_the_best", "by_the_cheap"),
    [([], PICKING[:5] + JUDGING[:4]), (PICKING[-20:], PICKING[:21] + JUDGING[:6])],
    ids=["all rows", "the judging half"],
)
def test_a_loss_that_either_view_detects_rules_a_setting_out(by_the_best, by_the_cheap):
    best, cheap = score("margin", 20, by_the_best), score("ar", 2, by_the_cheap)
    assert (frontier.judged(cheap, best).high < 0) != (cheap.against(best).high < 0)
    assert frontier.saving([best, cheap]).cheapest is best
    assert "no setting with fewer passes keeps up with it. The nearest is ar, in 2.0" in said([best, cheap])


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
    assert "no other setting takes notably fewer" in said([score("margin", 20), score("ar", 19.5, PICKING[:1])])


def test_any_order_of_a_planner_on_blanks_comes_with_the_caveat():
    found = [score("margin", 4, range(100)), score("planner-beam", 12)]
    for row in (row for each in found for row in each.rows):
        row["blanks"] = [{"correct": row["correct"], "length": 4}]
    found[1].trial = replace(found[1].trial, planner="planners/m-1")
    assert "A planner can know words" in said(found) and "planner" not in said(found[:1])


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
