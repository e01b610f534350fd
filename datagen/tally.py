"""What was read, made and dropped. Every character that is read ends up kept, or dropped for one reason."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from datagen import keyed

_SAMPLES, _SAMPLE_CHARS = 3, 200
READ = "read"
# What a document's readers were not meant to see is counted, and never quoted.
_NEVER_SHOWN = frozenset({"hidden", "hidden_text", "struck_out", "struck_text", "covered_text"})


def size(text: str) -> int:
    """Characters other than white space, which cleaning and joining add and remove freely."""
    return len("".join(text.split()))


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    drops: Counter[str] = field(default_factory=Counter)  # this and the next two are by reason
    characters: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[str]] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)  # a line for each file that was not read whole, with the cause
    # For each field that was sought, a message about a table that lacks it, or "" once any file has had it.
    fields: dict[str, str] = field(default_factory=dict)
    # For each file, its characters that were READ or dropped, by reason. `add` leaves these out, to bound memory.
    files: dict[str, Counter[str]] = field(default_factory=dict)
    scanned: list[str] = field(default_factory=list)  # the files of which OCR read a page

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Tally":
        counters = Counter(saved["counts"]), Counter(saved["drops"]), Counter(saved["characters"])
        problems = saved.get("unread", []), saved.get("fields", {})
        return cls(*counters, saved["samples"], *problems, scanned=saved.get("scanned", []))

    def note_field(self, name: str, lack: str = "") -> None:
        self.fields[name] = lack and self.fields.get(name, lack)

    def note(self, reason: str, sample: str, count: int = 1) -> None:
        """Count a drop that loses no text, such as one of a passage's two tasks."""
        self.drops[reason] += count
        samples = self.samples.setdefault(reason, [])
        if len(samples) < _SAMPLES and sample.strip() and reason not in _NEVER_SHOWN:
            shown = sample[:_SAMPLE_CHARS].strip().encode(errors="replace").decode()  # JSON can hold half a character
            samples += [shown] * (shown not in samples)

    def drop(self, reason: str, text: str, characters: int | None = None) -> None:
        self.note(reason, text)
        self.characters[reason] += size(text) if characters is None else characters

    @contextlib.contextmanager
    def of_file(self, source: str) -> Iterator[None]:
        """What is read and dropped meanwhile is this file's."""
        read, dropped = self.counts["characters"], self.characters.copy()
        yield
        own = self.files.setdefault(source, Counter())
        own.update(self.characters - dropped)
        own[READ] += self.counts["characters"] - read

    def pass_over(self, reason: str, text: str) -> None:
        """Drop text that is in no record, and so has not been counted as read."""
        self.counts["characters"] += size(text)
        self.drop(reason, text)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.drops.update(other.drops)
        self.unread += other.unread
        self.scanned += other.scanned
        self.characters.update(other.characters)
        for name, lack in other.fields.items():
            self.note_field(name, lack)
        for reason, samples in other.samples.items():
            self.samples[reason] = sorted({*self.samples.get(reason, []), *samples}, key=keyed.digest)[:_SAMPLES]
