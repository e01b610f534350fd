"""A record's blocks become runs of whole sentences, each below the headings and lead-ins that it depends on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from datagen.corpus import filters
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import PARAGRAPH_LEVEL, Block, announces
from datagen.corpus.excerpts import excerpts
from datagen.corpus.sentences import begins_mid_sentence, has_stop, is_finished, split_line
from datagen.tally import Tally, size

_ROW = 1000  # the level of a table's row, which is below any item
_BETWEEN_CELLS = re.compile("(?<=、)(?=[^、：]{1,30}：)")
_CLAUSE = re.compile("(?<=[、，])")
_SHORTEST_LEAD = 10
_INDIVISIBLE = ("heading", "row", "question")  # the rest of one could mislead without its unreadable part


class Piece(NamedTuple):
    """A sentence, or an item without a stop."""

    text: str
    opens_line: bool
    leads: tuple["Piece", ...]  # what it is an item of, from the outside in
    place: str
    waits: bool  # for what follows, as a label does
    added: int = 0  # to an excerpt of a long sentence: characters that were not read, or not for the first time


class Run(NamedTuple):
    context: list[str]
    pieces: list[Piece]
    repeated: int  # characters of the context that an earlier run had


@dataclass
class _Heading:
    text: str
    level: int
    is_used: bool


@dataclass
class Packer:
    config: PassageConfig
    tally: Tally
    _headings: list[_Heading] = field(default_factory=list)
    _leads: list[tuple[int, Piece]] = field(default_factory=list)  # with their levels
    _pieces: list[Piece] = field(default_factory=list)
    _runs: list[Run] = field(default_factory=list)
    _first_used: list[_Heading] = field(default_factory=list)  # by the run that is being filled
    _room: int = 0
    _was_listed: bool = False

    def pack(self, blocks: Sequence[Block]) -> list[Run]:
        config = self.config
        is_question_lost = False
        for block in blocks:
            kind, text, level, _ = block
            if kind == "above":
                if not (
                    filters.reason_for_line(text, config) or filters.is_unreadable(text) or "heading" in config.keep
                ):
                    self._headings.append(_Heading(text, level, True))
            elif is_question_lost or (kind in _INDIVISIBLE and filters.is_unreadable(text)):
                self._drop("unreadable", text)
                is_question_lost = kind == "question"  # so its answer goes too
                if kind == "heading":
                    self._end_headings(level)
            elif kind == "furniture" and "boilerplate" not in config.keep:
                self.tally.drop("boilerplate", text)
            elif kind == "question" and "heading" not in config.keep and len(text) <= config.max_chars // 2:
                self._headings.append(_Heading(text.replace("\n", " "), _ROW, False))
            elif kind in ("question", "answer"):
                self._add_whole(block)
            elif kind != "row" and (reason := filters.reason_for_line(text, config, kind == "item")):
                self._drop(reason, text)
                if kind == "heading":
                    self._end_headings(level)
            elif kind == "heading" and "heading" not in config.keep and len(text) <= config.max_chars // 2:
                self._end_headings(level)
                self._headings.append(_Heading(text.replace("\n", " "), level, False))
            else:
                if kind == "heading" and "heading" not in config.keep:
                    self._end_headings(level)
                self._add(block)
        self._end_headings(None)
        return self._runs

    def _add(self, block: Block) -> None:
        kind, _, level, place = block
        config, is_listed = self.config, kind in ("item", "row")
        level = _ROW if kind == "row" else level if is_listed else PARAGRAPH_LEVEL
        if self._leads:
            self._leads = [each for each in self._leads if each[0] < level]
        leads = tuple([piece for _, piece in self._leads])
        was_listed, self._was_listed = self._was_listed, is_listed
        sentences = list(self._sentences(block))
        first = last = None
        for at, (sentence, opens_line) in enumerate(sentences):
            is_open = at == len(sentences) - 1 and not is_finished(sentence)
            if config.keep_fragments or is_listed:
                reason = filters.reason_for_sentence(sentence, config, not is_listed)
            elif (is_open and kind == "broken") or (not at and not self._pieces and begins_mid_sentence(sentence)):
                reason = "sentence_fragment"
            else:
                reason = filters.reason_for_sentence(sentence, config)
            own = (*leads, _key(first, kind)) if first and is_listed else leads
            if len(sentence) > config.max_chars and not filters.is_unreadable(sentence):
                last = Piece(sentence, True, own, place, False)
                if (found := self._excerpts(last)) and not reason:
                    self._add_apart(found)
                else:
                    self._drop(reason if found and reason else "sentence_too_long", sentence)
                first = first or (last if kind == "row" else None)
                continue
            if reason:
                self._drop(reason, sentence)
                last = None
                continue
            last = Piece(
                sentence,
                opens_line or (not at and (is_listed or is_open or was_listed)),
                own,
                place,
                is_open and not is_listed,
            )
            first = first or last
            # A row is parted only where no passage could hold it.
            is_kept_whole = kind == "row" and not at and len(block.text) < config.max_chars
            self._append(last, len(block.text) if is_kept_whole else len(sentence))
        if last and kind != "row" and (not is_finished(last.text) or announces(last.text) or _is_short_item(block)):
            self._leads.append((level, last))

    def _excerpts(self, whole: Piece) -> list[Piece]:
        """They leave room for their context if they can."""
        longest = self.config.max_chars
        headings = min(sum([len(each.text) + 1 for each in self._headings]), longest // 5)
        lead = min(sum([len(each.text) + 1 for each in whole.leads]), longest // 6)
        found = excerpts(whole.text, longest - headings - lead) or excerpts(whole.text, longest)
        return [whole._replace(text=text, added=added) for text, added in found]

    def _add_apart(self, pieces: list[Piece]) -> None:
        """Excerpts share no run with whole sentences."""
        self._pieces = []
        for piece in pieces:
            self._append(piece, len(piece.text))
        self._pieces = []

    def _add_whole(self, block: Block) -> None:
        """Add a FAQ's text, which may be a bare word or an address. Only what is unreadable is dropped."""
        longest = self.config.max_chars
        for at, (sentence, opens_line) in enumerate(self._sentences(block)):
            if reason := filters.reason_for_sentence(sentence, self.config, is_prose=False):
                self._drop(reason, sentence)
                continue
            if len(sentence) > longest and (found := self._excerpts(Piece(sentence, True, (), block.place, False))):
                self._add_apart(found)
                continue
            clauses = _CLAUSE.split(sentence) if len(sentence) > longest else [sentence]
            parts = [each[first : first + longest] for each in clauses for first in range(0, len(each), longest)]
            for number, part in enumerate(parts):
                self._append(Piece(part, (opens_line or not at) and not number, (), block.place, False), len(part))

    def _sentences(self, block: Block) -> Iterator[tuple[str, bool]]:
        for number, line in enumerate(block.text.split("\n")):
            sentences = split_line(line)
            if block.kind == "row" and len(line) > self.config.max_chars // 2:
                sentences = [cell for each in sentences for cell in _BETWEEN_CELLS.split(each)]
            for at, sentence in enumerate(sentences):
                yield sentence, bool(number and not at)

    def _append(self, piece: Piece, needs: int) -> None:
        pieces = self._pieces
        if pieces and (piece.place != pieces[0].place or needs + 1 > self._room + is_run_on(pieces[-1], piece)):
            moved: list[Piece] = []  # a lead-in goes with its first item
            length = len(piece.text)
            while pieces and (pieces[-1].waits or pieces[-1] in piece.leads) and pieces[-1].place == piece.place:
                if (length := length + len(pieces[-1].text) + 1) > self.config.max_chars:
                    break
                moved.insert(0, pieces.pop())
            if not pieces:
                self._unbegin()
            self._pieces = []
            self._begin([*moved, piece])
        elif pieces:
            self._room -= len(piece.text) + (not is_run_on(pieces[-1], piece))
            pieces.append(piece)
        else:
            self._begin([piece])

    def _begin(self, pieces: list[Piece]) -> None:
        """The nearest context has the first claim on the room that the sentences leave."""
        room = self.config.max_chars + 1 - sum([len(each.text) + 1 for each in pieces])
        share = min(room, self.config.max_chars * 2 // 3)
        context, repeated, left = [], 0, share
        spared = max(share - self.config.max_chars // 6, 0) if pieces[0].added else 0  # for the headings
        for lead in reversed(pieces[0].leads):
            if text := _shortened(lead.text, min(left - spared - 1, self.config.max_chars // 3)):
                context.append(text)
                repeated, left = repeated + size(text), left - len(text) - 1
        self._first_used = []
        for heading in self._nearest_headings(left):
            context.append(heading.text)
            left -= len(heading.text) + 1
            if heading.is_used:
                repeated += size(heading.text)
            else:
                heading.is_used = True
                self._first_used.append(heading)
        self._pieces, self._room = pieces, room - (share - left)
        self._runs.append(Run(context[::-1], pieces, repeated))

    def _nearest_headings(self, room: int) -> list[_Heading]:
        """From the inside out. The nearest two come first and then the title; the others only if they are short."""
        headings, chosen, used = self._headings, set(), 0
        if sum([len(each.text) + 1 for each in headings]) <= min(room, self.config.max_chars // 5):
            return headings[::-1]
        inward = range(len(headings) - 1, 0, -1)
        for rank, at in enumerate([*inward[:2], 0, *inward[2:]] if headings else []):
            length = used + len(headings[at].text) + 1
            if length <= room and (rank < 3 or not headings[at].is_used or length <= self.config.max_chars // 5):
                chosen.add(at)
                used = length
        return [headings[at] for at in sorted(chosen, reverse=True)]

    def _unbegin(self) -> None:
        self._runs.pop()
        for heading in self._first_used:
            heading.is_used = False

    def _drop(self, reason: str, text: str) -> None:
        """It ends the run, so that no passage hides a gap."""
        self.tally.drop(reason, text)
        self._pieces = []

    def _end_headings(self, level: int | None) -> None:
        self._pieces, self._leads = [], []
        while self._headings and (level is None or self._headings[-1].level >= level):
            heading = self._headings.pop()
            if heading.is_used:
                continue
            if self.config.keep_fragments or is_finished(heading.text):  # with nothing below it, it is the text
                self._begin([Piece(heading.text, True, (), "", False)])
                self._pieces = []
            else:
                self.tally.drop("heading", heading.text)


def is_run_on(previous: Piece, piece: Piece) -> bool:
    """An item has no stop to part it from what follows, so it keeps its line."""
    return (
        not piece.opens_line
        and (has_stop(previous.text) or previous.text[-1] == "、")
        and (len(previous.leads) <= len(piece.leads))
    )


def _is_short_item(block: Block) -> bool:
    return block.kind == "item" and len(block.text) <= 40


def _key(first: Piece, kind: str) -> Piece:
    """What says whose the later sentences of an item or a row are."""
    return first._replace(text=_BETWEEN_CELLS.split(first.text, 1)[0].rstrip("、")) if kind == "row" else first


def _shortened(lead: str, room: int) -> str:
    """Its last clauses, since Japanese ends a sentence with what it says of the list."""
    if len(lead) <= room:
        return lead
    if room < _SHORTEST_LEAD:
        return ""
    tail = lead[1 - room :]
    whole = _CLAUSE.split(tail, 1)[-1]
    return "…" + (whole if len(whole) >= _SHORTEST_LEAD else tail)
