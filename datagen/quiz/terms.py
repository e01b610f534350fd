"""The words and amounts of a passage that could be asked for.

They are found by their script, and not by MeCab. So they owe nothing to the training blanks, and a quiz can be made
wherever a model can be scored.
"""

import re
from typing import NamedTuple

WORD, AMOUNT = "word", "amount"
_KANJI, _KATAKANA, _LATIN, _DIGITS = "一-鿿々", "ァ-ヺー", "A-Za-zＡ-Ｚａ-ｚ", "0-9０-９"
_NUMERALS = "〇一二三四五六七八九十百千万億兆"
_JOINS = "又は|及び|並びに|若しくは|且つ|或いは"  # their kanji belong to neither neighbour
_RUN = re.compile(
    rf"(?:(?!{_JOINS})[{_KANJI}{_KATAKANA}{_LATIN}{_DIGITS}%％℃]"
    rf"|(?<=[{_DIGITS}{_LATIN}])[,，.．/／-](?=[{_DIGITS}{_LATIN}]))+"
)
_AMOUNT = re.compile(
    rf"(?:[{_DIGITS}][{_DIGITS},，.．]*[万億兆]?(?:[%％℃]|[{_LATIN}/／]+|[{_KATAKANA}]+|[時週年日]間|営業日|文字|[{_KANJI}])"
    rf"|[{_NUMERALS}]+(?:[時週年日]間|[円日年月人倍歳回割]))(?=$|以[内上下前後]|未満|[前後間目])"
)
_NUMBERED = re.compile(
    rf"^第|[{_DIGITS}{_NUMERALS}同前次各][条項号章節]|^[{_DIGITS}]|[{_NUMERALS}][年月日]"
)  # a reference, or a date
# Else it is the stem of a verb.
_ENDS_A_WORD = re.compile(rf"[はがをにのとでもへやだ、。，．・」）)（(\s]|から|まで|より|{_JOINS}|$")
_SCRIPTS = [re.compile(f"[{each}]") for each in (_KANJI, _KATAKANA, _LATIN)]
_SHORTEST, _LONGEST = 2, 12


class Term(NamedTuple):
    start: int
    text: str
    kind: str
    shape: str  # a word's scripts, or an amount's unit

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def terms_of(text: str) -> list[Term]:
    """None stands twice in the text, where it could be copied from."""
    found = []
    for run in _RUN.finditer(text):
        if amount := _AMOUNT.match(run[0]):
            found.append(Term(run.start(), amount[0], AMOUNT, amount[0][-1]))
        elif not _NUMBERED.search(run[0]) and _ENDS_A_WORD.match(text, run.end()):
            shape = "".join(str(int(bool(script.search(run[0])))) for script in _SCRIPTS)
            found.append(Term(run.start(), run[0], WORD, shape))
    return [each for each in found if _SHORTEST <= len(each.text) <= _LONGEST and text.count(each.text) == 1]
