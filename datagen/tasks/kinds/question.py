"""The question task: a bare question about one fact of the passage, and its short answer."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from datagen.answers import normalized
from datagen.tasks.kinds.base import Count, Material, Task, TaskKind
from datagen.tasks.names import QUESTION

if TYPE_CHECKING:
    from datagen.corpus.passages import Passage
    from datagen.questions.questioner import Questioner
    from datagen.tasks.config import TaskConfig

RULE, SHEET, TEACHER = "rule", "sheet", "teacher"  # the origins
TEACHER_ROWS = "teacher_question"  # a count
TEACHER_GAVE_NONE = "teacher_gave_no_question"  # why a passage has none


def _prepare(passages: "Sequence[Passage]", config: "TaskConfig") -> "Questioner | None":
    if not config.amount_of(QUESTION):
        return None
    from datagen.questions.questioner import Questioner  # and with it MeCab

    return Questioner({each.passage_id: (each.text, each.body_start, each.source) for each in passages})


def _make(material: Material) -> list[Task]:
    passage, config, questioner = material.passage, material.config, material.prepared
    pairs = questioner.trained(passage.passage_id, config.amount_of(QUESTION), config.seed) if questioner else []
    of_sheet = [Task(question, answer, origin=SHEET) for question, answer in passage.pairs]
    by_rule = [Task(question, answer, origin=RULE) for question, answer in pairs]
    taught = _taught(material, [*of_sheet, *by_rule]) if material.taught else []
    # They take turns, since a short run meets only the first draws.
    tasks = [*of_sheet, *filter(None, itertools.chain(*itertools.zip_longest(taught, by_rule)))]
    if not tasks:
        material.tally.note(questioner.refusal(passage.passage_id) if questioner else TEACHER_GAVE_NONE, passage.text)
    return tasks


def _taught(material: Material, others: Sequence[Task]) -> list[Task]:
    """The teacher's questions that are new."""
    asked, tasks = {normalized(each.prompt) for each in others}, []
    for question, answer in material.taught or ():
        if (plain := normalized(question)) in asked:
            material.tally.note("teacher_question_repeated", question)
        else:
            asked.add(plain)
            tasks.append(Task(question, answer, origin=TEACHER))
    material.tally.counts[TEACHER_ROWS] += len(tasks)
    return tasks


_COUNT = Count("questions", "also make about this many questions for each fact; 0 makes none", usual=12, most=200)
KIND = TaskKind(_make, "asks for one fact of a passage that is not shown", counted_by=_COUNT, prepare=_prepare)
