from collections import Counter

import pytest

from datagen.errors import UserError
from mdlm.training.mixture import Mixture, RowKey

BLANKS = [RowKey(f"p{n}-blank-{draw}", "blank", draw) for n in range(10) for draw in range(2)]
ROWS = BLANKS + [RowKey(f"p{n}-continuation", "continuation", 0) for n in range(5)]


def drawn(rows, m, steps, size, seed=0):
    mixture = Mixture(rows, m, seed)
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
    assert Mixture(ROWS, 0.25, 0).usage(40) == {
        "blank": {"rows": 20, "examples": 10, "passes": 0.5},
        "continuation": {"rows": 5, "examples": 30, "passes": 6},
    }


def test_a_task_is_needed_only_if_m_asks_for_it():
    assert len(Mixture(BLANKS, 1, 0).batch(0, 4)) == 4
    with pytest.raises(UserError, match="needs continuation rows"):
        Mixture(BLANKS, 0.9, 0)
