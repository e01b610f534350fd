"""The options of `ask`."""

from dataclasses import dataclass

from datagen.errors import UserError
from datagen.options import option
from workflows.configs.inference import EndpointOptions
from workflows.configs.shared import location


@dataclass(frozen=True, kw_only=True)
class AskCommand(EndpointOptions):
    folder: str = location("a dataset, or a sweep", positional=True)
    questions: tuple[str, ...] = option((), help="each in quotes; with none, they are read as typed", positional=True)
    file: str | None = location(
        "questions in xlsx, CSV, JSON or plain lines; any answers in it are graded", default=None
    )
    encoding: str = option("utf-8", help="of --file, such as cp932")
    model: str = location("a model that helps: its Hugging Face id, its folder, or its name at --endpoint", default="")
    adapter: str | None = location("folder or URI of a PEFT adapter for that model", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_encoding("encoding")
        if self.file and self.questions:
            raise UserError("give either questions or --file")
