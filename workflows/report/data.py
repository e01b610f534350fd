"""The report of a dataset: what its text became, and what its tasks look like."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from datagen.corpus.changes import Changes, summary
from datagen.corpus.document import source_of
from datagen.tasks.names import QUESTION
from datagen.tasks.tagging import Dictionary
from datagen.tasks.words import part_of_speech
from workflows.data.dataset import shuffled_rows
from workflows.report import page, questions
from workflows.report.content import sample_rows
from workflows.store.location import Location
from workflows.store.records import TasksManifest

_PARTS, _ROWS, _BINS = 6, 1000, 12
_CHARS_AROUND = 6  # of a blank, for MeCab to tag it by


class Updates(NamedTuple):
    editions: Mapping[str, Changes] = {}  # from each old edition to its newest
    files: Mapping[str, list[str]] = {}  # this and the next are since --previous
    changes: Changes | None = None


def render(
    parts: list[Location],
    manifest: TasksManifest,
    personal: str,
    dropped: Mapping[str, list[str]],
    variants: Sequence[list[dict[str, Any]]],
    dictionary: Dictionary,
    samples: bool,
    updates: Updates,
) -> str:
    """`dropped` has samples of the text that went, by reason, and `variants` of passages that differ in numbers."""
    spread = [parts[at] for at in sorted({len(parts) * number // _PARTS for number in range(_PARTS)})]
    rows = list(itertools.islice(shuffled_rows(spread, seed=0), _ROWS))
    blanks = [(row["text"], blank) for row in rows for blank in row["blanks"]]
    tags = Counter(_tag(text, blank, dictionary) for text, blank in blanks)
    lengths = {
        "characters in a passage": [len(text) for text in {row["text"] for row in rows}],
        "characters in a blank": [len(blank["hint"]) for _, blank in blanks],
        "characters in a question": [len(row["prompt"]) for row in rows if row["task"] == QUESTION],
    }
    charts = {title: _binned(values) for title, values in lengths.items() if values}
    charts |= {"part of speech of a blank's last token": dict(tags.most_common(8))} if tags else {}
    lost = manifest.characters["dropped"]
    has_questions = f"train_{QUESTION}" in manifest.counts
    unasked = questions.unasked(manifest.drops, dropped if samples else {})
    reasons = {*manifest.drops, *lost} - {each.reason for each in unasked}
    others = [at for at, row in enumerate(rows) if row["task"] != QUESTION]
    return page.fill(
        "data.html.jinja",
        manifest=manifest,
        personal=personal,
        kinds=[name.removeprefix("train_") for name in manifest.counts if name.startswith("train_")],
        reasons=sorted(reasons, key=lambda reason: (-lost.get(reason, 0), reason)),
        dropped=dropped if samples else {},
        variants=variants if samples else [],
        updates=updates if samples else Updates(files=updates.files),
        summary=summary,
        source_of=source_of,
        charts=charts,
        sampled=len(rows),
        tasks=[rows[at] for at in sample_rows(rows, others)] if samples else [],
        has_questions=has_questions,
        asked=questions.asked(spread) if has_questions and samples else [],
        unasked=unasked,
    )


def _tag(text: str, blank: Mapping[str, Any], dictionary: Dictionary) -> str:
    start = max(blank["start"] - _CHARS_AROUND, 0)
    near = text[start : blank["end"] + _CHARS_AROUND]
    return part_of_speech(near, blank["end"] - start, dictionary).replace(",*", "")


def _binned(values: Sequence[int]) -> dict[str, int]:
    """For the template to draw, since importing matplotlib takes longer than a small corpus does."""
    low, width = min(values), (max(values) - min(values)) // _BINS + 1
    counts = Counter(value - (value - low) % width for value in values)
    starts = range(low, max(values) + 1, width)
    return {f"{start}–{start + width - 1}" if width > 1 else str(start): counts[start] for start in starts}
