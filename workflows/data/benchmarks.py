"""From `NAME=PATH` to a benchmark's items."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from datagen.benchmarks import catalog
from datagen.benchmarks.catalog import DOMAINS, KNOWN, Kind, Reading
from datagen.benchmarks.items import File, Item
from datagen.benchmarks.tables import require_size, suffix
from datagen.errors import UserError
from workflows.configs import BenchmarkFileOptions
from workflows.store import hub
from workflows.store.kinds import MEAN
from workflows.store.location import Location
from workflows.terminal import say

_HUB_ID = re.compile(r"(?:hf://datasets/)?(\w[\w.-]*)/(\w[\w.-]*)", re.ASCII)
UNSEEN = re.compile(r"(^|/)(\.|~\$|__MACOSX/)")  # hidden files, and Excel's lock on an open one
_ABOUT_A_DATASET = re.compile(r"(^|/)(state|dataset_(dict|infos?))\.json$")
_OFTEN_BESIDE = (".json", ".parquet")  # a sheet's settings, or its copy


@dataclass(frozen=True)
class Benchmark:
    name: str
    path: str
    kind: Kind
    reading: Reading
    training_files: list[Location]
    warnings: list[str]

    def shot_pool(self) -> list[Item]:
        """The published training split, where there is one."""
        return _read(self.name, self.kind, self.training_files).items if self.training_files else self.reading.items


def parse(specs: Sequence[str]) -> dict[str, str]:
    """The path for each name. `finance` and `medical` stand for the sets of theirs that are at their path."""
    paths: dict[str, str] = {}
    for spec in specs:
        name, _, path = (each.strip() for each in spec.partition("="))
        name = name.lower().replace("-", "_")
        name = name.removesuffix("_jp") if name.removesuffix("_jp") in KNOWN else name
        if not path or not re.fullmatch(r"\w{1,60}", name) or name == MEAN:
            names = ", ".join([*DOMAINS, *KNOWN])
            raise UserError(f"'{spec}' is not NAME=PATH; NAME is a word of your own, or one of: {names}")
        for member in _members(name, path) if name in DOMAINS else [name]:
            if paths.setdefault(member, path) != path:
                raise UserError(f"the benchmark {member} is named twice; keep one")
    return paths


def load(name: str, path: str, config: BenchmarkFileOptions) -> Benchmark:
    kind = catalog.kind_of(name, config.benchmark_encoding, config.answers)
    root = _locate(path, [name])
    files, training, warnings = [root], [], []
    if root.is_folder():
        folder = _own_folder(root, name, kind) or root
        # Else a folder of several benchmarks, without this one, would be read as if it were this one.
        if folder is root and any(_own_folder(root, other, KNOWN[other]) for other in KNOWN):
            raise UserError(f"{path} holds other benchmarks, and no folder named {kind.folder or name}")
        names = _readable(folder, kind)
        if not kind.domain and (plain := [each for each in names if suffix(each) not in _OFTEN_BESIDE]):
            if beside := [each for each in names if each not in plain]:
                warnings.append(f"{name}: not read beside {plain[0]}: {', '.join(beside[:5])}; name one to score it")
            names = plain
        shots = _of_split(names, "train")
        tests = _of_split(names, "test") or [each for each in names if each not in shots]
        if shots and not tests:
            raise UserError(f"{path} has only training files for {name}; to score one all the same, name the file")
        if others := [each for each in names if each not in {*tests, *shots}]:
            warnings.append(f"{name}: only the test files are scored, and not {', '.join(others[:5])}")
        files, training = [folder / each for each in tests], [folder / each for each in shots]
    if not files or suffix(files[0].name) not in kind.suffixes:
        raise UserError(f"{path} has no file of a type that {name} is read from ({', '.join(kind.suffixes)})")
    reading = _read(name, kind, files)
    place = path if "://" in path or is_hub_id(path) else root.path
    return Benchmark(name, place, kind, reading, training, [*warnings, *reading.warnings])


def _read(name: str, kind: Kind, files: Sequence[Location]) -> Reading:
    for each in files:
        require_size(str(each), each.info().size, kind.most_bytes)
    return catalog.read(name, kind, [File(str(each), each.read_bytes()) for each in files])


def _members(domain: str, path: str) -> list[str]:
    root = _locate(path, DOMAINS[domain])
    present = [name for name in DOMAINS[domain] if _own_folder(root, name, KNOWN[name])]
    if not present:
        raise UserError(
            f"{path} has no folder of files named after a {domain} benchmark ({', '.join(DOMAINS[domain])})"
        )
    if absent := [name for name in DOMAINS[domain] if name not in present]:
        say(f"warning: {path} lacks {', '.join(absent)}; the {domain} mean is over the other {len(present)}")
    return present


def _own_folder(root: Location, name: str, kind: Kind) -> Location | None:
    folders = (root / each for each in (kind.folder, name) if each)
    return next((folder for folder in folders if folder.is_folder() and _readable(folder, kind)), None)


def _readable(folder: Location, kind: Kind) -> list[str]:
    names = (name for name in folder.files() if suffix(name) in kind.suffixes)
    return [name for name in names if not UNSEEN.search(name) and not _ABOUT_A_DATASET.search(name)]


def _of_split(names: list[str], split: str) -> list[str]:
    """Such as test.jsonl, Test-1.csv, anatomy_test.csv and test/anatomy.csv."""
    return [name for name in names if re.search(rf"(^|[/_-]){split}\d*[/_.-]", name, re.IGNORECASE)]


def is_hub_id(path: str) -> bool:
    match = _HUB_ID.fullmatch(path)
    if not match or path.startswith("hf://"):
        return bool(match)
    # What begins with a folder that exists, or ends as a file's name does, is a mistyped path.
    return not os.path.exists(match[1]) and not suffix(path)[1:].isalpha()


def _locate(path: str, names: Sequence[str]) -> Location:
    location = Location.of(_download(path, names) if is_hub_id(path) else path)
    if not location.is_file() and not location.is_folder():
        raise UserError(f"there is no benchmark file or folder {path}")
    return location


def _download(path: str, names: Sequence[str]) -> str:
    kinds = {name: catalog.kind_of(name) for name in names}
    # JMedBench holds some forty sets, a folder each.
    patterns = [
        f"{kind.folder or name}/*{each}" if kind.domain == "medical" else f"*{each}"
        for name, kind in kinds.items()
        for each in kind.suffixes
    ]
    return hub.download_dataset(path, patterns)
