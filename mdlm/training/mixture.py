"""Which rows each step trains on: a pure function of the seed, the mixture's options and the step."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from datagen import keyed
from datagen.errors import UserError
from datagen.tasks.names import BLANK, CONTINUATION, FIM, RECOVER, TEXT

ALL = "rows"
_MENDS = {
    BLANK: "use --m 0, raise --max-tokens, or make tasks from longer records (--unit paragraph or file)",
    CONTINUATION: "use --m 1, raise --max-tokens, or make tasks from longer records (--unit paragraph or file)",
    FIM: "make the tasks with --fim, or leave out --fim-share",
} | dict.fromkeys((TEXT, RECOVER), "raise --max-tokens, or make shorter passages with --max-chars")


class RowKey(NamedTuple):
    id: str
    task: str
    draw: int
    hidden_chars: int = 0  # in all its blanks
    passage_id: str = ""


def hidden_chars(row: Mapping[str, Any]) -> int:
    return sum(len(blank["hint"]) for blank in row.get("blanks") or ())


class Mix(NamedTuple):
    m: float
    m_end: float | None = None
    fim_share: float = 0.0
    blank_curriculum: bool = False
    text_share: float = 0.0  # of all examples; the other shares divide the rest
    only_task: str | None = None  # takes all that rest, whatever m

    @property
    def weights(self) -> dict[str, float]:
        """Each task's share of the whole run."""
        m = self.m if self.m_end is None else (self.m + self.m_end) / 2
        weights = {BLANK: m, CONTINUATION: (1 - m) * (1 - self.fim_share)}
        weights |= {FIM: (1 - m) * self.fim_share} if self.fim_share else {}
        weights = {self.only_task: 1} if self.only_task else weights
        rest = {task: weight * (1 - self.text_share) for task, weight in weights.items()}
        return rest | ({TEXT: self.text_share} if self.text_share else {})


class Mixture:
    """A sequence of rows in which every stretch holds each task at its weight, to within a row or two.

    With each example's own mean loss, such a batch has the weighted sum of the tasks' losses. Weighting the loss as
    well would count the weights twice. With no mix, all rows are of one kind, as problems and plain passages are.
    If it `covers`, the tasks share out the passages at first, so that a short run meets as many as it can.
    """

    def __init__(self, rows: Iterable[RowKey], mix: Mix | None, seed: int, examples: int, covers: bool = False) -> None:
        self._mix, self._seed, self._examples = mix, seed, examples
        shares = (mix.m, mix.m if mix.m_end is None else mix.m_end, mix.fim_share) if mix else (0, 0, 0)
        self._first_m, self._last_m, self._fim_share = (Fraction(str(each)) for each in shares)  # so 0.1 is one in ten
        self._text_share = Fraction(str(mix.text_share if mix else 0))
        weights = mix.weights if mix else {ALL: 0}
        self._pools: dict[str, list[tuple[int, RowKey]]] = {task: [] for task in weights}
        for index, row in enumerate(rows):
            self._pools.get(row.task if mix else ALL, []).append((index, row))
        self._orders: dict[str, tuple[int, list[int]]] = {}
        if mix and (lacking := [task for task, weight in weights.items() if weight and not self._pools[task]]):
            who = "this method" if lacking[0] in (TEXT, RECOVER) else f"m={mix.m:g}"
            raise UserError(
                f"{who} needs {lacking[0]} rows, and the training split has none that fit; {_MENDS[lacking[0]]}"
            )
        self._first_task = self._shared_out() if covers else {}
        self._easy_first: list[int] = []
        if mix and mix.blank_curriculum:
            hidden = {index: row.hidden_chars for index, row in self._pools[BLANK]}
            drawn = (self._drawn(BLANK, number) for number in range(self._before(examples)[BLANK]))
            self._easy_first = sorted(drawn, key=hidden.__getitem__)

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

    def passages(self) -> tuple[set[str], set[str]]:
        """Those that the run meets, and those that a longer run would."""
        drawn = self._before(self._examples)
        met, offered = set[str](), set[str]()
        for task, weight in (self._mix.weights if self._mix else {ALL: 1}).items():
            passage_at = {at: row.passage_id for at, row in self._pools[task] if weight}
            met.update(passage_at[self._drawn(task, number)] for number in range(min(drawn[task], len(passage_at))))
            offered.update(passage_at.values())
        return met, offered

    def _shared_out(self) -> dict[str, str]:
        """For each passage, the task that is to meet it first. Those that few tasks can take are placed first."""
        left = self._before(self._examples)
        tasks: dict[str, list[str]] = {}
        for task, pool in self._pools.items():
            for passage in {row.passage_id for _, row in pool}:
                tasks.setdefault(passage, []).append(task)
        first = {}
        for passage in sorted(tasks, key=lambda each: (len(tasks[each]), keyed.digest(self._seed, each))):
            task = max(tasks[passage], key=left.__getitem__)
            if left[task]:
                first[passage] = task
                left[task] -= 1
        return first

    def _before(self, place: int) -> dict[str, int]:
        """The examples of each task before this place."""
        if not self._mix:
            return {ALL: place}
        texts = _rounded(place * self._text_share)
        rest, all_the_rest = place - texts, self._examples - _rounded(self._examples * self._text_share)
        if self._mix.only_task:
            return {TEXT: texts} | {self._mix.only_task: rest}
        blanks = _rounded(
            rest * (self._first_m + (self._last_m - self._first_m) * Fraction(rest, 2 * all_the_rest or 1))
        )
        middles = _rounded((rest - blanks) * self._fim_share)
        return {BLANK: blanks, CONTINUATION: rest - blanks - middles, FIM: middles, TEXT: texts}

    def _row_at(self, place: int) -> int:
        before, after = self._before(place), self._before(place + 1)
        task = next(task for task in before if after[task] > before[task])
        return self._easy_first[before[task]] if task == BLANK and self._easy_first else self._drawn(task, before[task])

    def _drawn(self, task: str, number: int) -> int:
        """Each pass has a fresh shuffle, in which every passage comes once before any comes again."""
        cycle, offset = divmod(number, len(self._pools[task]))
        if task not in self._orders or self._orders[task][0] != cycle:
            first = {} if cycle else self._first_task
            shuffled = sorted(
                (row.draw, first.get(row.passage_id) != task, keyed.digest(self._seed, cycle, row.id), at)
                for at, row in self._pools[task]
            )
            self._orders[task] = cycle, [at for *_, at in shuffled]
        return self._orders[task][1][offset]


def _rounded(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))
