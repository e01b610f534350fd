"""Which stage each step is at. It follows from the figures of the step before, so a checkpoint needs nothing more."""

import math
from dataclasses import dataclass

import numpy as np

from datagen.errors import UserError
from mdlm.coconut.config import ACCURACY, CurriculumConfig
from mdlm.coconut.framing import ARMS, Arm, Problem, Staged
from mdlm.training.state import Step


@dataclass(frozen=True)
class Curriculum:
    config: CurriculumConfig
    arm_name: str
    most_steps: int  # of reasoning, in a training item
    most_tokens: int  # in an item's steps
    steps: int  # of training
    steps_an_epoch: float

    def __post_init__(self) -> None:
        if self.stage_steps * (self.final - self.first) >= self.steps:
            raise UserError(
                f"{self.arm_name} has {self.final + 1} stages of {self.stage_steps:,} steps, and training ends after "
                f"{self.steps:,}; raise --examples or --epochs, or lower --stage-steps or --last-stage"
            )

    @property
    def arm(self) -> Arm:
        return ARMS[self.arm_name]

    @property
    def first(self) -> int:
        return self.final if self.arm.course == "at once" else 0

    @property
    def final(self) -> int:
        if self.arm.course == "never":
            return 0
        # A stage for each token, unless that would leave a stage without a step.
        return min(self.most_tokens, self._whole_course) if self.arm.course == "by token" else self._step_stages

    @property
    def stage_steps(self) -> int:
        return self._whole_course // max(self.final, 1)

    def after(self, step: Step | None) -> tuple[int, int]:
        """The next step's stage, and how many steps that stage has had."""
        if step is None:
            return self.first, 0
        stage, taken = step["stage"], step["steps_in_stage"]
        is_learned = step.get(ACCURACY, -1) >= self.config.advance_at > 0
        is_over = is_learned or taken >= self.most_of(stage, step["step"] - taken)
        return (stage + 1, 0) if stage < self.final and is_over else (stage, taken)

    def most_of(self, stage: int, start: int) -> int:
        """The steps that a stage may take, if it begins after `start`.

        A stage may sit at chance for long, and the next cannot be learned without it. So with --advance-at, it may
        have all that the later stages can spare.
        """
        spare = self.steps - start - self.stage_steps * (self.final - stage)
        if stage == self.final:
            return spare
        return max(spare, self.stage_steps) if self.config.advance_at else self.stage_steps

    def validates(self, stage: int, start: int, taken: int) -> bool:
        """Also at a stage's last step, to tell whether it was left unlearned."""
        is_due = taken % self.config.validate_every == 0 or taken == self.most_of(stage, start)
        return bool(self.config.advance_at) and is_due

    def lengths(self) -> dict[int, int]:
        """The steps of each stage, if none ends early."""
        found: dict[int, int] = {}
        for stage in range(self.first, self.final + 1):
            found[stage] = self.most_of(stage, sum(found.values()))
        return found

    def thoughts(self, stage: int) -> int:
        """The same for every item, so that their number never tells how long its reasoning is."""
        return min(stage, self._replaced) * self.config.thoughts_per_step if self.arm.filler else 0

    def shown(self, problem: Problem, stage: int) -> Staged:
        start, end = problem.edges[0], problem.edges[-1]
        if self.arm.course == "by token":
            kept = min(start + math.ceil(stage * self.most_tokens / self.final), end)
        else:
            kept = problem.edges[stage] if stage <= min(self._replaced, len(problem.edges) - 1) else end
        lead = np.array(self.arm.lead(self.thoughts(stage)), dtype=np.int64)
        return Staged(np.concatenate([problem.question, lead]), problem.input_ids[kept:])

    def drawn(self, stage: int, draws: np.random.Generator, count: int) -> list[int]:
        """A stage for each example of a batch."""
        earlier = draws.integers(self.first, stage + 1, count)
        return np.where(draws.random(count) < self.config.replay, earlier, stage).tolist()

    @property
    def _replaced(self) -> int:
        return self.config.last_stage or self.most_steps

    @property
    def _step_stages(self) -> int:
        """If steps are left after --last-stage, one more stage takes them away and adds no thought."""
        return self._replaced + (self.most_steps > self._replaced)

    @property
    def _whole_course(self) -> int:
        """The most training steps before the final stage, which are the same for every arm."""
        asked = self.config.stage_steps or math.ceil((self.config.stage_epochs or 0) * self.steps_an_epoch)
        return (asked or max(self.steps // (self._step_stages + 1), 1)) * self._step_stages
