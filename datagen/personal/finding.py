"""All the personal data of one text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from datagen.personal import sure
from datagen.personal.addresses import find_addresses
from datagen.personal.cues import HONORIFIC, KANJI, KATAKANA, THING, TITLE, accepted
from datagen.personal.firms import without_a_firms_own
from datagen.personal.foreign_names import find_foreign_names
from datagen.personal.full_names import find_full_names
from datagen.personal.known import Known
from datagen.personal.labelled_names import find_households, find_labelled_names, reading_after
from datagen.personal.names import find_names
from datagen.personal.numbers import find_numbers
from datagen.personal.own import NO_LIST, OwnList
from datagen.personal.placeholders import PLACEHOLDER, Found
from datagen.personal.tags import Tags, may_be, sounds_like
from datagen.personal.view import View
from datagen.personal.words import Words

_BREAK = re.compile(r"(?<![。\n ]) {0,8}\n {0,8}(?=\S)")
_AROUND_A_BREAK = 40
_NEXT_FIELD = re.compile(r"[^\s:、。ぁ-ゖ]{3,10}:")
_GIVEN_NAME = re.compile(f" {{1,2}}([{KANJI}]{{1,3}}|[{KATAKANA}]{{2,4}}[子美]?)(?![{KANJI}{KATAKANA}:0-9])")
_SCRIPTS = re.compile(f"[{KANJI}]{{2}}|[{KATAKANA}]{{2}}|[ぁ-ゖ]{{2}}")


def find(
    original: str, own: OwnList = NO_LIST, known: Sequence[Known] = (), across_breaks: bool = True, wide: bool = True
) -> list[Found]:
    """In order, and without overlaps. Unless `wide`, the rules find only what is sure."""
    view = View.of(original)
    text, rules = view.text, _by_wide_rules if wide else sure.find_sure
    found = list(rules(text))
    if across_breaks:
        found += _across_breaks(text, rules, wide)
    if not wide:
        found = list(without_a_firms_own(text, found))
    if names := [each for each in found if each.kind == "name"]:
        found += _said_again(Tags.of(text), names)
    found += (each for some in known for each in some.find(text))
    found += (Found(*span, "listed") for span in own.surnames.find(text))
    found = [_with_given_name(text, each) for each in found]
    spared = {at for span in own.kept.find(text) for at in range(*span)}
    spared |= {at for each in PLACEHOLDER.finditer(text) for at in range(*each.span())}
    found = [each for each in found if not spared.issuperset(range(each.start, each.end))]
    found += [*(Found(*span, "listed") for span in own.masked.find(text)), *own.matches(text)]
    if own.patterns and across_breaks:
        found += _across_breaks(text, own.matches, True)
    placed = [Found(*view.original(start, end), kind) for start, end, kind in found]
    return _merged([*placed, *(own.matches(original) if original != text else ())])


def _by_wide_rules(text: str) -> Iterator[Found]:
    tags = Tags.of(text)
    yield from find_numbers(text)
    yield from find_addresses(tags)
    finders = (find_names, find_full_names, find_foreign_names, find_labelled_names, find_households)
    for name in accepted(text, [each for finder in finders for each in finder(tags)]):
        yield from (Found(start, end, "name") for start, end, _ in (name, *reading_after(text, name.end)))
    yield from sure.find_sure(text)  # so that the wider net never holds less


def _across_breaks(text: str, rules: Callable[[str], Iterable[Found]], wide: bool) -> Iterator[Found]:
    """A line break may cut a name in two, or part two things. So the lines around it are also read as one."""
    for gap in _BREAK.finditer(text):
        before = text[max(gap.start() - _AROUND_A_BREAK, 0) : gap.start()].rpartition("\n")[2]
        after = text[gap.end() : gap.end() + _AROUND_A_BREAK].partition("\n")[0]
        if not wide and before[-1:].isdecimal() and after[:1].isdecimal():  # a column of figures
            continue
        first, cut = gap.start() - len(before), len(before)
        parts_fields = ":" in before and _NEXT_FIELD.match(after)  # 氏名:東 麗, and then 生年月日:
        for start, end, kind in rules(before + after):
            if kind == "name" and start < cut < end and parts_fields:
                continue
            if start <= cut <= end or (kind != "name" and cut < start < cut + 8):  # or its label was cut
                yield Found(first + start + len(gap[0]) * (start >= cut), first + end + len(gap[0]) * (end > cut), kind)


def _with_given_name(text: str, found: Found) -> Found:
    """A surname may have been found alone, as in 勅使河原 トメ."""
    start, end, kind = found
    if kind != "name" or " " in text[start:end] or not (after := _GIVEN_NAME.match(text, end)):
        return found
    word = after[1]
    is_given = may_be(word, "G") if word[0] >= "一" else len(word) == 2 or sounds_like(word.rstrip("子美"), "G")
    is_a_cue = HONORIFIC.match(text, end) or TITLE.match(text, end)
    return found._replace(end=after.end()) if is_given and not is_a_cue and may_be(text[start:end], "S") else found


def _said_again(tags: Tags, names: list[Found]) -> list[Found]:
    """Who is named in full once may be called by a part of that name elsewhere in the text."""
    parts = set()
    for start, end, _ in names:
        name = tags.text[start:end]
        surnames = (name[:cut] for cut in (2, 3) if re.match(f"[{KANJI}]{{3}}", name) and may_be(name[:cut], "S"))
        parts |= {name, *re.split("[ ・=]", name), *surnames}
    text = tags.text
    return [
        Found(start, end, "name")
        for start, end in Words.of(
            each for each in parts if len(each) > 1 + (each < "一") and (may_be(each, "SGF") or not may_be(each, "n"))
        ).find(text)
        if tags.starts[start] and tags.starts[end] and tags.kinds[end] != "n" and not THING.match(text, end)
        if text[start] >= "一" or not any(_SCRIPTS.fullmatch(text, max(at - 1, 0), at + 1) for at in (start, end))
    ]


def _merged(found: Iterable[Found]) -> list[Found]:
    """The one that begins first names the whole; among those, the longest."""
    merged: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        last = merged[-1] if merged else None
        if last and (each.start < last.end or (each.start == last.end and each.kind == last.kind)):
            merged[-1] = last._replace(end=max(last.end, each.end))
        else:
            merged.append(each)
    return merged
