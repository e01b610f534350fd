"""Names that a form gives away: after a label such as 氏名：, before 宅, spaced out, or as another's reading."""

import re
from collections.abc import Iterator

from datagen.personal.cues import KANJI, KATAKANA, SURE, THING, Candidate
from datagen.personal.names import KANJI_RUN, cue_in, is_scraps, is_surname_and_given_name, with_kana
from datagen.personal.tags import Tags, may_be, readings, sounds_like

# Whatever follows a label of the first kind is a name. After the second, it may also be a department.
_LABEL = re.compile(
    r"(?:(?P<sure>氏 ?名|名前|姓名|(?:患者|顧客|客様|客さま|[者人医族])名|名義人?"
    r"|フリガナ|ふりがな|カナ|宛名|旧姓|(?<![一-鿿])[姓名]"
    r"|(?<![A-Za-z_] )(?<![A-Za-z_])(?i:(?:full |first |last )?name))"
    r"|担当[者医]?|[作記申契受承確責保紹][一-鿿]者|[保代受][一-鿿]人|主治医|患者|顧客|講師|文責|署名)"
    r"(?:\([^()\n]{1,8}\))?(?: ?[:】\]] ?|(?P<loose> {1,3}|は))"
)
_VALUE = re.compile(
    f"[{KANJI}]{{1,8}}(?: {{1,2}}[{KANJI}]{{1,4}}(?![{KANJI}:]))?"
    f"|[{KATAKANA}]{{2,20}}(?:[ ・][{KATAKANA}]{{1,20}}(?![{KATAKANA}:])){{0,2}}"
    "|[ぁ-ゖ]{2,10}(?: [ぁ-ゖ]{1,8})?(?=[ 、。\n)]|$)|[A-Za-z][A-Za-z'.-]{1,20}(?: [A-Za-z][A-Za-z'.-]{0,20}){0,2}"
)
_IN_CHARGE = re.compile(f"(?:担当[者医]?|主治医)の([{KANJI}]{{1,4}})(?=が|です|と申|まで)")
_HOUSEHOLD = re.compile(
    f"([{KANJI}]{{1,8}}|[{KATAKANA}]{{2,10}}|[ぁ-ゖ]{{3,10}})(?<![住自社在帰本別私邸居])宅(?![配地建便]|急便)"
)
_SPACED_OUT = re.compile(f"(?<![{KANJI}])[{KANJI}]{{1,3}}(?: [{KANJI}]{{1,3}}){{1,5}}(?![{KANJI}])")
_READING = re.compile(f" ?\\(([ぁ-ゖ{KATAKANA}]{{2,12}}(?:[ ・][ぁ-ゖ{KATAKANA}]{{1,12}})?)[)、,]")


def find_labelled_names(tags: Tags) -> Iterator[Candidate]:
    text = tags.text
    for label in _LABEL.finditer(text):
        if value := _VALUE.match(text, label.end()):
            start, end = value.span()
            end = cue.start() if (cue := cue_in(tags, start, end)) else end
            if _is_a_name(tags, start, end, label):
                yield Candidate(start, with_kana(tags, start, end), SURE)
    yield from (Candidate(*each.span(1), SURE) for each in _IN_CHARGE.finditer(text) if may_be(each[1], "S"))
    for run in _SPACED_OUT.finditer(text):
        end = cue.start() if (cue := cue_in(tags, *run.span())) else run.end()
        pieces = text[run.start() : end].split()
        word = "".join(pieces)
        if (
            len(pieces) > 1
            and 2 < len(word) <= 6
            and not (readings(word) and len(word) < 4)
            and is_surname_and_given_name(word)
        ):
            yield Candidate(run.start(), end, SURE)


def find_households(tags: Tags) -> Iterator[Candidate]:
    """梶原宅, but not 市営住宅 or 顧客宅."""
    for found in _HOUSEHOLD.finditer(tags.text):
        first, end = found.span(1)
        for start in range(first, max(end - 1, first + 1)):
            word = tags.text[start:end]
            if KANJI_RUN.match(word):
                is_a_name = may_be(word, "S") or (len(word) > 2 and is_surname_and_given_name(word))
            else:
                is_a_name = may_be(word, "SF") or (len(word) > 2 and sounds_like(word, "S") and not may_be(word, "n"))
            if is_a_name and (start == first or tags.starts[start]) and not readings(f"{word}宅"):
                yield Candidate(start, end, SURE)
                break


def reading_after(text: str, end: int) -> Iterator[Candidate]:
    if reading := _READING.match(text, end):
        yield Candidate(*reading.span(1), SURE)


def _is_a_name(tags: Tags, start: int, end: int, label: re.Match[str]) -> bool:
    text, word = tags.text, tags.text[start:end]
    first = text[start : min(tags.token_end(start), end)]
    thing = THING.search(text, start + 2, end)
    if (thing and (len(thing[0]) > 1 or not label["sure"])) or (
        word.endswith(("部", "課", "係", "室")) and tags.kinds[end - 1] in "ns"
    ):
        return False
    if label["loose"] and label["sure"] and "ァ" <= word[0] <= "ヺ":  # 名義はヤマダタロウ
        return not readings(word) and any(sounds_like(word[:cut], "S") for cut in range(2, 7))
    if label["loose"]:
        return may_be(first, "S") and tags.kinds[start] in "SP" and (first == word or " " in word)
    if not label["sure"]:
        return may_be(first, "SG") and (first == word or tags.kinds[start] in "SGP" or " " in word)
    if not KANJI_RUN.match(word):
        return not (may_be(word, "n") and tags.kinds[end] == "j")  # 氏名：カタカナで
    return " " in word or tags.has("SGFPOU", start, end) or may_be(first, "S") or is_scraps(tags, start, end)
