import shlex
import shutil

import pyarrow.parquet as pq
import pytest

from datagen.errors import UserError
from mdlm.diffusion.phrases import Phrases
from mdlm.diffusion.planner import Planner
from mdlm.diffusion.planner_loss import PlannerLoss
from tests import tiny
from tests.workflows.helpers import anaume, figures, read_json, times
from workflows.data.dataset import Dataset
from workflows.research.diffusion import orders as order_names
from workflows.store.location import Location

ORDERS = ["margin", "planner", "Planner_.5", "beam-2", "planner-beam-2", "gt-margin"]
NO_QUIZ = ["--quiz-passages", 0]


@pytest.fixture(scope="module")
def planned(masked_folder, dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planned")
    sizes = ["--examples", 4, "--batch-size", 4, "--lr", 0.05, "--planner-rows", 12, "--limit", 12, *NO_QUIZ]
    inputs = ["--objective", "diffusion", "--model", masked_folder, "--data", dataset]
    anaume("sweep", *inputs, *sizes, "--orders", *ORDERS, "--out", folder)
    return folder


def test_a_sweep_ranks_training_rows_and_reports_its_planner_beside_the_others(planned, dataset):
    ranked = set(pq.read_table(planned / "rankings/m-1/train")["example_id"].to_pylist())
    assert len(ranked) == 12
    assert ranked <= set(pq.read_table(dataset / "train")["id"].to_pylist())
    losses = [step["loss"] for step in read_json(planned / "planners/m-1/steps.json")]
    assert sum(losses[-3:]) < sum(losses[:3])
    entries = [each for each in read_json(planned / "summary.json") if "arm" not in each["setting"]]
    value = {(each["setting"]["order"], each["metric"]): each["value"] for each in entries if each["headline"]}
    assert list(dict.fromkeys(order for order, _ in value)) == [
        "margin",
        "planner",
        "planner-0.5",
        "beam-2",
        "planner-beam-2",
        "gt-margin",
    ]
    assert value["gt-margin", "ndcg"] == pytest.approx(1)
    assert value["planner", "forward_passes"] == value["margin", "forward_passes"] < value["beam-2", "forward_passes"]
    plain, learned = (value[each, "blank_accuracy"] for each in ("margin", "planner"))
    assert value["planner", "blank_accuracy_vs_margin"] == pytest.approx(learned - plain)


def marked_blanks(folder, order, rankings, dataset):
    """Checks that an answer is seen if it stands in a ranked passage."""
    ranked = set(pq.read_table(rankings / "train")["example_id"].to_pylist())
    texts = [row["text"] for row in pq.read_table(dataset / "train").to_pylist() if row["id"] in ranked]
    rows = pq.read_table(folder / f"predictions/decoded/order-{order}").to_pylist()
    blanks = [blank for row in rows for blank in row["blanks"]]
    assert [each["seen"] for each in blanks] == [any(each["answer"] in text for text in texts) for each in blanks]
    return blanks


def test_a_sweep_judges_its_planner_on_new_answers_and_beside_its_phrases(planned, dataset):
    blanks = marked_blanks(planned, "planner", planned / "rankings/m-1", dataset)
    found, new = figures(planned), [each for each in blanks if not each["seen"]]
    for field, metric in (("correct", "new_answer_accuracy"), ("by_phrases", "new_answer_accuracy_by_phrases")):
        assert found[str({"order": "planner"}), metric] == pytest.approx(sum(each[field] for each in new) / len(new))
    assert (str({"order": "margin", "arm": "base"}), "new_answer_accuracy") in found
    assert "phrases without the model" in (planned / "report.html").read_text("utf-8")


def test_rows_that_were_ranked_are_never_scored(planned, masked_folder, dataset, tmp_path, refusal, capsys):
    moved, out = shutil.copytree(planned, tmp_path / "moved"), tmp_path / "out"
    words = ["--data", dataset, "--orders", "planner", "--limit", 12, "--out", out]
    decode = ["decode", "--adapter", moved / "adapters/m-1", "--planner", moved / "planners/m-1", *words]
    assert "moved/rankings/m-1, and then learned from" in refusal(*decode, "--split", "train")
    assert "held-out rows" in refusal("sweep", "--model", masked_folder, *words, "--split", "train")

    shutil.rmtree(moved / "rankings")
    run = moved / "planners/m-1/run.json"
    run.write_text(run.read_text().replace(str(planned), str(moved)))
    assert "held-out rows" in refusal(*decode, "--split", "train")
    assert not (out / "run.json").exists()
    anaume(*decode)
    assert "are gone" in capsys.readouterr().err and not any("new" in metric for _, metric in figures(out))
    assert ["may be far too high" in (each / "report.html").read_text("utf-8") for each in (out, planned)] == [1, 0]
    with pytest.raises(UserError, match="rank again with --split test"):
        Dataset(str(planned / "rankings/m-1"), ["rankings"]).parts("test")


def test_a_given_planner_makes_every_order_count_new_and_seen_answers_apart(planned, dataset, tmp_path):
    rows = pq.read_table(dataset / "train").to_pylist()
    words = sorted({blank["answer"] for row in rows for blank in row["blanks"]})[-40:]
    texts = (f"{word}には、{words[at % 3]}がある。" for at, word in enumerate(words))  # one word is its own, one common
    (tmp_path / "text.txt").write_text("\n\n".join(texts), "utf-8")
    making = ["--unit", "paragraph", "--blank-choice", "paper", "--validation-share", 0.4]
    anaume("tasks", tmp_path / "text.txt", *making, "--out", dataset := tmp_path / "tasks")
    adapter = planned / "adapters/m-1"
    inputs, rankings, out = ["--adapter", adapter, "--data", dataset], tmp_path / "rankings", tmp_path / "out"
    anaume("rank", *inputs, "--steps", 1, "--out", rankings)
    anaume("train", "--objective", "planner", "--data", rankings, "--epochs", 1, "--out", planner := tmp_path / "own")
    anaume("decode", *inputs, "--planner", planner, "--orders", "margin", "planner", "--steps", 1, "--out", out)
    assert {each["seen"] for each in marked_blanks(out, "margin", rankings, dataset)} == {True, False}
    assert [metric for _, metric in figures(out)][:2] == ["new_answer_accuracy", "seen_answer_accuracy"]


def test_phrases_put_a_hint_in_order_without_a_model():
    phrases = Phrases.of(["保険契約を結ぶ。", "契約保険料を払う。"])
    assert phrases.unshuffled([*"約保契険"], "", "を結ぶ") == "保険契約"
    assert phrases.unshuffled([*"約保契険"], "", "料を払う") == "契約保険"


def test_the_untuned_base_stands_beside_the_trained_model(planned, masked_folder, dataset, tmp_path):
    anaume(
        "decode", "--model", masked_folder, "--data", dataset, "--limit", 12, "--orders", "margin", "--out", tmp_path
    )
    found, margin = figures(planned), {"order": "margin"}
    base, trained = (found[str(each), "blank_accuracy"] for each in (margin | {"arm": "base"}, margin))
    assert base == figures(tmp_path)[str(margin), "blank_accuracy"] != trained
    assert found[str(margin), "blank_accuracy_vs_base"] == pytest.approx(trained - base)
    assert not list(planned.glob("predictions/decoded/*planner*base"))


def test_the_base_joins_once_there_is_an_order_that_it_can_run(masked_folder, dataset, tmp_path):
    words = ["sweep", "--objective", "diffusion", "--model", masked_folder, "--data", dataset, "--out", tmp_path]
    words += ["--examples", 4, "--batch-size", 4, "--planner-rows", 2, "--limit", 1, *NO_QUIZ, "--orders", "planner"]
    anaume(*words)
    anaume(*words, "margin")
    assert read_json(tmp_path / "manifest.json")["trials"][0]["name"] == "order-margin_arm-base"


def test_a_sweep_whose_training_fails_names_no_winner(masked_folder, dataset, tmp_path, refusal):
    words = ["sweep", "--objective", "diffusion", "--model", masked_folder, "--data", dataset, "--limit", 2]
    assert "every trial failed" in refusal(*words, "--lora-targets", "absent", "--out", tmp_path)
    assert not (tmp_path / "best.json").exists()


def test_its_command_finds_nothing_to_redo(planned):
    before = times(planned, "*/**/*.*")
    anaume(*shlex.split(read_json(planned / "manifest.json")["command"])[1:])
    assert times(planned, "*/**/*.*") == before


def test_the_commands_one_by_one_give_the_same_planner_and_answers(planned, dataset, tmp_path, refusal):
    anaume("train", "--objective", "planner", "--data", planned / "rankings/m-1", "--out", tmp_path / "planner")
    steps = read_json(planned / "planners/m-1/steps.json")
    assert read_json(tmp_path / "planner/steps.json") == [pytest.approx(step, rel=1e-4) for step in steps]
    words = [
        "decode",
        "--adapter",
        planned / "adapters/m-1",
        "--data",
        dataset,
        "--limit",
        12,
        "--out",
        tmp_path / "out",
    ]
    anaume(*words, "--orders", "planner", "--planner", tmp_path / "planner")
    again, first = (pq.read_table(each / "predictions/decoded/order-planner") for each in (tmp_path / "out", planned))
    assert again["tokens"] == first["tokens"]
    anaume(*words, "--orders", "planner")  # the folder knows its planner
    weights = tmp_path / "planner/planner.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "holds the orders of another planner" in refusal(*words, "--orders", "planner-0.5")


def test_a_planner_remembers_its_rankings_text_unless_told_not_to(planned, dataset, tmp_path, refusal):
    rankings, words = pq.read_table(planned / "rankings/m-1/train"), ["train", "--objective", "planner", "--epochs", 1]
    rows = pq.read_table(dataset / "train").to_pylist()
    answer = next(row for row in rows if row["id"] == rankings["example_id"][0].as_py())["blanks"][0]["answer"]
    phrases = Planner.load((planned / "planners/m-1/planner.safetensors").read_bytes()).phrases
    assert phrases.log_prob("", answer) > phrases.log_prob("", answer[::-1])

    anaume(*words, "--data", planned / "rankings/m-1", "--no-phrases", "--out", tmp_path)
    assert Planner.load((tmp_path / "planner.safetensors").read_bytes()).phrases is None
    assert "--objective planner" in refusal(
        "train", "--model", "x", "--data", dataset, "--no-phrases", "--out", tmp_path
    )


def test_every_draw_of_a_counted_passage_takes_it_out_of_the_counts(masked_folder, tmp_path, monkeypatch):
    (tmp_path / "text.txt").write_text("\n\n".join(tiny.TEXTS[:2]), "utf-8")
    anaume("tasks", tmp_path / "text.txt", "--draws", 2, "--blank-choice", "paper", "--out", tmp_path / "tasks")
    sizes = ["--limit", 100, "--max-states", 2]
    anaume("rank", "--model", masked_folder, "--data", tmp_path / "tasks", *sizes, "--out", tmp_path / "states")
    taken_out, forward = {}, PlannerLoss.forward

    def watched(self, examples):
        taken_out.update({each.canvas.id: each.text for each in examples})
        return forward(self, examples)

    monkeypatch.setattr(PlannerLoss, "forward", watched)
    monkeypatch.setattr(
        "workflows.research.diffusion.objectives.planner._MOST_CHARACTERS", 1
    )  # so only the first is counted
    anaume("train", "--objective", "planner", "--data", tmp_path / "states", "--epochs", 1, "--out", tmp_path / "out")
    tasks = {row["id"]: row for row in pq.read_table(tmp_path / "tasks/train").to_pylist()}
    states = {row["id"]: tasks[row["example_id"]] for row in pq.read_table(tmp_path / "states/train").to_pylist()}
    first = next(iter(states.values()))
    own = {key for key in taken_out if states[key]["passage_id"] == first["passage_id"]}
    assert {states[key]["draw"] for key in own} == {0, 1} and own < taken_out.keys()
    assert {key for key, text in taken_out.items() if text} == own
    assert all(first["blanks"][0]["answer"] in taken_out[key] for key in own)


def test_a_planner_and_its_rankings_fit_one_model_only(planned, masked_folder, dataset, tmp_path, refusal):
    decode = ["decode", "--model", masked_folder, "--data", dataset, "--out", tmp_path / "out"]
    train = ["train", "--objective", "planner", "--out", tmp_path / "out"]
    assert "another model or adapter" in refusal(*decode, "--planner", planned / "planners/m-1")
    assert "needs --planner" in refusal(*decode, "--orders", "planner")
    assert "not planner" in refusal(*decode, "--planner", planned / "adapters/m-1")
    assert "another model or adapter" in refusal(*train, "--model", masked_folder, "--data", planned / "rankings/m-1")
    assert "not rankings" in refusal(*train, "--data", dataset)
    assert "--lora-rank has no meaning" in refusal(*train, "--data", planned / "rankings/m-1", "--lora-rank", 4)
    damaged = shutil.copytree(planned / "planners/m-1", tmp_path / "damaged")
    (damaged / "planner.safetensors").write_bytes(b"cut")
    assert "damaged" in refusal(*decode, "--adapter", planned / "adapters/m-1", "--planner", damaged)
    assert not (tmp_path / "out/run.json").exists()


@pytest.mark.parametrize(
    "typed", ["planner-0", "planner-50", "planner-nan", "beam-0", "beam-65", "beam-2.5", "beam-", "planner-beam-0"]
)
def test_a_share_or_width_out_of_range_is_refused(typed):
    with pytest.raises(UserError, match=r"share of the steps|width"):
        order_names.parse([typed])


def test_your_own_function_may_have_one_of_these_names(tmp_path):
    (tmp_path / "mine.py").write_text("planner = beam = lambda state: state.noise")
    orders = order_names.parse([f"{tmp_path}/mine.py:planner", f"{tmp_path}/mine.py:beam"])
    assert [(each.needs_planner, each.beam) for each in orders] == [(False, None)] * 2


def test_a_planner_still_fits_its_adapter_in_a_bucket(planned, bucket, capsys):
    copy = Location.of(f"{bucket}/moved-adapter")
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        (copy / name).copy_from(planned / "adapters/m-1" / name)
    words = [
        "generate",
        "--infill",
        "金融庁は[MASK*3]を図る。",
        "--order",
        "planner",
        "--planner",
        planned / "planners/m-1",
    ]
    for adapter in (planned / "adapters/m-1", copy.whole_name):
        anaume(*words, "--adapter", adapter)
    here, there = capsys.readouterr().out.splitlines()
    assert here == there


def test_a_sweep_keeps_to_its_own_rankings_and_orders(planned, tmp_path, refusal):
    words = shlex.split(read_json(planned / "manifest.json")["command"])[1:]
    assert "ranked with --planner-rows 12" in refusal(*words, "--planner-rows", 13)
    (tmp_path / "mine.py").write_text("planner = lambda state: state.noise")
    assert "another version" in refusal(*words, "--trials", f"{{order: '{tmp_path}/mine.py:planner'}}")
    assert (planned / "manifest.json").is_file()
