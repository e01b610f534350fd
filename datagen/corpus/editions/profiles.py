"""A small summary of a file, to compare it with others. Words are kept as digests, since a name may be personal."""

import hashlib
import itertools
import posixpath
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from datagen import keyed
from datagen.corpus.editions import marks
from datagen.corpus.editions.marks import Marks
from datagen.numerals import NUMBER

_HEAD_CHARS, _TAIL_CHARS = 50_000, 5000  # 附則 and its dates stand at the end
_SHINGLE_CHARS, _SKETCH = 4, 96
_FRONT_LINES, _LONGEST_TITLE = 4, 60
_SUFFIXES = re.compile(r"(?:\.[a-z]{1,8})?\.(?:gz|zstd?)$|\.\w+$", re.IGNORECASE)
_NUMBER = re.compile(NUMBER)
_DIGITS = re.compile(r"(\d[\d,.]*)")
_NO_WORD = re.compile(r"[\W_]+")
_PAST = re.compile("た。|[んい]だ。")
_SERIAL = re.compile(r"\d[号回]|(?<![a-z])no\d")
_STAMP = re.compile("社外秘|部外秘|社内限り?|取扱注意|confidential|目次")
# What a name or title ends in, if the document says what holds until it is revised.
_RULES = re.compile(
    "(?:規[程定則約]|細則|内規|要[領綱項]|約款|定款|マニュアル|手順書?|手引き?|ガイド(?:ライン|ブック)?|ハンドブック|基準|方針|指針|ルール"
    "|ポリシー|仕様書?|説明書|しおり|利用案内|faq|よくある質問|(?:手数料|料金|価格|金利|利率)(?:一覧)?表?"
    "|manual|rules?|policy|terms|guide|handbook|fees|prices|sop)$"
)
# What a name or title holds, if the document tells of one period, event or person. A later one does not replace it.
_RECORDS = re.compile(
    "議事|報告|[日週月年季]報|[日週月年]次|記録|日誌|履歴|実績|売上|決算|統計|患者数|集計|結果|調査|だより|便り|通信|ニュース|お知らせ"
    "|通達|通知|概況|状況|推移|献立|予定|当番|シフト|見積|明細|サマリ|要約|紹介状|診療録|症例|所見|レポート|月[分度号]|四半期|[上下]半?期"
    r"|\d[回期]|(?<![a-z])(?:minutes|report|log|news|case|patient|summary)"
)
# These do so unless the name has the mark of an edition, as 緊急連絡フロー_2026年改訂版 has.
_MOSTLY_RECORDS = re.compile("連絡(?![網先])|請求|カルテ|患者(?!向|用|さ|様)|問題")
_MEETING = re.compile("会議|委員会")  # whose folder also has the editions of its manuals
_FILING_NUMBER = re.compile(r"\d{1,3}")
# A site or a readership, which may have its own rules on a common template.
_WHOSE = re.compile(
    r".+(?:病棟|[支本分]院|店|支社|営業所|事業所|工場|[^教]科|校|館|向け|編|(?:[師員者生人児]|パート)用)"
)


class Profile(NamedTuple):
    source: str
    folder: str  # this and the next four are digests, of words without the marks of an edition
    name: str
    title: str  # empty if the text begins with a sentence
    front: str  # the title and the labels below it
    words: Sequence[str]  # of the folder and the name
    subjects: Sequence[str]  # those of the words that name a site or readership, or that its text has beyond the title
    named: Marks
    written: Marks
    folder_marks: Marks
    first_date: tuple[int, ...]
    kind: Literal["rules", "record", "other"]
    has_serial: bool
    digest: str  # of all its text
    characters: int
    wording: Sequence[int]  # this and the next are sketches
    amounts: Sequence[int]

    @classmethod
    def of(cls, saved: Sequence[Any]) -> "Profile":
        """From JSON, which has lists for tuples."""
        found = cls(*saved)
        named, written, folder_marks = (
            Marks(tuple(date), tuple(number), rank, *flags)
            for date, number, rank, *flags in (found.named, found.written, found.folder_marks)
        )
        return found._replace(
            named=named, written=written, folder_marks=folder_marks, first_date=tuple(found.first_date)
        )


