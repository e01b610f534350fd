from collections import Counter
from fractions import Fraction

import pyarrow as pa
import pytest

from datagen import keyed
from datagen.errors import UserError
from mdlm.training.config import MixtureConfig
from mdlm.training.keys import RowKey, RowKeys
from mdlm.training.mix import Mix, Share
from mdlm.training.mixture import Mixture

BLANKS = [RowKey(f"p{n}-blank-{draw}", "blank", draw) for n in range(10) for draw in range(2)]
ROWS = BLANKS + [RowKey(f"p{n}-continuation", "continuation", 0) for n in range(5)]


def mix_of(m, m_end=None, text_share=0, only_task=None, **options):
    return MixtureConfig(m_end=m_end, **options).mix(m, text_share, only_task)


def drawn(rows, m, steps, size, seed=0):
    mixture = Mixture(rows, mix_of(m), seed, (max(steps) + 1) * size)
    return [[rows[at] for at in mixture.batch(step, size)] for step in steps]


@pytest.mark.parametrize("tenths", range(11))
def test_every_batch_has_the_share_m(tenths):
    for batch in drawn(ROWS, tenths / 10, range(30), 10):
        assert sum(row.task == "blank" for row in batch) == tenths


def test_batches_too_small_for_m_have_it_on_average():
    assert Counter(row.task for batch in drawn(ROWS, 0.1, range(50), 2) for row in batch)["blank"] == 10


def test_a_batch_depends_on_the_seed_and_step_and_not_on_history_or_row_order():
    assert drawn(ROWS, 0.5, range(9), 4)[8] == drawn(ROWS[::-1], 0.5, [8], 4)[0] != drawn(ROWS, 0.5, [8], 4, seed=1)[0]


def test_every_passage_comes_before_a_second_draw_and_every_row_before_a_repeat():
    first, second = drawn(ROWS, 1, range(2), 20)
    assert [row.draw for row in first] == [0] * 10 + [1] * 10
    assert sorted(first) == sorted(second) == sorted(BLANKS)
    assert first != second


def test_usage_says_how_often_rows_were_repeated():
    assert Mixture(ROWS, mix_of(0.25), 0, 40).usage() == {
        "blank": {"rows": 20, "examples": 10, "passes": 0.5},
        "continuation": {"rows": 5, "examples": 30, "passes": 6},
    }


def test_a_task_is_needed_only_if_m_asks_for_it():
    assert len(Mixture(BLANKS, mix_of(1), 0, 4).batch(0, 4)) == 4
    with pytest.raises(UserError, match="needs continuation rows"):
        Mixture(BLANKS, mix_of(0.9), 0, 4)


MIDDLES = [RowKey(f"p{n}-fim-0", "fim", 0) for n in range(4)]


def whole_run(rows, mix, examples):
    return [rows[at] for at in Mixture(rows, mix, 0, examples).batch(0, examples)]


def test_middles_take_their_share_of_the_rest_and_leave_the_blanks_where_they_were():
    plain, three = (whole_run(ROWS + MIDDLES, mix_of(0.2, fim_share=share), 100) for share in (0, 0.25))
    assert Counter(row.task for row in plain) == {"blank": 20, "continuation": 80}
    for first in range(0, 100, 10):
        assert Counter(row.task for row in three[first : first + 10]) == {"blank": 2, "continuation": 6, "fim": 2}
    assert [row if row.task == "blank" else None for row in three] == [r if r.task == "blank" else None for r in plain]


def test_middles_are_needed_only_if_they_have_a_share():
    assert len(whole_run(BLANKS + MIDDLES, mix_of(0.5, fim_share=1), 4)) == 4
    with pytest.raises(UserError, match=r"needs fim rows.*--fim"):
        whole_run(ROWS, mix_of(0.5, fim_share=0.1), 4)


@pytest.mark.parametrize(("m", "m_end", "blanks"), [(0, 1, [2, 6, 10, 14, 18]), (0.9, 0.4, [17, 15, 13, 11, 9])])
def test_m_moves_evenly_to_its_end(m, m_end, blanks):
    rows = whole_run(ROWS, mix_of(m, m_end), 100)
    assert [sum(row.task == "blank" for row in rows[at : at + 20]) for at in range(0, 100, 20)] == blanks
    assert Mixture(ROWS, mix_of(m, m_end), 0, 100).usage()["blank"]["examples"] == sum(blanks)


