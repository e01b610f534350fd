"""The facts of a table's rows, which a passage has as statements such as 区分：普通預金、手数料：110円。"""

import re
from collections.abc import Iterator, Sequence

from datagen.questions.facts import IS, Cue, Fact, Gap, Part
from datagen.questions.lexicon import MONEY, POINTER
from datagen.questions.question_words import Asking, for_amount, for_noun
from datagen.questions.setting import Setting, without_asides
from datagen.questions.tokens import AMOUNT, tokens_of

Row = list[tuple[str, str]]  # each cell with its column's name

_CELL = re.compile("(?:^|(?<=[、。]))([^、。：\n]{1,30})：")
_SERIAL = re.compile("(?i)no\\.?|[#＃№]|番号|項番|連番|id")
_REMARK = re.compile("備考|単位|注|注記|摘要|メモ|補足")  # which identifies no row
_BRACKET = re.compile("[0-9０-９].*(?:以[上下]|未満|超|[〜～])")  # of a scale, such as 3万円未満
_ATTRIBUTE = re.compile("(?:[料金額率限数費価先者日量間名所署]|価格|費用|担当|手当)$")
_SAYS_WHAT_SUM = re.compile("[料金額価費代給限税]|手当")
_IS_PROSE = re.compile("。|[はがを].*[るたすいうくむだ]$")  # after a label
_OPEN_BRACKET = re.compile("[（(][^）)]*$")
_EMPTY = re.compile("[-－―—‐ー/／*＊]+|同上|〃")
_WHEN = re.compile("(?:日時?|日程|期[間限]|時[間刻])$")
_BY_LABEL = {re.compile("(?:場所|会場|[^優]先)$"): "どこ", re.compile("(?:者|幹事|講師)$"): "誰"}
_LONGEST_CELL, _MOST_KEYS = 40, 4
_WHOLE = Gap("", "", IS)


def row_of(line: str) -> Row:
    """Empty unless the line is a table's row."""
    pieces = _CELL.split(line.removesuffix("。"))
    if len(pieces) < 3 or (len(pieces) == 3 and _IS_PROSE.search(pieces[2])):
        return []
    if any(_OPEN_BRACKET.search(name) for name in pieces[1::2]):  # the colon is that of an aside
        return []
    row = [(name, cell.rstrip("、。").strip()) for name, cell in zip(pieces[1::2], pieces[2::2], strict=True)]
    row = [("", pieces[0].rstrip("、。").strip()), *row] if pieces[0] else row
    return [(name, cell) for name, cell in row if cell and not _SERIAL.fullmatch(name)]


def apart(row: Row, line: str) -> list[Row]:
    """In a notice's 日時：…。会場：…。 no label names the others, so each stands alone."""
    is_a_notice = _WHEN.search(row[0][0]) and all(f"。{name}：" in line for name, _ in row[1:])
    return [[each] for each in row] if is_a_notice else [row]


def facts_of(row: Row, setting: Setting) -> Iterator[Fact]:
    """Each cell by its row and column, and the row by a cell."""
    if len(row) == 1:  # a label and its value
        if (setting.subject or _says_what(*row[0])) and _is_usable(*row[0]):
            part = Part(row[0][0], "は", frozenset([row[0][0]]), "が", is_plain=True)
            yield Fact(row[0][1], _asking(*row[0]), _WHOLE, None, (Cue((part,), setting.subject),))
        return
    (name, key), fewest = row[0], 1
    if not _is_usable(name or key, key):
        return
    while fewest < len(row) - 1 and _BRACKET.match(row[fewest][1]):
        fewest += 1
    for at, (column, cell) in enumerate(row):
        if at < fewest or not _is_usable(column, cell):
            continue
        stands_alone = len(key) > 3 and bool(_ATTRIBUTE.search(without_asides(column)))
        label, own = _label(column, row), setting
        if (
            setting.subject
            and MONEY.search(setting.subject.name)
            and cell.endswith("円")
            and not _SAYS_WHAT_SUM.search(column)
        ):
            # Under the heading 振込手数料, a column 窓口 holds 窓口の振込手数料.
            label, stands_alone = f"{column}の{setting.subject.name}", True
            own = setting._replace(subject=setting.title, title=None)
        # More of the row's first cells are named only where fewer also fit another row.
        counts = range(fewest, max(min(at, _MOST_KEYS), fewest) + 1)
        parts = [
            _of_a_cell(row[:count], label)
            for count in counts
            if all(len(each) <= _LONGEST_CELL for _, each in row[:count])
        ]
        yield Fact(cell, _asking(column, cell), _WHOLE, None, _cues(parts, own, stands_alone))
        if name and len(cell) <= _LONGEST_CELL // 2 and not _REMARK.fullmatch(column) and fewest == 1:
            part = Part(f"{column}が{cell}の{name}", "は", frozenset([column, cell]), "が")
            yield Fact(key, Asking(("何", "どれ")), _WHOLE, None, _cues([[part]], setting, False))


def _says_what(label: str, value: str) -> bool:
    """会費 and 集合場所 can be asked without a subject, whereas 注意 and 例 cannot."""
    return bool(_ATTRIBUTE.search(label) or _asking(label, value).words[0] != "何") and not _REMARK.fullmatch(label)


def _label(column: str, row: Row) -> str:
    """An item has no 単位 or 備考 of its own: its fee has the one, and its row the other."""
    sums = [name for name, _ in row[1:] if MONEY.search(name)]
    if column == "単位":
        return f"{sums[0]}の単位" if len(sums) == 1 else column
    return f"{column}欄の記載" if _REMARK.fullmatch(column) else column


def _of_a_cell(keys: Row, column: str) -> list[Part]:
    names = [f"{'・'.join(key for _, key in keys)}の{column}"]
    if len(keys) > 1 and all(name for name, _ in keys):
        names.append("で".join(f"{name}が{key}" for name, key in keys) + f"のときの{column}")
    return [Part(name, "は", frozenset([column, *(key for _, key in keys)]), "が") for name in names]


def _cues(wordings: Sequence[Sequence[Part]], setting: Setting, stands_alone: bool) -> tuple[Cue, ...]:
    """Each group of `wordings` is a fallback for the one before. The table's subject comes next, and its title last."""
    subject = setting.subject._replace(link="で、", can_own=False) if setting.subject else None
    subjects = [None, subject] if stands_alone and subject else [subject]
    if subject and setting.title and setting.is_section:
        subjects.append(subject._replace(name=f"{setting.title.name}の{subject.name}"))
    groups = [(each, parts) for each in subjects for parts in wordings]
    return tuple(Cue((part,), each, number) for number, (each, parts) in enumerate(groups) for part in parts)


def _is_usable(column: str, cell: str) -> bool:
    is_filled = bool(column) and len(cell) <= _LONGEST_CELL and not _EMPTY.fullmatch(cell)
    return is_filled and not POINTER.search(f"{column} {cell}")


def _asking(column: str, cell: str) -> Asking:
    if _REMARK.fullmatch(column):
        return Asking(("何",))
    tokens = tokens_of(cell)
    if len(tokens) == 1 and tokens[0].tag == AMOUNT:
        return Asking(for_amount(cell).words)
    if re.fullmatch("[¥￥$]?[0-9０-９,.]+", cell):
        return Asking(("いくら",) if MONEY.search(without_asides(column)) else ("いくつ",))
    if word := next((word for label, word in _BY_LABEL.items() if label.search(column)), None):
        return Asking((word,))
    return Asking(for_noun(tokens, "で").words[:1] if tokens and tokens[-1].is_a("名詞", "接尾辞") else ("何",))
