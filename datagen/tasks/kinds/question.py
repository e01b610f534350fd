"""The question task: a bare question about one fact of the passage, and its short answer."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from datagen.tasks.kinds.base import Count, Material, Task, TaskKind
from datagen.tasks.names import QUESTION

if TYPE_CHECKING:
    from datagen.corpus.passages import Passage
    from datagen.questions.questioner import Questioner

RULE, SHEET = "rule", "sheet"  # the origins


def _prepare(passages: "Sequence[Passage]") -> "Questioner":
    from datagen.questions.questioner import Questioner  # and with it MeCab

    return Questioner({each.passage_id: (each.text, each.body_start, each.source) for each in passages})


def _make(material: Material) -> Iterator[Task]:
    passage, config, questioner = material.passage, material.config, material.prepared
    pairs = questioner.trained(passage.passage_id, config.amount_of(QUESTION), config.seed)
    if not pairs and not passage.pairs:
        material.tally.note(questioner.refusal(passage.passage_id), passage.text)
    for question, answer in passage.pairs:
        yield Task(question, answer, origin=SHEET)
    for question, answer in pairs:
        yield Task(question, answer, origin=RULE)


_COUNT = Count("questions", "also make about this many questions for each fact; 0 makes none", usual=12, most=200)
KIND = TaskKind(_make, "asks for one fact of a passage that is not shown", count=_COUNT, prepare=_prepare)
