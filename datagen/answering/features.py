"""What speaks for and against a span as the answer to a question, as named numbers for `weights.toml` to weigh."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datagen.answering.question import UNITS, Question, kinds_named_by
from datagen.answering.ranges import Range, agreement, ranges_in
from datagen.answering.retrieval import Retriever
from datagen.answering.spans import Reading, Sentence, Span, type_of
from datagen.answering.words import SYNONYM, Word, folded, is_a_noun, likeness, synonyms
from datagen.answers import normalized
from datagen.questions.lexicon import LIGHT_NOUN
from datagen.questions.tokens import AMOUNT

Features = dict[str, float]
_FITTING = {
    "money": ("money",),
    "time": ("date", "duration", "time", "adverb"),
    "amount": ("count", "duration", "money", "date"),
    "person": ("person", "group"),
    "place": ("place", "group", "name", "document"),
}
_SAME_CASE = {"へ": "に", "は": "が", "も": "が", "(": "（", "です": "であ", "。": "であ"}
_SAME_UNIT = {"名": "人", "才": "歳", "度": "回", "週間": "週", "営業日": "日", "割": "%", "キロ": "k"}
_CLAUSES = {"whether": ("sentence",), "manner": ("sentence",), "reason": ("sentence", "cause")}  # that answer these
VALUES = ("money", "time", "amount")
_SHORT_KINDS = (*VALUES, "person", "place")
# The answer says these by its form, so a passage need not.
_IMPLIED = re.compile(
    "間隔|頻度|周期|金額|料金|値段|場所|期[間限]|時期|[上下]限|最[大長低高短]|部署|担当|書類|部屋|建物|方法|手続き?|対象|用途"
    "|タイミング|制限|手段|内容|種類|目的|役[目割]|仕事|部門|先|人|名|額|数|お?金"
)
# People say these of themselves and their situation, whatever they ask about.
_CHATTY = re.compile(
    "今[日度月週年回]?|[明昨]日|[来先][週月年]|最近|自分|私|さん|様|客|会社|社内|職場|全部|合計|最[初後]|一[緒度回応]|大丈夫|だめ|予定|みんな"
    "|もら[うえ]る?|かかる|行く|出る|出す|持つ|取る|とる|見る|受ける|使[うえ]る?|教える|知る|聞く|困る|入る|つける|くれる|あげる"
)
_DOES = re.compile("する|し[てた、なま]|され|でき")
_BY_MEANS = re.compile("何を(?:使|見)|手段|方法")
_ASKS_A_NAME = re.compile("名[前称]|[何んに][とて](?:い[ういっ]|言|呼)")
_NAMING = re.compile("」?と(?:いう|言う|呼|称|いい|いわ|言わ)")


class Asked(NamedTuple):
    """A question, with what each of its words counts for in one corpus."""

    question: Question
    weights: list[float]
    known: list[bool]  # whether any passage has the word
    telling: list[float]  # the weights, with little left of those that no passage has, since they tell none apart
    amounts: list[Range]

    @classmethod
    def of(cls, question: Question, retriever: Retriever) -> "Asked":
        stems = [each.text if is_a_noun(each) else each.text[:-1] or each.text for each in question.words]
        weights = [
            (0.1 + retriever.rarity(stem)) * _importance(word) for word, stem in zip(question.words, stems, strict=True)
        ]
        known = [retriever.having(each) > 0 for each in stems]
        telling = [weight * (1 if is_known else 0.4) for weight, is_known in zip(weights, known, strict=True)]
        return cls(question, weights, known, telling, ranges_in(question.text))

    def share(self, found: Sequence[float]) -> float:
        return sum(a * b for a, b in zip(self.telling, found, strict=True)) / (sum(self.telling) or 1)


class Match(NamedTuple):
    """Where a sentence has each word of the question."""

    sentence: Sentence
    places: list[list[tuple[float, Word]]]
    found: list[float]
    holds: int  # 1 for a row that is for the amount asked about, and -1 for one that is for other amounts

    @classmethod
    def of(cls, question: Question, sentence: Sentence, amounts: Sequence[Range] = ()) -> "Match":
        places = [
            [(alike, said) for said in sentence.words if (alike := likeness(word, said))] for word in question.words
        ]
        found = [max((alike for alike, _ in each), default=0.0) for each in places]
        holds = agreement(amounts, sentence.ranges)
        for at, word in enumerate(question.words if holds > 0 else ()):
            if word.token.tag == AMOUNT and agreement(ranges_in(word.token.text), sentence.ranges):
                found[at] = 1.0
        return cls(sentence, places, found, holds)


class Evidence:
    """One passage, set against one question."""

    def __init__(self, asked: Asked, reading: Reading, text: str, closeness: float, lead: float) -> None:
        """`closeness` is its score in retrieval as a share of the best, and `lead` what it has over the next."""
        self.asked, self.reading, question = asked, reading, asked.question
        self.headings = [Match.of(question, each) for each in reading.headings]
        self.sentences = [Match.of(question, each, asked.amounts) for each in reading.sentences]
        self.above = _best_of([[0.0] * len(question.words), *(each.found for each in self.headings)])
        self.found = _best_of([self.above, *(each.found for each in self.sentences)])
        self.text = folded(text)
        self.rival = 0.0  # the most that another passage has of the question
        self._own = {"retrieval": closeness, "lead in retrieval": lead, "passage has": asked.share(self.found)}
        self._own["passage has pairs"] = _pairs_in(question, self.text)
        self._reply = {"reply's question has": asked.share(self.above)} if reading.reply else {}

    @functools.cached_property
    def _has_a_fit(self) -> bool:
        question = self.asked.question
        return any(_fits(question, each.sentence, span) for each in self.sentences for span in each.sentence.spans)

    def in_view(self, match: Match) -> list[float]:
        """A sentence is read under its headings."""
        return _best_of([self.above, match.found])

    def promise(self, match: Match) -> float:
        return self.asked.share(self.in_view(match)) + self._own["passage has"] + self._own["retrieval"] / 2

    def of_spans(self, match: Match) -> Iterator[tuple[str, Features]]:
        common = self.of_sentence(match)
        if self.reading.reply and self.asked.question.kind not in _SHORT_KINDS and self._is_asked_again(match):
            return
        shapes = _CLAUSES.get(self.asked.question.kind)
        for span in (each for each in match.sentence.spans if not shapes or each.shape in shapes):
            if match.holds > 0 and self._is_ruled_out(match.sentence, span):
                continue
            own = _of_span(self.asked, match, span)
            if self._has_a_fit and not _fits(self.asked.question, match.sentence, span):
                own |= {"passage has a fitter span": 1, f"{self.asked.question.kind}? passage has a fitter span": 1}
                own["passage has a fitter value"] = self.asked.question.kind in VALUES
            if match is self.sentences[0] and self.asked.question.kind == "thing":  # which says what it is about
                own["names the subject"] = own.get("is a kind of the focus", 0) or span.type == "name"
                own["first sentence"] = 1
            yield match.sentence.text[span.start : span.end], common | own

    def of_whole(self, best: Match) -> Iterator[tuple[str, Features]]:
        """The answers that a passage has beside its sentences' spans: a FAQ's reply, or else a heading's nouns."""
        common, question = self.of_sentence(best), self.asked.question
        if self.reading.reply:
            yield self.reading.reply, common | {"reply" if question.kind in _SHORT_KINDS else "reply, as asked": 1}
            return
        # Only the nearest heading names what the passage is about. Those above it name a chapter or the document.
        for heading in self.headings[-1:] if question.kind in ("thing", "person", "place") else ():
            for span in heading.sentence.spans:
                if span.shape in ("noun", "modified", "quoted") and span.type not in _FITTING["amount"]:
                    text = heading.sentence.text[span.start : span.end]
                    yield text, common | _of_text(question, heading, span) | {"heading": 1}

    def _is_ruled_out(self, row: Sentence, span: Span) -> bool:
        """A cell below another range is no answer, and the range that chose the row is not the value asked for."""
        amounts, column = self.asked.amounts, "".join(each.token.text for each in span.column)
        is_the_range = any(
            each.start <= span.start < each.end and agreement(amounts, ranges_in(row.text[each.start : each.end])) > 0
            for each in row.spans
            if each.shape == "cell"
        )
        return agreement(amounts, ranges_in(column)) < 0 or (is_the_range and self.asked.question.kind in VALUES)

    def _is_asked_again(self, match: Match) -> bool:
        """Whether the question is a FAQ's own, rather than one about a part of its reply."""
        return self.asked.share(self.above) >= self.asked.share(match.found)

    def of_sentence(self, match: Match) -> Features:
        return (
            self._own
            | self._reply
            | {
                "sentence has": self.asked.share(self.in_view(match)),
                "sentence has, with the first": self.asked.share(
                    _best_of([self.in_view(match), self.sentences[0].found])
                ),
                "sentence alone has": self.asked.share(match.found),
                "sentence has pairs": _pairs_in(self.asked.question, folded(match.sentence.text)),
            }
        )


