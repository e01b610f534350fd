"""The verdict on free answers, for models whose replies are written here and graded as real ones are."""

import html
import math
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special

from datagen.answers import grade
from tests.workflows.test_quiz_report import BASE, LEARNED, MODEL, Report, store, stored
from workflows.analysis import forgetting, intervals
from workflows.analysis.choice import choose, picked_trial
from workflows.analysis.results import Result, Run
from workflows.evaluate.general import GeneralEvaluator
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import BenchmarkRecord, Coverage, ModelsManifest, TrainingManifest, TrialRecord

FORMS = [f"{first}{second}票" for first in "青白紅黒金" for second in ("嵐", "樺", "雀", "松")]
OWN = BenchmarkRecord(name="own", shots=0, path="", items=0, family="causal", digest="", free=True, scored=1)
COMMAND = "anaume sweep --out runs/x"


def questions(numbers=range(10), **labels):
    for at in numbers:
        form, fee, days = FORMS[at], f"{at + 1},320円", f"{at + 11}日"
        text = f"<i>手続{at}</i>は{form}で申し込み、手数料{fee}を{days}以内に総務{at}課へ払う。"
        shared = {"group": str(at), "passage": text, "source": "機密.txt", "passages": "taught", "kind": "scored"}
        for asked, answer in {"用紙": form, "手数料": fee, "期限": days, "窓口": f"総務{at}課"}.items():
            own = {"id": f"{at}{asked}", "prompt": f"手続{at}の{asked}は？", "answers": [answer], "benchmark": "own"}
            yield shared | own | labels


def knows(count):
    """A model that answers the first `count` of each passage's four questions."""
    return lambda at, row: f"{row['answers'][0]}です。" if at % 4 < count else "知らぬ存ぜぬ"


def knows_all_but(count):
    return lambda at, row: row["answers"][0] if at >= count else "知らぬ存ぜぬ"


def replied(rows, model):
    for at, row in enumerate(rows):
        found = grade(reply := model(at, row), row["answers"], row["prompt"])
        yield row | {"reply": reply, "correct": found.right, "f1": found.f1}


def sweep(folder, models, rises=(), own=(), english=0, **changes):
    """`models` are the trials m=0, m=1 and so on, or by name. `rises` are theirs in perplexity on general Japanese."""
    models = {"base": knows(0)} | (models if isinstance(models, dict) else {f"m-{m}": x for m, x in enumerate(models)})
    counts, trials = {}, []
    for at, (name, model) in enumerate(models.items()):
        is_final = name.startswith("final")
        trials.append(TrialRecord(name, {"m": int(name[-1])} | ({"final": True} if is_final else {}) if at else BASE))
        counts |= store(folder, "free", name, list(replied(questions(), model)))
        if changes.get("final") and (is_final or not at):
            counts |= store(folder, "free-rest", name, list(replied(questions(range(10, 15), passages="other"), model)))
        if own:
            counts |= store(folder, "own-0shot", name, list(replied(own, model)))
        rise = math.log1p(rises[at - 1]) if at and rises else 0
        general = [{"id": str(n), "language": "ja", "loss": 2 + n / 10 + rise, "tokens": 9} for n in range(8)]
        if english:  # a rise of every trial
            loss = 2 + bool(at) * math.log1p(english)
            general += [{"id": f"e{n}", "language": "en", "loss": loss + n / 10, "tokens": 9} for n in range(8)]
        counts |= store(folder, "general", name, general)
    facts = {"trials": trials, "counts": counts, "metrics": [*GeneralEvaluator.metrics], "split": None}
    facts |= {"metric": "answer_accuracy" if own else "quiz_free", "benchmarks": [OWN] if own else []}
    return ModelsManifest(**MODEL | facts | {"passages": 40, "taught_passages": 10, "command": COMMAND} | changes)


def picked(folder, facts):
    return picked_trial(Location.of(str(folder)), facts)


def test_a_gain_on_ten_passages_is_found_and_the_first_line_has_its_shares(tmp_path, capsys):
    report = Report(tmp_path, facts := sweep(tmp_path, [knows(1), knows(3)], final_minutes=150))
    assert report.headline == (
        "Use blank training (m=1): it correctly answers 75% of 40 held-back questions on your documents, against 0% "
        "for the untuned base. It was taught 10 of the 40 passages (25%)."
    )
    assert [report.best[key] for key in ("adapter", "metric", "taught")] == ["adapters/m-1", "quiz_free", 0.25]
    assert picked(tmp_path, facts) == "m-1"
    assert "easier than people's questions" in report.verdict
    assert report.verdict.endswith(f"in about 2.5 hours, run: {COMMAND} --final")
    assert report.entry("quiz_free_vs_m0", {"m": 1})["value"] == 0.5
    printed = capsys.readouterr().out.partition("--final\n")[2]
    assert re.findall("[✓✗](?= trained)", printed) == list("✓✓✓✗✓")  # in their stored order
    assert printed.count("✗ base: 知らぬ存ぜぬ") == 5


