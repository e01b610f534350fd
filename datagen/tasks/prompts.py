"""The wording of the two tasks. It is short because every character of it is paid for in every example."""

import re
from collections.abc import Sequence

MARKER = "__"
_BLANK = "ヒントを並べ替えて__を埋め、空欄1=語|空欄2=語の形で答えよ。\n{hints}\n本文: {text}"
_HINT = "空欄{number} ({length}文字) ={characters}"
_CONTINUATION = "次の文章に続く自然な文章を{limit}文字以内で書け。\n本文: {opening}"

# What every blank prompt shows whatever its passage, so no word of it can be an answer.
FIXED_WORDING = _BLANK + _HINT
_LOOKS_LIKE_A_MARKER = re.compile(r"__|＿＿|空欄\s?\d")


def looks_like_a_marker(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_MARKER.search(text))


def blank_prompt(around: Sequence[str], hints: Sequence[Sequence[str]]) -> str:
    """`around` is the text before, between and after the blanks."""
    lines = (
        _HINT.format(number=number, length=len(hint), characters=", ".join(hint))
        for number, hint in enumerate(hints, 1)
    )
    return _BLANK.format(hints="\n".join(lines), text=MARKER.join(around))


def continuation_prompt(opening: str, limit: int) -> str:
    return _CONTINUATION.format(opening=opening, limit=limit)
