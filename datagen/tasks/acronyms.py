"""Acronyms, such as CSIRT, HbA1c and ＰＤ－Ｌ１, which MeCab cuts at random."""

import re
from collections.abc import Iterator

_LETTER = "A-Za-zＡ-Ｚａ-ｚ"
_RUN = re.compile(rf"[{_LETTER}][{_LETTER}\d]*(?:[-－‐&＆][{_LETTER}\d]+)*")
_ROMAN_NUMERAL = re.compile("[IVXＩＶＸ]+[A-Ca-cＡ-Ｃａ-ｃ]?")  # the stage of a disease
_WITH_A_READING = re.compile(rf"\d\d[{_LETTER}]+$")  # IgE1238U
_ADDRESS = re.compile(r"(?:https?://|www\.|@)[!-~]*")
_FEWEST_CHARS = 3  # a shorter one stays in its compound, as in 造影CT


def find_acronyms(text: str) -> Iterator[tuple[int, int]]:
    """Runs of Latin letters and digits with two capitals or more."""
    for match in _RUN.finditer(text):
        word, start = match[0], match.start()
        if (
            len(word) >= _FEWEST_CHARS
            and sum(map(str.isupper, word)) >= max(2, sum(map(str.islower, word)))
            and not _ROMAN_NUMERAL.fullmatch(word)
            and not _WITH_A_READING.search(word)
            and not text[start - 1 : start].isdecimal()
            and not any(each.start() <= start < each.end() for each in _ADDRESS.finditer(text))
        ):
            yield match.span()
