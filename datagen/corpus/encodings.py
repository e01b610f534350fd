"""--encoding NAME and --encoding PATTERN=NAME. Nothing is guessed."""

import fnmatch
import os
import unicodedata
from collections.abc import Sequence

from datagen.errors import UserError

DEFAULT = "utf-8"


class NeedsEncoding(UserError):
    """One file's bytes are not in the encoding that holds for it."""


def encoding_of(path: str, choices: Sequence[str]) -> str:
    """That of the last pattern that matches the end of the path or one of its folders, else the last bare name."""
    pairs = [each.rpartition("=") for each in reversed(choices)]
    matching = (name for pattern, _, name in pairs if pattern and matches(path, pattern))
    return next(matching, None) or next((name for pattern, _, name in pairs if not pattern), DEFAULT)


def is_named(path: str, choices: Sequence[str]) -> bool:
    """Whether a pattern gives its encoding."""
    return any(matches(path, pattern) for each in choices if (pattern := each.rpartition("=")[0]))


def matches(path: str, pattern: str) -> bool:
    """Whether a name or glob matches the end of the path or one of its folders, whatever their case."""
    if pattern.startswith("/") and "://" not in path:
        path = os.path.abspath(path)
    path, pattern = f"/{folded(path)}/", folded(pattern).removeprefix("./").strip("/").replace("**/", "*")
    return f"/{pattern}/" in path or fnmatch.fnmatchcase(path, f"*/{pattern}/*")


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
