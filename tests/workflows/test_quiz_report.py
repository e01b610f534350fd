"""The report of a sweep with a quiz, on simulated predictions in which the truth is known."""

import html
import io
import json
import re
from dataclasses import replace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import special

from datagen.benchmarks import catalog
from datagen.benchmarks.items import File
from workflows.analysis import open_book
from workflows.analysis.choice import choose, picking_metrics
from workflows.analysis.measures import Measure
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Result, Run, by_setting, references
from workflows.evaluate.general import GeneralEvaluator
from workflows.evaluate.held_out import HeldOutEvaluator
from workflows.report import publish
from workflows.report.models import content, tables
from workflows.report.words import catalogue
from workflows.store import folders
from workflows.store.kinds import predictions_of
from workflows.store.location import Location
from workflows.store.records import (
    BenchmarkRecord,
    Coverage,
    ModelRecord,
    ModelsManifest,
    QuizRecord,
    TrainingManifest,
    TrialRecord,
)

BASE, TEXT, BLANKS = {"arm": "base"}, {"method": "text"}, {"m": 0.5, "method": "blanks"}
DEMO, LARGER = (3, 3, 5), (12, 12, 6)  # blocks that pick, that judge, and that are held out
SAME = (0.35, 0.35, 0.35, 0.35)  # recall on trained and held-out passages, and then asked questions
MODEL = {"model": ModelRecord("a model", ""), "tokenizer": {}}
TERMS = ["=1+1", "<i>規約</i>", "三十日", "稟議書"]


def quizzes(rng, accuracies, blocks=DEMO):
    """Each model's rows. Blocks and quartets are hard for all models alike, and each model has its own luck in them."""
    halves = np.repeat(["picking", "judging", ""], blocks)
    shape = (2, len(halves), 3, 4)  # [format, block, quartet, item]

    def draw():
        return sum(
            size * rng.normal(size=shape[:end] + (1,) * (4 - end)) for end, size in ((2, 0.3), (3, 0.5), (4, 0.66**0.5))
        )

    shared, places = draw(), list(np.ndindex(shape))
    items = [
        {
            "id": f"{block}-{quartet}-{item}",
            "block": str(block),
            "half": str(halves[block]) or None,
            "passages": "trained" if halves[block] else "held_out",
            "format": ("recall", "asked")[asked],
            "gap": ("early", "late")[item % 2],
        }
        for asked, block, quartet, item in places
    ]
    for each in accuracies:
        truth = np.reshape(each, (2, 2))[:, (halves == "").astype(int), None, None]
        right = 0.7 * shared + 0.51**0.5 * draw() < special.ndtri(truth)
        yield [item | {"correct": one} for item, one in zip(items, right.ravel().tolist(), strict=True)]


def quiz_facts(blocks=DEMO, **changes):
    trained = 4 * (blocks[0] + blocks[1])
    sizes = {"corpus_passages": 300, "trained_passages": trained, "no_trained": None, "lacking": None}
    return QuizRecord(**{"passages": {"trained": trained, "held_out": 4 * blocks[2]}} | sizes | changes)


def judged(rng, accuracies, blocks=DEMO):
    """best.json of a sweep whose first model is the base."""
    settings = [BASE, *({"m": at} for at in range(1, len(accuracies)))]
    pairs = zip(settings, quizzes(rng, accuracies, blocks), strict=True)
    results = [Result(setting, [Run(str(setting), setting, None, {"quiz": rows})]) for setting, rows in pairs]
    choice = choose(results, "quiz_recall")
    return choice.record("a model") | Outcome(results, choice, quiz_facts(blocks), {}).record()


def rates(accuracies, blocks, repeats):
    rng = np.random.default_rng(0)
    records = [judged(rng, accuracies, blocks) for _ in range(repeats)]
    gains, claims = np.mean([(each["adapter"] is not None, each["knows_documents"]) for each in records], 0)
    print(f"a gain: {gains:.3f}; knowledge: {claims:.3f}")
    return gains, claims


@pytest.mark.parametrize(("trials", "blocks", "repeats"), [(3, DEMO, 400), (11, DEMO, 200), (3, LARGER, 200)])
def test_trials_as_good_as_the_base_are_seldom_called_a_gain(trials, blocks, repeats):
    assert rates([SAME] * (1 + trials), blocks, repeats)[0] <= 0.05


