"""The surnames of people whose full names are known, where they stand alone: 森から, but not 森林 or 青森."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from datagen.personal.cues import HONORIFIC, KANJI, KATAKANA, THING, TITLE
from datagen.personal.tags import Tags, may_be, readings
from datagen.personal.view import View
from datagen.personal.words import Words

_PARTS = re.compile("[ ・=,]+")
_UNSPACED = re.compile(f"[{KANJI}]{{2}}[{KANJI}{KATAKANA}ぁ-ゖ]{{0,5}}")
_ONE_WORD = re.compile(f"[{KANJI}]{{2}}|[{KATAKANA}]{{2}}")
_OF_A_PERSON = re.compile("宅|家|方|邸|名義|夫婦|親子")
_AS_A_PERSON = re.compile("[はがとへにのも、]|から|より|です")
_MODIFIED = re.compile("(?<!顧客|担当|患者)(?<![者員人長])[のなるたい]$")  # 箱の中から
_AROUND = 20


@dataclass(frozen=True)
class Surnames:
    written: Words = Words()  # apart from their given names
    guessed: Words = Words()  # the beginnings of names without a space

    @classmethod
    def of(cls, names: Iterable[str], alone: Iterable[str] = ()) -> "Surnames":
        written, guessed = set(alone), set()
        for name in (View.of(each).text.strip() for each in names):
            first, *rest = _PARTS.split(name)
            if rest and not re.search(r"\d", name) and not THING.search(name, 2) and not THING.fullmatch(first):
                # In Latin letters, the surname may come first or last.
                written.update([each for each in (first, rest[-1]) if len(each) > 2] if name.isascii() else [first])
            elif _UNSPACED.fullmatch(name):
                guessed.update(heads := [name[:cut] for cut in (2, 3, 4) if cut < len(name)])
                if not any(may_be(head, "S") for head in heads):  # a rare one, which the given name may give away
                    written.update(name[:cut] for cut in (2, 3) if len(name) > cut + 1 and may_be(name[cut:], "G"))
                if len(name) <= 4 and may_be(name[0], "S") and not may_be(name[:2], "S") and may_be(name[1:], "G"):
                    guessed.add(name[0])
        return cls(Words.of(written), Words.of(guessed))

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (span for span in self.written.find(text) if _names_someone(text, *span))
        for start, end in self.guessed.find(text):
            if (may_be(text[start:end], "S") or HONORIFIC.match(text, end)) and _names_someone(text, start, end):
                yield start, end


def _names_someone(text: str, start: int, end: int) -> bool:
    first = max(start - _AROUND, 0)
    text, start, end = text[first : end + _AROUND], start - first, end - first
    word, tags = text[start:end], Tags.of(text)
    is_joined_before, is_joined_after = (bool(_ONE_WORD.fullmatch(text, max(at - 1, 0), at + 1)) for at in (start, end))
    if "\n" in word or (not tags.starts[start] and (is_joined_before or "ぁ" <= word[0] <= "ゖ")):
        return False
    if HONORIFIC.match(text, end) or TITLE.match(text, end):
        return True
    if (THING.match(text, end) or not tags.starts[end]) and (is_joined_after or "ぁ" <= word[-1] <= "ゖ"):
        return False
    is_a_plain_word = len(word) == 1 or bool(readings(word).strip("SGFPOU"))
    if is_joined_before or is_joined_after:
        is_a_household = not is_joined_before and _OF_A_PERSON.match(text, end)
        return word[0] >= "一" and bool(not is_a_plain_word or (is_a_household and tags.kinds[start] == "S"))
    if not is_a_plain_word or tags.kinds[start] in "SGF" or not text.replace(word, "").strip("_-.()〔〕 "):
        return True
    return tags.kinds[start] in "nP" and bool(_AS_A_PERSON.match(text, end)) and not _MODIFIED.search(text, 0, start)
