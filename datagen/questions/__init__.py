"""Questions about a passage, made by rule.

A sentence is reworded plainly, and becomes tokens, phrases and then clauses. Each clause or table row gives facts, and
each fact is put in many forms. `questioner.py` joins these steps.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from datagen.quiz.items import Passage


class Question(NamedTuple):
    passage_id: str
    question: str
    answer: str


def held_back(passages: "Sequence[Passage]", seed: int = 0) -> list[Question]:
    """At most one question for each fact of these passages, in forms that no task row has."""
    from datagen.questions.questioner import Questioner  # and with it NumPy

    questioner = Questioner({each.passage_id: (each.text, len(each.context), each.source) for each in passages})
    keys = dict.fromkeys(each.passage_id for each in passages)
    return [Question(key, *pair) for key in keys for pair in questioner.held_back(key, seed)]
