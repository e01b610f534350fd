"""From the files' profiles to the editions that are superseded, and those whose order cannot be told.

A file is compared only with a few neighbours that share its name or its title, so the work grows with the files.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from datagen.corpus.editions.profiles import Profile, Profiler, similarity

_NEIGHBOURS = 8
# Of the wording, without its numbers. The less the names say, the more the texts must share.
_RELATED, _ALIKE, _NEARLY_THE_SAME = 0.15, 0.5, 0.7
_SHORTEST_REVISION = 0.4  # of the older one's length; less may be only an amendment to it
Order = Literal[-1, 0, 1]


class Matches(NamedTuple):
    superseded: dict[str, str]  # the newest edition of each
    unordered: list[list[str]]  # sets of editions


def match(profiles: Callable[[], Iterable[Profile]], differ: Callable[[str, str], bool]) -> Matches:
    """`profiles` is called for each pass. `differ` tells two files that say other things from two copies."""
    sizes = Counter(hash(key) for each in profiles() for key in _keys(each))
    groups: dict[tuple[str, ...], list[Profile]] = {}
    for each in profiles():
        for key in _keys(each):
            if sizes[hash(key)] > 1:
                groups.setdefault(key, []).append(each)
    newer: dict[str, str] = {}
    digests: dict[str, str] = {}
    doubts: set[tuple[str, str]] = set()
    for group in groups.values():
        group.sort(key=_place, reverse=True)
        for at, one in enumerate(group):
            for other in group[max(at - _NEIGHBOURS, 0) : at]:
                if (order := relation(one, other)) is None:
                    continue
                if order:
                    old, new = (one, other) if order < 0 else (other, one)
                    newer.setdefault(old.source, new.source)
                    digests[old.digest] = old.source
                elif one.digest != other.digest:
                    doubts.add((one.source, other.source))
    winners = set(newer.values())
    for each in profiles() if newer else ():  # a copy of an old edition, under any name
        if each.digest in digests and each.source not in winners:
            newer.setdefault(each.source, newer[digests[each.digest]])
    newest = {old: _last(old, newer) for old in sorted(newer)}
    superseded = {old: new for old, new in newest.items() if new not in newer}
    pairs = [pair for pair in sorted(doubts) if not any(map(superseded.__contains__, pair)) and differ(*pair)]
    return Matches(superseded, _sets([*pairs, *((old, newer[old]) for old in newest if old not in superseded)]))


def outdated_by(unread: Iterable[str], read: Iterable[str]) -> dict[str, str]:
    """The files whose newest edition could not be read, each with that edition. Only their names can tell."""
    by_name: dict[tuple[str, str], list[Profile]] = {}
    for each in (Profiler().profile(name, name) for name in unread):
        if each.kind != "record":
            by_name.setdefault((each.folder, each.name), []).append(each)
    namesakes: dict[tuple[str, str], list[Profile]] = {}
    for each in (Profiler().profile(name, name) for name in (read if by_name else ())):
        if (key := (each.folder, each.name)) in by_name:
            namesakes.setdefault(key, []).append(each)
    return {
        old.source: new.source
        for key, others in namesakes.items()
        for new in sorted(by_name[key], key=_place)[-1:]
        if not _is_a_draft(new) and all(_order(old, new) < 0 for old in others)
        for old in others
        if new.kind == "rules" or _is_marked(old, new)
    }


def relation(one: Profile, other: Profile) -> Order | None:
    """None for two documents. For two editions, -1 if `one` is the older, 1 if the newer, and 0 if nothing tells."""
    order = _order(one, other)
    if "record" in (one.kind, other.kind):
        return order if order and _is_corrected(one, other) else None
    if not _is_namesake(one, other):
        return _across_names(one, other, order)
    if not _are_editions(one, other, order):
        return None
    return _unless_an_amendment(one, other, order)


def _is_corrected(one: Profile, other: Profile) -> bool:
    """A record is replaced only by another version of the same day's."""
    is_numbered = one.named.number and other.named.number
    dates = {(each.named.date, each.folder_marks.date, is_numbered or each.first_date) for each in (one, other)}
    is_a_version = _is_namesake(one, other) and one.named != other.named and len(dates) == 1
    return is_a_version and similarity(one.wording, other.wording) >= _ALIKE


def _are_editions(one: Profile, other: Profile, order: Order) -> bool:
    """Of two files whose names differ only in their marks."""
    wording = similarity(one.wording, other.wording)
    if one.title and other.title and one.title != other.title:  # two products, unless the names insist
        return (one.named.is_edition or other.named.is_edition) and wording >= _ALIKE
    if _is_marked(one, other) or "rules" in (one.kind, other.kind):
        if one.title == other.title != "":
            return wording >= _RELATED or (_is_marked(one, other) and order != 0)
        # Without a title they may be two years' collections, which share their field's phrases.
        return wording >= (_RELATED if one.named.is_edition or other.named.is_edition else _ALIKE)
    # Figures for another period share the wording, but not the amounts.
    return wording >= _NEARLY_THE_SAME and similarity(one.amounts, other.amounts) >= _ALIKE


