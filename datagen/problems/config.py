from dataclasses import dataclass
from typing import Literal

from datagen.options import Seeded, option

Kind = Literal["gsm8k", "math", "aqua", "strategyqa", "sudoku"]


@dataclass(frozen=True, kw_only=True)
class ProblemConfig(Seeded):
    kind: Kind = option(help="the set to read, or the puzzle to generate", positional=True)
