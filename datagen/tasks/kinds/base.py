"""What a kind of task must give, and what it gets."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from datagen.corpus.passages import Passage
    from datagen.tally import Tally
    from datagen.tasks.blanks import Blank
    from datagen.tasks.config import TaskConfig
    from datagen.tasks.rarity import WordCounts
    from datagen.tasks.words import Word

MARKER = "__"  # stands for hidden text in a prompt
_LOOKS_LIKE_A_MARKER = re.compile(r"__|＿＿|空欄\s?\d")


class Task(NamedTuple):
    prompt: str
    completion: str
    blanks: "Sequence[Blank]" = ()


class Material(NamedTuple):
    """One passage, and what a kind may use to make tasks of it."""

    passage: "Passage"
    config: "TaskConfig"
    tally: "Tally"  # for the reason why a passage gives no task
    words: "list[Word]"  # of its body, that may be hidden
    counts: "WordCounts | None"  # of the corpus's words, unless the blanks are the paper's
    has_tasks: bool  # from the kinds before this one


class Template(NamedTuple):
    """A prompt that users may replace with --NAME-template. Keep it short: every example pays for its characters."""

    default: str
    required: tuple[str, ...] = ("text",)
    optional: tuple[str, ...] = ()


class TaskKind(NamedTuple):
    make: Callable[[Material], Iterable[Task]]
    about: str  # follows "A NAME task" in the help and in a dataset's card
    # An optional kind is made with --NAME and trained on with --NAME-share, which is a share of these.
    share_of: Literal["examples", "continuations"] | None = "examples"
    template: Template | None = None

    @property
    def is_optional(self) -> bool:
        return self.share_of is not None


def looks_like_a_marker(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_MARKER.search(text))
