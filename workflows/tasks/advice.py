"""What to warn of once a corpus, or a sample of it, has become tasks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from datagen.corpus.config import CorpusConfig
from datagen.corpus.losses import Losses, is_mostly_lost, share_kept
from datagen.corpus.passages import SPLITS
from datagen.corpus.readers import documents, is_readable
from datagen.corpus.variants import Variants
from datagen.personal.placeholders import PLACEHOLDERS
from datagen.questions import refusals
from datagen.tally import Tally
from datagen.tasks.names import CONTINUATION, FAQ_NEEDS_QUESTIONS, FAQ_PASSAGES
from workflows.report.words import Words
from workflows.store.records import TasksManifest

_FEW_CONTINUATIONS = 0.25  # of the passages
_MANY_UNASKED = 0.5  # of the passages
_MUCH_DROPPED = 0.25  # of the characters
_NAMED, _NAMED_FILES = 5, 50
_ENGLISH = Words("en", "dataset")


class Findings(NamedTuple):
    config: CorpusConfig
    tally: Tally
    losses: Losses
    variants: Variants
    skipped: Sequence[str]  # this and the next are about files
    unread: Sequence[str]

    def warnings(self, say: Words = _ENGLISH) -> Iterator[str]:
        counts = self.tally.counts
        yield from (say("unread", cause=each) for each in self.unread)
        yield from other_formats(self.skipped, say)
        others = [name for name in self.skipped if not documents.better_format(name)]
        for phrase, is_text in (("skipped", False), ("about the corpus", True)):
            if names := [name for name in others if is_readable(name) == is_text]:
                yield say(phrase, count=len(names), names=_some(names))
        if counts["empty_ids"]:
            yield say("empty ids", count=counts["empty_ids"])
        continuations = sum(counts[f"{split}_{CONTINUATION}"] for split in SPLITS)
        if pairs := self.tally.drops[FAQ_NEEDS_QUESTIONS]:
            yield say("faq without questions", count=pairs)
        unasked = sum(self.tally.drops[reason] for reason in refusals.MEANINGS)
        if unasked > _MANY_UNASKED * counts["passages"]:
            yield say("few questions", count=unasked, passages=counts["passages"])
        if continuations < _FEW_CONTINUATIONS * (counts["passages"] - counts[FAQ_PASSAGES]):
            unit = {"line": "paragraph or --unit file", "paragraph": "file"}.get(self.config.unit)
            longer = say("longer records", unit=unit) if unit else ""
            yield say("few continuations", count=continuations, passages=counts["passages"]) + longer
        if (share := _without_a_task(self.tally).total() / max(counts["characters"], 1)) > _MUCH_DROPPED:
            yield say("much dropped", share=share, remedies=remedies(self.tally, say))
        if self.losses.mostly_lost and len(self.losses.worst) > 1:
            named = (
                say("file kept", source=each["source"], share=share_kept(each), reason=next(iter(each["dropped"])))
                for each in [*filter(is_mostly_lost, self.losses.worst)][:_NAMED]
            )
            yield say("mostly lost", count=self.losses.mostly_lost, files=", ".join(named)).removesuffix(": ")
        if self.variants.groups:
            files = say("and").join(dict.fromkeys(each["source"] for each in self.variants.samples[0][:2]))
            yield say("variants", count=self.variants.groups, files=files)


def files_left_out(
    skipped: Sequence[str], empty: Sequence[str], files: int, editions: Sequence[Mapping[str, Any]], say: Words
) -> Iterator[str]:
    """`empty` are those of the `files` that gave no record. The warnings before these give the causes."""
    if empty or other_formats(skipped):
        names = sorted([*skipped, *empty])
        yield say("not read", count=len(names), files=files + len(skipped), names=_some(names))
    yield from (say("superseded", old=each["old"], new=each["new"]) for each in editions[:_NAMED_FILES])
    if len(editions) > _NAMED_FILES:
        yield say("more superseded", count=len(editions) - _NAMED_FILES)


def notices(manifest: TasksManifest) -> Iterator[str]:
    if manifest.excluded_files:
        yield f"--exclude left out {manifest.excluded_files:,} file(s)"
    if manifest.scanned_files:
        reused = f"; {manifest.reused_scans:,} reused from --previous" if manifest.reused_scans else ""
        yield f"read by OCR: {_some(manifest.scanned_files)}{reused}"


def other_formats(names: Sequence[str], say: Words = _ENGLISH) -> list[str]:
    """For each document of a format that is not read."""
    return [say("save as", name=name, better=better) for name in names if (better := documents.better_format(name))]


def remedies(tally: Tally, say: Words = _ENGLISH) -> str:
    """For the two reasons that cost the most text."""
    if 2 * tally.drops[FAQ_NEEDS_QUESTIONS] > tally.counts["passages"]:
        return say("add questions")
    found = (Words(say.language, "remedies")(reason) for reason, _ in _without_a_task(tally).most_common())
    return "; ".join([*dict.fromkeys(found)][:2]) or say("add text")


def personal_summary(personal: Mapping[str, Any], say: Words = _ENGLISH) -> str:
    counts = personal["counts"]
    names = {kind: PLACEHOLDERS[kind] if say.language == "ja" else kind for kind in counts}
    kinds = ", ".join(f"{count:,} {names[kind]}" for kind, count in counts.items())
    found = say("personal", count=sum(counts.values()), kinds=kinds) if counts else say("no personal")
    if personal["masked"] or "estimate" not in personal:
        return say("masked" if personal["masked"] else "saw", found=found)
    estimate = say("estimate", count=float(f"{personal['estimate']:.2g}")) if counts else ""
    return say("saw in a sample", found=found, characters=personal["sampled_characters"]) + estimate


def personal_warnings(personal: Mapping[str, Any], say: Words = _ENGLISH) -> Iterator[str]:
    if left := personal.get("left"):
        if count := left.get("estimate", sum(left["counts"].values())):
            yield say("names left", count=float(f"{count:.2g}"))
    elif personal["counts"] and not personal["masked"]:
        yield say("unmasked", summary=personal_summary(personal, say))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED_FILES]) + (", …" if len(names) > _NAMED_FILES else "")


def _without_a_task(tally: Tally) -> Counter[str]:
    """The characters, for each reason that has a remedy."""
    characters = tally.characters + Counter(no_task=tally.counts["characters_without_task"])
    return Counter({reason: count for reason, count in characters.items() if reason in Words("en", "remedies")})
