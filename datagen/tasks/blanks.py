"""Choosing which words to blank, and scrambling their hints."""

import random
import re
from collections.abc import Iterator
from typing import TypedDict

from datagen import keyed
from datagen.tasks.answers import fits_the_format
from datagen.tasks.characters import characters
from datagen.tasks.config import TaskConfig
from datagen.tasks.words import Word

_ATTEMPTS = 20  # to find a layout that no earlier draw had
_KANJI_OR_KATAKANA = re.compile("[\u30a1-\u30fa\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff]")


class Blank(TypedDict):
    start: int
    end: int
    answer: str
    hint: list[str]


def blankable(text: str, words: list[Word], config: TaskConfig) -> list[Word]:
    """The words that make a fair blank."""
    longest = min(config.max_blank_chars, len(text) // 2)
    return [
        word
        for word in words
        if config.min_blank_chars <= word.length <= longest
        and fits_the_format(answer := text[word.start : word.end])
        and (word.is_term or _KANJI_OR_KATAKANA.search(answer))
        and text.find(answer) == text.rfind(answer)
        and answer not in config.fixed_wording
        and len(set(characters(answer))) > 1
        and "_" not in text[max(word.start - 1, 0) : word.end + 1]  # it would run into the marker
    ]


def draw_layouts(text: str, words: list[Word], key: str, config: TaskConfig) -> Iterator[list[Blank]]:
    """Up to `config.draws` different layouts. Asking for more draws leaves the earlier ones as they were."""
    seen: set[tuple[Word, ...]] = set()
    for draw in range(config.draws):
        rng = keyed.generator(config.seed, key, draw)
        attempts = (_choose(words, len(text) // 2, rng, config) for _ in range(_ATTEMPTS))
        layout = next((each for each in attempts if len(each) >= config.min_blanks and each not in seen), None)
        if layout is None:
            return
        seen.add(layout)
        yield [_blank(text, word, rng) for word in layout]


def _choose(words: list[Word], budget: int, rng: random.Random, config: TaskConfig) -> tuple[Word, ...]:
    wanted = rng.randint(config.min_blanks, config.max_blanks)
    chosen: list[Word] = []
    for word in sorted(rng.sample(words, len(words)), key=lambda word: not word.is_term):
        if word.length <= budget and all(_gap(word, other) >= config.blank_distance for other in chosen):
            chosen.append(word)
            budget -= word.length
            if len(chosen) == wanted:
                break
    return tuple(sorted(chosen))


def _gap(one: Word, other: Word) -> int:
    return max(one.position - other.position - other.length, other.position - one.position - one.length)


def _blank(text: str, word: Word, rng: random.Random) -> Blank:
    answer = text[word.start : word.end]
    hint = list(characters(answer))
    while "".join(hint) == answer:
        rng.shuffle(hint)
    return Blank(start=word.start, end=word.end, answer=answer, hint=hint)
