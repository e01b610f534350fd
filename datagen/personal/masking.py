"""Records, ids and files' names with placeholders in the stead of personal data."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from datagen import keyed
from datagen.corpus.cleaning import clean
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import Record
from datagen.corpus.layout import blocks_of_text
from datagen.corpus.residue import without_word_spacing
from datagen.personal.finding import find
from datagen.personal.foreign_names import is_romanised_surname
from datagen.personal.known import NOBODY, Known
from datagen.personal.own import NO_LIST, OwnList
from datagen.personal.placeholders import PLACEHOLDERS, Found
from datagen.personal.sure import full_names_in, may_be_personal
from datagen.personal.tags import may_be
from datagen.personal.view import View
from datagen.personal.words import Words

_STRETCH = re.compile(r"(?s).{1,50000}(?:。\n|\Z)|.{1,50000}[。\n]|.{1,50000}")  # bounds the memory of a search
_SHORTEST_ID = 6  # that is sought in its record's text; a shorter one may be any number
_IN_A_FILES_NAME = re.compile(r"[A-Za-z]{2,}(?:[-_ .][A-Za-z]{2,})*|\d{5,}|[一-鿿々]+|[ァ-ヺー]+")
_BETWEEN_WORDS = re.compile("[-_ .]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_A_DAY = re.compile(r"20\d\d[01]\d([0-3]\d)?")


@dataclass(frozen=True, eq=False)
class Masker:
    own: OwnList = NO_LIST
    known: Known = NOBODY
    wide: bool = True  # else only what is sure is masked
    has_personal_ids: bool = False  # by the name of their field
    config: PassageConfig = field(default_factory=PassageConfig)

    def text(self, text: str) -> str:
        return _replaced(text, list(self._found(text))) if self._may_change(text) else text

    def record(self, record: Record, counts: Counter[str]) -> Record:
        """Its lines are joined and cleaned first, since that can make a name whole. `counts` are by kind."""
        if sheet := record.place.removeprefix("sheet="):
            record = record._replace(place=f"sheet={self.path(sheet)}")
        id = record.id or ""
        hides_id = bool(id) and (self.wide or self.has_personal_ids or self.text(id) != id)
        if not hides_id and not self._may_change("\n".join([each.text for each in record.blocks]) or record.text):
            return record
        blocks = record.blocks or blocks_of_text(record.text, self.config.keep_fragments)
        texts = [without_word_spacing(clean(block.text)) for block in blocks]
        sought = [Known(Words.of([id]))] if hides_id and len(id) >= _SHORTEST_ID else []
        found = list(self._found("\n".join(texts), *sought))[::-1]
        if not found and not hides_id and not self.wide:
            return record
        masked, starts = [], itertools.accumulate((len(text) + 1 for text in texts), initial=0)
        for block, text, first in zip(blocks, texts, starts, strict=False):
            own = []
            while found and found[-1].start < first + len(text):
                own.append(found[-1]._replace(start=found[-1].start - first, end=found[-1].end - first))
                if found[-1].end > first + len(text):  # it runs on into the next block
                    break
                found.pop()
            counts.update(each.kind for each in own if each.start >= 0 and block.kind != "above")
            masked.append(block._replace(text=_replaced(text, own)))
        made = Record.of(masked)
        return record._replace(text=made.text, blocks=made.blocks, id=self._id(id, made) if hides_id else record.id)

    def path(self, path: str) -> str:
        """A file's name has no sentence around it, so the wide net takes any surname or serial number."""
        return "/".join(_masked_name(self, each) for each in path.split("/"))

    def message(self, message: str, paths: Iterable[str] = ()) -> str:
        """Its English and its line numbers stay."""
        text = self.text(self.with_paths_masked(message, paths))
        return re.sub("[^ -~]+", lambda each: _masked_name(self, each[0]), text)

    def with_paths_masked(self, message: str, paths: Iterable[str]) -> str:
        for path in sorted(paths, key=len, reverse=True):
            message = message.replace(path, self.path(path))
        return message

    def _may_change(self, text: str) -> bool:
        has_a_list = self.known or self.own.masked.spellings or self.own.patterns
        return bool(self.wide or has_a_list or may_be_personal(text))

    def _id(self, id: str, masked: Record) -> str:
        """Of a record's id, only its side of the split is kept.

        A digest of a customer's number could be undone by trying all numbers, and a key for it would have to be stored
        or else change with the corpus. So this is the first digest of the masked text that falls on the same side.
        """
        share = self.config.validation_share
        is_held_out = keyed.uniform("split", id) < share
        digests = (keyed.digest(masked.text, attempt) for attempt in itertools.count())
        return next(each for each in digests if (keyed.uniform("split", each) < share) == is_held_out)

    def _found(self, text: str, *sought: Known) -> Iterator[Found]:
        for stretch in _STRETCH.finditer(text):
            for start, end, kind in find(stretch[0], self.own, (self.known, *sought), wide=self.wide):
                yield Found(start + stretch.start(), end + stretch.start(), kind)


@functools.lru_cache(1 << 12)
def _masked_name(masker: Masker, name: str) -> str:
    view = View.of(name := masker.text(name))
    spared = {at for span in masker.own.kept.find(view.text) for at in range(*span)}
    if not masker.wide:
        full = sorted({each for each in full_names_in(view.text) if each.start not in spared})
        return _replaced(name, [Found(*view.original(start, end), kind) for start, end, kind in full])
    found = [
        Found(*view.original(*each.span()), "other_number" if each[0].isdecimal() else "name")
        for each in _IN_A_FILES_NAME.finditer(view.text)
        if each.start() not in spared and _may_identify(each[0])
    ]
    return _replaced(name, found)


def _may_identify(word: str) -> bool:
    if word.isdecimal():
        return not _A_DAY.fullmatch(word)
    if word.isascii():
        return any(map(is_romanised_surname, _BETWEEN_WORDS.split(word)))
    heads = {word[:size] for size in (2, 3, len(word)) if word[0] >= "一" or size == len(word)}
    return any(may_be(each, "S") and (each == word or not may_be(each, "n")) for each in heads)


def _replaced(text: str, found: list[Found]) -> str:
    """What began before this text has its placeholder there."""
    pieces, at = list[str](), 0
    for start, end, kind in found:
        pieces += (text[at:start], PLACEHOLDERS[kind]) if start >= 0 else ()
        at = end
    return "".join(pieces) + text[at:]
