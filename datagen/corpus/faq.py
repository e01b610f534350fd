"""A FAQ: a column of questions beside a column of answers."""

import re
import unicodedata
from collections.abc import Sequence

from datagen.corpus.document import Block

_TAIL = r"(?:文|内容|事項|例|案|[ _]?text)?(?:\(.*\))?"
_QUESTION = re.compile(
    rf"(?:(?:よくある|想定|お客(?:様|さま)(?:から)?の)?ご?(?:質問|質疑)|設?問い?|q|questions?)[.:]?{_TAIL}"
)
_ANSWER = re.compile(rf"(?:(?:模範|標準|想定)?ご?[回解]答|お?答え?|応答|答弁|a|answers?)[.:]?{_TAIL}")
# An enquiry is a FAQ's question only beside a column that is plainly an answer.
_ENQUIRY = re.compile(rf"(?:よくある)?お?問い?合わ?せ{_TAIL}")


def columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Which of these columns holds the question and which the answer, if there is one of each."""
    plain = [unicodedata.normalize("NFKC", "".join(name.split())).casefold() for name in names]
    questions = [at for at, name in enumerate(plain) if _QUESTION.fullmatch(name) or _ENQUIRY.fullmatch(name)]
    answers = [at for at, name in enumerate(plain) if _ANSWER.fullmatch(name)]
    return (questions[0], answers[0]) if len(questions) == len(answers) == 1 else None


def blocks(texts: Sequence[str], pair: tuple[int, int]) -> list[Block]:
    """One row. A short cell before the pair, such as a category, heads it, and any other follows it."""
    others = [(at, text) for at, text in enumerate(texts) if at not in pair]
    above = [(at, text) for at, text in others if at < max(pair) and len(text) <= 40]
    return [
        *(Block("heading", text, at + 1) for at, text in above),
        Block("question", texts[pair[0]]),
        Block("answer", texts[pair[1]]),
        *(Block("item", text) for at, text in others if (at, text) not in above),
    ]
