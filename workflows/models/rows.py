"""The rows that a model can take. Every other is counted by reason."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from mdlm.backbones.text import Unencodable

RowT = TypeVar("RowT", bound=Mapping[str, Any])


def usable(
    rows: Iterable[RowT], tokens: Callable[[RowT], int], most_tokens: int | None, drops: Counter[str]
) -> Iterator[RowT]:
    for row in rows:
        try:
            size = tokens(row)
        except Unencodable as error:
            drops[error.reason] += 1
            continue
        if most_tokens is not None and size > most_tokens:
            drops["too_many_tokens"] += 1
        else:
            yield row