def _of_text(question: Question, match: Match, span: Span) -> Features:
    """What a span is, wherever it stands."""
    text, kind = folded(match.sentence.text[span.start : span.end]), question.kind
    features: Features = {f"{kind}? {span.type}": 1, f"shape {span.shape}": 1}
    if span.shape in ("sentence", "predicate", "cause"):
        return features | {"clause, as asked" if span.shape == _CLAUSES.get(kind, ("",))[-1] else "clause": 1}
    own = [each for each in match.sentence.words if span.start <= each.token.start < span.end]
    asked = [each for each in question.words if each != question.focus]
    echoed = [max((likeness(word, each) for word in question.words), default=0) for each in own] or [0]
    repeated = [max((likeness(word, each) for word in asked), default=0) for each in own] or [0]
    features |= {
        "repeats the question": sum(repeated) / len(repeated),
        "adds nothing": min(echoed) >= SYNONYM or min(echoed) ** 2,
        "begins by repeating": span.shape == "modified" and echoed[0] >= SYNONYM,
        "ends by repeating": span.shape == "modified" and echoed[-1] >= SYNONYM,
        "names an attribute": bool(_IMPLIED.fullmatch(text) or LIGHT_NOUN.fullmatch(text)),
        "repeats a word": max(repeated) >= SYNONYM,
        "is in the question": text in question.text,
        "is a kind of the focus": bool(question.focus) and _is_a_kind_of(text, question),
        "one character": len(text) == 1,
        "length": math.log(min(len(text), 12)),
    }
    if kind in _FITTING:
        features["type fits" if _has_type(span, kind) else "type does not fit"] = 1
    if kind == "thing":
        features["an amount for a thing"] = span.type in _FITTING["amount"]
    if kind == "time" and "いつ" in question.text:
        features[f"when? {span.type}"] = 1
    if _ASKS_A_NAME.search(question.text):
        features["a name, as asked"] = span.type == "name" or span.shape == "quoted"
    if kind == "thing" and question.focus:
        wanted = type_of(question.focus.text, question.focus.token)
        features["type of the focus"] = wanted == span.type != "noun"
        features[f"which? {span.type}" if question.is_which else f"what is? {span.type}"] = 1
    elif kind == "thing":
        features[f"what {question.particle}? {span.type}"] = 1
    if question.unit:
        features["unit fits" if _has_unit(text, question.unit) else "unit does not fit"] = 1
    if question.focus and own and text not in question.text and (own[1:] or min(echoed) < SYNONYM or text[2:]):
        features["ends as the focus"] = max(likeness(question.focus, own[-1]), text[-1] == question.focus.text[-1])
    return features


