"""Which rows each step trains on: a pure function of the seed, the mixture's options and the step."""

import functools
import math
from collections.abc import Iterable

import numpy as np

from datagen.errors import UserError
from mdlm.training.keys import RowKey, RowKeys, lots
from mdlm.training.mix import REPLAY, Mix

ALL = "rows"


class Mixture:
    """A sequence of rows in which every stretch holds each task at its weight, to within a row or two.

    With each example's own mean loss, such a batch has the weighted sum of the tasks' losses. Weighting the loss as
    well would count the weights twice. With no mix, all rows are of one kind, as problems and plain passages are.
    If it `covers`, the tasks share out the passages at first, so that a short run meets as many as it can.
    """

    def __init__(
        self, rows: RowKeys | Iterable[RowKey], mix: Mix | None, seed: int, examples: int, covers: bool = False
    ) -> None:
        self.keys = rows if isinstance(rows, RowKeys) else RowKeys.of(rows)
        self._mix, self._seed, self._examples, self._covers = mix, seed, examples, covers
        self._easy_first = {each.task for each in mix.shares if each.easy_first} if mix else set()
        self._curricula: dict[str, np.ndarray] = {}
        weights = mix.weights if mix else {ALL: 0}
        self._pools = {task: self.keys.rows_of(task if mix else None) for task in weights}
        self._orders: dict[str, tuple[int, np.ndarray]] = {}
        if mix and (lacking := [task for task, weight in weights.items() if weight and not len(self._pools[task])]):
            raise UserError(mix.tasks[lacking[0]])

    def batch(self, step: int, size: int) -> list[int]:
        """Indexes into the rows."""
        return [self._row_at(place) for place in range(step * size, (step + 1) * size)]

    def usage(self) -> dict[str, dict[str, float]]:
        """For each task: its rows, the examples drawn from them, and so how often a row was used."""
        drawn = self._before(self._examples)
        return {
            task: {"rows": len(pool), "examples": drawn[task], "passes": drawn[task] / max(len(pool), 1)}
            for task, pool in self._pools.items()
        }

    def passages(self, only: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each passage: whether the run meets it, and whether a longer run would; in one task or any."""
        drawn = self._before(self._examples)
        met, offered = np.zeros((2, self.keys.passages), bool)
        weights = self._mix.weights if self._mix else {ALL: 1}
        for task in (task for task in self._pools if weights[task] and task != REPLAY and only in (None, task)):
            pool = self._pools[task]
            met[self.keys.passage[pool if drawn[task] >= len(pool) else self._order(task, 0)[: drawn[task]]]] = True
            offered[self.keys.passage[pool]] = True
        return met, offered

    @functools.cached_property
    def _first_task(self) -> np.ndarray:
        """For each passage, the number of the task that is to meet it first. Those that few can take come first."""
        before = self._before(self._examples)
        left = [before[task] for task in self._pools]
        takers = np.zeros(self.keys.passages, np.uint8)  # a bit for each task
        for number, pool in enumerate(self._pools.values()):
            takers[self.keys.passage[pool]] |= 1 << number
        tasks = [[number for number in range(len(left)) if bits >> number & 1] for bits in range(1 << len(left))]
        drawn = np.concatenate([lots(ids, self._seed) for ids in self.keys.passage_ids()])
        first = np.full(self.keys.passages, -1, np.int8)
        for passage in np.lexsort((drawn, np.bitwise_count(takers))):
            task = max(tasks[takers[passage]], key=left.__getitem__, default=None)
            if task is not None and left[task]:
                first[passage] = task
                left[task] -= 1
        return first

    def _curriculum(self, task: str) -> np.ndarray:
        """All the rows that the run draws of this task, the easiest first."""
        if task not in self._curricula:
            count = self._before(self._examples)[task]
            cycles = range(math.ceil(count / len(self._pools[task])))
            drawn = np.concatenate([self._order(task, cycle) for cycle in cycles])[:count]
            self._curricula[task] = drawn[np.argsort(self.keys.hidden_chars[drawn], kind="stable")]
        return self._curricula[task]

    def _before(self, place: int) -> dict[str, int]:
        """The examples of each task before this place."""
        return self._mix.before(place, self._examples) if self._mix else {ALL: place}

    def _row_at(self, place: int) -> int:
        before, after = self._before(place), self._before(place + 1)
        task = next(task for task in before if after[task] > before[task])
        if task in self._easy_first:
            return int(self._curriculum(task)[before[task]])
        cycle, offset = divmod(before[task], len(self._pools[task]))
        return int(self._order(task, cycle)[offset])

    def _order(self, task: str, cycle: int) -> np.ndarray:
        """Each pass has a fresh shuffle, in which every passage comes once before any comes again."""
        if task not in self._orders or self._orders[task][0] != cycle:
            pool, can_wait = self._pools[task], []
            if self._covers and not cycle:
                can_wait = [self._first_task[self.keys.passage[pool]] != list(self._pools).index(task)]
            drawn = self.keys.row_lots(pool, self._seed, cycle)
            self._orders[task] = cycle, pool[np.lexsort((drawn, *can_wait, self.keys.draw[pool]))]
        return self._orders[task][1]
