"""The wording of the tasks. It is short because every character of it is paid for in every example."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from datagen import templates
from datagen.options import Options, option
from datagen.tasks.hints import shown

MARKER = "__"
_BLANK = "ヒントを並べ替えて__を埋め、空欄1=語|空欄2=語の形で答えよ。\n{hints}\n本文: {text}"
_CONTINUATION = "次の文章に続く自然な文章を{limit}文字以内で書け。\n本文: {text}"
_FIM = "__に入る文章を{limit}文字以内で書け。\n本文: {text}"
_LOOKS_LIKE_A_MARKER = re.compile(r"__|＿＿|空欄\s?\d")


@dataclass(frozen=True, kw_only=True)
class Prompts(Options):
    blank_template: str | None = option(None, help="your own prompt for blanks, with {hints} and {text}")
    continuation_template: str | None = option(None, help="your own prompt for continuations, with {text} and {limit}")
    fim_template: str | None = option(None, help="your own prompt for middles, with {text} and {limit}")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.blank_prompt([], [])  # a bad template is refused now, and not in a worker
        self.continuation_prompt("", 0)
        self.fim_prompt("", "", 0)

    @cached_property
    def fixed_wording(self) -> str:
        """What every blank prompt shows whatever its passage, so no word of it can be an answer."""
        return self.blank_prompt([], [[]])

    def blank_prompt(self, around: Sequence[str], hints: Sequence[Sequence[str]]) -> str:
        """`around` is the text before, between and after the blanks."""
        lines = [f"空欄{number} ({len(hint)}文字) ={shown(hint)}" for number, hint in enumerate(hints, 1)]
        return templates.fill(self._blank, {"hints": "\n".join(lines), "text": MARKER.join(around)})

    def continuation_prompt(self, opening: str, limit: int) -> str:
        return templates.fill(self._continuation, {"text": opening, "limit": limit})

    def fim_prompt(self, before: str, after: str, limit: int) -> str:
        return templates.fill(self._fim, {"text": before + MARKER + after, "limit": limit})

    @cached_property
    def _blank(self) -> str:
        template = _BLANK if self.blank_template is None else self.blank_template
        return templates.checked(template, "--blank-template", ["hints", "text"])

    @cached_property
    def _continuation(self) -> str:
        template = _CONTINUATION if self.continuation_template is None else self.continuation_template
        return templates.checked(template, "--continuation-template", ["text"], ["limit"])

    @cached_property
    def _fim(self) -> str:
        template = _FIM if self.fim_template is None else self.fim_template
        return templates.checked(template, "--fim-template", ["text"], ["limit"])


def looks_like_a_marker(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_MARKER.search(text))
