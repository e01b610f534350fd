"""The stages that take old editions out, after the passages are cut and before copies are sought.

match   the corpus  -> editions/matches.json, from profiles/SHARD.json
retire  a part      -> its keys/ and numbers/ without the old editions' rows; retired/PART.json
"""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import splitext
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from datagen.corpus.changes import MOST_SHOWN, Changes, Text, are_the_same, compare
from datagen.corpus.editions.matching import Matches, match
from datagen.corpus.editions.profiles import Profile
from workflows.store.location import Location

SUPERSEDED = "superseded"
_MATCHES = "editions/matches.json"


class Part(NamedTuple):
    name: str
    old: list[str]  # the superseded files that it has passages of
    compared: list[
        tuple[str, list[str], str, list[str]]
    ]  # an old file that begins here and its newest, with their parts


@dataclass(frozen=True)
class Editions:
    work: Location

    def unmatched(self) -> list[str]:
        return ["all"] if self._names("profiles") and not (self.work / _MATCHES).is_file() else []

    def match(self, _: str) -> None:
        def profiles() -> Iterator[Profile]:
            for name in self._names("profiles"):
                yield from map(Profile.of, (self.work / f"profiles/{name}.json").read_json())

        parts = functools.cache(lambda: self._parts_of(None))

        def differ(*pair: str) -> bool:
            """Two formats or PDFs of one text seldom read quite alike, so there only the amounts count."""
            texts = [self._texts(each, parts().get(each, [])) for each in pair]
            one, other = (splitext(each)[1].lower() for each in pair)
            if one == other != ".pdf":
                return not are_the_same(*texts)
            return bool(compare(*texts)[0].counts["amounts_changed"])

        (self.work / _MATCHES).write_json(match(profiles, differ))

    def matches(self) -> Matches:
        return Matches(*file.read_json()) if (file := self.work / _MATCHES).is_file() else Matches({}, [])

    def unretired(self) -> list[Part]:
        if not (superseded := self.matches().superseded):
            return []
        parts, found = self._parts_of({*superseded, *superseded.values()}), dict[str, Part]()
        for old, new in superseded.items():
            for name in parts[old]:
                found.setdefault(name, Part(name, [], [])).old.append(old)
            found[parts[old][0]].compared.append((old, parts[old], new, parts[new]))
        done = set(self._names("retired"))
        return [found[name] for name in sorted(found) if name not in done]

    def retire(self, part: Part) -> None:
        rows: list[int] = []
        if (passages := self.work / f"passages/{part.name}.parquet").is_file():
            sources = passages.read_table(["source"])["source"]
            rows = pc.indices_nonzero(pc.is_in(sources, pa.array(part.old))).to_pylist()
            for file in (self.work / f"{kind}/{part.name}.parquet" for kind in ("keys", "numbers")):
                file.write_table(file.read_table().filter(~pc.field("row").isin(pa.array(rows, pa.int32()))))
        changes = {
            old: vars(compare(self._texts(old, old_parts), self._texts(new, new_parts))[0])
            for old, old_parts, new, new_parts in part.compared
        }
        (self.work / f"retired/{part.name}.json").write_json({"rows": rows, "changes": changes})

    def retired_rows(self, part: str) -> list[int]:
        return file.read_json()["rows"] if (file := self.work / f"retired/{part}.json").is_file() else []

    def summary(self) -> tuple[list[dict[str, Any]], dict[str, Changes]]:
        """For the manifest, each old file with its newest and the counts of changes. For the report, some changes."""
        superseded, entries, shown, room = self.matches().superseded, [], {}, MOST_SHOWN
        for name in self._names("retired"):
            for old, saved in (self.work / f"retired/{name}.json").read_json()["changes"].items():
                entries.append({"old": old, "new": superseded[old], "changes": dict(sorted(saved["counts"].items()))})
                if room > 0:
                    shown[old] = Changes(Counter(saved["counts"]), saved["amounts"], saved["passages"])
                    room -= len(saved["amounts"]) + len(saved["passages"])
        return entries, shown

    def without_old(self, samples: dict[str, list[str]]) -> dict[str, list[str]]:
        """Samples of dropped text, except an old edition's, which may hold what has since been withdrawn."""
        superseded, old = self.matches().superseded, set[str]()
        for name in (self.work / "sampled").files() if superseded else ():
            sources = {} if name.startswith(".") else (self.work / "sampled" / name).read_json()
            old.update(text for text, source in sources.items() if source in superseded)
        kept = {reason: [text for text in texts if text not in old] for reason, texts in samples.items()}
        return kept | {SUPERSEDED: []}

    def _parts_of(self, sources: set[str] | None) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self._names("by_file/cut"):
            for source in (self.work / f"by_file/cut/{name}.json").read_json():
                if sources is None or source in sources:
                    found.setdefault(source, []).append(name)
        return found

    def _texts(self, source: str, parts: list[str]) -> list[Text]:
        files = (file for name in parts if (file := self.work / f"passages/{name}.parquet").is_file())
        tables = (file.read_table(list(Text._fields)).filter(pc.field("source") == source) for file in files)
        return [Text(**row) for table in tables for row in table.to_pylist()]

    def _names(self, folder: str) -> list[str]:
        return [name.partition(".")[0] for name in (self.work / folder).files() if not name.startswith(".")]
