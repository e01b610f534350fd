"""What speaks for and against a span as the answer to a question, as named numbers for `weights.toml` to weigh."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datagen.answering.question import UNITS, Question, kinds_named_by
from datagen.answering.retrieval import Retriever
from datagen.answering.spans import Reading, Sentence, Span
from datagen.answering.words import SYNONYM, Word, folded, likeness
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
_SHORT_KINDS = ("money", "time", "amount", "person", "place")
# The answer says these by its form, so a passage need not.
_IMPLIED = re.compile(
    "間隔|頻度|周期|金額|料金|値段|場所|期[間限]|時期|[上下]限|最[大長低高短]|部署|担当|書類|部屋|建物|方法|手続き?|対象|用途"
)
_NAMING = re.compile("」?と(?:いう|言う|呼|称|いい|いわ|言わ)")


class Asked(NamedTuple):
    """A question, with what each of its words counts for in one corpus."""

    question: Question
    weights: list[float]
    known: list[bool]  # whether any passage has the word

    @classmethod
    def of(cls, question: Question, retriever: Retriever) -> "Asked":
        stems = [each.text if _is_a_noun(each) else each.text[:-1] or each.text for each in question.words]
        weights = [
            (0.1 + retriever.rarity(stem))
            * (0.4 if _IMPLIED.fullmatch(stem) else 1 if _is_a_noun(word) and stem[1:] else 0.6)
            for word, stem in zip(question.words, stems, strict=True)
        ]
        return cls(question, weights, [retriever.having(each) > 0 for each in stems])

    def share(self, found: Sequence[float]) -> float:
        return sum(a * b for a, b in zip(self.weights, found, strict=True)) / (sum(self.weights) or 1)


class Match(NamedTuple):
    """Where a sentence has each word of the question."""

    sentence: Sentence
    places: list[list[tuple[float, Word]]]
    found: list[float]

    @classmethod
    def of(cls, question: Question, sentence: Sentence) -> "Match":
        places = [
            [(alike, said) for said in sentence.words if (alike := likeness(word, said))] for word in question.words
        ]
        return cls(sentence, places, [max((alike for alike, _ in each), default=0.0) for each in places])


class Evidence:
    """One passage, set against one question."""

    def __init__(self, asked: Asked, reading: Reading, text: str, closeness: float, lead: float) -> None:
        """`closeness` is its score in retrieval as a share of the best, and `lead` what it has over the next."""
        self.asked, self.reading, question = asked, reading, asked.question
        self.headings = [Match.of(question, each) for each in reading.headings]
        self.sentences = [Match.of(question, each) for each in reading.sentences]
        self._above = _best_of([[0.0] * len(question.words), *(each.found for each in self.headings)])
        self.found = _best_of([self._above, *(each.found for each in self.sentences)])
        self._text = folded(text)
        self._own = {"retrieval": closeness, "lead in retrieval": lead, "passage has": asked.share(self.found)}
        self._own["passage has pairs"] = _pairs_in(question, self._text)
        self._reply = {"reply's question has": asked.share(self._above)} if reading.reply else {}

    def in_view(self, match: Match) -> list[float]:
        """A sentence is read under its headings."""
        return _best_of([self._above, match.found])

    def promise(self, match: Match) -> float:
        return self.asked.share(self.in_view(match)) + self._own["passage has"] + self._own["retrieval"] / 2

    def of_spans(self, match: Match) -> Iterator[tuple[str, Features]]:
        common = self._of_sentence(match)
        if self.reading.reply and self.asked.question.kind not in _SHORT_KINDS and self._is_asked_again(match):
            return
        shapes = _CLAUSES.get(self.asked.question.kind)
        for span in (each for each in match.sentence.spans if not shapes or each.shape in shapes):
            yield match.sentence.text[span.start : span.end], common | _of_span(self.asked, match, span)

    def of_whole(self, best: Match) -> Iterator[tuple[str, Features]]:
        """The answers that a passage has beside its sentences' spans: a FAQ's reply, or else a heading's nouns."""
        common, question = self._of_sentence(best), self.asked.question
        if self.reading.reply:
            yield self.reading.reply, common | {"reply" if question.kind in _SHORT_KINDS else "reply, as asked": 1}
            return
        # Only the nearest heading names what the passage is about. Those above it name a chapter or the document.
        for heading in self.headings[-1:] if question.kind in ("thing", "person", "place") else ():
            for span in heading.sentence.spans:
                if span.shape in ("noun", "modified", "quoted") and span.type not in _FITTING["amount"]:
                    text = heading.sentence.text[span.start : span.end]
                    yield text, common | _of_text(question, heading, span) | {"heading": 1}

    def doubts(self, match: Match) -> Features:
        """What tells whether the passage answers the question at all."""
        asked, question = self.asked, self.asked.question
        missing = [
            (word, weight * (1 - found), known)
            for word, weight, known, found in zip(question.words, asked.weights, asked.known, self.found, strict=True)
            if found < SYNONYM
        ]
        nouns = [(word, weight, known) for word, weight, known in missing if _is_a_noun(word)]
        matched = sum(weight * found**2 for weight, found in zip(asked.weights, self.found, strict=True))
        beyond = [
            (weight * (1 - above), found)
            for weight, above, found in zip(asked.weights, self._above, self.found, strict=True)
        ]
        subject = next((each for each in question.words if _is_a_noun(each)), None)
        return {name: value for name, value in self._of_sentence(match).items() if name != "retrieval"} | {
            "body has the rest": (0.3 + sum(weight * found**2 for weight, found in beyond))
            / (0.3 + sum(weight for weight, _ in beyond)),
            "missing unknown nouns": math.log1p(sum(weight for _, weight, known in nouns if not known)),
            "passage has compounds": _compounds_in(question, self._text),
            "longest text in common": math.log1p(
                max(_found(question.text[at:], self._text) for at in range(len(question.text)))
            ),
            "words": math.log1p(sum(asked.weights)),
            "matched": math.log1p(matched),
            "missing nouns": math.log1p(sum(weight for _, weight, _ in nouns)),
            "missing nouns of other passages": math.log1p(sum(weight for _, weight, known in nouns if known)),
            "missing verbs": math.log1p(sum(weight for word, weight, _ in missing if not _is_a_noun(word))),
            "missing name": any(word.token.is_a("名詞,固有名詞", AMOUNT) for word, _, _ in nouns),
            "missing subject": sum(weight for word, weight, _ in nouns if word == subject),
            "missing focus": sum(weight for word, weight, _ in missing if word == question.focus),
            "missing predicate": sum(weight for word, weight, _ in missing if word == question.predicate),
            "missing part of a compound": sum(weight for word, weight, _ in nouns if self._is_half_found(word)),
        }

    def _is_asked_again(self, match: Match) -> bool:
        """Whether the question is a FAQ's own, rather than one about a part of its reply."""
        return self.asked.share(self._above) >= self.asked.share(match.found)

    def _is_half_found(self, word: Word) -> bool:
        """Such as 結婚 in 結婚休暇, where the passage is about another 休暇."""
        pairs = zip(self.asked.question.words, self.found, strict=True)
        return any(found == 1 and each.token.start == word.token.end for each, found in pairs)

    def _of_sentence(self, match: Match) -> Features:
        return (
            self._own
            | self._reply
            | {
                "sentence has": self.asked.share(self.in_view(match)),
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
        "adds nothing": min(echoed) ** 2,
        "names an attribute": bool(_IMPLIED.fullmatch(text) or LIGHT_NOUN.fullmatch(text)),
        "repeats a word": max(repeated) >= SYNONYM,
        "is in the question": text in question.text,
        "one character": len(text) == 1,
        "length": math.log(min(len(text), 12)),
    }
    if kind in _FITTING:
        features["type fits" if span.type in _FITTING[kind] else "type does not fit"] = 1
    if question.unit:
        features["unit fits" if _has_unit(text, question.unit) else "unit does not fit"] = 1
    if question.focus and own and text not in question.text:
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
            "column is the focus": _alike(question.focus, span.column),
        }
    return features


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


def _compounds_in(question: Question, text: str) -> float:
    """The share of its runs of kanji, katakana or digits that a text has whole, by their length."""
    runs = re.findall(r"[^\Wぁ-ん何]{3,}", question.text)
    return (1 + sum(len(each) for each in runs if each in text)) / (2 + sum(map(len, runs)))


def _alike(word: Word | None, others: Sequence[Word]) -> float:
    return max((likeness(word, each) for each in others), default=0.0) if word else 0.0


def _best_of(rows: Sequence[Sequence[float]]) -> list[float]:
    return [max(column) for column in zip(*rows, strict=True)]


def _is_a_noun(word: Word) -> bool:
    return word.token.is_a("名詞", "接尾辞")
