"""The order of a procedure's numbered steps."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from datagen.questions.facts import IS, Cue, Fact, Gap, Part, Subject
from datagen.questions.lexicon import POINTER
from datagen.questions.question_words import Asking

_SAYS_ORDER = re.compile("手順|流れ|ステップ|の順|順序|順番")  # without which numbers only list things
_STEP = re.compile(r"(?:^[（(]?([1-9１-９])[.．)）]|([①-⑨]))\s*(.+?)(?=の順|[、。]?[①-⑨]|。|$)", re.MULTILINE)
_OCCASION = re.compile(r"([^、。\s]{1,16}(?:[前後時際]|とき|場合))に?は、?①")  # 復旧後は①
_LONGEST_STEP = 30


def facts_of(context: str, body: str, subject: Subject, title: Subject | None) -> Iterator[Fact]:
    """What comes first, and what comes after each step."""
    found = [(int(unicodedata.normalize("NFKC", each[1] or each[2])), each[3]) for each in _STEP.finditer(body)]
    steps = dict(found)
    if not _SAYS_ORDER.search(context + body) or len(steps) != len(found) or len(steps) < 2:
        return
    usable = {number: text for number, text in steps.items() if len(text) <= _LONGEST_STEP and not POINTER.search(text)}
    if title and subject.name not in title.name and not _SAYS_ORDER.search(subject.name):  # 停電 names no procedure
        subject = Subject(f"{title.name}の{subject.name}")
    subject = subject._replace(link="で、", can_own=False)
    if 1 in usable:
        lead = f"{match[1]}、" if (match := _OCCASION.search(body)) else ""
        wordings = tuple(lead + each for each in ("最初に行うこと", "まず行うこと", "最初の手順"))
        yield _fact(usable[1], wordings, "最初", subject)
    for (number, step), (later, following) in itertools.pairwise(usable.items()):
        if later == number + 1:
            yield _fact(following, (f"「{step}」の次に行うこと", f"「{step}」の次の手順"), step, subject)


def _fact(answer: str, wordings: tuple[str, ...], term: str, subject: Subject) -> Fact:
    cues = tuple(Cue((Part(each, "は", frozenset([term]), "が"),), subject) for each in wordings)
    return Fact(answer, Asking(("何",)), Gap("", "", IS), None, cues)
