"""Peak memory of `anaume rank` on Ray, for 100,000 and for a million states of a tiny model on Sudoku.

python -m bench.rank_memory [--states 100000 1000000] [--local]
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import transformers

from mdlm.backbones.scratch import character_tokenizer

_STATES_A_PUZZLE = 25  # at least, on average
_ANAUME = [sys.executable, "-m", "workflows"]


def tiny_model(folder: Path) -> Path:
    tokenizer = character_tokenizer("0123456")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def peaks(words: list[object]) -> dict[str, int]:
    """The most that the driver and a ranking worker held, and the most private memory of all processes at one time."""
    found = Counter[str]()
    driver = psutil.Popen([*_ANAUME, *map(str, words)], stdout=sys.stderr)
    while driver.poll() is None:
        together = 0
        for process in (driver, *driver.children(recursive=True)):
            with contextlib.suppress(psutil.Error, OSError, IndexError):
                memory = process.memory_info()
                together += memory.rss - memory.shared
                peak = 1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
                if process is driver or "MapWorker" in " ".join(process.cmdline()):
                    who = "driver" if process is driver else "worker"
                    found[who] = max(found[who], peak)
        found["all processes"] = max(found["all processes"], together)
        time.sleep(1)
    if driver.returncode:
        raise SystemExit("rank failed")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--states", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--local", action="store_true", help="rank in one process, without Ray")
    options, first = parser.parse_args(), None
    with tempfile.TemporaryDirectory() as scratch:
        model = tiny_model(Path(scratch, "model"))
        for size in options.states:
            data, out = Path(scratch, f"puzzles-{size}"), Path(scratch, f"rankings-{size}")
            making = ["problems", "sudoku", "--count", size // _STATES_A_PUZZLE, "--held-out", 10, "--out", data]
            subprocess.run([*_ANAUME, *map(str, making), "--local"], check=True, stdout=sys.stderr)
            words = ["rank", "--model", model, "--data", data, "--max-states", 0, "--out", out]
            found = peaks([*words, *["--local"] * options.local])
            states = sum(pq.read_metadata(part).num_rows for part in out.glob("train/*.parquet"))
            assert states == json.loads((out / "manifest.json").read_bytes())["counts"]["states"]
            first = first or found
            shown = (f"{who} {found[who] / 1e6:,.0f} MB ({found[who] / first[who] - 1:+.0%})" for who in first)
            print(f"{states:,} states: {', '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
