import itertools
import math
import operator
from collections import Counter

import pytest

from datagen.problems import sudoku

SHAPES = {4: (2, 2), 6: (2, 3), 9: (3, 3)}
SPLITS = ("train", "validation", "test")


def solutions(puzzle):
    """Plain backtracking over sets, with nothing in common with the generator's solver."""
    size = math.isqrt(len(puzzle))
    height, width = SHAPES[size]
    places = [(row, column, (row // height, column // width)) for row in range(size) for column in range(size)]
    peers = [
        [at for at, other in enumerate(places) if other != mine and any(map(operator.eq, mine, other))]
        for mine in places
    ]
    assert all(digit == "." or digit not in {puzzle[at] for at in peers[cell]} for cell, digit in enumerate(puzzle))

    def fill(grid):
        if "." not in grid:
            yield grid
            return
        empty = [cell for cell, digit in enumerate(grid) if digit == "."]
        allowed = {cell: set("123456789"[:size]) - {grid[at] for at in peers[cell]} for cell in empty}
        cell = min(empty, key=lambda cell: len(allowed[cell]))
        for digit in sorted(allowed[cell]):
            yield from fill(grid[:cell] + digit + grid[cell + 1 :])

    return fill(puzzle)


def take(count, *arguments, **options):
    return list(itertools.islice(sudoku.puzzles(*arguments, **options), count))


@pytest.mark.parametrize(("size", "count"), [(4, 60), (6, 30), (9, 3)])
@pytest.mark.parametrize("split", ["train", "test"])
def test_a_puzzle_has_its_solution_and_no_other(size, count, split):
    for puzzle, solution in take(count, size, split, 0):
        assert len(puzzle) == size**2
        assert list(solutions(puzzle)) == [solution]


def test_by_default_no_further_cell_can_be_emptied():
    for puzzle, _ in take(3, 6, "test", 0):
        for cell in (cell for cell, digit in enumerate(puzzle) if digit != "."):
            assert len(list(itertools.islice(solutions(f"{puzzle[:cell]}.{puzzle[cell + 1 :]}"), 2))) == 2


def test_the_empty_cells_can_be_limited():
    assert {puzzle.count(".") for puzzle, _ in take(30, 6, "train", 0, most_empty=10)} == {10}


def test_the_key_alone_decides_the_puzzles():
    assert take(20, 6, "train", 1, 5) == take(20, 6, "train", 1, 5)
    assert not set(take(20, 6, "train", 1, 5)) & set(take(20, 6, "train", 2, 5))


def test_the_splits_share_out_all_288_small_grids_whatever_the_seed():
    grids = [
        {grid for _, grid in take(count, 4, split, split)}
        for split, count in zip(SPLITS, (4000, 400, 400), strict=True)
    ]
    assert sorted(itertools.chain(*grids)) == sorted(solutions("." * 16))
    assert sum(map(len, grids)) == 288


def test_solved_grids_are_not_symmetries_of_a_few_patterns():
    def rectangles(grid):
        """Those with the corners a b / b a. No symmetry changes their number."""
        pairs = list(itertools.combinations(range(6), 2))
        return sum(
            grid[6 * top + left] == grid[6 * low + right] and grid[6 * top + right] == grid[6 * low + left]
            for top, low in pairs
            for left, right in pairs
        )

    counts = Counter(rectangles(grid) for _, grid in take(500, 6, "train", 0))
    assert len(counts) >= 5
    assert max(counts.values()) < 250
