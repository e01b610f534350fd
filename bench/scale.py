"""How memory, time and opened files grow with the data.

python -m bench.scale memory                  # a run of 64 examples, and the start of a whole epoch
python -m bench.scale text FOLDER_OF_TXT      # `tasks` on one file of 10, 100 and 1,000 MB; needs 5 GB of disk
python -m bench.scale files                   # `tasks` on thousands of tiny parts
"""

import argparse
import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.parquet as pq

from bench import tiny
from datagen import keyed
from workflows import api
from workflows.store import integrity
from workflows.store.location import Location
from workflows.tasks import search, stages

_ROWS_A_PART = 20_000
_KANA = [chr(point) for point in range(ord("あ"), ord("ん"))]
_SENTENCE = "口座の解約には本人確認書類と届出印が必要である"


def memory(options: argparse.Namespace, scratch: Path) -> None:
    model, peaks = tiny.save(scratch / "model"), {}
    lengths = {"an epoch": ["--epochs", 1], "64 examples": ["--examples", 64]}
    for rows in options.rows:
        dataset = _dataset(rows, scratch / str(rows))
        for name, length in lengths.items():
            out = scratch / f"{rows} {name}"
            words = ["train", "--model", model, "--data", dataset, *length, "--out", out]
            if "--epochs" in length:
                _tokenize_quickly(words, dataset, out)
            peaks[name, rows] = found = _peaks(words)
            print(
                f"{rows:,} rows, {name}: " + ", ".join(f"{who} {size / 1e6:,.0f} MB" for who, size in found.items()),
                flush=True,
            )
    few, many = min(options.rows), max(options.rows)
    for name in lengths:
        grown = {who: peaks[name, many][who] - size for who, size in peaks[name, few].items()}
        print(
            f"{name}: "
            + ", ".join(
                f"{who} {size / 1e6:+,.0f} MB ({size / (many - few):+.0f} B a row)" for who, size in grown.items()
            )
        )