def _of_span(asked: Asked, match: Match, span: Span) -> Features:
    question, sentence = asked.question, match.sentence
    features = _of_text(question, match, span)
    if span.shape in ("sentence", "predicate", "cause"):
        return features
    left = [each for each in sentence.words if each.token.end <= span.start][::-1]
    right = [each for each in sentence.words if each.token.start >= span.end]
    gaps = [[(alike, _gap(sentence.text, span, word)) for alike, word in each] for each in match.places]
    for name, reach in (("near", 6), ("around", 25)):
        nearness = [max((alike * math.exp(-gap / reach) for alike, gap in each), default=0) for each in gaps]
        features[name] = asked.share(nearness)
    features["around, in the question proper"] = asked.share(
        [near * (word.token.start >= question.lead_in) for near, word in zip(nearness, question.words, strict=True)]
    )
    before, after = folded(sentence.text[: span.start]).rstrip("「『"), folded(sentence.text[span.end :]).lstrip("」』")
    particle = _SAME_CASE.get(span.particle, span.particle)
    wanted = _SAME_CASE.get(question.particle, question.particle)
    verbs = [
        each for each in right if each.token.is_a("動詞") or sentence.text.startswith(tuple("しすさ"), each.token.end)
    ]
    features |= {
        f"before {particle or 'another word'}": 1,
        f"{question.kind}? before {particle or 'another word'}": 1,
        "same particle": bool(wanted) and particle == wanted,
        "topic, and asked last": not wanted and span.particle == "は",
        "complement, and asked last": not wanted and particle in ("であ", "と"),
        "same text before": math.log1p(_shared(question.left[::-1], before[::-1])),
        "same text after": math.log1p(_shared(question.right, after)),
        "text before is asked": math.log1p(_found(before[::-1], question.text[::-1])),
        "text after is asked": math.log1p(_found(after, question.text)),
        "is a verb": bool(_DOES.match(after)),
        "labels a value": span.particle == "は"
        and span.type != "person"
        and bool(kinds_named_by(sentence.text[span.start : span.end])),
        "is a means": particle in ("で", "に", "から")
        and (wanted in ("で", "から") or bool(_BY_MEANS.search(question.text))),
        "in brackets": before.count("(") > before.count(")"),
        "value of such an attribute": before.endswith(("は", "は、", ":"))
        and question.kind in kinds_named_by(before.rstrip("は、:")),
        "value of the focus": before.endswith(("は", "は、", ":", "を")) * _alike(question.focus, left[:1]),
        "after の": sentence.text[span.start - 1 : span.start] == "の",
        "is named": bool(_NAMING.match(sentence.text, span.end)),
        "opens the sentence": span.start == 0,
        "same word before": _alike(question.before, left[:1]),
        "same word after": _alike(question.after, right[:1]),
        "same predicate": _alike(question.predicate, verbs[:1]),
        "same predicate and particle": _alike(question.predicate, verbs[:1]) * (particle == wanted),
        "predicate before": _alike(question.predicate, left[:2]),
        "focus before": _alike(question.focus, left[:2]),
        "focus after": _alike(question.focus, right[:2]),
        "next to a match": max((_alike(each, left[:1]) for each in question.words), default=0),
        "followed by a match": max((_alike(each, right[:1]) for each in question.words), default=0),
    }
    if span.column:
        named = (
            [max(likeness(each, word) for each in question.words) for word in span.column] if question.words else [0]
        )
        features |= {
            "column asked": sum(named) / len(named),
            "column asked whole": min(named),
            "column's first word asked": named[0],
            "column is the focus": _alike(question.focus, span.column),
        }
    return features