@pytest.mark.parametrize(("blocks", "repeats"), [(DEMO, 400), (LARGER, 200)])
def test_an_equal_gain_on_held_out_passages_earns_no_claim(blocks, repeats):
    gains, claims = rates([SAME, *[(0.8, 0.8, 0.35, 0.35)] * 3], blocks, repeats)
    assert claims <= 0.05 < 0.5 < gains


def test_the_pilots_gains_are_found_at_the_demos_size():
    pilot = [(0.35, 0.54, 0.48, 0.48), (0.56, 0.58, 0.48, 0.48), (0.85, 0.54, 0.48, 0.48), (1, 0.62, 0.57, 0.48)]
    gains, claims = rates(pilot, DEMO, 200)
    assert gains > 0.8
    assert claims > 0.7


def store(folder, evaluator, trial, rows):
    (part := folder / f"predictions/{evaluator}/{trial}").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), part / "part-0.parquet")
    return {evaluator: len(rows)}


def stored(folder, models, blocks=LARGER, quiz=(), **changes):
    """A sweep's folder, and its facts. `models` has each trial's setting and accuracies. Training harms English."""
    rng, counts = np.random.default_rng(0), {}
    *answers, ceiling = quizzes(rng, [*(each for _, each in models.values()), (0.9,) * 4], blocks)
    for name, rows in zip(models, answers, strict=True):
        for row in rows:
            text = {
                "question": f"第{row['id']}条の（　）は秘密とする。",
                "choices": TERMS,
                "answer": int(row["id"][-1]),
            }
            row |= text | {"doc_id": row["block"], "source": f"機密.txt:{row['block']}", "kind": "word"}
        counts |= store(folder, "quiz", name, rows) if rows else {}
        harms = {"ja": 0, "en": 0.2 * (name != "base")}
        general = [
            {"id": f"{language}{at}", "language": language, "loss": 2 + at / 10 + harm, "tokens": 10 + at}
            for language, harm in harms.items()
            for at in range(8)
        ]
        counts |= store(folder, "general", name, general)
        if name not in ("base", "adapter"):
            (adapter := folder / "adapters" / name).mkdir(parents=True)
            empty = {"objective": "sft", "counts": {}, "usage": {}, "drops": {}}
            manifest = TrainingManifest(kind="adapter", **MODEL, **empty, seconds=90, passages=Coverage(96, 4.0, 96))
            folders.write(Location.of(str(adapter / "manifest.json")), manifest)
            (adapter / "steps.json").write_text(json.dumps([{"loss": 1, "tokens": 5000}] * 2))
    if ceiling := [row for row in ceiling if row["half"]] or ceiling:
        counts |= store(folder, "ceiling", "base", ceiling)
    trials = [TrialRecord(name, setting) for name, (setting, _) in models.items()]
    facts = {"split": "validation", "metric": "quiz_recall", "metrics": [*GeneralEvaluator.metrics], "trials": trials}
    return ModelsManifest(**MODEL | facts | {"counts": counts, "quiz": quiz_facts(blocks, **dict(quiz))} | changes)


class Report:
    def __init__(self, folder, facts):
        made = content.read(Location.of(str(folder)), facts)
        publish.write(Location.of(str(folder)), made, facts.samples)
        self.headline, self.verdict, self.best = made.verdict[0], "\n".join(made.verdict), made.best
        self.page = (folder / "report.html").read_text("utf-8")
        self.summary = json.loads((folder / "summary.json").read_text("utf-8"))

    def entry(self, metric, setting, **more):
        [found] = (each for each in self.summary if (each["metric"], each["setting"]) == (metric, setting | more))
        return found


LEARNED = {
    "base": (BASE, SAME),
    "m-0.5": (BLANKS, (0.6, 0.35, 0.35, 0.35)),
    "method-text": (TEXT, (0.98, 0.35, 0.35, 0.35)),
}


