"""A question with its passage in view: how `anaume ask` puts it to a model, and how some questions are trained."""

from collections.abc import Mapping
from typing import Any

from datagen import keyed
from datagen.tasks.names import QUESTION

_PASSAGE_SHARE = 0.1  # the characters of passages, for each character of questions


def prompt(question: str, passage: str) -> str:
    return f"{passage}\n質問: {question}\n語句で答えよ。"


def trained_prompt(row: Mapping[str, Any]) -> str:
    """A row's prompt, and for a few questions their passage before it. A long passage costs more, so it comes less."""
    if row.get("task") != QUESTION or row["completion"] not in row["text"]:
        return row["prompt"]
    is_shown = keyed.uniform("in view", row["id"]) < _PASSAGE_SHARE * len(row["prompt"]) / len(row["text"])
    return prompt(row["prompt"], row["text"]) if is_shown else row["prompt"]
