"""Making tasks: on one core against MeCab alone, and as a command against `datasets.map` with fugashi's nodes.

python -m bench.tasks FOLDER_OF_TXT    # about 10 MB, with empty lines between records; needs `datasets`

The peer neither masks personal data nor looks for old editions. So the command runs without those steps, and then with
them, as it does by default. All must give the same rows.
"""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import fugashi
import numpy as np
import pyarrow.dataset

from bench import harness
from datagen import keyed
from datagen.corpus.config import CorpusConfig
from datagen.corpus.passages import SPLITS, Passage, make_passages
from datagen.corpus.readers import read_records
from datagen.tally import Tally
from datagen.tasks import tagging
from datagen.tasks.config import TaskConfig
from datagen.tasks.rows import make_tasks

# The paper's blanks need no counts of the whole corpus, so every contender can make the same rows.
CUTTING, MAKING = CorpusConfig(unit="paragraph"), TaskConfig(blank_choice="paper")
_AS_THE_PEER = ("--no-mask-personal", "--editions", "all")
_ENDINGS = [chr(point) for point in range(ord("あ"), ord("ん"))]


def passages(files: Sequence[str]) -> list[Passage]:
    found, tally = [], Tally()
    for file in map(Path, files):
        with file.open("rb") as stream:
            for record in read_records(stream, file.name, CUTTING, tally):
                found += make_passages(record, file.name, CUTTING, tally)
    return found


def files_of(corpus: Path) -> list[str]:
    return sorted(map(str, corpus.glob("*.txt")))


def on_one_core(corpus: Path, options: Any) -> None:
    distinct = list({each.passage_id: each for each in passages(files_of(corpus))}.values())
    characters = sum(len(each.text) for each in distinct)

    def warmed(work: Callable[[list[Passage]], Any]) -> harness.Work:
        work(distinct)  # which reads the dictionary in
        return lambda: bool(work(distinct))

    def parse(arguments: str) -> harness.Work:
        tagger = fugashi.Tagger(arguments)
        return warmed(lambda some: [tagger.parse(each.text) for each in some])

    contenders = {
        "anaume": lambda: warmed(lambda some: make_tasks(some, MAKING, Tally()).tasks),
        "MeCab -Owakati": lambda: parse("-Owakati"),
        "MeCab with parts of speech": lambda: warmed(
            lambda some: [tagging.kinds_and_sizes([each.text], tagging.Dictionary()) for each in some]
        ),
    }
    medians = harness.compare(f"Passages to tasks, {characters:,} characters, one core", contenders, options)
    print(f"  {characters / medians['anaume']:,.0f} characters a second")


def with_anaume(corpus: Path, *flags: str) -> harness.Work:
    out = tempfile.TemporaryDirectory()
    command = [sys.executable, "-m", "workflows", "tasks", corpus, "--unit", "paragraph", "--out", out.name]
    command += ["--blank-choice", "paper", *flags]

    def work() -> Any:
        if (run := subprocess.run(command, capture_output=True)).returncode:
            raise SystemExit(run.stderr.decode())
        return functools.partial(_digest, out, [f"{out.name}/{split}" for split in SPLITS])

    return work


def with_datasets(corpus: Path, attribute: str) -> harness.Work:
    """It calls anaume's own functions for all but the tagging, which a user's script would hardly match for speed."""
    out = tempfile.TemporaryDirectory()

    def cut(files: list[str]) -> dict[str, list[Any]]:
        found = passages(files)
        return {name: [each[at] for each in found] for at, name in enumerate(Passage._fields)}

    def make(batch: dict[str, list[Any]]) -> Any:
        with mock.patch.object(tagging, "kinds_and_sizes", functools.partial(_by_nodes, attribute)):
            return make_tasks(list(map(Passage, *(batch[name] for name in Passage._fields))), MAKING, Tally()).tasks

    def work() -> Any:
        import datasets

        datasets.disable_progress_bars()
        both = {"batched": True, "num_proc": os.cpu_count()}
        rows = datasets.Dataset.from_dict({"file": files_of(corpus)})
        rows = rows.map(cut, input_columns="file", remove_columns="file", batch_size=4, **both)
        first = np.unique(rows.data["passage_id"].to_numpy(), return_index=True)[1]
        rows = rows.select(np.sort(first)).map(make, remove_columns=rows.column_names, **both)
        rows.to_parquet(f"{out.name}/part.parquet")
        return functools.partial(_digest, out, [out.name])

    return work


@functools.cache
def _tagger() -> fugashi.Tagger:
    return fugashi.Tagger()


def _by_nodes(attribute: str, texts: Sequence[str], _: Any) -> tuple[np.ndarray, np.ndarray]:
    kinds, sizes, kind_of = [], [], functools.cache(lambda *tags: tagging.kind_of(",".join(tags)))
    for text in texts:
        for node in _tagger()(text):
            kinds.append(kind_of(*(node.feature if attribute == "feature" else node.feature_raw.split(",", 3))[:3]))
            sizes.append(node.length)
    return np.array(kinds, np.uint8), np.array(sizes)


def _digest(scratch: tempfile.TemporaryDirectory, folders: list[str]) -> tuple[int, str]:
    with scratch:
        tables = [pyarrow.dataset.dataset(each).to_table(["id", "prompt", "completion"]) for each in folders]
    rows = pyarrow.concat_tables(tables).sort_by("id")
    return len(rows), keyed.digest(*(each.to_pylist() for each in rows.columns))


@contextlib.contextmanager
def copied(corpus: Path, copies: int) -> Any:
    """Each copy's sentences end in their own way, so that no passage is a duplicate of another copy's.

    Each has its own title too, or it would be taken for another edition.
    """
    with tempfile.TemporaryDirectory() as folder:
        for file in corpus.glob("*.txt"):
            for number, ending in enumerate(_ENDINGS[:copies]):
                text = chr(ord("亜") + number) + file.read_text("utf-8").lstrip().replace("。", f"{ending}。")
                Path(folder, ending + file.name).write_text(text, "utf-8")
        yield Path(folder)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--attributes", nargs="*", default=["feature", "feature_raw"], help="of fugashi's nodes")
    parser.add_argument(
        "--copies", type=int, nargs="*", default=[1, 10], choices=range(1, len(_ENDINGS) + 1), metavar="N"
    )
    options = parser.parse_args()
    on_one_core(options.corpus, options)
    for copies in options.copies:
        with copied(options.corpus, copies) as corpus:
            contenders = {
                "anaume tasks": functools.partial(with_anaume, corpus, *_AS_THE_PEER),
                "anaume tasks, with masking and editions": functools.partial(with_anaume, corpus),
            }
            for attribute in options.attributes if copies == max(options.copies) else ():
                contenders[f"datasets.map, .{attribute}"] = functools.partial(with_datasets, corpus, attribute)
            megabytes = sum(file.stat().st_size for file in corpus.iterdir()) / 1e6
            harness.compare(f"Corpus to Parquet, {megabytes:.0f} MB, start-up included", contenders, options)


if __name__ == "__main__":
    main()
