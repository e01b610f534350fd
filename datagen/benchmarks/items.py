"""What every benchmark is read into."""

import re
import string
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from datagen import keyed

LETTERS = string.ascii_uppercase
NOT_OFFERED = -1  # the answer of an item whose truth is no option, so that every model gets it wrong
_SPACE_OR_STOP = re.compile(r"[\s、。?!]|[,.](?!\d)")  # not all symbols: ○ and × are answers
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_ERROR = re.compile(r"#(REF!|N/A|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_NOT_A_LETTER = re.compile(r"[\W_]+")


class File(NamedTuple):
    name: str  # chooses the format, and is what messages call it
    content: bytes


@dataclass(frozen=True)
class Item:
    question: str
    options: tuple[str, ...]
    answer: int  # from 0
    context: str = ""
    document: str = ""  # the key of a text that several items were made from
    references: tuple[str, ...] = ()  # the right answers of a free item; it has none if the documents do not say

    @property
    def is_free(self) -> bool:
        """Whether it has no choices, and is answered in the model's own words."""
        return not self.options

    @cached_property
    def key(self) -> str:
        return keyed.digest(self.document, self.question, self.context, *self.options, *self.references)

    @cached_property
    def group(self) -> str:
        """Items of one group give each other away, so they count as one in an interval and are never parted."""
        if self.document:
            return self.document
        said = "\x00".join([self.question, self.context, *([] if self.is_free else [self.options[self.answer]])])
        return keyed.digest(_SPACE_OR_STOP.sub("", unicodedata.normalize("NFKC", said)))


class Flaw(NamedTuple):
    """A row that cannot be scored."""

    reason: str
    place: str


class Unread(NamedTuple):
    """Rows that are full enough to be questions, but stand under no header."""

    place: str


def checked(place: str, question: object, options: list[object], answer: object, context: object = "") -> Item | Flaw:
    if not isinstance(question, str) or not question.strip():
        return Flaw("empty_question", place)
    if len(options) < 2 or not all(isinstance(each, str) and each.strip() for each in options):
        return Flaw("missing_choice", place)
    if len(options) > len(LETTERS):
        return Flaw("too_many_choices", place)
    if any(_is_broken(str(each)) for each in (question, context, *options)):
        return Flaw("broken_text", place)
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if isinstance(answer, list) and answer:
        return Flaw("several_answers", place)
    if type(answer) is not int or not 0 <= answer < len(options):
        return Flaw("answer_out_of_range", place)
    return Item(question, tuple(map(str, options)), answer, str(context or ""))


def checked_free(place: str, question: str, references: list[str], context: str) -> Item | Flaw:
    if not question:
        return Flaw("empty_question", place)
    if not all(references):
        return Flaw("empty_answer", place)
    if any(map(_is_broken, (question, *references))):
        return Flaw("broken_text", place)
    return Item(question, (), NOT_OFFERED, context, references=tuple(dict.fromkeys(references)))


def _is_broken(text: str) -> bool:
    return bool(_HALF_A_CHARACTER.search(text) or _SPREADSHEET_ERROR.fullmatch(text))


def letters_only(text: str) -> str:
    """What is left of a text when width, case, spacing and punctuation are ignored."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())
