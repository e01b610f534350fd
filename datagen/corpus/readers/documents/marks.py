"""What the documents' parsers share about text."""

import re

from datagen.corpus.lines import read_lines

_WIDE = "\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_ENDS_WIDE, _BEGINS_WIDE = re.compile(f"[{_WIDE}]$"), re.compile(f"[{_WIDE}]")
CAPTION = re.compile(r"[図表]\s?\d")
LONGEST_HEADING = 60
SMALL_PRINT = 1  # as the level of a paragraph: it is a footnote or a caption, and heads nothing
SPOKEN = 2  # likewise: it is a speaker's note


def joined(first: str, second: str) -> str:
    """Two lines that a margin broke. Only Latin words were parted by a space."""
    if not first or not second or _ENDS_WIDE.match(first[-1]) or _BEGINS_WIDE.match(second) or first[-1] in "-/_":
        return first + second
    if first[-1] in ".@" and re.search("[@/]", first.rpartition(" ")[2][-80:]) and second[0].islower():  # an address
        return first + second
    return f"{first} {second}"


def may_be_heading(text: str) -> bool:
    """Authors also give a heading's style to whole rules, which are then text to learn."""
    return len(text) <= LONGEST_HEADING and not text.endswith(("。", "．", "、", "，")) and not CAPTION.match(text)


def style_of(text: str) -> str:
    """Of the number or bullet that it opens with."""
    return next((line.style for line in read_lines([text[:40]], ())), "")


def listed(pages: list[int]) -> str:
    return ", ".join(map(str, pages[:10])) + f" and {len(pages) - 10:,} more" * (len(pages) > 10)
