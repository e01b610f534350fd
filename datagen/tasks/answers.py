"""The strict answer format, 空欄1=語|空欄2=語, and its grading."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_WORD = re.compile(r"[^\s|=]+")
_ENTRY = re.compile(f"空欄([0-9]+)=({_WORD.pattern})")


class Grade(NamedTuple):
    valid: bool
    correct: list[bool]  # one for each blank


def fits_the_format(word: str) -> bool:
    return bool(_WORD.fullmatch(word))


def format_answer(words: Sequence[str]) -> str:
    return "|".join(f"空欄{number}={word}" for number, word in enumerate(words, 1))


def parse_answer(reply: str) -> list[str] | None:
    """The words, or None unless the reply is entries numbered from 1 and nothing else."""
    words = []
    for number, entry in enumerate(reply.strip().split("|"), 1):
        match = _ENTRY.fullmatch(entry)
        if not match or match[1] != str(number):
            return None
        words.append(match[2])
    return words


def grade(reply: str, answers: Sequence[str]) -> Grade:
    """A reply out of format, or with another number of entries, has every blank wrong."""
    words = parse_answer(reply)
    if words is None or len(words) != len(answers):
        return Grade(False, [False] * len(answers))
    return Grade(True, [word == answer for word, answer in zip(words, answers, strict=True)])