def test_recall_picks_where_it_is_named_and_the_verdict_claims_only_wording(tmp_path, capsys):
    report = Report(tmp_path, stored(tmp_path, LEARNED))
    assert report.headline == (
        "Use plain text training to recall the wording of your documents, which is less than answering about them. "
        "It got worse at general English. "
        "It was taught 96 of the 300 passages (32%)."
    )
    best = report.best
    assert (best["adapter"], best["metric"], best["knows_documents"]) == ("adapters/method-text", "quiz_recall", True)
    assert best["against"]["base"]["n"] == 12 * 12
    assert best["gain_beyond_held_out"]["low"] > 0
    assert [each["verdict"] for each in best["forgetting"].values()] == ["no detectable difference", "harm"]
    for said in (
        "The adapter in adapters/method-text.",
        "The best other method, blank training (m=0.5), gets",
        "96 of 300 passages (32%)",
        "General English got worse: it is 22.1% harder",
        "10,000 tokens and 1.5 minutes of training. Together the 2 trials took 20,000 tokens and 3.0 minutes.",
    ):
        assert said in report.verdict
        assert said in html.unescape(report.page)
    assert report.verdict in capsys.readouterr().out
    assert "<i>" not in report.page


def test_asked_questions_pick_where_they_are_named(tmp_path):
    models = LEARNED | {"m-0.5": (BLANKS, (0.6, 0.35, 0.85, 0.35))}
    report = Report(tmp_path, stored(tmp_path, models, metric="quiz_asked"))
    assert report.headline.startswith("Use blank training (m=0.5): it more often picks the missing term")
    assert (report.best["metric"], sorted(report.best["against"])) == ("quiz_asked", ["base", "text"])
    assert re.search(
        r"Picks a missing term: .* Plain text training gets \d+%: this model is \d+ points better", report.verdict
    )


def test_a_gain_without_a_claim_is_said_plainly(tmp_path):
    report = Report(tmp_path / "a", stored(tmp_path / "a", LEARNED | {"method-text": (TEXT, (0.9, 0.9, 0.35, 0.35))}))
    assert "is not shown to have learned your documents" in report.headline
    assert (report.best["verdict"], report.best["knows_documents"]) == ("gain", False)

    report = Report(tmp_path / "b", stored(tmp_path / "b", LEARNED, (12, 12, 3)))
    assert "That takes 16 held-out passages to compare with, and the quiz has 12." in report.verdict
    assert (report.best["knows_documents"], report.best["gain_beyond_held_out"]) == (False, None)


def test_a_run_too_small_to_tell_says_how_large_one_would_be(tmp_path):
    report = Report(tmp_path, stored(tmp_path, {"base": (BASE, SAME), "m-0.5": (BLANKS, (0.45, *SAME[1:]))}, DEMO))
    assert report.headline.startswith("Keep the untuned base: training made no detectable difference")
    assert int(re.search(r"needs about (\d+) trained passages", report.verdict)[1]) > 24


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(
    ("blocks", "quiz", "metric", "said"),
    [
        ((2, 2, 5), {}, "quiz_recall", "too few questions"),
        (
            (0, 0, 0),
            {"lacking": {"what": "corpus", "passages": 44, "characters": 5300}},
            None,
            "about 5,300 characters",
        ),
        ((1, 1, 5), {"lacking": {"what": "budget", "passages": 24, "characters": 0}}, None, "must cover 24 passages"),
        ((0, 0, 5), {"no_trained": "no_set"}, None, "held-out passages only"),
        ((0, 0, 5), {"no_trained": "no_set"}, "quiz_asked", "held-out passages only"),
    ],
)
def test_a_quiz_that_cannot_judge_names_no_winner_and_says_why(tmp_path, blocks, quiz, metric, said, language):
    report = Report(tmp_path, stored(tmp_path, LEARNED, blocks, quiz, metric=metric, language=language))
    assert report.best is None
    assert report.headline.startswith("No winner" if language == "en" else "推奨はありません")
    assert language == "ja" or said in report.verdict
    assert any(each["headline"] and each["metric"] == "quiz_recall" for each in report.summary) == bool(blocks[0])


