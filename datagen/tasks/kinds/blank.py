"""The blank task: words of the passage are hidden, and their shuffled characters are the hint."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from datagen.tasks.answers import format_answer
from datagen.tasks.hints import shown
from datagen.tasks.kinds.base import MARKER, Material, Task, TaskKind, Template, looks_like_a_marker
from datagen.tasks.names import BLANK

if TYPE_CHECKING:
    from datagen.tasks.config import TaskConfig


def prompt(config: "TaskConfig", around: Sequence[str], hints: Sequence[Sequence[str]]) -> str:
    """`around` is the text before, between and after the blanks."""
    lines = [f"空欄{number} ({len(hint)}文字) ={shown(hint)}" for number, hint in enumerate(hints, 1)]
    return config.prompt(BLANK, hints="\n".join(lines), text=MARKER.join(around))


def _make(material: Material) -> Iterator[Task]:
    from datagen.tasks.blanks import draw_layouts  # and with it MeCab

    passage, config, tally, words, counts, *_ = material
    context, text = passage.text[: passage.body_start], passage.body
    if looks_like_a_marker(passage.text):
        tally.note("looks_like_a_marker", text)
        return
    if context:  # those lines stand in many passages, so they give no answer
        words = [word for word in words if text[word.start : word.end] not in context]
    weights = counts.weights(passage, words) if counts and config.informative else None
    offered = words if weights is None else list(weights)
    layouts = list(draw_layouts(text, offered, passage.passage_id, config, weights)) if offered else []
    if not layouts:
        tally.note("only_common_words" if len(offered) < config.min_blanks <= len(words) else "nothing_to_blank", text)
    elif len(layouts) < config.draws:
        tally.note("no_fresh_layout", text, config.draws - len(layouts))
    for blanks in layouts:
        for blank in blanks:
            blank["start"] += len(context)
            blank["end"] += len(context)
        starts, ends = [0, *(each["end"] for each in blanks)], [*(each["start"] for each in blanks), None]
        around = [passage.text[start:end] for start, end in zip(starts, ends, strict=True)]
        answer = format_answer([each["answer"] for each in blanks])
        yield Task(prompt(config, around, [each["hint"] for each in blanks]), answer, blanks)


_PROMPT = "ヒントを並べ替えて__を埋め、空欄1=語|空欄2=語の形で答えよ。\n{hints}\n本文: {text}"
KIND = TaskKind(_make, "hides words and shows their characters shuffled", None, Template(_PROMPT, ("hints", "text")))
