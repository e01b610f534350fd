"""The options that shape tasks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from datagen import templates
from datagen.errors import UserError
from datagen.options import Seeded, flag, option, with_options
from datagen.tasks.kinds import KINDS, blank, switch_of

PartOfSpeech = Literal["noun", "proper_noun", "verb", "adjective", "adverb"]
BlankChoice = Literal["informative", "paper"]


def _options_of_the_kinds() -> Iterator[tuple[str, tuple[Any, Any]]]:
    for name, kind in KINDS.items():
        if count := kind.counted_by:
            yield count.option, (int, option(0, help=count.help, low=0, high=count.most))
        elif kind.is_optional:
            yield name, (bool, option(False, help=f"also make the {name} task, which {kind.about}"))
        if kind.template:
            fields = " and ".join(f"{{{each}}}" for each in (*kind.template.required, *kind.template.optional))
            yield (
                f"{name}_template",
                (str | None, option(None, help=f"your own prompt for {name} tasks, with {fields}")),
            )


@dataclass(frozen=True, kw_only=True)
@with_options(dict(_options_of_the_kinds()))
class TaskConfig(Seeded):
    draws: int = option(1, help="blank layouts for each passage", low=1, high=1000)
    min_blanks: int = option(1, help="fewest blanks in a task", low=1)
    max_blanks: int = option(4, help="most blanks in a task", low=1, high=100)
    min_blank_chars: int = option(3, help="shortest blanked word", low=2)
    max_blank_chars: int = option(12, help="longest blanked word", low=2, high=100)
    blank_distance: int = option(5, help="fewest characters between two blanks", low=1)
    blank_choice: BlankChoice = option(
        "informative", help="informative blanks rare words, amounts and acronyms; paper, any word alike"
    )
    parts_of_speech: tuple[PartOfSpeech, ...] = option(
        ("noun",), help="what may be blanked: noun proper_noun verb adjective adverb"
    )
    continuation_chars: int = option(100, help="longest continuation or middle", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("min_blanks", "max_blanks")
        self._require_order("min_blank_chars", "max_blank_chars")
        if not self.parts_of_speech:
            raise UserError("--parts-of-speech needs at least one")
        for name in self._templates:  # a bad one is refused now, and not in a worker
            if name not in self.tasks and getattr(self, f"{name}_template") is not None:
                raise UserError(f"{flag(name)}-template needs {flag(switch_of(name))}")

    @property
    def informative(self) -> bool:
        return self.blank_choice != "paper"

    @property
    def tasks(self) -> tuple[str, ...]:
        """The kinds to make."""
        return tuple(filter(self.makes, KINDS))

    def makes(self, kind: str) -> bool:
        return not KINDS[kind].is_optional or bool(self.amount_of(kind))

    def amount_of(self, kind: str) -> int:
        """The value of an optional kind's switch or count."""
        return int(getattr(self, switch_of(kind)))

    @property
    def growth(self) -> int:
        """About how many times more rows it makes of a text than the defaults do. Parts are that much smaller."""
        return self.draws + sum(self.amount_of(name) for name, kind in KINDS.items() if kind.counted_by) // 4

    @cached_property
    def fixed_wording(self) -> str:
        """What every blank prompt shows whatever its passage, so no word of it can be an answer."""
        return blank.prompt(self, [], [[]])

    def prompt(self, kind: str, **values: object) -> str:
        return templates.fill(self._templates[kind], values)

    @cached_property
    def _templates(self) -> dict[str, str]:
        found = {}
        for name, kind in KINDS.items():
            if kind.template:
                default, *fields = kind.template
                own = getattr(self, f"{name}_template")
                found[name] = templates.checked(default if own is None else own, f"{flag(name)}-template", *fields)
        return found
