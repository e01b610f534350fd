"""Hand-worked values, and seeded simulations in which the truth is known."""

import numpy as np
import pytest
from scipy import special, stats

from workflows.analysis import intervals
from workflows.analysis.answers import samples_of as free_samples
from workflows.analysis.choice import choose
from workflows.analysis.intervals import Sample
from workflows.analysis.measures import ACCURACY, GAIN, Measure
from workflows.analysis.metrics import samples_of as declared_samples
from workflows.analysis.results import Result, Run
from workflows.store.records import Metric

REPEATS = 2000
ABOUT_95 = pytest.approx(0.955, abs=0.025)


def sample(values, rows_a_group=1, name="", is_share=True):
    values = np.atleast_2d(values)
    return Sample.of(values, [f"{name}{at // rows_a_group}" for at in range(values.shape[1])], is_share)


def coverage(truth, make):
    rng = np.random.default_rng(0)
    share = np.mean([low <= truth <= high for _, low, high, _ in (make(rng) for _ in range(REPEATS))])
    print(f"coverage {share:.3f}")
    return share


def answers(rng, difficulty, accuracy):
    """Models find the same items hard; `difficulty` is standard normal. The expected share is exactly `accuracy`."""
    return 0.8 * difficulty + 0.6 * rng.normal(size=difficulty.shape) < special.ndtri(accuracy)


