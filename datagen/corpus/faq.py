"""A FAQ: a column of questions beside a column of answers."""

import re
import unicodedata
from collections.abc import Sequence

from datagen.corpus.document import Block, statement
from datagen.corpus.forms import NAMES_A_FIELD

_TAIL = r"(?:文|内容|事項|例|案|[ _]?text)?(?:\(.*\))?"
_QUESTION = re.compile(
    rf"(?:(?:よくある|想定|お客(?:様|さま)(?:から)?の)?ご?(?:質問|質疑)|設?問い?|q|questions?)[.:]?{_TAIL}"
)
_ANSWER = re.compile(rf"(?:(?:模範|標準|想定)?ご?[回解]答|お?答え?|応答|答弁|a|answers?)[.:]?{_TAIL}")
# An enquiry is a FAQ's question only beside a column that is plainly an answer.
_ENQUIRY = re.compile(rf"(?:よくある)?お?問い?合わ?せ{_TAIL}")
_CHOICE = re.compile("選択肢|choice|option|b$")  # of an exam, whose answer is only a label
_ASKS = re.compile(r"(?:[？?]|か[。．]?)\s*$")
_LONGEST_CATEGORY = 40


def is_question(text: str) -> bool:
    return bool(_ASKS.search(text[-10:]))


def columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Which of these columns holds the question and which the answer, if there is one of each."""
    plain = [unicodedata.normalize("NFKC", "".join(name.split())).casefold() for name in names]
    questions = [at for at, name in enumerate(plain) if _QUESTION.fullmatch(name) or _ENQUIRY.fullmatch(name)]
    answers = [at for at, name in enumerate(plain) if _ANSWER.fullmatch(name)]
    is_a_faq = len(questions) == len(answers) == 1 and not any(map(_CHOICE.match, plain))
    return (questions[0], answers[0]) if is_a_faq else None


def blocks(names: Sequence[str], cells: Sequence[str], pair: tuple[int, int]) -> list[Block]:
    """One row. A short cell before the answer, such as a category, heads the pair, and the others follow it."""
    above, below = [], []
    for at, (name, cell) in enumerate(zip(names, cells, strict=True)):
        if at in pair or not (text := " ".join(cell.split())):
            continue
        if at < max(pair) and len(text) <= _LONGEST_CATEGORY and not NAMES_A_FIELD.search(name):
            above.append(Block("heading", text, at + 1))
        else:
            below.append((name, text))
    own = [Block("question", cells[pair[0]]), Block("answer", cells[pair[1]])]
    return [*above, *own, *([Block("row", statement(below))] if below else [])]
