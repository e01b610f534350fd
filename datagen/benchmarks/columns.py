"""Which columns of a user's own questions hold the question, the choices and the answer."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import Any

from datagen.benchmarks.items import LETTERS
from datagen.benchmarks.tables import field_name
from datagen.errors import UserError

# A name of a role's second row counts only where none of the first is there: 問 may number the rows beside 問題文.
QUESTION = (
    "question|問題|問題文|質問|設問",
    "(問題|質問|設問|出題|問い?|クイズ)の?(文章?|内容|本文)|(question|problem)_?(text|body|stem)",
    "問い?|出題|クイズ|q|questions|problem|stem|prompt|query",
)
CONTEXT = ("context|文脈|本文",)
CHOICES = ("choices|options|選択肢", "(answer_?)(choices|options)|candidates|alternatives|endings|[回解]答(候補|群)")
# Some sets give the answer both as text and as a letter, so each of these is a row of its own.
ANSWER = (
    *("answer", "correct_answer", "answer_idx", "answer_index", "正解", "正答", "答え", "解答", "label"),
    "(正解|正答|答え?|解答)の?_?(選択肢|肢)?(番号|記号|no\\.?|#)|answer_?(key|no\\.?|number|letter|label|id|idx|index)",
    "(correct|right)_?(answer|choice|option)?_?(no\\.?|number|letter|id|idx|index)?|(正解|正答)の?(選択)?肢|正しい(答え|選択肢)",
    "答|ans|gold|target|模範解答|回答(番号|記号)?|answers",
)
ALPHABETS = (
    list(LETTERS.lower()),
    list("アイウエオカキクケコ"),
    *([str(n) for n in range(first, 99)] for first in (0, 1)),
    list("イロハニホヘト"),
    list("あいうえお"),
)
_LABEL = r"\(?([a-z]|\d{1,2}|[ア-ンあ-お])[).]?"
_CHOICE = (
    re.compile(rf"(?:(?:choice|option|選択肢)_?)?{_LABEL}"),
    re.compile(rf"(?:answer|ans|opt?|ending|選択|肢|[回解]答(?:候補|選択肢|案)?|答え?|候補)_?{_LABEL}"),
)
_REMARK = re.compile(r"(?<=.)_?(?:\([^()]{2,}\)|\[[^\[\]]{2,}\]|【[^【】]{2,}】|[*※:].*)$")
NEEDED = (
    "it needs 'question' (or 問題文) and 'answer' (or 正解), and if it has choices, 'A', 'B', … "
    "(or 選択肢1, 選択肢2, …, or a list 'choices')"
)


def named(names: Iterable[str], role: tuple[str, ...]) -> list[str]:
    return list(_named(tuple(names), role))


def only(names: Iterable[str], role: tuple[str, ...], place: str) -> str:
    present = named(names, role)
    if len(present) > 1:
        raise UserError(f"{place} has both '{present[0]}' and '{present[1]}'; rename the one that is not to be read")
    return "".join(present)


def labelled(record: dict[str, Any], place: str) -> tuple[list[str], list[Any]]:
    """The labels of the choices, as the file names them, and their values."""
    for pattern in _CHOICE:
        matches = ((pattern.fullmatch(_bare(field_name(name))), value) for name, value in record.items())
        columns = {match[1]: value for match, value in matches if match}
        if fitting := [each for each in ALPHABETS if each[0] in columns and len(columns.keys() & set(each)) > 1]:
            alphabet = fitting[0]
            if other := [each[0] for each in fitting if each[0] not in alphabet]:
                raise UserError(
                    f"{place} has choices from '{alphabet[0]}' and from '{other[0]}'; rename those that are not"
                )
            labels = alphabet[: max(map(alphabet.index, columns.keys() & set(alphabet))) + 1]
            return labels, [columns.get(label) for label in labels]
    return [], []


def lacking(names: Iterable[str], place: str) -> UserError:
    listed = ", ".join(" ".join(name[:30].split()) for name in [*filter(None, names)][:20]) or "none"
    return UserError(f"{place} has the fields {listed}; {NEEDED}")


@functools.lru_cache(64)
def _named(names: tuple[str, ...], role: tuple[str, ...]) -> tuple[str, ...]:
    spellings = (names, [_bare(name) for name in names])
    for patterns, spelt in itertools.product((role[:-1], role[-1:]), spellings):  # the last row is the vaguest
        for pattern in map(re.compile, patterns):
            if found := tuple(name for name, each in zip(names, spelt, strict=True) if pattern.fullmatch(each)):
                return found
    return ()


def _bare(name: str) -> str:
    """正解(1~4) and 問題文※必須 without their remarks."""
    return _REMARK.sub("", name) if len(name) < 60 else name
