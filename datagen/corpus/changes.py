"""What differs between two versions of a document: passages, and the amounts in them.

Of the old version, a result holds only amounts that were replaced. Its other text may have been withdrawn.
"""

import difflib
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datagen.corpus.editions import marks
from datagen.numerals import NUMBER, in_digits
from datagen.personal.placeholders import has_placeholder

MOST_SHOWN = 200
_WHAT, _STATES = ("files", "passages", "amounts"), ("new", "changed", "gone")
COUNTS = tuple(f"{what}_{state}" for what in _WHAT for state in _STATES)
_CANDIDATES = 30  # old sentences that a new one is compared with
_ALIKE = 0.75
_SENTENCE = re.compile(r"[^。\n]+。?")
_UNIT = (
    "円|%|ドル|割|倍|営業日|[かカヶヵ]月|時間|週間|[年月日時分秒歳名人件回枚通口個点錠床]"
    "|(?:[mμk]?g|[md]?[lL]|[mck]?m)(?![a-z])"
)
_AMOUNT = re.compile(rf"(?=[0-9])({NUMBER}) ?({_UNIT})?|({NUMBER})({_UNIT})")
_PAST = re.compile("(?:た|とのこと)。$")


class Text(NamedTuple):
    """A passage."""

    source: str
    doc_id: str
    text: str
    body_start: int

    @property
    def heading(self) -> str:
        """The last line of its context, without the marks of an edition."""
        return _unmarked(self.text[: self.body_start].rstrip("\n").rpartition("\n")[2])

    @property
    def body(self) -> str:
        return unicodedata.normalize("NFKC", self.text[self.body_start :])


@dataclass
class Changes:
    counts: Counter[str] = field(default_factory=Counter)  # such as passages_new and amounts_changed
    amounts: list[dict[str, Any]] = field(default_factory=list)  # source, heading, the new sentence, and [old, new]s
    passages: list[dict[str, Any]] = field(default_factory=list)  # source, state and text of other new or changed ones

    def add(self, other: "Changes") -> None:
        self.counts.update(other.counts)
        self.amounts = (self.amounts + other.amounts)[:MOST_SHOWN]
        self.passages = (self.passages + other.passages)[:MOST_SHOWN]


class _Sentence(NamedTuple):
    passage: int
    heading: str
    text: str
    form: str  # without its numbers


def compare(old: Sequence[Text], new: Sequence[Text]) -> tuple[Changes, list[Text]]:
    """The changes, and the old passages of which nothing is left."""
    old, new = _lacking(old, new), _lacking(new, old)
    before, after = list(_sentences(old)), list(_sentences(new))
    changes, shown = Changes(), set()
    # The characters of each passage that have a counterpart. One with half of them was changed, and not replaced.
    old_kept, new_kept = Counter[int](), Counter[int]()
    paired = list(_pairs(before, after))
    for was, now in paired:
        old_kept[was.passage] += len(was.text)
        new_kept[now.passage] += len(now.text)
        if replaced := _replaced(was.text, now.text, changes.counts):
            passage = new[now.passage]
            heading = passage.text[: passage.body_start].rstrip("\n").rpartition("\n")[2]
            changes.amounts.append({"source": passage.source, "heading": heading, "text": now.text, "values": replaced})
            shown.add(now.passage)
    for state, sentences, side in (("gone", before, 0), ("new", after, 1)):
        unpaired = set(sentences) - {pair[side] for pair in paired}
        changes.counts[f"amounts_{state}"] += sum(bool(unit) for each in unpaired for _, unit, _ in _amounts(each.text))
    changed = shown | {at for at, each in enumerate(new) if 2 * new_kept[at] >= len(each.body)}
    for at, passage in enumerate(new):
        state = "changed" if at in changed else "new"
        changes.counts[f"passages_{state}"] += 1
        if at not in shown:
            changes.passages.append({"source": passage.source, "state": state, "text": passage.text})
    continued = {was.passage for was, now in paired if now.passage in changed}
    gone = [each for at, each in enumerate(old) if at not in continued and 2 * old_kept[at] < len(each.body)]
    changes.counts["passages_gone"] += len(gone)
    return Changes(+changes.counts, changes.amounts[:MOST_SHOWN], changes.passages[:MOST_SHOWN]), gone


def are_the_same(one: Sequence[Text], other: Sequence[Text]) -> bool:
    """Whether `compare` would count nothing, without its slow search for revised sentences."""
    return not _lacking(one, other) and not _lacking(other, one)


def summary(counts: Mapping[str, int]) -> str:
    parts = []
    for what in _WHAT:
        if found := [f"{count:,} {state}" for state in _STATES if (count := counts.get(f"{what}_{state}"))]:
            parts.append(f"{what}: {', '.join(found)}")
    if withdrawn := counts.get("records_withdrawn"):
        parts.append(f"{withdrawn:,} record(s) withdrawn")
    return "; ".join(parts) or "nothing has changed"


