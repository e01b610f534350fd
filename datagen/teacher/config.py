"""The options of a teacher."""

from dataclasses import dataclass

from datagen.endpoint import Endpoint, check_url
from datagen.errors import UserError
from datagen.options import flag, option
from datagen.tasks.config import TaskConfig
from datagen.tasks.names import QUESTION
from datagen.teacher.prompt import QUESTIONS_A_FACT

_NEED_A_TEACHER = ("teacher_model", "teacher_max_tokens", "teacher_concurrency", "teacher_timeout", "allow_public_host")


@dataclass(frozen=True, kw_only=True)
class TeacherConfig(TaskConfig):
    teacher: str | None = option(
        None, help="URL, ending in /v1, of an OpenAI-compatible server that writes questions", affects_result=False
    )
    teacher_model: str | None = option(None, help="the name of the model that it serves")
    teacher_max_tokens: int = option(4096, help="longest reply of the teacher, with its reasoning", low=16)
    teacher_concurrency: int = option(
        8, help="most requests at a time, over the whole cluster", low=1, high=512, affects_result=False
    )
    teacher_timeout: float = option(
        600.0, help="seconds to wait for a reply", low=0.1, high=86400, affects_result=False
    )
    allow_public_host: bool = option(
        False, help="let text go to a server that is neither loopback nor private", affects_result=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teacher is not None:
            check_url(self.teacher, "--teacher")
            if not self.teacher_model:
                raise UserError("--teacher needs --teacher-model, the name of the model that it serves")
        elif given := [name for name in _NEED_A_TEACHER if getattr(self, name) != getattr(TeacherConfig, name)]:
            raise UserError(f"{flag(given[0])} needs --teacher")

    def makes(self, kind: str) -> bool:
        return super().makes(kind) or (kind == QUESTION and bool(self.teacher))

    @property
    def growth(self) -> int:
        return super().growth + (QUESTIONS_A_FACT // 4 if self.teacher else 0)

    def open_teacher(self) -> Endpoint:
        assert self.teacher and self.teacher_model
        return Endpoint(self.teacher, self.teacher_model, self.allow_public_host, self.teacher_timeout)
