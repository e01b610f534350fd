"""How much of each file was kept, and why the rest went."""

import heapq
import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from datagen.tally import READ

_MOST_SHOWN = 100
# These lose nothing that the corpus says.
_HARMLESS: tuple[str, ...] = (
    "markup",
    "normalisation",
    "aozora_header_or_footer",
    "aozora_ruby_or_note",
    "duplicate_passage",
)
_HARMLESS += ("header_or_footer", "page_number", "navigation", "superseded")
_SOURCE = operator.itemgetter(0)
Entry = tuple[str, Mapping[str, int]]  # as in `Tally.files`


class Losses(NamedTuple):
    worst: list[dict[str, Any]]  # the source, characters read and kept, and those dropped by reason
    mostly_lost: int  # files

    @classmethod
    def of(cls, *stages: Iterable[Entry]) -> "Losses":
        """Each stage gives its entries in the order of their sources, so that no more than a few are ever held."""
        mostly_lost = 0

        def files() -> Iterator[dict[str, Any]]:
            nonlocal mostly_lost
            for source, entries in itertools.groupby(heapq.merge(*stages, key=_SOURCE), _SOURCE):
                dropped: Counter[str] = Counter()
                for _, counts in entries:
                    dropped.update(counts)
                read = dropped.pop(READ, 0)
                reasons = dict(sorted((+dropped).items(), key=lambda each: (-each[1], each[0])))
                file = {"source": source, "read": read, "kept": read - dropped.total(), "dropped": reasons}
                mostly_lost += is_mostly_lost(file)
                yield file

        worst = heapq.nsmallest(_MOST_SHOWN, files(), key=lambda file: (share_kept(file), -file["read"]))
        return cls(worst, mostly_lost)


def share_kept(file: Mapping[str, Any]) -> float:
    return file["kept"] / max(file["read"], 1)


def is_mostly_lost(file: Mapping[str, Any]) -> bool:
    return sum(count for reason, count in file["dropped"].items() if reason not in _HARMLESS) > file["read"] / 2
