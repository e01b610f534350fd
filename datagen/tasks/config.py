from dataclasses import dataclass
from typing import Literal

from datagen.errors import UserError
from datagen.options import Seeded, option
from datagen.tasks.names import BLANK, CONTINUATION, TASKS
from datagen.tasks.prompts import Prompts

PartOfSpeech = Literal["noun", "proper_noun", "verb", "adjective", "adverb"]


@dataclass(frozen=True, kw_only=True)
class TaskConfig(Prompts, Seeded):
    draws: int = option(1, help="blank layouts for each passage", low=1, high=1000)
    min_blanks: int = option(1, help="fewest blanks in a task", low=1)
    max_blanks: int = option(4, help="most blanks in a task", low=1, high=100)
    min_blank_chars: int = option(3, help="shortest blanked word", low=2)
    max_blank_chars: int = option(12, help="longest blanked word", low=2, high=100)
    blank_distance: int = option(5, help="fewest characters between two blanks", low=1)
    blank_choice: Literal["informative", "paper"] | None = option(
        None,
        help="informative blanks rare words, amounts and acronyms; paper, any word alike "
        "(default: the folder's, else informative)",
        fresh="informative",
        earlier="paper",
    )
    parts_of_speech: tuple[PartOfSpeech, ...] = option(
        ("noun",), help="what may be blanked: noun proper_noun verb adjective adverb"
    )
    continuation_chars: int = option(100, help="longest continuation or middle", low=1)
    fim: bool = option(False, help="also make a fill-in-the-middle task of each passage")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("min_blanks", "max_blanks")
        self._require_order("min_blank_chars", "max_blank_chars")
        if self.blank_choice not in (None, "informative", "paper"):
            raise UserError(f"--blank-choice takes informative, paper, not {self.blank_choice!r}")
        if not self.parts_of_speech:
            raise UserError("--parts-of-speech needs at least one")
        if self.fim_template is not None and not self.fim:
            raise UserError("--fim-template needs --fim")

    @property
    def informative(self) -> bool:
        return self.blank_choice != "paper"

    @property
    def tasks(self) -> tuple[str, ...]:
        return TASKS if self.fim else (BLANK, CONTINUATION)
