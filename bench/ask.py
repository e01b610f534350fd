"""Time and memory of `ask` without a model, on corpora of growing size. Each figure comes from a process of its own.

python -m bench.ask FOLDER_OF_TEXT    # UTF-8; its sentences are drawn at random into passages, each with a number
"""

import argparse
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from datagen.answering.answer import answer
from datagen.tasks.schema import PASSAGES_SCHEMA
from workflows import api
from workflows.ask import stored

# getrusage would give the peak of this process, which a child inherits.
_PEAK = "import workflows.cli as c; c.main(); print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--passages", type=int, nargs="+", default=[25_000, 100_000])
    options = parser.parse_args()
    text = "\n".join(each.read_text("utf-8") for each in sorted(options.corpus.iterdir()))
    sentences = [each for each in re.findall("[^。\n]+。", text) if 20 < len(each) < 100]
    draw = random.Random(0)
    questions = [f"{each[:30]}は何ですか。" for each in draw.sample(sentences, 30)]
    with tempfile.TemporaryDirectory() as scratch:
        # Making tasks of so many passages would take minutes, so a small dataset's passages are replaced.
        Path(scratch, "corpus.txt").write_text("\n\n".join(sentences[:50]), "utf-8")
        api.tasks(Path(scratch, "corpus.txt"), out=(folder := f"{scratch}/tasks"), local=True)
        for count in options.passages:
            texts = [f"規程第{at}号\n{''.join(draw.sample(sentences, 3))}" for at in range(count)]
            pq.write_table(_table(texts), next(Path(folder, "passages").iterdir()), compression="zstd")
            first, again = (_command(folder, questions[0]) for _ in range(2))
            index = stored.index_of(stored.dataset_of(folder))
            retrieval = [_milliseconds(index.retriever.closest, each, 8) for each in questions]
            whole = [_milliseconds(answer, index, [each]) for each in questions]
            print(
                f"{count:,} passages, {sum(map(len, texts)):,} characters: first answer, with indexing, {first}; "
                f"with the index stored {again}; then a retrieval {statistics.median(retrieval):.0f} ms (at most "
                f"{max(retrieval):.0f}) and an answer {statistics.median(whole):.0f} ms (at most {max(whole):.0f})",
                flush=True,
            )


def _table(texts: list[str]) -> pa.Table:
    def row(at: int, text: str) -> dict:
        starts = [each.end() for each in re.finditer("[\n。](?=.)", text)]
        return {
            "passage_id": f"{at:024}",
            "source": "corpus.txt",
            "split": "train",
            "text": text,
            "sentence_starts": starts,
            "tasks": [],
        }

    return pa.Table.from_pylist([row(*each) for each in enumerate(texts)], PASSAGES_SCHEMA)


def _command(folder: str, question: str) -> str:
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run([sys.executable, "-c", _PEAK, "ask", folder, question], check=True, capture_output=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{time.perf_counter() - start:.1f} s ({cpu:.1f} CPU-s, {int(printed.stdout.split()[-1]) // 1000} MB)"


def _milliseconds(work, *arguments) -> float:
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


if __name__ == "__main__":
    main()
