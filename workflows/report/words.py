"""The sentences of messages.toml, in the reader's language."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

LANGUAGES = ("en", "ja")


class Words(NamedTuple):
    language: str
    topic: str = "screen"

    def __call__(self, phrase: str, **values: object) -> str:
        return catalogue()[self.topic][phrase][LANGUAGES.index(self.language)].format(**values)

    def __contains__(self, phrase: object) -> bool:
        return phrase in catalogue()[self.topic]

    def sentence(self, phrase: str, **values: object) -> str:
        """For one that may begin with a model's name."""
        said = self(phrase, **values)
        return said[0].upper() + said[1:]

    def joined(self, sentences: list[str]) -> str:
        return (" " if self.language == "en" else "").join(sentences)


@functools.cache
def catalogue() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text("utf-8"))