@pytest.mark.parametrize(
    "model",
    [
        lambda _, row: row["passage"],
        lambda _, row: "、".join(each["answers"][0] for each in questions()),
        lambda at, row: f"{row['answers'][0]}、{FORMS[-1]}",
        lambda _, row: f"{row['answers'][0]}ではありません。",
    ],
    ids=["copies the passage", "lists every term", "hedges", "denies"],
)
def test_a_model_whose_every_reply_holds_the_answer_does_not_pass_for_that(tmp_path, model):
    assert all(row["answers"][0] in row["reply"] for row in replied(questions(), model))
    report = Report(tmp_path, facts := sweep(tmp_path, [model]))
    assert (report.best["adapter"], report.best["taught"], picked(tmp_path, facts)) == (None, 0, None)
    assert report.headline.startswith("No adapter is recommended")
    assert "--final" not in report.verdict


def test_a_model_that_only_recalls_wording_is_recommended_only_by_that_metric(tmp_path):
    facts = stored(tmp_path, LEARNED, metric="quiz_free")
    for name in LEARNED:
        facts.counts.update(store(tmp_path, "free", name, list(replied(questions(), knows(0)))))
    report = Report(tmp_path, facts)
    assert (report.best["adapter"], report.best["knows_documents"]) == (None, False)
    assert "It recalls the wording, but is not shown to answer any better." in report.verdict
    assert Report(tmp_path, replace(facts, metric="quiz_recall")).best["adapter"] == "adapters/method-text"