def test_the_summary_keeps_formats_and_groups_apart(tmp_path):
    facts = stored(tmp_path, LEARNED)
    report, rows = Report(tmp_path, facts), pq.read_table(tmp_path / "predictions/quiz/m-0.5").to_pylist()

    def share(**wanted):
        return pytest.approx(np.mean([row["correct"] for row in rows if wanted.items() <= row.items()]))

    assert report.entry("quiz_recall", BLANKS)["value"] == share(format="recall", passages="trained")
    assert report.entry("quiz_asked", BLANKS, passages="held_out")["value"] == share(format="asked", half=None)
    assert report.entry("quiz_asked", BLANKS, gap="late")["value"] == share(
        format="asked", passages="trained", gap="late"
    )
    own, text = (report.entry("quiz_recall", each)["value"] for each in (BLANKS, TEXT))
    assert report.entry("quiz_recall_vs_text", BLANKS)["value"] == pytest.approx(own - text)
    assert report.entry("general_loss_vs_base", TEXT)["value"] == pytest.approx(0.1)
    assert report.entry("general_loss_vs_base", TEXT, language="en")["value"] == pytest.approx(0.2)
    assert report.entry("quiz_recall_ceiling", BASE)["value"] > 0.8
    assert all(each["headline"] == (each["setting"] in (BASE, BLANKS, TEXT)) for each in report.summary)

    tuned = picking_metrics(Location.of(str(tmp_path)), facts, "m-0.5")
    assert tuned.keys() == {"quiz_recall", "quiz_asked", "general_loss"}
    assert tuned["quiz_recall"] == share(format="recall", half="picking")


def test_an_evaluated_adapter_meets_the_base_on_all_trained_passages(tmp_path):
    facts = stored(tmp_path, {"base": (BASE, SAME), "adapter": ({"arm": "adapter"}, LEARNED["method-text"][1])})
    report = Report(tmp_path, replace(facts, trials=facts.trials[1:], metric=None, base_too=list(facts.counts)))
    assert report.headline.startswith("The adapter has learned the wording of your documents. It got worse")
    assert "rest on 288 four-choice" in report.verdict
    assert report.best is None
    assert {each["setting"]["arm"] for each in report.summary if each["headline"]} == {"adapter"}


def test_the_first_screen_is_wholly_in_japanese(tmp_path):
    page = Report(tmp_path, stored(tmp_path, LEARNED, language="ja")).page
    screen = re.sub(
        "<style.*?</style>|<[^>]*>", " ", page[page.index("<body>") : page.index("詳細（")], flags=re.DOTALL
    )
    named = "adapters/method-text|--seeds|--final|--benchmark|quiz.xlsx|m=0.5|m は"
    assert not re.findall("[A-Za-z]+", re.sub(named, "", screen))
    for english, japanese in (pair for topic in catalogue().values() for pair in topic.values()):
        assert set(re.findall(r"\{.*?\}", english)) == set(re.findall(r"\{.*?\}", japanese))


def test_the_sheet_is_a_benchmark_whose_text_stays_text(tmp_path, capsys):
    facts = stored(tmp_path, LEARNED, DEMO)
    Report(tmp_path, facts)
    written = (tmp_path / "quiz.xlsx").read_bytes()
    reading = catalog.read("quiz", catalog.kind_of("quiz"), [File("quiz.xlsx", written)])
    assert (len(reading.items), reading.warnings) == (11 * 12, [])
    assert all(item.options == tuple(TERMS) and f"-{item.answer}条" in item.question for item in reading.items)
    book = openpyxl.load_workbook(io.BytesIO(written))
    assert {cell.data_type for row in book.active for cell in row} == {"s"}

    book.active["A2"] = "直した問題"
    book.save(tmp_path / "quiz.xlsx")
    for samples in (True, False):
        Report(tmp_path, replace(facts, samples=samples))
        assert openpyxl.load_workbook(tmp_path / "quiz.xlsx").active["A2"].value == "直した問題"
        assert ("quiz.xlsx was edited, so it is kept; it holds text" in capsys.readouterr().err) != samples


def test_no_samples_takes_out_the_sheet_and_all_text_of_the_corpus(tmp_path):
    facts, private = stored(tmp_path, LEARNED, DEMO), {"秘密", "稟議書", "機密"}
    assert "機密" in Report(tmp_path, facts).page
    assert not re.search("|".join([*private, "xlsx"]), Report(tmp_path, replace(facts, samples=False)).page)
    assert not (tmp_path / "quiz.xlsx").exists()


def test_a_trial_meets_the_text_trial_with_the_same_options():
    settings = [BLANKS | {"text_share": 0.5, "lr": 2}, BLANKS | {"text_share": 0, "prompt_loss": False, "lr": 3}]
    mixed, lone, *texts = results = [Result(each, []) for each in (*settings, TEXT | {"lr": 1}, TEXT | {"lr": 2})]
    assert references(mixed, results) == {"text": texts[1]}
    assert not references(lone, results)
    assert not references(texts[0], results)
    assert lone.label == "m=0.5, lr=3"