def _lacking(passages: Sequence[Text], others: Sequence[Text]) -> list[Text]:
    known = {(each.heading, each.body) for each in others}
    return [each for each in passages if (each.heading, each.body) not in known]


def _sentences(passages: Iterable[Text]) -> Iterator[_Sentence]:
    for at, passage in enumerate(passages):
        for text in _SENTENCE.findall(passage.text, passage.body_start):
            yield _Sentence(at, _form(passage.heading), text, _form(text))


def _pairs(before: Sequence[_Sentence], after: Sequence[_Sentence]) -> Iterator[tuple[_Sentence, _Sentence]]:
    """Each new sentence with the old one that it repeats or revises. The closest go first, and each is used once."""
    taken_old, taken_new = set[int](), set[int]()
    for keys in (_same_keys, _similar_keys):
        index: dict[tuple[str, ...], list[int]] = {}
        for at, each in enumerate(before):
            for key in keys(each) if at not in taken_old else ():
                index.setdefault(key, []).append(at)
        scored = sorted(
            (score, old, new)
            for new, each in enumerate(after)
            if new not in taken_new
            for old in {at for key in keys(each) for at in index.get(key, [])[:_CANDIDATES]}
            if (score := _distance(before[old], each))
        )
        for _, old, new in scored:
            if old not in taken_old and new not in taken_new:
                taken_old.add(old)
                taken_new.add(new)
                yield before[old], after[new]


def _same_keys(each: _Sentence) -> list[tuple[str, ...]]:
    return [(each.heading, each.text)]


def _similar_keys(each: _Sentence) -> list[tuple[str, ...]]:
    return [(each.heading, each.form), ("", each.form), (each.heading, "", each.form[:6]), (each.heading,)]


def _distance(old: _Sentence, new: _Sentence) -> tuple[float, bool, int] | None:
    """None if the new one is no version of the old."""
    if old.text == new.text:
        return -2.0, old.heading != new.heading, 0
    # What happened to one person is not revised by what happened to another, however alike they are worded.
    if _PAST.search(old.text) or has_placeholder(old.text) or has_placeholder(new.text):
        return None
    was, now = _amounts(old.text), _amounts(new.text)
    differing = [mine for mine, theirs in zip(was, now, strict=False) if mine[:2] != theirs[:2]]
    if "：" in old.text:  # a row, which its first cell names
        is_another = len(differing) > 1 and differing[0] is was[0] and was[0][1] not in ("円", "%")
        if is_another or old.form.partition("、")[0] != new.form.partition("、")[0]:
            return None
    matcher = difflib.SequenceMatcher(None, old.form, new.form, autojunk=False)
    ratio = 1.0 if old.form == new.form else matcher.quick_ratio() >= _ALIKE and matcher.ratio()
    return (-ratio, old.heading != new.heading, len(differing)) if ratio >= _ALIKE else None


def _replaced(old: str, new: str, counts: Counter[str]) -> list[list[str]]:
    """The amounts that took the place of others with the same unit. Any other is only counted."""
    was, now, found = _amounts(old), _amounts(new), []
    if [each[1] for each in was] == [each[1] for each in now]:
        found = [[mine[2], theirs[2]] for mine, theirs in zip(was, now, strict=True) if mine[0] != theirs[0]]
    else:
        gone = [each for each in was if each[1] and each[:2] not in {other[:2] for other in now}]
        added = [each for each in now if each[1] and each[:2] not in {other[:2] for other in was}]
        for unit in dict.fromkeys(each[1] for each in gone):
            mine, theirs = ([each[2] for each in side if each[1] == unit] for side in (gone, added))
            found += map(list, zip(mine, theirs, strict=True)) if len(mine) == len(theirs) else ()
        counts.update(amounts_gone=len(gone) - len(found), amounts_new=len(added) - len(found))
    counts["amounts_changed"] += len(found)
    return found


@functools.lru_cache(1 << 12)
def _amounts(text: str) -> list[tuple[str, str, str]]:
    """The value, the unit and the words of each."""
    found = _AMOUNT.finditer(unicodedata.normalize("NFKC", text))
    return [(in_digits(each[1] or each[3]), each[2] or each[4] or "", each[0].strip()) for each in found]


def _form(text: str) -> str:
    return _AMOUNT.sub(r"0\2\4", "".join(unicodedata.normalize("NFKC", text).split()))


@functools.lru_cache(1 << 12)
def _unmarked(heading: str) -> str:
    return "".join(marks.of_name(heading)[0])