@pytest.mark.parametrize(("right", "n"), [(0, 10), (26, 57), (38, 38)])
def test_accuracy_has_wilsons_interval(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert intervals.estimate(sample(np.arange(n) < right)) == pytest.approx((right / n, *expected, n), abs=1e-9)


def test_a_loss_has_students_interval():
    values = np.random.default_rng(0).gamma(4, size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert intervals.estimate(sample(values, is_share=False))[1:3] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("is_share", [True, False])
def test_more_draws_of_the_same_passages_do_not_narrow_an_interval(is_share):
    values = np.arange(40) % 3 == 0
    once, many = sample(values, is_share=is_share), sample(values.repeat(10), 10, is_share=is_share)
    assert intervals.estimate(many)[:3] == pytest.approx(intervals.estimate(once)[:3])


def test_a_mean_weighs_benchmarks_equally():
    assert intervals.pooled([sample([1, 0]), sample([1] * 98, name="b")]).mean == 0.75


def test_six_more_right_answers_in_57_are_a_gain_only_if_few_others_changed():
    base = np.arange(57) < 20
    steady, churning = np.arange(57) < 26, (np.arange(57) >= 8) & (np.arange(57) < 34)
    assert intervals.difference(sample(steady), sample(base)).low > 0
    gap = intervals.difference(sample(churning), sample(base))
    margin = stats.t.ppf(0.975, 56) * np.sqrt(14 + 8 + 1 - 6**2 / 57) / 57
    assert gap == pytest.approx((6 / 57, 6 / 57 - margin, 6 / 57 + margin, 57))
    assert gap.low < 0


def test_a_difference_of_shares_stays_within_one():
    gap = intervals.difference(sample([1, 1, 0, 1]), sample([0, 1, 1, 0]))
    assert (gap.value, gap.low, gap.high) == (0.25, -1, 1)


def test_an_f1_and_a_difference_of_two_stay_in_their_ranges():
    def f1(*values):
        labels = {"kind": "scored", "passages": "taught", "correct": False}
        rows = [labels | {"group": str(at), "f1": each} for at, each in enumerate(values)]
        return free_samples("quiz_free", [rows])[Measure("quiz_free_f1")]

    margin = stats.t.ppf(0.975, 4) * 0.1
    high, low = f1(1, 1, 1, 1, 0.5), f1(0, 0, 0, 0, 0.5)
    assert intervals.estimate(intervals.pooled([high])) == pytest.approx((0.9, 0.9 - margin, 1, 5))
    assert intervals.estimate(low) == pytest.approx((0.1, 0, 0.1 + margin, 5))
    assert intervals.difference(low, high) == pytest.approx((-0.8, -1, -0.8 + 2 * margin, 5))


@pytest.mark.parametrize(("name", "low"), [("own_loss", 0), ("own", 2 - stats.t.ppf(0.975, 1))])
def test_only_the_interval_of_a_loss_ends_at_zero(name, low):
    rows = [{"id": "a", "value": 1.0}, {"id": "b", "value": 3.0}]
    [found] = declared_samples(Metric(name, "own", "value"), [rows]).values()
    assert intervals.estimate(found).low == pytest.approx(low)


def test_a_difference_of_gains_stays_within_two():
    right, wrong = sample([1, 1]), sample([0, 0])
    assert intervals.difference_of_gains((right, wrong), (right, wrong))[:3] == (0, -2, 2)


def test_halves_are_even_and_keep_a_group_on_one_side_in_every_benchmark():
    first, second = intervals.halves([sample(np.zeros(40), 2), sample(np.zeros(30))])
    assert [len(each.groups) for each in (*first, *second)] == [20, 15, 20, 15]
    assert not {*first[0].groups, *first[1].groups} & {*second[0].groups, *second[1].groups}


@pytest.mark.parametrize(("n", "accuracy"), [(38, 0.3), (57, 0.45), (57, 0.92), (475, 0.25)])
def test_an_accuracys_interval_covers_the_truth(n, accuracy):
    assert coverage(accuracy, lambda rng: intervals.estimate(sample(rng.random(n) < accuracy))) == ABOUT_95


def test_it_does_so_when_items_come_in_groups():
    def make(rng):
        return intervals.estimate(sample(answers(rng, rng.normal(size=60).repeat(8), 0.7), 8))

    assert coverage(0.7, make) == ABOUT_95


def test_a_domain_means_interval_covers_the_truth():
    sets = {38: 0.34, 475: 0.25, 57: 0.35, 398: 0.17, 600: 0.91}

    def make(rng):
        return intervals.estimate(intervals.pooled([sample(rng.random(n) < p, name=f"{n}-") for n, p in sets.items()]))

    assert coverage(np.mean(list(sets.values())), make) == ABOUT_95


@pytest.mark.parametrize(("n", "gain"), [(38, 0), (57, 0.1), (475, 0.03)])
def test_a_paired_interval_covers_the_truth(n, gain):
    def make(rng):
        difficulty = rng.normal(size=n)
        return intervals.difference(*(sample(answers(rng, difficulty, p)) for p in (0.4 + gain, 0.4)))

    assert coverage(gain, make) == ABOUT_95


def over_seeds(seeds, spread, n):
    def make(rng):
        difficulty = rng.normal(size=n)
        trained = [answers(rng, difficulty, p) for p in rng.normal(0.45, spread, seeds)]
        return intervals.difference(sample(trained), sample(answers(rng, difficulty, 0.4)))

    return coverage(0.05, make)


@pytest.mark.parametrize(("seeds", "spread", "n"), [(3, 0, 400), (3, 0.03, 400), (5, 0.06, 400), (3, 0.03, 4183)])
@pytest.mark.slow
def test_it_does_so_when_training_seeds_differ(seeds, spread, n):
    assert over_seeds(seeds, spread, n) == ABOUT_95


@pytest.mark.slow
def test_two_seeds_on_a_large_set_fall_short_by_no_more_than_the_docs_say():
    assert 0.89 < over_seeds(2, 0.03, 4183) < 0.95


def in_blocks(rng, blocks, *accuracies):
    """As the quiz has them: blocks of 12 items, which are hard together for every model and lucky together for each."""

    def draw():
        return 0.4 * rng.normal(size=blocks).repeat(12) + 0.84**0.5 * rng.normal(size=blocks * 12)

    shared = draw()
    return tuple(sample(0.7 * shared + 0.51**0.5 * draw() < special.ndtri(each), 12) for each in accuracies)


@pytest.mark.parametrize("blocks", [3, 12])
def test_intervals_over_a_few_blocks_cover_the_truth(blocks):
    def beyond(rng):
        return intervals.difference_of_gains(in_blocks(rng, blocks, 0.8, 0.4), in_blocks(rng, 4, 0.5, 0.4))

    assert coverage(0.4, lambda rng: intervals.estimate(*in_blocks(rng, blocks, 0.4), few_groups=True)) == ABOUT_95
    assert coverage(0.2, lambda rng: intervals.difference(*in_blocks(rng, blocks, 0.6, 0.4))) == ABOUT_95
    assert coverage(0.3, beyond) == ABOUT_95


def test_a_run_of_the_size_that_is_asked_for_finds_the_gain_four_times_in_five():
    rng = np.random.default_rng(0)
    blocks = round(3 * np.median([intervals.growth_needed([in_blocks(rng, 3, 0.5, 0.4)], 0.1) for _ in range(600)]))
    found = np.mean([intervals.difference(*in_blocks(rng, blocks, 0.5, 0.4)).low > 0 for _ in range(400)])
    print(f"{blocks} blocks find it: {found:.3f}")
    assert 0.7 < found < 0.9


def simulated_sweep(rng, sizes, accuracies):
    """The first accuracy is the base's."""
    difficulties = {Measure(ACCURACY, f"set{n}", 0): rng.normal(size=n) for n in sizes}
    results = []
    for at, accuracy in enumerate(accuracies):
        setting = {"m": (at - 1) / 10} if at else {"arm": "base"}
        rows = {
            paper: [
                {"group": f"{paper.benchmark}-{n}", "correct": c} for n, c in enumerate(answers(rng, each, accuracy))
            ]
            for paper, each in difficulties.items()
        }
        results.append(Result(setting, [Run(str(at), setting, None, answers=rows)]))
    return results


@pytest.mark.parametrize("sizes", [[57], [38, 57, 200]])
def test_eleven_equally_good_models_are_seldom_called_a_gain(sizes):
    rng = np.random.default_rng(0)
    gains = naive = 0
    for _ in range(400):
        base, *trained = results = simulated_sweep(rng, sizes, [0.4] * 12)
        choice = choose(results, ACCURACY)
        assert (choice.recommended is not base) == (choice.reading("base") == GAIN)
        gains += choice.recommended is not base
        naive += any(each.against(base, list(base.means)[-1]).low > 0 for each in trained)
    print(f"called a gain: {gains / 400:.3f}; picking and judging on the same items: {naive / 400:.3f}")
    assert gains / 400 <= 0.05 < naive / 400


def test_a_real_gain_is_found():
    rng = np.random.default_rng(0)
    choices = [choose(simulated_sweep(rng, [1000], [0.4] * 5 + [0.5] + [0.4] * 6), ACCURACY) for _ in range(30)]
    assert sum(each.recommended.setting == {"m": 0.4} for each in choices) >= 27


def test_the_interval_of_a_share_of_a_gap_holds_the_true_share():
    draws, groups, held = np.random.default_rng(0), list(map(str, range(300))), []
    for _ in range(400):
        ease, luck = draws.random(300), draws.random(300)
        start, one, goal = ease < 0.5, np.where(luck < 0.3, draws.random(300), ease) < 0.6, ease < 0.9
        share = intervals.share_of_gap(*(Sample.of([each], groups, True) for each in (one, start, goal)))
        held.append(share.low <= 0.25 <= share.high)
    assert 0.92 <= np.mean(held) <= 0.98
    assert intervals.share_of_gap(*(Sample.of([each], groups, True) for each in (one, start, start))) is None