def _fits(question: Question, sentence: Sentence, span: Span) -> bool:
    """Whether it is of the very kind that is asked for."""
    text = folded(sentence.text[span.start : span.end])
    if span.shape in ("sentence", "predicate", "cause", "front", "back") or text in question.text:
        return False
    if question.unit:
        return _has_unit(text, question.unit)
    return _has_type(span, question.kind) if question.kind in _FITTING else _is_a_kind_of(text, question)


def _has_type(span: Span, kind: str) -> bool:
    """Whatever stands in a column 保管場所 is a place."""
    column = "".join(each.text for each in span.column) if span.shape == "cell" else ""
    return span.type in _FITTING[kind] or kind in kinds_named_by(column)


def _importance(word: Word) -> float:
    if _CHATTY.fullmatch(word.text) or word.token.is_a("副詞"):
        return 0.25
    return 0.4 if _IMPLIED.fullmatch(word.text) else 1 if is_a_noun(word) and word.text[1:] else 0.6


def _is_a_kind_of(text: str, question: Question) -> bool:
    """As 会議室 is of 部屋."""
    names = (question.focus.text, *synonyms(question.focus)) if question.focus else ()
    return text not in question.text and text not in names and text.endswith(names)


def _gap(text: str, span: Span, word: Word) -> float:
    """In characters. A comma parts more than a character does."""
    if span.start <= word.token.start < span.end:
        return math.inf
    start, end = (word.token.end, span.start) if word.token.start < span.start else (span.end, word.token.start)
    return end - start + 4 * text.count("、", start, end)


def _shared(one: str, other: str) -> int:
    return next((size for size in range(min(len(one), 12), 0, -1) if other.startswith(one[:size])), 0)


def _found(text: str, within: str) -> int:
    """How much of the beginning of a text stands in the other, beyond a particle."""
    return next((size - 1 for size in range(min(len(text), 12), 1, -1) if text[:size] in within), 0)


def _has_unit(text: str, unit: str) -> bool:
    if not re.fullmatch(UNITS, unit):  # 色 in 何色
        return unit in text[-2:]
    spellings = {unit, _SAME_UNIT.get(unit, unit), *(one for one, other in _SAME_UNIT.items() if other == unit)}
    return any(re.search(rf"\d{re.escape(normalized(f'1{each}')[1:])}(?!間)", normalized(text)) for each in spellings)


def _pairs_in(question: Question, text: str) -> float:
    """The share of the question's pairs of characters, other than of hiragana alone, that a text has."""
    pairs = re.findall(r"(?=([^\Wぁ-ん]\w|\w[^\Wぁ-ん]))", question.text)
    return sum(each in text for each in pairs) / (len(pairs) or 1)


def _alike(word: Word | None, others: Sequence[Word]) -> float:
    return max((likeness(word, each) for each in others), default=0.0) if word else 0.0


def _best_of(rows: Sequence[Sequence[float]]) -> list[float]:
    return [max(column) for column in zip(*rows, strict=True)]