def _dataset(rows: int, folder: Path) -> Path:
    """The two rows of one real passage, under ever new ids."""
    (text := folder.with_suffix(".txt")).write_text(f"{_SENTENCE}。代理人は委任状を提出する。", "utf-8")
    api.tasks(text, out=folder, local=True, validation_share=0, blank_choice="paper")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    for key, copies in (("parts", 2), ("passage_parts", 1)):
        part = pq.read_table(first := folder / manifest[key][0]).take(np.tile(range(copies), _ROWS_A_PART // 2))
        first.unlink()
        manifest[key] = [f"{first.parent.name}/part-{number:05d}.parquet" for number in range(rows // _ROWS_A_PART)]
        for number, name in enumerate(manifest[key]):
            own = {"passage_id": pa.array([keyed.digest(number, at // copies) for at in range(len(part))])}
            if key == "parts":
                own["id"] = pc.binary_join_element_wise(own["passage_id"], part["task"], "0", "-")
            columns = dict(zip(part.column_names, part.columns, strict=True)) | own
            Location.of(str(folder / name)).write_table(pa.table(columns))
    manifest["counts"] |= dict.fromkeys(("passages", "train_blank", "train_continuation"), rows // 2)
    manifest["digests"] = integrity.digests(Location.of(str(folder)), "tasks")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def _tokenize_quickly(words: list[Any], dataset: Path, out: Path) -> None:
    """All parts have the same text. The run is stopped after its first, whose tokens are then given to the others."""
    with subprocess.Popen([sys.executable, "-m", "workflows", *map(str, words), "--local"]) as run:
        while not (done := [*out.glob("_work/encoded/*/part-*.parquet")]) and run.poll() is None:
            time.sleep(0.2)
        run.terminate()
    keys = pq.read_table(first := done[0])
    for part in dataset.glob("train/*.parquet"):
        if not (target := first.with_name(part.name)).exists():
            target.with_suffix(".jsonl").unlink(missing_ok=True)
            target.with_suffix(".jsonl").hardlink_to(first.with_suffix(".jsonl"))
            ids = pq.read_table(part, columns=["id", "passage_id"])
            pq.write_table(pa.table([*ids.columns, *keys.columns[2:]], schema=keys.schema), target)


def _peaks(words: list[Any]) -> dict[str, int]:
    """The most that the driver, a training worker and any other worker held, until a step was reported."""
    peaks = dict.fromkeys(("head", "training worker", "other workers"), 0)
    with tempfile.TemporaryFile("w+") as log:
        driver = psutil.Popen([sys.executable, "-m", "workflows", *map(str, words)], stdout=log, stderr=log)
        while driver.poll() is None and b", loss " not in os.pread(log.fileno(), 1 << 20, 0):
            for process in (driver, *driver.children(recursive=True)):
                with contextlib.suppress(psutil.Error, OSError, IndexError):
                    title = " ".join(process.cmdline())
                    who = (
                        "head"
                        if process is driver
                        else "training worker"
                        if "RayTrainWorker" in title
                        else "other workers"
                    )
                    peak = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
                    peaks[who] = max(peaks[who], 1024 * int(peak))
            time.sleep(0.5)
        if driver.poll():
            raise SystemExit(os.pread(log.fileno(), 1 << 20, 0).decode())
        with contextlib.suppress(psutil.NoSuchProcess):
            driver.terminate()
        driver.wait()
    return peaks


def text(options: argparse.Namespace, scratch: Path) -> None:
    whole = "\n\n".join(file.read_text("utf-8") for file in sorted(options.corpus.glob("*.txt")))
    costs = []
    for copies in (0, *options.copies):
        with (corpus := scratch / "text.txt").open("w", encoding="utf-8") as file:
            file.write(whole[:20_000])
            for copy in range(copies):  # each copy's sentences end in their own way, so that none is a duplicate
                file.write(whole.replace("。", f"{_KANA[copy // len(_KANA)]}{_KANA[copy % len(_KANA)]}。") + "\n\n")
        words = ["tasks", corpus, "--unit", "paragraph", "--overwrite", "--out", scratch / "out"]
        start = time.perf_counter()
        if (run := subprocess.run([sys.executable, "-m", "workflows", *words], capture_output=True)).returncode:
            raise SystemExit(run.stderr.decode())
        costs.append((corpus.stat().st_size / 1e6, time.perf_counter() - start))
        megabytes, seconds = costs[-1]
        written = sum(each.stat().st_size for each in (scratch / "out").rglob("*.parquet")) / 1e6
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
        each = f", {(seconds - costs[0][1]) / megabytes:.3f} s a megabyte beyond the start-up" * bool(copies)
        print(
            f"{megabytes:,.0f} MB: {seconds:.1f} s{each}; {written:,.0f} MB of Parquet; largest process {peak:,.0f} MB",
            flush=True,
        )


def files(options: argparse.Namespace, scratch: Path) -> None:
    """A part has one passage and a step 64, as if each passage were 15,000."""
    for parts in options.parts:
        lines = (json.dumps({"text": f"{_SENTENCE}{number}。"}) for number in range(parts))
        (corpus := scratch / f"{parts}.jsonl").write_text("\n".join(lines))
        opened = Counter[str]()

        def counted(function: Any, count: Any, opened: Counter[str] = opened) -> Any:
            return lambda first, *more, **named: opened.update(files=count(first)) or function(first, *more, **named)

        with (
            mock.patch.object(stages, "CHARS_A_PART", 1),
            mock.patch.object(search, "KEYS_A_STEP", 64),
            mock.patch.object(Location, "open", counted(Location.open, lambda _: 1)),
            mock.patch.object(pyarrow.dataset, "dataset", counted(pyarrow.dataset.dataset, len)),
            contextlib.redirect_stdout(None),
        ):
            api.tasks(corpus, out=scratch / str(parts), local=True, blank_choice="paper")
        print(
            f"{parts:,} parts: {opened['files']:,} files opened to be read, {opened['files'] / parts:.1f} a part",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["memory", "text", "files"])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 10_000_000])
    parser.add_argument("--copies", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--parts", type=int, nargs="+", default=[1000, 2000, 4000, 8000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"memory": memory, "text": text, "files": files}[options.what](options, Path(scratch))


if __name__ == "__main__":
    main()