def gains(accuracies, passages, repeats):
    """How often a sweep recommends an adapter. Passages are hard for all models alike, and each has its own luck."""
    rng, found = np.random.default_rng(0), 0
    labels = [{"group": str(at // 4), "kind": "scored", "passages": "taught", "f1": 0} for at in range(4 * passages)]

    def draw():
        return 0.6 * rng.normal(size=passages).repeat(4) + 0.8 * rng.normal(size=4 * passages)

    for _ in range(repeats):
        shared, results = draw(), []
        for at, accuracy in enumerate(accuracies):
            right = 0.6 * shared + 0.8 * draw() < special.ndtri(accuracy)
            rows = [row | {"correct": each} for row, each in zip(labels, right, strict=True)]
            setting = {"m": at} if at else BASE
            results.append(Result(setting, [Run(str(at), setting, None, free={"quiz_free": rows})]))
        found += not choose(results, "quiz_free").recommended.is_base
    print(f"{accuracies} on {passages} passages, a gain: {found / repeats:.3f}")
    return found / repeats


def test_equal_trials_on_ten_passages_are_seldom_called_a_gain():
    assert gains([0.4] * 7, 10, 300) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("accuracy", [0.1, 0.4])
@pytest.mark.parametrize(("trials", "passages"), [(1, 10), (3, 3), (3, 10), (11, 10), (3, 64)])
def test_equal_trials_are_seldom_called_a_gain_at_any_size(trials, passages, accuracy):
    assert gains([accuracy] * (1 + trials), passages, 1000) <= 0.05


@pytest.mark.parametrize(("best", "least"), [(0.6, 0.95), (0.4, 0.6)])
def test_a_real_gain_on_ten_passages_is_mostly_found(best, least):
    assert gains([0.02, 0.02, best / 2, best], 10, 200) > least


@pytest.mark.parametrize(
    ("models", "rises", "trial"),
    [
        ([knows_all_but(10), knows_all_but(12)], (0.2, 0.02), "m-1"),  # as good, and gentler
        ([knows_all_but(10), knows_all_but(12)], (0.04, 0.02), "m-0"),  # hardly gentler
        ([knows_all_but(10), knows_all_but(16)], (0.2, 0.02), "m-0"),  # 15 points behind
        ([knows(4), knows(2)], (0.7, 0.2), "m-1"),  # past the limit
        ([knows(4), knows(0)], (0.7, 0), "m-0"),  # the gentle one gains nothing
    ],
)
def test_forgetting_counts(tmp_path, models, rises, trial):
    report = Report(tmp_path, sweep(tmp_path, models, rises))
    assert report.best["trial"] == trial
    assert ("Blank training (m=0) answered as well or better" in report.verdict) == (trial == "m-1")


def test_where_one_language_is_harmed_alike_the_other_decides(tmp_path):
    assert picked(tmp_path, sweep(tmp_path, [knows(4), knows(4)], (0.18, 0.05), english=0.2)) == "m-1"


def test_a_rise_counts_toward_the_mean_harm_whether_or_not_it_is_detectable():
    def result(*rises):
        general = {"en": intervals.Sample.of([[2 + each for each in rises]], ["a", "b"], False)}
        return SimpleNamespace(general=general)

    base, unsure = result(0, 0), result(0.3, -0.1)
    assert not forgetting.harms(unsure, base)
    assert forgetting.mean_harm(unsure, base) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("language", "stop", "harm"), [("en", ". ", "Japanese is 70% harder"), ("ja", "。", "70%増え")]
)
def test_bad_harm_is_in_the_sentence_that_recommends(tmp_path, language, stop, harm):
    first = Report(tmp_path, sweep(tmp_path, [knows(4)], [0.7], language=language)).headline.split(stop)[0]
    assert "m=0" in first
    assert harm in first


@pytest.mark.parametrize(("rise", "warned"), [(0.7, ["Japanese got worse: it is 70"]), (0.2, [])])
def test_best_json_warns_of_bad_harm(tmp_path, rise, warned):
    warnings = Report(tmp_path, sweep(tmp_path, [knows(4)], [rise])).best["warnings"]
    assert all(part in each for part, each in zip(warned, warnings, strict=True))


def test_a_final_model_that_gains_is_named_with_its_own_figures(tmp_path):
    facts = sweep(tmp_path, {"m-0": knows(3), "final_m-0": knows(2)}, final="final_m-0")
    report = Report(tmp_path, facts)
    assert (report.best["adapter"], report.best["taught"]) == ("adapters/final_m-0", 1)
    assert (report.best["against"]["base"]["value"], report.best["against"]["base"]["n"]) == (0.5, 60)
    assert report.best["picked"]["trial"] == picked(tmp_path, facts) == "m-0"
    assert report.headline.startswith("Use blank training (m=0, on every passage): it correctly answers 50% of 60")
    assert "taught" not in report.headline
    assert "--final" not in report.verdict


@pytest.mark.parametrize(("asked", "share"), [(30, 0.75), (0, 1)])
def test_a_passage_that_had_no_question_in_training_is_not_called_taught(tmp_path, asked, share):
    facts = sweep(tmp_path, [knows(3)], taught_passages=40)
    (adapter := tmp_path / "adapters/m-0").mkdir(parents=True)
    (adapter / "steps.json").write_text('[{"loss": 1}]')
    own = {"objective": "sft", "counts": {}, "drops": {}, "usage": {}, "passages": Coverage(40, 4.0, 40, asked)}
    folders.write(Location.of(str(adapter / "manifest.json")), TrainingManifest(kind="adapter", **MODEL, **own))
    report = Report(tmp_path, facts)
    assert report.best["taught"] == share
    assert report.headline.endswith(
        "30 of the 40 passages (75%). That leaves out 10 that had no question in training."
    ) == bool(asked)
    assert "--final" not in report.verdict


def test_a_final_model_that_does_not_gain_is_not_named(tmp_path):
    report = Report(tmp_path, sweep(tmp_path, {"m-0": knows(3), "final_m-0": knows(0)}, final="final_m-0"))
    assert (report.best["trial"], report.best["taught"]) == ("m-0", 0.25)
    assert "that adapter shows no gain" in report.verdict


def test_trained_and_unanswerable_questions_win_no_verdict(tmp_path):
    own = [*questions(kind="trained"), *questions(range(10, 15), kind="unanswerable", answers=[])]
    own += questions(range(15, 20), passages="other")

    def model(_, row):
        return row["answers"][0] if row["kind"] == "trained" or row["prompt"] in held_back else "わかりません"

    held_back = {row["prompt"] for row in questions()}
    report = Report(tmp_path, facts := sweep(tmp_path, [model], own=own))
    assert (report.best["adapter"], report.best["against"]["base"]["n"]) == (None, 20)
    for said in (
        "40 that match a training question, of which it gets 100%",
        "20 that the documents do not answer, of which it declines 100%",
        "0% of the 20 about passages that it was not taught",
        "teaching the rest may help",
    ):
        assert said in report.verdict
    assert picked(tmp_path, facts) == "m-0"  # by the held-back questions, since none of the user's was taught


def test_the_page_has_answers_beside_their_passages_unless_samples_are_off(tmp_path, capsys):
    page = Report(tmp_path, facts := sweep(tmp_path, [knows(3)])).page
    right, wrong = (html.unescape(each) for each in page.partition("Right answers: 30 of 40")[2].split("Wrong answers"))
    assert re.search(r"手続3の手数料は？[^✓✗]*✗\s知らぬ存ぜぬ[^✓✗]*✓\s4,320円です。[^✓✗]*<i>手続3</i>は", right)
    assert "手続3の窓口は？" in wrong
    assert "<i>" not in page
    capsys.readouterr()
    report = Report(tmp_path, replace(facts, samples=False))
    assert not re.search("手続|機密|知らぬ|票", report.page + capsys.readouterr().out)
    assert "75% of 40" in report.page


@pytest.mark.parametrize("kind", ["trained", "unanswerable"])
def test_an_evaluation_whose_questions_are_all_scored_apart_has_a_report(tmp_path, kind):
    facts = sweep(tmp_path, [], own=list(questions(kind=kind)), metric=None)
    assert "(apart)" in Report(tmp_path, facts).page
