"""Questions a second, and peak memory, when `tasks --questions` reads a corpus once and ten times over.

python -m bench.questions FOLDER_OF_TXT    # UTF-8; each copy gets other words, or it would be dropped as a duplicate
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

# Nouns that most passages of a statute have. A copy puts a kanji of its own before each.
_NOUNS = ("規定", "場合", "事項", "業務", "会社", "契約", "法律", "政令", "書類", "銀行", "保険", "内閣")
_MARKS = "甲乙丙丁戊己庚辛壬癸"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], choices=range(1, len(_MARKS) + 1))
    parser.add_argument("--questions", type=int, default=12)
    options = parser.parse_args()
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            corpus, out = Path(scratch, "corpus"), Path(scratch, "out")
            _copy(options.corpus, corpus, copies)
            words = ["tasks", corpus, "--questions", options.questions, "--local", "--out", out]
            seconds, cpu, peak = _measured([sys.executable, "-m", "workflows", *map(str, words)])
            manifest = json.loads((out / "manifest.json").read_bytes())
            kinds = (pq.read_table(out / part, columns=["tasks"])["tasks"] for part in manifest["passage_parts"])
            asked = sum(pc.list_flatten(each).to_pylist().count("question") for each in kinds)
        counts, characters = manifest["counts"], manifest["characters"]["kept"]
        questions = counts["train_question"] + counts["validation_question"]
        print(
            f"{copies}×: {characters:,} characters kept, {counts['passages']:,} passages, {asked:,} with a question, "
            f"{questions:,} questions; "
            f"{seconds:.1f} s, {cpu:.1f} CPU-s; {questions / cpu:,.0f} questions and {characters / cpu:,.0f} "
            f"characters a CPU-second; {peak / 1e6:,.0f} MB",
            flush=True,
        )


def _copy(source: Path, target: Path, copies: int) -> None:
    for number in range(copies):
        (folder := target / str(number)).mkdir(parents=True)
        for file in sorted(source.glob("*.txt")):
            title, newline, text = file.read_text("utf-8").partition("\n")
            for noun in _NOUNS if number else ():
                text = text.replace(noun, _MARKS[number] + noun)
            (folder / file.name).write_text(title + newline + text, "utf-8")


def _measured(command: list[str]) -> tuple[float, float, int]:
    """The seconds, CPU seconds and peak bytes of one process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status):
            log.seek(0)
            raise SystemExit(log.read().decode()[-2000:])
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


if __name__ == "__main__":
    main()
