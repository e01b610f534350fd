"""The continuation task: a passage's opening sentences are the prompt, and the next ones the answer."""

import re
from collections.abc import Iterator

from datagen import keyed
from datagen.personal.placeholders import PLACEHOLDER
from datagen.tally import size
from datagen.tasks.kinds.base import Material, Task, TaskKind, Template
from datagen.tasks.names import CONTINUATION, FAQ_NEEDS_QUESTIONS, FAQ_PASSAGES, QUESTION

_FEWEST_CHARS = 5  # on either side; fewer are a list number or a stray word
_ASKS = re.compile("(?:[？?]|か[。．]?)\n")
_AMOUNT = re.compile(r"\d[%％一-鿿]")


def _make(material: Material) -> Iterator[Task]:
    config = material.config
    if material.passage.pairs:  # a FAQ's answer is to be given when asked, and is no text to go on with
        material.tally.counts[FAQ_PASSAGES] += 1
        if QUESTION not in config.tasks:
            material.tally.note(FAQ_NEEDS_QUESTIONS, material.passage.text)
    elif cut := _cut(material):
        yield Task(config.prompt(CONTINUATION, text=cut[0], limit=config.continuation_chars), cut[1])
    else:
        material.tally.note("no_continuation", material.passage.text)


def _cut(material: Material) -> tuple[str, str] | None:
    """The opening sentences and as many following ones as fit the limit, or None where no cut allows that."""
    passage, config = material.passage, material.config
    text, start, ends = passage.text, passage.body_start, passage.sentence_ends
    # Its context alone is no opening, unless that is a question or the passage would else give no task.
    fewest = _FEWEST_CHARS
    if len(ends) == 1 and start:
        answers = _ASKS.search(text, start - 3, start) and passage.characters > size(passage.body)  # the first below it
        if answers or not material.has_tasks:
            ends = [start, *ends]
            fewest = 2 if answers or _AMOUNT.search(text, start) else fewest  # はい, 50万円
    if len(ends) < 2:
        return None
    cuts = []
    for cut in ends[:-1]:
        placeholder = PLACEHOLDER.search(text, cut)  # which is never an answer
        limit = min(cut + config.continuation_chars, placeholder.start() if placeholder else len(text))
        stop = max(end for end in ends if end <= limit)
        if cut >= _FEWEST_CHARS and stop - cut >= fewest and text[cut:stop].rstrip() not in text[:cut]:
            cuts.append((cut, stop))
    if not cuts:
        return None
    cut, stop = cuts[int(keyed.uniform(config.seed, passage.passage_id, "continuation") * len(cuts))]
    return text[:cut].rstrip(), text[cut:stop].rstrip()


_PROMPT = "次の文章に続く自然な文章を{limit}文字以内で書け。\n本文: {text}"
KIND = TaskKind(_make, "asks for the next sentences", None, Template(_PROMPT, optional=("limit",)))
