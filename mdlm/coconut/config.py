from dataclasses import dataclass
from typing import Literal

from datagen.errors import UserError
from datagen.options import Options, option

MARKS_FILE = "coconut.safetensors"  # beside a model's weights
ACCURACY = "validation_accuracy"  # among a step's figures
ArmName = Literal["cot", "no-cot", "coconut", "no-curriculum", "no-thought", "pause", "pause-token", "icot"]


@dataclass(frozen=True, kw_only=True)
class CurriculumConfig(Options):
    thoughts_per_step: int = option(1, help="coconut: thoughts in place of each step of reasoning", low=1, high=10_000)
    last_stage: int | None = option(
        None, help="coconut: most steps to replace (default: all of the longest item's)", low=1, high=10_000
    )
    stage_steps: int | None = option(
        None, help="coconut: steps in a stage, or kept for it with --advance-at (default: an even share)", low=1
    )
    stage_epochs: float | None = option(None, help="coconut: in place of --stage-steps", low=0.000001)
    advance_at: float = option(
        0.0, help="coconut: go on with a stage until this validation accuracy (default: off)", low=0, high=1
    )
    validate_every: int = option(50, help="coconut: steps between the validations of --advance-at", low=1)
    replay: float = option(0.0, help="coconut: chance that an example is of any stage up to this one", low=0, high=1)
    reset_optimizer: bool = option(True, help="coconut: start each stage with a fresh optimiser")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stage_steps and self.stage_epochs:
            raise UserError("'stage_steps' and 'stage_epochs' both set the length of a stage; keep one")
