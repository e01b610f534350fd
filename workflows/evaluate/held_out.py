"""Loss and filled blanks on a dataset's own held-out tasks."""

import itertools
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from datagen.errors import UserError
from datagen.tasks.names import FIM, TASKS
from mdlm.causal.scoring import score
from workflows.configs import EvaluateCommand, SweepCommand
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.evaluate.evaluator import Evaluator, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import HELD_OUT

_ROWS_A_PART = 32


class HeldOutEvaluator(Evaluator):
    @classmethod
    def of(
        cls, config: EvaluateCommand | SweepCommand, model: ModelRef, dataset: Dataset, split: str
    ) -> "HeldOutEvaluator":
        def tokens(row: Row) -> int:
            return len(model.renderer.example(row["prompt"], row["completion"]))

        drops: Counter[str] = Counter()
        counts, parts = {}, []
        for task in TASKS:
            shuffled = shuffled_rows(dataset.parts(split), config.seed, task)
            rows = list(
                itertools.islice(usable(shuffled, tokens, model.token_limit(config.max_tokens), drops), config.limit)
            )
            if rows or task != FIM:
                counts[task] = len(rows)
            parts += in_parts(sorted(rows, key=tokens), _ROWS_A_PART)  # like lengths generate together
        if not parts:
            mend = "raise --max-tokens, or make shorter passages with --max-chars"
            raise UserError(f"no {split} row suits this model ({', '.join(drops)}); {mend}")
        return cls(HELD_OUT, parts, {"counts": counts, "drops": dict(drops)})

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        return [score(model.module, model.ref.renderer, rows)]
