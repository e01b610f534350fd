"""Which rows each step trains on: a pure function of the seed, m and the step."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from datagen import keyed
from datagen.errors import UserError
from datagen.tasks.schema import BLANK, CONTINUATION, TASKS

ALL = "rows"


class RowKey(NamedTuple):
    id: str
    task: str
    draw: int


class Mixture:
    """An endless sequence of rows in which every stretch holds blanks at the share m, to within one row.

    With each example's own mean loss, such a batch has the loss m·ℓ_blank + (1−m)·ℓ_cont. Weighting by m as well
    would count it twice. With no m, all rows are of one kind, as problems and plain passages are.
    """

    def __init__(self, rows: Iterable[RowKey], m: float | None, seed: int) -> None:
        self._m = Fraction(str(m or 0))  # exact, so that 0.1 is one in ten
        self._seed = seed
        self._rest = ALL if m is None else CONTINUATION
        self._pools: dict[str, list[tuple[int, RowKey]]] = {task: [] for task in ([ALL] if m is None else TASKS)}
        for index, row in enumerate(rows):
            self._pools[ALL if m is None else row.task].append((index, row))
        self._orders: dict[str, tuple[int, list[int]]] = {}
        for task, share, other in () if m is None else ((BLANK, m, 0), (CONTINUATION, 1 - m, 1)):
            if share and not self._pools[task]:
                raise UserError(
                    f"m={m:g} needs {task} rows, and the training split has none that fit; "
                    f"use --m {other}, raise --max-tokens, or make tasks from longer records (--unit paragraph or file)"
                )

    def batch(self, step: int, size: int) -> list[int]:
        """Indexes into the rows."""
        return [self._row_at(place) for place in range(step * size, (step + 1) * size)]

    def usage(self, examples: int) -> dict[str, dict[str, float]]:
        """For each task: its rows, the examples drawn from them, and so how often a row was used."""
        blanks = self._blanks_before(examples)
        drawn = {BLANK: blanks, self._rest: examples - blanks}
        return {
            task: {"rows": len(pool), "examples": drawn[task], "passes": drawn[task] / max(len(pool), 1)}
            for task, pool in self._pools.items()
        }

    def _blanks_before(self, place: int) -> int:
        return math.floor(place * self._m + Fraction(1, 2))

    def _row_at(self, place: int) -> int:
        blanks = self._blanks_before(place)
        task, number = (BLANK, blanks) if self._blanks_before(place + 1) > blanks else (self._rest, place - blanks)
        cycle, offset = divmod(number, len(self._pools[task]))
        return self._order(task, cycle)[offset]

    def _order(self, task: str, cycle: int) -> list[int]:
        """A fresh shuffle for each pass, in which every passage comes once before any comes again."""
        if task not in self._orders or self._orders[task][0] != cycle:
            shuffled = sorted((row.draw, keyed.digest(self._seed, cycle, row.id), at) for at, row in self._pools[task])
            self._orders[task] = cycle, [at for *_, at in shuffled]
        return self._orders[task][1]
