import numpy as np
import pyarrow.parquet as pq
import pytest

from datagen import keyed
from datagen.errors import UserError
from tests.workflows.helpers import STORED, anaume, read_json, times
from workflows import cli
from workflows.store.folders import manifest_of
from workflows.store.location import Location
from workflows.sweep.search import Search, score_of
from workflows.trials import training as trials


def configured(*words):
    return cli.parse(
        ["sweep", "--model", "m", "--data", "d", "--out", "o", "--metric", "blank_loss", *map(str, words)]
    )[1].sweep


def searched(search, curve, at_once=1):
    tried = []
    while points := search.next_points(tried, at_once):
        tried += [(point, curve(**point)) for point in points]
    return tried


def test_six_trials_come_within_a_tenth_of_the_best_m_for_most_seeds():
    near, misses = 0, []
    for seed in range(20):
        draws = np.random.default_rng(seed)
        best = draws.uniform(0.05, 0.95)
        # As in the paper, a mixture 0.4 away from the best costs about 4 points.
        curve = lambda m: 0.42 - 0.25 * (m - best) ** 2 + draws.normal(0, 0.002)  # noqa: B023, E731
        tried = searched(Search.of(configured("--search", "m=0..1", "--seed", seed)), curve)
        assert len({point["m"] for point, _ in tried}) == len(tried) == 6
        near += abs(max(tried, key=lambda each: each[1])[0]["m"] - best) <= 0.1
        misses += [abs(point["m"] - best) for point, _ in tried[3:]]
    assert near >= 16
    assert np.mean(misses) < 0.2  # random proposals would miss by 0.32


def test_ranges_keep_their_type_and_scale_and_failures_are_not_repeated():
    search = Search.of(configured("--search", "LR=1e-5..1e-2", "lora-rank=4..8", "lr_decay=cosine,none"))
    tried = searched(search, lambda lr, **_: None if lr > 1e-3 else lr, at_once=4)
    assert sorted(point["lr"] for point, _ in tried[:3]) == [3.2e-5, 3.2e-4, 3.2e-3]
    assert {type(point["lora_rank"]) for point, _ in tried} == {int}
    assert len({str(point) for point, _ in tried}) == 6


def test_a_small_space_ends_the_search_early():
    tried = searched(Search.of(configured("--search", "lora_rank=8,16")), lambda lora_rank: lora_rank)
    assert sorted(score for _, score in tried) == [8, 16]


def test_given_trials_count_if_they_lie_in_the_space():
    config = configured("--search", "m=0..0.6", "--search-trials", 3, "--m", "0,0.5,1", "--seeds", 0, 1)
    other = trials.make_trial(config, {"m": 0.3, "lr": 0.1})
    proposed = Search.of(config).next_trials([*trials.plan(config), other], len, 8)
    assert [trial.config.seed for trial in proposed] == [0, 1]
    assert len({trial.config.m for trial in proposed} - {0, 0.5}) == 1


def test_one_m_is_held_fixed_and_is_no_trial_of_its_own():
    config = configured("--search", "lr=0.001..0.01", "--m", 0.3)
    assert trials.plan(config) == []
    assert [trial.config.m for trial in Search.of(config).next_trials([], len)] == [0.3] * 3


def test_a_score_is_better_when_higher_and_leaves_out_the_half_that_judges():
    swept = STORED / "v1/sweep"
    rows = [row for row in pq.read_table(swept / "predictions/tasks/m-1").to_pylist() if row["task"] == "blank"]
    picking = sorted(rows, key=lambda row: keyed.digest("half", row["passage_id"]))[::2]
    words = Location.of(str(swept)), manifest_of(Location.of(str(swept))), "blank_loss"
    seeds = trials.plan(configured("--m", 1))
    assert score_of(*words, {}, seeds) == pytest.approx(-np.mean([row["loss"] for row in picking]))
    assert score_of(*words, {"m-1": "diverged"}, seeds) is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["m=0.5"], "takes a range"),
        (["m=0:1"], "takes a range"),
        (["m=1..0"], "takes a range"),
        (["m=0..2"], "between 0 and 1"),
        (["steps=1..4"], "cannot be swept"),
        (["seed=0..9"], "--seeds"),
        (["lr=0.1..1", "--m", "0,1"], "needs one --m"),
        (["m=0..1", "--orders", "margin"], "give --grid"),
    ],
)
def test_a_bad_space_is_refused(words, cause):
    with pytest.raises(UserError, match=cause):
        Search.of(configured("--search", *words))


def test_a_sweep_searches_and_a_larger_budget_goes_on_from_its_trials(model_folder, dataset, tmp_path):
    words = [
        "sweep",
        "--model",
        model_folder,
        "--data",
        dataset,
        "--examples",
        16,
        "--batch-size",
        4,
        "--limit",
        2,
        "--quiz-passages",
        0,
    ]
    words += ["--lr", 0.02, "--search", "m=0..1", "--out", tmp_path]
    anaume(*words, "--metric", "blank_loss", "--search-trials", 3)
    before = times(tmp_path, "adapters/*/*.*")
    anaume(*words, "--metric", "blank_loss", "--search-trials", 4)
    assert before.items() < times(tmp_path, "adapters/*/*.*").items()
    manifest = read_json(tmp_path / "manifest.json")
    assert len(manifest["trials"]) == 5
    assert "--search" not in manifest["command"]
    assert manifest["command"].count('{"m": ') == 4
    # The fourth is what the stored scores of the first three propose, and not what their opposites would.
    search = Search.of(configured("--search", "m=0..1", "--search-trials", 4))
    first = {m: trials.plan(configured("--m", m)) for m in (0.17, 0.5, 0.83)}
    folder = Location.of(str(tmp_path))
    scores = {m: score_of(folder, manifest_of(folder), "blank_loss", {}, each) for m, each in first.items()}
    [[proposed], [opposite]] = (
        search.next_points([({"m": m}, sign * s) for m, s in scores.items()], 1) for sign in (1, -1)
    )
    assert (
        {each["setting"].get("m") for each in manifest["trials"]} - {None, *first} == {proposed["m"]} != {opposite["m"]}
    )
