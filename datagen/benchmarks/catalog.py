"""The benchmarks that are known by name."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from datagen.benchmarks import finance, layouts, medical, own, records, tables
from datagen.benchmarks.items import File, Flaw, Item, Unread
from datagen.errors import UserError


@dataclass(frozen=True)
class Kind:
    domain: str  # empty for a user's own
    read: Callable[[File], Iterable[Item | Flaw | Unread]]
    suffixes: tuple[str, ...]
    layout: layouts.Layout
    folder: str = ""  # its name among the published folders, where that differs

    @property
    def most_bytes(self) -> int:
        return records.MOST_BYTES if self.domain else tables.MOST_BYTES


_MEDICAL = functools.partial(Kind, "medical", medical.read_medical, (".jsonl", *tables.SHEETS), layouts.MEDICAL)
KNOWN = {
    "cma_basics": Kind("finance", finance.read_exam, (".json",), layouts.LETTERED),
    "fp2": Kind("finance", finance.read_exam, (".json",), layouts.FP2),
    "security_sales_1": Kind("finance", finance.read_exam, (".json",), layouts.LETTERED),
    "cpa_audit": Kind("finance", finance.read_cpa_audit, tables.SHEETS, layouts.CPA_AUDIT, "cpa"),
    "chabsa": Kind("finance", finance.read_chabsa, (".json",), layouts.CHABSA, "chABSA-dataset"),
    # Without _jp, JMedBench's folders hold the English originals.
    **{name: _MEDICAL(f"{name}_jp") for name in ("medmcqa", "usmleqa", "medqa", "mmlu_medical")},
    "jmmlu_medical": _MEDICAL(),
    "igakuqa": _MEDICAL(),
    "pubmedqa": Kind("medical", medical.read_pubmedqa, (".jsonl",), layouts.PUBMEDQA, "pubmedqa_jp"),
}
DOMAINS = {domain: [name for name in KNOWN if KNOWN[name].domain == domain] for domain in ("finance", "medical")}
_MENDS = {
    "empty_question": "the question is empty",
    "empty_answer": "the answer is empty; write [] if the documents do not say",
    "missing_choice": "a choice is missing",
    "broken_text": "a cell holds a spreadsheet's error, such as #REF!, or half a character",
    "too_many_choices": "there are more than 26 choices",
    "several_answers": "several answers are marked right, and only one can be",
    "answer_out_of_range": "the answer names none of the choices (--answers says how answers are written)",
}


@dataclass(frozen=True)
class Reading:
    items: list[Item]
    skipped: dict[str, int]
    warnings: list[str]

    @property
    def is_free(self) -> bool:
        return self.items[0].is_free


def kind_of(name: str, encoding: str = "utf-8", answers: str | None = None) -> Kind:
    read_own = functools.partial(own.read_own, encoding=encoding, style=answers)
    return KNOWN.get(name) or Kind("", read_own, (*tables.SHEETS, *records.SUFFIXES), layouts.LETTERED)


def read(name: str, kind: Kind, files: Sequence[File]) -> Reading:
    """A flawed row of a published set is skipped and counted. One of the user's own stops the run, to be mended."""
    rows = [row for file in files for row in kind.read(file)]
    items, flaws = [row for row in rows if isinstance(row, Item)], [row for row in rows if isinstance(row, Flaw)]
    if flaws and not kind.domain:
        more = f"; {len(flaws) - 1} more rows have flaws" if len(flaws) > 1 else ""
        raise UserError(f"{flaws[0].place}: {_MENDS[flaws[0].reason]}{more}")
    if not items:
        cause = f"{flaws[0].place}: {flaws[0].reason}" if flaws else f"none in {files[0].name}"
        raise UserError(f"the benchmark {name} has no question that can be scored ({cause})")
    if len({item.is_free for item in items}) > 1:
        raise UserError(f"some files of the benchmark {name} have choices and some have none; name them separately")
    skipped = Counter(flaw.reason for flaw in flaws)
    firsts = {flaw.reason: flaw.place for flaw in reversed(flaws)}
    warnings = [f"{name}: skipped {count:,} {reason} (first: {firsts[reason]})" for reason, count in skipped.items()]
    warnings += [f"{name}: not read, for want of a header: {row.place}" for row in rows if isinstance(row, Unread)]
    if kind.folder.endswith("_jp") and not any(re.search("[ぁ-龠]", item.question) for item in items):
        warnings.append(f"{name}: these questions are not in Japanese; JMedBench has that set in {kind.folder}")
    most = max(len(item.options) for item in items)
    if not kind.domain and (fewer := sum(len(item.options) < most for item in items)):
        warnings.append(f"{name}: {fewer:,} of {len(items):,} questions have fewer than {most} choices")
    return Reading(items, dict(skipped), warnings)
