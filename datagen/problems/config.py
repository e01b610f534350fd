from dataclasses import dataclass
from typing import Literal

from datagen.errors import UserError
from datagen.options import Seeded, flag, option

Kind = Literal["gsm8k", "math", "aqua", "strategyqa", "sudoku"]
BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3)}  # a Sudoku box's height and width, by the grid's side
_SUDOKU_DEFAULTS = {"size": 6, "count": 10_000, "held_out": 500, "empty": None}
_MOST_PUZZLES = 5_000_000  # they are checked for duplicates in one machine's memory


@dataclass(frozen=True, kw_only=True)
class ProblemConfig(Seeded):
    kind: Kind = option(help="the set to read, or the puzzle to generate", positional=True)
    validation_share: float = option(0.0, help="share of a set's training rows to move to validation", low=0, high=1)
    default_split: Literal["train", "validation", "test"] | None = option(
        None, help="split of the files whose name and folder tell none"
    )
    # None until the kind is known, so that one given to a reasoning set can be refused.
    size: int | None = option(None, help="Sudoku: the grid's side, 4, 6 or 9 (default: 6)")
    count: int | None = option(None, help="Sudoku: training puzzles (default: 10000)", low=1, high=_MOST_PUZZLES)
    held_out: int | None = option(
        None, help="Sudoku: puzzles in each of validation and test (default: 500)", low=0, high=_MOST_PUZZLES
    )
    empty: int | None = option(
        None, help="Sudoku: most empty cells (default: as many as keep the solution unique)", low=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind != "sudoku":
            if given := [name for name in _SUDOKU_DEFAULTS if getattr(self, name) is not None]:
                raise UserError(f"{flag(given[0])} is for sudoku, and {self.kind} is read whole; leave it out")
            if self.validation_share == 1:
                raise UserError("--validation-share 1 would leave no training rows; lower it")
            return
        if given := [name for name in ("validation_share", "default_split") if getattr(self, name)]:
            raise UserError(f"{flag(given[0])} is for sets that are read; sudoku takes --count and --held-out")
        for name, default in _SUDOKU_DEFAULTS.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, default)
        if self.size not in BOXES:
            raise UserError(f"--size takes 4, 6 or 9, not {self.size}")
        if self.empty and self.empty >= self.size**2:
            raise UserError(f"--empty {self.empty} leaves none of the {self.size**2} cells given; lower it")
