"""What a passage is about, as its headings say, and what kind of text it is."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from datagen.corpus.document import file_of
from datagen.questions import case_reports
from datagen.questions.facts import Subject
from datagen.questions.lexicon import ASKS, PERSON, POINTER

_NUMERAL = "[0-9０-９一二三四五六七八九十百千]+"
_NUMBERING = re.compile(
    rf"^(?:第{_NUMERAL}[編章節款目条](?:の{_NUMERAL})*|[0-9０-９]+(?:[.．-][0-9０-９]+)*[.．)）\s]|[■□●○◆◇▼#・])\s*"
)
_ASIDE = re.compile("（[^（）]*）|\\([^()]*\\)|〈[^〈〉]*〉|\\[[^\\[\\]]*\\]|［[^［］]*］")
_SAYS_NOTHING = re.compile(
    "概要|はじめに|目的|総則|通則|雑則|その他|定義|まとめ|注意|備考|歴史|背景|趣旨|考察|結[果論語]|.*方法|根拠|事例.*|倫理的配慮|.*所見|経過|[既現][往病]歴|症例.?|Sheet.*|シート.*|FAQ|よくある.*"
)
_LAW = re.compile(".+(?:法|法律|施行令|施行規則|政令|省令|府令|条例)")
_ARTICLE = re.compile("^第[一二三四五六七八九十百千]+条", re.MULTILINE)
_SUPPLEMENT = re.compile(r"^附\s?則", re.MULTILINE)
_LEGAL_WORDING = re.compile("[前同][条項][のにを第]|第[一二三四五六七八九十百]+条第|[政府省]令で定める")
_CAPTION = re.compile("（(.{2,24}の([一-鿿]{2}))）")
_QUESTION_MARK = re.compile(r"^(?:[QＱ問][0-9０-９]*[.．:：\s]|質問[:：])\s*")
_OPENING = re.compile(
    "(?P<situation>[^、。何]{4,26}?(?:場合|とき|たら|[るうくすむ](?=には)))(?P<link>には)?"
    "|(?P<topic>(?:[一-鿿ァ-ヺーA-Za-zＡ-Ｚ0-9０-９]|の(?!は)){2,20})[はを]"
)
_LONGEST_HEADING, _FEWEST_CASES, _DEEPEST_ASIDE = 24, 5, 10


class Genre(Enum):
    PROSE = auto()
    STATUTE = auto()
    CASE_REPORT = auto()


class Setting(NamedTuple):
    genre: Genre
    subject: Subject | None = None  # the nearest heading that says something, the statute or the patient
    title: Subject | None = None  # the whole title, which tells two editions apart
    is_section: bool = False  # the subject is narrower than the document
    is_an_answer: bool = False  # to the question above it, without which most of it says little
    heading: str = ""  # where it is so short that the subject is the title


def settings_of(passages: Sequence[tuple[str, int, str]]) -> list[Setting]:
    """Each passage is its text, the start of its body and its source.

    A passage from the middle of a case report or a statute may have no sign of being one, so it goes with its file.
    """
    settings, files = [_setting(*each) for each in passages], [file_of(source) for *_, source in passages]
    every = Counter(files)
    cases = Counter(file for file, each in zip(files, settings, strict=True) if each.genre is Genre.CASE_REPORT)
    of_cases = {file for file, count in cases.items() if count >= _FEWEST_CASES and 2 * count > every[file]}
    of_laws = {
        file
        for file, each in zip(files, settings, strict=True)
        if each.genre is Genre.STATUTE and _LAW.fullmatch(_stem(file))
    }
    genres = dict.fromkeys(of_cases, Genre.CASE_REPORT) | dict.fromkeys(of_laws, Genre.STATUTE)
    return [
        Setting(genres[file]) if file in genres and each.genre is Genre.PROSE else each
        for file, each in zip(files, settings, strict=True)
    ]


def _stem(file: str) -> str:
    return posixpath.splitext(posixpath.basename(file))[0]


def _setting(text: str, body_start: int, source: str) -> Setting:
    context = text[:body_start]
    lines = context.splitlines()
    names = [name for line in lines if (name := _name(line))]
    title = _name(lines[0]) if lines and not _NUMBERING.match(lines[0]) and not lines[0].startswith(("（", "(")) else ""
    if _SUPPLEMENT.search(context):  # which belongs to an amending act, and does not name it
        return Setting(Genre.STATUTE)
    if _ARTICLE.search(context) or _LEGAL_WORDING.search(text):
        # A long passage has no room for its title.
        if law := next(filter(_LAW.fullmatch, (title, _stem(file_of(source)))), None):
            return Setting(Genre.STATUTE, Subject(law + _caption(lines, text[body_start:]), "で、", False))
        if not title:
            return Setting(Genre.STATUTE)
    if case_reports.is_one(text, bool(names)):
        return Setting(Genre.CASE_REPORT, case_reports.patient(text))
    if lines and ASKS.search(lines[-1]):
        return Setting(Genre.PROSE, _asked_about(lines[-1]), is_an_answer=True)
    if not names:
        return Setting(Genre.PROSE)
    subject = Subject(names[-1], can_own="の" not in names[-1])
    if len(names[-1]) <= 4 and len(names) == 2 and title and len(title) <= 6:  # 使用料 says little without 貸金庫規程
        return Setting(
            Genre.PROSE, Subject(title, "で、", False), Subject(lines[0], "で、", False), True, heading=names[-1]
        )
    if len(names) > 2 and PERSON.search(names[-1]) and not PERSON.search(names[-2]):  # 未成年者 names no procedure
        subject = Subject(f"{names[-1]}の{names[-2]}", can_own=False)
    return Setting(Genre.PROSE, subject, Subject(lines[0], "で、", False) if title else None, len(names) > 1)


def _caption(lines: list[str], body: str) -> str:
    """Where the article says only 認定を行う, and its caption says of what."""
    match = _CAPTION.fullmatch(next((each for each in reversed(lines) if each.startswith("（")), ""))
    is_bare = match and re.search(f"、{match[2]}を(?:行|し|受け)", body)
    return f"の「{match[1]}」" if match and is_bare else ""


def _asked_about(question: str) -> Subject | None:
    """The situation or the topic that a FAQ's question opens with."""
    match = _OPENING.match(_QUESTION_MARK.sub("", question))
    if not match or POINTER.search(match[0]):
        return None
    if match["situation"]:
        return Subject(match["situation"], "場合、" if match["link"] else "、", False)
    return Subject(match["topic"], can_own=False)


def without_asides(text: str) -> str:
    for _ in range(_DEEPEST_ASIDE):
        text, count = _ASIDE.subn("", text)
        if not count:
            break
    return text


def _name(heading: str) -> str:
    """Empty for a number, a lead-in or a question."""
    name = _NUMBERING.sub("", heading).strip()
    name = (
        without_asides(name[1:-1] if re.fullmatch("[（【＜].*[）】＞]", name) else name)
        .strip()
        .removesuffix("について")
    )
    is_sentence = re.search("[。．？?、，：:〔＜]|[るたすいかは]$", name) and not re.search("[払扱違]い$", name)
    is_bad = is_sentence or POINTER.search(name) or _SAYS_NOTHING.fullmatch(name)
    return name if 2 <= len(name) <= _LONGEST_HEADING and not is_bad else ""