@pytest.mark.parametrize("examples", [14, 90])
def test_the_curriculum_meets_the_same_rows_with_the_easy_blanks_first(examples):
    rows = [row._replace(hidden_chars=3 + at * 7 % 11) for at, row in enumerate(ROWS)]
    plain, graded = (whole_run(rows, mix_of(0.5, blank_curriculum=is_on), examples) for is_on in (False, True))
    assert sorted(graded) == sorted(plain)
    assert [row.task for row in graded] == [row.task for row in plain]
    hidden, before = ([row.hidden_chars for row in run if row.task == "blank"] for run in (graded, plain))
    assert hidden == sorted(hidden) != before


def passages_of(mixture):
    return [{each for ids in mixture.keys.passage_ids(mask) for each in ids.to_pylist()} for mask in mixture.passages()]


@pytest.mark.parametrize("tables", [1, 4])
def test_each_pass_is_in_the_order_of_draw_and_digest_however_the_keys_are_cut(tables):
    rows = [RowKey(f"p{n}-{draw}", "blank", draw, 0, f"p{n}") for n in range(20) for draw in range(2)]
    cut = [
        pa.Table.from_pylist([row._asdict() for row in rows[at : at + 40 // tables]])
        for at in range(0, 40, 40 // tables)
    ]
    plain = [sorted(rows, key=lambda row: (row.draw, keyed.digest(7, cycle, row.id))) for cycle in range(2)]
    assert [rows[at] for at in Mixture(RowKeys(lambda: cut, 40), mix_of(1), 7, 80).batch(0, 80)] == plain[0] + plain[1]


def of_passages(blank_only, both):
    rows = [RowKey(f"p{n}-b{draw}", "blank", draw, 0, f"p{n}") for n in range(blank_only + both) for draw in range(2)]
    rows += [RowKey(f"p{n}-c", "continuation", 0, 0, f"p{n}") for n in range(both)]
    return rows + [
        RowKey(f"p{n}-{task}", task, 0, 0, f"p{n}") for n in range(blank_only + both) for task in ("text", "recover")
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "mix", [mix_of(0.5), mix_of(0.3), mix_of(0.2, 0.8), mix_of(0.5, text_share=0.25), mix_of(1, blank_curriculum=True)]
)
def test_one_example_a_passage_covers_a_set(mix, seed):
    rows = of_passages(6, 14)
    mixture = Mixture(rows, mix, seed, 20, covers=True)
    assert len(met := {rows[at].passage_id for at in mixture.batch(0, 20)}) == 20
    assert passages_of(mixture) == [met, met]


def test_a_run_tells_which_passages_it_misses():
    rows = of_passages(6, 14)
    mixture = Mixture(rows, mix_of(0.1), 0, 20, covers=True)  # two blanks for the six that have nothing else
    met, offered = passages_of(mixture)
    assert met == {rows[at].passage_id for at in mixture.batch(0, 20)} and len(offered - met) == 4
    assert len(passages_of(Mixture(rows, mix_of(0), 0, 20, covers=True))[1]) == 14


@pytest.mark.parametrize(
    ("mix", "expected"),
    [
        (mix_of(0.5, text_share=0.6), {"text": 24, "blank": 8, "continuation": 8}),
        (mix_of(0.5, only_task="text"), {"text": 40}),
        (mix_of(0.5, text_share=0.25, only_task="recover"), {"text": 10, "recover": 30}),
        (mix_of(0, 1, text_share=1), {"text": 40}),
    ],
)
def test_plain_text_takes_its_share_and_the_tasks_divide_the_rest(mix, expected):
    tasks = [row.task for row in whole_run(of_passages(0, 5), mix, 40)]
    assert {task: tasks.count(task) for task in set(tasks)} == expected
    assert {task: 40 * weight for task, weight in mix.weights.items() if weight} == pytest.approx(expected)


def test_a_mix_takes_any_tasks_each_at_its_share_of_what_is_left():
    shares = Share("c", Fraction(1, 4), Fraction(1, 4)), Share("a", Fraction(0), Fraction(2, 3))
    mix = Mix(dict.fromkeys("abc", ""), shares)
    assert mix.weights == {"a": 0.25, "b": 0.5, "c": 0.25}
    assert [mix.before(place, 48) for place in (24, 48)] == [{"a": 3, "b": 15, "c": 6}, {"a": 12, "b": 24, "c": 12}]
