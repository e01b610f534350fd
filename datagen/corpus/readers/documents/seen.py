"""What a person sees of a document's text, whatever its format.

A reader puts the marks below into a paragraph's text while it gathers it, and `settled` takes them out again.
"""

import re
import unicodedata

from datagen.corpus import scripts
from datagen.tally import Tally, size

UNKNOWN = "\ufffd"  # a sign that cannot be read for sure, for which its sentence is dropped
APART = "\ufdd2"  # the digits on its two sides are two numbers
PICTURE = "\ufdd3"  # within a sentence, it stands for a word
COVERED = "\ufdd4"  # before a character that something lies over
HIDDEN, STRUCK, UNDER_A_COVER = "hidden", "struck_out", "covered_text"
SMALLEST_POINTS = 2.0

Colour = tuple[float, float, float]  # red, green and blue, from 0 to 1. None is one that is not known
BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_ALIKE, _DARK = 0.07, 0.3

_MARKED = re.compile("[\ufdd2-\ufdd4\ue000-\uf8ff]")
_SENTENCE = re.compile("[^。！？\n]+[。！？]?")
_BETWEEN_NUMBERS = re.compile(rf"(?<=\d)[{APART}{PICTURE}]*{APART}(?=\d)")
_WITHIN_A_SENTENCE = re.compile(rf"(?<=[\w、「（]){PICTURE}+(?=[\w」）])|{PICTURE}(?=[はがをにのでと円])")
_PRIVATE = re.compile("[\ue000-\uf8ff]")  # only the author's own font knows these
_OPENS_PRIVATE = re.compile(r"^\s*[\uf000-\uf8ff]\s*", re.MULTILINE)  # a bullet or an icon
_SIGN = re.compile(r"(?!図|写真|画像|ロゴ|矢印)\S{1,2}|[^\w\s]?\d[\d,.:/]*\S{0,3}")


def withhold(tally: Tally, reason: str, text: str) -> None:
    """Count text that its author did not mean to show. The report gets no sample of it."""
    if count := size(re.sub(f"[{APART}{PICTURE}{COVERED}]", "", text)):
        tally.counts["characters"] += count
        tally.drop(reason, "", count)


def settled(text: str, tally: Tally) -> str:
    """A sentence goes whole if any of it is covered, since its rest would say something else."""
    if not _MARKED.search(text):
        return text

    def uncovered(sentence: re.Match[str]) -> str:
        if COVERED not in sentence[0]:
            return sentence[0]
        withhold(tally, UNDER_A_COVER, sentence[0])
        return ""

    text = _BETWEEN_NUMBERS.sub(" ", _SENTENCE.sub(uncovered, text)).replace(APART, "")
    text = _WITHIN_A_SENTENCE.sub(UNKNOWN, text).replace(PICTURE, "")
    return _PRIVATE.sub(UNKNOWN, _OPENS_PRIVATE.sub("", text))


def shown(text: str, reason: str | None, rise: float, tally: Tally) -> str:
    """What is left of a run of text. `reason` is why it is not seen, and a `rise` below 0 lowers it."""
    if reason == UNDER_A_COVER:
        return covered(text)
    if reason:
        withhold(tally, reason, text)
        return ""
    return moved(text, rise)


def moved(text: str, rise: float) -> str:
    return scripts.raised(text) if rise > 0 else scripts.lowered(text) if rise < 0 else text


def covered(text: str) -> str:
    return re.sub(r"(?=\S)", COVERED, text)


def why_blended(ink: Colour | None, grounds: list[Colour | None]) -> str | None:
    """Text in the colour of all that is behind it is hidden. Black on black shows as a bar."""
    if ink is None or not all(
        each and max(abs(a - b) for a, b in zip(ink, each, strict=True)) < _ALIKE for each in grounds
    ):
        return None
    return UNDER_A_COVER if is_dark(ink) else HIDDEN


def is_dark(colour: Colour) -> bool:
    return max(colour) < _DARK


def colour(digits: str | None) -> Colour | None:
    if not digits or not re.fullmatch("[0-9A-Fa-f]{6}", digits):
        return None
    red, green, blue = bytes.fromhex(digits)
    return red / 255, green / 255, blue / 255


def picture(description: str | None) -> str:
    """A picture in a line of text. Its description is read if it is a sign or a number, as ② or 3,300円 is."""
    description = unicodedata.normalize("NFC", description or "").strip()
    return f"{APART}{description}{APART}" if _SIGN.fullmatch(description) else PICTURE
