"""What a kind of task must give, and what it gets."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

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
    origin: str | None = None  # of a question: who wrote it


class Material(NamedTuple):
    """One passage, and what a kind may use to make tasks of it."""

    passage: "Passage"
    config: "TaskConfig"
    tally: "Tally"  # for the reason why a passage gives no task
    words: "list[Word]"  # of its body, that may be hidden
    counts: "WordCounts | None"  # of the corpus's words, unless the blanks are the paper's
    has_tasks: bool  # from the kinds before this one
    prepared: Any = None  # what the kind's `prepare` gave
    taught: Sequence[tuple[str, str]] | None = None  # the questions and answers of a teacher, if there is one


class Template(NamedTuple):
    """A prompt that users may replace with --NAME-template. Keep it short: every example pays for its characters."""

    default: str
    required: tuple[str, ...] = ("text",)
    optional: tuple[str, ...] = ()


class Count(NamedTuple):
    """An option that says how many tasks to make. It takes the place of the switch --NAME."""

    option: str
    help: str
    usual: int  # for `train --corpus`, which has a share and no count
    most: int


class TaskKind(NamedTuple):
    make: Callable[[Material], Iterable[Task]]
    about: str  # follows "A NAME task" in the help and in a dataset's card
    # An optional kind is made with --NAME and trained on with --NAME-share, which is a share of these.
    share_of: Literal["examples", "continuations"] | None = "examples"
    template: Template | None = None
    counted_by: Count | None = None
    # Looks at all the passages of a part, before `make`.
    prepare: "Callable[[Sequence[Passage], TaskConfig], Any] | None" = None

    @property
    def is_optional(self) -> bool:
        return self.share_of is not None

    @property
    def usual(self) -> int | bool:
        """The value of its switch or count that makes it."""
        return self.counted_by.usual if self.counted_by else True


def looks_like_a_marker(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_MARKER.search(text))