def _across_names(one: Profile, other: Profile, order: Order) -> Order | None:
    """Files of other names or folders are editions only if they begin alike, and their names do not set them apart."""
    are_rules, is_renamed = "rules" in (one.kind, other.kind), one.name != other.name
    if not one.front or one.front != other.front or not (are_rules or (order and _is_marked(one, other))):
        return None
    if is_renamed and (not are_rules or one.has_serial or other.has_serial):
        return None
    own, others = set(one.words) - set(other.words), set(other.words) - set(one.words)
    # A word that only one name has, and that its text has too, may be its product or its branch.
    has_subject = [not words.isdisjoint(each.subjects) for words, each in ((own, one), (others, other)) if words]
    if has_subject and all(has_subject):
        return None
    if any(has_subject) or (is_renamed and own and others and set(one.words) & set(other.words)):  # 規程_A and 規程_B
        order = 0
    is_alike = similarity(one.wording, other.wording) >= (_ALIKE if order else _NEARLY_THE_SAME)
    return _unless_an_amendment(one, other, order) if is_alike else None


def _unless_an_amendment(one: Profile, other: Profile, order: Order) -> Order:
    """Neither an amendment nor a draft takes the place of what holds."""
    old, new = (one, other) if order < 0 else (other, one)
    is_a_draft = _is_a_draft(new) and not _is_a_draft(old)
    return order if new.characters >= _SHORTEST_REVISION * old.characters and not is_a_draft else 0


def _is_a_draft(each: Profile) -> bool:
    return each.named.is_draft or each.folder_marks.is_draft


def _is_marked(one: Profile, other: Profile) -> bool:
    marks = (marks for each in (one, other) for marks in (each.named, each.written, each.folder_marks))
    return any(each.is_edition for each in marks) or _rank(one) != _rank(other)


def _is_namesake(one: Profile, other: Profile) -> bool:
    return (one.folder, one.name) == (other.folder, other.name)


def _keys(each: Profile) -> Iterator[tuple[str, ...]]:
    yield "name", each.folder, each.name
    if each.front and each.kind != "record":
        yield "front", each.front


def _place(each: Profile) -> tuple[object, ...]:
    return _date(each), each.named.number or each.written.number, _rank(each), each.source


def _order(one: Profile, other: Profile) -> Order:
    """0 also if the signs contradict each other, as when a file named 2026 says that it is of 2024."""
    signs = {
        _sign(one.named.date, other.named.date) or _sign(one.folder_marks.date, other.folder_marks.date),
        _sign(one.written.date, other.written.date),
        _sign(one.named.number or one.folder_marks.number, other.named.number or other.folder_marks.number),
        _sign(one.written.number, other.written.number),
        _sign((_rank(one) >= 0,), (_rank(other) >= 0,)),
    } - {0}
    if signs:
        return signs.pop() if len(signs) == 1 else 0
    numbers = [each.named.number or each.written.number for each in (one, other)]
    # Weaker signs: one file's name against the other's text, and then 改訂版 or 第2版 against no mark at all.
    is_revised = [_rank(each) > 0 or number > (1, 0, 0) for each, number in zip((one, other), numbers, strict=True)]
    return _sign(_date(one), _date(other)) or _sign(*numbers) or _sign(is_revised[:1], is_revised[1:])


def _sign(one: tuple[int, ...] | list[bool], other: tuple[int, ...] | list[bool]) -> Order:
    """By as much as both have, so 2026 is neither before nor after April 2026."""
    for mine, theirs in zip(one, other, strict=False):
        if mine != theirs:
            return -1 if mine < theirs else 1
    return 0


def _date(each: Profile) -> tuple[int, ...]:
    return each.named.date or each.written.date or each.folder_marks.date


def _rank(each: Profile) -> int:
    ranks = each.named.rank, each.folder_marks.rank, each.written.rank
    return -1 if -1 in ranks else max(ranks)


def _last(source: str, newer: dict[str, str]) -> str:
    """The end of the chain of newer editions, or one of its files if it goes round."""
    seen = set()
    while source in newer and source not in seen:
        seen.add(source)
        source = newer[source]
    return source


def _sets(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    found: dict[str, set[str]] = {}
    for one, other in pairs:
        small, large = sorted((found.setdefault(each, {each}) for each in (one, other)), key=len)
        if small is not large:
            large |= small
            found |= dict.fromkeys(small, large)
    return sorted(map(sorted, {id(each): each for each in found.values()}.values()))
