"""The facts of a table's rows, which a passage has as statements such as 区分：普通預金、手数料：110円。"""

import re
from collections.abc import Iterator, Sequence

from datagen.questions.facts import IS, Cue, Fact, Gap, Part
from datagen.questions.lexicon import POINTER
from datagen.questions.question_words import Asking, for_amount, for_noun
from datagen.questions.setting import Setting, without_asides
from datagen.questions.tokens import AMOUNT, tokens_of

Row = list[tuple[str, str]]  # each cell with its column's name

_CELL = re.compile("(?:^|(?<=[、。]))([^、。：\n]{1,30})：")
_SERIAL = re.compile("(?i)no\\.?|[#＃№]|番号|項番|連番|id")
_BRACKET = re.compile("[0-9０-９].*(?:以[上下]|未満|超|[〜～])")  # of a scale, such as 3万円未満
_MONEY = re.compile("(?:料|料金|額|価|価格|費|費用|代|給|手当)$")
_ATTRIBUTE = re.compile("(?:[料金額率限数費価先者日量間名所署]|価格|費用|担当|手当)$")
_EMPTY = re.compile("[-－―—‐ー/／*＊]+|同上|〃")
_LONGEST_CELL = 40


def row_of(line: str) -> Row:
    """Empty unless the line is a table's row."""
    pieces = _CELL.split(line.removesuffix("。"))
    if len(pieces) < 3 or not line.endswith("。"):
        return []
    row = [(name, cell.rstrip("、。")) for name, cell in zip(pieces[1::2], pieces[2::2], strict=True)]
    row = [("", pieces[0].rstrip("、。")), *row] if pieces[0] else row
    return [(name, cell) for name, cell in row if cell and not _SERIAL.fullmatch(name)]


def facts_of_rows(rows: Sequence[Row], setting: Setting) -> Iterator[Fact]:
    for row in rows:
        if len(row) == 1:  # a label and its value
            if setting.subject and _is_answer(*row[0]):
                part = Part(row[0][0], "は", frozenset([row[0][0]]), "が", is_plain=True)
                yield Fact(row[0][1], _asking(*row[0]), Gap("", "", IS), None, (Cue((part,), setting.subject),))
            continue
        count = _keys(row, rows)
        keys, cells = row[:count], [each for each in row[count:] if _is_answer(*each)]
        if any(len(cell) > _LONGEST_CELL or POINTER.search(cell) for _, cell in keys):
            continue
        for column, cell in cells:
            names = [f"{'・'.join(key for _, key in keys)}の{column}"]
            if count > 1 and all(name for name, _ in keys):
                names.append("で".join(f"{name}が{key}" for name, key in keys) + f"のときの{column}")
            terms = frozenset([column, *(key for _, key in keys)])
            stands_alone = len(keys[0][1]) > 3 and bool(_ATTRIBUTE.search(without_asides(column)))
            yield Fact(cell, _asking(column, cell), Gap("", "", IS), None, _cues(names, terms, setting, stands_alone))
            if count == 1 and keys[0][0] and len(cell) <= _LONGEST_CELL // 2:
                (name, key), terms = keys[0], frozenset([column, cell])
                cues = _cues([f"{column}が{cell}の{name}"], terms, setting, False)
                yield Fact(key, Asking(("何", "どれ")), Gap("", "", IS), None, cues)


def _keys(row: Row, rows: Sequence[Row]) -> int:
    """How many of its first cells name the row."""
    count = 1
    while count < len(row) - 1 and (
        _BRACKET.match(row[count][1]) or any(other is not row and other[:count] == row[:count] for other in rows)
    ):
        count += 1
    return count


def _cues(names: Sequence[str], terms: frozenset[str], setting: Setting, stands_alone: bool) -> tuple[Cue, ...]:
    subject = setting.subject._replace(link="で、", can_own=False) if setting.subject else None
    cues = []
    for name in names:
        parts = (Part(name, "は", terms, "が"),)
        cues += [Cue(parts)] if stands_alone or not subject else []
        cues += [Cue(parts, subject, stands_alone)] if subject else []
    if subject and setting.title and setting.is_section:
        cues.append(Cue(cues[0].parts, subject._replace(name=f"{setting.title.name}の{subject.name}"), True))
    return tuple(cues)


def _is_answer(column: str, cell: str) -> bool:
    is_usable = bool(column) and len(cell) <= _LONGEST_CELL and not _EMPTY.fullmatch(cell)
    return is_usable and not POINTER.search(f"{column} {cell}")


def _asking(column: str, cell: str) -> Asking:
    tokens = tokens_of(cell)
    if len(tokens) == 1 and tokens[0].tag == AMOUNT:
        return Asking(for_amount(cell).words)
    if re.fullmatch("[¥￥$]?[0-9０-９,.]+", cell):
        return Asking(("いくら",) if _MONEY.search(without_asides(column)) else ("いくつ",))
    return Asking(for_noun(tokens, "で").words[:1] if tokens and tokens[-1].is_a("名詞", "接尾辞") else ("何",))