def graded(share, count=200):
    rows = [{"id": str(at), "group": str(at), "correct": at * 37 % 200 < 200 * share} for at in range(count)]
    return [row | {"choices": ["a", "b"], "answer": at % 2, "picked": at % 2} for at, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("tuned", "retrieved", "both", "advice"),
    [
        (0.3, 0.3, 0.3, "neither"),
        (0.6, 0.3, 0.6, "tune"),
        (0.3, 0.6, 0.6, "retrieve"),
        (0.5, 0.8, 0.8, "retrieve"),
        (0.6, 0.6, 0.6, "either"),
        (0.6, 0.6, 0.9, "both"),
    ],
)
def test_tuning_and_retrieval_are_compared_on_the_same_questions(tuned, retrieved, both, advice):
    paper = Measure("accuracy", "own", 0)
    runs = [
        Run(str(setting), setting, None, answers={paper: graded(closed)}, open_book={paper: graded(opened, 190)})
        for setting, closed, opened in ((BASE, 0.3, retrieved), (TEXT, tuned, both))
    ]
    comparison = open_book.compare(by_setting(runs), None)
    assert (comparison.advice, len(comparison.closed.groups)) == (advice, 190)


def test_a_benchmark_picks_by_closed_book_and_the_quiz_is_still_told(tmp_path):
    asked = [BenchmarkRecord(name="fp2", shots=0, path="", items=200, family="causal", digest="")]
    facts = stored(tmp_path, LEARNED, metric="accuracy", benchmarks=asked, open_book=asked)
    for name, closed, opened in (("base", 0.3, 0.7), ("m-0.5", 0.6, 0.9), ("method-text", 0.4, 1)):
        facts.counts.update(store(tmp_path, predictions_of("fp2", 0), name, graded(closed)))
        facts.counts.update(store(tmp_path, predictions_of("fp2", 0, True), name, graded(opened, 190)))
    report = Report(tmp_path, facts)
    assert report.headline.startswith(
        "Recommended by accuracy: m=0.5, which gets 60% of the benchmark's questions right, against 30% for the "
        "untuned base. It got worse at general English."
    )
    assert re.search(r"Your benchmark: \d+% right, against \d+% for the base: \d+ points better", report.verdict)
    assert all(each in report.verdict for each in ("Do both", "Recalls the wording", "Plain text training gets"))
    closed, opened = (
        report.entry("accuracy", BLANKS, benchmark="fp2", shots=0, **each) for each in ({}, {"open_book": True})
    )
    assert (closed["value"], closed["headline"], opened["n"], opened["headline"]) == (0.6, True, 190, False)
    assert "| published: m=0.4 | 0.253 |" in (tmp_path / "benchmarks.md").read_text("utf-8")
    assert "vs_text_low" in (tmp_path / "benchmarks.csv").read_text("utf-8")


def test_the_papers_mean_stands_only_beside_a_mean_over_its_whole_domain():
    def last_cell(names):
        answers = {Measure("accuracy", name, 2): graded(0.5, 10) for name in names}
        table = next(tables.benchmarks(by_setting([Run("base", BASE, None, answers=answers)]), True))
        return table.rows["published: m=0.9"][-1].text

    assert (last_cell(catalog.DOMAINS["medical"]), last_cell(["medqa", "igakuqa"])) == ("0.401", "")


def test_a_lower_blank_loss_does_not_pass_for_knowledge(tmp_path):
    facts = stored(tmp_path, LEARNED | {"m-0.5": (BLANKS, SAME)}, metric="blank_loss")
    facts.metrics.extend(HeldOutEvaluator.metrics)
    for name, loss in (("base", 3), ("m-0.5", 1), ("method-text", 2)):
        row = {"task": "blank", "prompt": "", "completion": "", "prediction": "", "blanks": [], "exact_match": False}
        rows = [row | {"id": str(at), "passage_id": str(at), "loss": loss, "format_valid": True} for at in range(8)]
        facts.counts.update(store(tmp_path, "tasks", name, rows))
    report = Report(tmp_path, facts)
    assert (report.best["trial"], report.best["knows_documents"]) == ("m-0.5", False)
    assert "mostly show that their format was learned" in report.verdict
    assert ">method=text</text>" in report.page