class Profiler:
    """Takes a file's records one by one, and holds only the beginning and the end of their text."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._hash, self.characters = hashlib.blake2b(digest_size=12), 0

    def add(self, text: str) -> None:
        self._hash.update(text.encode(errors="replace"))
        self.characters += len(text)
        room = max(_HEAD_CHARS - len(self._head), 0)
        if room:
            self._head += text[:room] + "\n"
        if len(text) > room:
            self._tail = f"{self._tail}{text[room:]}\n"[-_TAIL_CHARS:]

    def profile(self, source: str, path: str) -> Profile:
        """`path` is the file's own, unmasked, below the folder that holds the whole corpus."""
        text = marks.plain(self._head + self._tail).encode(errors="replace").decode()
        folders, file = posixpath.split(path)
        name_words, named = marks.of_name(_SUFFIXES.sub("", file))
        folder_words, folder_marks = marks.of_name(folders.replace("/", "\n"))
        lines = itertools.takewhile(lambda line: len(line) <= _LONGEST_TITLE and "。" not in line, text.splitlines())
        labels = [
            marks.of_name(_STAMP.sub("", line)) for line in itertools.islice(filter(str.strip, lines), _FRONT_LINES)
        ]
        front = [joined for words, _ in labels if (joined := "".join(words))]
        name = "".join(name_words)
        # A firm's name or a document's number may stand above the title.
        title = max(front, key=lambda line: bool((name and name in line) or _RULES.search(line)), default="")
        written = marks.of_text(text)
        if labels:  # a title such as 手数料一覧（2026年4月） or 規程（旧）
            written = written._replace(date=written.date or labels[0][1].date, rank=labels[0][1].rank)
        bare = _NO_WORD.sub("", undated := marks.without_dates(text))
        words = [*folder_words, *itertools.dropwhile(_FILING_NUMBER.fullmatch, name_words)]
        subjects = (each for each in words if _WHOSE.fullmatch(each) or (len(each) > 1 and each in bare))
        return Profile(
            source,
            _digest("".join(folder_words)),
            _digest(name),
            _digest(title),
            _digest(" ".join(front)),
            [_digest(word) for word in words],
            [_digest(word) for word in subjects if word not in title],
            named,
            written,
            folder_marks,
            marks.first_date(text),
            _kind(name, title, "".join(folder_words), text, named.is_edition),
            bool(_SERIAL.search(name)),
            self._hash.hexdigest(),
            self.characters,
            _sketch(_shingles(_NUMBER.sub("0", bare))),
            _sketch(np.array([int(_digest(each), 16) for each in _numbers_after_words(undated)], np.uint64)),
        )


def similarity(one: Sequence[int], other: Sequence[int]) -> float:
    """An estimate of the Jaccard similarity of two sketched sets: the share of their union's lowest that both have."""
    lowest, both = sorted({*one, *other})[:_SKETCH], set(one).intersection(other)
    return sum(each in both for each in lowest) / len(lowest) if lowest else 1.0


def _kind(name: str, title: str, folder: str, text: str, is_edition: bool) -> Literal["rules", "record", "other"]:
    def names_a_record(label: str) -> bool:
        return bool(_RECORDS.search(label) or (not is_edition and _MOSTLY_RECORDS.search(label)))

    for label in (name, title):
        if _RULES.search(label):
            return "rules"
        if names_a_record(label) or _MEETING.search(label):
            return "record"
    is_in_the_past = 3 * len(_PAST.findall(text)) > text.count("。")
    is_among_records = names_a_record(folder) or (not is_edition and _MEETING.search(folder))
    return "record" if is_in_the_past or is_among_records else "other"


def _digest(word: str) -> str:
    return keyed.digest(word)[:12] if word else ""


def _numbers_after_words(text: str) -> set[str]:
    pieces = _DIGITS.split(text)
    return {words[-4:] + number for words, number in zip(pieces[::2], pieces[1::2], strict=False)}


def _shingles(text: str) -> np.ndarray:
    codes = np.frombuffer(text.ljust(_SHINGLE_CHARS).encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(codes) - _SHINGLE_CHARS + 1, np.uint64)
    for at in range(_SHINGLE_CHARS):
        hashes = (hashes + codes[at : at + len(hashes)]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _sketch(hashes: np.ndarray) -> list[int]:
    ordered = np.sort(hashes.astype(np.uint32))  # np.unique takes ten times as long
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])[:_SKETCH].tolist()
