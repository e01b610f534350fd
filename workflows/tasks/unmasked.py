"""Finds the files that would show what --previous had masked, because a person has been taken out of a table.

No dataset stores a table's values, so the sign is a sentence or a file's name that has lost a placeholder.
"""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from datagen.corpus.changes import Text
from datagen.personal.masking import Masker
from datagen.personal.own import OwnList
from datagen.personal.placeholders import PLACEHOLDER, has_placeholder
from datagen.personal.words import folded
from workflows import runtime
from workflows.configs import TasksCommand
from workflows.store.location import Location
from workflows.tasks.inputs import TaskInputs
from workflows.tasks.previous import MOST_COMPARED, Passages, Previous, files_among
from workflows.tasks.roster import A_TABLE

_SENTENCE = re.compile(r"[^。\n]+")
_END_OF_A_NAME = re.compile(r"(?:~[0-9a-f]{8})?(?:\.\w+){1,2}$")
_LONGEST_VALUE = 60


def since(
    previous: Previous, config: TasksCommand, inputs: TaskInputs, work: Location, superseded: Collection[str]
) -> dict[str, str]:
    """A line for each such file."""
    masker, level = inputs.corpus.files[0].masker, previous.manifest.settings.get("mask_personal")
    if not masker or not (masker.wide or level == "default"):  # the user has asked for less masking
        return {}
    files = files_among(inputs.fingerprints)
    if all(files.get(name) == mark for name, mark in previous.files.items() if A_TABLE.search(name)):
        return {}
    search = functools.partial(_showing, previous, files, work, masker.own)
    found = runtime.planned(search, previous.manifest.counts["passages"] > MOST_COMPARED, config)
    return {
        source: f"{source} has a name or number that --previous had masked, and that no table lists any longer; "
        "put the names and numbers of those who have withdrawn in a --personal-list, or --exclude the file"
        for source in found.difference(superseded)
    }


def _showing(previous: Previous, files: Mapping[str, str | None], work: Location, own: OwnList) -> set[str]:
    folder = work / "passages"
    if not (parts := [folder / name for name in folder.files() if not name.startswith(".")]):
        return set()
    old, new = Passages.of(previous.folder, previous.manifest), Passages(parts)
    before, after = (
        _sentences(one.texts(np.setdiff1d(one.ids, other.ids)[:MOST_COMPARED]))
        for one, other in ((old, new), (new, old))
    )
    for sentences, names in ((before, previous.files), (after, files)):
        for name in names:
            sentences.setdefault(_END_OF_A_NAME.sub("", name), set()).add(name)
    masked = [each for each in before if has_placeholder(each) and each not in after]
    fresh, marks, found = "\n".join(["", *after.keys() - before.keys(), ""]), set(previous.files.values()), set[str]()
    for sentence, value in _filled(masked, fresh):
        if folded(value) not in own.kept.spellings:
            # In a file that has changed, other words may simply have taken its place.
            found |= {each for each in after[sentence] if files.get(each) in marks or Masker().path(value) != value}
    # A file's name may have been nothing but a placeholder.
    hidden = {mark for name, mark in previous.files.items() if has_placeholder(name)}
    stems = {name: _END_OF_A_NAME.sub("", name) for name in files.keys() - previous.files if files[name] in hidden}
    return found | {name for name, stem in stems.items() if Masker(own).path(stem) != stem}


def _sentences(passages: Iterable[Text]) -> dict[str, set[str]]:
    """Each with the files that have it."""
    found: dict[str, set[str]] = {}
    for passage in passages:
        for sentence in _SENTENCE.findall(passage.text):
            found.setdefault(sentence, set()).add(passage.source)
    return found


def _filled(masked: Iterable[str], lines: str) -> Iterator[tuple[str, str]]:
    """The lines that repeat a masked sentence with text in the place of a placeholder, and that text."""
    for sentence in masked:
        first, *rest = pieces = PLACEHOLDER.split(f"\n{sentence}\n")
        longest, at = max(pieces, key=len), -1
        if not longest.strip() or longest not in lines:
            continue
        # Atomic groups, so that many placeholders cost no more than their number.
        pattern = re.compile(
            re.escape(first) + "".join(f"(?>(.{{1,{_LONGEST_VALUE}}}?){re.escape(each)})" for each in rest)
        )
        while (at := lines.find(longest, at + 1)) >= 0:
            if filled := pattern.match(lines, lines.rfind("\n", 0, at + longest.startswith("\n"))):
                values = (PLACEHOLDER.sub("", each).strip() for each in filled.groups())
                yield from ((filled[0].strip("\n"), value) for value in values if re.search(r"\w", value))
